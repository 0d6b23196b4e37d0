"""The store: batches, and the outcomes and traces that they hold."""

from __future__ import annotations

import json
import os
import sqlite3
import threading
import warnings
import weakref
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from satisfice.inputs.errors import InputError, did_you_mean, quote
from satisfice.ledger import database
from satisfice.ledger.checksums import DamagedError
from satisfice.ledger.database import StoreError, execute
from satisfice.ledger.traces import CaseTrace, decode_traces

if TYPE_CHECKING:
    from satisfice.ledger.block import Block

BLOCK_DECISIONS = 65_536
_BATCH_COLUMNS = (
    "number, id, job, created_at, CAST(info AS BLOB), info_checksum, "
    "planned_cases, done_cases, cash, stopped"
)
_READERS = {
    "evidence": "a batch of an experiment or an import. Read it with `satisfice evaluate {}`",
    "routing": "a routing run. Read it with `satisfice route summary {}`",
    "live": "a batch of live decisions. Read it with `satisfice evaluate {}`",
}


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
    """The store of batches: one SQLite file, or memory where `path` is None. Threads may share it.

    The file is opened on first use, and again after `close` or a fork.
    """

    def __init__(self, path: Path | str | None) -> None:
        self.path = None if path is None else database.locate(path).absolute()
        self.note: str | None = None
        if path is not None and self.path != Path(path).absolute():
            self.note = f"{path} belongs to another program, so results are kept in {self.path}."
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()
        self._widest: dict[tuple[int, int], int] = {}
        if self.path:
            with _registering:
                _on_disk.add(self)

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

    def change(self, sql: str, values: Sequence[Any]) -> int:
        """One statement as a transaction of its own. Gives the number of rows that it changed."""
        with self._connected() as connection:
            return execute(connection, sql, values).rowcount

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
            number = insert_batch(connection, batch_id, job, info, planned_cases, now)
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

    def batches(self, job: str) -> list[Batch]:
        """Newest first. One whose settings are damaged is left out, with a warning."""
        sql = f"SELECT {_BATCH_COLUMNS} FROM batches WHERE job = ? ORDER BY number DESC"
        found = []
        for row in self.query(sql, job):
            try:
                found.append(self._batch(row))
            except StoreError as error:
                warnings.warn(str(error), RuntimeWarning, stacklevel=2)
        return found

    def ids(self, job: str) -> list[str]:
        """Newest first."""
        sql = "SELECT id FROM batches WHERE job = ? ORDER BY number DESC"
        return [row[0] for row in self.query(sql, job)]

    def batch(self, name: str | None, job: str) -> Batch:
        """The batch with this id; the newest for None or `latest`."""
        if name is None or name == "latest":
            sql = f"SELECT {_BATCH_COLUMNS} FROM batches WHERE job = ? ORDER BY number DESC LIMIT 1"
            for row in self.query(sql, job):
                return self._batch(row)
            command = "experiment" if job == "evidence" else "route run"
            raise InputError(f"{self.path} holds no results yet. Run `satisfice {command}` first.")
        sql = f"SELECT {_BATCH_COLUMNS} FROM batches WHERE job = ? AND id = ?"
        for row in self.query(sql, job, name) if name.isascii() else []:
            return self._batch(row)
        self.refuse_other_job(name, job)
        near = did_you_mean(name, self.ids(job))
        raise InputError(f"{self.path} holds no batch {quote(name)}.{near}")

    def refuse_other_job(self, name: str, job: str) -> None:
        """Where `name` is the id of another job's batch, says which command reads it."""
        sql = "SELECT job FROM batches WHERE job != ? AND id = ?"
        for (other,) in self.query(sql, job, name) if name.isascii() else []:
            if other in _READERS:
                raise InputError(f"{name} is {_READERS[other].format(name)}.")

    def read(self, batch: Batch) -> Block:
        """All of the batch's outcomes, as of one moment."""
        from satisfice.ledger.block import Block

        return Block.join(self.blocks(batch))

    def blocks(self, batch: Batch) -> list[Block]:
        """The batch's outcomes as they are stored, oldest first."""
        return list(self.each_block(batch))

    def each_block(self, batch: Batch) -> Iterator[Block]:
        """The same, each decoded only when it is asked for."""
        from satisfice.ledger.encoding import decode_block

        # One statement, so that the count and the blocks are of one moment.
        sql = (
            "SELECT blocks.number, CAST(data AS BLOB), done_cases FROM batches "
            "LEFT JOIN blocks ON batch = batches.number WHERE batches.number = ?"
        )
        with self._reading(batch.id):
            # Sorted here, as ORDER BY would copy every blob through SQLite's sorter.
            rows = sorted(self.query(sql, batch.number), key=lambda row: row[0])
            cases = 0
            for number, data, _ in rows:
                if number is not None:
                    block = decode_block(data or b"")
                    cases += block.n_cases
                    yield block
            if rows and cases != rows[0][2]:
                raise DamagedError("its blocks do not hold the cases that it counts")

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
        sql = (
            "SELECT CAST(data AS BLOB) FROM traces "
            "WHERE batch = ? AND first <= ? AND last BETWEEN ? AND ?"
        )
        near: dict[int, CaseTrace] = {}
        furthest = position + self._widest[state]
        with self._reading(batch.id):
            for (data,) in self.query(sql, batch.number, position, position, furthest):
                near |= decode_traces(data)
        return near

    def _batch(self, row: Sequence[Any]) -> Batch:
        number, batch_id, job, created_at, info, checksum, *progress = row
        with self._reading(batch_id):
            with suppress(ValueError):
                if checksum in (None, zlib.crc32(info)):
                    return Batch(number, batch_id, job, created_at, json.loads(info), *progress)
            raise DamagedError("its settings fail their checksum")

    @contextmanager
    def _reading(self, batch_id: str) -> Iterator[None]:
        try:
            yield
        except (DamagedError, _MalformedError) as error:
            cause = error if isinstance(error, DamagedError) else "SQLite finds it malformed"
            raise StoreError(
                f"{self.path}: batch {batch_id} is damaged ({cause}). "
                "Restore the file from a copy, or run the batch again."
            ) from None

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
                if database.code_of(error) == sqlite3.SQLITE_READONLY:
                    raise InputError(
                        f"{self.path} cannot be written. Check its permissions, or set db_path."
                    ) from None
                corrupt = database.code_of(error) == sqlite3.SQLITE_CORRUPT
                kind = _MalformedError if corrupt else StoreError
                raise kind(f"{self.path}: {error}.") from None


