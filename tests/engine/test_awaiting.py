"""Users' async code on the shared loop, and what a time-out leaves behind."""

import asyncio
import contextvars
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from satisfice import decide
from satisfice.engine.awaiting import Awaiter
from satisfice.routing import Decision, Harness

GOLDEN = [{"input": n, "expected": n} for n in range(3)]


def order(connector, seconds=30):
    """The step in which `connector` is fetched."""
    limits = {"limits": {"max_seconds": seconds}}
    connectors = {"get_order": connector}
    run = decide("returns", "?", connectors, strategy="fetch_all", save=False, overrides=limits)
    return next(step for step in run.steps if step.action == "get_order")


async def running_loop():
    return asyncio.get_running_loop()


def accuracy(pipeline, **options):
    run = Harness(pipeline, runs_dir=None, **options).run(GOLDEN)
    return run["aggregates"]["accuracy_attempted"]


def test_connectors_and_pipelines_share_one_loop_however_they_are_run():
    loops, threads = set(), []

    async def pipeline(n):
        await asyncio.sleep(0.001)
        loops.add(asyncio.get_running_loop())
        threads.append(threading.current_thread())
        return Decision(n)

    async def connector(subject):
        return {"n": (await pipeline(0)).answer}

    for options in ({}, {"concurrency": 3}, {}, {"timeout": 30}):
        assert accuracy(pipeline, **options) == 1
        assert (threads[-1] is threading.main_thread()) == (not options)
        assert order(connector).status == "ok"
    assert len(loops) == 1


@pytest.mark.parametrize("options", [{}, {"concurrency": 2}])
@pytest.mark.parametrize("how", ["sync", "async", "to_thread"])
def test_a_pipeline_may_decide_with_an_async_connector(how, options):
    async def connector(subject):
        await asyncio.sleep(0.001)
        return {"order_status": "delivered"}

    def plain(n):
        return Decision(n if order(connector, 4).status == "ok" else None)

    async def later(n):
        return await asyncio.to_thread(plain, n) if how == "to_thread" else plain(n)

    assert accuracy(plain if how == "sync" else later, **options) == 1


def test_a_connector_that_is_out_of_time_is_cancelled():
    cancelled = threading.Event()

    async def connector(subject):
        try:
            await asyncio.sleep(600)
        finally:
            cancelled.set()

    assert "timed out" in order(connector, 0.6).summary
    assert cancelled.wait(20)


@pytest.mark.parametrize("spins", [False, True])
def test_a_blocked_loop_holds_up_no_later_decision_and_is_used_again_once_free(spins):
    shared, free = Awaiter().wait(running_loop()), threading.Event()

    async def blocks(subject):
        while not (free.is_set() if spins else free.wait()):
            pass

    async def answers(subject):
        return {"order_status": "delivered"}

    try:
        assert "timed out" in order(blocks, 0.6).summary
        assert order(answers).status == "ok"
    finally:
        free.set()
    give_up = time.monotonic() + 20
    while Awaiter().wait(running_loop()) is not shared:
        assert time.monotonic() < give_up


def test_each_of_many_threads_gets_its_own_result_while_the_loop_changes_hands():
    own = contextvars.ContextVar("own")

    async def echo(turns):
        for _ in range(turns):
            await asyncio.sleep(0)
        return own.get()

    def work(seed):
        rng = Random(seed)
        for number in range(200):
            own.set((seed, number))
            awaiter = Awaiter(in_caller=rng.random() < 0.5)
            assert awaiter.wait(echo(rng.randrange(3))) == (seed, number)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6), timeout=100))


SCRIPT = """
import asyncio, atexit, sys, time
from concurrent.futures import ThreadPoolExecutor
from satisfice import decide
from satisfice.routing.running import driver as _running
from satisfice.routing import Decision, Harness

_running.DEFAULT_TIMEOUT_SECONDS = 0.3
pool = ThreadPoolExecutor()
pool.submit(int).result()
atexit.register(print, "exit handler")

def kept(n):
    return pool.submit(time.sleep, 600).result()

def scoped(n):
    with ThreadPoolExecutor() as own:
        return list(own.map(time.sleep, [600, 600]))

async def awaited(n):
    return await asyncio.get_running_loop().run_in_executor(pool, time.sleep, 600)

for pipeline in (kept, scoped, awaited):
    for timeout in (None, 0.3):
        run = Harness(pipeline, timeout=timeout, runs_dir=None).run([{"input": 1, "expected": 1}])
        assert run["items"][0]["error_stage"] == "timeout"
decide("returns", "?", {"get_order": kept}, save=False, overrides={"limits": {"max_seconds": 1}})
pool.submit(lambda: (time.sleep(1.5), print("other work")))
sys.exit(7)
"""


def test_a_script_exits_although_its_code_hangs_in_a_pool_and_other_work_is_finished(slow):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=90
    )
    assert (done.returncode, done.stdout) == (7, "other work\nexit handler\n"), done.stderr
    assert "Traceback" not in done.stderr


def test_a_quick_call_has_its_own_task_and_lets_background_work_go_on():
    name, tasks, ticks, kept = contextvars.ContextVar("name", default=None), [], [], []

    async def tick(n):
        ticks.append(n)

    async def pipeline(n):
        tasks.append(asyncio.current_task())
        inherited = name.get()
        name.set(n)
        if n == 0:
            kept.append(asyncio.create_task(tick(n)))
        if n == 2:
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(0.01):
                    await asyncio.sleep(5)
        return Decision(n if inherited is None else "leaked")

    assert accuracy(pipeline) == 1
    assert len(set(tasks) - {None}) == 3 and ticks == [0]


def test_a_stream_that_a_quick_call_leaves_is_closed_on_the_loop_and_the_hooks_come_back():
    closed, hooks = [], sys.get_asyncgen_hooks()

    async def stream():
        try:
            yield 1
        finally:
            await asyncio.sleep(0)
            closed.append(asyncio.get_running_loop())

    async def pipeline(n):
        assert asyncio.get_running_loop().is_running()
        if n == 0:
            await anext(stream())
        if n == 2:
            await asyncio.sleep(0.01)
            assert closed == [asyncio.get_running_loop()]
        return Decision(n)

    assert accuracy(pipeline) == 1
    assert sys.get_asyncgen_hooks() == hooks


def test_a_quick_call_that_cancels_its_own_task_fails_alone():
    async def pipeline(n):
        if n == 1:
            asyncio.current_task().cancel()
        return Decision(n)

    assert accuracy(pipeline) == 2 / 3
