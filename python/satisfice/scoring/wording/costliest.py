"""A report's costliest mistakes, and the traces behind them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from satisfice.render.characters import shorten
from satisfice.render.document import (
    Details,
    Heading,
    Paragraph,
    Part,
    TextTable,
)
from satisfice.render.formats import count, money
from satisfice.scoring.wording.cells import (
    LONGEST_NAME,
    scored_rows,
)

if TYPE_CHECKING:
    from satisfice.scoring.mistakes import Mistakes
    from satisfice.scoring.report_data import ReportData

_MOST_STEPS = 40
_LONGEST_TEXT = 400


def mistake_parts(report: ReportData, as_page: bool) -> Iterator[Part]:
    yield from _costliest(report, report._mistakes, "", 12 if as_page else 5, as_page)
    # The costliest are mostly those of strategies that nobody would choose.
    cheapest = scored_rows(report)[0]["strategy"]
    if as_page and all(row["strategy"] != cheapest for row in report._mistakes[:12]):
        whose = f" of {shorten(cheapest, LONGEST_NAME)}"
        yield from _costliest(report, report._mistakes.of(cheapest), whose, 5, as_page)


def _costliest(
    report: ReportData, mistakes: Mistakes, whose: str, most: int, as_page: bool
) -> Iterator[Part]:
    found = mistakes[:most]
    if not found:
        return
    yield Heading(f"Costliest mistakes{whose}: {len(found)} of {count(len(mistakes))}")
    keys = ("case_id", "strategy", "decided", "answer")
    names = [[shorten(row[key], LONGEST_NAME) for key in keys] for row in found]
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
            shorten(f"{step.kind} {step.action}", LONGEST_NAME),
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
