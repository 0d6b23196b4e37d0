"""The planner's own searches for a flowchart, run with the constraints priced in."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.constraints import MISS_RATE, SOURCE_SHARE
from satisfice.planner.constraints.edits import tidied
from satisfice.planner.constraints.prices import Mixture
from satisfice.planner.constraints.problem import Candidate, Problem
from satisfice.planner.constraints.repair import BREVITY, Repair
from satisfice.planner.examples import Floats
from satisfice.planner.questions import Question
from satisfice.planner.steps import Decide, Step, from_native
from satisfice.planner.training import for_trees, weights_relying_on
from satisfice.stats._learning import MAX_CLASSES, Grown, PlanTerms, grow_trees

BOLD, CAUTIOUS = (0.5, 1.0), (2.5, 2.5)
"""How many mistakes each leaf is charged for, while a tree is grown and when it is pruned."""
_STAKE_BANDS = 8


@dataclass(frozen=True, slots=True)
class Flowcharts:
    problem: Problem
    terms: PlanTerms
    cautions: tuple[float, float]
    questions: Sequence[Question] | None
    """Where plans serve the domain's rule, what they may ask besides its findings."""

    def allows(self, sources: Collection[str]) -> bool:
        """Whether one case may have all of these."""
        training, terms = self.problem.training, self.terms
        return (
            len(sources) <= terms.most_checks
            and all(training.examples.schema.bits[source] & terms.allowed for source in sources)
            and training.cost_model.price_of(sources) <= terms.most_spent
        )

    def plan_at(self, targets: Floats) -> Callable[[Floats], Candidate]:
        def planned(prices: Floats) -> Candidate:
            search = self._tree if self.questions is None else self._for_the_rule
            steps = search(self.problem.priced_terms(self.terms, prices), prices, targets)
            return self.problem.tried(tidied(self.problem, tuple(steps), self.allows))

        return planned

    def repaired(self, mixture: Mixture, plans: Sequence[Candidate], targets: Floats) -> Candidate:
        """One plan in the place of a mixture: the cheapest that meets the targets, if any does."""
        if not mixture.is_met or (not mixture.prices.any() and mixture.plans[0].meets(targets)):
            return mixture.plans[0]
        nearest = sorted(plans, key=lambda plan: plan.priced(mixture.prices, targets))
        others = list(dict.fromkeys(plan.steps for plan in [*mixture.plans, *nearest]))
        repair = Repair(self.problem, targets, others[: len(targets) + 2], self.allows)
        found = [repair.run(plan, mixture.prices) for plan in mixture.plans[:3]]

        def rank(plan: Candidate) -> tuple[float, float]:
            leaves = sum(isinstance(step, Decide) for step in plan.steps)
            return plan.excess(targets).clip(0).sum(), plan.cost * (1 + BREVITY * leaves)

        return min([*found, *plans], key=rank)

    def _tree(self, terms: PlanTerms, prices: Floats, targets: Floats) -> list[Step]:
        problem, training = self.problem, self.problem.training
        cases, rows, loss = for_trees(
            training, weights_relying_on(training, problem.rows, "nothing")
        )
        if any(
            p and c.kind != SOURCE_SHARE for p, c in zip(prices, problem.constraints, strict=True)
        ):
            # A constraint's price is the same at any stake, so stakes move into the classes.
            stakes, weights = cases.stakes[rows], problem.on(rows).weights
            groups = self._groups(cases.labels[rows], stakes, rows)
            first = np.unique(groups, return_index=True)[1]
            stake = np.bincount(groups, stakes * weights) / np.bincount(groups, weights)
            loss = loss[:, cases.labels[rows[first]]] * stake
            loss += problem.label_prices(prices, targets, rows[first])
            loss -= loss.min(axis=0)
            labels = np.zeros(len(cases.labels), np.uint32)
            labels[rows] = groups
            cases = cases._replace(labels=labels, classes=len(first), stakes=np.ones(len(labels)))
        trees = grow_trees(cases, rows, loss, training.seed)
        found = trees.plan_again(terms, Grown.blank(*self.cautions))
        return from_native(found, problem.blank.maker, trees.field)

    def _groups(
        self, classes: NDArray[np.uint32], stakes: Floats, rows: NDArray[np.intp]
    ) -> NDArray[np.intp]:
        """Numbers the cases so that those of one number have about the same priced penalties."""
        problem, groups = self.problem, np.unique(classes, return_inverse=True)[1]
        labels = problem.training.cost_model.labels
        for at, (kind, name, _) in enumerate(problem.constraints):
            if kind == MISS_RATE:
                deserves = problem.counted(np.array(labels.index(name)), rows)[1][at]
                key = 4 * groups + 2 * deserves + problem.training.examples.answered[rows]
                finer = np.unique(key, return_inverse=True)[1]
                groups = finer if finer.max() < MAX_CLASSES else groups
        bands = min(_STAKE_BANDS, MAX_CLASSES // (int(groups.max()) + 1))
        if len(ends := np.unique(stakes)) > bands:
            # Bands narrow where the money is.
            ranked = np.sort(stakes)
            mass = np.sqrt(ranked).cumsum()
            ends = ranked[mass.searchsorted(mass[-1] * np.arange(1, bands) / bands)]
        return np.unique(groups * bands + ends.searchsorted(stakes), return_inverse=True)[1]

    def _for_the_rule(self, terms: PlanTerms, prices: Floats, targets: Floats) -> list[Step]:
        book = self.problem.training.rule_table
        assert book
        charges = self.problem.label_prices(prices, targets, book.rows)
        charges -= charges.min(axis=0)
        penalties = book.penalties + charges[book.labels, np.arange(len(book.rows))]
        return replace(book, penalties=penalties).plan(
            terms, self.problem.rows, self.questions or ()
        )
