"""A fit whose plan is the cheapest found that keeps within the constraints on new cases."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from satisfice.ledger.constraints import Constraint
from satisfice.planner.constraints.cascades import Cascades, Tuned
from satisfice.planner.constraints.flowcharts import POINT, Flowcharts
from satisfice.planner.constraints.sample import ConstrainedCases, Steps
from satisfice.planner.constraints.trials import (
    Trial,
    grow_until_settled,
    leaf_charge,
    try_on_halves,
)
from satisfice.planner.examples import Floats
from satisfice.planner.fitting import Fit
from satisfice.planner.policy import Plan
from satisfice.planner.steps import Ask, Check, Decide
from satisfice.planner.training_set import TrainingSet
from satisfice.stats._learning import PlanTerms

_FEWEST_FOR_A_MODEL = 50
_ROUNDS = 4


@dataclass(frozen=True, slots=True)
class Solution:
    plan: Plan
    shadow_prices: dict[Constraint, float]
    """What one more point of room would save a case."""
    clash: list[Constraint]
    """Those that no plan was found to meet together. The plan then comes as near as it can."""
    again: Callable[[PlanTerms], Plan]


def fit_on(training: TrainingSet, without_fold: int | None = None) -> Fit:
    is_limited = any(constraint.limit < 1 for constraint in training.scoring.constraints)
    return (ConstrainedFit if is_limited else Fit)(training, without_fold)


class ConstrainedFit(Fit):
    """Only `plan` keeps within the constraints. The decision-maker and the fixed set do not."""

    @cached_property
    def plan(self) -> Plan:
        return self.solution.plan

    def plan_again(self, terms: PlanTerms) -> Plan:
        return self.solution.again(terms)

    @cached_property
    def solution(self) -> Solution:
        trial, sample, terms = self._trial, self._sample, self._training.terms
        charts, charge = self._grown(terms, trial.prices, trial.grown, _ROUNDS)
        found, prices = charts.best(trial.targets, charge, starts=3)
        is_met = found.meets(trial.targets)

        def by_constraint(savings: Floats) -> dict[Constraint, float]:
            return dict(zip(sample.constraints, savings.tolist(), strict=True))

        def flowchart_again(terms: PlanTerms) -> Plan:
            charts, charge = self._grown(terms, prices, [found.steps], 1)
            return self._plan_of([*charts.best(trial.targets, charge, starts=1)[0].steps])

        def free_again(terms: PlanTerms) -> Plan:
            plan = Fit.plan_again(self, terms)
            return plan if self._has_room(plan) else flowchart_again(terms)

        def cascade_again(terms: PlanTerms) -> Plan:
            other = cascade and self._cascade(terms, cascade.prices)
            return other.plan if other else flowchart_again(terms)

        if is_met and not prices.any() and self._has_room(self._free):
            return Solution(self._free, by_constraint(prices), [], free_again)
        if cascade := self._cascade(terms, prices):
            assert self._cascades
            rival = self._cascades.sample.tried(found.steps).cost + trial.cost_optimism
            # A flowchart can be read to the end and needs no model, so it wins a tie.
            if not is_met or 1.005 * cascade.found.cost < rival:
                savings = POINT * cascade.prices * cascade.found.bases
                return Solution(cascade.plan, by_constraint(savings), [], cascade_again)
        at_fault = (prices > 1e-3 * prices.max()) | (found.excess(trial.targets) > 0)
        clash = [] if is_met else list(compress(sample.constraints, at_fault))
        shadow_prices = by_constraint(charts.savings(trial.targets, charge))
        return Solution(self._plan_of([*found.steps]), shadow_prices, clash, flowchart_again)

    @cached_property
    def _free(self) -> Plan:
        """The plan with no constraint."""
        return self._plan_of(self._for_the_rule(self._found[0], self._training.terms))

    @cached_property
    def _sample(self) -> ConstrainedCases:
        training, rows = self._training, self._rows
        constraints = [each for each in training.scoring.constraints if each.limit < 1]
        rows = np.intersect1d(rows, training.scored_rows) if self._rule_table else rows
        return ConstrainedCases.of(training, constraints, rows, self._plan_of([Decide()]))

    @cached_property
    def _halves(self) -> list[ConstrainedCases]:
        return self._parts(2) or [self._sample, self._sample]

    def _parts(self, one_in: int) -> list[ConstrainedCases]:
        """One cluster in so many, and the others; nothing if either part would be empty."""
        sample = self._sample
        clusters = self._training.examples.clusters[sample.rows]
        first = np.unique(clusters, return_inverse=True)[1] % one_in == 0
        if not (sample.weights[first].any() and sample.weights[~first].any()):
            return []
        return [sample.on(sample.rows[first]), sample.on(sample.rows[~first])]

    def _flowcharts(self, sample: ConstrainedCases, terms: PlanTerms) -> Flowcharts:
        asks = [s for s in self._free.steps if isinstance(s, Ask)] if self._rule_table else None
        return Flowcharts(sample, terms, None if asks is None else [a.question for a in asks])

    def _grown(
        self, terms: PlanTerms, start: Floats, known: Sequence[Steps], rounds: int
    ) -> tuple[Flowcharts, float]:
        """Flowcharts for all the cases, and the charge for a leaf."""
        charts, trial = self._flowcharts(self._sample, terms), self._trial
        for steps in known:
            charts.add(steps)
        start = start * min(1.0, 4 * self._sample.scale / max(start.max(), 1e-300))
        prices = grow_until_settled(charts, start, trial.targets, lambda _: trial.caution, rounds)
        return charts, leaf_charge(self._sample, prices, trial.caution)

    @cached_property
    def _trial(self) -> Trial:
        both = [self._flowcharts(half, self._training.terms) for half in self._halves]
        return try_on_halves(self._sample, both)

    @cached_property
    def _cascades(self) -> Cascades | None:
        training, parts = self._training, self._parts(3)
        needs_flowchart = self._rule_table or training.kind == "tree" or training.examples.has_holes
        if needs_flowchart or not parts or len(parts[0].rows) < _FEWEST_FOR_A_MODEL:
            return None
        return Cascades(parts[1], parts[0].rows)

    def _cascade(self, terms: PlanTerms, start: Floats) -> Tuned | None:
        if self._cascades is None:
            return None
        allows = self._flowcharts(self._sample, terms).allows
        start = start.clip(max=4 * self._sample.scale)
        return self._cascades.search(terms, allows, start, int(np.count_nonzero(start)))

    def _has_room(self, plan: Plan) -> bool:
        """Whether a plan made with no thought of the constraints meets them all the same."""
        if self._rule_table or all(
            isinstance(step, Check | Ask) or (isinstance(step, Decide) and step.label)
            for step in plan.steps
        ):
            return self._sample.tried(plan.steps).meets(self._trial.targets)
        if self._cascades is None:
            return False
        # Its model has seen every case, so one that saw a third stands in, with a wider margin.
        sample = self._cascades.sample
        outcome = sample.outcome(sample.replay(plan.steps))
        targets = sample.limits - 1.5 * sample.margins(outcome, 1)
        return outcome.summed(plan.steps).meets(targets.clip(0))
