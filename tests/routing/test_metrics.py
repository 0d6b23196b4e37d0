import random

import numpy as np
import pytest
from satisfice.routing import Decision, render_terminal

pytestmark = pytest.mark.filterwarnings("ignore:Route ")

MIXED = [
    *[("cheap", True, "cheap")] * 8,
    *[("cheap", False, "cheap")] * 2,
    *[("cheap", True, "strong")] * 3,
    *[("strong", True, "strong")] * 4,
    ("strong", True, "cheap"),
    ("cheap", False, "strong"),
    ("strong", False, None),
]


def with_intervals(figures):
    """Each figure that has an interval, at any depth."""
    for key, value in figures.items():
        if isinstance(value, dict):
            yield from with_intervals(value)
        elif f"{key}_ci95" in figures:
            yield key, value, figures[f"{key}_ci95"]


def test_crashes_count_against_accuracy_and_each_is_listed(play):
    rows = [("cheap", n < 80, None) for n in range(90)] + [("crash", False, None)] * 10
    run = play(rows)
    figures, text = run["aggregates"], render_terminal(run)
    assert (figures["attempted"], figures["errors"]) == (100, 10)
    assert figures["accuracy_attempted"] == 0.8
    assert figures["economics"]["deflection_rate"] == 0.9
    assert all(f"q{n} (pipeline): RuntimeError: backend down" in text for n in range(90, 100))
    assert "10 items failed with: RuntimeError: backend down" in text[:200]


def test_one_unknown_cost_makes_the_totals_unknown(play):
    run = play([("cheap", True, None), ("strong", True, None), ("crash", False, None)])
    money = run["aggregates"]["economics"]
    assert money["known_cost_usd"] == pytest.approx(0.011)
    for key in ("total_cost_usd", "cost_per_correct_usd"):
        assert money[key] is money[f"{key}_ci95"] is None
    assert run["aggregates"]["per_route"]["strong"]["cost_usd"] == 0.01
    assert "The cost of 1 item is unknown" in render_terminal(run)


def test_tier_one(play):
    figures = play(MIXED)["aggregates"]
    money, cheap = figures["economics"], figures["per_route"]["cheap"]
    assert money["total_cost_usd"] == pytest.approx(0.074)
    assert money["cost_per_correct_usd"] == pytest.approx(0.074 / 16)
    assert (money["deflection_rate"], money["deflection_quality"]) == (14 / 20, 11 / 14)
    wanted = {"n": 14, "share": 0.7, "accuracy": 11 / 14, "errors": 0, "cost_usd": 0.014}
    assert {key: cheap[key] for key in wanted} == pytest.approx(wanted)
    assert cheap["mean_cost_usd"] == pytest.approx(0.001)


def test_tier_two_counts_only_labelled_items(play):
    routing = play(MIXED)["aggregates"]["routing"]
    assert routing["grid"] == {
        "route_right_verdict_right": 12,
        "route_right_verdict_wrong": 2,
        "route_wrong_verdict_right": 4,
        "route_wrong_verdict_wrong": 1,
    }
    assert {
        "routing_accuracy": 14 / 19,
        "correct_answer_wrong_route_rate": 4 / 19,
        "lucky_hit_rate": 4 / 16,
        "lucky_hit_under_escalated_rate": 3 / 16,
        "lucky_hit_over_escalated_rate": 1 / 16,
        "escalation_precision": 4 / 5,
        "escalation_recall": 4 / 8,
    }.items() <= routing.items()


def test_lucky_hits_are_a_share_of_the_wins(play):
    rows = [("cheap", n < 184, "strong" if n < 40 else "cheap") for n in range(250)]
    assert round(100 * play(rows)["aggregates"]["routing"]["lucky_hit_rate"]) == 22


