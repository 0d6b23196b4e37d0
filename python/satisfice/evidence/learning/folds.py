"""Deals past cases into folds, so that each is decided by a fit that saw none of its cluster."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from satisfice.evidence.cases import Case
from satisfice.evidence.learning.columns import Columns
from satisfice.inputs.errors import InputError
from satisfice.inputs.validation import whole_number
from satisfice.ledger.outcome import digest

MAX_FOLDS = 100


@dataclass(frozen=True, slots=True)
class Folds:
    count: int
    named: bool
    numbers: dict[str, int]
    """The fold of each name, or else of each cluster and each case that has no cluster."""

    def of(self, case: Case) -> int:
        """Any fold will do for a case that no fit saw."""
        key = (case.fold or "") if self.named else _unit(case.case_id, case.cluster)
        return self.numbers.get(key, 0)

    def require_two(self) -> None:
        if self.count < 2:
            raise InputError(
                "dev has one case, or one cluster, so none can be held out from what is learned. "
                "Add more."
            )


def make_folds(
    columns: Columns, answers: NDArray[np.uint32], wanted: int, seed: int
) -> tuple[Folds, NDArray[np.intp], NDArray[np.uint32]]:
    """The folds, and each case's fold and cluster."""
    units = list(map(_unit, columns.ids, columns.clusters))
    shuffled = sorted(set(units), key=lambda unit: (digest(f"{seed}/{unit}"), unit))
    number = {unit: index for index, unit in enumerate(shuffled)}
    clusters = np.array([number[unit] for unit in units], np.uint32)
    names = sorted({name or "" for name in columns.folds})
    if len(names) > 1 and "" not in names:
        whole_number(len(names), "the number of folds that the cases name", 2, MAX_FOLDS)
        numbers = {name: index for index, name in enumerate(names)}
        fold_of = np.array([numbers[name or ""] for name in columns.folds])
        return Folds(len(names), True, numbers), fold_of, clusters
    count = min(whole_number(wanted, "folds", 2, MAX_FOLDS), len(shuffled))
    deal = _deal_cases if len(shuffled) == len(units) else _deal_clusters
    dealt = deal(clusters, answers, count)
    numbers = dict(zip(shuffled, dealt.tolist(), strict=True))
    return Folds(count, False, numbers), dealt[clusters], clusters


def _unit(case_id: str, cluster: str | None) -> str:
    return f"cluster {cluster}" if cluster else f"case {case_id}"


def _deal_cases(
    clusters: NDArray[np.uint32], answers: NDArray[np.uint32], count: int
) -> NDArray[np.intp]:
    dealt = np.empty(len(clusters), np.intp)
    dealt[clusters[np.lexsort((clusters, answers))]] = np.arange(len(clusters)) % count
    return dealt


def _deal_clusters(
    clusters: NDArray[np.uint32], answers: NDArray[np.uint32], count: int
) -> NDArray[np.intp]:
    """Largest first, each to the fold that has least of its labels."""
    sizes, totals = np.bincount(clusters), np.bincount(answers)
    members = np.split(answers[np.argsort(clusters)], np.cumsum(sizes)[:-1])
    held, rows = np.zeros((count, len(totals))), np.zeros(count)
    dealt = np.empty(len(sizes), np.intp)
    for cluster in np.argsort(-sizes, kind="stable").tolist():
        labels = np.bincount(members[cluster], minlength=len(totals))
        fold = dealt[cluster] = np.lexsort((rows, (held * labels / totals**2).sum(axis=1)))[0]
        held[fold] += labels
        rows[fold] += sizes[cluster]
    return dealt
