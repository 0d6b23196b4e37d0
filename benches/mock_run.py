"""Times `experiment` on generated cases with the mock, beside the first release.

    python benches/mock_run.py [--cases N]

Five strategies and one worker, as whole processes that take turns; the best of three. A user's own
strategy meets every case, while built-in ones decide cases that the rule cannot tell apart once.
"""

import argparse
import tempfile

from _processes import SATISFICE, measure
from _release import release_command


def check_one_by_one(session):
    for source in session.sources:
        session.fetch(source)
        decision = session.classify()
    return decision


WORK = {
    "returns": (),
    "chargebacks": ("--domain", "chargebacks"),
    "returns, one own strategy alone": ("--strategies", f"{__file__}:check_one_by_one"),
}


def seconds(program, *flags):
    with tempfile.TemporaryDirectory() as folder:
        return measure(*program, "experiment", *flags, folder=folder).seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=20_000)
    cases = parser.parse_args().cases
    print(f"{'':32}  release s  today s  ratio")
    for name, flags in WORK.items():
        programs = release_command(), SATISFICE
        runs = [[seconds(p, "--cases", cases, *flags) for p in programs] for _ in range(3)]
        before, now = map(min, zip(*runs, strict=True))
        print(f"{name:32}{before:11.2f}{now:9.2f}{before / now:7.2f}", flush=True)


if __name__ == "__main__":
    main()
