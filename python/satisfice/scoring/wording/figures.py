"""A report's three charts."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from satisfice.render import charts, formats
from satisfice.render.document import Figure
from satisfice.scoring.wording.cells import by_cost, cost_text, scored_rows, total_decimals
from satisfice.scoring.wording.savings import gain, gain_text, safe_interval

if TYPE_CHECKING:
    from satisfice.scoring.report_data import ReportData, Row

_MOST_ROWS = 30
_MOST_LINES = 8


def cost_figure_of(
    metrics: Sequence[Row], most: int = _MOST_ROWS, kept: Collection[str] = ()
) -> Figure:
    """Of more than `most` strategies, it shows those that are `kept`, in bold, and the cheapest."""
    decimals, rows = total_decimals(metrics), by_cost(metrics)
    shown = by_cost(sorted(rows, key=lambda row: row["strategy"] not in kept)[:most])
    # As a sentence would put them, unless that would make two look equal.
    is_plain = len({cost_text(r) for r in shown}) == len(
        {cost_text(r, "total", decimals) for r in shown}
    )
    bars = []
    for row in shown:
        model = row["max_model_cost"] or row["known_model_cost"]
        amounts = [row["max_retrieval_cost"], model, row["max_decision_loss"]]
        total = cost_text(row, "total", None if is_plain else decimals)
        bars.append(
            (
                row["strategy"],
                amounts,
                total + ", breaks a constraint" * bool(row["broken_constraints"]),
            )
        )
    caption = f"Total cost of a case{', cheapest first' * (len(rows) > 1)}."
    caption += f" These are {most} of {len(rows)} strategies." if len(rows) > most else ""
    if any(row["mean_decision_loss"] is None for row in shown):
        caption += " Bars take every open case at its worst."
    parts = ["checks", "model calls", "mistakes"]
    return Figure(charts.bars(caption, parts, bars, kept), caption)


def saving_figure(
    comparisons: Sequence[Mapping[str, Any]], other: str, reach: float = 0
) -> Iterator[Figure]:
    """Of rows of total cost, in their order. With a `reach`, the axis may stop there."""
    known = [row for row in comparisons if row["verdict_interval"]][:_MOST_ROWS]
    rows = [
        (
            row["strategy"],
            None if row["mean_diff"] is None else gain(row)[0],
            safe_interval(row),
            gain(row) if row["mean_diff"] is None else None,
            f"{gain_text(row)}, {row['verdict']}",
        )
        for row in known
    ]
    caption = f"Saving a case against {other}. The line is the safe interval: a verdict is settled "
    caption += "when it is clear of zero."
    if any(band for *_, band, _ in rows):
        caption += " The band runs from open cases at their worst to their best."
    if rows:
        chart = charts.intervals(
            caption, rows, sides=("costs more", "saves"), reach=reach or math.inf
        )
        yield Figure(chart, caption)


def sweep_figure(report: ReportData) -> Iterator[Figure]:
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
