"""Real databases to run exported SQL on."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

ENGINES = ["sqlite", "duckdb", "postgresql"]


@contextmanager
def connection(engine):
    if engine == "sqlite":
        with closing(sqlite3.connect(":memory:")) as opened:
            yield opened
    elif engine == "duckdb":
        with closing(pytest.importorskip("duckdb").connect(config={"threads": 1})) as opened:
            yield opened
    else:
        psycopg = pytest.importorskip("psycopg")
        with _postgresql() as folder:
            where = {"host": folder, "port": 5432, "user": "tests", "dbname": "postgres"}
            with psycopg.connect(**where, autocommit=True, cursor_factory=psycopg.RawCursor) as one:
                yield one


def run_on(database, query, types, rows):
    """Makes `cases` with these columns and types, and gives the query's rows as dicts."""
    columns = ", ".join('"{}" {}'.format(name.replace('"', '""'), t) for name, t in types.items())
    database.execute("DROP TABLE IF EXISTS cases")
    database.execute(f"CREATE TABLE cases ({columns})")
    mark, width = "?" if isinstance(database, sqlite3.Connection) else "$", len(types)
    tuples = (
        ", ".join(f"{mark}{at * width + n + 1}" for n in range(width)) for at in range(len(rows))
    )
    values = [row[name] for row in rows for name in types]
    database.execute(f"INSERT INTO cases VALUES ({'), ('.join(tuples)})", values)
    cursor = database.execute(query)
    names = [column[0] for column in cursor.description]
    assert len(set(names)) == len(names)
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


@contextmanager
def _postgresql():
    """A server of its own, which listens only on a socket in the folder that is given."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := debian[-1] if debian else shutil.which("initdb")):
        pytest.skip("PostgreSQL's server is not installed (the package postgresql)")
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory(prefix="pg") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", f"{folder}/data", *arguments]
            done = subprocess.run(command, user=user, cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr

        run("initdb", "--username=tests", "--auth=trust", "--encoding=UTF8", "--no-locale", "-N")
        options = f"-c listen_addresses='' -c fsync=off -p 5432 -k {folder}"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "-o", options)
        try:
            yield folder
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
