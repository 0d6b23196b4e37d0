"""What may and may not be concluded: verdicts, and the headline that states them."""

import json
import math
from dataclasses import replace
from pathlib import Path

import pytest
from batches import (
    COST_MODEL,
    EVERYTHING,
    comparison,
    decision,
    failure,
    frugal,
    metrics_of,
    save,
    thorough,
)
from satisfice import Experiment, InputError, compare_to_baseline, decide, evaluate
from satisfice.ledger.outcome import UNAVAILABLE

PAIR = {"fetch_all": thorough, "frugal": frugal}


def verdicts(report):
    return {row["verdict"] for row in report.paired_comparisons}


@pytest.mark.parametrize("n", [1, 40])
def test_a_saving_with_no_mistake_yet_is_unclear(n):
    report = evaluate(save(n, PAIR))
    row = comparison(report, "frugal")
    assert row["mean_diff"] == pytest.approx(-0.12)
    assert row["ci95"] == pytest.approx([-0.12, -0.12])
    assert row["safe_ci95"][0] < 0 < row["safe_ci95"][1]
    assert row["verdict"] == "unclear"
    assert row["cases_needed"] == pytest.approx(math.log(40) * 20.13 / 0.12, rel=0.02)
    assert "one 20.00 mistake in 170 would erase that; about 620 cases" in report.headline
    assert "is settled" not in report.headline


def test_the_cases_needed_do_settle_it():
    needed = comparison(evaluate(save(40, PAIR)), "frugal")["cases_needed"]
    assert comparison(evaluate(save(needed - 30, PAIR)), "frugal")["verdict"] == "unclear"
    report = evaluate(save(needed + 5, PAIR))
    assert comparison(report, "frugal")["verdict"] == "better"
    assert comparison(report, "frugal")["cases_needed"] is None
    assert "That is settled" in report.headline


def test_the_promised_saving_is_within_the_safe_interval():
    report = evaluate(save(5000, PAIR | {"middling": lambda _: decision(path="inspection")}))
    promised = float(report.headline.split("at least ")[1].split()[0])
    assert 0.09 < promised <= -comparison(report, "frugal")["safe_ci95"][1]


def test_more_strategies_make_a_verdict_stricter():
    batch = save(700, PAIR | {f"copy{n}": thorough for n in range(5)})
    crowded, alone = evaluate(batch), evaluate(batch, strategies=PAIR)
    assert comparison(crowded, "frugal")["safe_ci95"] == comparison(alone, "frugal")["safe_ci95"]
    assert comparison(alone, "frugal")["verdict"] == "better"
    assert comparison(crowded, "frugal")["verdict"] == "unclear"


def test_equal_strategies_give_finite_intervals_and_no_difference_to_find():
    report = evaluate(save(50, {"same": thorough, "fetch_all": thorough}))
    json.dumps(report.to_dict(), allow_nan=False)
    for row in report.paired_comparisons:
        assert (row["mean_diff"], row["ci95"], row["cases_needed"]) == (0, [0, 0], None)
    assert "same cost the same" in report.headline


def test_rounding_is_no_difference():
    cost_model = replace(COST_MODEL, prices={"a": 0.1, "b": 0.2, "c": 0.3}).with_overrides(
        {"loss": dict.fromkeys(COST_MODEL.labels, 0)}
    )
    paths = {"two": lambda _: decision(path="a|b"), "one": lambda _: decision(path="c")}
    report = evaluate(save(50, paths, tariff=cost_model))
    assert comparison(report, "one")["mean_diff"] == 0
    assert "one cost the same" in report.headline


def test_forty_customers_are_too_few_however_many_cases():
    assert comparison(evaluate(save(2000, PAIR)), "frugal")["verdict"] == "better"
    report = evaluate(save(2000, PAIR, lambda i: {"cluster": f"customer {i % 40}"}))
    assert comparison(report, "frugal")["verdict"] == "unclear"
    assert any("40 clusters" in caveat for caveat in report.caveats)


def test_cases_without_a_cluster_stand_alone():
    report = evaluate(save(2000, PAIR, lambda i: {"cluster": "one" if i < 2 else ""}))
    assert comparison(report, "frugal")["verdict"] == "better"
    assert any("1,999 clusters" in caveat for caveat in report.caveats)


def test_a_high_stake_widens_the_unseen_mistake():
    report = evaluate(save(2000, PAIR, lambda i: {"stake": 50 if i == 0 else 1}))
    assert comparison(report, "frugal")["verdict"] == "unclear"
    assert "one 1,000.00 mistake" in report.headline


def test_five_trials_are_one_case():
    def repeated(strategy):
        return lambda i: [strategy(i)] * 5

    report = evaluate(save(1, {name: repeated(s) for name, s in PAIR.items()}))
    assert (report.n_cases, metrics_of(report, "frugal")["n"]) == (1, 5)
    assert report.paired_comparisons == evaluate(save(1, PAIR)).paired_comparisons


