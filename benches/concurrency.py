"""Times an experiment against a server that takes 0.5 s a call, with 1 and 16 calls in flight.

    python benches/concurrency.py

Each time is that of `Experiment.run()`, with its store and exports, through the real SDK. It leaves
out importing the SDK. The server is the tests' stand-in.
"""

import argparse
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from satisfice import Experiment

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from stand_in import StandIn

CALL_SECONDS = 0.5
FLOOR = 12


def seconds(server, cases, **options):
    experiment = Experiment(
        provider="openai-responses", base_url=server.url, cases=cases, **options
    )
    server.requests.clear()
    start = time.perf_counter()
    result = experiment.run()
    taken = time.perf_counter() - start
    if result.stopped or any(run.status == "failed" for run in result.runs):
        sys.exit(f"The run did not go well: {result.report().headline}")
    return taken


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=32, help="each takes 8 calls")
    cases = parser.parse_args().cases
    runs = {
        "1 in flight": {"concurrency": 1},
        "16 in flight": {"concurrency": 16},
        "16 in flight, under a budget": {"concurrency": 16, "budget": 100},
    }
    taken = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder), StandIn() as server:
        Path("config").mkdir()
        rates = "{input_per_mtok: 0.1, output_per_mtok: 0.5}"
        Path("config/pricing.yaml").write_text(f"models: {{gpt-6-luna: {rates}}}")
        seconds(server, 1)
        server.delay = CALL_SECONDS
        for name, options in runs.items():
            taken[name] = seconds(server, cases, **options)
            ratio = taken["1 in flight"] / taken[name]
            print(f"{name:30}{len(server.requests):5} calls{taken[name]:8.2f} s{ratio:7.1f}x")
    met = taken["1 in flight"] / taken["16 in flight"] >= FLOOR
    print(f"Floor {FLOOR}x: {'met' if met else 'NOT MET'}")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
