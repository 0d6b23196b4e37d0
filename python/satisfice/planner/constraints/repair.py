"""Brings a flowchart to its targets, where prices alone move too many cases at once.

A price sends a whole branch one way or the other. A move sends only a part of a branch, picked
out by one more question, to another label or into another plan. Moves are chosen one or two at a
time, for the least loss at the constraints' prices.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from satisfice.planner.constraints.edits import asked, part_of, rebuilt, tidied
from satisfice.planner.constraints.sample import Candidate, ConstrainedCases, Steps
from satisfice.planner.examples import Floats
from satisfice.planner.questions import Among, AtMost, Question
from satisfice.planner.rule_table import Rows
from satisfice.planner.steps import Ask, Check, Decide, Step
from satisfice.planner.walk import Bought

_BREVITY = 0.001
"""A move must save this share of the cost."""
_SAMPLE = 20_000
_MOST_PLACES = 32
_MOST_BUYING = 8
_MOST_MEASURES = 12
_MOST_LABELS = 12
_SPARE_SOURCES = 3
_TAIL = np.append(0, np.geomspace(0.004, 0.5, 28))
_CUTS = np.union1d(_TAIL, 1 - _TAIL)
_PAIRED = 100
#: Moves are many, so one that seems to gain at the prices is mostly luck, and is not believed.
_BELIEVED = 0.05


class _Split(NamedTuple):
    """Questions on one measure or column, at one step. With no `measure`, it takes every case."""

    place: int
    end: int
    measure: AtMost | None
    rows: Rows
    marks: Floats
    """For each question, its category or the highest value that answers yes."""
    buys: tuple[Step, ...]


class Repair:
    def __init__(
        self, sample: ConstrainedCases, targets: Floats, others: Sequence[Steps],
        allows: Callable[[Collection[str]], bool], charge: float,
    ) -> None:  # fmt: skip
        """`others` are the plans that cases may be sent into."""
        self._sample, self._targets, self._allows = sample, targets, allows
        self._charge = charge
        self._sample = sample.on(sample.rows[:: len(sample.rows) // _SAMPLE + 1])
        named = [step for steps in others for step in steps if isinstance(step, Decide)]
        if Decide() not in named:
            named += map(Decide, sample.training.cost_model.labels)
        stops: list[Steps] = [(stop,) for stop in [*dict.fromkeys(named)][:_MOST_LABELS]]
        self._others = list(dict.fromkeys([*stops, *others]))
        self._known: dict[frozenset[str], Floats] = {}
        questions = [step.question for steps in others for step in steps if isinstance(step, Ask)]
        measures = [(q.features, getattr(q, "sign", "")) for q in questions if q.features]
        measures += [((at,), "") for at in range(len(sample.training.examples.schema.features))]
        self._measures = [AtMost(*measure, None, False) for measure in dict.fromkeys(measures)]

    def run(self, plan: Candidate, prices: Floats) -> Candidate:
        """The cheapest that meets the targets of the plans on the way, or else the last."""
        sample, targets, charge = self._sample, self._targets, _BREVITY * plan.cost
        fines, met = 2 * prices + sample.scale / 20, list[tuple[float, Candidate]]()
        for done in range(4 + 3 * len(targets)):
            if is_met := plan.meets(targets):
                met.append((plan.cost + done * charge, plan))
                if -prices @ plan.excess(targets) <= 2 * charge:
                    break
            splits, changes, where = self._moves(plan.steps)
            spans = np.array([(s.place, s.end) for s in splits])[where[:, 0]]
            asks = np.array([bool(split.measure) for split in splits])[where[:, 0]]
            added = np.array([leaves(other) - 1 for other in self._others])[where[:, 3]]
            charges = charge * (0.3 + asks) + self._charge * added / 2
            chosen: list[int] = []
            for _ in range(1 if is_met else 8):
                if chosen := _best(changes, charges, spans, plan.excess(targets), prices, fines):
                    break
                fines = np.where(plan.excess(targets) > 0, 4 * fines, fines)
            if not chosen:
                break
            steps = self._applied(
                plan.steps, [(splits[where[m, 0]], *where[m, 1:]) for m in chosen]
            )
            plan = sample.tried(tidied(sample, steps, self._allows))
            fines = np.where(plan.excess(targets) > 0, 2 * fines, fines)
        met += [(plan.cost + done * charge, plan)] * plan.meets(targets)
        return min(met, key=lambda found: found[0])[1] if met else plan

    def _values(self, steps: Steps) -> Floats:
        """A row for each case: its cost, and its excess for each constraint."""
        outcome = self._sample.outcome(self._sample.replay(steps))
        return np.column_stack([outcome.costs, *outcome.excesses(self._targets)])

    def _others_after(self, path: Bought) -> Floats:
        """By case and other plan, the values of going on with it."""
        if (key := frozenset(path)) not in self._known:
            checks = tuple(map(Check, path))
            plans = [(*checks, *part_of(other, 0, path)) for other in self._others]
            self._known[key] = np.stack([self._values(steps) for steps in plans], axis=1)
        return self._known[key]

    def _moves(self, steps: Steps) -> tuple[list[_Split], Floats, Rows]:
        """For each move, what it changes; and its split, question, answer and other plan."""
        now, after = self._values(steps), dict[str, Floats]()
        splits, changes, where = list[_Split](), [], []
        for rank, (place, path, rows) in enumerate(self._places(steps)):
            end = place + _length(steps, place)
            for source, measures in self._askable(path, rank < _MOST_BUYING).items():
                buys = (Check(source),) if source else ()
                if source and source not in after:
                    after[source] = self._values((*buys, *part_of(steps, 0, (source,))))
                kept = after[source][rows] if source else now[rows]
                gains = self._others_after((*path, *filter(None, [source]))).take(rows, axis=0)
                gains -= kept[:, None]
                whole, toll = gains.sum(axis=0), (kept - now[rows]).sum(axis=0)
                for measure in measures:
                    marks, yes = self._sides(measure, rows, gains)
                    sides = np.stack([whole - yes, yes], axis=1)[:, measure is None :] + toll
                    where.append(_numbered(sides.shape[:3]) + np.array([len(splits), 0, 0, 0]))
                    changes.append(sides.reshape(-1, now.shape[1]))
                    splits.append(_Split(place, end, measure, rows, marks, buys))
        return splits, np.concatenate(changes), np.concatenate(where)

    def _places(self, steps: Steps) -> Iterator[tuple[int, Bought, Rows]]:
        """The steps that most cases come by."""
        arrivals, found = self._sample.replay(steps).arrivals, []

        def note(place: int, path: Bought) -> None:
            if str(place) in arrivals:
                found.append((place, path, arrivals[str(place)]))

        rebuilt(steps, note)
        return iter(sorted(found, key=lambda f: -len(f[2]))[:_MOST_PLACES])

    def _askable(self, path: Bought, may_buy: bool) -> dict[str, list[AtMost | None]]:
        """What can be asked for nothing (under ""), or for the price of one cheap check more."""
        training = self._sample.training
        schema, cost_model = training.examples.schema, training.cost_model
        spare = [s for s in schema.sources if s not in path and self._allows({*path, s})]
        spare.sort(key=lambda source: cost_model.next_price(source, path))
        found: dict[str, list[AtMost | None]] = {"": [None]}
        for measure in self._measures:
            needs = {schema.features[f].source or "" for f in measure.features} - {"", *path}
            if len(needs) < 2 and needs <= {*spare[: _SPARE_SOURCES * may_buy]}:
                own = found.setdefault("".join(needs), [])
                own += [measure] * (len(own) < (2 if needs else _MOST_MEASURES))
        return found

    def _sides(self, measure: AtMost | None, rows: Rows, gains: Floats) -> tuple[Floats, Floats]:
        """Each question's mark, and the total of `gains` over the cases that answer yes."""
        if measure is None:
            return np.zeros(1), gains.sum(axis=0)[None]
        values = self._read(measure, rows)
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        ranked = values[order]
        marks = np.unique(ranked)
        if len(marks) > len(_CUTS) and not self._is_category(measure):
            marks = np.unique(ranked[(_CUTS * (len(ranked) - 1)).astype(int)])
        ends = np.searchsorted(ranked, marks, "right")
        if not len(ends) or ends[0] == len(rows):
            return marks[:0], gains[:0]
        parts = np.add.reduceat(gains.take(order, axis=0), np.append(0, ends[:-1]), axis=0)
        if self._is_category(measure):
            return marks, parts
        return marks[ends < len(rows)], parts.cumsum(axis=0)[ends < len(rows)]

    def _read(self, measure: AtMost, rows: Rows) -> Floats:
        values, own = self._sample.training.examples.values, self._sample.rows[rows]
        return measure.value({feature: values[feature, own] for feature in measure.features})

    def _is_category(self, measure: AtMost) -> bool:
        features = self._sample.training.examples.schema.features
        return features[measure.features[0]].categories is not None

    def _question(self, split: _Split, mark: float) -> tuple[Question, bool]:
        """The question, and whether it asks for the opposite."""
        measure = split.measure
        assert measure
        if self._is_category(measure):
            return Among((measure.features[0],), (int(mark),), False), False
        values = self._read(measure, split.rows)
        if not (values > mark).any():
            return replace(measure, if_missing=True), True
        return replace(measure, limit=_round_between(mark, values[values > mark].min())), False

    def _applied(self, steps: Steps, moves: Sequence[tuple[_Split, int, int, int]]) -> Steps:
        by_place = {move[0].place: move for move in moves}

        def rewrite(place: int, path: Bought) -> list[Step] | None:
            if place not in by_place:
                return None
            split, mark, answer, other = by_place[place]
            if split.measure is None:
                return list(self._others[other])
            question, flipped = self._question(split, split.marks[mark])
            sides = [part_of(steps, place, path), list(self._others[other])]
            return [*split.buys, *asked(question, *sides[:: -1 if answer != flipped else 1])]

        return tuple(rebuilt(steps, rewrite))


