"""The exit code of a run: its baseline, its thresholds and its errors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from satisfice.inputs.errors import InputError
from satisfice.inputs.validation import amount
from satisfice.render.formats import count, listing
from satisfice.routing.analysis.soundness import recorded_figure, unfinished
from satisfice.routing.baseline import FAILED, NOT_MEASURED, PASS

_THRESHOLDS = {
    "min_accuracy": "accuracy_attempted",
    "min_escalation_recall": "escalation_recall",
    "max_cost_per_correct_usd": "cost_per_correct_usd",
}


class Unmeasurable(InputError):
    """It is plain before the first call that a gate's figure will be unknown."""


@dataclass(frozen=True, slots=True)
class Gates:
    allow_errors: bool = False
    min_accuracy: float | None = None
    min_escalation_recall: float | None = None
    max_cost_per_correct_usd: float | None = None

    def __post_init__(self) -> None:
        for name in _THRESHOLDS:
            limit = getattr(self, name)
            if limit is not None and amount(limit, name) > 1 and name.startswith("min"):
                raise InputError(f"{name} is {limit:g}; it must be a share from 0 to 1, like 0.9.")

    def judge(self, run: Mapping[str, Any]) -> dict[str, Any]:
        """What cannot be measured outranks what failed, since a failure may hide behind it."""
        unknown, failed = unfinished(run), []
        for name, key in _THRESHOLDS.items():
            limit, value = getattr(self, name), recorded_figure(run, key)
            if limit is None:
                continue
            if value is None:
                unknown.append(f"{name} needs {key}, which is unknown")
            elif (limit - value if name.startswith("min") else value - limit) > 1e-9 * limit:
                failed.append(f"{key} is {value:.6g}, and {name} is {limit:g}")
        if block := run.get("baseline"):
            unknown += [
                issue for issue in block["issues"] if issue.partition(": ")[2] not in unknown
            ]
            if block["regressions"]:
                failed.append(f"{listing(block['regressions'])} regressed against the baseline")
        if (errors := run["aggregates"]["errors"]) and not self.allow_errors:
            failed.append(f"{count(errors, 'item')} failed, and --allow-errors is not set")
        code = NOT_MEASURED if unknown else FAILED if failed else PASS
        return {"exit_code": code, "reasons": unknown + failed}
