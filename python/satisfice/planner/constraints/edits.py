"""Changes to a flowchart of checks, questions and decisions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from satisfice.planner.constraints.sample import ConstrainedCases, Steps
from satisfice.planner.questions import AtMost, Finding, Question
from satisfice.planner.steps import Ask, Check, Decide, Step, fork
from satisfice.planner.walk import Bought

Rewrite = Callable[[int, Bought], Sequence[Step] | None]
"""From a step's place and what was bought before it: what to do instead, if anything."""


def rebuilt(steps: Steps, rewrite: Rewrite, place: int = 0, path: Bought = ()) -> list[Step]:
    """The part that starts at `place`, with no source bought twice."""
    if (other := rewrite(place, path)) is not None:
        return part_of(tuple(other), 0, path)
    step = steps[place]
    if isinstance(step, Ask):
        yes, no = (rebuilt(steps, rewrite, place + 1 + skip, path) for skip in (0, step.skip))
        return asked(step.question, yes, no)
    if isinstance(step, Check):
        own = [] if step.source in path else [step]
        return own + rebuilt(steps, rewrite, place + 1, (*path, step.source))
    return [step]


def part_of(steps: Steps, place: int, path: Bought) -> list[Step]:
    return rebuilt(steps, lambda place, path: None, place, path)


def asked(question: Question, yes: list[Step], no: list[Step]) -> list[Step]:
    """As `fork`, and a question that only moves another's threshold takes its place."""
    for answer, own, other in ((True, yes, no), (False, no, yes)):
        first = own[0]
        if not (isinstance(first, Ask) and isinstance(inner := first.question, AtMost)):
            continue
        sides = own[1 : 1 + first.skip], own[1 + first.skip :]
        if (
            isinstance(question, AtMost)
            and (inner.features, inner.sign) == (question.features, question.sign)
            and inner.limit is not None
            and question.limit is not None
            and (inner.limit <= question.limit) == answer
            and sides[answer] == other
        ):
            missing = inner.if_missing if question.if_missing == answer else question.if_missing
            return fork(replace(inner, if_missing=missing), *sides)
    return fork(question, yes, no)


def tidied(
    sample: ConstrainedCases, steps: Steps, allows: Callable[[Collection[str]], bool]
) -> Steps:
    """Without checks past the limits, branches that no case takes, and checks that go unread."""
    seen, labels = sample.replay(steps), sample.training.cost_model.labels

    def rewrite(place: int, path: Bought) -> list[Step] | None:
        step = steps[place]
        if isinstance(step, Ask):
            taken = [p for p in (place + 1, place + 1 + step.skip) if str(p) in seen.arrivals]
            return rebuilt(steps, rewrite, taken[0], path) if len(taken) == 1 else None
        if isinstance(step, Check) and not allows({*path, step.source}):
            given = seen.labels[seen.arrivals.get(str(place), slice(0))]
            usual = labels[int(np.bincount(given[given >= 0], minlength=1).argmax())]
            return [Decide() if Decide() in steps else Decide(usual)]
        return None

    return tuple(_without_unread(sample, tuple(rebuilt(steps, rewrite))))


def _without_unread(sample: ConstrainedCases, steps: Steps) -> list[Step]:
    features = sample.training.examples.schema.features

    def reads(step: Step, source: str) -> bool:
        if not isinstance(step, Ask):
            return step == Decide()
        question = step.question
        return isinstance(question, Finding) or any(
            features[feature].source == source for feature in question.features
        )

    def rewrite(place: int, path: Bought) -> list[Step] | None:
        if not isinstance(check := steps[place], Check):
            return None
        rest = rebuilt(steps, rewrite, place + 1, (*path, check.source))
        return [check, *rest] if any(reads(step, check.source) for step in rest) else rest

    return rebuilt(steps, rewrite)
