"""Outcomes as columns. A block is both the unit of storage and a whole batch once it is read.

Most decisions repeat one another in all but their case, so a block lists each distinct *kind* of
decision once, and a decision is little more than a case and a kind. Prices are then applied to a
few thousand kinds, not to millions of decisions.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.columns import Coded, Texts
from satisfice.ledger.outcome import FinishedCase, digest

Table = TypeVar("Table", "Cases", "Kinds")


@dataclass(frozen=True, slots=True)
class Cases:
    position: NDArray[np.uint32]
    """The case's place in the input. Rows are in order of completion."""
    case_id: Texts
    fingerprint: NDArray[np.uint64]
    stake: NDArray[np.float64]
    cluster: Texts
    cluster_key: NDArray[np.uint64]
    """The digest of the cluster's name, or 0 for a case in no cluster."""
    time: NDArray[np.float64] | None = None


@dataclass(frozen=True, slots=True)
class Kinds:
    """See `Outcome` and `CaseFacts` for the columns. The same kind may be listed more than once."""

    arm: NDArray[np.uint32]
    trial: NDArray[np.uint32]
    choice: Coded
    answer: Coded
    scenario: Coded
    path: Coded
    status: Coded
    stop_reason: Coded
    bill: Coded
    """JSON, which `parse_bill` reads."""
    model_cost: NDArray[np.float64]
    model_open: NDArray[np.float64]
    latency_ms: NDArray[np.float64]
    """NaN where it was not recorded."""
    check_cost: NDArray[np.float64]
    """A cost that a log stated. NaN, the usual value, means that the path is to be priced."""
    weight: NDArray[np.float64] | None = None
    audited: NDArray[np.bool_] | None = None
    today: Coded | None = None
    today_path: Coded | None = None


_ABSENT: dict[str, Any] = {
    "time": np.nan,
    "weight": 1.0,
    "audited": False,
    "today": "",
    "today_path": "",
}
"""What an optional column holds in a block that lacks it."""


@dataclass(frozen=True, slots=True)
class Block:
    """Some cases' outcomes, as columns.

    Decision `d` is of case `cases[case[d]]` and kind `kinds[kind[d]]`. Columns are read-only.

    All the decisions of a case are adjacent, in one block, by arm and then by trial.
    """

    cases: Cases
    kinds: Kinds
    case: NDArray[np.uint32]
    kind: NDArray[np.uint32]
    wall_ms: NDArray[np.float32]
    """NaN where it was not recorded."""

    @property
    def n_cases(self) -> int:
        return len(self.cases.position)

    @property
    def n_decisions(self) -> int:
        return len(self.case)

    @classmethod
    def of(cls, finished: Sequence[FinishedCase]) -> Block:
        builder = BlockBuilder()
        builder.add(finished)
        return builder.block()

    @classmethod
    def join(cls, blocks: Sequence[Block]) -> Block:
        if len(blocks) < 2:
            return blocks[0] if blocks else cls.of([])
        return cls(
            _join_tables([block.cases for block in blocks]),
            _join_tables([block.kinds for block in blocks]),
            case=_join_indices([(block.case, block.n_cases) for block in blocks]),
            kind=_join_indices([(block.kind, len(block.kinds.arm)) for block in blocks]),
            wall_ms=join_arrays([block.wall_ms for block in blocks]),
        )

    def compacted(self) -> Block:
        """The same block with each kind listed once."""
        columns = columns_of(self.kinds)
        bits = [_bits(column) for column in columns.values()]
        key = np.zeros(len(self.kinds.arm), np.uint64)
        for column in bits:
            key = (key ^ (key >> np.uint64(29)) ^ column) * np.uint64(0x9E3779B97F4A7C15)
        _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
        twin = first[inverse]
        # Kinds keep their order, so that where few are merged, all later reads stay in sequence.
        is_first = twin == np.arange(len(twin))
        later = np.flatnonzero(~is_first)
        if any((column[twin[later]] != column[later]).any() for column in bits):
            return self  # Two kinds share a hash; listing both is only larger, never wrong.
        kept: dict[str, Any] = {
            name: Coded(c.values, c.codes[is_first]) if isinstance(c, Coded) else c[is_first]
            for name, c in columns.items()
        }
        number = (np.cumsum(is_first) - 1).astype(np.uint32)
        return replace(self, kinds=Kinds(**kept), kind=number[twin][self.kind])


