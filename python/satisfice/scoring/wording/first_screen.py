"""A page's first screen: the advice, one chart, and what could make the advice wrong."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from satisfice.render.characters import shorten, width
from satisfice.render.document import Answer, Bullets, Heading, Paragraph, Part
from satisfice.render.formats import count, listing, money, percent
from satisfice.scoring.breakdowns.by_source import source_shares
from satisfice.scoring.wording.advice import Advice, advice, key_figures
from satisfice.scoring.wording.caveats import is_placeholder, undermines
from satisfice.scoring.wording.figures import cost_figure_of, saving_figure
from satisfice.scoring.wording.penalties import penalty_risk
from satisfice.scoring.wording.savings import by_saving, comparison_rows, gain, safe_interval
from satisfice.scoring.wording.scenarios import group_doubts, group_warnings
from satisfice.scoring.wording.standing import Standing
from satisfice.stats._comparison import BETTER

_MOST_ROWS = 7
_LINES, _LINE, _HEADLINE_LINE = 28, 66, 140
"""What the headline and the column beside the chart hold at 1280 by 800, in a wide typeface."""
_HARDLY = 0.025
_RISKS = re.compile(
    "is not a model|are synthetic|at random|which is few|as zero|test split|overstate"
)
"""Marks the caveats that bear on whether the advice holds."""
_NEWS = ("The run was settled ", "The run took all ", "In the long run, ")
"""How the warnings start that tell of no risk. They stand under the chart."""
_MEANINGS = {
    "fetch_all": "runs every check on every case",
    "selective": "lets the decision-maker pick each next check, or stop",
    "fixed_order": "runs the checks in order until it can decide",
    "confidence_threshold": "runs checks until it is confident",
    "initial_only": "runs no check",
    "planned": "follows the flowchart below",
    "best_subset": "runs the same chosen checks on every case",
}


def first_screen(
    standing: Standing,
    headline: str,
    warnings: Sequence[str],
    caveats: Sequence[str],
    changes: Sequence[str] = (),
    is_built_in: bool = True,
) -> list[Part]:
    """The answer, and then a section of warnings if it has no room for them all.

    `changes` says more on what following the advice changes. Unless strategies `is_built_in`, a
    name says nothing about what it does.
    """
    news = [Paragraph(text) for text in warnings if text.startswith(_NEWS)]
    warnings = [text for text in warnings if not text.startswith(_NEWS)]
    of_groups = group_warnings(standing)
    others = tuple(f"{standing.names[arm]} " for arm in standing.costs if arm != standing.rival)
    warnings = sorted(
        [*of_groups, *warnings], key=lambda w: (not undermines(w), w.startswith(others))
    )
    is_in_doubt = any(map(undermines, warnings))
    action, tone = _held_back(standing, warnings, bool(of_groups))
    figures = key_figures(standing, is_in_doubt)
    room = (
        _LINES - width(headline) // _HEADLINE_LINE - 2 * (width(action) // 60) + 5 * (not figures)
    )
    changed = _fitting(
        [*changes[:1], *_changes(standing, is_built_in, bool(changes)), *changes[1:]], 8
    )
    beside: list[Part] = [Heading("What changes"), Bullets(changed)] if changed else []
    room -= _lines(changed) + 3 * bool(changed) + 5
    risks = list(_risks(standing, caveats))
    short = [shorten(text, 6 * _LINE) for text in warnings]
    shown = _fitting(short, room - 1 - _lines(risks[:1]), 1) or short[:1]
    risks = _fitting(risks, room - _lines(shown, 1) - 1)
    if is_cut := shown != warnings:
        risks.append(f"Read all {count(len(warnings), 'warning')} below.")
    if shown or risks:
        beside.append(
            Heading("What could make it wrong" if standing.rival is not None else "What to look at")
        )
        beside += [*(Paragraph(text, "warning") for text in shown), Bullets(risks)]
    answer = Answer(
        action, tone, headline, figures, [*_chart(standing, _MOST_ROWS - len(news)), *news], beside
    )
    rest = [Heading("Warnings"), *(Paragraph(text, "warning") for text in warnings)]
    return [answer, *(rest if is_cut else ())]


def leads_with_savings(standing: Standing) -> bool:
    """Bars show where a settled saving comes from. Anything less sure needs its interval."""
    rival = standing.rival
    if rival is None:
        return False
    return standing.scores.has_open_cases or standing.costs[rival].verdict != BETTER


def _chart(standing: Standing, most: int) -> Iterator[Part]:
    rival, names = standing.rival, standing.names
    if rival is not None and leads_with_savings(standing):
        rows = [row for row in by_saving(comparison_rows(standing)) if row["verdict_interval"]]
        rows.sort(key=lambda row: row["strategy"] != names[rival])
        # The others may run off the axis, so that the one that matters can be read.
        reach = 2 * max(map(abs, safe_interval(rows[0]) or gain(rows[0])))
        yield Heading(f"Saving against {standing.name(standing.reference)}")
        yield from saving_figure(rows[: most - 1], names[standing.reference], reach)
    elif standing.scores.n_cases:
        kept = [names[arm] for arm in (standing.reference, rival) if arm is not None]
        yield Heading("Where the money goes")
        yield cost_figure_of(standing.findings.rows, most, kept)


def _held_back(standing: Standing, warnings: Sequence[str], harms_a_group: bool) -> Advice:
    given = advice(standing)
    if standing.scores.measured and any(map(is_placeholder, warnings)):
        return Advice("Put in your real prices and penalties first", "wait")
    if given.tone != "go" or standing.rival is None:
        return given
    name = standing.name(standing.rival)
    if any(map(undermines, warnings)):
        return Advice(f"Look into the warning before you use {name}", "wait")
    if harms_a_group:
        return Advice(f"Before you use {name}, look at what it does to one group", "wait")
    return given


def _lines(texts: Sequence[str], padding: float = 0.3) -> int:
    return round(sum(-(-width(text) // _LINE) + padding for text in texts))


def _fitting(texts: Sequence[str], lines: int, padding: float = 0.3) -> list[str]:
    kept: list[str] = []
    for text in texts:
        kept += [text] if _lines([*kept, text], padding) <= lines else []
    return kept


def _changes(standing: Standing, is_built_in: bool, names_a_tool: bool) -> Iterator[str]:
    if (rival := standing.rival) is None or not standing.may_save:
        return
    arms = rival, standing.reference
    meanings = [
        f"{standing.name(arm)} {meaning}"
        for arm in arms
        if (meaning := _MEANINGS.get(standing.names[arm].partition("@")[0]))
    ]
    if meanings and is_built_in:
        yield f"{'; '.join(meanings)}."
    yield from () if names_a_tool else _purchases(standing, rival)
    ours, theirs = (standing.findings.rows[arm] for arm in arms)
    parts = {"checks": "retrieval_cost", "model calls": "model_cost", "mistakes": "decision_loss"}
    moves = [
        f"{part} from {money(before)} to {money(after)}"
        for part, key in parts.items()
        if (before := theirs[f"mean_{key}"]) is not None
        and (after := ours[f"mean_{key}"]) is not None
        and money(before) != money(after)
    ]
    if moves:
        yield f"Per case, {standing.name(rival)} takes the cost of {listing(moves)}."


def _purchases(standing: Standing, rival: int) -> Iterator[str]:
    """Which checks it buys less or more often, those that move the most money first."""
    scores, base = standing.scores, standing.reference
    if any(scores.undecided[arm] > _HARDLY * scores.runs[arm] for arm in (rival, base)):
        return
    ours, theirs = (source_shares(scores, arm) for arm in (rival, base))
    prices, found = scores.terms.cost_model.prices, defaultdict(list)
    moves = {source: ours[source] - theirs[source] for source in sorted({*ours, *theirs})}
    for source in sorted(moves, key=lambda source: -abs(moves[source]) * prices.get(source, 0)):
        if abs(moves[source]) >= 2 * _HARDLY:
            how = "seldom or never runs {}" if ours[source] else "drops {}"
            if ours[source] > _HARDLY:
                how = "cuts back on {}" if moves[source] < 0 else "makes more use of {}"
            found[how].append(shorten(source, 30))
    if clauses := [how.format(listing(sources, 3)) for how, sources in found.items()]:
        yield f"{standing.name(rival)} {'; it '.join(clauses)}."


def _risks(standing: Standing, caveats: Sequence[str]) -> Iterator[str]:
    """The weightiest first."""
    scores, rival = standing.scores, standing.rival
    if not scores.measured:
        return
    own = [text for text in caveats if _RISKS.search(text)]
    yield from (text for text in own if "is not a model" in text)
    yield penalty_risk(standing)
    yield from group_doubts(standing)
    if rival is not None and scores.has_open_cases and (share := standing.costs[rival].open_share):
        yield (
            f"{percent(share)} of the cases are open: the records cannot say how they would have "
            "turned out. A verdict must hold over all that they allow."
        )
    yield from (text for text in own if "is not a model" not in text)
    yield f"Future cases may be unlike the {count(scores.n_cases)} that this rests on."
