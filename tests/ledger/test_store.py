import json
import math
import sqlite3
from contextlib import closing
from random import Random

import pytest
from satisfice import InputError
from satisfice.ledger import database, writer
from satisfice.ledger.database import StoreError
from satisfice.ledger.outcome import CaseFacts, Charge, FinishedCase, Outcome, parse_bill
from satisfice.ledger.store import Store
from satisfice.ledger.writer import BatchWriter, PackedResults

TEXTS = ["", "a", "=1+1", "\ud83d", "naïve\u2028", "'; DROP TABLE blocks; --", "\0", "長" * 300]


def any_case(rng, position):
    def outcome(arm):
        bill = (Charge("p", rng.choice(TEXTS), rng.choice([None, 7]), 0, 0, 2**40, None, 0.1),)
        return Outcome(
            arm, 0, rng.choice(TEXTS), rng.choice(TEXTS), "completed", rng.choice(TEXTS),
            bill * rng.randrange(3), rng.choice([0.0, rng.random()]), rng.choice([0.0, math.inf]),
            1.5, 0.25, (rng.choice(TEXTS), arm),
        )  # fmt: skip

    facts = CaseFacts(
        f"{rng.choice(TEXTS)}{position}", rng.choice(TEXTS), rng.choice(TEXTS),
        rng.choice([1.0, rng.random()]), rng.choice(TEXTS), rng.getrandbits(64),
    )  # fmt: skip
    return FinishedCase(position, facts, [outcome(0), outcome(1)], [position])


def read_back(store, batch):
    block = store.read(batch)
    cases, kinds, found = block.cases, block.kinds, {}
    ids, clusters = list(cases.case_id), list(cases.cluster)
    for row, k, wall_ms in zip(block.case, block.kind, block.wall_ms, strict=True):
        position = int(cases.position[row])
        stored = store.traces_near(batch, position)[position]
        facts = CaseFacts(ids[row], kinds.answer[k], kinds.scenario[k], cases.stake[row],
                          clusters[row], cases.fingerprint[row])  # fmt: skip
        found.setdefault(position, FinishedCase(position, facts, [], stored.detail))
        found[position].outcomes.append(
            Outcome(
                kinds.arm[k], kinds.trial[k], kinds.choice[k], kinds.path[k], kinds.status[k],
                kinds.stop_reason[k], tuple(parse_bill(kinds.bill[k])), kinds.model_cost[k],
                kinds.model_open[k], kinds.latency_ms[k], wall_ms,
                tuple(stored.traces[kinds.arm[k]]),
            )
        )  # fmt: skip
    return [found[position] for position in sorted(found)]


@pytest.mark.parametrize("seed", range(12))
def test_cases_read_back_whole_however_they_arrive_and_are_folded(seed, monkeypatch):
    rng = Random(seed)
    monkeypatch.setattr(writer, "MAX_TAIL_BLOCKS", rng.choice([2, 5, 1000]))
    cases = [any_case(rng, position) for position in range(rng.randrange(1, 120))]
    waiting = sorted(cases, key=lambda case: case.position + rng.random() * seed**2)
    with Store("store.db") as store:
        batch = store.create("evidence", {}, len(cases))
        pen = BatchWriter(store, batch)
        while waiting:
            size = rng.randrange(1, 12)
            pen.append(PackedResults.of(waiting[:size]))
            del waiting[:size]
        if seed % 2:
            pen.close(None)
    with Store("store.db") as store:
        batch = store.batch(None, "evidence")
        assert batch.finished
        assert read_back(store, batch) == cases


def test_a_batch_that_was_resumed_elsewhere_takes_no_more_from_its_first_writer():
    with Store("store.db") as store:
        batch = store.create("evidence", {}, 2)
        first, second = BatchWriter(store, batch), BatchWriter(store, batch)
        packed = PackedResults.of([any_case(Random(0), 0)])
        second.append(packed)
        with pytest.raises(StoreError, match="Another process has resumed"):
            first.append(packed)
        assert store.batch(batch.id, "evidence").done_cases == store.read(batch).n_cases == 1


def test_a_later_migration_is_applied_once_and_an_earlier_release_then_refuses(monkeypatch):
    with Store("store.db") as store:
        store.create("evidence", {"kept": True}, 1)
    with monkeypatch.context() as later:
        added = ("notes", ("ALTER TABLE batches ADD COLUMN note TEXT",))
        later.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, added))
        for _ in range(2):
            with Store("store.db") as store:
                assert store.query("SELECT info, note FROM batches") == [
                    (json.dumps({"kept": True}), None)
                ]
    with pytest.raises(InputError, match="Upgrade Satisfice"):
        Store("store.db").batches("evidence")
    with closing(sqlite3.connect("store.db")) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