def test_a_dearer_strategy_is_worse():
    report = evaluate(save(300, {"fetch_all": thorough, "rash": lambda _: decision("approve")}))
    assert verdicts(report) == {"worse"}
    assert report.headline.startswith("No strategy beat fetch_all")
    assert "That is settled" in report.headline


def test_a_settled_saving_is_named_when_the_leader_is_in_doubt():
    def gambler(i):
        return decision("approve" if i % 250 == 0 else "reject")

    rivals = {"fetch_all": thorough, "gambler": gambler}
    report = evaluate(save(4000, rivals | {"steady": lambda _: decision(path="inspection")}))
    assert comparison(report, "gambler")["verdict"] == "unclear"
    assert "What is settled is that steady saves" in report.headline


def test_a_narrow_lead_over_the_runner_up_is_not_claimed():
    report = evaluate(save(2000, PAIR | {"close": lambda _: decision(path="policy")}))
    assert "Its lead of 0.010 over close could still be chance" in report.headline


@pytest.mark.parametrize(("failed", "expected"), [(100, "better"), (101, "unclear")])
@pytest.mark.parametrize("failing", ["fetch_all", "frugal"])
def test_over_five_percent_of_failures_bar_a_win(failing, failed, expected):
    def flaky(i):
        return failure(path=PAIR[failing](i).path) if i < failed else PAIR[failing](i)

    dear = COST_MODEL.with_overrides({"costs": {"inspection": 10}})
    report = evaluate(save(2000, PAIR | {failing: flaky}, tariff=dear))
    assert comparison(report, "frugal")["verdict"] == expected
    assert ("is settled" in report.headline) == (expected == "better")
    assert report.failures == {failing: {"provider_error": failed}}
    assert metrics_of(report, failing)["failed"] == failed
    assert report.measured


def test_a_failing_strategy_wins_no_sweep():
    flaky = {"flaky": lambda i: failure() if i % 16 == 0 else decision()}
    report = evaluate(save(320, flaky | {"fetch_all": thorough, "b": lambda _: thorough(0)}))
    assert "flaky" not in report.win_shares
    assert "Not in the running: flaky failed 6.2%" in report.headline


def test_when_every_call_fails_there_is_no_winner(cli):
    save(2000, {"fetch_all": lambda _: failure(path=EVERYTHING), "frugal": lambda _: failure()})
    report = evaluate()
    assert not report.measured
    assert verdicts(report) == {"unclear"}
    assert report.break_even == []
    lines = cli("evaluate", expect=3).stdout.split("\n\n")
    assert "4,000 of 4,000 runs failed, so there is no winner" in lines[0]
    assert "provider_error (2,000)" in lines[1]


def test_an_unbounded_cost_leaves_only_accuracy_to_compare():
    def unpriced(i):
        return decision("approve", model_cost=0.5, model_open=math.inf if i == 0 else 0)

    report = evaluate(save(100, {"fetch_all": thorough, "unpriced": unpriced}))
    row = metrics_of(report, "unpriced")
    assert row["mean_model_cost"] is row["mean_total_cost"] is row["max_total_cost"] is None
    assert (row["known_model_cost"], row["known_total_cost"]) == (0.5, 20.5)
    assert comparison(report, "unpriced")["mean_diff"] is None
    assert comparison(report, "unpriced", "error")["verdict"] == "worse"
    assert {p["mean_total_cost"] for p in report.penalty_sensitivity["unpriced"]} == {None}
    assert "unpriced made clearly more mistakes" in report.headline
    assert "+ unknown" in report.to_text()
    json.dumps(report.to_dict(), allow_nan=False)


def test_one_time_out_does_not_void_a_run():
    def timed_out_once(i):
        return failure("timeout", model_open=2.0) if i == 0 else frugal(i)

    report = evaluate(save(10_000, {"fetch_all": thorough, "frugal": timed_out_once}))
    row, reference = metrics_of(report, "frugal"), metrics_of(report, "fetch_all")
    assert (row["mean_model_cost"], row["known_model_cost"]) == (None, 0)
    assert row["max_model_cost"] == pytest.approx(2 / 10_000)
    found = comparison(report, "frugal")
    assert found["mean_diff"] == pytest.approx(row["max_total_cost"] - reference["mean_total_cost"])
    assert found["verdict"] == "better"
    assert "0.01010 to 0.01030" in report.to_text()


@pytest.mark.parametrize(("ours", "theirs"), [(0, 1), (1, 0), (1, 1)])
def test_a_verdict_must_hold_at_both_ends(ours, theirs):
    open_ended = {
        "fetch_all": lambda _: decision(model_cost=0.5, model_open=theirs),
        "other": lambda _: decision(model_cost=0.5 + (theirs - ours) / 2, model_open=ours),
    }
    row = comparison(evaluate(save(3000, open_ended)), "other")
    assert (row["verdict"], row["cases_needed"]) == ("unclear", None)
    assert row["safe_ci95"][0] < -0.5 and row["safe_ci95"][1] > 0.5


