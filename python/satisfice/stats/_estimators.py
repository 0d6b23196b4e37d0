"""Differences that no case shows by itself: from an audit, and between independent samples.

Both give each case a stand-in value, whose mean is the estimate and whose spread is its error.
The paired bootstrap and its safe interval then serve unchanged.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satisfice.stats._arrays import Floats, Labels
from satisfice.stats._comparison import Differences

Flags = NDArray[np.bool_]

FEWEST_AUDITED = 10
"""Fewer audited cases than this do not speak for the others."""
AUDIT_NOISE = 1.5
"""About how much of the open range an audit of one case would leave."""


def with_audit(
    given: Differences, blind: tuple[Floats, Floats], audited: Flags, strata: NDArray[np.intp]
) -> Differences:
    """Lets audited cases speak for the open ones of their stratum, in which they are random.

    `blind` is each case's least and most difference if no case had been audited. A case that is
    settled even so counts as it is. The others count by a difference estimator, whose inverse
    probabilities are those seen in the stratum (Dudík, Langford and Li, arXiv:1103.4601).
    """
    width, mass = blind[1] - blind[0], given.mass
    heard = audited & (width > 0)

    def total(values: NDArray[Any]) -> Floats:
        return np.bincount(strata, values).astype(np.float64)

    cases = total(heard if given.counts is None else heard * given.counts)
    in_all, in_audit = total(mass * width), total(mass * width * heard)
    # Where few cases are open after all, their bounds are tighter than the audit's noise.
    helps = total(mass * (given.most - given.least)) * np.sqrt(cases) > AUDIT_NOISE * in_all
    speaks = (cases >= FEWEST_AUDITED) & helps & (in_audit > 0)
    spoken_for = speaks[strata] & (width > 0)
    if not spoken_for.any():
        return given
    in_audit[~speaks] = 1
    inverse = (in_all / in_audit)[strata]
    (low, high), ends = given.bounds, []
    for end in (given.least, given.most):
        guess = (total(mass * heard * end) / in_audit)[strata] * width
        ends.append(np.where(spoken_for, guess + heard * inverse * (end - guess), end))
        unseen = [(guess + inverse * (bound - guess))[spoken_for] for bound in blind]
        low, high = min(low, float(unseen[0].min())), max(high, float(unseen[1].max()))
    return replace(given, estimates=(ends[0], ends[1]), bounds=(low, high), counted=None)


class Sample(NamedTuple):
    """The cases that one arm decided, and the least and the most that each cost."""

    rows: Flags
    least: Floats
    most: Floats


def between_samples(
    first: Sample, second: Sample, reach: float, weights: Floats | None, clusters: Labels | None
) -> Differences:
    """The first arm's mean less the second's. A case costs from 0 to `reach`.

    A case that met both arms counts in both, and is drawn as one.
    """
    mass = np.ones(len(first.rows)) if weights is None else weights
    shares = [float(mass[arm.rows].sum() / mass.sum()) for arm in (first, second)]

    def influence(arm: Sample, values: Floats, share: float) -> tuple[Floats, float]:
        mean = float(np.average(values, weights=mass[arm.rows]))
        spread = np.full(len(mass), mean)
        spread[arm.rows] += (values - mean) / share
        return spread, mean

    ends, low, high = [], -reach, reach
    for ours, theirs in ((first.least, second.most), (first.most, second.least)):
        (a, mean_a), (b, mean_b) = (
            influence(first, ours, shares[0]),
            influence(second, theirs, shares[1]),
        )
        ends.append(a - b)
        up = max((reach - mean_a) / shares[0], mean_b / shares[1])
        down = max(mean_a / shares[0], (reach - mean_b) / shares[1])
        low, high = min(low, mean_a - mean_b - down), max(high, mean_a - mean_b + up)
    least, most = np.zeros((2, len(mass)))
    least[first.rows], most[first.rows] = first.least / shares[0], first.most / shares[0]
    least[second.rows] -= second.most / shares[1]
    most[second.rows] -= second.least / shares[1]
    return Differences(least, most, (low, high), weights, clusters, estimates=(ends[0], ends[1]))
