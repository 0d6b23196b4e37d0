"""Lays a `Report` out as a document, for the terminal or for a page."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from satisfice.render import formats
from satisfice.render.characters import shorten
from satisfice.render.document import (
    Box,
    Bullets,
    Details,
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
    accuracy_text,
    at_worst,
    cost_text,
    difference_text,
    scored_rows,
    total_decimals,
)

if TYPE_CHECKING:
    from satisfice.scoring.mistakes import Mistakes
    from satisfice.scoring.report_data import ReportData, Row

_MOST_SCENARIOS = 20
_MOST_MULTIPLIERS = 9
_MOST_STEPS = 40
_LONGEST_NAME = 80
_LONGEST_TEXT = 400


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
        if any(row["n_cases"] for row in report.paired_comparisons):
            parts += [Heading(f"Against {report.reference}"), *charts.get("differences", ())]
            parts += difference_tables(report.paired_comparisons)
            parts += [*_audits(report), *period_tables(report.saving_by_period)]
        parts += _flowcharts(report) if as_page else ()
        parts += [Heading("If mistakes cost more or less"), *charts.get("sweep", ())]
        parts += [*_sweep(report), *_scenarios(report), *_mistakes(report, as_page)]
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
        header = ["period", *(shorten(name, _LONGEST_NAME) for name in savings)]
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
        name = shorten(row["strategy"], _LONGEST_NAME)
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
            shorten(row["strategy"], _LONGEST_NAME),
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
        yield Heading(f"The flowchart of {shorten(chart['strategy'], _LONGEST_NAME)}")
        yield Flowchart([Box(**box) for box in chart["boxes"]])
        yield Paragraph(f"Take the first branch that fits. {chart['note']}", "note")


def _sweep(report: ReportData) -> Iterator[Part]:
    names, decimals = [row["strategy"] for row in scored_rows(report)], total_decimals(report)
    grid = [point["penalty_multiplier"] for point in report.penalty_sensitivity[names[0]]]
    last = min(len(grid), _MOST_MULTIPLIERS) - 1
    shown = [round(step * (len(grid) - 1) / max(last, 1)) for step in range(last + 1)]
    rows = [
        [
            shorten(name, _LONGEST_NAME),
            *(cost_text(report.penalty_sensitivity[name][i], "total", decimals) for i in shown),
        ]
        for name in names
    ]
    yield TextTable(["penalties times", *(formats.number(grid[i]) for i in shown)], rows)
    sentences = []
    if report.break_even:
        spans = [
            f"{point['below']} up to {formats.number(point['penalty_multiplier'])} times"
            for point in report.break_even
        ]
        beyond = f"{report.break_even[-1]['above']} beyond that"
        is_open = any(row["mean_diff"] is None for row in report.paired_comparisons)
        where = "With open cases at their worst," if is_open else "On these cases"
        sentences.append(f"{where} the cheapest is {', '.join(spans)}, and {beyond}.")
    elif report.win_shares:
        sentences.append("On these cases the cheapest strategy is the same at any multiplier.")
    if len(grid) > 1 and not report._mistakes.any_scaled:
        sentences.append("No mistake was made whose penalty this scales, so nothing moves.")
    if report.win_shares and (out := [name for name in names if name not in report.win_shares]):
        sentences.append(f"That leaves out {listing(out)}, for failures or unknown costs.")
    fallback = report.provenance["fallback"]
    held = "" if fallback is None else f", as is the penalty for choosing {fallback}"
    yield Paragraph(" ".join([*sentences, f"The decisions are held fixed{held}."]), "note")


def _scenarios(report: ReportData) -> Iterator[Part]:
    names = [row["strategy"] for row in scored_rows(report)]
    by_strategy = {name: report.accuracy_by_scenario[name] for name in names}
    scenarios = sorted({scenario for own in by_strategy.values() for scenario in own})
    if len(scenarios) < 2 or not any(any(own.values()) for own in by_strategy.values()):
        return
    title = "Accuracy by scenario"
    if len(scenarios) > _MOST_SCENARIOS:
        title += f": the {_MOST_SCENARIOS} hardest of {count(len(scenarios))}"
        scenarios.sort(
            key=lambda scenario: sum(own.get(scenario) or 0 for own in by_strategy.values())
        )
    rows = [
        [
            shorten(s, _LONGEST_NAME) or "(none)",
            *(percent(own.get(s)) for own in by_strategy.values()),
        ]
        for s in scenarios[:_MOST_SCENARIOS]
    ]
    yield Heading(title)
    yield TextTable(["scenario", *(shorten(name, _LONGEST_NAME) for name in by_strategy)], rows)


def _mistakes(report: ReportData, as_page: bool) -> Iterator[Part]:
    yield from _costliest(report, report._mistakes, "", 12 if as_page else 5, as_page)
    # The costliest are mostly those of strategies that nobody would choose.
    cheapest = scored_rows(report)[0]["strategy"]
    if as_page and all(row["strategy"] != cheapest for row in report._mistakes[:12]):
        whose = f" of {shorten(cheapest, _LONGEST_NAME)}"
        yield from _costliest(report, report._mistakes.of(cheapest), whose, 5, as_page)


def _costliest(
    report: ReportData, mistakes: Mistakes, whose: str, most: int, as_page: bool
) -> Iterator[Part]:
    found = mistakes[:most]
    if not found:
        return
    yield Heading(f"Costliest mistakes{whose}: {len(found)} of {count(len(mistakes))}")
    keys = ("case_id", "strategy", "decided", "answer")
    names = [[shorten(row[key], _LONGEST_NAME) for key in keys] for row in found]
    if report._runs_at is None or not as_page:
        rows = [
            [*own, count(row["checks"]), money(row["penalty"])]
            for own, row in zip(names, found, strict=True)
        ]
        yield TextTable(["case", *keys[1:], "checks made", "penalty"], rows, range(4))
        return
    runs = {run.run_id: run for run in report._runs_at(mistakes.positions(len(found)))}
    for row, (case, strategy, decided, answer) in zip(found, names, strict=True):
        summary = (
            f"{money(row['penalty'])}: on case {case}, {strategy} chose {decided} after "
            f"{count(row['checks'], 'check')}, and the answer was {answer}"
        )
        ending = f"Stop reason: {row['stop_reason']}. Run: {row['run_id']}."
        yield Details(summary, [*_trace(runs[row["run_id"]]), Paragraph(ending, "note")])


def _trace(run: Any) -> Iterator[Part]:
    """A fetch shows what it found, and any other step what the decision-maker said."""
    steps, payloads = run.steps, {record.evidence_id: record.payload for record in run.evidence}

    def outcome(step: Any) -> str:
        found = [payloads[name] for name in step.evidence_ids] if step.kind == "fetch" else []
        fields = "; ".join(f"{k}: {_plain(v)}" for payload in found for k, v in payload.items())
        status = "" if step.status == "ok" else step.status
        return ": ".join(filter(None, [status, fields or step.summary or step.reason_code]))

    rows = [
        [
            shorten(f"{step.kind} {step.action}", _LONGEST_NAME),
            shorten(outcome(step), _LONGEST_TEXT),
        ]
        for step in steps[-_MOST_STEPS:]
    ]
    if len(steps) > _MOST_STEPS:
        yield Paragraph(f"The last {_MOST_STEPS} of {count(len(steps))} steps.", "note")
    if rows:
        yield TextTable(["step", "outcome"], rows, (0, 1))


def _plain(value: Any) -> str:
    """A table's numbers are all floats, and its whole ones were written with no point."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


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
        return listing([f"{shorten(k, _LONGEST_NAME)} {one(v)}" for k, v in amounts.items()], 40)

    def one(amount: Any) -> str:
        return f"({listed(amount)})" if isinstance(amount, dict) else formats.price(amount)

    sections = {"costs": "prices", "groups": "group fees", "loss": "penalties"}
    known = report.provenance
    return [(title, listed(known[key])) for key, title in sections.items() if known[key]]