class _MalformedError(StoreError):
    """The damage is to SQLite's own pages."""


def insert_batch(
    connection: sqlite3.Connection,
    batch_id: str,
    job: str,
    info: Mapping[str, Any],
    planned_cases: int,
    now: datetime,
) -> int | None:
    """Adds a batch with no outcomes yet, and gives its number."""
    text, created_at = json.dumps(info), now.isoformat(timespec="seconds")
    return connection.execute(
        "INSERT INTO batches (id, job, created_at, info, info_checksum, planned_cases) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        (batch_id, job, created_at, text, zlib.crc32(text.encode()), planned_cases),
    ).lastrowid


_on_disk: weakref.WeakSet[Store] = weakref.WeakSet()
_registering = threading.RLock()
_held_for_fork: list[Store] = []


def _close_for_fork() -> None:
    """SQLite in a child would count on the parent's file locks, even for a new connection.

    The child's writes could then go to a log that the parent has deleted.
    """
    _registering.acquire()
    for store in list(_on_disk):
        store._lock.acquire()
        _held_for_fork.append(store)
        if store._connection and not store._connection.in_transaction:
            store.close()


def _release_after_fork() -> None:
    while _held_for_fork:
        _held_for_fork.pop()._lock.release()
    _registering.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_close_for_fork,
        after_in_parent=_release_after_fork,
        after_in_child=_release_after_fork,
    )
