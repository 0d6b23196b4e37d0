"""The order of a report's rows, and the text of the figures that its tables and charts share."""

from __future__ import annotations

from satisfice.render import formats
from satisfice.render.formats import money, percent
from satisfice.scoring.report_data import ReportData, Row

LONGEST_NAME = 80


def scored_rows(report: ReportData) -> list[Row]:
    """From the cheapest up; those of unknown cost come last."""
    rows = [row for row in report.metrics if row["known_total_cost"] is not None]
    return sorted(rows, key=lambda row: (row["max_total_cost"] is None, row["max_total_cost"] or 0))


def total_decimals(report: ReportData) -> int:
    return formats.decimals_for((row["known_total_cost"] for row in report.metrics), 4)


def at_worst(row: Row) -> float:
    """A comparison's difference, or the upper end of its range."""
    worst: float = (row["mean_diff_range"] or [0, 0])[1]
    return worst if row["mean_diff"] is None else row["mean_diff"]


def difference_text(row: Row, form: formats.Format = formats.signed) -> str:
    if row["mean_diff"] is not None:
        return form(row["mean_diff"])
    return formats.interval(row["mean_diff_range"], form)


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
