import json
import os
import random
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from processes import posix_only, wait_until
from satisfice import Experiment, InputError, evaluate
from satisfice.ledger.store import Store

CASES = 900
SHOP = ["experiment", "--domain", "user_code.py:Shop"]
RUN = [*SHOP, "--cases", CASES, "--strategies", "fetch_all,gambler,selective"]


@pytest.fixture(autouse=True)
def user_code(empty_working_folder, monkeypatch):
    shutil.copy(Path(__file__).with_name("user_code.py"), ".")
    monkeypatch.setenv("MARKS", str(Path("marks").absolute()))
    Path("marks").touch()


@pytest.fixture
def start():
    with ExitStack() as stack:

        def launch(*arguments, module="satisfice", **options):
            command = [sys.executable, "-m", module, *map(str, arguments)]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = stack.enter_context(subprocess.Popen(command, **quiet | options))
            stack.callback(process.kill)
            return process

        yield launch


def figures(report=None):
    """All of a report but names of batches and wall times."""
    whole = (report or evaluate()).to_dict()
    for row in whole["metrics"] + whole["mistakes"]:
        for key in ("wall_p50_ms", "wall_p95_ms", "run_id"):
            row.pop(key, None)
    return {key: value for key, value in whole.items() if key not in ("batch_id", "provenance")}


def undisturbed():
    strategies = ["fetch_all", "gambler", "selective"]
    experiment = Experiment("user_code.py:Shop", strategies=strategies, cases=CASES, save=False)
    return figures(experiment.run().report())


def marks():
    return Path("marks").stat().st_size


def saved():
    with Store("runs/satisfice.db") as store:
        return sum(batch.done_cases for batch in store.batches("evidence"))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_run_killed_at_seeded_moments_resumes_to_the_same_report(slow, cli, start, workers):
    rng, arguments = random.Random(workers), [*RUN, "--workers", workers]
    for _ in range(3):
        moment = marks() + rng.randrange(20, 280)
        process = start(*arguments)
        wait_until(lambda: marks() >= moment)  # noqa: B023
        process.kill()
        process.wait()
        arguments = ["experiment", "--resume", "latest"]
    time.sleep(0.5)  # Orphaned workers end as soon as they notice.
    kept, before = saved(), marks()
    assert 0 < kept < CASES
    partial = evaluate()
    assert partial.n_cases == kept and "finish" in partial.to_text()
    cli(*arguments)
    assert marks() - before == CASES - kept
    assert figures() == undisturbed()


@posix_only
@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_keeps_what_was_finished_and_says_how_to_go_on(slow, cli, start, workers):
    process = start(*RUN, "--workers", workers, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: marks() >= 400)
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in said) == (130, False)
    assert f"Cases saved: {saved():,}." in said and "--resume" in said
    cli("experiment", "--resume", "latest")
    assert figures() == undisturbed()


@posix_only
def test_a_full_disk_stops_the_run_and_loses_nothing(slow, cli):
    import resource

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    assert "--resume" in cli(*RUN, expect=3, preexec_fn=small_disk).stderr
    assert 0 < saved() < CASES
    cli("experiment", "--resume", "latest")
    assert figures() == undisturbed()


def interrupted(**arguments):
    def stop_midway(fraction):
        if fraction > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Experiment(**arguments).run(progress=stop_midway)
    assert saved() < 120


def test_a_resume_is_refused_if_anything_has_changed(cli):
    interrupted(domain="user_code.py:Shop")
    data, code = Path("data/shop/dev.jsonl"), Path("user_code.py")
    for path, old, new, cause in [
        (data, "confirmed_damaged", "no_damage", "the data has changed"),
        (code, '"shop"', '"shop"\n    fallback = "reject"', "the domain has changed"),
    ]:
        original = path.read_text()
        path.write_text(original.replace(old, new, 1))
        assert cause in cli("experiment", "--resume", "latest", expect=2).stderr
        path.write_text(original)
    done = cli("experiment", "--resume", "latest", "--set", "loss.approve=1", expect=2)
    assert "the settings have changed" in done.stderr
    data.write_bytes(data.read_bytes().replace(b"\n", b"\r\n"))
    assert json.loads(cli("experiment", "--resume", "latest", "--json").stdout)["n_cases"] == 120


