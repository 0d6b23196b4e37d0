"""Adds to one batch while it runs, so that whatever is finished or paid for survives a kill."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from satisfice.ledger.block import Block, BlockBuilder
from satisfice.ledger.checksums import DamagedError, decode_reply, encode_reply
from satisfice.ledger.database import StoreError
from satisfice.ledger.encoding import decode_block, encode_block
from satisfice.ledger.outcome import FinishedCase
from satisfice.ledger.removal import remove_cases
from satisfice.ledger.store import BLOCK_DECISIONS, Batch, Store
from satisfice.ledger.traces import TraceBuilder

MAX_TAIL_BLOCKS = 256

PaidCall = tuple[int, str, str]
"""The case's position, the call's key within the case, and its reply as JSON."""


@dataclass(frozen=True, slots=True)
class PackedResults:
    """Finished cases, packed by whoever decided them, so that the one writer has little to do."""

    positions: list[int]
    decisions: int
    block: bytes
    traces: bytes

    @classmethod
    def of(cls, finished: Sequence[FinishedCase]) -> PackedResults:
        packer = Packer()
        packer.add(finished)
        return packer.packed()


class Packer:
    """Makes `PackedResults` of cases that come a few at a time."""

    def __init__(self) -> None:
        self._block, self._traces = BlockBuilder(), TraceBuilder()

    def add(self, finished: Sequence[FinishedCase]) -> None:
        self._block.add(finished)
        self._traces.add(finished)

    def packed(self) -> PackedResults:
        block = self._block.block()
        positions, traces = block.cases.position.tolist(), self._traces.encoded()
        return PackedResults(positions, block.n_decisions, encode_block(block), traces)


class BatchWriter:
    """The batch's only writer. A later one takes over, and this one's next write fails."""

    def __init__(self, store: Store, batch: Batch) -> None:
        self._store = store
        self._batch = batch
        self._token = os.urandom(8).hex()
        with store.transaction() as connection:
            connection.execute(
                "UPDATE batches SET writer = ?, stopped = NULL WHERE number = ?",
                (self._token, batch.number),
            )

    def append(self, packed: PackedResults) -> None:
        """Stores finished cases, and forgets the paid calls that their outcomes now account for."""
        with self._writing("done_cases = done_cases + ?", len(packed.positions)) as connection:
            store_packed(connection, self._batch.number, packed)

    def record_payments(self, calls: Sequence[PaidCall], cash: float) -> None:
        if not calls:  # In one statement, since each waits its turn behind a busy agent's thread.
            self._require_mine(self._store.change(*self._update("cash = ?", cash)))
            return
        with self._writing("cash = ?", cash) as connection:
            self._journal(connection, calls)

    def reopen(
        self, positions: Sequence[int], calls: Sequence[PaidCall], *, forget: Sequence[PaidCall]
    ) -> None:
        """Makes finished cases unfinished and changes the journal, all in one transaction."""
        with self._writing("done_cases = done_cases - ?", len(positions)) as connection:
            remove_cases(connection, self._batch.number, positions)
            connection.executemany(
                "DELETE FROM paid_calls WHERE batch = ? AND position = ? AND call = ?",
                [(self._batch.number, position, key) for position, key, _ in forget],
            )
            self._journal(connection, calls)

    def paid_calls(self) -> list[PaidCall]:
        return read_journal(self._store, self._batch)

    def close(self, stopped: str | None) -> None:
        text = stopped and stopped.encode(errors="backslashreplace").decode()
        with self._writing("stopped = ?", text) as connection:
            _fold(connection, self._batch.number)

    def _journal(self, connection: sqlite3.Connection, calls: Sequence[PaidCall]) -> None:
        connection.executemany(
            "INSERT OR REPLACE INTO paid_calls VALUES (?, ?, ?, ?)",
            [(self._batch.number, *call[:2], encode_reply(*call)) for call in calls],
        )

    @contextmanager
    def _writing(self, change: str, value: object) -> Iterator[sqlite3.Connection]:
        with self._store.transaction() as connection:
            self._require_mine(connection.execute(*self._update(change, value)).rowcount)
            yield connection

    def _update(self, change: str, value: object) -> tuple[str, tuple[object, ...]]:
        sql = f"UPDATE batches SET {change} WHERE number = ? AND writer = ?"
        return sql, (value, self._batch.number, self._token)

    def _require_mine(self, rows_changed: int) -> None:
        if not rows_changed:
            raise StoreError(f"Another process has resumed {self._batch.id}.")


def read_journal(store: Store, batch: Batch) -> list[PaidCall]:
    """The calls that were paid for in cases that are not finished, but for damaged ones."""
    rows = store.query("SELECT position, call, reply FROM paid_calls WHERE batch = ?", batch.number)
    replies = ((row, decode_reply(*row)) for row in rows)
    return [(row[0], row[1], reply) for row, reply in replies if reply is not None]


def store_packed(connection: sqlite3.Connection, number: int, packed: PackedResults) -> None:
    span = min(packed.positions), max(packed.positions)
    connection.execute(
        "INSERT INTO blocks (batch, folded, decisions, data) VALUES (?, 0, ?, ?)",
        (number, packed.decisions, packed.block),
    )
    connection.execute("INSERT INTO traces VALUES (?, ?, ?, ?)", (number, *span, packed.traces))
    sql = "SELECT DISTINCT position FROM paid_calls WHERE batch = ? AND position BETWEEN ? AND ?"
    if paid := {position for (position,) in connection.execute(sql, (number, *span))}:
        connection.executemany(
            "DELETE FROM paid_calls WHERE batch = ? AND position = ?",
            [(number, position) for position in paid.intersection(packed.positions)],
        )
    blocks, decisions = connection.execute(
        "SELECT count(*), sum(decisions) FROM blocks WHERE batch = ? AND folded = 0",
        (number,),
    ).fetchone()
    if blocks >= MAX_TAIL_BLOCKS or decisions >= BLOCK_DECISIONS:
        _fold(connection, number)


def _fold(connection: sqlite3.Connection, number: int) -> None:
    """Joins the small blocks at the tail into one, which is far quicker to read."""
    tail = "FROM blocks WHERE batch = ? AND folded = 0"
    blocks = []
    for row, data in sorted(connection.execute(f"SELECT number, data {tail}", (number,))):
        try:
            blocks.append(decode_block(data))
        except DamagedError:  # Set aside for readers to report, so that later cases are saved.
            connection.execute("UPDATE blocks SET folded = 1 WHERE number = ?", (row,))
    if blocks:
        block = Block.join(blocks).compacted()
        connection.execute(f"DELETE {tail}", (number,))
        connection.execute(
            "INSERT INTO blocks (batch, folded, decisions, data) VALUES (?, 1, ?, ?)",
            (number, block.n_decisions, encode_block(block)),
        )
