"""`decide` as a service calls it: again and again, and in forked workers."""

import asyncio
import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import pytest
from processes import posix_only
from satisfice import Experiment, decide
from satisfice.ledger.store import Store


@pytest.fixture
def service():
    """Keeps connections alive. `/7` answers with 7, and with the port that asked."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        wbufsize = -1

        def do_GET(self):
            body = json.dumps({"n": int(self.path[1:]), "port": self.client_address[1]}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("inside_a_loop", [False, True])
def test_an_async_connector_keeps_its_client_between_decisions(service, inside_a_loop):
    client = httpx2.AsyncClient(base_url=service)

    async def order(subject):
        return (await client.get(f"/{subject['n']}")).json()

    def record(n):
        run = decide("returns", "?", {"get_order": order}, {"n": n}, strategy="fetch_all")
        return run.evidence[0].payload

    async def handler(n):
        return record(n)

    records = [asyncio.run(handler(n)) if inside_a_loop else record(n) for n in range(6)]
    assert [found["n"] for found in records] == list(range(6))
    assert len({found["port"] for found in records}) == 1


def test_connectors_have_the_time_limit_that_they_have_in_an_experiment():
    connectors = {"get_order": lambda _: None}
    live = decide("returns", "?", connectors).batch_id
    tried = Experiment(cases=1, connectors=connectors).run().batch_id
    with Store("runs/satisfice.db") as store:
        batches = store.batch(live, "live"), store.batch(tried, "evidence")
    settings = [batch.info["settings"] for batch in batches]
    documented = 30 + (3 + 2) * settings[0]["provider"]["openai_timeout_s"]
    assert [found["limits"]["max_seconds"] for found in settings] == [documented] * 2


FORKING = """
import asyncio, json, multiprocessing, os, sqlite3, sys
import sqlalchemy
from satisfice import connectors, decide

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "connect")
def remember_who_connected(connection, _):
    connection.create_function("opener", 0, lambda pid=os.getpid(): pid)

async def policy(subject):
    return await asyncio.sleep(0.001, subject)

query = "SELECT n, opener() AS opener FROM orders WHERE n = :n"
sources = {
    "get_order": connectors.sql("sqlite:///shop.db", query),
    "get_policy": policy,
    "get_inspection": connectors.http(sys.argv[1] + "/{n}", timeout=5),
}

def one(n):
    run = decide("returns", "?", sources, {"n": n}, strategy="fetch_all")
    return os.getpid(), [record.payload for record in run.evidence]
"""
POOL = """
first = one(0)
with multiprocessing.get_context("fork").Pool(4) as pool:
    rest = pool.map(one, range(1, 41), chunksize=1)
if not os.fork():
    one(41)
    sys.exit()  # A whole shutdown, which collects all that the child inherited.
os.wait()
print(json.dumps([first, *rest, one(41)]))
"""
DAEMON = """
one(0)
parent_is_gone, held = os.pipe()
if os.fork():
    sys.exit()
os.close(held)
one(1)
os.read(parent_is_gone, 1)
for n in range(2, 6):
    one(n)
os._exit(0)
"""


def run_forking(script, service):
    pytest.importorskip("sqlalchemy")
    with closing(sqlite3.connect("shop.db")) as database, database:
        database.execute("CREATE TABLE orders (n)")
        database.executemany("INSERT INTO orders VALUES (?)", [[n] for n in range(42)])
    Path("serve.py").write_text(FORKING + script)
    command = [sys.executable, "serve.py", service]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    with Store("runs/satisfice.db") as store:
        return done.stdout, store.read(store.batch(None, "live")).n_cases


@posix_only
def test_each_forked_worker_gets_its_own_case_s_records(slow, service):
    printed, saved = run_forking(POOL, service)
    users = {}
    for n, (process, records) in enumerate(json.loads(printed)):
        assert [record["n"] for record in records] == [n] * 3
        merged = {key: value for record in records for key, value in record.items()}
        assert merged["opener"] == process
        assert users.setdefault(merged["port"], process) == process
    assert (n, saved) == (41, 43)


@posix_only
def test_a_child_s_decisions_are_saved_after_its_parent_has_exited(service):
    assert run_forking(DAEMON, service)[1] == 6
