"""Time and peak memory of a default experiment, of one fit, and of the whole of `satisfice plan`.

    python benches/planner_speed.py experiment [--rows 1000] [--labels 2 3 8]
    python benches/planner_speed.py fit [--rows 100000] [--data ../shared/data]

`experiment` is the default one on tables of 10 measures, in CPU time, beside the first release. Its
plans are also tried on new rows, since a quicker search must not find dearer ones.

One fit is `experiment --split test --limit 1 --strategies planned`: start-up, reading the table,
the decision-maker and the plan. `plan` adds a fit for each held-out fold, and each source's worth.
"""

import argparse
import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

from _planner_tables import generate, many_classes, weak_signs, wide
from _processes import SATISFICE, measure
from _release import release_command

ONE_FIT = ("experiment", "--split", "test", "--limit", 1, "--strategies", "planned")


def cpu_seconds(command, domain):
    with tempfile.TemporaryDirectory() as runs:
        return measure(*command, "experiment", "--domain", domain, folder=runs).cpu_seconds


def planned_cost(command, domain):
    options = "--domain", domain, "--split", "test", "--strategies", "planned", "--json"
    with tempfile.TemporaryDirectory() as runs:
        output = subprocess.check_output([*command, "experiment", *options], cwd=runs)
    return json.loads(output)["metrics"][0]["mean_total_cost"]


def experiment(options, folder):
    shapes = {
        2: weak_signs,
        3: partial(wide, sources=10),
        8: partial(many_classes, labels=8, sources=10),
    }
    print(f"{'':10}{'CPU seconds':>27}{'cost of planned':>27}")
    print(f"{'':10}", *[f"{'release':>8} {'now':>8} {'ratio':>8}"] * 2)
    for labels in options.labels:
        name, shape = f"{labels} labels", shapes[labels]
        domain = generate(shape, folder, options.rows or 1000, 3000)
        commands = release, now = release_command(), SATISFICE
        # Each side gets about as much of the clock, and so as many of the machine's slow spells.
        turns = [
            (cpu_seconds(release, domain), mean(cpu_seconds(now, domain) for _ in range(3)))
            for _ in range(options.repeats)
        ]
        seconds = [mean(own) for own in zip(*turns, strict=True)]
        costs = [planned_cost(command, domain) for command in commands]
        cells = [*seconds, seconds[0] / seconds[1], *costs, costs[1] / costs[0]]
        print(f"{name:10}", *(f"{cell:8.2f}" for cell in cells), flush=True)


def fit(options, folder):
    rows = options.rows or 100_000
    domains = {
        "thyroid": Path(options.data, "thyroid", "thyroid.yaml").resolve(),
        f"{rows:,} rows, 30 sources": generate(wide, folder, rows, 100),
    }
    for name, domain in domains.items():
        if not domain.exists():
            print(f"{name}: skipped, as {domain} is absent")
            continue
        for job, command in (("one fit", ONE_FIT), ("plan", ("plan",))):
            used = measure(*SATISFICE, *command, "--domain", domain, folder=folder)
            figures = f"{used.cpu_seconds:7.1f} s of CPU{used.megabytes:7.0f} MB"
            print(f"{name:28}{job:9}{figures}", flush=True)


def main():
    parts = {part.__name__: part for part in (experiment, fit)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts, nargs="?", help="by default, both")
    parser.add_argument("--rows", type=int)
    parser.add_argument("--repeats", type=int, default=3, help="turns of each side")
    parser.add_argument("--data", default=Path(__file__).resolve().parents[2] / "shared" / "data")
    parser.add_argument("--labels", type=int, nargs="+", choices=(2, 3, 8), default=(2, 3, 8))
    options = parser.parse_args()
    for part in [parts[options.part]] if options.part else parts.values():
        with tempfile.TemporaryDirectory() as folder:
            part(options, folder)


if __name__ == "__main__":
    main()
