"""What to do, what it saves, and how sure that is."""

from __future__ import annotations

from typing import Literal, NamedTuple

from satisfice.ledger.outcome import TODAY
from satisfice.render.document import KeyFigure
from satisfice.render.formats import about, count, interval, money, percent
from satisfice.scoring.wording import phrases
from satisfice.scoring.wording.cells import accuracy_text, cost_text
from satisfice.scoring.wording.savings import gained
from satisfice.scoring.wording.standing import Standing
from satisfice.stats._comparison import BETTER, UNCLEAR, WORSE, Comparison

_WITHOUT_A_VOLUME = 1000
_SETTLED = "Settled, with 95% confidence"


class Advice(NamedTuple):
    action: str
    tone: Literal["go", "wait", "keep"]


def advice(standing: Standing) -> Advice:
    """By the verdicts alone. A warning may yet hold it back."""
    scores, rival, base = standing.scores, standing.rival, standing.reference
    reference = _called(standing, base)
    if rival is None:
        return _without_a_rival(standing)
    name, found = _called(standing, rival), standing.costs[rival]
    if found.verdict == BETTER:
        return Advice(f"Use {name} instead of {reference}", "go")
    if base not in standing.contenders:
        return Advice(f"To keep within the constraints, use {name} instead of {reference}", "wait")
    if found.verdict == WORSE or standing.saving(rival)[1] <= 0:
        return Advice(f"Keep {reference}", "keep")
    step = ""
    if audit := standing.findings.audits.get(rival):
        step = f", and audit {count(audit['cases'], 'case')}"
    elif found.cases_needed and found.cases_needed > scores.n_cases:
        step = f", and try {name} on about {about(found.cases_needed)} cases"
    return Advice(f"Keep {reference} for now{step}", "wait")


def _called(standing: Standing, arm: int) -> str:
    return "today's policy" if standing.names[arm] == TODAY else standing.name(arm)


def _without_a_rival(standing: Standing) -> Advice:
    scores, base = standing.scores, standing.reference
    if not scores.n_cases:
        return Advice("Nothing can be concluded yet", "wait")
    if not scores.measured or scores.is_failing(base):
        why = "Mend the failures first" if any(scores.failed) else "Nothing can be concluded yet"
        return Advice(why, "wait")
    if (
        scores.n_arms == 1
        and standing.findings.rows[0]["mean_total_cost"] is None
        and scores.unanswered[0]
    ):
        return Advice(f"Find out more answers, to see what {_called(standing, base)} costs", "wait")
    if scores.n_arms == 1:
        return Advice(f"Compare {_called(standing, base)} with another strategy", "keep")
    if not standing.costs:
        return Advice("Run the strategies on the same cases before choosing", "wait")
    if any(scores.unbounded):
        return Advice("Give each model a price before choosing", "wait")
    if base in standing.contenders:
        return Advice(f"Keep {_called(standing, base)}", "keep")
    return Advice("Look for a strategy that keeps within the constraints", "wait")


def key_figures(standing: Standing, is_in_doubt: bool) -> list[KeyFigure]:
    if (rival := standing.rival) is None:
        is_alone = standing.scores.n_arms == 1 and standing.scores.measured
        return _own_figures(standing) if is_alone else []
    ends, name = standing.saving(rival), standing.name(rival)
    found, volume = standing.costs[rival], standing.scores.terms.volume
    reference = standing.name(standing.reference)
    title, note = "Saving", f"{name} against {reference}"
    total = standing.scores.total_cost(standing.reference)
    if ends[1] < 0:
        title, ends = "Extra cost", gained(ends)
    elif ends[0] == ends[1] > 0 and not standing.scores.has_open_cases:
        note = f"{name} cost {percent(ends[0] / total[1])} less than {reference}"
    if title == "Saving" and found.verdict != BETTER and any(ends):
        title = "Unproven saving"
    sure = _how_sure(found, volume, standing.findings.audits.get(rival) is not None)
    if is_in_doubt and found.verdict != UNCLEAR:
        sure = KeyFigure(sure.name, "Settled, if the data is sound", sure.note)
    a_case = KeyFigure(f"{title} per case", phrases.span(*ends), note)
    return [a_case, _in_a_year(title, ends, volume), sure]


def _in_a_year(title: str, ends: tuple[float, float], volume: float | None) -> KeyFigure:
    if volume:
        note = f"at {count(volume, 'case')} a year"
        return KeyFigure(f"{title} per year", phrases.times(volume, *ends), note)
    return KeyFigure(
        f"{title} per {count(_WITHOUT_A_VOLUME, 'case')}",
        phrases.times(_WITHOUT_A_VOLUME, *ends),
        "For a year's figure, give the cases a year with --set volume=N",
    )


def _how_sure(found: Comparison, volume: float | None, needs_audit: bool) -> KeyFigure:
    least, most = gained(found.verdict_interval or (0, 0))
    margin = f"at least {money(found.margin)} a case{phrases.a_year(volume, found.margin)}"
    safe = f"The saving's safe interval is {interval((least, most), money)}."
    if found.verdict == BETTER:
        return KeyFigure("How sure", _SETTLED, f"Expect to save {margin}. {safe}")
    if found.verdict == WORSE:
        return KeyFigure("How sure", _SETTLED, f"Expect it to cost more by {margin}.")
    if least > 0 or most < 0:
        return KeyFigure("How sure", "Not settled", "A warning on this page bars the verdict.")
    note = (
        f"It might truly save up to {money(most)} a case, or cost up to {money(0.0 - least)} more."
    )
    if needs_audit:
        note += " The open cases decide which."
    elif found.cases_needed:
        note += f" About {about(found.cases_needed)} cases would settle it."
    return KeyFigure("How sure", "Not settled", note)


def _own_figures(standing: Standing) -> list[KeyFigure]:
    scores, row = standing.scores, standing.findings.rows[0]
    figures = [KeyFigure("Total cost per case", cost_text(row), "checks, model calls and mistakes")]
    if not scores.unbounded[0]:
        exact = row["mean_total_cost"]
        ends = scores.total_cost(0) if exact is None else (exact, exact)
        figures.append(_in_a_year("Total cost", ends, scores.terms.volume))
    note = f"on {count(scores.n_cases, 'case')}"
    if scores.unanswered[0]:
        note = f"{count(scores.unanswered[0])} of {count(scores.runs[0], 'answer')} not yet known"
    return [*figures, KeyFigure("Accuracy", accuracy_text(row), note)]
