"""A fit whose plan is the cheapest found that keeps within the constraints on new cases."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from satisfice.ledger.constraints import Constraint
from satisfice.planner.constraints.cascades import Cascades
from satisfice.planner.constraints.flowcharts import BOLD, CAUTIOUS, Flowcharts
from satisfice.planner.constraints.prices import Mixture, search_prices
from satisfice.planner.constraints.problem import Candidate, Problem
from satisfice.planner.examples import Floats
from satisfice.planner.fitting import Fit
from satisfice.planner.policy import Plan
from satisfice.planner.steps import Ask, Check, Decide
from satisfice.planner.training_set import TrainingSet
from satisfice.stats._learning import PlanTerms

_AT_TWICE_THE_CASES = 0.75
"""What is left of a fit's optimism when it learns from twice as many."""
_FEWEST_FOR_A_MODEL = 200
_POINT = 0.01


@dataclass(frozen=True, slots=True)
class Solution:
    plan: Plan
    shadow_prices: dict[Constraint, float]
    """What one more point of room would save a case."""
    clash: list[Constraint]
    """Those that no plan was found to meet together. The plan then comes as near as it can."""
    again: Callable[[PlanTerms], Plan]


@dataclass(frozen=True, slots=True)
class _Trial:
    """What plans for each half of the cases showed on the other half."""

    cautions: tuple[float, float]
    prices: Floats
    targets: Floats
    """The limits, less the margins and the optimism of a plan on its own cases."""
    cost_optimism: float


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
        trial, problem = self._trial, self._problem
        found, mixture = self._flowchart(self._training.terms, trial.prices)
        is_met = found.meets(trial.targets)

        def flowchart_again(terms: PlanTerms) -> Plan:
            return self._plan_of([*self._flowchart(terms, mixture.prices)[0].steps])

        def solved(
            plan: Plan, prices: Floats, again: Callable[[PlanTerms], Plan], is_met: bool = True
        ) -> Solution:
            savings = (_POINT * prices * found.bases).tolist()
            shadow_prices = dict(zip(problem.constraints, savings, strict=True))
            at_fault = (prices > 1e-3 * prices.max()) | (found.excess(trial.targets) > 0)
            clash = [c for c, own in zip(problem.constraints, at_fault, strict=True) if own]
            return Solution(plan, shadow_prices, [] if is_met else clash, again)

        def free_again(terms: PlanTerms) -> Plan:
            plan = Fit.plan_again(self, terms)
            return plan if self._has_room(plan) else flowchart_again(terms)

        if is_met and not mixture.prices.any() and self._has_room(self._free):
            return solved(self._free, mixture.prices, free_again)
        cascade = self._cascade(self._training.terms, mixture.prices)
        rival = self._halves[1].tried(found.steps).cost + trial.cost_optimism
        # A flowchart can be read to the end and needs no model, so it wins a tie.
        if cascade is None or (is_met and rival <= 1.005 * cascade[2]):
            return solved(self._plan_of([*found.steps]), mixture.prices, flowchart_again, is_met)
        plan, prices, _ = cascade

        def cascade_again(terms: PlanTerms) -> Plan:
            other = self._cascade(terms, prices)
            return other[0] if other else flowchart_again(terms)

        return solved(plan, prices, cascade_again)

    @cached_property
    def _free(self) -> Plan:
        """The plan with no constraint."""
        return self._plan_of(self._for_the_rule(self._found[0], self._training.terms))

    @cached_property
    def _problem(self) -> Problem:
        training, rows = self._training, self._rows
        constraints = [each for each in training.scoring.constraints if each.limit < 1]
        rows = np.intersect1d(rows, training.scored_rows) if self._rule_table else rows
        return Problem.of(training, constraints, rows, self._plan_of([Decide()]))

    @cached_property
    def _halves(self) -> list[Problem]:
        problem = self._problem
        clusters = self._training.examples.clusters[problem.rows]
        side = np.unique(clusters, return_inverse=True)[1] % 2
        if not all(problem.weights[side == own].any() for own in (0, 1)):
            return [problem, problem]
        return [problem.on(problem.rows[side == own]) for own in (0, 1)]

    def _flowcharts(
        self, problem: Problem, cautions: tuple[float, float], terms: PlanTerms | None = None
    ) -> Flowcharts:
        asks = [s for s in self._free.steps if isinstance(s, Ask)] if self._rule_table else None
        questions = None if asks is None else [ask.question for ask in asks]
        return Flowcharts(problem, terms or self._training.terms, cautions, questions)

    def _flowchart(self, terms: PlanTerms, start: Floats) -> tuple[Candidate, Mixture]:
        trial, problem, plans = self._trial, self._problem, list[Candidate]()
        charts = self._flowcharts(problem, trial.cautions, terms)
        plan_at, rounds = charts.plan_at(trial.targets), 3 + 2 * len(start)
        mixture = search_prices(plan_at, plans, trial.targets, start, problem.scale, rounds)
        return charts.repaired(mixture, plans, trial.targets), mixture

    @cached_property
    def _trial(self) -> _Trial:
        whole, halves, limits = self._problem, self._halves, self._problem.limits
        first = self._flowcharts(halves[0], BOLD)
        plans = [first.plan_at(limits)(0 * limits)]

        def margins(plan: Candidate, binding: int) -> Floats:
            return whole.margins(whole.outcome(whole.replay(plan.steps)), binding)

        targets = (limits - margins(plans[0], 1)).clip(0)
        plan_at = first.plan_at(targets)
        mixture = search_prices(
            lambda prices: plan_at(prices) if prices.any() else plans[0],
            plans, targets, 0 * limits, whole.scale, 4 + 3 * len(limits),
        )  # fmt: skip
        prices = mixture.prices
        options = {
            cautions: [self._flowcharts(half, cautions) for half in halves]
            for cautions in ([BOLD] if self._rule_table else [CAUTIOUS, BOLD])
        }
        fitted = {c: [own.plan_at(targets)(prices) for own in both] for c, both in options.items()}

        def held_out(both: list[Candidate]) -> list[Candidate]:
            return [other.tried(own.steps) for own, other in zip(both, halves[::-1], strict=True)]

        cautions = min(
            fitted, key=lambda c: sum(plan.priced(prices, targets) for plan in held_out(fitted[c]))
        )
        repaired = [
            charts.repaired(replace(mixture, plans=[plan]), [plan], targets)
            for charts, plan in zip(options[cautions], fitted[cautions], strict=True)
        ]
        pairs = list(zip(repaired, held_out(repaired), strict=True))
        weight = _AT_TWICE_THE_CASES / 2
        optimism = weight * np.sum([new.shares - own.shares for own, new in pairs], axis=0).clip(0)
        targets = limits - margins(repaired[0], int(np.count_nonzero(prices))) - optimism
        dearer = weight * max(sum(new.cost - own.cost for own, new in pairs), 0.0)
        return _Trial(cautions, prices, targets.clip(0), dearer)

    @cached_property
    def _cascades(self) -> Cascades | None:
        training, (learned_from, held_out) = self._training, self._halves
        needs_flowchart = self._rule_table or training.kind == "tree" or training.examples.has_holes
        if needs_flowchart or learned_from is held_out or len(held_out.rows) < _FEWEST_FOR_A_MODEL:
            return None
        return Cascades(held_out, learned_from.rows)

    def _cascade(self, terms: PlanTerms, start: Floats) -> tuple[Plan, Floats, float] | None:
        """The plan, its prices, and its cost on the second half of the cases."""
        if self._cascades is None:
            return None
        allows = self._flowcharts(self._problem, BOLD, terms).allows
        start = start.clip(max=4 * self._problem.scale)
        tuned = self._cascades.search(terms, allows, start, int(np.count_nonzero(start)))
        return tuned and (tuned.plan, tuned.prices, tuned.found.cost)

    def _has_room(self, plan: Plan) -> bool:
        """Whether a plan made with no thought of the constraints meets them all the same."""
        if self._rule_table or all(
            isinstance(step, Check | Ask) or (isinstance(step, Decide) and step.label)
            for step in plan.steps
        ):
            return self._problem.tried(plan.steps).meets(self._trial.targets)
        if self._cascades is None:
            return False
        # Its model has seen every case, so one that has seen half stands in, with a wider margin.
        problem = self._cascades.problem
        outcome = problem.outcome(problem.replay(plan.steps))
        targets = problem.limits - 1.5 * problem.margins(outcome, 1)
        return outcome.summed(plan.steps).meets(targets.clip(0))