def _best(
    changes: Floats, charges: Floats, spans: Rows, excess: Floats, prices: Floats, fines: Floats
) -> list[int]:
    """The move, or the two on separate branches, that gain most. An excess is fined."""
    shifts = changes[:, 1:]
    losses = changes[:, 0] + shifts @ prices
    losses = np.maximum(losses, _BELIEVED * losses) + charges
    costs = losses - shifts @ prices
    merits = costs + (excess + shifts).clip(0) @ fines
    thrift = losses / np.maximum(np.minimum(np.abs(shifts), 4 * np.abs(excess)) @ fines, 1e-300)
    some = np.union1d(np.argsort(merits)[:_PAIRED], np.argsort(thrift)[: 2 * _PAIRED])
    both = costs[some, None] + costs[some]
    both += (excess + shifts[some, None] + shifts[some]).clip(0) @ fines
    both[spans[some, 1][:, None] > spans[some, 0]] = np.inf
    if min(both.min(), merits.min()) >= excess.clip(0) @ fines:
        return []
    if merits.min() <= both.min():
        return [int(merits.argmin())]
    return [int(some[at]) for at in np.unravel_index(both.argmin(), both.shape)]


@lru_cache(maxsize=256)
def _numbered(shape: tuple[int, ...]) -> Rows:
    return np.indices((1, *shape)).reshape(len(shape) + 1, -1).T


def leaves(steps: Steps) -> int:
    return sum(isinstance(step, Decide) for step in steps)


def _length(steps: Steps, place: int) -> int:
    """How many steps belong to the part that starts here."""
    end = place
    while not isinstance(step := steps[end], Decide):
        end += 1 + (step.skip if isinstance(step, Ask) else 0)
    return end + 1 - place


def _round_between(low: float, high: float) -> float:
    """The roundest number from `low` to below `high`."""
    middle = float(low / 2 + high / 2)
    for digits in range(-math.ceil(math.log10(high - low)) - 1, 17):
        if low <= (rounded := round(middle, digits)) < high:
            return rounded + 0.0
    return float(low)
