"""Times a pydantic-ai agent, bare and as a metered strategy, on a server that takes 0.2 s a call.

    python benches/agent_overhead.py

Both make the same three calls and three tool calls a case. The metered time is all of
`Experiment.run()` under a budget, with its store, report and exports. Imports are left out. The two
take turns, and the median of each counts. The server is the tests' stand-in, in its own process.
"""

import argparse
import asyncio
import gc
import multiprocessing
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np
from openai import AsyncOpenAI
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from satisfice import Experiment
from satisfice.engine.garbage import OBJECTS_BETWEEN_COLLECTIONS

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from stand_in import AgentModel, StandIn

CALL_SECONDS = 0.2
CALLS_A_CASE = 3
MOST = 0.1


async def run_agent(client, tools, request):
    model = OpenAIChatModel("m", provider=OpenAIProvider(openai_client=client))
    return (await Agent(model, tools=tools, instructions="Decide.").run(request)).output


async def strategy(session):
    return await run_agent(session.async_openai(), session.tools(), session.request)


def plain_tool(name):
    def tool() -> str:
        """Looks a record up."""
        return '[{"status": "delivered", "days": 3}]'

    tool.__name__ = name
    return tool


def bare(url, cases, concurrency):
    async def decide_all():
        room = asyncio.Semaphore(concurrency)
        tools = [plain_tool(name) for name in ("get_order", "get_policy", "get_inspection")]

        async def decide():
            async with room:
                await run_agent(client, tools, "May this be returned?")

        async with AsyncOpenAI(base_url=url, api_key="none") as client:
            await asyncio.gather(*(decide() for _ in range(cases)))

    asyncio.run(decide_all())


def metered(url, cases, concurrency):
    result = Experiment(
        strategies=[strategy], cases=cases, model="m", base_url=url,
        concurrency=concurrency, budget=100,
    ).run()  # fmt: skip
    if result.stopped or any(result.report().failures.values()):
        sys.exit(f"The run did not go well: {result.report().headline}")


def serve(pipe, seconds):
    """Sends its address, and then, whenever it is asked, the number of calls since."""
    with StandIn(AgentModel(), seconds) as server:
        pipe.send(server.url)
        while pipe.recv():
            pipe.send(len(server.requests))
            server.requests.clear()


@contextmanager
def timer(call_seconds):
    """A function that gives a run's seconds on the clock, and of CPU."""
    pipe, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs, call_seconds), daemon=True).start()
    url = pipe.recv()

    def timed(way, cases, concurrency):
        gc.collect()
        start, cpu = time.perf_counter(), time.process_time()
        way(url, cases, concurrency)
        used = time.perf_counter() - start, time.process_time() - cpu
        pipe.send(True)
        if (calls := pipe.recv()) != cases * CALLS_A_CASE:
            sys.exit(f"{way.__name__} made {calls} calls.")
        return used

    yield timed
    pipe.send(False)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=10, help="cases for each call in flight")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--in-flight", type=int, nargs="+", default=[1, 4, 8, 16])
    parser.add_argument("--call-seconds", type=float, default=CALL_SECONDS)
    parser.add_argument(
        "--same-gc", action="store_true", help="the bare agent collects garbage as rarely as a run"
    )
    options, worst = parser.parse_args(), 0.0
    if options.same_gc:
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    with (
        timer(options.call_seconds) as timed,
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
    ):
        Path("config").mkdir()
        Path("config/pricing.yaml").write_text(
            "models: {m: {input_per_mtok: 1, output_per_mtok: 4}}"
        )
        for way in (bare, metered):
            timed(way, 2, 2)
        for concurrency in options.in_flight:
            cases = options.rounds * concurrency
            turns = [
                [timed(way, cases, concurrency) for way in (bare, metered)]
                for _ in range(options.repeats)
            ]
            (plain, plain_cpu), (ours, our_cpu) = np.median(turns, axis=0)
            ms = 1000 / (cases * CALLS_A_CASE)
            print(
                f"{concurrency:2} in flight, {cases:3} cases: bare {plain:.2f} s, metered "
                f"{ours:.2f} s, {ours / plain - 1:+.1%}; CPU a call {plain_cpu * ms:.1f} ms "
                f"and {our_cpu * ms:.1f} ms"
            )
            worst = max(worst, ours / plain - 1)
    print(f"At most {MOST:.0%} more: {'met' if worst < MOST else 'NOT MET'}")
    return int(worst >= MOST)


if __name__ == "__main__":
    sys.exit(main())
