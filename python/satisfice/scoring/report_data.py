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
    """The fields of a `Report`."""

    batch_id: str
    domain: str
    reference: str
    strategies: list[str]
    n_cases: int
    """The cases that all scored strategies share."""
    headline: str
    measured: bool
    """False where over half of the runs failed, or too few cases are shared."""
    metrics: list[Row]
    paired_comparisons: list[Row]
    penalty_sensitivity: dict[str, list[Row]]
    break_even: list[Row]
    win_shares: dict[str, list[float]]
    """At each multiplier, the share of resamples in which a strategy is the cheapest."""
    accuracy_by_scenario: dict[str, dict[str, float | None]]
    failures: dict[str, dict[str, int]]
    caveats: list[str]
    audits_needed: list[Row]
    """For each strategy whose verdict open cases block, the audit that would settle it."""
    saving_by_period: list[Row]
    """Where cases have a time, each strategy's saving in each period."""
    tools: list[Row]
    """Where there is an agent, each strategy's use of each tool: its `calls`, the `repeats` among
    them, the `share` of cases, `cost`, `mean_cost`, and a cheaper one it is `not_needed_by`."""
    constraints: list[Row]
    """For each strategy and constraint, its `share` or `share_range`, and if it is `broken`."""
    provenance: Row
    """Where the batch came from, and the prices and penalties that it was scored under."""
    cases_saved: int | None = field(default=None, kw_only=True)
    """In a run that went on until it was settled, the cases that it did not need."""
    cash_saved: float | None = field(default=None, kw_only=True)
    """About what the decisions that such a run left out would have cost."""
    _warnings: list[str] = field(kw_only=True)
    _mistakes: Mistakes = field(kw_only=True)
    _runs_at: RunsAt | None = field(kw_only=True)
    _flowcharts: list[Row] = field(kw_only=True)
    _standing: Standing = field(kw_only=True)
    _other_standings: Sequence[Standing] = field(default=(), kw_only=True)
    """Of the strategies that ran on more or fewer cases than those of the headline."""

    @cached_property
    def mistakes(self) -> Sequence[Row]:
        """Costliest first. A list, or with very many a sequence that builds rows on demand."""
        return self._mistakes[:] if len(self._mistakes) <= _MOST_IN_A_LIST else self._mistakes

    def to_dict(self) -> dict[str, Any]:
        """Only JSON's types. It lists the 1,000 costliest mistakes, and counts them all."""
        names = [entry.name for entry in fields(self) if not entry.name.startswith("_")]
        return {
            **copy.deepcopy({name: getattr(self, name) for name in names}),
            "mistakes": self._mistakes[:LISTED],
            "n_mistakes": len(self._mistakes),
        }
