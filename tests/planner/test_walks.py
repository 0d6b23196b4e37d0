"""A plan takes one case through a session, and many through arrays. The two must agree."""

from dataclasses import replace

import numpy as np
import pytest
from planning_fits import assert_agree, training_for
from planning_tasks import TASKS, network
from satisfice.planner.fitting import Fit
from satisfice.planner.questions import AtMost
from satisfice.planner.steps import Ask, Check, Decide, Settle

NAMED = ["stakes", "unavailable check", "shared fee", "weak signs"]


def fitted(domain, own_labels=True):
    training = training_for(domain, own_labels=own_labels)
    return training, Fit(training).plan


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
