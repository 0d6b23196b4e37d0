"""Times `satisfice import` and `satisfice export` on a large log, as whole processes.

    python benches/import_log.py [--cases N] [--only NAME,...] [--labels]

The log has five decisions a case. Beside each import stands the time that pyarrow takes merely to
load the same file. `csv-hard` is shuffled, and has a different model cost in every row.
Memory needs Linux. With --labels it times a small log with many labels instead, beside the first
release.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from _logs import SET_FLAGS, STRATEGIES
from _processes import SATISFICE, measure
from _release import release_command

LOGS = {
    "csv": ("csv", "csv.read_csv", False),
    "csv-hard": ("csv", "csv.read_csv", True),
    "parquet": ("parquet", "parquet.read_table", False),
    "jsonl": ("jsonl", "json.read_json", False),
}
MOST_MB, AIM_SECONDS = 1500, 10


def row(name, n_cases, folder):
    suffix, loader, hard = LOGS[name]
    log = f"log.{suffix}"
    write = f"write_log(Path({log!r}), {n_cases}, distinct_costs={hard}, shuffled={hard})"
    imports = "from pathlib import Path; from _logs import write_log"
    measure(sys.executable, "-c", f"{imports}; {write}", folder=folder)
    size = Path(folder, log).stat().st_size / 1e6
    load = f"from pyarrow import {loader.partition('.')[0]}; {loader}({log!r})"
    bare = measure(sys.executable, "-c", load, folder=folder).seconds
    seconds, megabytes, _ = measure(*SATISFICE, "import", log, *SET_FLAGS, folder=folder)
    out, out_megabytes, _ = measure(*SATISFICE, "export", "--output", log, folder=folder)
    return (
        f"{name:<10}{size:>8.0f}{seconds:>10.1f}{megabytes:>11.0f}{seconds / bare:>16.1f}"
        f"{out:>10.1f}{out_megabytes:>11.0f}"
    )


def label_row(name, command, n_labels, folder):
    """CPU seconds. Each label has one penalty, and there are 4,000 decisions."""
    rows = [
        f"{case},{arm},l{(case + arm * (case % 9 == 0)) % n_labels},l{case % n_labels}\n"
        for case in range(2000)
        for arm in range(2)
    ]
    Path(folder, "log.csv").write_text("case_id,strategy,decision,answer\n" + "".join(rows))
    loss = "".join(f"  l{label}: {1 + label % 7}\n" for label in range(n_labels))
    Path(folder, "loss.yaml").write_text(f"loss:\n{loss}")
    steps = ("import log.csv --config loss.yaml", "export --output copy.csv", "import copy.csv")
    seconds = [measure(*command, *step.split(), folder=folder).cpu_seconds for step in steps]
    size = Path(folder, "copy.csv").stat().st_size / 1e6
    return f"{name:<9}{n_labels:>7,}{''.join(f'{s:>10.2f}' for s in seconds)}{size:>11.2f}"


def many_labels():
    print("code      labels  import s  export s   again s  export MB")
    for name, command in (("today", SATISFICE), ("release", release_command())):
        for n_labels in (100, 1000):
            with tempfile.TemporaryDirectory() as folder:
                print(label_row(name, command, n_labels, folder), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=1_000_000)
    parser.add_argument("--only", type=lambda text: text.split(","), default=list(LOGS))
    parser.add_argument("--labels", action="store_true")
    options = parser.parse_args()
    if options.labels:
        many_labels()
        return
    print(f"{options.cases * len(STRATEGIES):,} decisions.")
    print(f"For 5 million, the import's limit is {MOST_MB:,} MB and its aim {AIM_SECONDS} s.\n")
    print("log        file MB  import s  import MB  x pyarrow load  export s  export MB")
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            print(row(name, options.cases, folder), flush=True)


if __name__ == "__main__":
    main()
