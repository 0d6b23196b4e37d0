"""Plans that ask their model which check to buy next."""

import csv
import json
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from planning_fits import assert_agree, training_for
from satisfice import Experiment, InputError
from satisfice.planner.exports.chart import flowchart
from satisfice.planner.exports.plan_file import plan_from_dict, plan_to_dict
from satisfice.planner.fitting import Fit
from satisfice.planner.replay import replay
from satisfice.planner.steps import Decide, Select, is_adaptive, sources_of
from satisfice.render.flowchart import as_lines, as_mermaid
from satisfice.scoring.bounds import UNKNOWN

SOURCES = [f"x{n}" for n in range(6)]


def six_labels(rows=360, not_run=0, **spec):
    """Six labels, of which each check tells only some apart."""
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 2.2, (6, 6))
    for split, count in (("dev", rows), ("test", 150)):
        labels = rng.integers(6, size=count)
        cells = (centres[labels] + rng.normal(size=(count, 6))).round(2).astype(object)
        cells[:not_run, :] = np.where(np.eye(not_run, 6), "", cells[:not_run])
        with Path(f"{split}.csv").open("w", newline="") as file:
            lines = (
                [*row, f"label{n}", 1 + 4 * (n < 2)] for row, n in zip(cells, labels, strict=True)
            )
            csv.writer(file).writerows([[*SOURCES, "y", "w"], *lines])
    head = {"name": "six_labels", "task": "Say.", "label": "y"}
    head["data"] = {"dev": "dev.csv", "test": "test.csv"}
    head["sources"] = {source: {"cost": 2} for source in SOURCES}
    head["loss"] = {f"label{n}": 100 for n in range(6)}
    Path("six_labels.yaml").write_text(yaml.safe_dump(head | spec))
    return "six_labels.yaml"


def selecting(training, foresight=1.0):
    """An adaptive plan, whichever kind would have won."""
    prices = training.cost_model.prices
    return Fit(training)._plan_of([Select(dict(prices), foresight), Decide()])


def paths(result, strategy):
    runs = (run for run in result.runs if run.strategy == strategy)
    return [[step.action for step in run.steps if step.kind == "fetch"] for run in runs]


def test_it_wins_where_the_next_check_depends_on_the_values_and_runs_from_a_file():
    domain = six_labels()
    plan = Fit(training_for(domain)).with_traffic()
    assert is_adaptive(plan.steps)
    Path("saved.json").write_text(json.dumps(plan_to_dict(plan)))
    result = Experiment(domain, "test", [plan, "saved.json", "best_subset"], save=False).run()
    assert paths(result, "saved") == paths(result, "plan")
    assert len(set(map(tuple, paths(result, "saved")))) > 3
    own, saved, fixed = (row["mean_total_cost"] for row in result.report().metrics)
    assert own == saved < fixed

    chart = flowchart(plan)
    root, *picks, end = chart.boxes
    assert root.share == picks[0].share == end.share == 1 > picks[-1].share
    assert {box.condition for box in picks} == {f"it picks {s}" for s in sources_of(plan.steps)}
    assert "check it (2.00), and ask again" in "\n".join(as_lines(chart, 100))
    assert as_mermaid(chart).count(" --> n0") == len(picks)


def test_with_no_foresight_it_is_selective():
    domain = six_labels(150)
    plan = selecting(training_for(domain), 0.0)
    result = Experiment(domain, "test", [plan, "selective"], save=False).run()
    assert paths(result, "plan") == paths(result, "selective")


@pytest.mark.parametrize("spec", [{}, {"weight": "w"}])
def test_one_case_and_many_go_the_same_way(spec):
    training = training_for(domain := six_labels(120, **spec))
    assert len(assert_agree(domain, training, selecting(training)).paths.values) > 4


def test_it_keeps_to_the_limits_of_the_run():
    training = training_for(domain := six_labels(120))
    plan, tight = selecting(training), replace(training, spend_cap=4.0)
    assert replay(training, plan, training.scored_rows).checks.max() > 4
    assert replay(tight, plan, training.scored_rows).checks.max() == 4
    limit = {"limits": {"max_fetches": 2}}
    result = Experiment(domain, "test", [plan], overrides=limit, save=False).run()
    assert {run.status for run in result.runs} == {"completed"}
    assert max(map(len, paths(result, "plan"))) == 2


def test_a_few_checks_never_run_leave_their_cases_open_and_the_plan_adaptive():
    training = training_for(six_labels(600, not_run=6, empty="not_run"))
    plan = Fit(training).plan
    assert training.examples.has_holes and is_adaptive(plan.steps)
    seen = replay(training, plan, training.scored_rows)
    last = [seen.paths.values[code].split("|")[-1] for code in seen.paths.codes]
    met = [not training.examples.was_run(source)[row] for row, source in enumerate(last)]
    assert any(met) and (seen.labels == UNKNOWN).tolist() == met


def test_without_a_source_it_buys_others():
    training = training_for(six_labels())
    fit = Fit(training)
    first = training.examples.schema.bits[dropped := sources_of(fit.plan.steps)[0]]
    again = fit.plan_again(training.terms._replace(allowed=training.terms.allowed & ~first))
    seen = replay(training, again, training.scored_rows)
    assert is_adaptive(again.steps) and seen.checks.all() and not seen.bought([dropped]).any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda steps: steps[0]["prices"].update(other=1), "its model does not know"),
        (lambda steps: steps[0]["prices"].update(x0=-1), "below zero"),
        (lambda steps: steps[0].update(foresight=-1), "below zero"),
        (lambda steps: steps.insert(1, {"step": "check", "source": "x0"}), "not followed by"),
    ],
)
def test_a_damaged_step_is_refused(change, message):
    saved = json.loads(json.dumps(plan_to_dict(selecting(training_for(six_labels(60))))))
    change(saved["steps"])
    with pytest.raises(InputError, match=message):
        plan_from_dict(saved, "p.json")


def test_a_few_rare_rows_do_not_talk_it_into_a_dearer_plan(slow):
    tables, ratios = runpy.run_path(Path(__file__).parents[2] / "benches/_planner_tables.py"), []
    for seed in range(200, 206):
        domain = tables["generate"](tables["rare_labels"], str(seed), 2000, 5000, seed)
        report = Experiment(domain, "test", ["planned", "selective"], save=False).run().report()
        planned, selective = (row["mean_total_cost"] for row in report.metrics)
        ratios.append(planned / selective)
    assert np.mean(ratios) <= 1.02  # One missed case more moves a seed's ratio by 0.025.


def test_checks_that_cost_more_than_the_risk_are_skipped_and_could_not_have_paid():
    training = training_for(six_labels())
    maker, skipped = Fit(training).maker, 0
    for values in training.examples.values.T[:60].tolist():
        cheap = maker.model.savings(values, 0b111, [2.0] * 6, maker.flat_loss)
        every = maker.model.savings(values, 0b111, [0.0] * 6, maker.flat_loss)
        assert [max(saving, 2) for saving in cheap] == [max(saving, 2) for saving in every]
        skipped += cheap != every
    assert 0 < skipped < 60


def test_strategies_that_share_an_answer_decide_as_each_would_alone():
    domain, names = six_labels(), ["selective", "fixed_order", "confidence_threshold", "fetch_all"]

    def steps(strategies):
        runs = Experiment(domain, "test", strategies, limit=30, save=False).run().runs
        return {(run.strategy, run.case_id): (run.steps, run.terminal) for run in runs}

    assert steps(names) == {key: own for name in names for key, own in steps([name]).items()}
