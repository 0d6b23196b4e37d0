"""Times two workers against one, as whole processes.

    python benches/workers.py

One strategy burns 5 ms of CPU a case. Beside it stand the five built-in ones, which cost little.
"""

import tempfile
import time

from _processes import SATISFICE, measure


def thinks_hard(session):
    until = time.thread_time() + 0.005
    while time.thread_time() < until:
        sum(range(1000))
    return session.classify()


WORK = {
    "5 ms a case": ("--cases", 6000, "--strategies", f"{__file__}:thinks_hard"),
    "the mock": ("--cases", 50_000),
}


def main():
    print("work           1 worker s  2 workers s  ratio  (at 5 ms: floor 1.7, aim 1.9)")
    for name, flags in WORK.items():
        with tempfile.TemporaryDirectory() as folder:
            one, two = (
                measure(*SATISFICE, "experiment", *flags, "--workers", n, folder=folder).seconds
                for n in (1, 2)
            )
        print(f"{name:<15}{one:>10.1f}{two:>13.1f}{one / two:>7.2f}", flush=True)


if __name__ == "__main__":
    main()
