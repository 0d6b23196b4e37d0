"""The run file: reading it, writing it, and the part of it that is safe to share."""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from satisfice.inputs import documents
from satisfice.inputs.errors import InputError
from satisfice.routing._values import digest

__all__ = ["digest", "load_run", "read_json", "write_run"]

SCHEMA_VERSION = "1"
RUN_FILE = "run.json"
MAX_RUN_BYTES = 2048 * documents.MIB

Run = dict[str, Any]

_ITEMS_AT_ONCE = 200
_compact = json.JSONEncoder(separators=(",", ":")).encode
_SHAREABLE = ("harness_version", "started_at", "finished_at", "status")


def read_json(text: str) -> Any:
    """The value in a JSON text. Bad or too deeply nested JSON raises `InputError`.

    Args:
        text: The JSON itself, not a file's name.

    Example:
        >>> read_json('{"accuracy_attempted": 0.02}')
        {'accuracy_attempted': 0.02}
    """
    return documents.parse_json(text, "the text")


def load_run(path: str | os.PathLike[str]) -> Run:
    """Reads a saved run, as the dict that `Harness.run` returned.

    Args:
        path: A run file, or the run's folder.

    Example:
        >>> from satisfice.routing import Decision, Harness
        >>> run = Harness(lambda text: Decision(text)).run([{"input": "a", "expected": "a"}])
        >>> load_run(f"runs/{run['manifest']['run_id']}")["aggregates"]["attempted"]
        1
    """
    file = Path(path) / RUN_FILE if Path(path).is_dir() else Path(path)
    try:
        # Answers were checked for nesting one by one; checking again would double the time.
        run = json.loads(documents.read_text(file, MAX_RUN_BYTES))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{file}: not valid JSON ({error}). Give a run's {RUN_FILE}.") from None
    if not isinstance(run, dict) or not all(
        isinstance(run.get(key), dict) for key in ("manifest", "aggregates")
    ):
        raise InputError(f"{file}: not a run file. Give the {RUN_FILE} that `route run` wrote.")
    if run.get("schema_version") != SCHEMA_VERSION:
        raise InputError(
            f"{file}: its schema_version is {json.dumps(run.get('schema_version'))}, and this "
            f'release reads "{SCHEMA_VERSION}". Run it again, or upgrade Satisfice.'
        )
    return run


def write_run(run: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    """Saves a run as JSON, such as for a baseline. All of the file is written, or none of it.

    Args:
        run: What `Harness.run` returned.
        path: The file, which is replaced. Missing folders are made.

    Example:
        >>> from satisfice.routing import Decision, Harness
        >>> run = Harness(lambda text: Decision(text)).run([{"input": "a", "expected": "a"}])
        >>> write_run(run, "baseline.json")
        >>> load_run("baseline.json") == run
        True
    """
    file = Path(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as out:
            out.writelines(f"{piece}\n" for piece in run_lines(run))
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def run_lines(run: Mapping[str, Any]) -> Iterator[str]:
    """The run as JSON, in pieces of whole lines. An item takes one, so baselines diff well."""
    yield "{"
    for number, (key, value) in enumerate(run.items(), start=1):
        comma = "," if number < len(run) else ""
        if key != "items":
            yield json.dumps({key: value}, indent=2)[2:-2] + comma
            continue
        yield '  "items": ['
        for start in range(0, len(value), _ITEMS_AT_ONCE):
            more = "," if start + _ITEMS_AT_ONCE < len(value) else ""
            yield _item_lines(value[start : start + _ITEMS_AT_ONCE]) + more
        yield "  ]" + comma
    yield "}"


def _item_lines(items: Sequence[Any]) -> str:
    """pydantic's writer is thrice as quick. `json` takes what it refuses."""
    if hasattr(items, "json_lines"):
        return ",\n".join(items.json_lines())

    from pydantic_core import to_json

    with suppress(ValueError):
        lines = [to_json(item, ensure_ascii=True, inf_nan_mode="null") for item in items]
        return b",\n".join(lines).decode()
    return ",\n".join(map(_compact, items))


def summary(run: Mapping[str, Any]) -> Run:
    """The aggregates, with no item, id, path, note or error message."""
    aggregates = copy.deepcopy(run["aggregates"])
    if forced := aggregates.get("counterfactual"):
        forced["left_out"] = dict.fromkeys(forced["left_out"], "see the full run")
    return {
        "schema_version": run["schema_version"],
        "summary_only": True,
        "manifest": {key: run["manifest"].get(key) for key in _SHAREABLE},
        "aggregates": aggregates,
    }
