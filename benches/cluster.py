"""Ten million decisions on a local Dask cluster: the time, and each process's peak memory.

    python benches/cluster.py [--cases N] [--workers N] [--profiler]

Five strategies and the mock. A run of a tenth of the size goes first, on a cluster of its own, to
show whether memory grows with the run. Dask's profiler, which keeps a sample of each second, is
off unless it is asked for. Memory needs Linux.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from _processes import SATISFICE, measure

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def run(cases, workers):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOCAL]
            process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", str(port))
        cluster = [start("worker", address, "--nthreads=1", "--no-nanny") for _ in range(workers)]
        time.sleep(5)
        flags = ["--cases", cases, "--scheduler", address]
        used = measure(*SATISFICE, "experiment", *flags, folder=folder)
        peaks = [used.megabytes, *map(peak_megabytes, [scheduler, *cluster])]
    print(
        f"{5 * cases:>11,}{used.seconds:>9.0f}", *(f"{peak:>10.0f}" for peak in peaks), flush=True
    )
    return max(peaks[2:])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=2_000_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--profiler", action="store_true", help="as Dask has it by default")
    options = parser.parse_args()
    os.environ["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = str(options.profiler)
    print("  decisions  seconds  command MB  scheduler    workers")
    small, large = (run(options.cases // share, options.workers) for share in (10, 1))
    print(f"A worker's peak grew {large / small:.2f} times, for ten times the run.")
    return int(large > 1.05 * small)


if __name__ == "__main__":
    sys.exit(main())
