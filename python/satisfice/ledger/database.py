"""The SQLite file: telling ours from another program's, its migrations, and waiting for it."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from satisfice.inputs.errors import InputError

APPLICATION_ID = int.from_bytes(b"SFCE", "big")
MAX_WAIT_SECONDS = 3600

# Append only: the format version is the count of migrations applied.
MIGRATIONS: tuple[tuple[str, tuple[str, ...]], ...] = (
    (
        "batches, blocks, traces and paid calls",
        (
            """CREATE TABLE batches (
                number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,
                job TEXT NOT NULL, created_at TEXT NOT NULL, info TEXT NOT NULL,
                planned_cases INTEGER NOT NULL, done_cases INTEGER NOT NULL DEFAULT 0,
                cash REAL NOT NULL DEFAULT 0, stopped TEXT, writer TEXT)""",
            """CREATE TABLE blocks (
                number INTEGER PRIMARY KEY AUTOINCREMENT, batch INTEGER NOT NULL,
                folded INTEGER NOT NULL, decisions INTEGER NOT NULL, data BLOB NOT NULL)""",
            "CREATE INDEX blocks_by_batch ON blocks (batch, folded, decisions)",
            """CREATE TABLE traces (
                batch INTEGER NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
                data BLOB NOT NULL)""",
            "CREATE INDEX traces_by_position ON traces (batch, last, first)",
            """CREATE TABLE paid_calls (
                batch INTEGER NOT NULL, position INTEGER NOT NULL, call TEXT NOT NULL,
                reply TEXT NOT NULL, PRIMARY KEY (batch, position, call)) WITHOUT ROWID""",
        ),
    ),
)


class StoreError(OSError):
    """The store could not be read or written. What it already holds is safe."""


def locate(db_path: Path | str) -> Path:
    """`db_path`, or `satisfice.db` beside it where it holds another program's data."""
    path = Path(db_path)
    if not _is_foreign(path):
        return path
    beside = path.with_name("satisfice.db")
    if _is_foreign(beside):
        raise InputError(
            f"{beside} is not a Satisfice store, so it is left untouched. "
            "Move it, or set db_path to another folder."
        )
    return beside


def connect(path: Path | None) -> sqlite3.Connection:
    """A connection to a store of the current format, which is made or migrated if need be."""
    connection = sqlite3.connect(
        path or ":memory:", timeout=0.25, isolation_level=None, check_same_thread=False
    )
    try:
        if _version(connection, path) < len(MIGRATIONS):
            _migrate(connection, path)
        # In WAL mode this still survives any crash of the process, without a sync for each call.
        execute(connection, "PRAGMA synchronous = NORMAL")
    except BaseException:
        connection.close()
        raise
    return connection


def execute(connection: sqlite3.Connection, sql: str, values: Sequence[Any] = ()) -> sqlite3.Cursor:
    """Waits while another process holds the file; in short spells, so that Ctrl-C is heard."""
    give_up = time.monotonic() + MAX_WAIT_SECONDS
    while True:
        try:
            return connection.execute(sql, values)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.02)


def _version(connection: sqlite3.Connection, path: Path | None) -> int:
    version: int = execute(connection, "PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise InputError(
            f"{path} has format {version}, and this release reads up to {len(MIGRATIONS)}. "
            "Upgrade Satisfice."
        )
    return version


def _migrate(connection: sqlite3.Connection, path: Path | None) -> None:
    execute(connection, f"PRAGMA application_id = {APPLICATION_ID}")
    execute(connection, "PRAGMA journal_mode = WAL")
    execute(connection, "BEGIN IMMEDIATE")
    # Read again under the lock: another process may have migrated the file meanwhile.
    for _name, statements in MIGRATIONS[_version(connection, path) :]:
        for statement in statements:
            connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    execute(connection, "COMMIT")


def _is_foreign(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        address = f"{path.resolve().as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True, timeout=0.25)) as connection:
            owner, tables = execute(
                connection,
                "SELECT application_id, (SELECT count(*) FROM sqlite_master) "
                "FROM pragma_application_id",
            ).fetchone()
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_NOTADB
    return bool(owner != APPLICATION_ID and (owner or tables))
