"""A report's three charts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from satisfice.render import charts, formats
from satisfice.render.document import Figure
from satisfice.scoring.comparisons import COST
from satisfice.scoring.wording.cells import (
    at_worst,
    cost_text,
    difference_text,
    scored_rows,
    total_decimals,
)

if TYPE_CHECKING:
    from satisfice.scoring.report_data import ReportData, Row

_MOST_ROWS = 30
_MOST_LINES = 8


def figures(report: ReportData) -> dict[str, list[Figure]]:
    return {
        "costs": [cost_figure(report)],
        "differences": list(difference_figure(report.paired_comparisons, report.reference)),
        "sweep": list(_sweep_figure(report)),
    }


def cost_figure(report: ReportData) -> Figure:
    decimals, rows = total_decimals(report), []
    for row in scored_rows(report)[:_MOST_ROWS]:
        model = row["max_model_cost"] or row["known_model_cost"]
        amounts = [row["max_retrieval_cost"], model, row["max_decision_loss"]]
        rows.append((row["strategy"], amounts, cost_text(row, "total", decimals)))
    return cost_bars(rows, any(row["mean_decision_loss"] is None for row in scored_rows(report)))


def cost_bars(rows: Sequence[tuple[str, Sequence[float], str]], is_open: bool = False) -> Figure:
    """A row is a strategy, its checks, model calls and mistakes, and its total as text."""
    caption = "What a case costs on average under each strategy, cheapest first."
    caption += " Bars take every open case at its worst." if is_open else ""
    return Figure(charts.bars(caption, ["checks", "model calls", "mistakes"], rows), caption)


def difference_figure(comparisons: Sequence[Row], other: str) -> Iterator[Figure]:
    known = [row for row in comparisons if row["metric"] == COST and row["safe_ci95"]]
    rows = [
        (
            row["strategy"],
            at_worst(row),
            row["safe_ci95"],
            row["ci95"],
            f"{difference_text(row)}, {row['verdict']}",
        )
        for row in sorted(known, key=at_worst)[:_MOST_ROWS]
    ]
    caption = (
        f"Total cost of a case, less that of {other}: left of zero is cheaper. The thin line is "
        "the safe interval, and the band is the plain one."
    )
    if rows:
        yield Figure(charts.intervals(caption, rows), caption)


def _sweep_figure(report: ReportData) -> Iterator[Figure]:
    bounded = [row["strategy"] for row in scored_rows(report) if row["max_total_cost"] is not None]
    series: dict[str, list[tuple[float, Any]]] = {
        name: [
            (point["penalty_multiplier"], point.get("max_total_cost", point["mean_total_cost"]))
            for point in report.penalty_sensitivity[name]
        ]
        for name in bounded[:_MOST_LINES]
    }
    if not series or len(first := series[bounded[0]]) < 2:
        return
    # Cost is a straight line in the multiplier. A logarithmic axis bends it, so add points.
    (low, _), (high, _) = first[0], first[-1]
    steps = [low * (high / low) ** (step / 32) for step in range(1, 32)] if low else []
    curves = {name: _through(points[0], points[-1], steps) for name, points in series.items()}
    rules = [point["penalty_multiplier"] for point in report.break_even]
    caption = "Total cost of a case as the penalties are scaled."
    if any(low <= rule <= high for rule in rules):
        caption += " The cheapest strategy changes at each upright dashed line."
    chart = charts.lines(
        caption,
        curves,
        "penalties times",
        "total cost of a case",
        x_label=lambda multiplier: f"{formats.number(multiplier)}×",
        logarithmic=low > 0,
        rules=rules,
        x_ticks=[multiplier for multiplier, _ in first],
    )
    yield Figure(chart, caption)


def _through(
    start: tuple[float, float], end: tuple[float, float], xs: Sequence[float]
) -> list[tuple[float, float]]:
    slope = (end[1] - start[1]) / (end[0] - start[0])
    return [start, *((x, start[1] + slope * (x - start[0])) for x in xs), end]
