"""The report of a batch that was run until it was settled."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.live import read_answered
from satisfice.ledger.sequential import SETTLED
from satisfice.ledger.store import Batch, Store
from satisfice.render.formats import count, money, percent
from satisfice.scoring.batch import (
    chosen_strategies,
    reference_among,
    score_batch,
    unavailable_strategies,
)
from satisfice.scoring.comparisons import COST
from satisfice.scoring.mistakes import Mistakes
from satisfice.scoring.pricing import price_kinds
from satisfice.scoring.report import Report
from satisfice.scoring.report_data import Row
from satisfice.scoring.scores import MOST_FAILED, Scores
from satisfice.scoring.sequential.groups import by_length
from satisfice.scoring.terms import scoring_terms
from satisfice.scoring.wording.standing import evaluate_command
from satisfice.stats._comparison import BETTER, WORSE

_BY_STRATEGY = ("penalty_sensitivity", "accuracy_by_scenario", "failures")


def score_sequential(
    store: Store,
    batch: Batch,
    *,
    reference: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    strategies: Iterable[str] | None = None,
    **options: Any,
) -> Report:
    """As `score_batch`. Arms that ran equally long are scored together, and the reports joined."""
    info = EvidenceInfo.from_dict(batch.info)
    terms, block = scoring_terms(info, overrides), read_answered(store, batch).compacted()
    chosen = chosen_strategies(strategies, info.strategies)
    unavailable = unavailable_strategies(block, info.strategies)
    names = [name for name in chosen if name not in unavailable] or chosen
    left_out = [name for name in chosen if name not in names]
    base = names[reference_among(reference or terms.reference, info.reference, names, left_out)]
    groups = by_length(block, info, names, base)
    reports = [
        score_batch(
            store, batch, reference=reference, overrides=overrides,
            strategies=[name for name in chosen if name in (*group, *left_out)],
            among=len(names) - 1, **options,
        )
        for group in groups
    ]  # fmt: skip
    report = reports[0]
    if len(reports) > 1:
        costs = price_kinds(block.kinds, terms.cost_model, terms.model_prices)
        own = Scores(block, costs, terms, list(map(info.strategies.index, names)), paired=False)
        report = replace(_joined(reports, chosen), _mistakes=Mistakes(own, names, batch.id))
    command = evaluate_command(batch, reference, strategies and chosen, overrides)
    report = replace(report, _standing=replace(report._standing, command=command))
    return _with_savings(report, store, batch, info)


def _joined(reports: Sequence[Report], chosen: list[str]) -> Report:
    """Each arm's figures are from its own report; the reference's are from the longest."""
    longest = reports[0]
    home = {name: report for report in reversed(reports) for name in report.strategies}
    # Under other prices, an arm that stopped early may be the one that saves most.
    lead = min(reports, key=_best_difference)
    joined: dict[str, Any] = {}
    for key in (entry.name for entry in fields(longest)):
        parts = [getattr(report, key) for report in reports]
        if key in _BY_STRATEGY:
            held = {name: getattr(home[name], key) for name in chosen}
            joined[key] = {name: own[name] for name, own in held.items() if name in own}
        elif any(map(_is_rows_of_strategies, parts)):
            joined[key] = [
                row
                for name in chosen
                for row in getattr(home[name], key)
                if row["strategy"] == name
            ]
    others = [row for report in reports if report is not lead for row in _cost_rows(report)]
    headline = " ".join([lead.headline, *(_in_brief(row, longest.n_cases) for row in others)])
    early = (
        "A strategy that stopped early is compared with the reference on the cases that it ran. "
        "Its own figures are of those cases, so set them beside no other strategy's."
    )
    warnings = [*dict.fromkeys(text for report in reports for text in report._warnings), early]
    return replace(
        longest, **joined, strategies=chosen, headline=headline, _warnings=warnings,
        caveats=warnings + longest.caveats[len(longest._warnings) :],
        break_even=lead.break_even, win_shares=lead.win_shares, _standing=lead._standing,
        _other_standings=[report._standing for report in reports if report is not lead],
    )  # fmt: skip


def _is_rows_of_strategies(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and "strategy" in first


def _cost_rows(report: Report) -> Iterator[Row]:
    return (row for row in report.paired_comparisons if row["metric"] == COST)


def _best_difference(report: Report) -> float:
    """The lowest among the arms that may win. The reference's is 0."""
    barred = {row["strategy"] for row in report.constraints if row["broken"]}
    barred |= {row["strategy"] for row in report.metrics if row["failed"] > MOST_FAILED * row["n"]}
    ranges = {row["strategy"]: row["mean_diff_range"] for row in _cost_rows(report)}
    ranges[report.reference] = [0.0, 0.0]
    return min((r[1] for name, r in ranges.items() if r and name not in barred), default=math.inf)


def _in_brief(row: Row, longest: int) -> str:
    cases, reference = count(row["n_cases"], "case"), row["reference"]
    low, high = row["verdict_interval"] or (0, 0)
    found = {
        WORSE: f"costs at least {money(abs(low))} a case more than {reference}",
        BETTER: f"saves at least {money(abs(high))} a case",
    }.get(row["verdict"], "is not settled")
    ran = f"stopped after {cases}" if row["n_cases"] < longest else f"ran {cases}"
    return f"{row['strategy']} {ran}, and {found}."


def _with_savings(report: Report, store: Store, batch: Batch, info: EvidenceInfo) -> Report:
    """What was not run, and what that would have cost at the rates so far."""
    if not info.recipe or not (batch.finished or batch.stopped == SETTLED):
        return report
    block, arms = store.read(batch), len(info.strategies)
    arm = block.kinds.arm[block.kind]
    ran = np.maximum(np.bincount(arm, minlength=arms), 1)
    bills = np.bincount(arm, block.kinds.model_cost[block.kind], arms)
    # Cash is counted for the whole batch, so each arm's share of it goes by its model's bills.
    shares = bills / bills.sum() if bills.any() else ran / ran.sum()
    left = batch.planned_cases * info.trials - ran
    cases, cash = batch.planned_cases - batch.done_cases, batch.cash * float(shares @ (left / ran))
    ended = f"The run was settled after {count(batch.done_cases)} of its"
    text = f"{ended if cases else 'The run took all of its'} {count(batch.planned_cases, 'case')}."
    if left.any():
        share = percent(left.sum() / (left + ran).sum())
        paid = f"about ${money(cash)} in cash" if batch.cash else "no cash, as the run was free"
        saved = f"saved {count(cases, 'case')}," if cases else "some strategies early saved"
        text += f" Stopping {saved} {share} of the decisions, and {paid}."
    return replace(
        report, cases_saved=cases, cash_saved=cash, _warnings=[text, *report._warnings],
        caveats=[text, *report.caveats],
    )  # fmt: skip
