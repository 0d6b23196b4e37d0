"""Times start-up as whole processes, beside a Python that does nothing. The limit is about 0.3 s.

python benches/start_up.py
"""

import statistics
import sys
import tempfile

from _processes import SATISFICE, measure

COMMANDS = {
    "python -c pass": (sys.executable, "-c", "pass"),
    "import satisfice": (sys.executable, "-c", "import satisfice"),
    "satisfice --help": (*SATISFICE, "--help"),
    "satisfice experiment --help": (*SATISFICE, "experiment", "--help"),
}


def main():
    print("median of 15                 seconds  x bare Python")
    bare = None
    with tempfile.TemporaryDirectory() as folder:
        for name, command in COMMANDS.items():
            seconds = statistics.median(measure(*command, folder=folder).seconds for _ in range(15))
            bare = bare or seconds
            print(f"{name:<29}{seconds:>7.3f}{seconds / bare:>15.1f}")


if __name__ == "__main__":
    main()
