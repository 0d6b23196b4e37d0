"""Prunes and labels a grown flowchart afresh at any prices, from totals that are counted once."""

from __future__ import annotations

import numpy as np

from satisfice.ledger.constraints import SOURCE_SHARE
from satisfice.planner.constraints.edits import rebuilt
from satisfice.planner.constraints.sample import Candidate, ConstrainedCases, Steps
from satisfice.planner.examples import Floats
from satisfice.planner.rule_table import Rows
from satisfice.planner.steps import Ask, Check, Decide
from satisfice.planner.walk import Bought
from satisfice.scoring.bounds import UNKNOWN

_GO_ON = -1


class Prunable:
    """A total is a cost, then each constraint's hits, then its bases."""

    def __init__(self, sample: ConstrainedCases, steps: Steps) -> None:
        self.steps, self._sample, self._weights = steps, sample, sample.weights
        self._by_rule = Decide() in steps
        labels = sample.training.cost_model.labels
        self._stops = [Decide()] if self._by_rule else [*map(Decide, labels)]
        arrivals, size = sample.replay(steps).arrivals, 1 + 2 * len(sample.constraints)
        self._stopped = np.zeros((len(steps), len(self._stops), size))
        self._left_open = np.zeros((len(steps), size))

        def count(place: int, path: Bought) -> None:
            if (at := arrivals.get(str(place))) is None:
                return
            self._stopped[place] = self._totals(self._labels(path, at), path, at)
            if isinstance(step := steps[place], Check):
                lost = at[~sample.training.examples.was_run(step.source)[sample.rows[at]]]
                every = tuple(sample.training.cost_model.prices)
                self._left_open[place] = self._totals(np.array([[UNKNOWN]]), every, lost)[0]

        rebuilt(steps, count)

    def value(self, prices: Floats, targets: Floats, charge: float) -> tuple[float, list[int]]:
        """The least priced cost, with a charge for each leaf; and the stop chosen at each step."""
        factors = np.concatenate([[1], prices, -prices * targets])
        stopped, left_open = self._stopped @ factors, (self._left_open @ factors).tolist()
        values, choices = (stopped.min(axis=1) + charge).tolist(), stopped.argmin(axis=1).tolist()
        for place in reversed(range(len(self.steps))):
            if isinstance(step := self.steps[place], Decide):
                continue
            beside = values[place + 1 + step.skip] if isinstance(step, Ask) else left_open[place]
            if (going_on := values[place + 1] + beside) < values[place]:
                values[place], choices[place] = going_on, _GO_ON
        return values[0], choices

    def pruned(self, choices: list[int], charge: float) -> Candidate:
        """Its cost includes the charges."""
        totals = np.zeros(self._left_open.shape[1])

        def rewrite(place: int, path: Bought) -> list[Decide] | None:
            if (choice := choices[place]) == _GO_ON:
                totals[:] += self._left_open[place]
                return None
            totals[:] += self._stopped[place, choice]
            totals[0] += charge
            return [self._stops[choice]]

        steps = tuple(rebuilt(self.steps, rewrite))
        return Candidate(steps, float(totals[0]), *totals[1:].reshape(2, -1))

    def _labels(self, path: Bought, at: Rows) -> Rows:
        """For each way to stop, the label of each case, or of all."""
        training = self._sample.training
        if not (self._by_rule and (book := training.rule_table)):
            return np.arange(len(self._stops))[:, None]
        owned = sum(training.examples.schema.bits[source] for source in path)
        return np.asarray(book.labels[[[owned]], book.rows.searchsorted(self._sample.rows[at])])

    def _totals(self, labels: Rows, path: Bought, at: Rows) -> Floats:
        sample, rows = self._sample, self._sample.rows[at]
        costs = sample.loss[labels, sample.classes[rows]] * sample.training.examples.stakes[rows]
        hits, bases = sample.counted(labels, rows)
        for number, (kind, name, _) in enumerate(sample.constraints):
            hits[number] += kind == SOURCE_SHARE and name in path
        costs += sample.training.cost_model.price_of(path)
        return np.asarray((np.concatenate([costs[None], hits, bases]) @ self._weights[at]).T)
