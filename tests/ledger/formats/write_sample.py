"""Writes what this release stores into a new folder here, which is then never edited:

python tests/ledger/formats/write_sample.py FORMAT
"""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import zlib
from contextlib import closing
from pathlib import Path

from satisfice import Experiment, decide, evaluate

DOMAIN = """\
name: parcels
data: parcels.csv
id: id
label: outcome
stake: value
cluster: customer
sources:
  scan: {cost: 0.1}
  distance: {cost: 1.5, group: courier}
groups: {courier: 0.25}
loss: {refund: 40, deny: 90}
"""
PRICING = "version: sample\nmodels:\n  house: {input_per_mtok: 10, output_per_mtok: 20}\n"
PAID = '''\
"""A decision-maker and a pipeline that note each call that they are paid for."""

from pathlib import Path

from satisfice import CallRecord
from satisfice.routing import Decision


def note(call):
    with Path("calls.log").open("a") as log:
        print(call, file=log)


class Maker:
    provider, model = "in-house", "house"

    def select(self, obs):
        raise NotImplementedError

    def classify(self, obs):
        note("classify")
        lost = any(record.payload.get("scan") == "lost" for record in obs.evidence)
        used = CallRecord("classifier", self.provider, self.model, 900, 50)
        return {"action": "refund" if lost else "deny"}, used


def pipeline(number):
    note(number)
    return Decision(number % 7, route="cheap" if number % 3 else "strong", cost_usd=0.01)
'''
GOLDEN = [{"input": n, "expected": n % 7 if n % 5 else -1} for n in range(20)]
ROUTE = {"pipeline": "paid.py:pipeline", "golden": "golden.json", "auto_routes": ["cheap"]}


def satisfice(*arguments):
    command = [sys.executable, "-m", "satisfice", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8").stdout


def write_inputs():
    rng = random.Random(0)
    rows = ["id,customer,value,scan,distance,outcome"]
    for number in range(120):
        scan, distance = rng.choice(["lost", "left", "left"]), rng.randrange(100)
        outcome = "refund" if scan == "lost" or distance > 60 else "deny"
        rows.append(f"p{number},c{number // 2},{rng.choice([1, 2])},{scan},{distance},{outcome}")
    Path("config").mkdir()
    for name, text in {
        "parcels.csv": "\n".join(rows) + "\n",
        "parcels.yaml": DOMAIN,
        "config/pricing.yaml": PRICING,
        "paid.py": PAID,
        "golden.json": json.dumps(GOLDEN),
        "satisfice-route.json": json.dumps(ROUTE),
    }.items():
        Path(name).write_text(text, "utf-8")


def write_results():
    paid = {"provider": "paid.py:Maker", "strategies": "fetch_all,initial_only", "budget": 0.25}
    results = {
        "returns": Experiment("returns", cases=6).run(),
        "table": Experiment("parcels.yaml", strategies="planned,fetch_all", limit=20).run(),
        "stopped": Experiment("parcels.yaml", limit=30, **paid).run(),
    }
    satisfice("plan", "--domain", "parcels.yaml", "--output", "plan.json")
    satisfice("export", results["table"].batch_id, "--output", "export.csv")
    batches = {name: result.batch_id for name, result in results.items()}
    batches["imported"] = json.loads(satisfice("import", "export.csv", "--json"))["batch_id"]
    decide("returns", "It came broken.", {"get_policy": lambda _: {"return_window_days": 30}})
    Path("baseline.json").write_text(satisfice("route", "run", "--json"), "utf-8")
    stopped_route = json.loads(satisfice("route", "run", "--budget", "0.085", "--json"))
    by_plan = Experiment("parcels.yaml", strategies="plan.json", save=False).run()
    read_then = {
        "batches": batches,
        "metrics": {name: evaluate(batch).metrics for name, batch in batches.items()},
        "runs": {name: result.runs[1].model_dump() for name, result in results.items()},
        "plan": " ".join(f"{run.fetch_count}{run.terminal.action[0]}" for run in by_plan.runs),
        "live": satisfice("export", "live", "--format", "jsonl"),
        "stopped_route": stopped_route["manifest"]["run_id"],
    }
    Path("read_then.json").write_text(json.dumps(read_then), "utf-8")


def dump_stores():
    """As SQL, which can be read and reviewed; a dump leaves out the two marks in the header."""
    for store in Path("runs").glob("*.db"):
        with closing(sqlite3.connect(store)) as connection:
            # The folder's name is to be replaced, which the checksum must already allow for.
            connection.create_function("crc32", 1, zlib.crc32)
            rename = "UPDATE batches SET info = replace(info, ?, '/project')"
            connection.execute(rename, (str(Path.cwd()),))
            connection.execute("UPDATE batches SET info_checksum = crc32(CAST(info AS BLOB))")
            marks = [
                f"PRAGMA {mark} = {connection.execute(f'PRAGMA {mark}').fetchone()[0]};"
                for mark in ("application_id", "user_version")
            ]
            sql = "\n".join([*marks, *connection.iterdump(), ""])
        Path(f"{store.name}.sql").write_text(sql, "utf-8")


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_inputs()
        write_results()
        dump_stores()
        scratch = shutil.ignore_patterns("runs", "logs", "data", "calls.log", "__pycache__")
        shutil.copytree(folder, target, ignore=scratch)
        for file in filter(Path.is_file, target.rglob("*")):
            file.write_bytes(file.read_bytes().replace(os.fsencode(Path.cwd()), b"/project"))
        os.chdir(target)  # Windows cannot remove the working folder.
