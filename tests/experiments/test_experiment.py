import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from planning_tasks import TASKS
from satisfice import Experiment, InputError, evaluate, overview
from satisfice.overview import to_text


def configure(text):
    Path("config").mkdir()
    Path("config/default.yaml").write_text(text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"overrides": {"cost": {"get_order": 1}}}, 'Did you mean "costs"'),
        ({"overrides": {"costs": {"get_ordr": 1}}}, 'Did you mean "get_order"'),
        ({"overrides": {"costs": {"get_order": -1}}}, "costs.get_order"),
        ({"overrides": {"loss": {"approve": float("nan")}}}, "loss.approve"),
        ({"overrides": {"limits": {"max_fetch": 1}}}, 'Did you mean "max_fetches"'),
        ({"overrides": {"reference_strategy": "fetchall"}}, 'Did you mean "fetch_all"'),
        ({"strategies": ["fetchall"]}, 'Did you mean "fetch_all"'),
        ({"strategies": ["fetch_all", "fetch_all"]}, "twice"),
        ({"strategies": []}, "from 1 to"),
        ({"provider": "mok"}, 'Did you mean "mock"'),
        ({"domain": "return"}, 'Did you mean "returns"'),
        ({"domain": "missing.py:Thing"}, "no such file"),
        ({"limit": 0}, "limit"),
        ({"trials": 0}, "trials"),
        ({"workers": 0}, "workers"),
        ({"budget": -1}, "budget"),
        ({"model": "gpt"}, "--provider"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(arguments, message):
    with pytest.raises(InputError, match=message):
        Experiment(**arguments).run()
    assert not Path("runs").exists()


def test_an_unknown_key_in_the_config_is_refused_with_the_nearest(cli):
    configure("loses: {approve: 3}\n")
    assert 'Did you mean "loss"' in cli("experiment", expect=2).stderr


def test_the_config_then_overrides_apply_and_are_saved_with_the_batch():
    configure("domain: returns\nloss: {escalate: 50}\nsources: {get_order: {cost: 1}}\n")
    result = Experiment(limit=30, overrides={"costs": {"get_policy": 2}}).run()
    Path("config/default.yaml").unlink()
    rows = {row["strategy"]: row for row in evaluate(result.batch_id).metrics}
    assert rows["fetch_all"]["mean_retrieval_cost"] == pytest.approx(3.1)
    assert rows["initial_only"]["mean_decision_loss"] == pytest.approx(50 * 23 / 30)


def test_one_domains_config_does_not_price_another():
    configure("domain: returns\nsources: {get_order: {cost: 1}}\nlimits: {max_fetches: 1}\n")
    assert Experiment("chargebacks", cases=5).run().report().failures.get("fetch_all", {}) == {}


def test_a_source_that_is_switched_off_is_paid_for_and_unavailable():
    run = Experiment(overrides={"sources": {"get_policy": {"available": False}}}).run_case(0)
    assert (run.terminal.action, run.costs.retrieval) == ("escalate", 0.02)


def test_stored_runs_equal_those_decided_alone_and_add_up_to_the_report():
    experiment = Experiment(limit=30, trials=2)
    result = experiment.run()
    runs = list(result.runs)
    assert len(runs) == len(result.runs) == 300
    assert (result.runs[-1], result.runs[7:9]) == (runs[-1], runs[7:9])
    for run in runs[::7]:
        alone = experiment.run_case(run.case_id, run.strategy)
        assert (alone.steps, alone.terminal, alone.costs) == (run.steps, run.terminal, run.costs)
    for row in result.report().metrics:
        totals = [run.costs.total for run in runs if run.strategy == row["strategy"]]
        assert row["mean_total_cost"] == pytest.approx(sum(totals) / 60)
    assert evaluate(runs).paired_comparisons == result.report().paired_comparisons


@pytest.mark.parametrize("is_table", [False, True])
def test_exports_hold_the_summary_and_every_trace(is_table):
    # A group's fee makes the same fetch dearer in one place than in another.
    domain = TASKS["shared fee"]().write(".", 200) if is_table else "returns"
    result = Experiment(domain, limit=40).run()
    folder = Path("runs/exports") / result.batch_id
    assert {path.name for path in folder.iterdir()} == {
        "metrics.csv",
        "summary.json",
        "traces.jsonl",
    }
    lines = [json.loads(line) for line in (folder / "traces.jsonl").read_text().splitlines()]
    for line, run in zip(lines, result.runs, strict=True):
        expected = run.model_dump(mode="json") | {"wall_ms": pytest.approx(run.wall_ms, abs=0.001)}
        del expected["graph"]
        assert line == expected


def test_nothing_is_stored_unless_it_is_saved():
    result = Experiment(cases=10, save=False).run()
    assert (result.export_dir, result.summary["n_cases"], len(result.runs)) == (None, 10, 50)
    assert not list(Path().iterdir())


def test_progress_rises_to_one_and_the_estimate_bounds_the_run():
    experiment, seen = Experiment(cases=300), []
    runs = list(experiment.run(progress=seen.append).runs)
    assert seen == sorted(seen) and seen[-1] == 1
    estimate = experiment.estimate()
    assert sum(bool(step.call) for run in runs for step in run.steps) <= estimate["max_model_calls"]
    assert sum(run.costs.model for run in runs) <= estimate["max_model_spend_usd"]
    assert sum(run.costs.retrieval for run in runs) <= estimate["max_retrieval_usd"]


def test_the_later_of_two_batches_in_one_second_is_the_latest():
    ids = [Experiment(cases=1, strategies=["fetch_all"]).run().batch_id for _ in range(6)]
    assert evaluate().batch_id == overview()["results"]["latest"] == ids[-1]


def test_an_output_folder_that_cannot_be_written_is_refused_before_the_first_call():
    Path("taken").touch()
    for key in ("exports_dir", "db_path"):
        strategies = [lambda session: pytest.fail("it ran")]
        with pytest.raises(InputError, match="cannot be written"):
            Experiment(strategies=strategies, overrides={key: "taken/inside"}).run()


def test_another_programs_database_is_left_untouched(cli):
    configure("db_path: theirs.db\n")
    with sqlite3.connect("theirs.db") as theirs:
        theirs.execute("CREATE TABLE runs (x)")
    before = Path("theirs.db").read_bytes()
    assert "another program" in cli("experiment", "--limit", 2).stderr
    assert (Path("theirs.db").read_bytes(), evaluate().n_cases) == (before, 2)


def test_failures_reach_the_overview_without_the_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key-123")

    def leaky(session):
        raise RuntimeError("refused made-up-key-123")

    Experiment(strategies=[leaky, "fetch_all"], limit=3).run()
    summary = overview(problems=2)
    assert [problem["strategy"] for problem in summary["recent_problems"]] == ["leaky"] * 2
    assert summary["openai_key_present"]
    assert "refused [redacted]" in " ".join(to_text(summary).split())
    files = [path for path in Path().rglob("*") if path.is_file()]
    assert not [path for path in files if b"made-up-key" in path.read_bytes()]


def test_json_output_is_one_document_whatever_a_strategy_prints(cli):
    Path("mine.py").write_text("def chatty(s):\n    print('hello')\n    return s.classify()\n")
    for extra in ([], ["--workers", 2], ["--case", 1], ["--estimate-only"]):
        done = cli("experiment", "--strategies", "mine.py:chatty", "--limit", 2, "--json", *extra)
        assert isinstance(json.loads(done.stdout), dict)
    assert json.loads(cli("overview", "--json").stdout)["data"]["splits"] == {
        "dev": 120,
        "test": 120,
    }


def test_when_every_run_fails_the_report_is_printed_and_the_exit_code_is_3(cli):
    Path("mine.py").write_text("def broken(s):\n    raise SystemExit(0)\n")
    assert "strategy_error" in cli("experiment", "--strategies", "mine.py:broken", expect=3).stdout


def test_output_fits_100_columns(cli):
    for command in (
        ["overview"],
        ["experiment"],
        ["experiment", "--case", 9],
        ["experiment", "-h"],
    ):
        assert max(map(len, cli(*command).stdout.splitlines())) <= 100


def test_a_reader_that_stops_early_changes_neither_the_exit_code_nor_the_page():
    command = [sys.executable, "-m", "satisfice", "experiment", "--html", "page.html"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read().strip(), process.wait()) == (b"Wrote page.html", 0)
    assert "<svg" in Path("page.html").read_text("utf-8")
