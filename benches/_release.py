"""The first release, which the benchmarks run beside today's code."""

from __future__ import annotations

from pathlib import Path

from _peers import peer_python

COMMIT = "6fc441b"
REPOSITORY = Path(__file__).resolve().parent.parent


def release_python() -> tuple[Path, str]:
    """The command that starts Python with that release, built from git on first use."""
    source = f"satisfice[dask] @ git+{REPOSITORY.as_uri()}@{COMMIT}"
    # With -E, a checkout on PYTHONPATH cannot stand in for it.
    return peer_python(source, name=f"satisfice-{COMMIT}"), "-E"


def release_command() -> tuple[Path | str, ...]:
    return *release_python(), "-m", "satisfice"
