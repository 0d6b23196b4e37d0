"""Some past cases, and what a plan costs and uses of each constraint on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.constraints import LABEL_SHARE, SOURCE_SHARE, Constraint
from satisfice.planner.examples import Floats
from satisfice.planner.policy import Plan
from satisfice.planner.replay import Replay, replay
from satisfice.planner.rule_table import Rows
from satisfice.planner.steps import Decide, Step
from satisfice.planner.training import for_trees, weights_relying_on
from satisfice.planner.training_set import TrainingSet
from satisfice.scoring.bounds import UNKNOWN
from satisfice.stats._learning import PlanTerms

RISK = 0.025
"""The chance that the luck of the sample hides a breach of one constraint; twice that, of any."""
_ROUNDING = 1e-12

Steps = tuple[Step, ...]


@dataclass(frozen=True, slots=True)
class CaseCosts:
    """Each case's cost, and whether it counts above and below the line of each share.

    All are times the case's share of the weight. Open cases are at their worst.
    """

    costs: Floats
    hits: Floats
    bases: Floats

    def excesses(self, targets: Floats) -> Floats:
        """A share is within its target where these add up to no more than zero."""
        return self.hits - targets[:, None] * self.bases

    def summed(self, steps: Steps) -> Candidate:
        return Candidate(steps, float(self.costs.sum()), self.hits.sum(1), self.bases.sum(1))


@dataclass(frozen=True, slots=True)
class Candidate:
    """A plan, with the totals of its outcome."""

    steps: Steps
    cost: float
    hits: Floats
    bases: Floats

    @property
    def shares(self) -> Floats:
        return self.hits / np.maximum(self.bases, 1e-300)

    def excess(self, targets: Floats) -> Floats:
        return self.hits - targets * self.bases - _ROUNDING

    def meets(self, targets: Floats) -> bool:
        return bool((self.excess(targets) <= 0).all())

    def priced(self, prices: Floats, targets: Floats) -> float:
        return self.cost + float(prices @ self.excess(targets))


@dataclass(frozen=True, slots=True)
class ConstrainedCases:
    training: TrainingSet
    constraints: Sequence[Constraint]
    rows: Rows
    blank: Plan
    """Lends its model and its settings to the steps that are tried."""
    classes: NDArray[np.uint32]
    loss: Floats
    """By label and class, as trees are grown. Its last row is the worst that could follow."""

    @classmethod
    def of(
        cls, training: TrainingSet, constraints: Sequence[Constraint], rows: Rows, blank: Plan
    ) -> ConstrainedCases:
        cases, _, loss = for_trees(training, weights_relying_on(training, rows, "nothing"))
        loss = np.vstack([loss, loss.max(axis=0)])
        return cls(training, constraints, rows, blank, cases.labels, loss)

    def on(self, rows: Rows) -> ConstrainedCases:
        return replace(self, rows=rows)

    @property
    def limits(self) -> Floats:
        return np.array([constraint.limit for constraint in self.constraints])

    @property
    def weights(self) -> Floats:
        given = self.training.examples.weights
        weights = np.ones(len(self.rows)) if given is None else given[self.rows]
        return weights / max(float(weights.sum()), 1e-300)

    @property
    def scale(self) -> float:
        """About the most that a case can cost."""
        stake = float(self.weights @ self.training.examples.stakes[self.rows])
        return stake * float(self.loss.max()) + self.training.cost_model.price_of_all() or 1.0

    @property
    def stop(self) -> Steps:
        """A plan that buys nothing."""
        return (Decide(self.training.cost_model.labels[0]),)

    def replay(self, steps: Steps) -> Replay:
        return replay(self.training, replace(self.blank, steps=steps), self.rows)

    def tried(self, steps: Steps) -> Candidate:
        return self.outcome(self.replay(steps)).summed(steps)

    def outcome(self, seen: Replay) -> CaseCosts:
        is_open, stakes = seen.labels == UNKNOWN, self.training.examples.stakes[self.rows]
        checks = np.where(is_open, self.training.cost_model.price_of_all(), seen.checks)
        costs = checks + stakes * self.loss[seen.labels, self.classes[self.rows]]
        hits, bases = self.counted(seen.labels, self.rows)
        for at, constraint in enumerate(self.constraints):
            if constraint.kind == SOURCE_SHARE:
                hits[at] = seen.bought([constraint.name]) | is_open
        weights = self.weights
        return CaseCosts(costs * weights, hits * weights, bases * weights)

    def counted(self, labels: NDArray[Any], rows: Rows) -> tuple[Floats, Floats]:
        """For each constraint, how these rows count in its share if given these labels."""
        examples, cost_model = self.training.examples, self.training.cost_model
        shape = len(self.constraints), *np.broadcast_shapes(labels.shape, rows.shape)
        hits, bases, answered = np.zeros(shape), np.ones(shape), examples.answered[rows]
        for at, (kind, name, _) in enumerate(self.constraints):
            if kind == SOURCE_SHARE:
                continue
            given = labels == cost_model.labels.index(name)
            if kind == LABEL_SHARE:
                hits[at] = given | (labels == UNKNOWN)
                continue
            code = examples.classes.index(name) if name in examples.classes else UNKNOWN
            deserves = answered & (examples.answers[rows] == code)
            hits[at] = (deserves | ~answered & (name in cost_model.possible_answers())) & ~given
            bases[at] = hits[at] + (deserves & given)
        return hits, bases

    def label_prices(self, prices: Floats, targets: Floats, rows: Rows) -> Floats:
        """What the constraints charge each of these rows for each label."""
        labels = np.arange(len(self.training.cost_model.labels))[:, None]
        hits, bases = self.counted(labels, rows)
        return np.tensordot(prices, hits - targets[:, None, None] * bases, 1)

    def priced_terms(self, terms: PlanTerms, prices: Floats) -> PlanTerms:
        """The cap on spending rises with the prices, so a plan found must be cut back to it."""
        dearer, sources = list(terms.prices), self.training.examples.schema.sources
        for (kind, name, _), price in zip(self.constraints, prices.tolist(), strict=True):
            if kind == SOURCE_SHARE and name in sources:
                dearer[sources.index(name)] += price
        raised = sum(dearer) - sum(terms.prices)
        return terms._replace(prices=dearer, most_spent=terms.most_spent + raised)

    def margins(self, outcome: CaseCosts, binding: int, doubt: Floats | float = 0.0) -> Floats:
        """How far below its limit a share must lie here, for new cases to keep within it."""
        limits, z = self.limits, NormalDist().inv_cdf(1 - 2 * RISK / max(binding, 2))
        return z * np.sqrt(limits * (1 - limits) / self.effective_cases(outcome) + np.square(doubt))

    def effective_cases(self, outcome: CaseCosts) -> Floats:
        """How many independent cases of equal weight would tell each share as well."""
        clusters, found = self.training.examples.clusters[self.rows], []
        for own in zip(outcome.hits, outcome.bases, strict=True):
            hits, bases = (np.bincount(clusters, values) for values in own)
            if not (total := bases.sum()):
                found.append(1.0)
                continue
            # Half a typical cluster of each kind joins in, as in `stats.proportion`.
            typical = bases @ bases / total
            share = (hits.sum() + typical / 2) / (total + typical)
            scatter = ((hits - share * bases) ** 2).sum()
            scatter += typical**2 * (share**2 + (1 - share) ** 2) / 2
            cases = share * (1 - share) * (total + typical) ** 2 / scatter
            found.append(min(cases, int(np.count_nonzero(own[1]))))
        return np.array(found)
