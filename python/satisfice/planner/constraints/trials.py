"""Tries plans made on each half of the cases on the other half, to learn how far to trust one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from satisfice.ledger.constraints import MISS_RATE
from satisfice.planner.constraints.flowcharts import Flowcharts
from satisfice.planner.constraints.sample import ConstrainedCases, Steps
from satisfice.planner.examples import Floats

_CAUTIONS = 2.0 ** np.arange(4, -6, -1)
"""A leaf is charged this many of the dearest mistakes."""
_FIRST_CAUTION = 1.0
_NEAR = 0.002
"""Cautions whose costs are within this share of the least are as good."""
_AT_TWICE_THE_CASES = 0.85
"""What is left of a fit's optimism when it learns from twice as many."""
_DOUBTED = 0.6
"""The halves hold the same cases as the whole, so they share some of its luck."""
_DEAREST_GROWN = 50.0


@dataclass(frozen=True, slots=True)
class Trial:
    caution: float
    prices: Floats
    targets: Floats
    """The limits, less the optimism of a plan on its own cases and a margin for luck."""
    cost_optimism: float
    grown: list[Steps]


def leaf_charge(sample: ConstrainedCases, prices: Floats, caution: float) -> float:
    return caution * (sample.scale + float(prices.sum())) / len(sample.rows)


def grow_until_settled(
    charts: Flowcharts, prices: Floats, targets: Floats, caution: Callable[[Floats], float],
    rounds: int,
) -> Floats:  # fmt: skip
    """Grows a flowchart at the prices that the others call for, and gives the last prices.

    Past `rounds`, it goes on only while the targets are not met and prices can still rise.
    """
    sample, done = charts.sample, 0
    charge = leaf_charge(sample, prices, caution(prices))
    while True:
        charts.grow(prices, targets, charge)
        mixture = charts.mixture(targets, leaf_charge(sample, prices, own := caution(prices)))[0]
        # A small flowchart may meet a target only at an absurd price, so prices rise by steps.
        most = max(sample.scale / 4, 4 * prices.max())
        before, prices = prices, mixture.prices * most / max(mixture.prices.max(), most)
        if mixture.is_met:
            prices = np.where(
                before > 0, prices.clip(before / 2 * (prices > 0), 2 * before), prices
            )
        charge, done = leaf_charge(sample, prices, own), done + 1
        is_settled = (np.abs(prices - before) <= 0.15 * prices).all()
        if mixture.is_met and (is_settled or done >= rounds):
            return prices
        if before.max() >= _DEAREST_GROWN * sample.scale or done >= rounds + 6:
            return prices


def try_on_halves(whole: ConstrainedCases, both: Sequence[Flowcharts]) -> Trial:
    limits, halves = whole.limits, [charts.sample for charts in both]
    targets = (limits - whole.margins(whole.outcome(whole.replay(whole.stop)), 1)).clip(0)

    def caution_at(prices: Floats) -> float:
        """The one whose plans cost least on the half that they have not seen."""
        if not (tried := [pair for pair in zip(both, halves[::-1], strict=True) if pair[0].grown]):
            return _FIRST_CAUTION
        costs = np.zeros(len(_CAUTIONS))
        for charts, other in tried:
            charges = [leaf_charge(charts.sample, prices, caution) for caution in _CAUTIONS]
            plans = [charts.cheapest(prices, targets, charge).steps for charge in charges]
            found = {steps: other.tried(steps) for steps in set(plans)}
            costs += [found[steps].priced(prices, 0 * targets) for steps in plans]
        # Pruning cannot show what a bolder search would find, so a tie must not go to caution.
        near = _CAUTIONS[costs <= costs.min() * (1 + _NEAR)]
        return float(near[len(near) // 3])

    prices = grow_until_settled(both[0], 0 * limits, targets, caution_at, 2 + len(limits))
    both[1].grow(prices, targets, leaf_charge(halves[1], prices, caution_at(prices)))
    caution = caution_at(prices)
    plans = [own.best(targets, leaf_charge(own.sample, prices, caution), 1)[0] for own in both]
    new = [other.tried(plan.steps) for plan, other in zip(plans, halves[::-1], strict=True)]
    pairs, weight = list(zip(plans, new, strict=True)), _AT_TWICE_THE_CASES / 2
    optimism = weight * np.sum([theirs.shares - own.shares for own, theirs in pairs], axis=0)
    dearer = weight * max(sum(theirs.cost - own.cost for own, theirs in pairs), 0.0)
    first, second = (whole.outcome(whole.replay(plan.steps)) for plan in plans)
    # Only the cases on which the two plans differ tell of optimism, and they bring their own luck.
    apart = np.sqrt(((first.hits - second.hits) ** 2).sum(axis=1))
    doubt = _DOUBTED * apart / first.bases.sum(axis=1).clip(1e-300)
    # A fit learns the answers by heart, which flatters its misses. Other shares it hardly moves.
    is_miss = np.array([constraint.kind == MISS_RATE for constraint in whole.constraints])
    optimism -= 2 * doubt * ~is_miss
    margins = whole.margins(first, int(np.count_nonzero(prices)), doubt * is_miss)
    grown = [tree.steps for charts in both for tree in charts.grown]
    return Trial(caution, prices, (limits - margins - optimism.clip(0)).clip(0), dearer, grown)
