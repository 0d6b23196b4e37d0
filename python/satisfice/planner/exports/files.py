"""The files that a plan can be saved as, told by their names."""

from __future__ import annotations

import json
from pathlib import Path

from satisfice.domains.domain import Domain
from satisfice.domains.tables.source import TableSource
from satisfice.inputs.errors import InputError, quote
from satisfice.planner.exports.chart import flowchart
from satisfice.planner.exports.columns import TableTree
from satisfice.planner.exports.plan_file import FORMAT, plan_to_dict
from satisfice.planner.exports.python_module import as_python
from satisfice.planner.exports.sql import as_sql
from satisfice.planner.policy import Plan
from satisfice.render.flowchart import as_mermaid

_CODE = {".sql": as_sql, ".py": as_python}
_SUFFIXES = (".json", ".mmd", ".mermaid", ".md", *_CODE)


def is_code(path: Path) -> bool:
    """Only a tree can be saved so."""
    return path.suffix.lower() in _CODE


def checked_files(path: Path, domain: Domain) -> list[Path]:
    """This file, and any that goes beside it."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(
            f"--output {path}: end its name in .json for a plan that can be run, in .sql or .py "
            "for code, or in .mmd or .md for Mermaid. --html writes a page."
        )
    if not is_code(path):
        return [path]
    if not isinstance(domain._source, TableSource):
        raise InputError(
            f"--output {path}: SQL and Python read a table's columns, and {quote(domain.name)} is "
            "not a table. Save the plan as .json, or plan on a table of its cases."
        )
    beside = path.with_suffix(".json")
    if beside.is_file() and not _may_replace(beside):
        raise InputError(
            f"--output {path}: the JSON plan goes beside it, and would replace {beside}, which is "
            "not a plan. Choose another name."
        )
    return [path, beside]


def content(plan: Plan, tree: TableTree | None, path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix in _CODE:
        assert tree
        return _CODE[suffix](tree)
    if suffix == ".json":
        return json.dumps(plan_to_dict(plan), indent=1) + "\n"
    mermaid = as_mermaid(flowchart(plan))
    return f"```mermaid\n{mermaid}```\n" if suffix == ".md" else mermaid


def _may_replace(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            start = file.read(4096)
    except OSError:
        return False
    return not start or f'"{FORMAT}"'.encode() in start
