"""Time and peak memory of whole processes. Memory needs Linux."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SATISFICE = (sys.executable, "-m", "satisfice")
# An installed package has its bytecode, so a checkout must be allowed to keep its own.
ENVIRONMENT = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


def measure(*command, folder):
    start = time.perf_counter()
    folders = [str(Path(__file__).resolve().parent), os.environ.get("PYTHONPATH")]
    environment = ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}
    process = subprocess.Popen(
        [*map(str, command)], cwd=folder, env=environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    megabytes, cpu = usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime
    return Usage(time.perf_counter() - start, megabytes, cpu)
