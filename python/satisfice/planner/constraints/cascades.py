"""A cascade within constraints: its model is fitted on some cases, and its limits set on others.

On its own cases a model seems to miss less than it will. The order of checks is the planner's;
only the limits are set here, since the search for prices needs them hundreds of times.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from satisfice.ledger.columns import Coded
from satisfice.ledger.constraints import SOURCE_SHARE
from satisfice.ledger.outcome import PATH_SEPARATOR
from satisfice.planner.constraints.limits import NEVER, best_limit, last_steps, sweep
from satisfice.planner.constraints.prices import DEAREST
from satisfice.planner.constraints.sample import Candidate, CaseCosts, ConstrainedCases
from satisfice.planner.examples import Floats
from satisfice.planner.policy import Plan
from satisfice.planner.replay import Replay
from satisfice.planner.rule_table import Rows
from satisfice.planner.steps import Check, Decide, Settle, Step, from_native, sources_of
from satisfice.planner.training import for_the_model
from satisfice.stats._learning import PlanTerms, Recipe, all_chances, learn

_ROUNDS = 6
_SWEEPS = 24
_CLOSE = 0.01
_SPARE_SOURCES = 2
_AIM = 0.04
"""Prices are set one at a time, so each aims this share more of its margin inside, each round."""


class Tuned(NamedTuple):
    plan: Plan
    found: Candidate
    prices: Floats


class _Verdicts(NamedTuple):
    labels: Rows
    risks: Floats
    """Both by step and case."""
    penalties: Floats
    """By case and label. The model's last word stands in for the answers, which measure shares."""


