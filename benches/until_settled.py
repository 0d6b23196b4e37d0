"""The confidence sequence with a look after every case: its false savings, and the cases it takes.

    python benches/until_settled.py [--runs 4000]

A strategy saves a little on every case, and now and then makes a mistake of 20.00. With customers,
who have 1, 5 or 30 cases, a mistake hits all of a customer's cases, and a look follows each.
"""

import argparse
from bisect import bisect_left
from functools import cache

import numpy as np
from satisfice.stats._betting import upper_ends
from satisfice.stats._comparison import BETTER, Differences, compare

PENALTY = 20.0
CASES, CUSTOMERS = (1,), (1, 5, 30)
# Sizes of a unit, the rate of mistakes, and the most units. The saving is what mistakes take back.
NO_SAVING = [
    (CASES, 0.001, 20_000),
    (CASES, 0.01, 5000),
    (CASES, 0.1, 1000),
    (CUSTOMERS, 0.01, 3000),
    (CUSTOMERS, 0.1, 300),
]
# Sizes of a unit, the rate of mistakes, and the saving before mistakes.
SAVING = [
    (CASES, 0, 0.2),
    (CASES, 0.001, 0.2),
    (CASES, 0.005, 0.2),
    (CASES, 0.05, 2.0),
    (CUSTOMERS, 0.002, 0.2),
    (CUSTOMERS, 0.05, 2.0),
]


class Setting:
    """A sample is how many units it has of each size, with no mistake and with one."""

    def __init__(self, sizes, rate, saving):
        self.values = np.repeat([-saving, PENALTY - saving], len(sizes))
        self.sizes = np.tile(sizes, 2).astype(float)
        self.chances = np.repeat([1 - rate, rate], len(sizes)) / len(sizes)
        self.is_settled = cache(self._is_settled)

    def _is_settled(self, counts):
        design = {"weights": self.sizes, "counts": np.array(counts, np.uint32)}
        return upper_ends(self.values, [0.95], self.values[-1], self.sizes[-1], **design)[0][0] < 0

    def stop(self, rng, most):
        """The units seen when a saving is first claimed, or None."""
        kinds = rng.choice(len(self.values), most, p=self.chances)
        counts = np.eye(len(self.values), dtype=int)[kinds].cumsum(axis=0)
        gains = -counts @ (self.values * self.sizes)
        # Every bet gains between mistakes, so a stretch holds a claim only if its last look does.
        for last in [*np.flatnonzero(self.values[kinds[1:]] > 0), most - 1]:
            if gains[last] > 0 and self.is_settled(tuple(counts[last])):
                return 1 + bisect_left(
                    range(last), True, key=lambda at: self.is_settled(tuple(counts[at]))
                )
        return None

    def fixed_sample(self, power, runs):
        """The fewest units with which a single look at the bootstrap's interval has this power."""

        def is_enough(units):
            rng, bounds = np.random.default_rng(0), (self.values[0], self.values[-1])
            samples = rng.multinomial(units, self.chances, runs).astype(np.uint32)
            verdicts = []
            for seed, counts in enumerate(samples):
                values, sizes = self.values[counts > 0], self.sizes[counts > 0]
                given = Differences(values, values, bounds, sizes, counts=counts[counts > 0])
                verdicts.append(compare(given, 1, 500, seed).verdict == BETTER)
            return np.mean(verdicts) >= power

        grid = [round(100 * 1.03**step) for step in range(160)]
        return grid[bisect_left(grid, True, key=is_enough)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=4000)
    runs, names = parser.parse_args().runs, {CASES: "cases", CUSTOMERS: "customers"}
    print(f"{'up to':18}{'mistakes':>9}{'false savings':>15}")
    for sizes, rate, most in NO_SAVING:
        setting, rng = Setting(sizes, rate, PENALTY * rate), np.random.default_rng(0)
        claims = np.mean([setting.stop(rng, most) is not None for _ in range(runs)])
        print(f"{f'{most:,} {names[sizes]}':18}{rate:9.1%}{claims:15.1%}", flush=True)
    print(f"\n{'':10}{'mistakes':>9}{'saving':>8}{'used':>7}{'to 80% power':>14}{'to 90%':>8}")
    for sizes, rate, saving in SAVING:
        setting, rng = Setting(sizes, rate, saving), np.random.default_rng(0)
        fixed = [setting.fixed_sample(power, runs // 5) for power in (0.8, 0.9)]
        most = 10 * fixed[1]
        used = np.mean([setting.stop(rng, most) or most for _ in range(runs // 4)])
        ratios = f"{used / fixed[0]:14.2f}{used / fixed[1]:8.2f}"
        print(f"{names[sizes]:10}{rate:9.1%}{saving:8.2f}{used:7,.0f}{ratios}", flush=True)


if __name__ == "__main__":
    main()
