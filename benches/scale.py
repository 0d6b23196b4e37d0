"""Time, peak memory and disk of `satisfice experiment --cases N` as N grows.

    python benches/scale.py [N ...]

Five strategies, the mock, one worker. Disk is the store with its traces.
"""

import sys
import tempfile
from pathlib import Path

from _processes import SATISFICE, measure


def main():
    sizes = [int(size) for size in sys.argv[1:]] or [10_000, 100_000]
    print("Floors for 100,000 cases: 500 MB, 400 bytes a decision, 12 times the time of 10,000.\n")
    print("     cases  seconds  x first  peak MB  bytes a decision")
    first = None
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            seconds, megabytes, _ = measure(
                *SATISFICE, "experiment", "--cases", size, folder=folder
            )
            stored = sum(file.stat().st_size for file in Path(folder, "runs").glob("satisfice.db*"))
        first = first or seconds
        print(
            f"{size:>10,}{seconds:>9.1f}{seconds / first:>9.1f}{megabytes:>9.0f}"
            f"{stored / (5 * size):>18.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
