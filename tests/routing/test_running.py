import asyncio
import json
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from processes import posix_only, wait_until
from satisfice.routing import Decision, Harness
from satisfice.routing.running import driver as _running

GOLDEN = [{"input": n, "expected": n} for n in range(12)]


def test_concurrency_overlaps_that_many_calls_and_keeps_the_order():
    barrier, lock, inside = threading.Barrier(4, timeout=20), threading.Lock(), Counter()

    def pipeline(n):
        with lock:
            inside["now"] += 1
            inside["most"] = max(inside["most"], inside["now"])
        barrier.wait()
        with lock:
            inside["now"] -= 1
        return Decision(n)

    run = Harness(pipeline, concurrency=4, runs_dir=None).run(GOLDEN)
    assert [item["answer"] for item in run["items"]] == list(range(12))
    assert inside["most"] == 4


@pytest.mark.parametrize(
    ("keyword", "hang"),
    [
        ("", "time.sleep(90)"),
        ("", "while True: pass"),
        (
            "",
            "ThreadPoolExecutor().submit(time.sleep, 90).result()",
        ),
        ("async ", "await asyncio.sleep(600)"),
        ("async ", "time.sleep(90)"),
        ("async ", "await asyncio.to_thread(time.sleep, 90)"),
    ],
)
def test_a_hang_fails_its_item_and_the_process_exits(slow, project, keyword, hang):
    project(f"if n == 1:\n    {hang}\nreturn Decision(n, 'cheap', 0.01)", 4, keyword)
    command = [sys.executable, "-m", "satisfice", "route", "run", "--timeout", "0.7", "--json"]
    done = subprocess.run(command, capture_output=True, timeout=60)
    assert done.returncode == 1
    run = json.loads(done.stdout)
    assert [item["error_stage"] for item in run["items"]] == [None, "timeout", None, None]
    assert run["items"][1]["cost_usd"] is None


@pytest.mark.parametrize("is_async", [False, True])
def test_the_default_time_limit_ends_a_hang_on_the_main_thread(monkeypatch, is_async):
    monkeypatch.setattr(_running, "DEFAULT_TIMEOUT_SECONDS", 0.5)

    def pipeline(n):
        time.sleep(60 * (n == 1))
        return Decision(n)

    async def later(n):
        await asyncio.sleep(60 * (n == 1))
        return Decision(n)

    run = Harness(later if is_async else pipeline, runs_dir=None).run(GOLDEN[:3])
    assert [item["error_stage"] for item in run["items"]] == [None, "timeout", None]


def test_a_late_reply_leaves_one_outcome():
    next_began, replied = threading.Event(), threading.Event()

    def pipeline(n):
        if n:
            next_began.set()
            replied.wait(20)
            return Decision(n, cost_usd=1)
        with suppress(BaseException):
            next_began.wait(20)
        replied.set()
        return Decision(n, cost_usd=1)

    harness = Harness(pipeline, timeout=0.5)
    for run in (harness.run(GOLDEN[:3]), harness.run(GOLDEN[:3], resume="latest")):
        assert [item["correct"] for item in run["items"]] == [False, True, True]


def test_a_scorer_that_hangs_keeps_what_was_paid():
    def scorer(expected, answer):
        while True:
            time.sleep(0.01)

    harness = Harness(lambda n: Decision(n, cost_usd=2), scorer=scorer, timeout=0.3, runs_dir=None)
    [item] = harness.run(GOLDEN[:1])["items"]
    assert (item["error_stage"], item["cost_usd"]) == ("scorer", 2)


@pytest.mark.parametrize("concurrency", [1, 8])
def test_a_budget_stops_the_run_and_a_resume_finishes_it(route, project, concurrency):
    project("return Decision(n, 'cheap', 1.0)", items=30, concurrency=concurrency)
    stopped = route("run", "--budget", 12.5, "--min-accuracy", 0.5, expect=3)
    assert "it reached its budget of $12.5" in stopped.text
    assert len(project.calls()) == 12
    route("run", "--resume", "latest", "--budget", 20, expect=3)
    assert len(project.calls()) == 20
    run = route("run", "--resume", "latest", "--json").json
    assert sorted(project.calls()) == list(range(30))
    assert run["aggregates"]["economics"]["total_cost_usd"] == 30


def test_calls_of_unknown_cost_do_not_slip_past_a_budget(route, project):
    project("return Decision(n, 'cheap', None if n else 1.0)")
    assert "counts a call of unknown cost" in route("run", "--budget", 4, expect=3).text
    assert len(project.calls()) == 4


