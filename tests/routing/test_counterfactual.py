import csv
from pathlib import Path

import numpy as np
import pytest
from satisfice.inputs.errors import InputError
from satisfice.routing import Decision, render_terminal

COSTS = {"cheap": 0.001, "strong": 0.01}


def cascade(cheap, strong, score, threshold=0.5):
    """Replays recorded outcomes, and gives the pipeline and its golden set."""

    def pipeline(n, force_route=None):
        route = force_route or ("strong" if score[n] >= threshold else "cheap")
        right = (cheap if route == "cheap" else strong)[n]
        return Decision(bool(right), route, COSTS[route], score=score[n])

    return pipeline, [{"input": n, "expected": True} for n in range(len(score))]


def true_values(cheap, strong, escalated):
    own, extra = np.where(escalated, strong, cheap), COSTS["strong"] - COSTS["cheap"]
    gap, gain = strong.mean() - cheap.mean(), own.mean() - cheap.mean()
    return {
        "routes.cheap.accuracy": cheap.mean(),
        "routes.strong.accuracy": strong.mean(),
        "routes.strong.accuracy_gain": gap,
        "routes.strong.cost_per_extra_correct_usd": extra / gap,
        "routes.strong.accuracy_over_pipeline": strong.mean() - own.mean(),
        "pipeline.accuracy_gain": gain,
        "pipeline.extra_cost_usd": extra * escalated.mean(),
        "pipeline.cost_per_extra_correct_usd": extra * escalated.mean() / gain,
        "oracle_accuracy": (cheap | strong).mean(),
        "wasted_escalation_rate": cheap[escalated].mean(),
        "missed_escalation_rate": (strong & ~cheap)[~escalated].mean(),
        "threshold.rescued_rate": (strong & ~cheap).mean(),
    }


def at(figures, path):
    for key in path.split("."):
        figures = figures[key]
    return figures


@pytest.fixture(scope="module")
def recorded():
    rng = np.random.default_rng(0)
    score = rng.random(300)
    return rng.random(300) > score, rng.random(300) < 0.9, score


@pytest.fixture
def forced(harness):
    def run(pipeline, golden, size, **options):
        found = harness(pipeline).run(golden, counterfactual=size, **options)
        return found["aggregates"]["counterfactual"], " ".join(render_terminal(found).split())

    return run


def test_a_sample_of_everything_gives_the_true_values(forced, recorded):
    cheap, strong, score = recorded
    found, text = forced(*cascade(*recorded), 10_000)
    truth = true_values(cheap, strong, score >= 0.5)
    assert {path: at(found, path) for path in truth} == pytest.approx(truth)
    assert found["n"] == 300
    assert found["threshold"]["could_help"] is True
    assert "A threshold can help" in text


@pytest.mark.usefixtures("slow")
def test_intervals_from_samples_of_gsm8k_cover_the_whole_tables_values(forced, shared):
    with (shared / "data/routing/gsm8k_responses.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[1:]
    cheap, strong = (np.array([row[column] == "True" for row in rows]) for column in (1, 2))
    length = np.array([len(row[0]) for row in rows], float)
    pipeline, golden = cascade(cheap, strong, length, 250)
    truth = true_values(cheap, strong, length >= 250)
    covered = dict.fromkeys(truth, 0)
    Path("config").mkdir()
    for seed in range(30):
        Path("config/default.yaml").write_text(f"seed: {seed}")
        found, _ = forced(pipeline, golden, 150)
        assert found["seed"] == seed
        for path, value in truth.items():
            low, high = at(found, f"{path}_ci95")
            covered[path] += (low or -np.inf) <= value <= (high or np.inf)
    assert min(covered.values()) >= 26, covered
    assert sum(covered.values()) >= 0.94 * 30 * len(truth), covered


def test_only_other_routes_are_called_on_a_sample_that_row_order_does_not_change(harness, recorded):
    pipeline, golden = cascade(*recorded)
    golden = [{**item, "id": item["input"]} for item in golden]

    def calls(items):
        made = []

        def noting(n, force_route=None):
            made.append((n, force_route))
            return pipeline(n, force_route)

        run = harness(noting).run(items, counterfactual=25)
        assert (
            run["aggregates"]["economics"]
            == harness(pipeline).run(items)["aggregates"]["economics"]
        )
        return made[300:]

    first = calls(golden)
    assert len(set(first)) == 25
    assert all(route != pipeline(n).route for n, route in first)
    assert calls(golden[::-1]) == first


def test_no_threshold_helps_where_the_strong_route_rescues_nothing(forced, recorded):
    cheap, _, score = recorded
    found, text = forced(*cascade(cheap, cheap, score), 100)
    assert found["threshold"]["could_help"] is False
    assert found["routes"]["strong"]["cost_per_extra_correct_usd"] is None
    assert "No threshold could help" in text


def test_a_price_that_a_small_sample_cannot_bound_is_not_shown_as_certain(forced):
    _, text = forced(*cascade([0, 1, 1, 1], [1, 1, 1, 1], [1, 0, 0, 0]), 4)
    assert "$0.00900 (too few to bound)" in text


def test_an_upside_down_score_does_not_help(forced, recorded):
    cheap, strong, score = recorded
    assert forced(*cascade(cheap, strong, 1 - score), 300)[0]["threshold"]["could_help"] is False


def test_a_pipeline_that_ignores_the_forced_route_gives_no_figures(forced, recorded):
    pipeline, golden = cascade(*recorded)
    found, text = forced(lambda n, **_: pipeline(n), golden, 20)
    assert found["routes"] == {}
    assert "ignored force_route" in text


def test_failed_forced_calls_count_as_wrong_and_are_shown(forced, recorded):
    pipeline, golden = cascade(*recorded)

    def flaky(n, force_route=None):
        if force_route == "strong" and n % 5 == 0:
            raise TimeoutError
        return pipeline(n, force_route)

    found, text = forced(flaky, golden, 300)
    failed = sum(score < 0.5 for score in recorded[2][::5])
    assert found["routes"]["strong"]["mean_cost_usd"] is found["spent_usd"] is None
    assert f"{failed} of 300 calls failed on route strong" in text


def test_a_pipeline_without_force_route_is_refused_before_any_spend(harness):
    calls = []
    with pytest.raises(InputError, match="force_route=None"):
        harness(lambda n: calls.append(n)).run([{"input": 1, "expected": 1}], counterfactual=1)
    assert calls == []


def test_the_budget_covers_forced_calls_and_a_resume_pays_for_none_twice(route, project):
    body = "return Decision(n, force_route or 'cheap', 5.0 if force_route else 1.0)"
    project(body, auto_routes=["cheap"], escalation_routes=["strong"], counterfactual=8)
    assert "The budget ended the sample at 3 of 8" in route("run", "--budget", 27).text
    assert len(project.calls()) == 13
    found = route("run", "--resume", "latest", "--json").json["aggregates"]["counterfactual"]
    assert (found["n"], found["spent_usd"], len(project.calls())) == (8, 40, 18)


def test_a_larger_sample_on_a_resume_pays_only_for_the_new_items(route, project):
    body = "return Decision(n, force_route or 'cheap', 5.0 if force_route else 1.0)"
    project(body, auto_routes=["cheap"], escalation_routes=["strong"])
    route("run", "--counterfactual", 3)
    for size in (7, 5):
        run = route("run", "--resume", "latest", "--counterfactual", size, "--json").json
        assert (run["aggregates"]["counterfactual"]["n"], len(project.calls())) == (size, 17)
