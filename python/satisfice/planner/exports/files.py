"""The files that a plan can be saved as, told by their names."""

from __future__ import annotations

import json
from pathlib import Path

from satisfice.inputs.errors import InputError
from satisfice.planner.exports.chart import flowchart
from satisfice.planner.exports.plan_file import plan_to_dict
from satisfice.planner.policy import Plan
from satisfice.render.flowchart import as_mermaid

_SUFFIXES = (".json", ".mmd", ".mermaid", ".md")


def check_name(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(
            f"--output {path}: end its name in .json for a plan that can be run, or in .mmd "
            "or .md for Mermaid. --html writes a page."
        )


def contents(plan: Plan, path: Path) -> dict[Path, str]:
    """The text of this file, and of any that goes beside it."""
    check_name(path)
    suffix = path.suffix.lower()
    if suffix == ".json":
        return {path: json.dumps(plan_to_dict(plan), indent=1) + "\n"}
    mermaid = as_mermaid(flowchart(plan))
    return {path: f"```mermaid\n{mermaid}```\n" if suffix == ".md" else mermaid}
