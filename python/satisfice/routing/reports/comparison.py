"""A comparison with a baseline, as parts of a report."""

from __future__ import annotations

from collections.abc import Iterator

from satisfice.render import formats
from satisfice.render.document import Bullets, Document, Figure, Paragraph, Part, TextTable
from satisfice.routing.baseline import COST, FROM_ZERO, HIGHER_IS_BETTER
from satisfice.routing.reports.wording import Figures, dollars, span

_MOST_IDS = 12
_NAMES = {
    "accuracy_attempted": "Accuracy",
    "correct_answer_wrong_route_rate": "Right by another route",
    "routing_accuracy": "Routing accuracy",
    "escalation_recall": "Escalation recall",
}
_ALL_NAMES = {**_NAMES, COST: "Cost per correct answer", "errors": "Failed items"}


def comparison_document(block: Figures, *, charts: bool = False) -> Document:
    parts = [Paragraph(comparison_verdict(block), "verdict"), *comparison_parts(block, charts)]
    return Document("Routing: against the baseline", parts)


def comparison_verdict(block: Figures) -> str:
    if block["issues"]:
        return f"It cannot be compared with the baseline: {'; '.join(block['issues'])}."
    if block["regressions"]:
        return f"Regression against the baseline in {formats.listing(block['regressions'])}."
    return "Pass: every gated figure is within its tolerance of the baseline."


def comparison_parts(block: Figures, charts: bool) -> Iterator[Part]:
    if not (deltas := block["deltas"]):
        return
    if same := deltas.get("accuracy_attempted", {}).get("scored_differently"):
        yield Paragraph(
            f"{formats.count(len(same), 'item')} gave the baseline's answer and got another "
            f"verdict: {formats.listing(same, _MOST_IDS)}. That is the scorer's doing, not the "
            "pipeline's. If the scorer has changed, record a new baseline.",
            "warning",
        )
    header = ["Figure", "Gate", "Baseline", "Now", "Change", "95% interval", "Allowed"]
    rows = [_row(name, change, block["tolerances"]) for name, change in deltas.items()]
    yield TextTable(header, rows, (0, 1))
    yield Paragraph(
        "Shares change by percentage points. The gate looks at the change itself; the paired "
        "interval shows how much of it could be chance.",
        "note",
    )
    if charts:
        from satisfice.render.charts import intervals

        drawn = [
            (_NAMES[name], change["delta"], change["ci95"], None, formats.points(change["delta"]))
            for name, change in deltas.items()
            if name in _NAMES
        ]
        caption = "Change from the baseline in percentage points, with paired 95% intervals."
        yield Figure(intervals(caption, drawn, formats.points), caption)
    flips = [
        f"{_ALL_NAMES[name]}, {len(ids):,} {side}: {formats.listing(ids, _MOST_IDS)}"
        for name, change in deltas.items()
        for side, ids in change.get("flipped", {}).items()
        if ids
    ]
    yield Bullets(flips) if flips else Paragraph("No item flipped.")


def _signed_count(value: float | None) -> str:
    return f"{whole:+,}" if (whole := round(value or 0)) else "0"


def _signed_dollars(value: float | None) -> str:
    return "+" * bool(value and value > 0) + dollars(value)


def _row(name: str, change: Figures, tolerances: Figures) -> list[str]:
    level: formats.Format = formats.percent
    step: formats.Format = formats.points
    tolerance = tolerances[name]
    limit = -(tolerance or 0) if name in HIGHER_IS_BETTER else tolerance
    if name == "errors":
        level, step = formats.count, _signed_count
    allowed = step(limit)
    if name == COST:
        level, step = dollars, _signed_dollars
        allowed = (
            f"+{100 * (tolerance or 0):g}%" if change["before"] else step(tolerances[FROM_ZERO])
        )
    return [
        _ALL_NAMES[name],
        "FAILS" if change.get("regression") else "ok",
        level(change["before"]),
        level(change["now"]),
        step(change["delta"]),
        span(change.get("ci95"), step),
        "any" if tolerance is None else allowed,
    ]
