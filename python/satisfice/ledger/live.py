"""Live decisions. Those made under the same settings share a batch, across processes."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from satisfice.inputs.errors import InputError
from satisfice.ledger.block import Block, take_rows
from satisfice.ledger.columns import Coded
from satisfice.ledger.cost_model import merged
from satisfice.ledger.info import EvidenceInfo, arm_name
from satisfice.ledger.outcome import FinishedCase, fingerprint
from satisfice.ledger.removal import whole_prefix
from satisfice.ledger.store import Batch, Store, insert_batch
from satisfice.ledger.writer import PackedResults, store_packed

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


@dataclass(frozen=True, slots=True)
class LiveHistory(Batch):
    """All the live decisions of one domain, as one batch under the newest prices."""

    parts: tuple[tuple[Batch, int], ...]
    """The stored batches, oldest first, each with its arm here."""


def live_history(store: Store, name: str | None) -> Batch | None:
    """As `live_batch`; but `live` takes in every batch with the newest one's domain and labels."""
    newest = live_batch(store, name)
    if newest is None or name != LIVE:
        return newest
    info = EvidenceInfo.from_dict(newest.info)
    batches = [
        batch
        for batch in reversed(store.batches(LIVE))
        if batch.info["domain"] == info.domain
        and {*batch.info["tariff"]["labels"]} == {*info.tariff.labels}
    ]
    each = [EvidenceInfo.from_dict(batch.info) for batch in batches]
    made_by = [(one.strategies[0], one.model_of(one.strategies[0])) for one in each]
    several = len({model for _, model in made_by}) > 1
    arms = Coded.of(arm_name(name, model) if several else name for name, model in made_by)
    cost_model = info.tariff
    for one in reversed(each):
        cost_model = merged(cost_model, one.tariff)
    done = sum(batch.done_cases for batch in batches)
    whole = replace(
        newest, planned_cases=done, done_cases=done,
        info=replace(info, strategies=arms.values, tariff=cost_model, reference=None).to_dict(),
    )  # fmt: skip
    parts = tuple(zip(batches, arms.codes.tolist(), strict=True))
    return LiveHistory(**{f.name: getattr(whole, f.name) for f in fields(Batch)}, parts=parts)


def read_answered(store: Store, batch: Batch) -> Block:
    """A batch's outcomes. Live ones get the answers that have arrived since."""
    if not batch.finished and (sequential := batch.info.get("sequential")):
        return whole_prefix(store.read(batch), sequential["looks"])
    if batch.job != LIVE:
        return store.read(batch)
    blocks, start = [], 0
    for part, arm in batch.parts if isinstance(batch, LiveHistory) else [(batch, 0)]:
        block = store.read(part)
        kinds = replace(block.kinds, arm=np.full(len(block.kinds.arm), arm, np.uint32))
        cases = replace(block.cases, position=block.cases.position + np.uint32(start))
        blocks.append(replace(block, cases=cases, kinds=kinds))
        start += block.n_cases
    block, answers = Block.join(blocks), saved_answers(store, batch.info["domain"])
    labels = set(batch.info["tariff"]["labels"])
    found = Coded.of(a if (a := answers.get(i, "")) in labels else "" for i in block.cases.case_id)
    kinds = replace(take_rows(block.kinds, block.kind), answer=found.take(block.case))
    if kinds.audited is not None:
        # An audit speaks for the cases that were decided alike.
        kinds = replace(kinds, today=kinds.choice, today_path=kinds.path)
    return replace(block, kinds=kinds, kind=np.arange(block.n_decisions, dtype=np.uint32))


def saved_answers(store: Store, domain: str) -> dict[str, str]:
    rows = store.query("SELECT case_id, answer FROM answers WHERE domain = ?", json.dumps(domain))
    return {json.loads(case_id): json.loads(answer) for case_id, answer in rows}


def save_answers(store: Store, domain: str, answers: Mapping[str, str]) -> None:
    """A later answer replaces an earlier. All are kept as JSON, which can hold any text."""
    rows = [tuple(map(json.dumps, (domain, *answer))) for answer in answers.items()]
    with store.transaction() as connection:
        connection.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)


def append_live(store: Store, batch_id: str, info: dict[str, Any], case: FinishedCase) -> None:
    find = "SELECT number, done_cases FROM batches WHERE id = ?"
    with store.transaction() as connection:
        if not connection.execute(find, (batch_id,)).fetchone():
            insert_batch(connection, batch_id, LIVE, info, 0, datetime.now(UTC))
        number, done = connection.execute(find, (batch_id,)).fetchone()
        connection.execute(
            "UPDATE batches SET planned_cases = ?, done_cases = ? WHERE number = ?",
            (done + 1, done + 1, number),
        )
        store_packed(connection, number, PackedResults.of([replace(case, position=done)]))
