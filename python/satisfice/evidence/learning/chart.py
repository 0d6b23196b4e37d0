"""A plan's steps as the boxes of a flowchart."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from satisfice.evidence.learning.fits import PLANNED, Fits
from satisfice.evidence.learning.plan import Plan
from satisfice.evidence.learning.questions import OTHERWISE
from satisfice.evidence.learning.steps import Ask, Check, Decide, Settle
from satisfice.report.document import Box, Flowchart
from satisfice.report.formats import listing, money, percent


class _Way(NamedTuple):
    """A branch that is still to be drawn."""

    condition: str
    at: int
    settled: str | None = None
    """The label with which it stops at a `Settle`."""
    goes_on: bool = False


def flowchart(plan: Plan) -> Flowchart:
    """A run of checks is one box, and a run of questions after a no is one fork."""
    boxes: list[Box] = []
    waiting: deque[tuple[_Way, tuple[str, ...]]] = deque([(_Way("", 0), ())])
    while waiting:
        way, path = waiting.popleft()
        place = str(way.at) if way.settled is None else f"{way.at} {way.settled}"
        share, cost = plan.traffic.get(place, (0.0, None))
        box = Box(way.condition, f"decide {way.settled}", share, cost, goes_on=way.goes_on)
        if way.settled is None:
            at, checks = way.at, []
            while isinstance(step := plan.steps[at], Check):
                price = plan.maker.tariff.next_price(step.source, path)
                checks.append(f"{step.source} ({money(price)})")
                at, path = at + 1, (*path, step.source)
            actions = [f"check {listing(checks, len(checks))}"] if checks else []
            if isinstance(step, Decide):
                actions.append(_decision(plan, step))
            elif not actions and not boxes:
                actions.append("start with what is known")
            ways, first = list(_ways(plan, at)), len(boxes) + len(waiting) + 1
            waiting += [(onward, path) for onward in ways]
            branches = tuple(range(first, first + len(ways)))
            box = replace(box, action=", then ".join(actions), branches=branches)
        boxes.append(box)
    return Flowchart(boxes)


def stored_flowcharts(saved: Mapping[str, Plan], fits: Fits | None) -> list[dict[str, Any]]:
    plans = {name: (plan, "") for name, plan in saved.items()}
    if fits and (first := fits.fitted[0].plans.get(PLANNED)):
        among = f"This is the first of {len(fits.fitted)} plans, one for each fold. "
        plans[PLANNED] = first, among if fits.folds else ""
    note = (
        "Shares and costs are those of the cases that it was fitted on, at the prices of the fit."
    )
    return [
        {"strategy": name, "note": among + note, "boxes": [*map(asdict, flowchart(plan).boxes)]}
        for name, (plan, among) in plans.items()
    ]


def _decision(plan: Plan, step: Decide) -> str:
    if not plan.own_labels:
        return "ask the decision-maker"
    return "take the model's label" if step.label is None else f"decide {step.label}"


def _ways(plan: Plan, at: int) -> Iterator[_Way]:
    schema, step = plan.maker.schema, plan.steps[at]
    if isinstance(step, Settle):
        for label, limit in step.limits.items():
            if f"{at} {label}" in plan.traffic or not plan.traffic:
                yield _Way(_sure_enough(plan, label, limit), at, label)
        yield _Way(OTHERWISE, at + 1, goes_on=True)
    asked = 0
    while isinstance(step, Ask):
        question, asked = step.question, asked + 1
        yield _Way(question.text(schema), at + 1)
        step = plan.steps[at := at + 1 + step.skip]
        if not isinstance(step, Ask):
            yield _Way(question.text(schema, False) if asked == 1 else OTHERWISE, at)


def _sure_enough(plan: Plan, label: str, limit: float) -> str:
    """As a chance where all mistakes of this label cost the same, and else as money."""
    maker = plan.maker
    penalties = {maker.tariff.penalty(label, truth) for truth in maker.classes if truth != label}
    if plan.stake is not None and label in maker.classes and len(penalties) == 1:
        if (penalty := penalties.pop() * plan.stake) > limit:
            return f"the model picks {label}, at least {percent(1 - limit / penalty)} sure"
        return f"the model picks {label}"
    return f"the model picks {label}, and expects to lose at most {money(limit)}"
