"""Some arms' decisions, priced and paired on the cases that they all decided."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from satisfice.inputs.errors import InputError
from satisfice.ledger.block import Block, is_constant
from satisfice.ledger.outcome import COMPLETED, OPEN
from satisfice.ledger.prevalence import NEEDS_ANSWERS, label_weights
from satisfice.scoring.bounds import UNKNOWN, KindBounds, cost_bounds, error_bounds
from satisfice.scoring.constraints import Share, shares_of
from satisfice.scoring.pricing import Floats, KindCosts, split_paths
from satisfice.scoring.terms import Terms
from satisfice.stats._amounts import Amounts, split_amounts
from satisfice.stats._tally import LEFT_OUT, SeparateTallies, Tally, tally

MOST_FAILED = 0.05
"""A strategy that fails more often than this is never called better."""


class Scores:
    """Some arms' decisions, priced and paired on the cases that they all decided.

    `arms` are the ledger's numbers. Everything else counts them from 0, in that order.

    Unless they are `paired`, each arm is scored on all of its own cases. `model_costs` has one for
    each decision, where they are kept apart from the kinds.
    """

    def __init__(
        self,
        block: Block,
        costs: KindCosts,
        terms: Terms,
        arms: Sequence[int],
        paired: bool = True,
        model_costs: Floats | None = None,
    ) -> None:
        self.block, self.costs, self.terms, self.n_arms = block, costs, terms, len(arms)
        self.arms = arms
        place = np.full(max(int(block.kinds.arm.max(initial=0)), *arms) + 1, LEFT_OUT, np.uint32)
        place[list(arms)] = np.arange(len(arms))
        self.arm_of = place[block.kinds.arm]
        stake = block.cases.stake
        has_stakes = not is_constant(stake) or stake[0] != 1
        self.stakes = stakes = stake if has_stakes and (stake != 1).any() else None
        count = tally if paired else SeparateTallies.of
        self.tally: Tally | SeparateTallies = count(
            block.case, block.kind, self.arm_of, len(arms), block.n_cases, stakes
        )
        self.n_cases = self.tally.n_shared
        self.bills: Amounts | None = None
        if model_costs is not None:
            self.bills = split_amounts(model_costs, block.case, block.kind, self.arm_of, self.tally)
            dearest = float(model_costs.max())
            self.costs = costs = replace(costs, model=self.bills.means, dearest_bill=dearest)
        self.largest_stake = 1.0
        if stakes is not None:
            self.largest_stake = float(stakes.max(where=self.tally.shared, initial=0))
        if terms.sequential:
            self.largest_stake = max(self.largest_stake, terms.sequential.largest_stake)
        self.used = np.flatnonzero(self.tally.count)
        """The kinds that occur on the shared cases."""
        self.runs = self.counts(np.ones(len(self.arm_of), np.bool_))
        self.incomplete = ~(block.kinds.status.where(COMPLETED) | block.kinds.status.where(OPEN))
        self.failed = self.counts(self.incomplete)
        self.unbounded = [runs > 0 for runs in self.counts(np.isinf(costs.model_open))]
        self.open_runs = self.counts(costs.model_open > 0)
        """Each arm's decisions of unknown model cost."""
        self.undecided = self.counts(costs.chosen == UNKNOWN)
        self.unanswered = self.counts(costs.truth == UNKNOWN)
        self.has_open_cases = any(self.undecided) or any(self.unanswered)
        self.bounds = cost_bounds(
            costs, terms.cost_model, self.bills.residuals if self.bills else None
        )
        self.lacking_labels: list[str] = []
        """Those that have a share under prevalence, and no case."""
        self.weights = self._weights()
        """For each kind, what its case stands for; None if all weigh the same."""

    def _weights(self) -> Floats | None:
        kinds = self.block.kinds
        if not self.terms.prevalence or not self.n_cases:
            return kinds.weight
        if any(self.unanswered):
            raise InputError(NEEDS_ANSWERS)
        own = np.ones(len(kinds.arm)) if kinds.weight is None else kinds.weight
        held, seen = own * self.tally.weight, {}
        for code, label in enumerate(kinds.answer.values):
            seen[label] = math.fsum(held[kinds.answer.codes == code].tolist())
        # Weights that moved with each look would void a confidence sequence's proof.
        seen = (self.terms.sequential and self.terms.sequential.answers) or seen
        factors, self.lacking_labels = label_weights(
            self.terms.prevalence, dict(sorted(seen.items()))
        )
        by_code = np.array([factors.get(label, 0.0) for label in kinds.answer.values])
        return np.asarray(own * by_code[kinds.answer.codes])

    @property
    def costs_go_by_kind(self) -> bool:
        """Whether decisions of one kind all cost the same."""
        return self.stakes is None and self.bills is None

    @cached_property
    def error_bounds(self) -> KindBounds:
        return error_bounds(self.costs, self.terms.cost_model)

    def counts(self, flags: NDArray[np.bool_]) -> list[int]:
        """Each arm's decisions of the flagged kinds."""
        kinds = self.used[flags[self.used]]
        totals = np.bincount(self.arm_of[kinds], self.tally.count[kinds], self.n_arms)
        return [int(total) for total in totals]

    def means(self, flat: ArrayLike | None, per_stake: ArrayLike | None = None) -> list[float]:
        """Each arm's weighted mean of `flat[kind] + per_stake[kind] * stake`."""
        if self.weights is None:
            found = self.tally.means(flat, per_stake)
        else:
            tables = (
                None if t is None else self.weights * np.asarray(t) for t in (flat, per_stake)
            )
            found = self.tally.means(*tables) / self._mean_weights
        means: list[float] = found.tolist()
        return means

    @cached_property
    def _mean_weights(self) -> Floats:
        return np.maximum(self.tally.means(self.weights), 1e-300)

    def doubtful_sources(self, arm: int) -> list[str]:
        """Those that it bought, of the sources whose empty cells may have been misread."""
        if not self.terms.doubtful_sources:
            return []
        path = self.block.kinds.path
        paths, codes = split_paths(path), path.codes[self.used[self.arm_of[self.used] == arm]]
        bought = {source for code in np.unique(codes).tolist() for source in paths[code]}
        return [source for source in self.terms.doubtful_sources if source in bought]

    @cached_property
    def shares(self) -> list[list[Share]]:
        """For each arm, how it stands to each constraint."""
        given = self.block.kinds, self.costs, self.terms.cost_model, self.means
        found = [shares_of(c, *given) for c in self.terms.constraints if self.n_cases]
        return [[each[arm] for each in found if self.runs[arm]] for arm in range(self.n_arms)]

    def broken(self, arm: int) -> list[str]:
        """The constraints that it breaks, as `label_share.review`. With any, it cannot win."""
        return [share.constraint.key for share in self.shares[arm] if share.is_broken]

    def failure_rate(self, arm: int) -> float:
        return self.failed[arm] / max(self.runs[arm], 1)

    def is_failing(self, arm: int) -> bool:
        return self.failure_rate(arm) > MOST_FAILED

    @property
    def measured(self) -> bool:
        weighs = self.weights is None or bool(self.weights[self.used].any())
        return self.n_cases > 0 and 2 * sum(self.failed) <= sum(self.runs) and weighs

    def total_cost(self, arm: int, multiplier: float = 1) -> tuple[float, float]:
        """The least and the most that the mean can be. Scoreboard and sweep both come from here."""
        least, most = (fixed[arm] + multiplier * scaled[arm] for fixed, scaled in self._lines)
        return least, math.inf if self.unbounded[arm] else most

    def is_exact(self, arm: int) -> bool:
        """Whether its mean cost is one number."""
        return not (self.open_runs[arm] or self.undecided[arm] or self.unanswered[arm])

    @cached_property
    def falls_back(self) -> NDArray[np.bool_]:
        """The kinds whose penalty a sweep holds fixed. It scales the others."""
        return self.block.kinds.choice.where(self.terms.cost_model.fallback)

    @cached_property
    def _lines(self) -> list[tuple[list[float], list[float]]]:
        def line(spend: Floats, penalty: Floats) -> tuple[list[float], list[float]]:
            fixed = self.means(spend, penalty * self.falls_back)
            return fixed, self.means(None, penalty * ~self.falls_back)

        bounds, (least, most) = self.bounds, self.bounds.penalties
        lowest = line(bounds.least_spend, least)
        is_exact = bounds.is_graded and bounds.least_spend is bounds.most_spend
        return [lowest, lowest if is_exact else line(bounds.most_spend, most)]

    @cached_property
    def worst_mistake(self) -> float:
        rows = self.terms.cost_model.loss.values()
        return self.largest_stake * max((max(row.values(), default=0) for row in rows), default=0)

    @cached_property
    def worst_case(self) -> float:
        """The most that one decision could cost."""
        checks = float(self.costs.checks[self.used].max())
        model = float((self.bounds.most_spend - self.costs.checks)[self.used].max())
        model = max(model, self.bills.largest if self.bills else 0.0)
        return self.worst_mistake + max(self.terms.cost_model.price_of_all(), checks) + model

    @cached_property
    def clusters(self) -> NDArray[np.uint32] | None:
        """A number for each shared case. One that names no cluster is alone in its own."""
        keys = self.block.cases.cluster_key
        if not keys[: 1 if is_constant(keys) else None].any():
            return None
        keys = keys[self.tally.shared]
        named = keys != 0
        distinct, inverse = np.unique(keys[named], return_inverse=True)
        numbers = np.empty(len(keys), np.uint32)
        numbers[named] = inverse
        numbers[~named] = len(distinct) + np.arange(len(keys) - len(inverse))
        return numbers
