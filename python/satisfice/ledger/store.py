"""The store: batches, and the outcomes and traces that they hold."""

from __future__ import annotations

import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from satisfice.inputs.errors import InputError, did_you_mean, quote
from satisfice.ledger import database
from satisfice.ledger.database import StoreError, execute
from satisfice.ledger.traces import CaseTrace, decode_traces

if TYPE_CHECKING:
    from satisfice.ledger.block import Block

BLOCK_DECISIONS = 65_536
_BATCH_COLUMNS = "number, id, job, created_at, info, planned_cases, done_cases, cash, stopped"


@dataclass(frozen=True, slots=True)
class Batch:
    """One run or import, as it stood when it was read."""

    number: int
    id: str
    job: str
    """`evidence` or `routing`."""
    created_at: str
    info: dict[str, Any]
    """All that the job needs to score the batch, and to resume it."""
    planned_cases: int
    done_cases: int
    cash: float
    """Really paid, with calls of unknown cost counted at their reservation."""
    stopped: str | None
    """Why the last run ended early, where it could say."""

    @property
    def finished(self) -> bool:
        return self.done_cases >= self.planned_cases


class Store:
    """One SQLite file, or memory where `path` is None. Threads may share it.

    The file is opened on first use, and again after `close`.
    """

    def __init__(self, path: Path | str | None) -> None:
        self.path = None if path is None else database.locate(path).absolute()
        self.note: str | None = None
        if path is not None and self.path != Path(path).absolute():
            self.note = f"{path} belongs to another program, so results are kept in {self.path}."
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()
        self._widest: dict[tuple[int, int], int] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            if self.path and self._connection:
                self._connection.close()
                self._connection = None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of it is written, or none."""
        with self._connected() as connection:
            execute(connection, "BEGIN IMMEDIATE")
            try:
                yield connection
                execute(connection, "COMMIT")
            except BaseException:
                with suppress(sqlite3.Error):
                    connection.rollback()
                raise

    def query(self, sql: str, *values: Any) -> list[Any]:
        if self.path and not self.path.exists():
            return []
        with self._connected() as connection:
            return execute(connection, sql, values).fetchall()

    def create(
        self, job: str, info: Mapping[str, Any], planned_cases: int, blocks: Iterable[Block] = ()
    ) -> Batch:
        """A new batch. With `blocks`, it is stored together with all of them or not at all."""
        from satisfice.ledger.encoding import encode_block

        now = datetime.now(UTC)
        batch_id = f"b_{now:%Y%m%d%H%M%S}_{os.urandom(3).hex()}"
        with self.transaction() as connection:
            number = connection.execute(
                "INSERT INTO batches (id, job, created_at, info, planned_cases) VALUES (?,?,?,?,?)",
                (batch_id, job, now.isoformat(timespec="seconds"), json.dumps(info), planned_cases),
            ).lastrowid
            for block in blocks:
                connection.execute(
                    "INSERT INTO blocks (batch, folded, decisions, data) VALUES (?, 1, ?, ?)",
                    (number, block.n_decisions, encode_block(block)),
                )
                connection.execute(
                    "UPDATE batches SET done_cases = done_cases + ? WHERE number = ?",
                    (block.n_cases, number),
                )
        return self.batch(batch_id, job)

    def batches(self, job: str, newest: int = -1) -> list[Batch]:
        """Newest first."""
        sql = f"SELECT {_BATCH_COLUMNS} FROM batches WHERE job = ? ORDER BY number DESC LIMIT ?"
        return [_batch(row) for row in self.query(sql, job, newest)]

    def batch(self, name: str | None, job: str) -> Batch:
        """The batch with this id; the newest for None or `latest`."""
        if name is None or name == "latest":
            for batch in self.batches(job, newest=1):
                return batch
            command = "experiment" if job == "evidence" else "route run"
            raise InputError(f"{self.path} holds no results yet. Run `satisfice {command}` first.")
        sql = f"SELECT {_BATCH_COLUMNS} FROM batches WHERE job = ? AND id = ?"
        for row in self.query(sql, job, name) if name.isascii() else []:
            return _batch(row)
        known = [row[0] for row in self.query("SELECT id FROM batches WHERE job = ?", job)]
        raise InputError(f"{self.path} holds no batch {quote(name)}.{did_you_mean(name, known)}")

    def read(self, batch: Batch) -> Block:
        """All of the batch's outcomes, as of one moment."""
        from satisfice.ledger.block import Block

        return Block.join(self.blocks(batch))

    def blocks(self, batch: Batch) -> list[Block]:
        """The batch's outcomes as they are stored, oldest first."""
        from satisfice.ledger.encoding import decode_block

        # Sorted here, as ORDER BY would copy every blob through SQLite's sorter.
        rows = self.query("SELECT number, data FROM blocks WHERE batch = ?", batch.number)
        return [decode_block(data) for _, data in sorted(rows, key=lambda row: row[0])]

    def traces(self, batch: Batch, positions: Sequence[int]) -> Iterator[CaseTrace | None]:
        """Each position's trace, or None in an imported batch. Fastest with positions in order."""
        near: dict[int, CaseTrace] = {}
        for position in positions:
            if position not in near:
                near = self.traces_near(batch, position)
            yield near.get(position)

    def traces_near(self, batch: Batch, position: int) -> dict[int, CaseTrace]:
        """By position: this case's trace, and those that are stored with it."""
        # Without a bound on `last`, each look-up would scan the index to its end.
        if (state := (batch.number, batch.done_cases)) not in self._widest:
            sql = "SELECT coalesce(max(last - first), 0) FROM traces WHERE batch = ?"
            self._widest[state] = self.query(sql, batch.number)[0][0]
        sql = "SELECT data FROM traces WHERE batch = ?1 AND last BETWEEN ?2 AND ?3 AND first <= ?2"
        near: dict[int, CaseTrace] = {}
        for (data,) in self.query(sql, batch.number, position, position + self._widest[state]):
            near |= decode_traces(data)
        return near

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                if self._connection is None:
                    if self.path:
                        self.path.parent.mkdir(parents=True, exist_ok=True)
                    self._connection = database.connect(self.path)
            except (sqlite3.DatabaseError, OSError) as error:
                raise InputError(
                    f"{self.path} cannot be opened ({error}). Check its folder, or set db_path."
                ) from None
            try:
                yield self._connection
            except sqlite3.DatabaseError as error:
                raise StoreError(f"{self.path}: {error}.") from None


def _batch(row: Sequence[Any]) -> Batch:
    number, batch_id, job, created_at, info, *progress = row
    return Batch(number, batch_id, job, created_at, json.loads(info), *progress)
