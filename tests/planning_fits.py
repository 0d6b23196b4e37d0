"""What the tests of fits and replays share."""

import pytest
from satisfice import Experiment
from satisfice.domains.cases.datasets import find_cases
from satisfice.experiments.settings import resolve_settings
from satisfice.ledger.outcome import PATH_SEPARATOR
from satisfice.planner.replay import replay
from satisfice.planner.training_set import training_set


def training_for(domain, *, own_labels=True, overrides=None):
    settings = resolve_settings(domain, None, overrides)
    dev = find_cases(settings.domain, settings.cfg, "dev")
    return training_set(settings, dev, own_labels=own_labels)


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
