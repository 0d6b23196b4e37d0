"""What each released format stored, in `formats/`, still opens whole and can be carried on."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from satisfice import Experiment, evaluate

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(params=sorted(int(path.name) for path in FORMATS.glob("[0-9]*")))
def then(request):
    """Restores the project of one format, and gives what its own release read from it."""
    shutil.copytree(FORMATS / str(request.param), ".", dirs_exist_ok=True)
    Path("runs").mkdir()
    with closing(sqlite3.connect("runs/satisfice.db")) as connection:
        connection.executescript(Path("satisfice.db.sql").read_text("utf-8"))
        assert connection.execute("PRAGMA user_version").fetchone() == (request.param,)
    return json.loads(Path("read_then.json").read_text("utf-8"))


def assert_holds(now, then):
    """A later release may add keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for new, old in zip(now, then, strict=True):
            assert_holds(new, old)
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then)


def calls_paid():
    log = Path("calls.log")
    return log.read_text().split() if log.exists() else []


def test_every_batch_scores_as_it_did(then):
    for name, batch in then["batches"].items():
        assert_holds(evaluate(batch).metrics, then["metrics"][name])


def test_traces_are_whole(then):
    for name in ("returns", "table"):
        runs = Experiment.resume(then["batches"][name]).run().runs
        assert_holds(json.loads(runs[1].model_dump_json()), then["runs"][name])


def test_a_paid_run_resumes_without_paying_again(then):
    result = Experiment.resume(then["batches"]["stopped"], budget=10).run()
    assert result.report().n_cases == 30
    assert len(calls_paid()) == 30 * 2 - 25  # Its budget of 0.25 had bought 25 calls.


def test_stored_tokens_are_billed_again(then):
    Path("dearer.yaml").write_text("models: {house: {input_per_mtok: 100, output_per_mtok: 0}}")
    report = evaluate(then["batches"]["stopped"], overrides={"pricing_file": "dearer.yaml"})
    assert report.metrics[0]["mean_model_cost"] == pytest.approx(900 * 100 / 1e6)


def test_an_export_is_imported(then, cli):
    cli("import", "export.csv")
    assert_holds(evaluate().metrics, then["metrics"]["imported"])


def test_live_decisions_are_exported(then, cli):
    now = cli("export", "live", "--format", "jsonl").stdout
    row, old = json.loads(now), json.loads(then["live"])
    del old["batch_settings"]
    assert_holds(row, old)


def test_a_saved_plan_decides_as_it_did(then):
    runs = Experiment("parcels.yaml", strategies="plan.json", save=False).run().runs
    assert " ".join(f"{r.fetch_count}{r.terminal.action[0]}" for r in runs) == then["plan"]


def test_a_routing_run_resumes_and_meets_its_baseline(then, cli):
    resume = ["--resume", then["stopped_route"], "--budget", 1, "--baseline", "baseline.json"]
    run = json.loads(cli("route", "run", *resume, "--json").stdout)
    assert calls_paid() == [str(number) for number in range(8, 20)]
    baseline = json.loads(Path("baseline.json").read_text("utf-8"))
    assert_holds(run["aggregates"]["economics"], baseline["aggregates"]["economics"])
