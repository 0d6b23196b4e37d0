"""The wrong decisions, costliest first. A row is built only when it is asked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.outcome import run_id
from satisfice.scoring.scores import Scores

Row = dict[str, Any]

LISTED = 1000
"""How many a report's dict holds."""
_ROWS_AT_ONCE = 100_000


class Mistakes(Sequence[Row]):
    """Wrong decisions, costliest first; then by case id, strategy and trial, however stored."""

    def __init__(
        self, scores: Scores, names: Sequence[str], batch_id: str, arm: int | None = None
    ) -> None:
        self._scores, self._names, self._batch_id = scores, names, batch_id
        self._wrong = scores.costs.wrong & (arm is None or scores.arm_of == arm)
        self._count = sum(scores.counts(self._wrong))
        self._ranked: NDArray[np.intp] = np.empty(0, np.intp)

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<{self._count:,} mistakes>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and [*self] == [*other]

    @overload
    def __getitem__(self, index: int) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...

    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        wanted = range(self._count)[index]
        if isinstance(wanted, int):
            return self[wanted : wanted + 1][0]
        if not wanted:
            return []
        return self._rows(self._costliest(max(wanted[0], wanted[-1]) + 1)[list(wanted)])

    def __iter__(self) -> Iterator[Row]:
        for start in range(0, self._count, _ROWS_AT_ONCE):
            yield from self[start : start + _ROWS_AT_ONCE]

    def of(self, strategy: str) -> Mistakes:
        return Mistakes(self._scores, self._names, self._batch_id, self._names.index(strategy))

    @property
    def any_scaled(self) -> bool:
        """Whether the penalty sweep moves any of them."""
        scores = self._scores
        return any(scores.counts((scores.bounds.penalties[1] > 0) & ~scores.falls_back))

    def positions(self, count: int) -> list[int]:
        """Where the cases of the costliest stand in the input, which is how traces are found."""
        block = self._scores.block
        return sorted({*block.cases.position[block.case[self._costliest(count)[:count]]].tolist()})

    @cached_property
    def _found(self) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The wrong decisions and their penalties."""
        scores, block = self._scores, self._scores.block
        decisions = np.flatnonzero((self._wrong & (scores.tally.count > 0))[block.kind])
        decisions = decisions[scores.tally.shared[block.case[decisions]]]
        return decisions, self._penalties(decisions)

    def _penalties(self, decisions: NDArray[np.intp]) -> NDArray[np.float64]:
        block = self._scores.block
        stakes = block.cases.stake[block.case[decisions]]
        return self._scores.costs.penalty[block.kind[decisions]] * stakes

    def _costliest(self, count: int) -> NDArray[np.intp]:
        """At least this many decisions, in order. The first request ranks only the dearest."""
        if count <= len(self._ranked):
            return self._ranked
        decisions, penalties = self._found
        if not len(self._ranked):
            count = min(max(count, LISTED), self._count)
            dear = penalties >= np.partition(penalties, -count)[-count]
            decisions, penalties = decisions[dear], penalties[dear]
        block = self._scores.block
        cases, wanted = block.case[decisions], np.zeros(block.n_cases, np.bool_)
        wanted[cases] = True
        ids = list(compress(block.cases.case_id, wanted.tobytes()))
        rank = np.zeros(block.n_cases, np.intp)
        by_id = sorted(range(len(ids)), key=ids.__getitem__)
        rank[np.flatnonzero(wanted)[by_id]] = np.arange(len(ids))
        kinds = block.kind[decisions]
        keys = (block.kinds.trial[kinds], block.kinds.arm[kinds], rank[cases], -penalties)
        self._ranked = decisions[np.lexsort(keys)]
        return self._ranked

    def _rows(self, decisions: NDArray[np.intp]) -> list[Row]:
        scores, block, kinds = self._scores, self._scores.block, self._scores.block.kinds
        ids = block.cases.case_id.take(block.case[decisions].tolist())
        found = zip(ids, block.kind[decisions], self._penalties(decisions).tolist(), strict=True)
        rows = []
        for case_id, kind, penalty in found:
            strategy, trial = self._names[scores.arm_of[kind]], int(kinds.trial[kind])
            rows.append(
                {
                    "strategy": strategy,
                    "case_id": case_id,
                    "scenario": kinds.scenario[kind],
                    "decided": kinds.choice[kind],
                    "answer": kinds.answer[kind],
                    "checks": int(scores.costs.fetches[kind]),
                    "stop_reason": kinds.stop_reason[kind],
                    "run_id": run_id(self._batch_id, case_id, strategy, trial),
                    "trial": trial,
                    "penalty": penalty,
                }
            )
        return rows
