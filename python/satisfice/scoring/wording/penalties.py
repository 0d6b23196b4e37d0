"""What a report says about other penalties."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from satisfice.render import formats
from satisfice.render.characters import harmless, shorten
from satisfice.render.document import (
    Heading,
    Paragraph,
    Part,
    Sliders,
    TextTable,
)
from satisfice.render.formats import count, listing, money, price
from satisfice.scoring.bounds import UNKNOWN
from satisfice.scoring.breakdowns.by_penalty import Turn, costs_by_penalty, nearest_turns
from satisfice.scoring.sensitivity import turning_points
from satisfice.scoring.wording.cells import (
    LONGEST_NAME,
    cost_text,
    scored_rows,
    total_decimals,
)

if TYPE_CHECKING:
    from satisfice.scoring.report_data import ReportData
    from satisfice.scoring.wording.standing import Standing

_MOST_MULTIPLIERS = 9
_MOST_LISTED = 3


def penalty_risk(standing: Standing) -> str:
    """What the penalties would have to be for the answer to change."""
    scores, rival, base = standing.scores, standing.rival, standing.reference
    loss = scores.terms.cost_model.short_loss()
    amounts = [f"{shorten(k, 20)} {price(v)}" for k, v in loss.items() if not isinstance(v, dict)]
    listed = ""
    if len(amounts) == len(loss) <= _MOST_LISTED:
        listed = f" ({', '.join(amounts)}{'' if scores.stakes is None else ', times the stake'})"
    opening = f"The penalties for mistakes are assumed{listed}."
    if rival is None:
        return opening
    leader = rival if standing.saving(rival)[0] > 0 or base not in standing.contenders else base
    if scores.has_open_cases:
        return f"{opening} {_if_all_are_scaled(standing, leader)}"
    # A reference that breaks a constraint cannot win, but the saving over it can still vanish.
    turns = nearest_turns(scores, leader, sorted({*standing.contenders, base}))
    named = [turn for at, turn in enumerate(turns) if at == 0 or turn.arm == base]
    sentences = [_if_one_moves(standing, turn, bool(listed)) for turn in named]
    return " ".join([opening, *(sentences or ["On these cases, none alone tips the balance."])])


def _if_one_moves(standing: Standing, turn: Turn, is_listed: bool) -> str:
    labels, (chosen, truth, value) = standing.scores.terms.cost_model.labels, turn.penalty
    mistake = f"a wrong {shorten(labels[chosen], 20)}"
    if truth != UNKNOWN:
        mistake = f"choosing {shorten(labels[chosen], 20)} for {shorten(labels[truth], 20)}"
    amount = f"{'over' if turn.amount > value else 'under'} {money(turn.amount)}"
    amount += "" if is_listed else f", not {price(value)}"
    return f"If {mistake} costs {amount}, {standing.name(turn.arm)} is cheaper."


def _if_all_are_scaled(standing: Standing, leader: int) -> str:
    clauses = [
        f"{'over' if times > 1 else 'under'} {formats.number(times)} times as much, "
        f"{standing.name(arm)} may do better"
        for times, arm in turning_points(standing.scores, leader, standing.reference)
    ]
    fallback = standing.scores.terms.cost_model.fallback
    them = "all" if fallback is None else f"all but {shorten(fallback, 20)}"
    if not clauses:
        return f"Scaling {them} alike changes nothing here, but one alone might."
    return f"If {them} cost {'; if '.join(clauses)}."


def slider_parts(standing: Standing, note: str, others: Sequence[Standing] = ()) -> Iterator[Part]:
    """`note` says what the sliders cannot give, and leads to the command that does.

    `others` hold the strategies that met the reference on other cases.
    """
    if not standing.is_comparable or not any(own.contenders for own in (standing, *others)):
        return
    yield Heading("Try other penalties")
    if (data := _slider_data([standing, *(own for own in others if own.is_comparable)])) is None:
        yield Paragraph(
            "The open cases here are of too many sorts for this page to work out again. Use "
            "`--set loss.LABEL=AMOUNT`."
        )
        return
    scores = standing.scores
    labels, named = scores.terms.cost_model.labels, {n for p in data["penalties"] for n in p[:2]}
    yield Paragraph(
        "Set what each mistake costs"
        + ("." if scores.stakes is None else ", as a multiple of the case's stake.")
        + " The decisions stay as they were made."
        + " Only the penalties that weigh most are offered." * data["isCut"]
    )
    data["labels"] = [harmless(label) if at in named else "" for at, label in enumerate(labels)]
    command = [*map(harmless, standing.command)]
    yield Sliders(data | {"volume": scores.terms.volume, "note": note, "command": command})


def _slider_data(standings: Sequence[Standing]) -> dict[str, Any] | None:
    """The arms of them all. Each standing's start with its reference, which they are `against`."""
    whole: dict[str, Any] = {"arms": [], "penalties": (), "isRange": False, "answers": []}
    for standing in standings:
        scores, base = standing.scores, standing.reference
        arms = [a for a in range(scores.n_arms) if scores.runs[a] and not scores.unbounded[a]]
        # Of arms that tie, the first is named, as in the advice.
        arms.sort(key=lambda arm: (arm != base, arm != standing.rival))
        if (data := costs_by_penalty(scores, arms, base, whole["penalties"])) is None:
            return None
        for arm, own in zip(arms, data["arms"], strict=True):
            barred = "fails too often" if scores.is_failing(arm) else "breaks a constraint"
            own["name"] = harmless(shorten(standing.names[arm], LONGEST_NAME))
            own["barred"] = "" if arm in standing.contenders else barred
            own["cases"] = count(scores.n_cases, "case") if len(standings) > 1 else ""
            own["against"] = len(whole["arms"])
        kept = {key: whole[key] or data[key] for key in ("isRange", "answers")}
        whole = data | kept | {"arms": whole["arms"] + data["arms"]}
    return whole


def sweep_parts(report: ReportData) -> Iterator[Part]:
    names, decimals = (
        [row["strategy"] for row in scored_rows(report)],
        total_decimals(report.metrics),
    )
    grid = [point["penalty_multiplier"] for point in report.penalty_sensitivity[names[0]]]
    last = min(len(grid), _MOST_MULTIPLIERS) - 1
    shown = [round(step * (len(grid) - 1) / max(last, 1)) for step in range(last + 1)]
    rows = [
        [
            shorten(name, LONGEST_NAME),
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
    broken = [row["strategy"] for row in scored_rows(report) if row["broken_constraints"]]
    if broken:
        sentences.append(f"For breaking a constraint, {listing(broken)} cannot be the cheapest.")
    apart = [name for name in names if name not in report._standing.names]
    if report.win_shares and apart:
        sentences.append(f"That leaves out {listing(apart)}, which ran on other cases.")
    out = [name for name in names if name not in (*report.win_shares, *broken, *apart)]
    if report.win_shares and out:
        sentences.append(f"That leaves out {listing(out)}, for failures or unknown costs.")
    fallback = report.provenance["fallback"]
    held = "" if fallback is None else f", as is the penalty for choosing {fallback}"
    yield Paragraph(" ".join([*sentences, f"The decisions are held fixed{held}."]), "note")
