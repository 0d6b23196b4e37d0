"""Damaged stores give a message that names the batch, and never a wrong figure."""

import sqlite3
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from random import Random

import pytest
from batches import finished_cases, frugal, save, thorough
from satisfice import Experiment, decide, evaluate
from satisfice.ledger import writer
from satisfice.ledger.block import Block
from satisfice.ledger.checksums import CHECKSUM_BYTES, DamagedError
from satisfice.ledger.database import StoreError
from satisfice.ledger.encoding import decode_block, encode_block
from satisfice.ledger.store import Store
from satisfice.ledger.traces import decode_traces, encode_traces
from satisfice.ledger.writer import BatchWriter

STORE = "runs/satisfice.db"
ARMS = {"fetch_all": thorough, "frugal": frugal}


def flipped(data, rng):
    changed = bytearray(data)
    changed[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    return bytes(changed)


def mangled(data, rng):
    at, size = rng.randrange(len(data)), rng.choice([1, 4, 8, 64])
    return rng.choice(
        [
            flipped(flipped(data, rng), rng),
            data[:at],
            data[:at] + data[at + size :],
            data[:at] + rng.randbytes(size) + data[at + size :],
            data[:at] + bytes(size) + data[at + size :],
            data + bytes(size),
        ]
    )


def run_sql(sql, *values):
    with closing(sqlite3.connect(STORE, isolation_level=None)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        return connection.execute(sql, values).fetchall()


@contextmanager
def one_bit_flipped(table, column, rng):
    """In a row of the first batch."""
    owner, kind = ("number", "TEXT") if table == "batches" else ("batch", "BLOB")
    rows = run_sql(f"SELECT rowid, CAST({column} AS BLOB) FROM {table} WHERE {owner} = 1")
    row, data = rng.choice(rows)
    update = f"UPDATE {table} SET {column} = CAST(? AS {kind}) WHERE rowid = ?"
    run_sql(update, flipped(data, rng), row)
    yield
    run_sql(update, data, row)


def test_a_thousand_flipped_bits_each_name_the_batch():
    damaged, other = save(60, ARMS, block_size=25), save(9, ARMS)
    figures, rng = evaluate(other).metrics, Random(0)
    with closing(sqlite3.connect(STORE)) as held:  # Spares each change a checkpoint.
        held.execute("SELECT 1 FROM batches").fetchall()
        for flip in range(1000):
            with one_bit_flipped("blocks", "data", rng):
                with pytest.raises(StoreError, match=f"batch {damaged} is damaged"):
                    evaluate(damaged)
                assert flip % 100 or evaluate(other).metrics == figures
    assert evaluate(damaged).n_cases == 60


def test_each_command_names_the_batch_and_exits_with_3(cli):
    damaged, other = (Experiment("returns", cases=4).run().batch_id for _ in range(2))
    commands = [["evaluate"], ["export"], ["evaluate", other, "--against"]]
    with one_bit_flipped("blocks", "data", Random(0)):
        for command in commands:
            assert f"{damaged} is damaged" in cli(*command, damaged, expect=3).stderr
        assert damaged in cli("evaluate", "--list").stdout


def test_damaged_traces_name_the_batch_and_spare_its_figures():
    result, rng = Experiment("returns", cases=4).run(), Random(0)
    figures = result.report().metrics
    for _ in range(50):
        with one_bit_flipped("traces", "data", rng), Store(STORE) as store:
            batch = store.batch(None, "evidence")
            with pytest.raises(StoreError, match=f"{result.batch_id} is damaged"):
                list(store.traces(batch, range(4)))
    with one_bit_flipped("traces", "data", rng):
        assert evaluate().metrics == figures


def test_damaged_settings_name_the_batch_and_spare_the_others():
    damaged, rng = save(9, ARMS), Random(0)
    for _ in range(100):
        with one_bit_flipped("batches", "info", rng), pytest.raises(StoreError, match=damaged):
            evaluate()
    other = save(5, ARMS, split="test")
    with one_bit_flipped("batches", "info", rng), pytest.warns(RuntimeWarning, match=damaged):
        assert evaluate(other).n_cases == 5


@pytest.mark.parametrize("change", ["batch = 2 WHERE number = 1", "data = x'' WHERE number = 1"])
def test_a_block_that_is_lost_or_in_another_batch_is_noticed(change):
    first, _ = save(60, ARMS, block_size=25), save(9, ARMS)
    run_sql(f"UPDATE blocks SET {change}")
    with pytest.raises(StoreError, match=f"{first} is damaged"):
        evaluate(first)


def test_damage_to_the_pages_of_a_block_names_the_batch():
    damaged = save(3000, ARMS, lambda index: {"stake": index / 7}, block_size=3000)
    ((data,),) = run_sql("SELECT data FROM blocks")
    file = bytearray(Path(STORE).read_bytes())
    page = file.index(data[len(data) // 2 :][:16]) // 4096 * 4096
    file[page] ^= 0x40  # The number of the next page.
    Path(STORE).write_bytes(file)
    with pytest.raises(StoreError, match=f"{damaged} is damaged"):
        evaluate()


def test_a_damaged_reply_is_never_replayed():
    calls, rng = [(0, "first", '["yes", 0.25]'), (1, "second", '["no", 0.5]')], Random(0)
    with Store(STORE) as store:
        journal = BatchWriter(store, store.create("evidence", {}, 2))
        journal.record_payments(calls, 0.75)
        assert journal.paid_calls() == calls
        ((reply,),) = run_sql("SELECT reply FROM paid_calls WHERE position = 0")
        for _ in range(50):
            run_sql("UPDATE paid_calls SET reply = ? WHERE position = 0", flipped(reply, rng))
            assert journal.paid_calls() == calls[1:]
        run_sql("UPDATE paid_calls SET position = 3 WHERE position = 1")
        assert journal.paid_calls() == []


def test_live_decisions_are_still_saved_after_a_damaged_one(monkeypatch, recwarn):
    monkeypatch.setattr(writer, "MAX_TAIL_BLOCKS", 3)
    decide("returns", "It came broken.")
    with one_bit_flipped("blocks", "data", Random(0)):
        for _ in range(5):
            decide("returns", "It came broken.")
    with Store(STORE) as store:
        assert store.read(store.batch(None, "live")).n_cases == 6
    assert not [warning for warning in recwarn if warning.category is RuntimeWarning]


@pytest.mark.parametrize("seed", range(3))
def test_mangled_bytes_are_refused_or_read_as_they_were_written(seed):
    cases, rng = finished_cases(200, ARMS, lambda index: {"stake": index / 7}), Random(seed)
    block, traces = encode_block(Block.of(cases)), encode_traces(cases)
    for _ in range(500):
        if (changed := mangled(block, rng)) != block:
            with pytest.raises(DamagedError):
                decode_block(changed)
        with suppress(DamagedError):
            assert decode_traces(mangled(traces, rng)) == decode_traces(traces)


@pytest.mark.parametrize("seed", range(3))
def test_a_mangled_block_without_a_checksum_is_refused_or_can_be_used(seed):
    data, rng = encode_block(Block.of(finished_cases(20, ARMS)))[:-CHECKSUM_BYTES], Random(seed)
    data = data.replace(b"\n", b" ", 1)
    assert decode_block(data).n_cases == 20
    for _ in range(500):
        with suppress(DamagedError):
            block = decode_block(rng.choice([flipped, mangled])(data, rng))
            both = Block.join([block, block]).compacted()
            assert len(list(both.cases.case_id)) == 2 * block.n_cases
            assert len(both.kinds.choice.where("reject")[both.kind]) == len(both.wall_ms)
