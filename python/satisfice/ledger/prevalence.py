"""Weights that give an oversampled set of cases the labels' real shares."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from satisfice.inputs.errors import InputError, not_one_of
from satisfice.inputs.tables.spelling import Vocabulary
from satisfice.inputs.validation import share

_ROUNDED = 0.011
"""How far shares that were typed to two digits may miss a sum of 1."""
NEEDS_ANSWERS = (
    "prevalence weighs a case by its answer, and some answers were never found out. "
    "Give each case a weight instead."
)


def checked_prevalence(given: Any, labels: Sequence[str]) -> dict[str, float]:
    """Each label's share, under the domain's spelling of it."""
    if not isinstance(given, Mapping):
        raise InputError("prevalence needs a label for each share, like {reject: 0.02}.")
    shares, find = {}, Vocabulary(labels).find
    for name, value in given.items():
        if (label := find(str(name))) is None:
            raise InputError(f"under prevalence, {not_one_of('label', name, labels)}")
        shares[label] = share(value, f"prevalence.{name}")
    total = sum(shares.values())
    if total > 1 + _ROUNDED or (len(shares) == len(labels) and total < 1 - _ROUNDED):
        raise InputError(f"The shares under prevalence add up to {total:g}. Make them add up to 1.")
    return shares


def label_weights(
    prevalence: Mapping[str, float], seen: Mapping[str, float]
) -> tuple[dict[str, float], list[str]]:
    """What to multiply each answer's weight by, and the labels that have a share but no case.

    `seen` is the weight of each answer now. Labels left out share the rest as they do there.
    """
    total = sum(seen.values())
    others = sum(weight for label, weight in seen.items() if label not in prevalence)
    rest = max(1 - sum(prevalence.values()), 0.0)
    factors = {
        label: total * (prevalence[label] / weight if label in prevalence else rest / others)
        for label, weight in seen.items()
        if weight
    }
    lacking = [label for label, part in prevalence.items() if part and not seen.get(label)]
    return factors, lacking + (["any other label"] if rest > _ROUNDED and not others else [])
