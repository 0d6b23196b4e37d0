"""Times the bootstrap beside foostrap, SciPy and NumPy, and the array work of a large report.

    python benches/bootstrap.py [--no-scipy] [--no-peers]

Each measurement runs in a process of its own, the peers' in their own environment. Times leave
out imports, making the data and foostrap's compilation. The jobs take turns, in one round for each
of the eight columns, so that a busy spell slows them all alike. Memory needs Linux.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from _peers import peer_python


def seconds(call, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def distinct(rows, columns):
    rng = np.random.default_rng(0)
    return rng.lognormal(size=(rows, columns) if columns > 1 else rows), rng.lognormal(size=rows)


def four_values(rows):
    rng = np.random.default_rng(0)
    costs = rng.choice([0.01, 0.05, 4.01, 20.01], rows, p=[0.7, 0.25, 0.04, 0.01])
    return costs, np.full(rows, 0.1)


def ours(a, b, resamples):
    from satisfice import stats

    return lambda: stats.paired_bootstrap(a, b, resamples, bounds=(-25, 25)), a.nbytes + b.nbytes


def numpy_grouped(rows, resamples):
    a, b = four_values(rows)

    def call():
        values, counts = np.unique(a - b, return_counts=True)
        means = np.random.default_rng(0).multinomial(rows, counts / rows, resamples) @ values / rows
        return np.quantile(means, [0.025, 0.975])

    return call, a.nbytes + b.nbytes


def foostrap_column(column, rows, resamples):
    from foostrap import foostrap

    a, b = distinct(rows, 8)
    options = {"statistic": "mean", "ci_method": "percentile", "random_state": 0}
    foostrap(a[:1000, 0] - b[:1000], boot_samples=100, **options)
    return lambda: foostrap(a[:, column] - b, boot_samples=resamples, **options), 2 * b.nbytes


def scipy_column(rows, resamples):
    from scipy.stats import bootstrap

    a, b = distinct(rows, 1)
    # Without batches it would hold rows times resamples: 32 GB.
    options = {"n_resamples": resamples, "batch": 10, "method": "percentile", "rng": 0}
    return lambda: bootstrap((a - b,), np.mean, **options), a.nbytes + b.nbytes


def rescoring(cases, resamples):
    """Five arms, each with 64 sets of checks and 9 pairs of chosen and true label."""
    from satisfice import stats
    from satisfice.stats._tally import tally

    rng = np.random.default_rng(0)
    arm, checks, pair = (codes.ravel() for codes in np.indices((5, 64, 9), np.uint32))
    prices = (checks[:, None] >> np.arange(6) & 1) @ [0.01, 0.01, 0.02, 0.02, 0.05, 0.1]
    penalty = np.array([0.0, 20, 20, 8, 0, 8, 2, 2, 0])[pair]
    truth = rng.integers(3, size=(cases, 1))
    wrong = rng.random((cases, 5)) < [0.02, 0.03, 0.04, 0.05, 0.2]
    fetched = rng.integers(64, size=(cases, 5)) & [63, 63, 31, 15, 3]
    kind = ((np.arange(5) * 64 + fetched) * 9 + (truth + wrong) % 3 * 3 + truth).astype(np.uint32)
    case = np.arange(cases, dtype=np.uint32).repeat(5)

    def call():
        counts = tally(case, kind.ravel(), arm, 5, cases)
        for columns in counts.columns(prices, penalty), counts.columns(penalty > 0):
            for other in range(1, 5):
                pair = columns.column(other), columns.column(0)
                stats.paired_bootstrap(*pair, resamples, bounds=(-21, 21))
        fixed, scaled = counts.columns(prices), counts.columns(None, penalty)
        stats.penalty_sweep(fixed, scaled, resamples=resamples)

    return call, case.nbytes + kind.nbytes


# Name: how to prepare the call, and how often to time it in a round.
NEAR = {
    "one column": (lambda rows, resamples: ours(*distinct(rows, 1), resamples), 2),
    "eight columns": (lambda rows, resamples: ours(*distinct(rows, 8), resamples), 2),
    "four values": (lambda rows, resamples: ours(*four_values(rows), resamples), 25),
    "NumPy, four values": (numpy_grouped, 25),
    "re-scoring five arms": (rescoring, 3),
}
FOOSTRAP = {f"foostrap, column {at + 1}": (partial(foostrap_column, at), 1) for at in range(8)}
JOBS = {**NEAR, **FOOSTRAP, "SciPy, one column": (scipy_column, 1)}


def memory(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def measure(job, rows, resamples):
    prepare, repeats = JOBS[job]
    call, size = prepare(rows, resamples)
    if sys.platform != "linux":
        return {"times": seconds(call, repeats), "input": size, "extra": float("nan")}
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak reached in making the data.
    before = memory("VmRSS")
    return {"times": seconds(call, repeats), "input": size, "extra": memory("VmHWM") - before}


def run_rounds(options):
    """Each job's measurements, one for each round that it ran in."""
    found = defaultdict(list)
    sizes = ["--rows", str(options.rows), "--resamples", str(options.resamples)]

    def run(job, python):
        print(f"\r{job:34}", end="\r", file=sys.stderr, flush=True)
        output = subprocess.check_output([python, __file__, "--job", job, *sizes])
        found[job].append(json.loads(output))

    peers = None if options.no_peers else peer_python("foostrap==1.2.1", "scipy")
    for column in FOOSTRAP if peers else [None]:
        for job in NEAR:
            run(job, sys.executable)
        if peers:
            run(column, peers)
    if peers and not options.no_scipy:
        run("SciPy, one column", peers)
    return found


def summarise(job, rounds):
    """Prints a job's row, and returns its median time."""
    times = [taken for measured in rounds for taken in measured["times"]]
    extra = max(measured["extra"] for measured in rounds)
    print(
        f"{job:34}{min(times):10.4f}{np.median(times):10.4f}"
        f"{rounds[0]['input'] / 1e6:10.0f}{extra / 1e6:14.0f}"
    )
    return np.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--resamples", type=int, default=2000)
    parser.add_argument("--no-scipy", action="store_true", help="skip SciPy")
    parser.add_argument("--no-peers", action="store_true", help="skip foostrap and SciPy")
    parser.add_argument("--job", choices=JOBS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        print(json.dumps(measure(options.job, options.rows, options.resamples)))
        return 0

    found = run_rounds(options)
    print(f"{options.rows:,} rows, {options.resamples:,} resamples".ljust(34))
    print(f"{'':34}{'best s':>10}{'median s':>10}{'input MB':>10}{'peak extra MB':>14}")
    taken = {job: summarise(job, found[job]) for job in JOBS if job in found}
    one, eight, four, by_numpy, _ = (taken[job] for job in NEAR)
    ratios = [("Four values, against NumPy", by_numpy / four, 1, 3)]
    if calls := [taken[job] for job in FOOSTRAP if job in taken]:
        ratios += [
            ("One column, against foostrap", np.median(calls) / one, 20, 40),
            ("Eight columns, against foostrap", sum(calls) / eight, 100, 200),
        ]
    if by_scipy := taken.get("SciPy, one column"):
        ratios.append(("One column, against SciPy", by_scipy / one, 0, 0))
    print()
    for name, ratio, floor, aim in ratios:
        state = "aim met" if ratio >= aim else "floor met" if ratio >= floor else "BELOW THE FLOOR"
        print(f"{name:34}{ratio:9.1f}x" + (f"  floor {floor}x, aim {aim}x: {state}" if aim else ""))
    return int(any(ratio < floor for _, ratio, floor, _ in ratios))


if __name__ == "__main__":
    sys.exit(main())
