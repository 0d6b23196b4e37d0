"""What each tool was used for and cost, and which of them look wasted."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from satisfice.render.characters import shorten
from satisfice.render.document import Heading, Paragraph, Part, TextTable
from satisfice.render.formats import count, decimals_for, listing, money, percent
from satisfice.scoring.comparisons import COST
from satisfice.scoring.wording.cells import LONGEST_NAME
from satisfice.stats._comparison import BETTER

if TYPE_CHECKING:
    from satisfice.scoring.report_data import ReportData, Row

_MOST_ROWS = 60
_MOST_WASTED = 5


def tool_parts(report: ReportData) -> Iterator[Part]:
    if not report.tools:
        return
    order = {name: place for place, name in enumerate(report.strategies)}
    shown = sorted(report.tools, key=lambda row: -(row["cost"] or 0))[:_MOST_ROWS]
    shown.sort(key=lambda row: order[row["strategy"]])
    some = f": the {_MOST_ROWS} costliest of {count(len(report.tools))}"
    yield Heading("Tools" + (some if len(shown) < len(report.tools) else ""))
    yield from map(Paragraph, wasted_tools(report))
    in_all, a_case = (decimals_for((row[key] for row in shown), 2) for key in ("cost", "mean_cost"))
    rows = [
        [
            *(shorten(row[key], LONGEST_NAME) for key in ("strategy", "tool")),
            count(row["calls"]),
            count(row["repeats"]),
            money(row["cost"], in_all),
            money(row["mean_cost"], a_case),
        ]
        for row in shown
    ]
    header = ["strategy", "tool", "calls", "again in a case", "cost", "cost a case"]
    yield TextTable(header, rows, (0, 1))


def wasted_tools(report: ReportData) -> list[str]:
    """A few sentences on each, the costliest first."""
    wasters: dict[str, list[Row]] = {}
    for row in sorted(report.tools, key=lambda row: -(row["mean_cost"] or 0)):
        if row["not_needed_by"] is not None:
            wasters.setdefault(row["tool"], []).append(row)
    return [_wasted(report, rows) for rows in list(wasters.values())[:_MOST_WASTED]]


def _wasted(report: ReportData, rows: list[Row]) -> str:
    row = next((row for row in rows if row["strategy"] == report.reference), rows[0])
    tool, payer, rival = row["tool"], row["strategy"], row["not_needed_by"]
    share = sum(r["share"] for r in report.tools if (r["strategy"], r["tool"]) == (rival, tool))
    amount = "" if row["mean_cost"] is None else f" {money(row['mean_cost'])} a case"
    without = f"calls it in only {percent(share)} of cases" if share else "never calls it"
    others = [other["strategy"] for other in rows if other is not row]
    return (
        f"{shorten(tool, LONGEST_NAME)} looks wasted: {payer} pays{amount} for it, while {rival} "
        f"{without}, cost less and made no more mistakes here. {_how_sure(report, payer, rival)}"
        + (f" The tool is also paid for by {listing(others, 4)}." if others else "")
    )


def _how_sure(report: ReportData, payer: str, rival: str) -> str:
    if payer != report.reference:
        return f"To see whether that could be chance, make {payer} the reference."
    verdicts = {(r["strategy"], r["metric"]): r["verdict"] for r in report.paired_comparisons}
    if verdicts[rival, COST] == BETTER:
        return "That saving is settled, though the two may differ in more than this tool."
    return "That saving is not settled: the tool may yet prevent a rare mistake."
