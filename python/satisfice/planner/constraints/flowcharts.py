"""Grows flowcharts with the planner's own searches, at prices that hold them to their targets."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.constraints import MISS_RATE, SOURCE_SHARE
from satisfice.planner.constraints.edits import tidied
from satisfice.planner.constraints.prices import Mixture, search_prices
from satisfice.planner.constraints.pruning import Prunable
from satisfice.planner.constraints.repair import Repair, leaves
from satisfice.planner.constraints.sample import Candidate, ConstrainedCases, Steps
from satisfice.planner.examples import Floats
from satisfice.planner.questions import Question
from satisfice.planner.steps import Step, from_native
from satisfice.planner.training import for_trees, weights_relying_on
from satisfice.stats._learning import MAX_CLASSES, Grown, PlanTerms, grow_trees

POINT = 0.01
_STAKE_BANDS = 8
_LEAST_CAUTION = 0.5


@dataclass(frozen=True, slots=True)
class Flowcharts:
    """Growing one is slow and pruning it quick, so prices are searched among those grown so far.

    A `charge` is what each leaf adds to the mean cost, so that none is kept that only fits luck.
    """

    sample: ConstrainedCases
    terms: PlanTerms
    questions: Sequence[Question] | None
    """Where plans serve the domain's rule, what they may ask besides its findings."""
    grown: list[Prunable] = field(default_factory=list)

    def allows(self, sources: Collection[str]) -> bool:
        """Whether one case may have all of these."""
        training, terms = self.sample.training, self.terms
        return (
            len(sources) <= terms.most_checks
            and all(training.examples.schema.bits[source] & terms.allowed for source in sources)
            and training.cost_model.price_of(sources) <= terms.most_spent
        )

    def grow(self, prices: Floats, targets: Floats, charge: float) -> None:
        terms = self.sample.priced_terms(self.terms, prices)
        if self.questions is None:
            self.add(tuple(self._tree(terms, prices, targets, charge)))
        else:
            self.add(tuple(self._for_the_rule(terms, prices, targets)))

    def add(self, steps: Steps) -> None:
        self.grown.append(Prunable(self.sample, tidied(self.sample, steps, self.allows)))

    def cheapest(self, prices: Floats, targets: Floats, charge: float) -> Candidate:
        found = [(*tree.value(prices, targets, charge), tree) for tree in self.grown]
        _, choices, tree = min(found, key=lambda each: each[0])
        return tree.pruned(choices, charge)

    def mixture(self, targets: Floats, charge: float) -> tuple[Mixture, list[Candidate]]:
        scale = self.sample.scale
        return search_prices(lambda prices: self.cheapest(prices, targets, charge), targets, scale)

    def savings(self, targets: Floats, charge: float) -> Floats:
        """What one more point of room in each target would save a case."""
        now = self.mixture(targets, charge)[0]
        return np.array(
            [
                max(now.cost - self.mixture(targets + room, charge)[0].cost, 0.0) if price else 0.0
                for room, price in zip(POINT * np.eye(len(targets)), now.prices, strict=True)
            ]
        )

    def best(self, targets: Floats, charge: float, starts: int) -> tuple[Candidate, Floats]:
        """The cheapest one plan that meets the targets, or else the nearest; and the prices."""
        sample, (mixture, tried) = self.sample, self.mixture(targets, charge)
        prices = mixture.prices
        nearest = sorted(tried, key=lambda plan: plan.priced(prices, targets))
        met = sorted((plan for plan in tried if plan.meets(targets)), key=lambda plan: plan.cost)
        listed = [*mixture.plans, *nearest[: len(targets) + 2], *met[:1]]
        unique = dict.fromkeys(plan.steps for plan in listed)
        plans = [sample.tried(tidied(sample, steps, self.allows)) for steps in unique]
        if mixture.is_met and (prices.any() or not plans[0].meets(targets)):
            others = [plan.steps for plan in plans[: len(targets) + 2]]
            repair = Repair(sample, targets, others, self.allows, charge)
            plans += [repair.run(plan, prices) for plan in plans[: min(len(mixture.plans), starts)]]

        def rank(plan: Candidate) -> tuple[float, float]:
            return plan.excess(targets).clip(0).sum(), plan.cost + charge * leaves(plan.steps)

        return min(plans, key=rank), prices

    def _tree(self, terms: PlanTerms, prices: Floats, targets: Floats, charge: float) -> list[Step]:
        sample, training = self.sample, self.sample.training
        cases, rows, loss = for_trees(
            training, weights_relying_on(training, sample.rows, "nothing")
        )
        weights = sample.on(rows).weights
        if any(
            p and c.kind != SOURCE_SHARE for p, c in zip(prices, sample.constraints, strict=True)
        ):
            # A constraint's price is the same at any stake, so stakes move into the classes.
            stakes = cases.stakes[rows]
            groups = self._groups(cases.labels[rows], stakes, rows)
            first = np.unique(groups, return_index=True)[1]
            stake = np.bincount(groups, stakes * weights) / np.bincount(groups, weights)
            loss = loss[:, cases.labels[rows[first]]] * stake
            loss += sample.label_prices(prices, targets, rows[first])
            loss -= loss.min(axis=0)
            labels = np.zeros(len(cases.labels), np.uint32)
            labels[rows] = groups
            cases = cases._replace(labels=labels, classes=len(first), stakes=np.ones(len(labels)))
        trees = grow_trees(cases, rows, loss, training.seed)
        # The core counts its charge in mistakes of the label that is best with no evidence.
        prior = np.bincount(cases.labels[rows], weights * cases.stakes[rows], cases.classes)
        blind = loss[(loss @ prior).argmin()]
        mistake = blind @ prior / max(weights @ (blind[cases.labels[rows]] > 0), 1e-9)
        caution = max(charge * len(rows) / (2 * mistake), _LEAST_CAUTION) if mistake else 1.0
        found = trees.plan_again(terms, Grown.blank(caution, caution))
        return from_native(found, sample.blank.maker, trees.field)

    def _groups(
        self, classes: NDArray[np.uint32], stakes: Floats, rows: NDArray[np.intp]
    ) -> NDArray[np.intp]:
        """Numbers the cases so that those of one number have about the same priced penalties."""
        sample, groups = self.sample, np.unique(classes, return_inverse=True)[1]
        labels = sample.training.cost_model.labels
        for at, (kind, name, _) in enumerate(sample.constraints):
            if kind == MISS_RATE:
                deserves = sample.counted(np.array(labels.index(name)), rows)[1][at]
                key = 4 * groups + 2 * deserves + sample.training.examples.answered[rows]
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
        book = self.sample.training.rule_table
        assert book
        charges = self.sample.label_prices(prices, targets, book.rows)
        charges -= charges.min(axis=0)
        penalties = book.penalties + charges[book.labels, np.arange(len(book.rows))]
        return replace(book, penalties=penalties).plan(
            terms, self.sample.rows, self.questions or ()
        )
