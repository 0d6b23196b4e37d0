import json

import numpy as np
import pytest
from batches import comparison, metrics_of
from histories import LOSS, TODAY, complete, cost, history, lender, policy
from satisfice import Experiment, InputError, decide

ROWS, NEW = complete(3000), complete(3000, seed=1)


def plan(cli, domain):
    return json.loads(
        cli("plan", "--domain", domain, "--output", "p.json", "--html", "p.html", "--json").stdout
    )


def on_new_cases():
    whole = lender(history(NEW, checks=False, answers=False), "new", today=TODAY)
    return Experiment(whole, strategies="p.json").run()


def test_a_plan_departs_from_today_only_where_the_data_covers_it(cli):
    found = plan(cli, lender(history(ROWS), today=TODAY, volume=1000))
    row = found["paired_comparisons"][0]
    assert (row["reference"], row["verdict"]) == ("today", "better")
    assert "a year" in found["headline"] and "never buys survey" in found["headline"]
    runs = [run for run in on_new_cases().runs if run.strategy == "p"]
    pairs = [(run.terminal.action, policy(case)[0]) for run, case in zip(runs, NEW, strict=True)]
    assert ("approve", "decline") not in pairs
    assert pairs.count(("decline", "approve")) < 0.02 * len(NEW)
    saved = np.mean(
        [cost(case, *policy(case)) - run.costs.total for case, run in zip(NEW, runs, strict=True)]
    )
    assert saved >= -row["verdict_interval"][1] > 0


def test_an_audit_lets_a_plan_approve_whom_today_declines(slow, cli):
    rng = np.random.default_rng(50)
    rows = history(ROWS, audited=lambda _: rng.random() < 0.3)
    found = plan(cli, lender(rows, today=TODAY, audit="audited"))
    assert found["paired_comparisons"][0]["verdict"] == "better"
    assert comparison(on_new_cases().report(), "p")["mean_diff"] < -7


def test_plan_and_experiment_agree_on_history(cli):
    domain = lender(history(ROWS[:1200]), today=TODAY)
    report = Experiment(domain, strategies="planned").run().report()
    ours, theirs = plan(cli, domain)["paired_comparisons"][0], comparison(report, "planned")
    assert ours["mean_diff_range"] == pytest.approx(theirs["mean_diff_range"])


def test_nothing_is_learned_from_which_cells_are_empty():
    """The survey says nothing, and was ordered mostly for cases that turned out bad."""
    rng = np.random.default_rng(50)
    rows = [
        row
        | {
            "survey": row["survey"]
            if rng.random() < (0.9 if row["outcome"] == "decline" else 0.1)
            else ""
        }
        for row in ROWS
    ]
    domain = lender(rows, empty="not_run")

    def surveyed(session):
        session.fetch("survey")
        return session.classify()

    chances = [
        decide(domain, "", {"survey": lambda _, v=value: {"survey": v}}, initial_facts={"size": 50},
               strategy=surveyed, save=False).terminal.probabilities["decline"]
        for value in range(5)
    ]  # fmt: skip
    assert chances == pytest.approx(
        [np.mean([r["outcome"] == "decline" for r in ROWS])] * 5, abs=0.08
    )


@pytest.mark.parametrize("by", ["prevalence", "weight"])
def test_oversampled_cases_give_the_plan_that_the_real_mix_would(slow, cli, by):
    many = complete(12_000, seed=2)
    if by == "prevalence":
        kept = [row for row in many if row["outcome"] == "decline" or row["id"] % 8 == 0]
        keys = {"prevalence": {"decline": np.mean([row["outcome"] == "decline" for row in many])}}
    else:
        is_rare = lambda row: row["outcome"] == "decline" and row["score"] == 2  # noqa: E731
        kept = [
            row | {"w": 1 if is_rare(row) else 6}
            for row in many
            if is_rare(row) or row["id"] % 6 == 0
        ]
        keys = {"weight": "w"}
    costs = {}
    for name, given in (("unaware", {}), ("weighted", keys)):
        plan(cli, lender(kept, **given))
        costs[name] = metrics_of(on_new_cases().report(), "p")["mean_total_cost"]
    labels = [
        "decline" if r["score"] == 3 or (r["score"] == 1 and r["visit"]) else "approve" for r in NEW
    ]
    best = np.mean(
        [
            2 + 4 * (r["score"] == 1) + LOSS[a] * (a != r["outcome"])
            for r, a in zip(NEW, labels, strict=True)
        ]
    )
    assert costs["weighted"] == pytest.approx(best, rel=0.02)
    assert costs["unaware"] > best + 3
    learned = Experiment(lender(kept, **keys), strategies="fetch_all").run().report()
    assert learned.metrics[0]["mean_decision_loss"] == pytest.approx(best - 2.8, rel=0.15)


def test_a_row_is_decided_only_by_a_fit_on_earlier_rows(cli):
    """From day 500 on, the survey tells the answer. No fit can know that until it has seen it."""
    rows = [
        row
        | {
            "day": at,
            "survey": int(row["outcome"] == "decline") + 7 if at >= 500 else row["survey"],
        }
        for at, row in enumerate(ROWS[:600])
    ]
    only = {"sources": {"survey": 1}}
    experiment = Experiment(lender(rows, time="day", **only), strategies="fetch_all")
    runs = experiment.run().runs
    assert [int(run.case_id) for run in runs] == list(range(100, 600))
    assert np.mean([run.correct for run in runs[-100:]]) < 0.9
    assert (
        np.mean(
            [
                r.correct
                for r in Experiment(lender(rows, "shuffled", **only), strategies="fetch_all")
                .run()
                .runs[-100:]
            ]
        )
        == 1
    )
    with pytest.raises(InputError, match="only learned from"):
        experiment.run_case(0, "fetch_all")
    limited = Experiment("lender.yaml", strategies="fetch_all", limit=3).run()
    assert [run.case_id for run in limited.runs] == ["100", "101", "102"]
    assert plan(cli, "lender.yaml")["n_held_out"] == 500


def test_the_credit_history_gives_a_plan_that_keeps_its_promise(cli, shared, slow):
    credit = shared / "data/credit"
    found = plan(cli, credit / "history.yaml")
    row = found["paired_comparisons"][0]
    assert (row["reference"], row["verdict"]) == ("today", "better")
    assert next(s for s in found["sources"] if s["name"] == "statements")["bought_share"] < 0.05
    true = Experiment(credit / "complete.yaml", strategies="p.json").run().report().metrics[0]
    assert 34.26 - true["mean_total_cost"] >= -row["verdict_interval"][1] > 2


def test_approving_everyone_in_the_credit_history_is_not_better(shared):
    everyone = Experiment(
        shared / "data/credit/history.yaml", strategies=lambda s: "approve", adapter_factory=object
    )
    report = everyone.run().report()
    row = report.paired_comparisons[0]
    assert row["verdict"] == "unclear"
    assert row["mean_diff_range"][0] < 44.71 - 34.26 < row["mean_diff_range"][1]
    assert "decided as decline, for about" in report.headline
