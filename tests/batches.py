"""Builds saved batches by hand, so that a test can state each decision."""

from dataclasses import replace

from satisfice.ledger.block import Block
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.info import EVIDENCE, EvidenceInfo
from satisfice.ledger.outcome import COMPLETED, FAILED, CaseFacts, FinishedCase, Outcome
from satisfice.ledger.store import Store

COST_MODEL = CostModel(
    labels=("approve", "reject", "escalate"),
    fallback="escalate",
    prices={"order": 0.01, "policy": 0.02, "inspection": 0.10},
).with_overrides({"loss": {"approve": 20, "reject": 5, "escalate": 1}})
EVERYTHING = "order|policy|inspection"


def decision(choice="reject", path="", **changes):
    plain = Outcome(0, 0, choice, path, COMPLETED, "decided", (), 0.0, 0.0, 100.0, 1.0)
    return replace(plain, **changes)


def failure(reason="provider_error", **changes):
    return decision("escalate", **{"status": FAILED, "stop_reason": reason, **changes})


def thorough(_index):
    return decision(path=EVERYTHING)


def frugal(_index):
    return decision(path="order")


def finished_cases(n, strategies, facts=None):
    """A strategy maps a case's index to a decision, a list of trials, or None to skip the case."""
    cases = []
    for index in range(n):
        outcomes = []
        for arm, strategy in enumerate(strategies.values()):
            made = strategy(index) or []
            trials = made if isinstance(made, list) else [made]
            outcomes += [replace(one, arm=arm, trial=t) for t, one in enumerate(trials)]
        known = {"case_id": f"c{index}", "answer": "reject", **(facts(index) if facts else {})}
        cases.append(FinishedCase(index, CaseFacts(**known), outcomes))
    return cases


def save_cases(cases, names, *, block_size=1000, planned=None, **info):
    settings = {"domain": "shop", "tariff": COST_MODEL, "provider": "log", **info}
    starts = range(0, len(cases), block_size)
    blocks = [Block.of(cases[start : start + block_size]) for start in starts]
    with Store("runs/satisfice.db") as store:
        saved = EvidenceInfo(strategies=list(names), **settings).to_dict()
        return store.create(EVIDENCE, saved, planned or len(cases), blocks).id


def save(n, strategies, facts=None, **options):
    """Saves a batch in the working folder, and gives its id. Answers are `reject` by default."""
    return save_cases(finished_cases(n, strategies, facts), strategies, **options)


def metrics_of(report, strategy):
    return next(row for row in report.metrics if row["strategy"] == strategy)


def comparison(rows, strategy, metric="total_cost"):
    rows = getattr(rows, "paired_comparisons", rows)
    return next(row for row in rows if (row["strategy"], row["metric"]) == (strategy, metric))
