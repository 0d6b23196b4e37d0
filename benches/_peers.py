"""Virtual environments for the packages that the benchmarks compare with."""

from __future__ import annotations

import os
import re
import subprocess
import venv
from pathlib import Path

PEERS = Path(__file__).resolve().parent / ".peers"


def peer_python(requirement: str, *others: str, name: str = "") -> Path:
    """The interpreter of an environment that holds `requirement`, made on first use."""
    requirements = (requirement, *others)
    folder = PEERS / (name or re.sub(r"[^\w.]+", "-", "-".join(requirements)))
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    # Written last, so that an interrupted install is started afresh.
    ready = folder / "ready"
    if not ready.exists():
        venv.create(folder, clear=True, with_pip=True)
        install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([python, *install, *requirements], check=True)
        ready.touch()
    return python
