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
from satisfice.render.formats import count, listing, money, percent
from satisfice.scoring.audits import AUDIT_NOTE, audit_text
from satisfice.scoring.comparisons import COST, ERROR
from satisfice.scoring.wording.cells import (
    LONGEST_NAME,
    accuracy_text,
    at_worst,
    cost_text,
    difference_text,
    scored_rows,
    total_decimals,
)
from satisfice.scoring.wording.constraints import constraint_parts
from satisfice.scoring.wording.costliest import mistake_parts
from satisfice.scoring.wording.penalties import sweep_parts
from satisfice.scoring.wording.scenarios import accuracy_parts
from satisfice.scoring.wording.tools import tool_parts

if TYPE_CHECKING:
    from satisfice.scoring.report_data import ReportData, Row


def lay_out(report: ReportData, *, as_page: bool = False, lead: Sequence[Part] = ()) -> Document:
    """`lead` goes before the headline. A page adds charts, traces and the prices used."""
    parts: list[Part] = [*lead, Paragraph(report.headline, "plain" if lead else "verdict")]
    parts += [Paragraph(text, "warning") for text in [*_failures(report), *report._warnings]]
    if scored_rows(report):
        charts: Mapping[str, Sequence[Part]] = {}
        if as_page:
            from satisfice.scoring.wording.figures import figures

            charts = figures(report)
        parts += [Heading("Cost of a case"), *charts.get("costs", ()), _scoreboard(report)]
        parts += constraint_parts(report.constraints)
        if any(row["n_cases"] for row in report.paired_comparisons):
            parts += [Heading(f"Against {report.reference}"), *charts.get("differences", ())]
            parts += difference_tables(report.paired_comparisons)
            parts += [*_audits(report), *period_tables(report.saving_by_period)]
        parts += tool_parts(report)
        parts += _flowcharts(report) if as_page else ()
        parts += [Heading("If mistakes cost more or less"), *charts.get("sweep", ())]
        parts += [*sweep_parts(report), *accuracy_parts(report), *mistake_parts(report, as_page)]
    parts += [Heading("Caveats"), Bullets(report.caveats[len(report._warnings) :])]
    if as_page:
        parts += [Heading("Provenance"), Facts(_provenance(report) + _amounts(report))]
    else:
        origin = "; ".join(f"{name}: {value}" for name, value in _provenance(report)[:5])
        parts.append(Paragraph(origin))
    return Document(f"Satisfice report: {report.domain}", parts)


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


def _audits(report: ReportData) -> Iterator[Part]:
    if report.audits_needed:
        yield Heading("What would settle the open cases")
        yield Bullets([f"For {a['strategy']}, {audit_text(a)}." for a in report.audits_needed])
        yield Paragraph(AUDIT_NOTE, "note")


def difference_tables(comparisons: Sequence[Row]) -> Iterator[Part]:
    costs = sorted(
        (row for row in comparisons if row["metric"] == COST),
        key=lambda row: (row["safe_ci95"] is None, at_worst(row)),
    )
    any_open = any(row["open_share"] and row["mean_diff"] is None for row in comparisons)
    errors = {row["strategy"]: row for row in comparisons if row["metric"] == ERROR}

    def cells(row: Row, form: formats.Format) -> list[str]:
        name = shorten(row["strategy"], LONGEST_NAME)
        if row["safe_ci95"] is None:
            return [name, "not compared", "", "", "", ""]
        needed = formats.about(row["cases_needed"]) if row["cases_needed"] else ""
        ends = [formats.interval(row[key], form) for key in ("safe_ci95", "ci95")]
        if any_open:
            ends[1] = percent(row["open_share"])
        return [name, row["verdict"], difference_text(row, form), *ends, needed]

    header = ["safe 95% interval", "open" if any_open else "plain 95% interval", "cases needed"]
    if any(row["safe_ci95"] for row in costs):
        rows = [cells(row, formats.signed) for row in costs]
        yield TextTable(["total cost", "verdict", "difference", *header], rows, (0, 1))
    rows = [cells(errors[row["strategy"]], formats.points) for row in costs]
    yield TextTable(["error rate", "verdict", "points", *header], rows, (0, 1))
    stricter = f", at a level made stricter for {len(costs)} comparisons" if len(costs) > 1 else ""
    yield Paragraph(
        "Below zero is better. The safe interval allows for a costly mistake not yet seen, and "
        "the plain one does not. Verdicts, and any least saving that the report opens with, come "
        f"from the safe one{stricter}.",
        "note",
    )


def _failures(report: ReportData) -> Iterator[str]:
    runs = {row["strategy"]: row["n"] for row in report.metrics}
    for name, reasons in report.failures.items():
        why = listing([f"{reason} ({count(n)})" for reason, n in reasons.items()], 4)
        yield f"{name} failed {count(sum(reasons.values()))} of {count(runs[name], 'run')}: {why}."
    if report.failures and report.provenance["provider"] != "log":
        yield (
            "A failed run keeps what it spent and is scored on the label that it fell back to. "
            "`satisfice overview --problems 10` shows the causes."
        )


def _scoreboard(report: ReportData) -> TextTable:
    decimals, has_fallback = total_decimals(report), report.provenance["fallback"] is not None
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
