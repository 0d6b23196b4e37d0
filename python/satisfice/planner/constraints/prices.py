"""Searches for the price of each constraint, by Kelley's cutting planes within a growing box.

The cheapest mixture of the plans so far is a small linear programme, and its dual gives the next
prices to plan at. Plans that tie at a price are mixed, so ties do not make the search cycle.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from satisfice.planner.constraints.problem import Candidate
from satisfice.planner.examples import Floats

DEAREST = 2000.0
"""A constraint that is not met at this multiple of what a case can cost cannot be met."""
_WORTH_A_ROUND = 0.003
_GROWTH = 4.0
_TINY = 1e-11


@dataclass(frozen=True, slots=True)
class Mixture:
    plans: list[Candidate]
    """Those that have a part in it, the largest part first."""
    prices: Floats
    over: Floats
    under: Floats
    """By how much it passes each target, or falls short of it."""

    @property
    def is_met(self) -> bool:
        return not (self.over > 0).any()


def search_prices(
    plan_at: Callable[[Floats], Candidate], plans: list[Candidate], targets: Floats,
    start: Floats, scale: float, rounds: int,
) -> Mixture:  # fmt: skip
    """Adds to `plans`. Past `rounds`, it goes on only while no mixture meets the targets."""
    prices, cap = start, DEAREST * scale
    low, high = start / 1.5, np.where(start > 0, 1.5 * start, scale / 8).clip(max=cap)
    for done in range(1, 20 + 4 * rounds):
        before = min((plan.priced(prices, targets) for plan in plans), default=np.inf)
        plans.append(found := plan_at(prices))
        is_better = found.priced(prices, targets) < before - _WORTH_A_ROUND * found.cost - _TINY
        mixture = cheapest_mixture(plans, targets, low, high)
        raised = (mixture.over > 0) & (high < cap)
        lowered = (mixture.under > 0) & (low > 0)
        is_still = np.allclose(mixture.prices, prices)
        if not (raised | lowered).any() and (is_still or not is_better):
            break
        if done >= rounds and cheapest_mixture(plans, targets, 0 * low, 0 * low + cap).is_met:
            break
        if is_still or not is_better:
            high = np.where(raised, np.maximum(high * _GROWTH, scale / 8), high).clip(max=cap)
            low = np.where(lowered, low / _GROWTH * (low > start / _GROWTH), low)
            mixture = cheapest_mixture(plans, targets, low, high)
        prices = mixture.prices
    return cheapest_mixture(plans, targets, 0 * low, 0 * low + cap)


def cheapest_mixture(
    plans: Sequence[Candidate], targets: Floats, low: Floats, high: Floats
) -> Mixture:
    """By the simplex method. Passing a target costs `high`, and room left over earns `low`."""
    count, size = len(plans), len(targets)
    excesses = np.array([plan.excess(targets) for plan in plans]).T - 10 * _TINY
    matrix = np.block(
        [[excesses, -np.eye(size), np.eye(size)], [np.ones((1, count)), np.zeros((1, 2 * size))]]
    )
    costs = np.concatenate([[plan.cost for plan in plans], high, -low])
    basis = [count + k + size * (excesses[k, 0] <= 0) for k in range(size)] + [0]
    for _ in range(50 * len(costs)):
        inverse = np.linalg.inv(matrix[:, basis])
        parts, duals = inverse[:, -1], costs[basis] @ inverse
        gains = duals @ matrix - costs
        gains[basis] = 0
        # Bland's rule, the first that gains, cannot cycle.
        entering = int((gains > _TINY * (np.abs(duals).max() + _TINY)).argmax())
        direction = inverse @ matrix[:, entering]
        if gains[entering] <= _TINY * np.abs(duals).max() or not (direction > 1e-9).any():
            break
        room = np.where(direction > 1e-9, parts.clip(0) / direction.clip(1e-9), np.inf)
        basis[min(range(len(basis)), key=lambda at: (room[at], basis[at]))] = entering
    amounts = np.zeros(len(costs))
    amounts[basis] = np.linalg.inv(matrix[:, basis])[:, -1].clip(0)
    mixed = [plans[at] for at in np.argsort(-amounts[:count]) if amounts[at] > 0]
    over, under = amounts[count:].reshape(2, size)
    prices = np.where(under > 0, low, -duals[:size]).clip(low, high)
    return Mixture(mixed, prices, over, under)
