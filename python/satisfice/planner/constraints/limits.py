"""A cascade's limits: the risk up to which each step stops with each label."""

from __future__ import annotations

import numpy as np

from satisfice.planner.examples import Floats
from satisfice.planner.rule_table import Rows

NEVER = -1.0


def best_limit(risks: Floats, losses: Floats) -> float:
    """`risks` rise, and `losses` is what it costs to stop none of their cases, one, and so on."""
    if not len(risks):
        return NEVER
    following = np.append(risks[1:], 1.5 * risks[-1] + 1e-9)
    best = int(np.where(following > risks * (1 + 1e-9), losses[1:], np.inf).argmin())
    middle = float(f"{(risks[best] + following[best]) / 2:.6g}")
    return middle if losses[1 + best] < losses[0] else NEVER


def last_steps(limits: Floats, labels: Rows, risks: Floats, first: int = 0) -> Rows:
    """Where each case stops, if it goes on at least to step `first`."""
    ends = np.full(labels.shape[1], len(limits))
    for at in reversed(range(first, len(limits))):
        ends = np.where(risks[at] <= limits[at, labels[at]], at, ends)
    return ends


def sweep(
    limits: Floats, labels: Rows, risks: Floats, values: Floats, prices: Floats, stiffness: Floats,
    excess: Floats,
) -> Floats:  # fmt: skip
    """The limits, with each moved in turn to where cost and fines are least.

    `values` holds, by step and case, the cost of stopping there and then each constraint's excess.
    A fine is the price of the `excess`, and grows with its square: an augmented Lagrangian. At
    plain prices, of two ways to meet a constraint that cost about the same, one would take all.
    """
    cases, limits = np.arange(labels.shape[1]), limits.copy()
    for at, label in np.ndindex(limits.shape):
        ends = last_steps(limits, labels, risks)
        own = np.flatnonzero((ends >= at) & (labels[at] == label))
        if not len(own):
            continue
        own = own[np.argsort(risks[at, own])]
        going_on = values[last_steps(limits, labels, risks, at + 1), cases][own]
        none = (going_on - values[ends[own], own]).sum(axis=0)
        changes = np.vstack([none, values[at, own] - going_on]).cumsum(axis=0)
        fines = (prices + stiffness * (excess + changes[:, 1:])).clip(0) ** 2 / (2 * stiffness)
        limits[at, label] = best_limit(risks[at, own], changes[:, 0] + fines.sum(axis=1))
        excess = excess + changes[np.count_nonzero(risks[at, own] <= limits[at, label]), 1:]
    return limits
