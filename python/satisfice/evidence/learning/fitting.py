"""Fits the decision-maker and the plans on some of the past cases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from satisfice.evidence.cases import Case
from satisfice.evidence.domain import Domain, defines
from satisfice.evidence.learning import rulebook
from satisfice.evidence.learning.cautions import cautions
from satisfice.evidence.learning.examples import Examples, read_examples
from satisfice.evidence.learning.maker import Learned
from satisfice.evidence.learning.plan import ROUNDING, Plan
from satisfice.evidence.learning.replay import replay
from satisfice.evidence.learning.rulebook import Rows, Rulebook
from satisfice.evidence.learning.steps import Ask, Step, checks_then_decide, from_native
from satisfice.evidence.settings import Rules
from satisfice.ledger.tariff import Tariff
from satisfice.stats._learning import Column, Planner, Recipe, Terms, learn

TRAFFIC_ROWS = 20_000


@dataclass(frozen=True, slots=True)
class Problem:
    """The past cases, and the terms on which checks are to be had."""

    domain: Domain
    tariff: Tariff
    examples: Examples
    seed: int
    switched_off: frozenset[str]
    max_fetches: int
    spend_cap: float
    own_labels: bool
    rulebook: Rulebook | None
    """Where plans are to serve a decision-maker that follows the domain's rule."""
    warnings: list[str]

    @property
    def terms(self) -> Terms:
        tariff, bits = self.tariff, self.examples.schema.bits
        groups = [
            (sum(bit for s, bit in bits.items() if tariff.group_of.get(s) == group), fee)
            for group, fee in tariff.fees.items()
        ]
        allowed = sum(bit for source, bit in bits.items() if source not in self.switched_off)
        prices = [tariff.prices[source] for source in bits]
        most = min(self.max_fetches, len(bits))
        return Terms(prices, groups, allowed, most, self.spend_cap * ROUNDING)

    @property
    def scored_rows(self) -> Rows:
        """The examples that a plan can be replayed on."""
        return self.rulebook.rows if self.rulebook else np.arange(len(self.examples))

    def fit(self, without_fold: int = -1) -> Fit:
        return Fit(self, np.flatnonzero(self.examples.fold_of != without_fold))


def pose(rules: Rules, cases: Sequence[Case], *, own_labels: bool) -> Problem:
    domain, tariff, seed, off = rules.domain, rules.tariff, rules.cfg.seed, rules.switched_off
    examples = read_examples(domain, tariff, cases, seed)
    warnings, book = cautions(domain, examples, len(cases)), None
    if not own_labels and defines(domain, "assess"):
        if len(domain.sources) <= rulebook.MAX_SOURCES:
            book = rulebook.assess_all(domain, tariff, cases, examples, off)
        else:
            warnings.append(
                f"With over {rulebook.MAX_SOURCES} sources, plans are not fitted to the domain's "
                "rule, and may stop before a decision-maker that follows it is sure."
            )
    limits = rules.max_fetches, rules.spend_cap
    return Problem(domain, tariff, examples, seed, off, *limits, own_labels, book, warnings)


class Fit:
    """What is learned from these rows alone. The plans are made when they are first wanted."""

    def __init__(self, problem: Problem, rows: Rows) -> None:
        examples, schema = problem.examples, problem.examples.schema
        number = {source: index for index, source in enumerate(schema.sources)}
        columns = [
            Column(
                values,
                number.get(feature.source or ""),
                0 if feature.categories is None else len(feature.categories) + 1,
            )
            for feature, values in zip(schema.features, examples.values, strict=True)
        ]
        facts = examples.answers, examples.stakes, examples.clusters
        counts = len(examples.classes), len(schema.sources)
        self._problem, self._rows = problem, rows
        self._learner = learn(columns, facts, counts, rows, problem.seed)
        self.maker = Learned(
            schema, examples.classes, self._learner.model(), problem.tariff, problem.switched_off
        )

    @cached_property
    def plan(self) -> Plan:
        problem = self._problem
        steps = self._for_the_rule(self._found[0], problem.terms)
        stakes = problem.examples.stakes
        stake = float(stakes[0]) if (stakes == stakes[0]).all() else None
        return Plan(problem.domain.name, tuple(steps), self.maker, problem.own_labels, stake)

    def with_traffic(self) -> Plan:
        """The plan, with the shares and costs of its branches on some of its own rows."""
        rows = np.intersect1d(self._rows, self._problem.scored_rows)
        seen = replay(self._problem, self.plan, rows[:: len(rows) // TRAFFIC_ROWS + 1])
        return replace(self.plan, traffic=seen.traffic())

    @cached_property
    def best_subset(self) -> Plan:
        """Its label is always the shared decision-maker's."""
        problem = self._problem
        if problem.rulebook:
            chosen = problem.rulebook.best_subset(problem.terms, self._rows)
        else:
            chosen = self._planner.best_subset(problem.terms)
        steps = checks_then_decide(self.maker.schema.names(chosen))
        return Plan(problem.domain.name, tuple(steps), self.maker, own_labels=False)

    def plan_again(self, terms: Terms) -> Plan:
        """A plan of the same kind on other terms, by a shorter search."""
        steps = self._found[0]
        if not self._problem.rulebook:
            steps = from_native(self._planner.plan_again(terms, self._found[1]), self.maker)
        return replace(self.plan, steps=tuple(self._for_the_rule(steps, terms)))

    @cached_property
    def _planner(self) -> Planner:
        problem = self._problem
        return self._learner.planner(problem.examples.loss(problem.tariff).ravel().tolist())

    @cached_property
    def _found(self) -> tuple[list[Step], Recipe]:
        plan, recipe = self._planner.plan(self._problem.terms)
        return from_native(plan, self.maker), recipe

    def _for_the_rule(self, steps: list[Step], terms: Terms) -> list[Step]:
        if (book := self._problem.rulebook) is None:
            return steps
        return book.plan(terms, self._rows, [s.question for s in steps if isinstance(s, Ask)])
