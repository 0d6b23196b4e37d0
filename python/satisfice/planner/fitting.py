"""Fits the decision-maker and the plans on some of the past cases."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from satisfice.planner.examples import Floats
from satisfice.planner.policy import Plan
from satisfice.planner.replay import Replay, replay, replay_for_show
from satisfice.planner.replay_scores import against_today, costs_at_worst
from satisfice.planner.rule_table import Rows, RuleTable
from satisfice.planner.steps import Ask, Step, checks_then_decide, from_native
from satisfice.planner.training import (
    Reliance,
    for_the_model,
    for_trees,
    weights_relying_on,
)
from satisfice.planner.training_set import TrainingSet
from satisfice.stats._learning import Planner, PlanTerms, grow_trees, learn
from satisfice.strategies.makers.learned import Learned

_MOSTLY_RUN = 0.98
_MOSTLY_KNOWN = 0.95
_RELIANCES: tuple[Reliance, ...] = ("nothing", "answers", "everything")

Found = tuple[list[Step], Callable[[PlanTerms], list[Step]]]
"""A plan's steps, and a shorter search for those of the same kind on other terms."""


class Fit:
    """What is learned without one fold, or from all cases. Plans are made when first wanted."""

    def __init__(
        self, training: TrainingSet, without_fold: int | None = None, only: Rows | None = None
    ) -> None:
        examples = training.examples
        rows = np.arange(len(examples)) if only is None else only
        if without_fold is not None:
            rows = examples.folds.learned_from(examples.fold_of, without_fold)
        self._training, self._rows = training, rows
        self._learner = learn(*for_the_model(training, rows), training.seed)
        model, off = self._learner.model(), training.switched_off
        self.maker = Learned(examples.schema, examples.classes, model, training.cost_model, off)

    @cached_property
    def plan(self) -> Plan:
        return self._plan_of(self._for_the_rule(self._found[0], self._training.terms))

    def with_traffic(self) -> Plan:
        """The plan, with the shares and costs of its branches on its own rows."""
        rows = np.intersect1d(self._rows, self._training.scored_rows)
        seen = replay_for_show(self._training, self.plan, rows)
        return replace(self.plan, traffic=seen.traffic())

    @cached_property
    def best_subset(self) -> Plan:
        """Its label is always the shared decision-maker's."""
        training, terms = self._training, self._training.terms
        if training.rule_table:
            chosen = training.rule_table.best_subset(terms, self._rows)
        else:
            chosen = self._planner.best_subset(
                terms._replace(allowed=terms.allowed & ~self._patchy)
            )
        steps = checks_then_decide(self.maker.schema.names(chosen))
        return Plan(training.domain.name, tuple(steps), self.maker, own_labels=False)

    def plan_again(self, terms: PlanTerms) -> Plan:
        """A plan of the same kind on other terms, by a shorter search."""
        steps = self._found[0] if self._rule_table else self._found[1](terms)
        return self._plan_of(self._for_the_rule(steps, terms))

    def _plan_of(self, steps: list[Step]) -> Plan:
        training, stakes = self._training, self._training.examples.stakes
        stake = float(stakes[0]) if (stakes == stakes[0]).all() else None
        own_labels = training.own_labels or training.kind == "tree"
        return Plan(training.domain.name, tuple(steps), self.maker, own_labels, stake)

    @property
    def _rule_table(self) -> RuleTable | None:
        """A tree must run without the domain's rule, so it is fitted to the answers."""
        return None if self._training.kind == "tree" else self._training.rule_table

    @cached_property
    def _planner(self) -> Planner:
        training = self._training
        return self._learner.planner(training.examples.loss(training.cost_model).ravel().tolist())

    @cached_property
    def _found(self) -> Found:
        training = self._training
        if training.examples.has_holes:
            reliance = self._reliance()
            if training.kind == "tree" or not self._model_pays(reliance):
                return self._tree(weights_relying_on(training, self._rows, reliance))
        elif training.kind == "tree":
            return self._tree(weights_relying_on(training, self._rows, "nothing"))
        return self._any_kind()

    @cached_property
    def _patchy(self) -> int:
        """The sources that were often not run. Only a tree can keep to where they were."""
        counted = weights_relying_on(self._training, self._rows, "everything") > 0
        return sum(
            bit
            for source, bit in self.maker.schema.bits.items()
            if counted.any()
            and self._training.examples.was_run(source)[counted].mean() < _MOSTLY_RUN
        )

    def _any_kind(self) -> Found:
        planner, field = self._planner, self.maker.model.field

        def usable(terms: PlanTerms) -> PlanTerms:
            return terms._replace(allowed=terms.allowed & ~self._patchy)

        plan, recipe = planner.plan(usable(self._training.terms))
        return (
            from_native(plan, self.maker, field),
            lambda terms: from_native(planner.plan_again(usable(terms), recipe), self.maker, field),
        )

    def _model_pays(self, reliance: Reliance) -> bool:
        """Whether a plan that ignores the holes clearly beats a tree, on a held-out third.

        Both are charged the worst for each hole that they meet there.
        """
        training, rows, examples = self._training, self._rows, self._training.examples
        held_out = np.unique(examples.clusters[rows], return_inverse=True)[1] % 3 == 0
        usable = training.terms.allowed & ~self._patchy
        if (
            held_out.all()
            or usable.bit_count() < 2
            or examples.answered[rows].mean() < _MOSTLY_KNOWN
        ):
            return False
        other = Fit(training, only=rows[~held_out])
        model = other._any_kind()[0]
        tree = other._tree(weights_relying_on(training, other._rows, reliance))[0]
        tried = [replay(training, other._plan_of(steps), rows[held_out]) for steps in (tree, model)]
        saved = costs_at_worst(training, tried[0]) - costs_at_worst(training, tried[1])
        saved = saved * tried[0].weights
        return bool(saved.mean() > saved.std() / np.sqrt(len(saved)))

    def _tree(self, weights: Floats) -> Found:
        """The tree that costs least against today's policy, with open cases at their worst."""
        trees = grow_trees(*for_trees(self._training, weights), self._training.seed)
        plan, grown = trees.plan(self._training.terms)
        return (
            from_native(plan, self.maker, trees.field),
            lambda terms: from_native(trees.plan_again(terms, grown), self.maker, trees.field),
        )

    def _reliance(self) -> Reliance:
        """An audit covers more ground with fewer cases. Which pays is tried on held-out halves."""
        training, options = self._training, dict[bytes, Reliance]()
        for reliance in _RELIANCES:
            options.setdefault(
                weights_relying_on(training, self._rows, reliance).tobytes(), reliance
            )
        side = training.examples.clusters[self._rows] % 2
        if len(options) == 1 or side.min() == side.max():
            return "nothing"
        halves = [self._rows[side == 0], self._rows[side == 1]]

        def tried(reliance: Reliance, half: Rows, other: Rows) -> Replay:
            weights = weights_relying_on(training, self._rows, reliance)
            weights[other] = 0
            if not weights.any():
                weights[half] = 1
            return replay(training, self._plan_of(self._tree(weights)[0]), other)

        def cost(reliance: Reliance) -> float:
            held_out = [tried(reliance, *halves), tried(reliance, *halves[::-1])]
            found = against_today(training, Replay.join(held_out))
            return ((found.ends or (0, 0))[1] + (found.safe_ci95 or (0, 0))[1]) / 2

        return min(options.values(), key=cost)

    def _for_the_rule(self, steps: list[Step], terms: PlanTerms) -> list[Step]:
        if (book := self._rule_table) is None:
            return steps
        return book.plan(terms, self._rows, [s.question for s in steps if isinstance(s, Ask)])
