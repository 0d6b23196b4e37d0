"""The SQLite file: telling ours from another program's, its migrations, and waiting for it."""

from __future__ import annotations

import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from satisfice.inputs.errors import InputError
from satisfice.ledger.checksums import DamagedError, encode_reply, with_checksum

APPLICATION_ID = int.from_bytes(b"SFCE", "big")
MAX_WAIT_SECONDS = 3600
_CANNOT_WRITE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)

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
    (
        "checksums",
        (
            "UPDATE blocks SET data = checked_block(CAST(data AS BLOB))",
            "UPDATE traces SET data = with_checksum(CAST(data AS BLOB))",
            "UPDATE paid_calls SET reply = encode_reply(position, call, reply)",
            "ALTER TABLE batches ADD COLUMN info_checksum INTEGER",
            "UPDATE batches SET info_checksum = crc32(CAST(info AS BLOB))",
        ),
    ),
    (
        "answers to live decisions",
        (
            """CREATE TABLE answers (
                domain TEXT NOT NULL, case_id TEXT NOT NULL, answer TEXT NOT NULL,
                PRIMARY KEY (domain, case_id)) WITHOUT ROWID""",
        ),
    ),
    (
        "cached replies",
        ("CREATE TABLE cached_replies (request TEXT PRIMARY KEY, reply BLOB NOT NULL)",),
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
        raise _not_ours(beside)
    return beside


def connect(path: Path | None) -> sqlite3.Connection:
    """A connection to a store of the current format, which is made or migrated if need be.

    A store that cannot be written is opened for reading, and left as it is.
    """
    if path and path.exists() and not os.access(path, os.W_OK):
        return _connect_to_read(path)
    try:
        return _prepared(_open(path or ":memory:"), path)
    except sqlite3.OperationalError as error:
        # Only trying tells whether SQLite can make its two files beside the store.
        if path and path.is_file() and code_of(error) in _CANNOT_WRITE:
            return _connect_to_read(path)
        raise


def execute(connection: sqlite3.Connection, sql: str, values: Sequence[Any] = ()) -> sqlite3.Cursor:
    """Waits while another process holds the file; in short spells, so that Ctrl-C is heard."""
    give_up = time.monotonic() + MAX_WAIT_SECONDS
    while True:
        try:
            return connection.execute(sql, values)
        except sqlite3.OperationalError as error:
            if code_of(error) != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.02)


def file_uri(path: PurePath) -> str:
    """For SQLite, which refuses the host that `as_uri` makes of a Windows share's server."""
    name = path.as_posix()
    return f"file://{'' if name.startswith('/') else '/'}{quote(os.fsencode(name), safe='/:')}"


def _open(address: Path | str, *, uri: bool = False) -> sqlite3.Connection:
    return sqlite3.connect(
        address, timeout=0.25, isolation_level=None, check_same_thread=False, uri=uri
    )


def _open_unchanged(path: Path) -> sqlite3.Connection:
    """Writes nothing, not even the files that a reader of a database in WAL mode usually makes."""
    path = path.resolve()
    address = f"{file_uri(path)}?mode=ro"
    if not Path(f"{path}-wal").exists():  # So nobody has it open, and the one file holds it all.
        return _open(f"{address}&immutable=1", uri=True)
    if Path(f"{path}-shm").exists():
        return _open(address, uri=True)
    # A log that was copied without its index. SQLite then builds the index in memory.
    system = "win32" if sys.platform == "win32" else "unix"
    connection = _open(f"{address}&vfs={system}-none", uri=True)
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def _connect_to_read(path: Path) -> sqlite3.Connection:
    with closing(_open_unchanged(path)) as stored:
        if _version(stored, path) == len(MIGRATIONS):
            return _open_unchanged(path)
        copy = _open("")  # A temporary file, which SQLite removes.
        stored.backup(copy)
    _prepared(copy, path).execute("PRAGMA query_only = ON")
    return copy


def _prepared(connection: sqlite3.Connection, path: Path | None) -> sqlite3.Connection:
    try:
        if _version(connection, path) < len(MIGRATIONS):
            _migrate(connection, path)
        # In WAL mode this still survives any crash of the process, without a sync for each call.
        execute(connection, "PRAGMA synchronous = NORMAL")
    except BaseException:
        connection.close()
        raise
    return connection


def _version(connection: sqlite3.Connection, path: Path | None) -> int:
    if _has_other_owner(connection):
        raise _not_ours(path)
    version: int = execute(connection, "PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise InputError(
            f"{path} has format {version}, and this release reads up to {len(MIGRATIONS)}. "
            "Upgrade Satisfice."
        )
    return version


def _migrate(connection: sqlite3.Connection, path: Path | None) -> None:
    connection.create_function("checked_block", 1, _checked_block)
    connection.create_function("with_checksum", 1, with_checksum)
    connection.create_function("encode_reply", 3, encode_reply)
    connection.create_function("crc32", 1, zlib.crc32)
    execute(connection, f"PRAGMA application_id = {APPLICATION_ID}")
    execute(connection, "PRAGMA journal_mode = WAL")
    execute(connection, "BEGIN IMMEDIATE")
    # Read again under the lock: another process may have migrated the file meanwhile.
    for _name, statements in MIGRATIONS[_version(connection, path) :]:
        for statement in statements:
            connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    execute(connection, "COMMIT")


def _checked_block(data: bytes) -> bytes:
    """A block that is already damaged gets no checksum to vouch for it."""
    from satisfice.ledger.encoding import decode_block, encode_block

    try:
        return encode_block(decode_block(data))
    except DamagedError:
        return data


def _is_foreign(path: Path) -> bool:
    """Where this cannot tell, `connect` still refuses to touch another program's database."""
    if not path.is_file():
        return False
    try:
        with closing(_open_unchanged(path)) as connection:
            return _has_other_owner(connection)
    except sqlite3.DatabaseError as error:
        return code_of(error) == sqlite3.SQLITE_NOTADB


def _has_other_owner(connection: sqlite3.Connection) -> bool:
    owner, *contents = execute(
        connection,
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version",
    ).fetchone()
    return bool(owner != APPLICATION_ID and (owner or any(contents)))


def _not_ours(path: Path | None) -> InputError:
    return InputError(
        f"{path} is not a Satisfice store, so it is left untouched. "
        "Move it, or set db_path to another folder."
    )


def code_of(error: sqlite3.Error) -> int:
    """SQLite's primary result code, or 0 for an error of Python's own."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
