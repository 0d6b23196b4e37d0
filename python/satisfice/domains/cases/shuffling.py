"""Puts a run's cases in a seeded random order, clusters whole, so that it can stop at any look."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.domains.cases.case import Case
from satisfice.domains.cases.datasets import CaseSet
from satisfice.domains.cases.generation import GeneratedCases
from satisfice.ledger.outcome import digest
from satisfice.ledger.sequential import Sequential

FEWEST_A_ROUND = 16
ROUND_SHARE = 0.05
"""Between looks, a run grows by this share. More looks would leave its workers waiting."""


def shuffled(cases: CaseSet, seed: int, *, by_answer: bool) -> tuple[CaseSet, Sequential]:
    """`by_answer` says that the answers will be weighed, so that they must be counted."""
    given = cases.items()
    items = given if isinstance(given, Sequence) else list(given)
    if isinstance(cases.lazy, GeneratedCases) and not by_answer:
        # Ours have no clusters, stakes or weights, so none need be made beforehand.
        keys = np.fromiter((digest(f"{seed}/{index}") for index in items), np.uint64)
        facts = Sequential(1.0, 1.0)
    else:
        keys, facts = _surveyed(map(cases.lazy.__getitem__, items) if cases.lazy else cases, seed)
    order = np.argsort(keys, kind="stable")

    def in_order() -> Iterable[Any]:
        return (items[index] for index in map(int, order))

    return replace(cases, items=in_order), replace(facts, looks=_looks(keys[order]))


def _surveyed(cases: Iterable[Case], seed: int) -> tuple[NDArray[np.uint64], Sequential]:
    """A key comes from a name, so the order of a file's rows changes nothing."""
    keys, weights, stake = array("Q"), array("d"), 0.0
    answers = Counter[str]()
    for case in cases:
        name = f"cluster/{case.cluster}" if case.cluster else f"case/{case.case_id}"
        keys.append(digest(f"{seed}/{name}"))
        weights.append(case.weight)
        answers.update({case.oracle_action: case.weight})
        stake = max(stake, case.stake)
    heaviest = np.bincount(np.unique(keys, return_inverse=True)[1], weights).max()
    return np.asarray(keys, np.uint64), Sequential(stake, float(heaviest), dict(answers))


def _looks(keys: NDArray[np.uint64]) -> list[int]:
    """`keys` are sorted, and a cluster's are equal."""
    looks = [0]
    while looks[-1] < len(keys):
        wanted = looks[-1] + max(FEWEST_A_ROUND, int(ROUND_SHARE * looks[-1]))
        looks.append(int(keys.searchsorted(keys[min(wanted, len(keys)) - 1], "right")))
    return looks[1:]
