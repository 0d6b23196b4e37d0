"""A plan's steps as the boxes of a flowchart."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from satisfice.planner.fits import PLANNED, Fits
from satisfice.planner.policy import Plan
from satisfice.planner.questions import OTHERWISE
from satisfice.planner.steps import Ask, Check, Decide, Select, Settle, Step
from satisfice.render.document import Box, Flowchart
from satisfice.render.formats import listing, money, percent

MOST_EXITS = 12
"""A cascade with more ways to stop than this shows one for each stage, not one for each label."""


class _Way(NamedTuple):
    """A branch that is still to be drawn."""

    condition: str
    at: int
    settled: tuple[str, ...] = ()
    """The labels with which it stops at a `Settle`."""
    goes_on: bool = False
    picked: str | None = None
    """The source that the model picks at a `Select`."""


def flowchart(plan: Plan) -> Flowchart:
    """A run of checks is one box, and a run of questions after a no is one fork."""
    boxes: list[Box] = []
    merged = sum(len(step.limits) for step in plan.steps if isinstance(step, Settle)) > MOST_EXITS
    waiting: deque[tuple[_Way, tuple[str, ...]]] = deque([(_Way("", 0), ())])
    while waiting:
        way, path = waiting.popleft()
        if way.picked is not None:
            boxes.append(_picked(plan, way, way.picked))
            continue
        at, checks = way.at, []
        while not way.settled and isinstance(step := plan.steps[at], Check):
            checks.append(
                f"{step.source} ({money(plan.maker.cost_model.next_price(step.source, path))})"
            )
            at, path = at + 1, (*path, step.source)
        actions = [f"check {listing(checks, len(checks))}"] if checks else []
        ways = [] if way.settled else list(_ways(plan, at, merged))
        if not ways:
            actions.append(_decision(plan, way.settled, plan.steps[at]))
        elif isinstance(plan.steps[at], Select):
            actions.append("ask the model which check is most worth its price")
        elif not actions and not boxes:
            actions.append("start with what is known")
        first = len(boxes) + len(waiting) + 1
        waiting += [(onward, path) for onward in ways]
        branches, action = tuple(range(first, first + len(ways))), ", then ".join(actions)
        boxes.append(Box(way.condition, action, *_traffic(plan, way), branches, way.goes_on))
    return Flowchart(boxes)


def stored_flowcharts(saved: Mapping[str, Plan], fits: Fits | None) -> list[dict[str, Any]]:
    plans = {name: (plan, "") for name, plan in saved.items()}
    if fits and fits.whole_plan:
        held_out = (
            f" Its cost here comes from {len(fits.fitted)} plans made the same way, each tried on "
            "cases that it had not seen."
        )
        origin = " It is the plan that `satisfice plan` shows and saves."
        plans[PLANNED] = fits.whole_plan, origin + (held_out if fits.folds else "")
    note = "Prices are those of the fit, and shares are of the cases that it was fitted on."
    return [
        {"strategy": name, "note": note + more, "boxes": [*map(asdict, flowchart(plan).boxes)]}
        for name, (plan, more) in plans.items()
    ]


def _picked(plan: Plan, way: _Way, source: str) -> Box:
    cost_model = plan.maker.cost_model
    alone, first = cost_model.prices[source], cost_model.next_price(source, ())
    price = " or ".join(dict.fromkeys([money(first), money(alone)]))
    action = f"check it ({price}), and ask again"
    return Box(way.condition, action, *_traffic(plan, way), loops=True)


def _traffic(plan: Plan, way: _Way) -> tuple[float, float | None]:
    names = way.settled if way.picked is None else [way.picked]
    places = [f"{way.at} {name}" for name in names] or [str(way.at)]
    seen = [plan.traffic[place] for place in places if place in plan.traffic]
    share = sum(part for part, _ in seen)
    if not share or any(cost is None for _, cost in seen):
        return share, None
    return share, sum(part * (cost or 0) for part, cost in seen) / share


def _decision(plan: Plan, settled: tuple[str, ...], step: Step) -> str:
    if not plan.own_labels:
        return "ask the decision-maker"
    label = step.label if isinstance(step, Decide) else settled[0] if len(settled) == 1 else None
    return "take the model's label" if label is None else f"decide {label}"


def _ways(plan: Plan, at: int, merged: bool) -> Iterator[_Way]:
    schema, step = plan.maker.schema, plan.steps[at]
    if isinstance(step, Settle):
        exits = [tuple(step.limits)] if merged else [(label,) for label in step.limits]
        for labels in filter(None, exits):
            yield _Way(_sure_enough(plan, {n: step.limits[n] for n in labels}), at, labels)
        yield _Way(OTHERWISE, at + 1, goes_on=True)
    if isinstance(step, Select):
        picks = [_Way(f"it picks {source}", at, picked=source) for source in step.prices]
        yield from sorted(picks, key=lambda way: -_traffic(plan, way)[0])
        yield _Way("none is worth it", at + 1)
    asked = 0
    while isinstance(step, Ask):
        question, asked = step.question, asked + 1
        yield _Way(question.text(schema), at + 1)
        step = plan.steps[at := at + 1 + step.skip]
        if not isinstance(step, Ask):
            yield _Way(question.text(schema, False) if asked == 1 else OTHERWISE, at)


def _sure_enough(plan: Plan, limits: dict[str, float]) -> str:
    """As a chance where that can be told from the limit, and else as money."""
    chances = [_least_chance(plan, label, limit) for label, limit in limits.items()]
    known = [chance for chance in chances if chance is not None]
    form, values = (money, [*limits.values()]) if None in chances else (_whole_percent, known)
    span = " to ".join(dict.fromkeys([form(min(values)), form(max(values))]))
    bound = f"expects to lose at most {span}" if None in chances else f"is at least {span} sure"
    bound += " with the constraints priced in" * bool(plan.maker.charges)
    if len(limits) > 1:
        return f"the model {bound}, by label"
    picks = f"the model picks {next(iter(limits))}"
    return picks if chances == [0] else f"{picks}, and {bound}"


def _least_chance(plan: Plan, label: str, limit: float) -> float | None:
    """None unless every case has the same stake, and every mistake of this label the same price."""
    maker = plan.maker
    penalties = {
        maker.cost_model.penalty(label, truth) for truth in maker.classes if truth != label
    }
    if plan.stake is None or maker.charges or label not in maker.classes or len(penalties) != 1:
        return None
    penalty = penalties.pop() * plan.stake
    chance = 1 - limit / penalty if penalty > limit else 0.0
    # With equal penalties, the label that is picked is never less likely than an even share.
    even = len({p for row in maker.cost_model.loss.values() for p in row.values() if p}) == 1
    return 0.0 if even and chance <= 1 / len(maker.classes) else chance


def _whole_percent(share: float | None) -> str:
    return f"{share:.0%}" if share is not None and share < 0.985 else percent(share)
