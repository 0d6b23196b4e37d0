"""Routes trivial items with Satisfice and with routeval: python benches/routing.py [--items N]

Each run is a whole process: it starts, reads the golden file, calls the pipeline, scores, and
writes its run file. Satisfice also writes its store and computes every interval. The two take
turns of about equal length, so that busy spells slow both alike. Memory is the process's peak, and
needs Linux.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

from _peers import peer_python
from _processes import ENVIRONMENT

FLOOR, AIM = 2, 5

PIPELINE = """
import atexit, pathlib
from {package} import Decision

{keyword}def pipeline(text):
    number = int(text[9:])
    if number % 4:
        return Decision(str(number % 7), route="cheap", cost_usd=0.0001)
    return Decision(str(number % 5), route="strong", cost_usd=0.01)

@atexit.register
def note_peak_memory():
    status = pathlib.Path("/proc/self/status").read_text()
    pathlib.Path("peak").write_text(status.split("VmHWM:")[1].split()[0])
"""
ARGUMENTS = ["--pipeline", "pipeline.py:pipeline", "--auto-route", "cheap"]
ARGUMENTS += ["--escalation-route", "strong"]


def write_golden(path, items):
    with path.open("w", encoding="utf-8") as file:
        for number in range(items):
            route = "cheap" if number % 5 else "strong"
            row = {"id": f"q{number}", "input": f"question {number}", "expected": str(number % 7)}
            file.write(json.dumps({**row, "expected_route": route}) + "\n")


def measure(command, package, golden, keyword):
    """Seconds, peak megabytes, and the accuracy found."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "pipeline.py").write_text(PIPELINE.format(package=package, keyword=keyword))
        began = time.perf_counter()
        arguments = [*command, "run", *ARGUMENTS, "--golden", golden]
        subprocess.run(
            arguments, cwd=folder, check=True, stdout=subprocess.DEVNULL, env=ENVIRONMENT
        )
        seconds = time.perf_counter() - began
        run = json.loads(next(folder.glob("runs/run-*.json")).read_text(encoding="utf-8"))
        peak = int((folder / "peak").read_text()) / 1024
        return seconds, peak, run["aggregates"]["accuracy_attempted"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=8, help="turns of each side")
    parser.add_argument("--async", dest="keyword", action="store_const", const="async ", default="")
    options = parser.parse_args()
    tools = {
        "satisfice": ([sys.executable, "-m", "satisfice", "route"], "satisfice.routing"),
        "routeval": ([peer_python("routeval==0.1.1").with_name("routeval")], "routeval"),
    }
    found = {name: [] for name in tools}
    with tempfile.TemporaryDirectory() as folder:
        golden = Path(folder, "golden.jsonl")
        write_golden(golden, options.items)
        for _ in range(options.repeats):
            for name, (command, package) in tools.items():
                for _ in range(FLOOR if name == "satisfice" else 1):
                    found[name].append(measure(command, package, golden, options.keyword))
    assert len({run[2] for runs in found.values() for run in runs}) == 1, "the accuracies differ"
    means = {name: list(map(mean, zip(*runs, strict=True))) for name, runs in found.items()}
    print(f"{options.items:,} items{'mean s':>12}{'best s':>10}{'worst s':>10}{'peak MB':>10}")
    for name, runs in found.items():
        seconds, peak, _ = means[name]
        print(f"{name:15}{seconds:10.2f}{min(runs)[0]:10.2f}{max(runs)[0]:10.2f}{peak:10.0f}")
    ours, theirs = means.values()
    speed, memory = theirs[0] / ours[0], ours[1] / theirs[1]
    print(f"{speed:.1f} times as fast (floor {FLOOR}, aim {AIM}), in {memory:.0%} of the memory")
    return int(speed < FLOOR or memory >= 1)


if __name__ == "__main__":
    sys.exit(main())
