"""Live decisions. Those made under the same settings share a batch, across processes."""

from __future__ import annotations

import json
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from satisfice.ledger.outcome import FinishedCase, fingerprint
from satisfice.ledger.store import Store
from satisfice.ledger.writer import Parcel, store_parcel

LIVE = "live"
"""Their `job`, which keeps them from ever being the latest experiment."""


def live_batch_id(info: dict[str, Any]) -> str:
    return f"{LIVE}_{fingerprint(info):016x}"


def append_live(store: Store, batch_id: str, info: dict[str, Any], case: FinishedCase) -> None:
    find = "SELECT number, done_cases FROM batches WHERE id = ?"
    with store.transaction() as connection:
        if not connection.execute(find, (batch_id,)).fetchone():
            connection.execute(
                "INSERT INTO batches (id, job, created_at, info, planned_cases) VALUES (?,?,?,?,0)",
                (batch_id, LIVE, datetime.now(UTC).isoformat(timespec="seconds"), json.dumps(info)),
            )
        number, done = connection.execute(find, (batch_id,)).fetchone()
        connection.execute(
            "UPDATE batches SET planned_cases = ?1, done_cases = ?1 WHERE number = ?2",
            (done + 1, number),
        )
        store_parcel(connection, number, Parcel.of([replace(case, position=done)]))
