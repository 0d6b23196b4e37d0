"""Times `evaluate(batch, overrides=...)` on a million cases and five strategies.

    python benches/rescore.py [--cases N]

Each time covers reading the store, pricing, both intervals of eight comparisons, and the sweep.
It is the median of five calls. The first release takes turns with today's code, on a store of its
own. It cannot score open cases or weights, so those are set beside today's complete log.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from _logs import SET_FLAGS, write_log
from _release import release_python
from satisfice import Experiment, evaluate
from satisfice.ledger.block import Kinds
from satisfice.ledger.columns import Coded, Texts
from satisfice.ledger.store import BLOCK_DECISIONS

PYTHON = [sys.executable, *["-E"] * sys.flags.ignore_environment]
OVERRIDES = {"loss": {"approve": 80}, "costs": {"get_inspection": 0.25}}


def command(*arguments):
    subprocess.run([*PYTHON, "-m", "satisfice", *arguments], check=True, capture_output=True)


def imported(cases, **options):
    write_log(Path("log.parquet"), cases, **options)
    command("import", "log.parquet", *SET_FLAGS)


def experiment(cases, stakes=False, bills=False):
    """One real block of mock decisions, stored again under new ids until there are enough."""
    size = min(BLOCK_DECISIONS // 5, cases)
    if not Path("data").exists():
        command("experiment", "--generate", "--cases", str(size), "--estimate-only")
    runs = Experiment().run().runs
    real, rng = runs.store.read(runs.batch).compacted(), np.random.default_rng(0)

    def copy(start):
        ids = Texts.of([f"case-{start + row:08d}" for row in range(size)])
        stake = rng.lognormal(size=size) if stakes else real.cases.stake
        facts = replace(real.cases, case_id=ids, position=real.cases.position + start, stake=stake)
        block = replace(real, cases=facts, wall_ms=rng.random(real.n_decisions, np.float32))
        return with_own_bills(block, rng) if bills else block

    starts = range(0, cases, size)
    runs.store.create(runs.batch.job, runs.batch.info, len(starts) * size, map(copy, starts))


def with_own_bills(block, rng):
    """Each decision is billed for its own numbers of tokens, as a real model bills it."""
    rows = block.n_decisions
    tokens = rng.integers((300, 10), (3000, 400), (rows, 2))
    columns = {
        name: Coded(c.values, c.codes[block.kind]) if isinstance(c, Coded) else c[block.kind]
        for name in Kinds.__slots__
        if (c := getattr(block.kinds, name)) is not None
    }
    bills = (f'[["openai", "m", {i}, 0, 0, {o}, null, null]]' for i, o in tokens.tolist())
    columns |= {"bill": Coded.of(bills), "model_cost": tokens @ [4e-7, 1.6e-6]}
    return replace(block, kinds=Kinds(**columns), kind=np.arange(rows, dtype=np.uint32))


def seconds(call, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


JOBS = {
    "imported log, prices from a short list": imported,
    "the same, 30% of answers unknown": partial(imported, history="open"),
    "the same, three weights": partial(imported, history="weights"),
    "imported log, every model cost distinct": partial(imported, distinct_costs=True),
    "experiment, with wall times": experiment,
    "experiment, every stake distinct": partial(experiment, stakes=True),
    "experiment, every bill's tokens distinct": partial(experiment, bills=True),
}


def time_job(name, cases):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        JOBS[name](cases)
        page = len(evaluate().to_html()) / 1000
        print(seconds(lambda: evaluate(overrides=OVERRIDES), 5), page)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1_000_000)
    parser.add_argument("--job", choices=JOBS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        return time_job(options.job, options.cases)

    def timed(python, name):
        job = [*python, __file__, "--cases", str(options.cases), "--job", name]
        return [float(word) for word in subprocess.check_output(job).split()[-2:]]

    print(f"{'batch':42}{'evaluate':>10}{'page':>9}  beside")
    complete = None
    for name in JOBS:
        took, page = timed(PYTHON, name)
        complete = complete or took
        if name.startswith("the same"):
            beside = f"{took / complete:.2f} times the complete log's time"
        else:
            before = timed(release_python(), name)[0]
            beside = f"{before / took:.1f} times as fast as the release's {before:.2f} s"
        print(f"{name:42}{took:8.3f} s{page:6.0f} kB  {beside}", flush=True)
    return None


if __name__ == "__main__":
    main()