def test_an_unavailable_strategy_is_left_out():
    report = evaluate(save(700, PAIR | {"threshold": lambda _: failure(status=UNAVAILABLE)}))
    row = metrics_of(report, "threshold")
    assert (row["unavailable"], row["accuracy"], row["mean_total_cost"]) == (700, None, None)
    assert row.keys() == metrics_of(report, "frugal").keys()
    assert report.paired_comparisons == evaluate(save(700, PAIR)).paired_comparisons
    assert (report.n_cases, report.failures) == (700, {})
    assert "Left out, as unavailable with this decision-maker: threshold" in report.to_text()


def test_a_strategy_cannot_shed_its_hard_cases_as_unavailable():
    def choosy(i):
        return failure("no_probabilities", status=UNAVAILABLE) if i % 2 else frugal(i)

    report = evaluate(save(2000, {"fetch_all": thorough, "choosy": choosy}))
    assert (report.n_cases, metrics_of(report, "choosy")["accuracy"]) == (2000, 0.5)
    assert "better" not in verdicts(report)


def test_strategies_are_scored_on_the_cases_that_they_share():
    def early(i):
        return decision("approve" if i < 10 else "reject") if i < 80 else None

    report = evaluate(save(100, {"early": early, "late": lambda i: i >= 20 and thorough(i)}))
    assert (report.n_cases, report.reference, report.mistakes) == (60, "early", [])
    assert [(row["n"], row["accuracy"]) for row in report.metrics] == [(60, 1), (60, 1)]
    assert "60 of 100 cases that they share" in report.caveats[0]


def test_no_shared_case_measures_nothing(cli):
    save(10, {"odd": lambda i: i % 2 and frugal(i), "even": lambda i: not i % 2 and frugal(i)})
    assert "share no finished case" in cli("evaluate", "--html", "r.html", expect=3).stdout
    assert "no other strategy" in evaluate(strategies=["odd"]).headline


def test_an_unfinished_batch_says_so():
    assert "on the 40 of 100 cases" in evaluate(save(40, PAIR, planned=100)).caveats[0]
    empty = evaluate(save(0, PAIR, planned=100))
    assert not empty.measured
    assert "no finished case" in empty.to_text()


def test_a_verdict_on_placeholder_amounts_says_so_first():
    batch = save(2000, PAIR, description={"placeholders": {"cost": 0.01}})
    assert evaluate(batch).headline.startswith("Only a trial, with placeholder amounts. frugal")
    assert evaluate(batch, overrides={"costs": {"order": 0.02}}).headline.startswith("frugal")


def test_a_saving_that_is_bought_with_more_mistakes_says_so():
    def careless(index):
        return decision("approve" if index % 10 == 0 else "reject")

    batch = save(2000, {"fetch_all": thorough, "careless": careless})
    headline = evaluate(batch, overrides={"costs": {"inspection": 50}}).headline
    assert "That is settled" in headline and "wrong more often (10.0% against 0.0%)" in headline


def test_cases_that_all_have_one_answer_are_flagged_under_the_headline():
    def under_headline(facts):
        return evaluate(save(2000, PAIR, facts)).to_text().split("\n\n")[1]

    assert under_headline(None).startswith("Every one of these cases has the answer reject")
    assert "Every one" not in under_headline(lambda i: {"answer": "reject" if i else "approve"})


def test_a_column_that_gives_the_answer_away_is_flagged_under_the_headline():
    rows = [f"{i % 7},{'ab'[i % 2]},{'xy'[i % 2]}" for i in range(120)]
    Path("t.csv").write_text("\n".join(["noise,note,right", *rows]))
    Path("t.yaml").write_text(
        "data: t.csv\nlabel: right\nsources: {noise: 50, note: 1}\nloss: {x: 9, y: 9}"
    )
    report = Experiment("t.yaml", strategies=["selective", "fetch_all"]).run().report()
    assert report.to_text().split("\n\n")[1].startswith('The column "note" gives the answer away')
    assert sum("gives the answer away" in caveat for caveat in report.caveats) == 1


def test_a_misspelt_cost_column_is_flagged_under_the_headline(cli):
    Path("log.csv").write_text("case_id,strategy,decision,answer,model_costs\n1,a,x,x,90\n")
    cli("import", "log.csv", "--set", "loss.x=1")
    above_the_tables = evaluate().to_text().partition("Cost of a case")[0]
    assert "Did you mean model_cost?" in above_the_tables and "checks are free" in above_the_tables


def test_live_decisions_are_not_scored():
    live, graded = [decide("returns", "It broke.", save=False)], save(2, PAIR)
    for call in (lambda: evaluate(live), lambda: compare_to_baseline(graded, live)):
        with pytest.raises(InputError, match="no right answers"):
            call()


def test_a_winner_that_loses_to_always_falling_back_is_flagged():
    def poor(index):
        return decision("approve" if index % 2 else "reject")

    batch = save(100, {"poor": poor, "rash": lambda _: decision("approve")}, lambda _: {"stake": 3})
    said = "Always choosing escalate, with no check and no model, would have cost 3.00 a case"
    assert evaluate(batch).to_text().split("\n\n")[1].startswith(said)
    assert "Always choosing" not in evaluate(batch, overrides={"loss": {"escalate": 10}}).to_text()
