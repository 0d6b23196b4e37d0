"""Times `satisfice import` on many traces, as whole processes.

    python benches/import_traces.py [--traces N,...]

The traces are copies of a recording of the OpenAI Agents SDK under two instrumentations, each with
ids and token counts of its own. Beside each import stands the time that Python takes merely to
parse the same JSON. Memory needs Linux.
"""

import argparse
import gzip
import random
import re
import sys
import tempfile
from pathlib import Path

from _processes import SATISFICE, measure

RECORDED = Path(__file__).resolve().parent.parent / "tests/ledger/recorded"
CASES = ("k1", "k2", "k3", "k4")
FLAGS = [
    f"--set={setting}"
    for setting in ("costs.order=0.01", "costs.history=0.05", "loss.approve=20", "loss.reject=5")
]
PARSE = "import json\nfor line in open('traces.jsonl'): json.loads(line)"


def write_traces(folder, n_traces):
    text = gzip.decompress((RECORDED / "agents_chat-oi_agents+oi_openai.json.gz").read_bytes())
    template = text.decode().replace("%", "%%")
    template = re.sub(r'("traceId":")\w{8}', r"\1%(copy)08x", template)
    template = re.sub(r'("stringValue":"k\d)"', r'\1-%(copy)d"', template)
    template = re.sub(r'("intValue":")1(0\d\d")', r"\1%(thousands)d\2", template)
    rng, copies = random.Random(0), range(n_traces // len(CASES))
    with Path(folder, "traces.jsonl").open("w") as file:
        file.writelines(
            template % {"copy": n, "thousands": rng.randrange(1, 10**6)} for n in copies
        )
    answers = "".join(f"{case}-{copy},reject\n" for copy in copies for case in CASES)
    Path(folder, "answers.csv").write_text(f"case_id,answer\n{answers}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--traces", default="10000,100000")
    print(" traces  file MB  CPU s  ms a trace  x bare parse  peak MB")
    for n_traces in map(int, parser.parse_args().traces.split(",")):
        with tempfile.TemporaryDirectory() as folder:
            write_traces(folder, n_traces)
            size = Path(folder, "traces.jsonl").stat().st_size / 1e6
            bare = measure(sys.executable, "-c", PARSE, folder=folder).cpu_seconds
            command = "import", "traces.jsonl", "--answers", "answers.csv", *FLAGS
            used = measure(*SATISFICE, *command, folder=folder)
        seconds = used.cpu_seconds
        print(
            f"{n_traces:>7,}{size:>9.0f}{seconds:>7.1f}{1000 * seconds / n_traces:>12.2f}"
            f"{seconds / bare:>14.1f}{used.megabytes:>9.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
