"""The order of a report's rows, and the text of the figures that its tables and charts share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from satisfice.render import formats
from satisfice.render.formats import money, percent

if TYPE_CHECKING:
    from satisfice.scoring.report_data import ReportData, Row

LONGEST_NAME = 80


def scored_rows(report: ReportData) -> list[Row]:
    return by_cost(report.metrics)


def by_cost(metrics: Sequence[Row]) -> list[Row]:
    """From the cheapest up; those of unknown cost come last."""
    rows = [row for row in metrics if row["known_total_cost"] is not None]
    return sorted(rows, key=lambda row: (row["max_total_cost"] is None, row["max_total_cost"] or 0))


def total_decimals(metrics: Sequence[Row]) -> int:
    """Two, as in a sentence, unless a total is so small that its parts need more."""
    totals = [row["max_total_cost"] or row["known_total_cost"] for row in metrics]
    return 2 if min(filter(None, totals), default=1) >= 0.5 else formats.decimals_for(totals, 4)


def cost_text(row: Row, part: str = "total", decimals: int | None = None) -> str:
    """One of a row's costs: a number, a range, or the known part and more."""
    key = part if part == "decision_loss" else f"{part}_cost"
    if (exact := row[f"mean_{key}"]) is not None:
        return money(exact, decimals)
    least, most = row[f"known_{key}"], row[f"max_{key}"]
    if most is None:
        return f"{money(least, decimals)} + unknown" if least else formats.UNKNOWN
    return f"{money(least, decimals)} to {money(most, decimals)}"


def accuracy_text(row: Row) -> str:
    if row["accuracy"] is not None:
        return percent(row["accuracy"])
    return formats.interval([row["known_accuracy"], row["max_accuracy"]], percent)
