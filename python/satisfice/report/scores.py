"""Some arms' decisions, priced and paired on the cases that they all decided."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from satisfice.ledger.block import Block, is_constant
from satisfice.ledger.outcome import COMPLETED
from satisfice.report.pricing import Floats, KindCosts
from satisfice.report.terms import Terms
from satisfice.stats._tally import LEFT_OUT, tally

MOST_FAILED = 0.05
"""A strategy that fails more often than this is never called better."""


class Scores:
    """`arms` are the ledger's numbers. Everything else counts them from 0, in that order."""

    def __init__(self, block: Block, costs: KindCosts, terms: Terms, arms: Sequence[int]) -> None:
        self.block, self.costs, self.terms, self.n_arms = block, costs, terms, len(arms)
        place = np.full(max(int(block.kinds.arm.max(initial=0)), *arms) + 1, LEFT_OUT, np.uint32)
        place[list(arms)] = np.arange(len(arms))
        self.arm_of = place[block.kinds.arm]
        stake = block.cases.stake
        has_stakes = not is_constant(stake) or stake[0] != 1
        stakes = stake if has_stakes and (stake != 1).any() else None
        self.tally = tally(block.case, block.kind, self.arm_of, len(arms), block.n_cases, stakes)
        self.n_cases = self.tally.n_shared
        self.largest_stake = 1.0
        if stakes is not None:
            self.largest_stake = float(stakes.max(where=self.tally.shared, initial=0))
        self.used = np.flatnonzero(self.tally.count)
        """The kinds that occur on the shared cases."""
        self.runs = self.counts(np.ones(len(self.arm_of), np.bool_))
        self.incomplete = ~block.kinds.status.where(COMPLETED)
        self.failed = self.counts(self.incomplete)
        self.unbounded = [runs > 0 for runs in self.counts(np.isinf(costs.model_open))]
        self.open_runs = self.counts(costs.model_open > 0)
        self.least_spend = costs.checks + costs.model
        self.most_spend = self.least_spend
        if any(self.open_runs):
            self.most_spend = self.least_spend + np.nan_to_num(costs.model_open, posinf=0)

    def counts(self, flags: NDArray[np.bool_]) -> list[int]:
        """Each arm's decisions of the flagged kinds."""
        kinds = self.used[flags[self.used]]
        totals = np.bincount(self.arm_of[kinds], self.tally.count[kinds], self.n_arms)
        return [int(total) for total in totals]

    def means(self, flat: ArrayLike | None, per_stake: ArrayLike | None = None) -> list[float]:
        means: list[float] = self.tally.means(flat, per_stake).tolist()
        return means

    def failure_rate(self, arm: int) -> float:
        return self.failed[arm] / max(self.runs[arm], 1)

    def is_failing(self, arm: int) -> bool:
        return self.failure_rate(arm) > MOST_FAILED

    @property
    def measured(self) -> bool:
        return self.n_cases > 0 and 2 * sum(self.failed) <= sum(self.runs)

    def total_cost(self, arm: int, multiplier: float = 1) -> tuple[float, float]:
        """The least and the most that the mean can be. Scoreboard and sweep both come from here."""
        least, most, scaled = (line[arm] for line in self._lines)
        most = math.inf if self.unbounded[arm] else most
        return least + multiplier * scaled, most + multiplier * scaled

    @cached_property
    def penalty_parts(self) -> tuple[Floats, Floats]:
        """The fallback's penalty, which a sweep holds fixed, and the others, which it scales."""
        falls_back = self.block.kinds.choice.where(self.terms.tariff.fallback)
        return self.costs.penalty * falls_back, self.costs.penalty * ~falls_back

    @cached_property
    def _lines(self) -> tuple[list[float], list[float], list[float]]:
        fixed, scaled = self.penalty_parts
        least = self.means(self.least_spend, fixed)
        most = self.means(self.most_spend, fixed) if any(self.open_runs) else least
        return least, most, self.means(None, scaled)

    @cached_property
    def worst_mistake(self) -> float:
        rows = self.terms.tariff.loss.values()
        return self.largest_stake * max((max(row.values(), default=0) for row in rows), default=0)

    @cached_property
    def worst_case(self) -> float:
        """The most that one decision could cost."""
        checks = float(self.costs.checks[self.used].max())
        model = float((self.most_spend - self.costs.checks)[self.used].max())
        return self.worst_mistake + max(self.terms.tariff.price_of_all(), checks) + model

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
