"""A flowchart as a flat list of steps. Each leads to the next, except a decision and a no."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from satisfice.planner.questions import Among, AtMost, Question
from satisfice.strategies.makers.features import Schema
from satisfice.strategies.makers.learned import Learned


@dataclass(frozen=True, slots=True)
class Check:
    source: str


@dataclass(frozen=True, slots=True)
class Ask:
    question: Question
    skip: int
    """How many steps belong to yes, and are skipped by no."""


@dataclass(frozen=True, slots=True)
class Settle:
    """Stops with the model's label if its expected penalty is within that label's limit."""

    limits: dict[str, float]


@dataclass(frozen=True, slots=True)
class Select:
    """Buys the checks that the model picks, one at a time, until none is worth its price."""

    prices: dict[str, float]
    """The sources that it may buy, each with the price that it is weighed at."""
    foresight: float
    """How far it counts on the checks after the next. Zero looks one check ahead."""


@dataclass(frozen=True, slots=True)
class Decide:
    label: str | None = None
    """None for the decision-maker's."""


Step = Check | Ask | Settle | Select | Decide
Describe = Callable[[int], tuple[str, list[int], list[float]]]


def fork(question: Question, yes: list[Step], no: list[Step]) -> list[Step]:
    """Questions within questions on one category become a row of them, which reads as one fork."""
    if yes == no:
        return yes
    first = yes[0]
    if (
        isinstance(question, Among)
        and isinstance(first, Ask)
        and isinstance(inner := first.question, Among)
        and inner.features == question.features
    ):
        for holds, steps in ((False, yes[1 + first.skip :]), (True, yes[1 : 1 + first.skip])):
            part = question.where(inner, holds)
            no = fork(part, steps, no) if part.categories or part.if_missing else no
        return no
    return [Ask(question, len(yes)), *yes, *no]


def checks_then_decide(sources: Iterable[str]) -> list[Step]:
    return [*map(Check, sources), Decide()]


def sources_of(steps: Iterable[Step]) -> list[str]:
    sources: list[str] = []
    for step in steps:
        sources += [step.source] if isinstance(step, Check) else []
        sources += step.prices if isinstance(step, Select) else []
    return list(dict.fromkeys(sources))


def is_adaptive(steps: Iterable[Step]) -> bool:
    """Such a plan asks its model at every check, which makes it slow to replay."""
    return any(isinstance(step, Select) for step in steps)


def from_native(plan: tuple[Any, ...], maker: Learned, describe: Describe) -> list[Step]:
    """`describe` gives the sign, columns and cuts of each field that the plan asks about."""
    labels = maker.cost_model.labels
    match plan:
        case ("check", source, rest):
            return [Check(maker.schema.sources[source]), *from_native(rest, maker, describe)]
        case ("settle", limits, rest):
            kept = {a: float(f"{n:.4g}") for a, n in zip(labels, limits, strict=True) if n >= 0}
            return [Settle(kept), *from_native(rest, maker, describe)]
        case ("select", sources, foresight, prices):
            priced = dict(zip(maker.schema.sources, prices, strict=True))
            return [
                Select({s: priced[s] for s in maker.schema.names(sources)}, foresight),
                Decide(),
            ]
        case ("ask", field, bins, yes, no):
            question, flipped = _question(maker.schema, *describe(field), bins)
            yes, no = (no, yes) if flipped else (yes, no)
            return fork(
                question, from_native(yes, maker, describe), from_native(no, maker, describe)
            )
    return [Decide(None if plan[1] is None else labels[plan[1]])]


def _question(
    schema: Schema, sign: str, columns: list[int], cuts: list[float], bins: int
) -> tuple[Question, bool]:
    """The question for a set of bins, and whether it asks for the opposite. Bin 0 is missing."""
    categories = schema.features[columns[0]].categories
    count = len(cuts) + 1 if categories is None else len(categories) + 1
    flipped = bool(bins >> count & 1)
    bins = ~bins if flipped else bins
    chosen = tuple(code for code in range(count) if bins >> code + 1 & 1)
    if categories is not None:
        return Among((columns[0],), chosen, bool(bins & 1)), flipped
    question = AtMost(tuple(columns[: 1 + bool(sign)]), sign, None, bool(bins & 1))
    return replace(question, limit=cuts[chosen[-1]]) if chosen else question, flipped
