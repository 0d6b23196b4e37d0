"""Times `evaluate(batch, overrides=...)` on a million cases and five strategies.

    python benches/rescore.py [--cases N]

Each time covers reading the store, pricing, both intervals of eight comparisons, and the sweep.
It is the median of five calls. Beside it stands one of those eight comparisons in plain NumPy,
which is timed on 20 resamples and scaled to 2,000.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
from _logs import SET_FLAGS, write_log
from satisfice import Experiment, evaluate
from satisfice.ledger.columns import Texts
from satisfice.ledger.store import BLOCK_DECISIONS

OVERRIDES = {"loss": {"approve": 80}, "costs": {"get_inspection": 0.25}}


def command(*arguments):
    subprocess.run([sys.executable, "-m", "satisfice", *arguments], check=True, capture_output=True)


def imported(cases, **options):
    write_log(Path("log.parquet"), cases, **options)
    command("import", "log.parquet", *SET_FLAGS)


def experiment(cases, stakes=False):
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
        return replace(real, cases=facts, wall_ms=rng.random(real.n_decisions, np.float32))

    starts = range(0, cases, size)
    runs.store.create(runs.batch.job, runs.batch.info, len(starts) * size, map(copy, starts))


def seconds(call, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def plain_numpy(cases):
    rng = np.random.default_rng(0)
    differences = rng.choice([0.01, 0.05, 4.01, 20.01], cases)
    return 2000 * seconds(lambda: differences[rng.integers(cases, size=cases)].mean(), 20)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1_000_000)
    cases = parser.parse_args().cases
    jobs = {
        "imported log, prices from a short list": lambda: imported(cases),
        "experiment, with wall times": lambda: experiment(cases),
        "experiment, every stake distinct": lambda: experiment(cases, stakes=True),
        "imported log, every model cost distinct": lambda: imported(cases, distinct_costs=True),
    }
    plain = plain_numpy(cases)
    print(f"One comparison in plain NumPy: {plain:.1f} s")
    print(f"{'batch':42}{'decisions':>11}{'evaluate':>10}{'x NumPy':>9}{'process':>9}{'page':>9}")
    for name, make in jobs.items():
        make()
        report = evaluate()
        took = seconds(lambda: evaluate(overrides=OVERRIDES), 5)
        whole = seconds(lambda: command("evaluate", "--set", "loss.approve=80"))
        decisions, page = sum(row["n"] for row in report.metrics), len(report.to_html()) / 1000
        print(
            f"{name:42}{decisions:11,}{took:8.3f} s{plain / took:9.0f}{whole:7.2f} s{page:6.0f} kB",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
