"""Times `experiment` then `evaluate` as whole processes, beside yantraa-evidence on the same file.

    python benches/whole_run.py [--cases N]

The cases come from that package's own generator, run under several seeds. It is installed in an
environment of its own. Our time is the median of five runs, each with a new store.
"""

import argparse
import json
import shutil
import statistics
import tempfile
from itertools import count, islice
from pathlib import Path

from _peers import peer_python
from _processes import SATISFICE, measure


def peer_cases(peer, folder):
    for seed in count():
        measure(peer, "experiment", "--generate", "--seed", seed, folder=folder)
        for line in (folder / "data/returns/dev.jsonl").read_text("utf-8").splitlines():
            name = json.loads(line)["case_id"]
            yield line.replace(f'"{name}"', f'"{name}-{seed}"')


def both_commands(program, folder):
    shutil.rmtree(folder / "runs", ignore_errors=True)
    return [measure(*program, name, folder=folder).seconds for name in ("experiment", "evaluate")]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=1200)
    cases = parser.parse_args().cases
    peer = peer_python("yantraa-evidence==0.3.0").with_name("yantraa")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = list(islice(peer_cases(peer, folder), cases))
        (folder / "data/returns/dev.jsonl").write_text("\n".join(lines) + "\n", "utf-8")
        theirs = both_commands([peer], folder)
        runs = [both_commands(SATISFICE, folder) for _ in range(5)]
    ours = [statistics.median(times) for times in zip(*runs, strict=True)]
    print(f"{cases:,} cases, five strategies\n{'':<18}experiment s  evaluate s")
    for program, (running, scoring) in (("yantraa-evidence", theirs), ("satisfice", ours)):
        print(f"{program:<18}{running:>12.2f}{scoring:>12.2f}")
    print(f"ratio {sum(theirs) / sum(ours):.1f}x (floor 20x, aim 50x)")


if __name__ == "__main__":
    main()
