"""The kinds of plan: a tree on request, and whichever is cheapest otherwise."""

from dataclasses import replace

import pytest
from planning_fits import training_for
from planning_tasks import weak_signs
from satisfice.planner.fitting import Fit
from satisfice.planner.questions import Finding
from satisfice.planner.replay import replay
from satisfice.planner.steps import Ask, Check, Decide


def is_plain(step):
    if isinstance(step, Ask):
        return not isinstance(step.question, Finding)
    return isinstance(step, Check) or (isinstance(step, Decide) and step.label is not None)


@pytest.mark.parametrize("own_labels", [True, False])
def test_a_tree_needs_neither_a_model_nor_the_domains_rule(own_labels):
    domain = weak_signs().write(".", 400) if own_labels else "returns"
    training = training_for(domain, own_labels=own_labels)
    assert not all(map(is_plain, Fit(training).plan.steps))
    fit = Fit(replace(training, kind="tree"))
    dearer = training.terms._replace(prices=[2 * price for price in training.terms.prices])
    for plan in (fit.plan, fit.plan_again(dearer)):
        assert plan.own_labels
        assert all(map(is_plain, plan.steps))
    seen = replay(training, fit.plan, training.scored_rows)
    loss = training.examples.loss(training.cost_model)
    one_label = loss[:, training.examples.answers].mean(axis=1).min()
    # The 120 returns are too few to learn their rule from, so a tree there may ask nothing.
    assert seen.totals.mean() <= one_label * (0.9 if own_labels else 1)
