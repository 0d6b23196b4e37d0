"""Gives a tree a branch for each value that no past case lacked, as it has no model to ask."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from satisfice.domains.cases.cells import STAKE
from satisfice.planner.policy import Plan
from satisfice.planner.questions import Finding, Question
from satisfice.planner.replay import replay
from satisfice.planner.replay_scores import costs_at_worst
from satisfice.planner.steps import Ask, Check, Step
from satisfice.planner.training_set import TrainingSet
from satisfice.planner.walk import Bought, Mask, Rows, Visit, walk

MOST_ROWS = 5000


def as_tree(training: TrainingSet, plan: Plan) -> Plan:
    """A missing value takes the branch that costs least for all the past cases that came there."""
    examples, steps = training.examples, list(plan.steps)
    features = examples.schema.features

    def answers(question: Question, path: Bought, at: Rows) -> Mask:
        assert not isinstance(question, Finding)
        return question.holds({f: examples.values[f, at] for f in question.features})

    def stops(visit: Visit) -> Mask:
        assert isinstance(visit.step, Check)
        return ~examples.was_run(visit.step.source)[visit.rows]

    # Later questions are settled first, since an earlier one's cost depends on them.
    visits = walk(plan.steps, training.scored_rows, answers, stops)
    for place, step, path, at in sorted(visits, key=lambda visit: -visit.place):
        if not isinstance(step, Ask) or isinstance(asked := step.question, Finding):
            continue
        ways = [replace(asked, if_missing=answer) for answer in (True, False)]
        # A ratio to zero counts as missing too.
        was_missing = (answers(ways[0], path, at) != answers(ways[1], path, at)).any()
        if was_missing or any(features[f].gaps for f in asked.features):
            continue
        sources = {features[f].source for f in asked.features} - {None}
        lost = {n for n, f in enumerate(features) if f.source in sources} or set(asked.features)
        costs = []
        for start in (place + 1, place + 1 + step.skip):
            trial = replace(plan, steps=(*map(Check, path), *_without(steps, start, lost)))
            tried = replay(training, trial, at[:: len(at) // MOST_ROWS + 1])
            costs.append(costs_at_worst(training, tried) @ tried.weights)
        steps[place] = replace(step, question=ways[int(costs[1] < costs[0])])
    # Only where a value has no gaps does a plan turn to its model.
    read = {f for step in steps if isinstance(step, Ask) for f in step.question.features}
    read -= {n for n in read if features[n].name == STAKE}  # Every case has a stake.
    marked = tuple(replace(f, gaps=True) if n in read else f for n, f in enumerate(features))
    maker = replace(plan.maker, schema=replace(examples.schema, features=marked))
    return replace(plan, steps=tuple(steps), maker=maker)


def _without(steps: Sequence[Step], at: int, lost: set[int]) -> list[Step]:
    """The steps from `at` on, for cases that lack these features."""
    step = steps[at]
    if isinstance(step, Check):
        return [step, *_without(steps, at + 1, lost)]
    if not isinstance(step, Ask) or isinstance(step.question, Finding):
        return [step]
    if lost.intersection(step.question.features):
        return _without(steps, at + 1 + step.skip * (not step.question.if_missing), lost)
    yes = _without(steps, at + 1, lost)
    return [Ask(step.question, len(yes)), *yes, *_without(steps, at + 1 + step.skip, lost)]
