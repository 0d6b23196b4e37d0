"""The figures that scoring a batch gives, before they are put into words."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from satisfice.scoring.mistakes import LISTED, Mistakes
from satisfice.scoring.wording.standing import Standing

Row = dict[str, Any]
RunsAt = Callable[[Sequence[int]], list[Any]]
"""Gives the `RunResult`s of the cases at these positions."""

_MOST_IN_A_LIST = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class ReportData:
    """The fields of a `Report`, which explains them."""

    batch_id: str
    domain: str
    reference: str
    strategies: list[str]
    n_cases: int
    headline: str
    measured: bool
    metrics: list[Row]
    paired_comparisons: list[Row]
    penalty_sensitivity: dict[str, list[Row]]
    break_even: list[Row]
    win_shares: dict[str, list[float]]
    accuracy_by_scenario: dict[str, dict[str, float | None]]
    failures: dict[str, dict[str, int]]
    caveats: list[str]
    audits_needed: list[Row]
    saving_by_period: list[Row]
    tools: list[Row]
    constraints: list[Row]
    provenance: Row
    cases_saved: int | None = field(default=None, kw_only=True)
    cash_saved: float | None = field(default=None, kw_only=True)
    _warnings: list[str] = field(kw_only=True)
    _mistakes: Mistakes = field(kw_only=True)
    _runs_at: RunsAt | None = field(kw_only=True)
    _flowcharts: list[Row] = field(kw_only=True)
    _standing: Standing = field(kw_only=True)
    _other_standings: Sequence[Standing] = field(default=(), kw_only=True)
    """Of the strategies that ran on more or fewer cases than those of the headline."""

    @cached_property
    def mistakes(self) -> Sequence[Row]:
        """The wrong decisions, costliest first. With very many, rows are built on demand."""
        return self._mistakes[:] if len(self._mistakes) <= _MOST_IN_A_LIST else self._mistakes

    def to_dict(self) -> dict[str, Any]:
        """The report in JSON's types, with the 1,000 costliest mistakes and `n_mistakes`."""
        names = [entry.name for entry in fields(self) if not entry.name.startswith("_")]
        return {
            **copy.deepcopy({name: getattr(self, name) for name in names}),
            "mistakes": self._mistakes[:LISTED],
            "n_mistakes": len(self._mistakes),
        }
