"""Time and peak memory of one fit, and of the whole of `satisfice plan`.

    python benches/planner_speed.py [--rows 100000] [--data ../shared/data]

One fit is `experiment --split test --limit 1 --strategies planned`: start-up, reading the table,
the decision-maker and the plan. `plan` adds a fit for each held-out fold, and each source's worth.
"""

import argparse
import tempfile
from pathlib import Path

from _planner_tables import generate, wide
from _processes import SATISFICE, measure

ONE_FIT = ("experiment", "--split", "test", "--limit", 1, "--strategies", "planned")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--data", default=Path(__file__).resolve().parents[2] / "shared" / "data")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        domains = {
            "thyroid": Path(options.data, "thyroid", "thyroid.yaml").resolve(),
            f"{options.rows:,} rows, 30 sources": generate(wide, folder, options.rows, 100),
        }
        for name, domain in domains.items():
            if not domain.exists():
                print(f"{name}: skipped, as {domain} is absent")
                continue
            for job, command in (("one fit", ONE_FIT), ("plan", ("plan",))):
                used = measure(*SATISFICE, *command, "--domain", domain, folder=folder)
                print(f"{name:28}{job:9}{used.seconds:7.1f} s{used.megabytes:7.0f} MB", flush=True)


if __name__ == "__main__":
    main()
