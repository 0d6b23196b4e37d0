"""Whether the golden hashes of two runs can be believed, where they differ but the items pair.

Satisfice hashes the items, and routeval the file's bytes.
"""

from __future__ import annotations

import hashlib
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from satisfice.routing.running.golden import HASHED, MAX_GOLDEN_BYTES, content_hash, load_golden

Run = Mapping[str, Any]


def golden_hash_problem(run: Run, baseline: Run) -> str | None:
    """Why a hash is in doubt, if one is. A `run` that has yet to start has a manifest alone."""
    if _golden(run).get("sha256") == _golden(baseline).get("sha256"):
        return None
    if _by_routeval(run) and _by_routeval(baseline):
        return "the two runs' golden_set sha256 differ; record a new baseline"
    for name, side, other in (("this run", run, baseline), ("the baseline", baseline, run)):
        if not (_fits_the_file(side, other) if _by_routeval(side) else _fits_its_items(side)):
            return f"{name}'s golden_set sha256 is not that of the golden set; record a new one"
    return None


def _golden(run: Run) -> Mapping[str, Any]:
    golden = run["manifest"].get("golden_set")
    return golden if isinstance(golden, Mapping) else {}


def _by_routeval(run: Run) -> bool:
    return not str(run["manifest"].get("run_id", "b_")).startswith("b_")


def _fits_its_items(run: Run) -> bool:
    if "items" not in run:
        return True
    with suppress(ValueError):
        columns = ([item[name] for item in run["items"]] for name in HASHED)
        return content_hash(*columns) == _golden(run).get("sha256")
    return False


def _fits_the_file(theirs: Run, ours: Run) -> bool:
    """True also where the file that our run read is gone or changed, as the items do pair."""
    paths = [_golden(run).get("path") for run in (ours, theirs)]
    if any(_golden(theirs).get("sha256") == found for p in paths for found in _file_hashes(p)):
        return True
    with suppress(OSError, TypeError, ValueError):
        path = Path(_golden(ours).get("path", ""))
        if path.is_file():
            return bool(load_golden(path).describe()["sha256"] != _golden(ours).get("sha256"))
    return True


def _file_hashes(name: Any) -> Iterator[str]:
    """Of the file as it is, and as it was before an editor or Git saved it another way."""
    with suppress(OSError, TypeError, ValueError):
        path = Path(name)
        if path.is_file() and path.stat().st_size <= MAX_GOLDEN_BYTES:
            data = path.read_bytes()
            yield hashlib.sha256(data).hexdigest()
            lines = [line for line in data.removeprefix(BOM_UTF8).splitlines() if line.strip()]
            for ending in (b"\n", b"\r\n"):
                for mark in (b"", BOM_UTF8):
                    hashed = hashlib.sha256(mark + ending.join(lines))
                    for _ in range(3):
                        yield hashed.hexdigest()
                        hashed.update(ending)