def test_a_resume_uses_the_saved_settings_even_in_a_moved_folder(cli, monkeypatch):
    Path("project").mkdir()
    shutil.move("user_code.py", "project")
    monkeypatch.chdir("project")
    arguments = {"domain": "user_code.py:Shop", "overrides": {"costs": {"get_order": 3}, "seed": 5}}
    interrupted(**arguments)
    monkeypatch.chdir("..")
    monkeypatch.chdir(Path("project").rename("moved"))
    cli("experiment", "--resume", "latest")
    assert figures() == figures(Experiment(**arguments, save=False).run().report())


def test_python_objects_must_be_given_again():
    cases = Experiment().load_cases()
    interrupted(cases=cases)
    with pytest.raises(InputError, match=r"cases=\.\.\."):
        Experiment.resume()
    assert len(Experiment.resume(cases=cases).run().runs) == 600


def failures(cli, strategy, *extra, cases=30):
    arguments = ["--cases", cases, "--strategies", f"fetch_all,{strategy}", "--json", *extra]
    report = json.loads(cli(*SHOP, *arguments, "--set", "limits.max_seconds=1").stdout)
    assert report["n_cases"] == cases and not report["failures"].get("fetch_all")
    return report["failures"][strategy]


@pytest.mark.parametrize(
    ("strategy", "workers", "stop_reason"),
    [
        ("sleeps", 1, "budget_time"),
        ("spins", 1, "budget_time"),
        ("waits_on_a_pool", 1, "budget_time"),
        ("waits_on_a_pool", 2, "budget_time"),
        ("sleeps", 2, "budget_time"),
        ("dies", 2, "worker_crashed"),
    ],
)
def test_a_strategy_that_hangs_or_crashes_fails_its_case_alone(
    slow, cli, strategy, workers, stop_reason
):
    (marked,) = failures(cli, "raises").values()
    assert failures(cli, strategy, "--workers", workers) == {stop_reason: marked}


def test_a_strategy_that_holds_the_interpreter_is_stopped_with_its_worker(slow, cli):
    assert failures(cli, "raises", cases=8) == {"strategy_error": 1}
    assert failures(cli, "freezes", "--workers", 2, cases=8) == {"budget_time": 1}


def test_two_runs_share_one_new_store(slow, start):
    assert [process.wait() for process in [start(*RUN), start(*RUN)]] == [0, 0]
    with Store("runs/satisfice.db") as store:
        first, second = (figures(evaluate(batch.id)) for batch in store.batches("evidence"))
    assert first == second == undisturbed()


def test_a_run_waits_while_another_process_holds_the_store(slow, start):
    process = start(*RUN)
    wait_until(lambda: marks() > 50)
    with closing(sqlite3.connect("runs/satisfice.db", isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        threading.Event().wait(10)
        assert process.poll() is None
    assert (process.wait(), marks()) == (0, CASES)
    assert figures() == undisturbed()


@pytest.fixture
def cluster(start, tmp_path_factory):
    """A scheduler's address, and a way to start its workers."""
    pytest.importorskip("distributed", reason="the dask extra is not installed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, local = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--no-dashboard"]
    local += ["--dashboard-address", "127.0.0.1:0"]
    start("scheduler", "--port", port, *local, module="dask")
    elsewhere = tmp_path_factory.mktemp("another-machine")

    def worker(nanny="--no-nanny", threads=1, **options):
        arguments = ["worker", address, "--nthreads", threads, nanny, *local]
        return start(*arguments, module="dask", cwd=elsewhere, **options)

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(listens)
    return address, worker


@pytest.mark.parametrize("ending", ["SIGKILL", pytest.param("SIGSTOP", marks=posix_only)])
def test_a_cluster_that_loses_a_worker_gives_the_same_report(slow, start, cluster, ending, request):
    if ending == "SIGSTOP":
        request.getfixturevalue("slow")
    address, worker = cluster
    lost = Path("lost-marks").absolute()
    lost.touch()
    doomed = worker(env=os.environ | {"MARKS": str(lost)})
    run = start(*RUN, "--scheduler", address, "--set", "limits.max_seconds=5")
    wait_until(lambda: lost.stat().st_size > 100)
    doomed.kill() if ending == "SIGKILL" else doomed.send_signal(signal.SIGSTOP)
    worker()
    assert run.wait(timeout=100) == 0
    assert figures() == undisturbed()


@posix_only
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.usefixtures("slow")
def test_a_strategy_that_freezes_a_cluster_s_worker_fails_alone(cli, cluster, threads):
    address, worker = cluster
    nanny = worker("--nanny", threads, start_new_session=True)
    try:
        assert failures(cli, "freezes", "--scheduler", address, cases=8) == {"budget_time": 1}
    finally:
        os.killpg(nanny.pid, signal.SIGKILL)
