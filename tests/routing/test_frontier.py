import csv
from pathlib import Path

import numpy as np
import pytest
from satisfice.routing import frontier
from workbooks import write_workbook

HEADER = ["cheap", "strong", "score", "topic"]
PRICES = {"cheap_cost": 0.1, "strong_cost": 1, "penalty": 3}
FLAGS = ["--cheap", "cheap", "--strong", "strong", "--score", "score"]
PRICE_FLAGS = ["--cheap-cost", 0.1, "--strong-cost", 1, "--penalty", 3]
FOUR = [[False, True, 0.9], [True, False, 0.7], [False, True, 0.5], [False, True, 0.1]]


def table(rows):
    with Path("t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([HEADER[: len(rows[0])], *rows])
    return "t.csv"


def measure(path, **options):
    return frontier(path, cheap="cheap", strong="strong", score="score", **options)


def simulated(seed, n, *, telling):
    rng = np.random.default_rng(seed)
    hardness = rng.random(n)
    score = (hardness if telling else rng.random(n)).round(3)
    columns = rng.random(n) > hardness, rng.random(n) < 0.8, score, rng.integers(30, size=n)
    return list(zip(*(column.tolist() for column in columns), strict=True))


def test_every_published_figure_of_gsm8k(route, shared):
    models = ["--cheap", "mistralai/Mixtral-8x7B-Instruct-v0.1", "--strong", "gpt-4-1106-preview"]
    found = route("frontier", shared / "data/routing/gsm8k_responses.csv", *models, "--json").json
    assert found["n"] == 1319
    assert found["counts"] == {
        "both_right": 747,
        "only_cheap": 95,
        "only_strong": 383,
        "neither": 94,
    }
    oracle, gap = found["oracle"], found["gap"]
    figures = [found["cheap_accuracy"], found["strong_accuracy"], gap["mean_diff"]]
    figures += [oracle[key] for key in ("accuracy", "strong_share", "cpt50", "cpt80", "apgr")]
    wanted = [0.63836, 0.85671, 0.21835, 0.92873, 0.29037, 0.10917, 0.17468, 1.12491]
    assert [round(figure, 5) for figure in figures] == wanted
    assert round(gap["standard_error"], 6) == 0.015453
    assert gap["ci95"] == pytest.approx([0.188, 0.249], abs=0.003)


def test_a_curve_worked_by_hand():
    router = measure(table(FOUR))["router"]
    assert [point["pgr"] for point in router["curve"]] == [0, 0.5, 0, 0.5, 1]
    assert [point["threshold"] for point in router["curve"]] == [None, 0.9, 0.7, 0.5, 0.1]
    assert [router[key] for key in ("cpt50", "cpt80", "apgr")] == pytest.approx([0.25, 0.9, 0.375])


def test_a_constant_score_is_random_routing():
    router = measure(table([[*row[:2], 1] for row in FOUR]))["router"]
    assert [router[key] for key in ("cpt50", "cpt80", "apgr")] == pytest.approx([0.5, 0.8, 0.5])


def test_the_cheapest_threshold_is_the_one_that_trying_them_all_finds(route):
    rows = simulated(0, 1500, telling=True)
    cheap, strong, score, _ = map(np.array, zip(*rows, strict=True))

    def cost(threshold):
        return np.where(score >= threshold, 1 + 3 * ~strong, 0.1 + 3 * ~cheap).mean()

    best = measure(table(rows), **PRICES)["router"]["cheapest_threshold"]
    assert best["verdict"] == "helps"
    assert best["cost"] == pytest.approx(min(map(cost, set(score))))
    assert best["cost"] == pytest.approx(cost(best["threshold"]))
    assert best["cost"] < best["cross_validated_cost"] < best["always_strong_cost"]
    text = route("frontier", "t.csv", *FLAGS, *PRICE_FLAGS).text
    assert text.startswith(f"Escalate scores of {best['threshold']} or more")


def test_a_score_that_tells_nothing_is_seldom_said_to_help():
    # At these prices both models cost the same in all, so noise always suggests a threshold.
    found = [measure(table(simulated(seed, 200, telling=False)), **PRICES) for seed in range(60)]
    best = [result["router"]["cheapest_threshold"] for result in found]
    assert sum(choice["threshold"] is not None for choice in best) > 40
    assert sum(choice["verdict"] == "helps" for choice in best) <= 2


def test_it_says_plainly_when_no_threshold_helps(route):
    table(simulated(0, 300, telling=True))
    text = route("frontier", "t.csv", *FLAGS, *PRICE_FLAGS[:-1], 0.5).text
    assert text.startswith("No threshold helps at these prices")
    table([[True, True, 1], [False, False, 2], [True, False, 3]])
    assert route("frontier", "t.csv", *FLAGS).text.startswith("No threshold helps")
    assert measure("t.csv")["router"]["apgr"] is None


@pytest.mark.parametrize("cluster", [None, "topic"])
def test_the_order_of_rows_changes_nothing(cluster):
    rows = simulated(1, 200, telling=True)
    first = measure(table(rows), cluster=cluster, **PRICES)
    assert measure(table(sorted(rows)), cluster=cluster, **PRICES) == first


def test_clusters_widen_the_gap():
    table([[topic % 2, 1, 0, topic] for topic in range(20) for _ in range(25)])
    alone, grouped = (measure("t.csv", cluster=name)["gap"] for name in (None, "topic"))
    assert np.ptp(grouped["ci95"]) > 3 * np.ptp(alone["ci95"])
    assert grouped["standard_error"] == pytest.approx(0.5 / 20**0.5, rel=0.1)


def test_one_row_is_no_proof(route):
    table(FOUR[:1])
    assert route("frontier", "t.csv", *FLAGS, *PRICE_FLAGS).text.startswith("No threshold")
    assert measure("t.csv")["gap"]["safe_ci95"][0] < 0


def test_tables_as_people_save_them():
    clean = measure(table(FOUR))
    lines = [
        "Results;;",
        "Cheap;Strong;Score",
        "no;YES;0,9",
        "1;0;0,7",
        "wrong;Right ;0,5",
        "F;T;0,1",
    ]
    Path("semi.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    Path("floats.csv").write_text("cheap,strong,score\n0.0,1.0,.9\n1.0,0.0,.7\n0,1,.5\n0,1,.1\n")
    for path in ("semi.csv", "floats.csv", write_workbook("t.xlsx", [HEADER[:3], *FOUR])):
        assert measure(path) == clean


@pytest.mark.parametrize(
    ("row", "flags", "cause"),
    [
        (["maybe", 1, 1, ""], [], 'row 3: cheap is "maybe"'),
        ([1, "", 1, ""], [], "row 3: strong is empty"),
        ([1, 1, "", ""], [], "row 3: score is missing"),
        ([1, 1, "inf", ""], [], "not a number"),
        ([1, 1, 1, ""], ["--cluster", "topic"], "topic is empty"),
        ([1, 1, 1, ""], ["--cluster", "topik"], 'Did you mean "topic"'),
        ([1, 1, 1, ""], ["--strong", "Cheap"], "both name"),
        ([1, 1, 1, ""], ["--cheap-cost", 1], "Give both"),
        ([1, 1, 1, ""], [*PRICE_FLAGS[:-1], -1], "penalty"),
        ([1, 1, 1, ""], [*PRICE_FLAGS[:-1], "nan"], "penalty"),
    ],
)
def test_bad_input_is_refused(route, row, flags, cause):
    table([[0, 1, 0.5, ""], row])
    assert cause in route("frontier", "t.csv", *FLAGS, *flags, expect=2).text
