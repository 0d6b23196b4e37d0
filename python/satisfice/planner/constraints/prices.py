"""Searches for the price of each constraint, by Kelley's cutting planes.

The cheapest mixture of the plans so far is a small linear programme, and its dual gives the next
prices to plan at. Plans that tie at a price are mixed, so ties do not make the search cycle.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from satisfice.planner.constraints.sample import Candidate
from satisfice.planner.examples import Floats

DEAREST = 1000.0
"""A constraint that is not met at this multiple of what a case can cost cannot be met."""
_TINY = 1e-11


@dataclass(frozen=True, slots=True)
class Mixture:
    plans: list[Candidate]
    """Those that have a part in it, the largest part first."""
    prices: Floats
    cost: float
    is_met: bool


def search_prices(
    plan_at: Callable[[Floats], Candidate], targets: Floats, scale: float
) -> tuple[Mixture, list[Candidate]]:
    """The cheapest mixture, and all the plans that were tried."""
    plans = [plan_at(0 * targets)]
    for _ in range(20 + 15 * len(targets)):
        mixture = cheapest_mixture(plans, targets, DEAREST * scale)
        found, known = plan_at(mixture.prices), mixture.plans[0]
        gain = known.priced(mixture.prices, targets) - found.priced(mixture.prices, targets)
        if gain <= 1e-4 * found.cost + 1e-9 * scale:
            break
        plans.append(found)
    return mixture, plans


def cheapest_mixture(plans: Sequence[Candidate], targets: Floats, fine: float) -> Mixture:
    """By the simplex method. A target may be passed, at this `fine`."""
    count, size = len(plans), len(targets)
    # A plan that is just on a target counts as within it, so that its price is the least that does.
    excesses = np.array([plan.excess(targets) for plan in plans]).T - 10 * _TINY
    matrix = np.block(
        [[excesses, -np.eye(size), np.eye(size)], [np.ones((1, count)), np.zeros((1, 2 * size))]]
    )
    costs = np.concatenate([[plan.cost for plan in plans], np.full(size, fine), np.zeros(size)])
    basis = [count + k + size * int(excesses[k, 0] <= 0) for k in range(size)] + [0]
    for _ in range(50 * len(costs)):
        inverse = np.linalg.inv(matrix[:, basis])
        parts, duals = inverse[:, -1], costs[basis] @ inverse
        gains = duals @ matrix - costs > _TINY * fine
        gains[basis] = False
        # Bland's rule, the first that gains, cannot cycle.
        direction = inverse @ matrix[:, (entering := int(gains.argmax()))]
        if not gains.any() or not (direction > 1e-9).any():
            break
        room = np.where(direction > 1e-9, parts.clip(0) / direction.clip(1e-9), np.inf)
        basis[np.lexsort((np.array(basis), room))[0]] = entering
    amounts = np.zeros(len(costs))
    amounts[basis] = np.linalg.inv(matrix[:, basis])[:, -1].clip(0)
    mixed = [plans[at] for at in np.argsort(-amounts[:count]) if amounts[at] > 0]
    over, under = amounts[count:].reshape(2, size)
    prices = np.where(under > 0, 0, -duals[:size]).clip(0, fine)
    return Mixture(mixed, prices, float(amounts @ costs), not over.any())
