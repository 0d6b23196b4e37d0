"""Lays a `Report` out as a document, for the terminal or for a page."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from satisfice.render import formats
from satisfice.render.characters import shorten
from satisfice.render.document import (
    Box,
    Bullets,
    Document,
    Facts,
    Flowchart,
    Heading,
    Paragraph,
    Part,
    TextTable,
)
from satisfice.render.formats import count, listing, percent
from satisfice.scoring.audits import AUDIT_NOTE, audit_text
from satisfice.scoring.wording.caveats import LOG
from satisfice.scoring.wording.cells import (
    LONGEST_NAME,
    accuracy_text,
    cost_text,
    scored_rows,
    total_decimals,
)
from satisfice.scoring.wording.constraints import constraint_parts
from satisfice.scoring.wording.costliest import mistake_parts
from satisfice.scoring.wording.penalties import slider_parts, sweep_parts
from satisfice.scoring.wording.savings import (
    by_saving,
    comparison_rows,
    difference_tables,
    period_tables,
)
from satisfice.scoring.wording.scenarios import accuracy_parts, group_parts, group_warnings
from satisfice.scoring.wording.tools import tool_parts, wasted_tools

if TYPE_CHECKING:
    from satisfice.scoring.report_data import ReportData


_NEEDS_EVALUATE = (
    "These are averages, not verdicts. To see whether a saving is settled at other penalties, run "
    "evaluate again:"
)


def lay_out(report: ReportData, *, as_page: bool = False, lead: Sequence[Part] = ()) -> Document:
    """`lead` goes before the headline.

    A page opens on its first screen, and folds what follows each heading away. It adds charts,
    sliders, flowcharts, traces and the prices used.
    """
    standing, warnings = report._standing, [*_failures(report), *report._warnings]
    caveats, parts = report.caveats[len(report._warnings) :], [*lead]
    charts: Mapping[str, Sequence[Part]] = {}
    if as_page:
        from satisfice.scoring.wording.first_screen import first_screen

        is_built_in = report.provenance["provider"] != LOG
        parts += first_screen(
            standing, report.headline, warnings, caveats, wasted_tools(report), is_built_in
        )
        parts += [
            *_flowcharts(report),
            *slider_parts(standing, _NEEDS_EVALUATE, report._other_standings),
        ]
        charts = _charts(report) if scored_rows(report) else {}
    else:
        parts.append(Paragraph(report.headline, "plain" if lead else "verdict"))
        parts += [Paragraph(text, "warning") for text in [*warnings, *group_warnings(standing)]]
    if scored_rows(report):
        parts += [Heading("Cost of a case"), *charts.get("costs", ()), _scoreboard(report)]
        parts += constraint_parts(report.constraints)
        if any(row["n_cases"] for row in report.paired_comparisons):
            parts += [Heading(f"Against {report.reference}"), *charts.get("savings", ())]
            parts += difference_tables(_comparisons(report))
            parts += [*_audits(report), *period_tables(report.saving_by_period)]
        parts += tool_parts(report)
        parts += [Heading("If mistakes cost more or less"), *charts.get("sweep", ())]
        parts += [*sweep_parts(report), *group_parts(standing, as_page)]
        parts += [*accuracy_parts(report), *mistake_parts(report, as_page)]
    parts += [Heading("Caveats"), Bullets(caveats)]
    if as_page:
        parts += [Heading("Provenance"), Facts(_provenance(report) + _amounts(report))]
    else:
        origin = "; ".join(f"{name}: {value}" for name, value in _provenance(report)[:5])
        parts.append(Paragraph(origin))
    return Document(f"Satisfice report: {report.domain}", parts, folded=True)


def _comparisons(report: ReportData) -> list[Mapping[str, Any]]:
    standings = (report._standing, *report._other_standings)
    return [row for standing in standings for row in comparison_rows(standing)]


def _charts(report: ReportData) -> dict[str, list[Part]]:
    """Those that the first screen does not show."""
    from satisfice.scoring.wording import figures
    from satisfice.scoring.wording.first_screen import leads_with_savings

    charts: dict[str, list[Part]] = {"sweep": [*figures.sweep_figure(report)]}
    if leads_with_savings(report._standing):
        return charts | {"costs": [figures.cost_figure_of(report.metrics)]}
    rows = by_saving(_comparisons(report))
    return charts | {"savings": [*figures.saving_figure(rows, report.reference)]}


def _audits(report: ReportData) -> Iterator[Part]:
    if report.audits_needed:
        yield Heading("What would settle the open cases")
        yield Bullets([f"For {a['strategy']}, {audit_text(a)}." for a in report.audits_needed])
        yield Paragraph(AUDIT_NOTE, "note")


def _failures(report: ReportData) -> Iterator[str]:
    runs = {row["strategy"]: row["n"] for row in report.metrics}
    for name, reasons in report.failures.items():
        why = listing([f"{reason} ({count(n)})" for reason, n in reasons.items()], 4)
        yield f"{name} failed {count(sum(reasons.values()))} of {count(runs[name], 'run')}: {why}."
    if report.failures and report.provenance["provider"] != LOG:
        yield (
            "A failed run keeps what it spent and is scored on the label that it fell back to. "
            "`satisfice overview --problems 10` shows the causes."
        )


def _scoreboard(report: ReportData) -> TextTable:
    decimals, has_fallback = (
        total_decimals(report.metrics),
        report.provenance["fallback"] is not None,
    )
    rows = [
        [
            shorten(row["strategy"], LONGEST_NAME),
            cost_text(row, "total", decimals),
            cost_text(row, "retrieval", decimals),
            cost_text(row, "model", _model_decimals(report, decimals)),
            cost_text(row, "decision_loss", decimals),
            accuracy_text(row),
            "" if row["mean_retrievals"] is None else f"{row['mean_retrievals']:.1f}",
            *([percent(row["fallback_rate"])] if has_fallback else []),
        ]
        for row in scored_rows(report)
    ]
    header = ["strategy", "total", "checks", "model", "mistakes", "accuracy", "checks made"]
    return TextTable([*header, *(["fallback"] if has_fallback else [])], rows)


def _model_decimals(report: ReportData, at_least: int) -> int:
    """Model calls are often far cheaper than the rest, and must not look free."""
    return max(at_least, formats.decimals_for((r["max_model_cost"] for r in report.metrics), 1))


def _flowcharts(report: ReportData) -> Iterator[Part]:
    for chart in report._flowcharts:
        yield Heading(f"The flowchart of {shorten(chart['strategy'], LONGEST_NAME)}")
        yield Flowchart([Box(**box) for box in chart["boxes"]])
        yield Paragraph(f"Take the first branch that fits. {chart['note']}", "note")


def _provenance(report: ReportData) -> list[tuple[str, str]]:
    known = report.provenance
    pairs = [
        ("batch", report.batch_id),
        ("domain", report.domain),
        ("split", known["split"] or "none"),
        ("cases", count(report.n_cases)),
        ("decided by", known["provider"]),
        ("trials", count(known["trials"])),
        ("resamples", f"{count(known['bootstrap_samples'])}, seed {known['seed']}"),
    ]
    versions = [key for key in known if key.endswith(("_hash", "_version"))]
    return pairs + [
        (key.replace("_", " "), known[key]) for key in ("model", *versions) if known[key]
    ]


def _amounts(report: ReportData) -> list[tuple[str, str]]:
    def listed(amounts: Mapping[str, Any]) -> str:
        return listing([f"{shorten(k, LONGEST_NAME)} {one(v)}" for k, v in amounts.items()], 40)

    def one(amount: Any) -> str:
        return f"({listed(amount)})" if isinstance(amount, dict) else formats.price(amount)

    sections = {"costs": "prices", "groups": "group fees", "loss": "penalties"}
    known = report.provenance
    return [(title, listed(known[key])) for key, title in sections.items() if known[key]]
