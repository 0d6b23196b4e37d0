"""Deals past cases into folds, so that each is decided by a fit that saw none of its cluster."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from satisfice.domains.cases.case import Case
from satisfice.domains.cases.columns import CaseColumns
from satisfice.domains.cases.periods import time_cuts
from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.tables.dates import read_time
from satisfice.inputs.validation import whole_number
from satisfice.ledger.outcome import digest

MAX_FOLDS = 100


@dataclass(frozen=True, slots=True)
class Folds:
    count: int
    named: bool
    numbers: dict[str, int]
    """The fold of each name, or else of each cluster and each case that has no cluster."""
    starts: tuple[float, ...] = ()
    """Where cases have a time, when each fold starts. Its fit sees only what came before."""

    def of(self, case: Case) -> int:
        """Any fold will do for a case that no fit saw."""
        if self.starts:
            at = math.inf if case.time is None else read_time(case.time)
            if at < self.starts[0]:
                raise InputError(
                    f"Case {quote(case.case_id)} is among the earliest, which are only learned "
                    "from. Choose a later one."
                )
            return bisect_right(self.starts, at) - 1
        key = (case.fold or "") if self.named else _unit(case.case_id, case.cluster)
        return self.numbers.get(key, 0)

    def learned_from(self, fold_of: NDArray[np.intp], fold: int) -> NDArray[np.intp]:
        """The rows that a fold's fit may see."""
        return np.flatnonzero(fold_of < fold if self.starts else fold_of != fold)

    def require_two(self) -> None:
        if self.count < 2 and not self.starts:
            raise InputError(
                "dev has one case, or one cluster, so none can be held out from what is learned. "
                "Add more."
            )


def make_folds(
    columns: CaseColumns,
    answers: NDArray[np.uint32],
    wanted: int,
    seed: int,
    times: Sequence[float] | None,
) -> tuple[Folds, NDArray[np.intp], NDArray[np.uint32]]:
    """The folds, and each case's fold and cluster."""
    units = list(map(_unit, columns.ids, columns.clusters))
    shuffled = sorted(set(units), key=lambda unit: (digest(f"{seed}/{unit}"), unit))
    number = {unit: index for index, unit in enumerate(shuffled)}
    clusters = np.array([number[unit] for unit in units], np.uint32)
    if times is not None and columns.times is not None:
        starts = tuple(time_cuts(times, whole_number(wanted, "folds", 2, MAX_FOLDS)))
        periods = np.searchsorted(starts, columns.times, "right") - 1
        return Folds(len(starts), False, {}, starts), periods, clusters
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
