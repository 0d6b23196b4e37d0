"""Comparisons as savings. Each verdict stands beside the interval that gave it, and no other."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from satisfice.render import formats
from satisfice.render.characters import shorten
from satisfice.render.document import Heading, Paragraph, Part, TextTable
from satisfice.render.formats import money, percent
from satisfice.scoring.comparisons import COST, ERROR
from satisfice.scoring.wording.cells import LONGEST_NAME
from satisfice.scoring.wording.standing import Standing
from satisfice.stats._comparison import UNCLEAR

Row = Mapping[str, Any]

SAFE_NOTE = (
    "Above zero is better. The safe interval gives the verdict and the least saving to expect. It "
    "allows for chance, and for a costly mistake not yet seen."
)


def comparison_rows(standing: Standing) -> list[Row]:
    """As a report's, but a range is the one that was judged, which an audit may have narrowed."""
    findings, rows = standing.findings, list[Row]()
    for arm in findings.costs:
        for metric, by_arm in ((COST, findings.costs), (ERROR, findings.errors)):
            row = by_arm[arm].row(metric) | {"mean_diff_range": by_arm[arm].ends}
            if metric == COST and by_arm[arm].ends:
                least, most = standing.saving(arm)
                row["mean_diff"] = -least if least == most else None
            rows.append({"strategy": standing.names[arm], **row})
    return rows


def gained(ends: Sequence[float]) -> tuple[float, float]:
    """A difference in cost or in errors, as what is gained."""
    return 0.0 - ends[1], 0.0 - ends[0]


def gain(row: Row) -> tuple[float, float]:
    return gained(row["mean_diff_range"] if row["mean_diff"] is None else [row["mean_diff"]] * 2)


def gain_text(row: Row, form: formats.Format = money) -> str:
    return " to ".join(dict.fromkeys(map(form, gain(row))))


def safe_interval(row: Row) -> tuple[float, float] | None:
    """None where a verdict was withheld in spite of it."""
    least, most = gained(row["verdict_interval"])
    return None if row["verdict"] == UNCLEAR and (least > 0 or most < 0) else (least, most)


def by_saving(comparisons: Sequence[Row]) -> list[Row]:
    """The rows of total cost, from the largest sure saving down."""
    rows = (row for row in comparisons if row["metric"] == COST)
    return sorted(rows, key=lambda row: (0, -gain(row)[0]) if row["verdict_interval"] else (1, 0))


def gain_table(
    rows: Sequence[Row], header: Sequence[str], form: formats.Format = money
) -> TextTable:
    """`header` names the rows, and what is gained."""
    any_open = any(row["open_share"] and row["mean_diff"] is None for row in rows)
    any_needed = any(row["cases_needed"] for row in rows)

    def cells(row: Row) -> list[str]:
        found = ["not compared", "", ""]
        if row["verdict_interval"]:
            ends = safe_interval(row)
            interval = formats.interval(ends, form) if ends else "withheld"
            found = [row["verdict"], gain_text(row, form), interval]
        is_open = "" if row["open_share"] is None else percent(row["open_share"])
        needed = formats.about(row["cases_needed"]) if row["cases_needed"] else ""
        name = shorten(row["strategy"], LONGEST_NAME)
        return [name, *found, *[is_open] * any_open, *[needed] * any_needed]

    names = [header[0], "verdict", header[1], "safe interval"]
    names += ["open"] * any_open + ["cases needed"] * any_needed
    return TextTable(names, [cells(row) for row in rows], (0, 1))


def difference_tables(comparisons: Sequence[Row]) -> Iterator[Part]:
    costs = by_saving(comparisons)
    errors = {row["strategy"]: row for row in comparisons if row["metric"] == ERROR}
    if any(row["verdict_interval"] for row in costs):
        yield gain_table(costs, ["total cost", "saving"])
    rows = [errors[row["strategy"]] for row in costs]
    yield gain_table(rows, ["accuracy", "gain in points"], formats.points)
    yield Paragraph(interval_note(comparisons, len(costs)), "note")


def interval_note(rows: Sequence[Row], among: int) -> str:
    level = "Its level is 95%."
    if among > 1:
        level = f"It is widened so that {among} comparisons hold together at 95%."
    is_withheld = any(row["verdict_interval"] and not safe_interval(row) for row in rows)
    withheld = " Where it is withheld, a failure or a warning above bars the verdict."
    return f"{SAFE_NOTE} {level}{withheld * is_withheld}"


def period_tables(rows: Sequence[Row]) -> Iterator[Part]:
    periods = list(dict.fromkeys((row["from"], row["to"]) for row in rows))
    savings: dict[str, dict[tuple[str, str], str]] = {}
    for row in rows:
        text = " to ".join(dict.fromkeys(map(money, row["saving_range"])))
        savings.setdefault(row["strategy"], {})[row["from"], row["to"]] = text
    if rows:
        yield Heading("Saving by period")
        header = ["period", *(shorten(name, LONGEST_NAME) for name in savings)]
        yield TextTable(
            header,
            [
                [
                    " to ".join(dict.fromkeys(period)),
                    *(own.get(period, "") for own in savings.values()),
                ]
                for period in periods
            ],
        )
