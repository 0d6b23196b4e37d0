"""The log of failures: one JSON object a line, keys redacted."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from satisfice.providers.redaction import redact

MAX_LINES_A_RUN = 10_000
"""The store holds every failure; the log is for a quick look."""
_TAIL_BYTES = 1 << 23


class ProblemLog:
    def __init__(self, path: Path | str | None, batch_id: str | None) -> None:
        self._path = None if path is None else Path(path)
        self._batch_id = batch_id
        self._room = MAX_LINES_A_RUN

    def write(self, problems: Sequence[Mapping[str, Any]]) -> None:
        kept = problems[: self._room]
        if not kept or self._path is None:
            return
        self._room -= len(kept)
        stamp = {"at": datetime.now(UTC).isoformat(timespec="seconds"), "batch_id": self._batch_id}
        safe = {message: redact(message) for message in {problem["message"] for problem in kept}}
        lines = (json.dumps({**stamp, **p, "message": safe[p["message"]]}) + "\n" for p in kept)
        with suppress(OSError):  # A run is worth more than its log.
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab", buffering=0) as file:
                file.write("".join(lines).encode())


def recent_problems(path: Path | str, count: int) -> list[dict[str, Any]]:
    """The latest `count`, oldest first."""
    try:
        with Path(path).open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = file.read().splitlines()
    except OSError:
        return []
    found: list[dict[str, Any]] = []
    while lines and len(found) < count:
        with suppress(ValueError):  # A line cut short by a kill.
            if isinstance(entry := json.loads(lines.pop()), dict):
                found.append(entry)
    return found[::-1]