class BlockBuilder:
    """Takes finished cases a few at a time, so that they need not be kept for their block."""

    def __init__(self) -> None:
        self._kinds: dict[tuple[Any, ...], int] = {}
        self._cases: list[Any] = []
        """Row after row, in one list: a tuple for each would be slower to make and to read."""
        self._kind: list[int] = []
        self._wall_ms: list[float] = []

    def add(self, finished: Iterable[FinishedCase]) -> None:
        kinds, cases, kind, wall_ms = self._kinds, self._cases, self._kind, self._wall_ms
        for case in finished:
            f, outcomes = case.facts, case.outcomes
            cases += (case.position, f.case_id, f.fingerprint, f.stake, f.cluster, f.time,
                      len(outcomes))  # fmt: skip
            for o in outcomes:
                row = (o.arm, o.trial, o.choice, f.answer, f.scenario, o.path, o.status,
                       o.stop_reason, o.bill, o.model_cost, o.model_open, o.latency_ms, f.weight,
                       f.audited, f.today, f.today_path)  # fmt: skip
                kind.append(kinds.setdefault(row, len(kinds)))
                wall_ms.append(o.wall_ms)

    def block(self) -> Block:
        positions, ids, fingerprints, stakes, clusters, times, sizes = (
            self._cases[column::7] for column in range(7)
        )
        cases = Cases(
            position=np.array(positions, np.uint32),
            case_id=Texts.of(ids),
            fingerprint=np.array(fingerprints, np.uint64),
            stake=np.array(stakes, np.float64),
            cluster=Texts.of(clusters),
            cluster_key=np.array([digest(name) if name else 0 for name in clusters], np.uint64),
            time=optional_column("time", times),
        )
        return Block(
            cases,
            _kinds(list(self._kinds)),
            case=np.repeat(np.arange(len(sizes), dtype=np.uint32), np.array(sizes, np.intp)),
            kind=np.array(self._kind, np.uint32),
            wall_ms=np.array(self._wall_ms, np.float32),
        )


def columns_of(table: Cases | Kinds | Block) -> dict[str, Any]:
    """By name, leaving out the optional ones that it lacks."""
    found = ((field.name, getattr(table, field.name)) for field in fields(table))
    return {name: column for name, column in found if column is not None}


def take_rows(table: Table, rows: NDArray[Any]) -> Table:
    """These rows, by their numbers, with only the values that they hold."""
    taken: dict[str, Any] = {}
    for name, column in columns_of(table).items():
        own = column.take(rows)
        taken[name] = Texts.of(own) if isinstance(column, Texts) else own
    return type(table)(**taken)


def optional_column(name: str, values: Sequence[Any]) -> Any:
    """None if no row has anything to say."""
    absent = _ABSENT[name]
    if {*values} <= {None, absent}:
        return None
    return Coded.of(values) if absent == "" else np.array(values, type(absent))


def is_constant(column: NDArray[Any]) -> bool:
    """Whether the column is one value repeated in place, as the store reads a constant column."""
    return len(column) > 0 and column.strides == (0,)


def join_arrays(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    if all(map(is_constant, parts)) and len({part[:1].tobytes() for part in parts}) == 1:
        return np.broadcast_to(parts[0][:1], sum(map(len, parts)))
    return np.concatenate(parts)


def _kinds(rows: Sequence[tuple[Any, ...]]) -> Kinds:
    def column(index: int) -> list[Any]:
        return [row[index] for row in rows]

    bills = {bill: json.dumps(bill) for bill in set(column(8))}
    return Kinds(
        arm=np.array(column(0), np.uint32),
        trial=np.array(column(1), np.uint32),
        choice=Coded.of(column(2)),
        answer=Coded.of(column(3)),
        scenario=Coded.of(column(4)),
        path=Coded.of(column(5)),
        status=Coded.of(column(6)),
        stop_reason=Coded.of(column(7)),
        bill=Coded.of(bills[bill] for bill in column(8)),
        model_cost=np.array(column(9), np.float64),
        model_open=np.array(column(10), np.float64),
        latency_ms=np.array(column(11), np.float64),
        check_cost=np.full(len(rows), np.nan),
        **{
            name: optional_column(name, column(at))
            for at, name in enumerate(("weight", "audited", "today", "today_path"), start=12)
        },
    )


def _join_tables(tables: Sequence[Table]) -> Table:
    joined: dict[str, Any] = {}
    for field in fields(tables[0]):
        parts = [getattr(table, field.name) for table in tables]
        if all(part is None for part in parts):
            continue
        parts = [
            _absent(field.name, table) if part is None else part
            for part, table in zip(parts, tables, strict=True)
        ]
        is_array = isinstance(parts[0], np.ndarray)
        joined[field.name] = join_arrays(parts) if is_array else parts[0].join(parts)
    return type(tables[0])(**joined)


def _absent(name: str, table: Cases | Kinds) -> Any:
    rows, value = len(table.position if isinstance(table, Cases) else table.arm), _ABSENT[name]
    return Coded([""], np.zeros(rows, np.uint32)) if value == "" else np.full(rows, value)


def _join_indices(parts: Sequence[tuple[NDArray[np.uint32], int]]) -> NDArray[np.uint32]:
    """Joins indices into tables of the given sizes, as indices into those tables joined."""
    joined = np.empty(sum(len(indices) for indices, _ in parts), np.uint32)
    offsets = accumulate((size for _, size in parts), initial=0)
    start = 0
    for (indices, _), offset in zip(parts, offsets, strict=False):
        np.add(indices, np.uint32(offset), out=joined[start : start + len(indices)])
        start += len(indices)
    return joined


def _bits(column: Coded | NDArray[Any]) -> NDArray[np.uint64]:
    values = column.codes if isinstance(column, Coded) else column
    return values.view(np.uint64) if values.dtype == np.float64 else values.astype(np.uint64)
