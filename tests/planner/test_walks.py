"""A plan takes one case through a session, and many through arrays. The two must agree."""

from dataclasses import replace

import numpy as np
import pytest
from planning_tasks import TASKS, network
from satisfice import Experiment
from satisfice.domains.cases.datasets import find_cases
from satisfice.experiments.settings import resolve_settings
from satisfice.ledger.outcome import PATH_SEPARATOR
from satisfice.planner.fitting import Fit
from satisfice.planner.questions import AtMost
from satisfice.planner.replay import replay
from satisfice.planner.steps import Ask, Check, Decide, Settle
from satisfice.planner.training_set import training_set

NAMED = ["stakes", "unavailable check", "shared fee", "weak signs"]


def fitted(domain, own_labels=True):
    settings = resolve_settings(domain, None)
    cases = find_cases(settings.domain, settings.cfg, "dev")
    training = training_set(settings, cases, own_labels=own_labels)
    return training, Fit(training).plan


def assert_agree(domain, training, plan):
    rows = training.scored_rows
    many = replay(training, plan, rows)
    runs = list(Experiment(domain, "dev", [plan], save=False).run().runs)
    runs = [runs[position] for position in training.examples.positions[rows]]
    assert [run.terminal.action for run in runs] == [
        training.cost_model.labels[label] for label in many.labels
    ]
    assert [
        PATH_SEPARATOR.join(step.action for step in run.steps if step.kind == "fetch")
        for run in runs
    ] == [many.paths.values[code] for code in many.paths.codes]
    assert [run.costs.retrieval for run in runs] == pytest.approx(many.checks.tolist())
    assert [run.costs.decision_loss for run in runs] == pytest.approx(many.penalties.tolist())
    return many


@pytest.mark.parametrize("name", [*NAMED, 0, 1, 2])
def test_on_a_fitted_plan(name):
    domain = (TASKS[name]() if name in TASKS else network(name)).write(".", 300)
    assert len(set(assert_agree(domain, *fitted(domain)).labels.tolist())) > 1


def test_on_every_kind_of_step():
    domain = TASKS["unavailable check"]().write(".", 400)
    training, plan = fitted(domain)
    onward = [Check("spare"), Settle({"no": 12.0, "yes": 3.0}), Decide()]
    steps = [Check("main"), Ask(AtMost((0,), "", 0.5, True), len(onward)), *onward, Decide("yes")]
    many = assert_agree(domain, training, replace(plan, steps=tuple(steps)))
    assert all(len(many.arrivals.get(str(place), ())) for place in range(len(steps)))


def test_where_the_domains_rule_gives_the_label():
    training, plan = fitted("returns", own_labels=False)
    assert len(np.unique(assert_agree("returns", training, plan).paths.codes)) > 1
