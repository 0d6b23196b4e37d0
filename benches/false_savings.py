"""How often each interval claims a saving where the true difference is zero.

    python benches/false_savings.py [--runs 10000]

A strategy saves a little on every case, and its rare mistake of 20.00 takes exactly that back.
In the large samples every model bill differs, and the intervals are a report's, drawn by bins.
"""

import argparse

import numpy as np
from satisfice import stats
from satisfice.stats._comparison import Differences, compare

# Units (cases, or customers), the mean number of cases in one, and the mistakes expected in all.
SETTINGS = [
    (10, 1, 3),
    (40, 1, 0.4),
    (40, 1, 3.6),
    (120, 1, 1),
    (500, 1, 5),
    (3000, 1, 30),
    (40, 12, 0.4),
    (40, 12, 3.6),
    (150, 12, 15),
    (140_000, 1, 3.6),
    (140_000, 1, 30),
    (140_000, 1, 3000),
]
LARGE = 100_000


def claims_with_bills(cases, mistakes, runs):
    rng, rate = np.random.default_rng(0), mistakes / cases
    found = []
    for seed in range(runs):
        bills = 0.004 * (rng.random(cases) - 0.5)
        values = 20.0 * (rng.random(cases) < rate) - 20 * rate + bills
        result = compare(Differences.known(values, 20.002), seed=seed)
        found.append((result.ci95[1] < 0, result.safe_ci95[1] < 0))
    return np.mean(found, axis=0)


def claims(units, size, mistakes, runs):
    if units > LARGE:
        return claims_with_bills(units, mistakes, runs)
    rng, rate = np.random.default_rng(0), mistakes / units
    found = []
    for seed in range(runs):
        owner = np.arange(units).repeat(rng.geometric(1 / size, units))
        penalty = 20.0 * (rng.random(units) < rate)[owner]
        result = stats.paired_bootstrap(
            penalty,
            np.full(len(owner), 20 * rate),
            seed=seed,
            bounds=(-20, 20 * (1 - rate)),
            clusters=owner if size > 1 else None,
        )
        found.append((result.ci[1] < 0, result.safe_ci[1] < 0))
    return np.mean(found, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=10_000)
    runs = parser.parse_args().runs
    print(f"{'sample':16}{'mistakes':>10}{'ci':>8}{'safe_ci':>9}")
    for units, size, mistakes in SETTINGS:
        plain, safe = claims(units, size, mistakes, runs)
        sample = f"{units:,} {'customers' if size > 1 else 'cases'}"
        print(f"{sample:16}{mistakes:10}{plain:8.1%}{safe:9.1%}", flush=True)


if __name__ == "__main__":
    main()
