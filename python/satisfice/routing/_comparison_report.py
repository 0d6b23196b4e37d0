"""A comparison with a baseline, as parts of a report."""

from __future__ import annotations

from collections.abc import Iterator

from satisfice.report import formats
from satisfice.report.document import Bullets, Document, Figure, Paragraph, Part, Table
from satisfice.routing._wording import Figures, dollars, span
from satisfice.routing.baseline import COST, FROM_ZERO, HIGHER_IS_BETTER

_MOST_IDS = 12
_NAMES = {
    "accuracy_attempted": "Accuracy",
    "correct_answer_wrong_route_rate": "Right by the wrong route",
    "routing_accuracy": "Routing accuracy",
    "escalation_recall": "Escalation recall",
}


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
    header = ["Figure", "Baseline", "Now", "Change", "95% interval", "Allowed", "Gate"]
    rows = [_row(name, change, block["tolerances"]) for name, change in deltas.items()]
    yield Table(header, rows, (0, 6))
    yield Paragraph(
        "Shares change by percentage points. The gate looks at the change itself; the paired "
        "interval shows how much of it could be chance.",
        "note",
    )
    if charts:
        from satisfice.report.charts import intervals

        drawn = [
            (_NAMES[name], change["delta"], change["ci95"], None, formats.points(change["delta"]))
            for name, change in deltas.items()
            if name in _NAMES
        ]
        caption = "Change from the baseline in percentage points, with paired 95% intervals."
        yield Figure(intervals(caption, drawn, formats.points), caption)
    flips = [
        f"{name}, {formats.count(len(ids), 'item')} {side}: {formats.listing(ids, _MOST_IDS)}"
        for name, change in deltas.items()
        for side, ids in change.get("flipped", {}).items()
        if ids
    ]
    yield Bullets(flips) if flips else Paragraph("No item flipped.")


def _row(name: str, change: Figures, tolerances: Figures) -> list[str]:
    level: formats.Format = formats.percent
    step: formats.Format = formats.points
    tolerance = tolerances[name]
    limit = -(tolerance or 0) if name in HIGHER_IS_BETTER else tolerance
    if name == "errors":
        level, step = formats.count, lambda value: f"{round(value or 0):+,}"
    allowed = step(limit)
    if name == COST:
        level, step = dollars, formats.signed
        allowed = (
            f"+{100 * (tolerance or 0):g}%" if change["before"] else step(tolerances[FROM_ZERO])
        )
    return [
        name,
        level(change["before"]),
        level(change["now"]),
        step(change["delta"]),
        span(change.get("ci95"), step),
        "any" if tolerance is None else allowed,
        "FAILS" if change.get("regression") else "ok",
    ]
