"""Fits the decision-maker and the plans on some of the past cases."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from satisfice.planner.examples import Floats
from satisfice.strategies.makers.learned import Learned
from satisfice.planner.policy import Plan
from satisfice.planner.training_set import Problem
from satisfice.planner.replay import Replay, replay
from satisfice.planner.replay_scores import against_today
from satisfice.planner.rule_table import Rows
from satisfice.planner.steps import Ask, Step, checks_then_decide, from_native
from satisfice.planner.training import (
    Reliance,
    for_the_model,
    for_trees,
    weights_relying_on,
)
from satisfice.stats._learning import Planner, Terms, grow_trees, learn

TRAFFIC_ROWS = 20_000
_MOSTLY_RUN = 0.98
_RELIANCES: tuple[Reliance, ...] = ("nothing", "answers", "everything")

Found = tuple[list[Step], Callable[[Terms], list[Step]]]
"""A plan's steps, and a shorter search for those of the same kind on other terms."""


class Fit:
    """What is learned without one fold, or from all cases. Plans are made when first wanted."""

    def __init__(self, problem: Problem, without_fold: int | None = None) -> None:
        examples, rows = problem.examples, np.arange(len(problem.examples))
        if without_fold is not None:
            rows = examples.folds.learned_from(examples.fold_of, without_fold)
        self._problem, self._rows = problem, rows
        self._learner = learn(*for_the_model(problem, rows), problem.seed)
        model, off = self._learner.model(), problem.switched_off
        self.maker = Learned(examples.schema, examples.classes, model, problem.tariff, off)

    @cached_property
    def plan(self) -> Plan:
        return self._plan_of(self._for_the_rule(self._found[0], self._problem.terms))

    def with_traffic(self) -> Plan:
        """The plan, with the shares and costs of its branches on some of its own rows."""
        rows = np.intersect1d(self._rows, self._problem.scored_rows)
        seen = replay(self._problem, self.plan, rows[:: len(rows) // TRAFFIC_ROWS + 1])
        return replace(self.plan, traffic=seen.traffic())

    @cached_property
    def best_subset(self) -> Plan:
        """Its label is always the shared decision-maker's."""
        problem, terms = self._problem, self._problem.terms
        if problem.rulebook:
            chosen = problem.rulebook.best_subset(terms, self._rows)
        else:
            # A fixed set is bought for every case, so it cannot keep to where a check was run.
            counted = weights_relying_on(problem, self._rows, "everything") > 0
            patchy = sum(
                bit
                for source, bit in self.maker.schema.bits.items()
                if counted.any() and problem.examples.was_run(source)[counted].mean() < _MOSTLY_RUN
            )
            chosen = self._planner.best_subset(terms._replace(allowed=terms.allowed & ~patchy))
        steps = checks_then_decide(self.maker.schema.names(chosen))
        return Plan(problem.domain.name, tuple(steps), self.maker, own_labels=False)

    def plan_again(self, terms: Terms) -> Plan:
        """A plan of the same kind on other terms, by a shorter search."""
        steps = self._found[0] if self._problem.rulebook else self._found[1](terms)
        return self._plan_of(self._for_the_rule(steps, terms))

    def _plan_of(self, steps: list[Step]) -> Plan:
        problem, stakes = self._problem, self._problem.examples.stakes
        stake = float(stakes[0]) if (stakes == stakes[0]).all() else None
        return Plan(problem.domain.name, tuple(steps), self.maker, problem.own_labels, stake)

    @cached_property
    def _planner(self) -> Planner:
        problem = self._problem
        return self._learner.planner(problem.examples.loss(problem.tariff).ravel().tolist())

    @cached_property
    def _found(self) -> Found:
        if self._problem.examples.has_holes:
            return self._tree(weights_relying_on(self._problem, self._rows, self._reliance()))
        planner, field = self._planner, self.maker.model.field
        plan, recipe = planner.plan(self._problem.terms)
        return (
            from_native(plan, self.maker, field),
            lambda terms: from_native(planner.plan_again(terms, recipe), self.maker, field),
        )

    def _tree(self, weights: Floats) -> Found:
        """The tree that costs least against today's policy, with open cases at their worst."""
        trees = grow_trees(*for_trees(self._problem, weights), self._problem.seed)
        plan, grown = trees.plan(self._problem.terms)
        return (
            from_native(plan, self.maker, trees.field),
            lambda terms: from_native(trees.plan_again(terms, grown), self.maker, trees.field),
        )

    def _reliance(self) -> Reliance:
        """An audit covers more ground with fewer cases. Which pays is tried on held-out halves."""
        problem, options = self._problem, dict[bytes, Reliance]()
        for reliance in _RELIANCES:
            options.setdefault(
                weights_relying_on(problem, self._rows, reliance).tobytes(), reliance
            )
        side = problem.examples.clusters[self._rows] % 2
        if len(options) == 1 or side.min() == side.max():
            return "nothing"
        halves = [self._rows[side == 0], self._rows[side == 1]]

        def tried(reliance: Reliance, half: Rows, other: Rows) -> Replay:
            weights = weights_relying_on(problem, self._rows, reliance)
            weights[other] = 0
            if not weights.any():
                weights[half] = 1
            return replay(problem, self._plan_of(self._tree(weights)[0]), other)

        def cost(reliance: Reliance) -> float:
            held_out = [tried(reliance, *halves), tried(reliance, *halves[::-1])]
            found = against_today(problem, Replay.join(held_out))
            return ((found.ends or (0, 0))[1] + (found.safe_ci95 or (0, 0))[1]) / 2

        return min(options.values(), key=cost)

    def _for_the_rule(self, steps: list[Step], terms: Terms) -> list[Step]:
        if (book := self._problem.rulebook) is None:
            return steps
        return book.plan(terms, self._rows, [s.question for s in steps if isinstance(s, Ask)])