@posix_only
@pytest.mark.parametrize(
    ("keyword", "concurrency"), [("", 1), ("", 4), ("async ", 1), ("async ", 4)]
)
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT"])
def test_a_resume_repeats_only_the_calls_in_flight(route, project, ending, keyword, concurrency):
    sleep = "await asyncio.sleep" if keyword else "time.sleep"
    body = f"{sleep}(600 if n >= 20 and os.path.exists('stall') else 0.002)\n"
    project(body + "return Decision([n][0], 'cheap', 0.5)", 40, keyword)
    Path("stall").touch()
    with subprocess.Popen(
        [sys.executable, "-m", "satisfice", "route", "run", "--concurrency", str(concurrency)],
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            wait_until(lambda: len(project.calls()) == 20 + concurrency)
            process.send_signal(getattr(signal, ending))
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    if ending == "SIGINT":
        assert (process.returncode, "--resume b_" in said, "Traceback" in said) == (
            130,
            True,
            False,
        )
    Path("stall").unlink()
    run = route("run", "--resume", "latest", "--json").json
    assert sorted(project.calls()) == sorted([*range(40), *range(20, 20 + concurrency)])
    assert [item["answer"] for item in run["items"]] == list(range(40))
    assert run["aggregates"]["economics"]["total_cost_usd"] == 20


def test_a_resume_scores_again_what_the_scorer_failed_on_without_calling_again():
    calls, judged = [], []

    def pipeline(n):
        calls.append(n)
        return Decision([n], cost_usd=1)

    def judge(expected, answer):
        judged.append(expected)
        if len(judged) == 3:
            raise TimeoutError
        return answer == [expected]

    harness = Harness(pipeline, scorer=judge)
    assert harness.run(GOLDEN)["manifest"]["status"] == "measurement_failed"
    run = harness.run(GOLDEN, resume="latest")
    assert (run["manifest"]["status"], run["aggregates"]["accuracy_attempted"]) == ("complete", 1)
    assert (calls, judged) == ([*range(12)], [*range(12), 2])


def test_a_cancelled_arun_can_be_resumed():
    calls, stalled = [], asyncio.Event()

    async def pipeline(n):
        calls.append(n)
        if len(calls) == 6:
            stalled.set()
            await asyncio.sleep(600)
        return Decision(n, cost_usd=1)

    async def main():
        task = asyncio.create_task(Harness(pipeline).arun(GOLDEN))
        await stalled.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return await Harness(pipeline).arun(GOLDEN, resume="latest")

    assert asyncio.run(main())["aggregates"]["accuracy_attempted"] == 1
    assert calls == [*range(6), *range(5, 12)]


def test_a_resume_needs_no_flag_again_and_notices_changes(route, project):
    project("return Decision(n, 'cheap', 1.0)")
    Path("satisfice-route.json").unlink()
    flags = ["--pipeline", "pipeline.py:pipeline", "--golden", "golden.jsonl"]
    route("run", *flags, "--auto-route", "cheap", "--budget", 3, expect=3)
    assert "the scorer is" in route("run", "--resume", "latest", "--scorer", "exact", expect=2).text
    project(items=11)
    assert "the golden set has changed" in route("run", "--resume", "latest", expect=2).text
    project()
    run = route("run", "--resume", "latest", "--json").json
    assert run["aggregates"]["economics"]["deflection_rate"] == 1
    assert "The pipeline's file has changed" in run["manifest"]["warnings"][0]


def test_runs_wait_for_a_held_store_and_lose_nothing(cli, route, project):
    project(items=50)
    route("run")
    holder = sqlite3.connect("runs/satisfice.db", isolation_level=None)
    holder.execute("BEGIN IMMEDIATE")
    with ThreadPoolExecutor() as pool:
        both = [pool.submit(cli, "route", "run", "--json") for _ in range(2)]
        time.sleep(1.5)
        assert not any(run.done() for run in both)
        holder.close()
    for run in both:
        name = json.loads(run.result().stdout)["manifest"]["run_id"]
        assert route("run", "--resume", name, "--json").json["aggregates"]["attempted"] == 50
    assert len(project.calls()) == 150


def test_the_later_of_two_runs_in_one_second_is_the_latest(route):
    for size in (3, 2, 4, 1):
        Harness(Decision).run(GOLDEN[:size])
        assert route("summary", "latest", "--json").json["aggregates"]["attempted"] == size


@pytest.mark.parametrize("call", [1, 3])
def test_an_interrupt_while_outcomes_are_packed_loses_no_paid_call(monkeypatch, call):
    from satisfice.ledger.traces import TraceBuilder

    add, packs, called = TraceBuilder.add, [], []

    def interrupted(builder, finished):
        packs.append(finished)
        if len(packs) == call:
            raise KeyboardInterrupt
        add(builder, finished)

    monkeypatch.setattr(TraceBuilder, "add", interrupted)
    golden = [{"input": n, "expected": n} for n in range(250)]
    harness = Harness(lambda n: called.append(n) or Decision(n, cost_usd=1.0))
    with pytest.raises(KeyboardInterrupt):
        harness.run(golden)
    run = harness.run(golden, resume="latest")
    assert called == [item["answer"] for item in run["items"]] == list(range(250))
