"""A source that is a query on any database that SQLAlchemy speaks to."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satisfice.connectors._subject import ConnectorError, values_of
from satisfice.inputs.errors import InputError
from satisfice.inputs.validation import whole_number

if TYPE_CHECKING:
    from sqlalchemy import Engine

Rows = list[dict[str, Any]] | None


def sql(url: str, query: str, *, max_rows: int = 100) -> Callable[[Mapping[str, Any]], Rows]:
    """Makes a connector that gives each row of a query as a payload, or None if there is none.

    It needs the extra `sql`. Nothing is committed.

    Args:
        url: The database, as SQLAlchemy names it.
        query: Its SQL. Each `:name` is bound to the subject's value, so no case changes the text.
        max_rows: More rows than this make the source unavailable.

    Example:
        >>> import sqlite3
        >>> shop = sqlite3.connect("shop.db")
        >>> _ = shop.execute("CREATE TABLE orders AS SELECT 7 AS id, 'delivered' AS status")
        >>> shop.close()
        >>> orders = sql("sqlite:///shop.db", "SELECT status FROM orders WHERE id = :order_id")
        >>> orders({"order_id": 7}), orders({"order_id": 8})
        ([{'status': 'delivered'}], None)
    """
    try:
        import sqlalchemy
    except ImportError:
        raise InputError('connectors.sql needs SQLAlchemy. Install "satisfice[sql]".') from None
    try:
        _engine(url)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise InputError(
            "connectors.sql: the address names no known database. Write it like sqlite:///shop.db."
        ) from None
    except ImportError as error:
        raise InputError(f"connectors.sql: install the database's driver ({error}).") from None
    names = tuple(sqlalchemy.text(query).compile().params)
    for name in names:
        if f"':{name}'" in query:
            raise InputError(f"connectors.sql: write :{name} without quotes; its value is bound.")
    return _Query(url, query, names, whole_number(max_rows, "max_rows", 1, 1_000_000))


@dataclass(frozen=True, slots=True)
class _Query:
    url: str = field(repr=False)
    query: str
    names: tuple[str, ...]
    max_rows: int

    def __call__(self, subject: Mapping[str, Any]) -> Rows:
        import sqlalchemy

        values, engine = values_of(subject, self.names), _engine(self.url)
        file = engine.url.database if engine.name == "sqlite" else None
        if file and not file.startswith((":memory:", "file:")) and not Path(file).is_file():
            raise ConnectorError(f"there is no database at {file}.")  # SQLite would make one.
        try:
            with engine.connect() as connection:
                streaming = connection.execution_options(stream_results=True)
                with streaming.execute(sqlalchemy.text(self.query), values) as result:
                    rows = result.mappings().fetchmany(self.max_rows + 1)
        except sqlalchemy.exc.SQLAlchemyError as error:
            raise ConnectorError(f"the query failed: {getattr(error, 'orig', error)}") from None
        if len(rows) > self.max_rows:
            raise ConnectorError(f"the query gave over {self.max_rows:,} rows. Raise max_rows.")
        return [dict(row) for row in rows] or None


_engines: dict[str, Engine] = {}
_inherited: list[Engine] = []


def _engine(url: str) -> Engine:
    """One pool for each database and process. It is kept here, so that a connector pickles."""
    import sqlalchemy

    return _engines.get(url) or _engines.setdefault(
        url, sqlalchemy.create_engine(url, hide_parameters=True, pool_pre_ping=True)
    )


def _close_idle_connections() -> None:
    for engine in list(_engines.values()):
        engine.dispose()


def _forget_engines() -> None:
    """Another thread may have connected meanwhile. Closing that here would end it for both."""
    _inherited.extend(_engines.values())
    _engines.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_idle_connections, after_in_child=_forget_engines)
