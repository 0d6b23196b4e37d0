"""What a set of scores shows: each arm's own figures, and its verdicts against the reference."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from satisfice.scoring import metrics
from satisfice.scoring.comparisons import Contrast
from satisfice.scoring.periods import Periods, by_period
from satisfice.scoring.scores import Scores
from satisfice.stats._comparison import WORSE, Comparison

Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Findings:
    rows: list[Row]
    """Each arm's own figures."""
    costs: dict[int, Comparison]
    errors: dict[int, Comparison]
    audits: dict[int, Row]
    """For each arm whose verdict open cases block, the audit that would settle it."""
    periods: Periods


def judge(
    scores: Scores, names: Sequence[str], base: int, arms: Sequence[int], among: int,
    in_doubt: bool = False,
) -> Findings:  # fmt: skip
    """Compares `arms` with `base`, as some of `among` comparisons; if `in_doubt`, to no verdict."""
    contrasts = {arm: Contrast(scores, arm, base, among) for arm in arms}
    costs = {arm: contrast.costs() for arm, contrast in contrasts.items()}
    errors = {arm: contrast.errors() for arm, contrast in contrasts.items()}
    periods = by_period(contrasts, costs, scores, names, base)
    for arm, contrast in contrasts.items():
        if in_doubt or contrast.doubtful_sources():
            costs[arm], errors[arm] = costs[arm].withheld(), errors[arm].withheld()
        elif arm in periods.faded or (scores.broken(arm) and costs[arm].verdict != WORSE):
            costs[arm] = costs[arm].withheld()
    audits = {arm: audit for arm, c in contrasts.items() if (audit := c.audit_needed(costs[arm]))}
    found = Findings(metrics.metric_rows(scores, names), costs, errors, audits, periods)
    if scores.block.kinds.audited is not None and scores.has_open_cases:
        _estimate_from_audit(scores, found, base)
    return found


def _estimate_from_audit(scores: Scores, found: Findings, base: int) -> None:
    """Fills in the reference's own figures, and the others' as those plus their differences."""
    own = Contrast(scores, base, None)
    cost, error = own.costs().mean_diff, own.errors().mean_diff
    apart = {arm: (found.costs[arm].mean_diff, found.errors[arm].mean_diff) for arm in found.costs}
    for arm, (dearer, worse) in (apart | {base: (0.0, 0.0)}).items():
        row = found.rows[arm]
        if row["mean_total_cost"] is None and cost is not None and dearer is not None:
            row["mean_total_cost"] = _within(cost + dearer, row, "total_cost")
        if row["accuracy"] is None and error is not None and worse is not None:
            row["accuracy"] = _within(1 - error - worse, row, "accuracy")
        metrics.add_cost_per_correct(row)


def _within(estimate: float, row: Row, key: str) -> float:
    return float(min(max(estimate, row[f"known_{key}"]), row[f"max_{key}"]))