def test_any_escalation_route_meets_a_label_that_asks_for_another(scripted, harness):
    pipeline, golden = scripted([("human", True, "strong"), ("crash", False, "strong")])
    run = harness(pipeline, escalation_routes=["strong", "human"]).run(golden)
    routing = run["aggregates"]["routing"]
    assert (routing["escalation_precision"], routing["escalation_recall"]) == (1, 0.5)
    assert routing["routing_accuracy"] == 0


def test_a_failure_on_an_automatic_route_is_not_a_deflection(harness):
    golden = [{"input": n, "expected": 1} for n in range(4)]
    run = harness(lambda n: Decision(1, "cheap", 0, error=None if n else "down")).run(golden)
    assert run["aggregates"]["economics"]["deflection_rate"] == 0.75
    assert run["aggregates"]["per_route"]["cheap"]["errors"] == 1


def test_a_tier_that_lacks_its_labels_says_what_to_add(scripted, harness):
    pipeline, golden = scripted([("cheap", True, None)])
    run = harness(pipeline, auto_routes=[], escalation_routes=[]).run(golden)
    assert run["aggregates"]["economics"]["deflection_rate"] is None
    assert "routing" not in run["aggregates"]
    for advice in ("Add expected_route", "--auto-route", "--counterfactual"):
        assert advice in render_terminal(run)


def test_stages_count_the_items_that_marked_them(harness):
    def pipeline(n):
        marks = {"correct": n % 2 == 0} if n < 4 else {"ms": 3}
        return Decision(n, "cheap", 0, stages={"lookup": marks, "judge": {"correct": "yes"}})

    run = harness(pipeline).run([{"input": n, "expected": n} for n in range(6)])
    [(name, stage)] = run["aggregates"]["stages"].items()
    assert (name, stage["n"], stage["accuracy"]) == ("lookup", 4, 0.5)
    assert "in stage judge" in run["manifest"]["warnings"][-1]


@pytest.mark.parametrize(
    ("right", "ends"), [(0, [0, 0.1611]), (17, [0.6396, 0.9476]), (20, [0.8389, 1])]
)
def test_twenty_items_get_wilsons_interval(play, right, ends):
    figures = play([("cheap", n < right, "cheap") for n in range(20)])["aggregates"]
    assert figures["accuracy_attempted_ci95"] == pytest.approx(ends, abs=1e-4)


def test_a_perfect_score_does_not_make_the_cost_per_correct_certain(play):
    money = play([("cheap", True, None)] * 20)["aggregates"]["economics"]
    assert money["cost_per_correct_usd_ci95"][1] > 0.0011


def test_every_interval_holds_its_figure_and_no_rate_is_certain(play):
    rng = random.Random(0)
    for _ in range(40):
        skill, names = rng.choice([0, 0.5, 1]), rng.choice([["cheap"], ["cheap", "strong"]])
        rows = [
            (rng.choice(names), rng.random() < skill, rng.choice(names))
            for _ in range(rng.choice([1, 2, 20]))
        ]
        for key, value, ends in with_intervals(play(rows)["aggregates"]):
            if value is None:
                assert ends is None
            elif key.endswith("usd"):
                assert 0 <= ends[0] <= value <= (ends[1] or np.inf)
            else:
                assert 0 <= ends[0] <= value <= ends[1] <= 1
                assert ends[1] - ends[0] > 0.1


def test_clusters_widen_intervals_and_the_order_of_rows_changes_nothing(harness):
    def pipeline(n):
        return Decision(n // 10 % 4 > 0, "cheap" if n % 3 else "strong", n / 997)

    def intervals(golden):
        return list(with_intervals(harness(pipeline).run(golden)["aggregates"]))

    alone = [{"input": n, "expected": True, "expected_route": "cheap"} for n in range(200)]
    grouped = [{**item, "cluster": item["input"] // 10} for item in alone]
    for golden in (alone, grouped):
        assert intervals(golden) == intervals(random.Random(1).sample(golden, len(golden)))
    narrow, wide = (np.ptp(intervals(golden)[0][2]) for golden in (alone, grouped))
    assert wide > 2 * narrow