class Cascades:
    def __init__(self, held_out: ConstrainedCases, learned_from: Rows) -> None:
        training = held_out.training
        self._learner = learn(*for_the_model(training, learned_from), training.seed)
        maker = replace(held_out.blank.maker, model=self._learner.model())
        self.sample = replace(held_out, blank=replace(held_out.blank, maker=maker))
        self._loss = training.examples.loss(training.cost_model)
        self._stakes = training.examples.stakes[held_out.rows]
        self._of_class = np.unique(training.examples.answers, return_index=True)[1]
        self._chances: dict[int, Floats] = {}

    def search(
        self, terms: PlanTerms, allows: Callable[[Collection[str]], bool], start: Floats,
        binding: int,
    ) -> Tuned | None:  # fmt: skip
        """The cheapest that was found to meet the constraints with a margin, if any was."""
        sample, limits = self.sample, self.sample.limits
        order = self._order(terms, start)
        order = order[: sum(takewhile(bool, (allows(order[: n + 1]) for n in range(len(order)))))]
        if not order:
            return None
        margins = sample.margins(self._at(order, terms, start, limits)[1], binding)
        targets, met = (limits - margins).clip(0), list[tuple[Candidate, Floats]]()

        def excess(prices: Floats) -> Floats:
            steps, outcome = self._at(order, terms, prices, targets)
            if (found := outcome.summed(tuple(steps))).meets(targets):
                met.append((found, prices))
            return found.excess((targets - aim * margins).clip(0))

        prices, aim = start, 0.0
        for _ in range(_ROUNDS):
            aim += _AIM
            for at in range(len(limits)):
                prices = _least_price(excess, prices, at, sample.scale)
            excess(prices)
            if (met and met[-1][1] is prices) or prices.max() >= DEAREST * sample.scale:
                break
        if np.count_nonzero(prices) > 1 and prices.max() < DEAREST * sample.scale:
            for own in (start, (start + prices) / 2, prices):
                tuned = self._tuned(order, terms, own, targets, margins)
                met += [(found, own) for found in tuned if found.meets(targets)]
        if not met:
            return None
        found, prices = min(met, key=lambda pair: pair[0].cost)
        charges = tuple(map(tuple, self._charges(prices, targets).tolist()))
        maker = replace(sample.blank.maker, charges=charges)
        return Tuned(replace(sample.blank, steps=found.steps, maker=maker), found, prices)

    def _charges(self, prices: Floats, targets: Floats) -> Floats:
        charges = self.sample.label_prices(prices, targets, self._of_class)
        return np.asarray(charges - charges.min(axis=0))

    def _order(self, terms: PlanTerms, prices: Floats) -> list[str]:
        sample, maker = self.sample, self.sample.blank.maker
        stake = float(sample.weights @ self._stakes) or 1.0
        loss = self._loss + self._charges(prices, sample.limits) / stake
        planner = self._learner.planner((loss - loss.min(axis=0)).ravel().tolist())
        found = planner.plan_again(sample.priced_terms(terms, prices), Recipe.blank_cascade())
        order = sources_of(from_native(found, maker, maker.model.field))
        # At other prices more checks may pay. Those that do not are cut off the end.
        spare = [
            s for s, bit in maker.schema.bits.items() if bit & terms.allowed and s not in order
        ]
        return order + spare * (len(spare) <= _SPARE_SOURCES)

    def _after(self, sources: list[str]) -> Floats:
        sample, maker = self.sample, self.sample.blank.maker
        if (owned := sum(maker.schema.bits[source] for source in sources)) not in self._chances:
            values = sample.training.examples.values.T[sample.rows]
            self._chances[owned] = all_chances(maker.model, values, owned)
        return self._chances[owned]

    def _verdicts(self, order: list[str], prices: Floats, targets: Floats) -> _Verdicts:
        chances = np.array([self._after(order[:count]).T for count in range(len(order) + 1)])
        expected = self._loss @ chances * self._stakes + self._charges(prices, targets) @ chances
        return _Verdicts(expected.argmin(axis=1), expected.min(axis=1), expected[-1].T)

    def _at(
        self, order: list[str], terms: PlanTerms, prices: Floats, targets: Floats
    ) -> tuple[list[Step], CaseCosts]:
        verdicts = self._verdicts(order, prices, targets)
        return self._tried(order, verdicts, self._limits(order, terms, prices, verdicts))

    def _limits(
        self, order: list[str], terms: PlanTerms, prices: Floats, verdicts: _Verdicts
    ) -> Floats:
        """The best at these prices, by backward induction."""
        sample, cost_model = self.sample, self.sample.training.cost_model
        paths = [order[:count] for count in range(len(order) + 1)]
        (labels, risks, penalties), cases = verdicts, np.arange(len(self._stakes))
        dearer = sample.priced_terms(terms, prices).prices
        raised = dict(zip(sample.blank.maker.schema.sources, dearer, strict=True))
        priced = replace(cost_model, prices=cost_model.prices | raised)
        limits, weights = np.zeros((len(order), len(cost_model.labels))), sample.weights
        ends = np.full(len(cases), len(order))
        stopping = penalties[cases, labels] + [[priced.price_of(path)] for path in paths]
        # The first pass lets every case reach every step; the second uses those that really do.
        for _ in range(2):
            reach, ends = ends, np.full(len(cases), len(order))
            to_go = stopping[-1]
            for at in reversed(range(len(order))):
                now, here = stopping[at], reach >= at
                savings = (to_go - now) * weights
                limits[at] = NEVER
                for label in np.flatnonzero(np.bincount(labels[at, here])):
                    own = np.flatnonzero(here & (labels[at] == label))
                    own = own[np.argsort(risks[at, own])]
                    losses = np.append(0, -savings[own].cumsum())
                    limits[at, label] = best_limit(risks[at, own], losses)
                stops = risks[at] <= limits[at, labels[at]]
                to_go, ends = np.where(stops, now, to_go), np.where(stops, at, ends)
        return limits

    def _tuned(
        self, order: list[str], terms: PlanTerms, prices: Floats, targets: Floats, margins: Floats
    ) -> Iterator[Candidate]:
        """Cascades that give the labels of these prices, with limits moved towards the targets."""
        sample, cost_model = self.sample, self.sample.training.cost_model
        verdicts = labels, risks, _ = self._verdicts(order, prices, targets)
        aims, last = (targets - 2 * _AIM * margins).clip(0), self._after(order).T
        tables = [sample.label_prices(one, aims, self._of_class) for one in np.eye(len(aims))]
        by_label = np.stack([self._loss @ last * self._stakes, *(t @ last for t in tables)], -1)
        values = by_label[labels, np.arange(len(self._stakes))]
        for count, own in enumerate(values):
            own[:, 0] += cost_model.price_of(order[:count])
            for at, (kind, name, _) in enumerate(sample.constraints):
                own[:, 1 + at] += kind == SOURCE_SHARE and name in order[:count]
        values *= sample.weights[:, None]
        limits = self._limits(order, terms, prices, verdicts)
        found = self._tried(order, verdicts, limits)[1].summed(())
        stiffness = np.maximum(prices, sample.scale / 50) / (margins * found.bases + 1e-9) / 4
        for _ in range(_SWEEPS):
            limits = sweep(limits, labels, risks, values, prices, stiffness, found.excess(aims))
            steps, outcome = self._tried(order, verdicts, limits)
            yield (found := outcome.summed(tuple(steps)))
            prices = (prices + stiffness * found.excess(aims)).clip(0)

    def _tried(
        self, order: list[str], verdicts: _Verdicts, limits: Floats
    ) -> tuple[list[Step], CaseCosts]:
        sample, cost_model, labels = self.sample, self.sample.training.cost_model, verdicts.labels
        paths = [order[:count] for count in range(len(order) + 1)]
        ends, cases = last_steps(limits, labels, verdicts.risks), np.arange(len(self._stakes))
        steps: list[Step] = []
        for at, source in enumerate(order[: ends.max()]):
            own_limits = zip(cost_model.labels, limits[at].tolist(), strict=True)
            kept = {label: limit for label, limit in own_limits if limit >= 0}
            steps += [Settle(kept), Check(source)] if kept else [Check(source)]
        bills = np.array([cost_model.price_of(path) for path in paths])[ends]
        taken = Coded([PATH_SEPARATOR.join(path) for path in paths], ends.astype(np.uint32))
        seen = Replay(sample.rows, bills, labels[ends, cases], taken, 0 * bills, sample.weights)
        return [*steps, Decide()], sample.outcome(seen)


def _least_price(
    excess: Callable[[Floats], Floats], prices: Floats, at: int, scale: float
) -> Floats:
    """These prices, with one set to the least at which its constraint is met."""

    def having(price: float) -> Floats:
        return np.where(np.arange(len(prices)) == at, price, prices)

    def is_enough(price: float) -> bool:
        return bool(excess(having(price))[at] <= 0)

    low = high = float(prices[at])
    step = max(high / 16, scale / 1024)
    if is_enough(high):
        while high > 0 and is_enough(low := max(high - step, 0.0)):
            high, step = low, 3 * step
    else:
        while low < DEAREST * scale and not is_enough(high := low + step):
            low, step = high, 3 * step
    while high - low > _CLOSE * high + scale * 1e-6:
        middle = (low + high) / 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return having(high)
