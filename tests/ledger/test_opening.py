"""Stores that cannot be written, other programs' databases, and stores of an earlier format."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest
from batches import frugal, save, thorough
from satisfice import InputError, evaluate
from satisfice.ledger import database
from satisfice.ledger.database import StoreError
from satisfice.ledger.store import Store

FIRST_FORMAT = Path(__file__).with_name("formats") / "1"
STORE = "runs/satisfice.db"
ARMS = {"fetch_all": thorough, "frugal": frugal}


def restore_first_format():
    Path("runs").mkdir()
    with closing(sqlite3.connect(STORE)) as connection:
        connection.executescript((FIRST_FORMAT / "satisfice.db.sql").read_text("utf-8"))
        connection.execute("PRAGMA journal_mode = WAL")
    return json.loads((FIRST_FORMAT / "read_then.json").read_text("utf-8"))


def files():
    return {path.name: path.read_bytes() for path in Path("runs").iterdir() if path.is_file()}


@pytest.fixture
def reader():
    """Runs a command that permissions bind, even where the tests are run by root."""
    if sys.platform == "win32":
        pytest.skip("a folder's mode does not bind on Windows")
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if bound and (not shutil.which("setpriv") or subprocess.run([*bound, "true"]).returncode):
        pytest.skip("permissions do not bind root, and setpriv cannot change that here")

    def run(*arguments, expect=0):
        command = [*bound, sys.executable, "-m", "satisfice", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, input="")
        assert done.returncode == expect and "Traceback" not in done.stderr, done.stderr
        return done

    return run


@contextmanager
def read_only(folder=True, file=True):
    before = files()
    for path in Path("runs").iterdir():
        path.chmod(0o444 if file else 0o644)
    Path("runs").chmod(0o555 if folder else 0o755)
    try:
        yield
    finally:
        Path("runs").chmod(0o755)
    assert files() == before


@pytest.mark.parametrize(("folder", "file"), [(True, True), (True, False), (False, True)])
def test_a_read_only_store_is_evaluated_and_left_as_it_is(reader, folder, file):
    save(9, ARMS)
    with read_only(folder, file):
        assert json.loads(reader("evaluate", "--json").stdout)["n_cases"] == 9


def test_a_read_only_store_takes_no_run(reader):
    save(9, ARMS)
    with read_only(folder=False):
        refusal = reader("experiment", "--cases", "2", expect=2).stderr
    assert "satisfice.db cannot be written" in refusal


@pytest.mark.parametrize("file", [True, False])
def test_a_read_only_store_of_the_first_format_opens_whole(reader, file):
    then = restore_first_format()
    with read_only(file=file):
        now = json.loads(reader("evaluate", then["batches"]["returns"], "--json").stdout)
        assert json.loads(reader("export", "live", "--format", "jsonl").stdout)
    costs = [row["mean_total_cost"] for row in then["metrics"]["returns"]]
    assert [row["mean_total_cost"] for row in now["metrics"]] == pytest.approx(costs)


@pytest.mark.parametrize("kept", [("", "-wal"), ("", "-wal", "-shm")])
def test_a_read_only_copy_of_an_open_store_holds_what_was_in_its_log(reader, kept):
    save(9, ARMS)
    with closing(sqlite3.connect(STORE)) as held:
        held.execute("SELECT 1 FROM batches").fetchall()
        save(12, ARMS)
        copied = files()
    for suffix in kept:
        Path(STORE + suffix).write_bytes(copied[f"satisfice.db{suffix}"])
    with read_only():
        assert json.loads(reader("evaluate", "--json").stdout)["n_cases"] == 12


def foreign_database(script):
    Path("runs").mkdir()
    with closing(sqlite3.connect("runs/theirs.db")) as connection:
        connection.executescript(script)


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE runs (id)",
        "PRAGMA journal_mode = WAL; CREATE TABLE batches (id); PRAGMA user_version = 1",
        "PRAGMA user_version = 1",
        "PRAGMA application_id = 7",
    ],
)
def test_another_program_s_database_is_never_migrated(script):
    foreign_database(script)
    before = files()
    assert Store("runs/theirs.db").path.name == "satisfice.db"
    with pytest.raises(InputError, match="not a Satisfice store"):
        database.connect(Path("runs/theirs.db"))
    assert files() == before


def test_sqlite_takes_the_address_of_a_share_or_an_odd_name():
    share = PureWindowsPath(r"\\server\team share\runs\a.db")
    assert database.file_uri(share) == "file:////server/team%20share/runs/a.db"
    assert database.file_uri(PureWindowsPath(r"C:\50%\#1.db")) == "file:///C:/50%25/%231.db"
    if sys.platform != "win32":  # Where two leading slashes are a path that really opens.
        foreign_database("CREATE TABLE runs (id)")
        path = Path("runs/theirs.db").rename("é ?#%41.db").absolute()
        address = database.file_uri(PurePosixPath(f"/{path}"))
        with closing(sqlite3.connect(f"{address}?mode=ro", uri=True)) as connection:
            assert connection.execute("SELECT * FROM runs").fetchall() == []


def test_migration_protects_old_batches_and_survives_a_damaged_one():
    batches = restore_first_format()["batches"]

    def spoil(number, old, new):
        with closing(sqlite3.connect(STORE, isolation_level=None)) as connection:
            (data,) = connection.execute(f"SELECT data FROM blocks WHERE batch={number}").fetchone()
            changed = data.replace(old, new, 1)
            connection.execute("UPDATE blocks SET data = ? WHERE batch = ?", (changed, number))

    spoil(1, b"position", b"pOsition")
    assert evaluate(batches["table"]).n_cases == 20
    spoil(2, b"refund", b"refune")
    for name in ("returns", "table"):
        with pytest.raises(StoreError, match=f"{batches[name]} is damaged"):
            evaluate(batches[name])


def test_what_an_earlier_release_adds_after_the_migration_is_read():
    batch = restore_first_format()["batches"]["table"]
    with closing(sqlite3.connect(STORE, isolation_level=None)) as earlier:
        (data,) = earlier.execute("SELECT data FROM blocks WHERE batch = 2").fetchone()
        figures = evaluate(batch).metrics
        earlier.execute("UPDATE blocks SET data = ? WHERE batch = 2", (data,))
        earlier.execute("UPDATE batches SET info_checksum = NULL")
    assert evaluate(batch).metrics == figures


def test_an_id_of_another_job_names_the_command_that_reads_it(cli):
    then = restore_first_format()
    run, batch = then["stopped_route"], then["batches"]["table"]
    for command in (["evaluate"], ["export"], ["evaluate", "--against"]):
        assert f"`satisfice route summary {run}`" in cli(*command, run, expect=2).stderr
    assert f"`satisfice evaluate {batch}`" in cli("route", "summary", batch, expect=2).stderr
    with Store(STORE) as store:
        live = store.ids("live")[0]
    assert f"`satisfice evaluate {live}`" in cli("route", "summary", live, expect=2).stderr
    assert evaluate(live).metrics[0]["open_share"] == 1
