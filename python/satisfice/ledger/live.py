"""Live decisions. Those made under the same settings share a batch, across processes."""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from satisfice.inputs.errors import InputError
from satisfice.ledger.outcome import FinishedCase, fingerprint
from satisfice.ledger.store import Batch, Store, insert_batch
from satisfice.ledger.writer import Parcel, store_parcel

LIVE = "live"
"""Their `job`, which keeps them from ever being the latest experiment."""


def live_batch_id(info: dict[str, Any]) -> str:
    return f"{LIVE}_{fingerprint(info):016x}"


def live_batch(store: Store, name: str | None) -> Batch | None:
    """The batch with this id, or the one begun last for `live`; None if `name` is neither."""
    if name == LIVE and not store.ids(LIVE):
        raise InputError(f"{store.path} holds no live decisions. satisfice.decide() saves them.")
    if name is None or name.partition("_")[0] != LIVE:
        return None
    return store.batch(None if name == LIVE else name, LIVE)


def append_live(store: Store, batch_id: str, info: dict[str, Any], case: FinishedCase) -> None:
    find = "SELECT number, done_cases FROM batches WHERE id = ?"
    with store.transaction() as connection:
        if not connection.execute(find, (batch_id,)).fetchone():
            insert_batch(connection, batch_id, LIVE, info, 0, datetime.now(UTC))
        number, done = connection.execute(find, (batch_id,)).fetchone()
        connection.execute(
            "UPDATE batches SET planned_cases = ?1, done_cases = ?1 WHERE number = ?2",
            (done + 1, number),
        )
        store_parcel(connection, number, Parcel.of([replace(case, position=done)]))
