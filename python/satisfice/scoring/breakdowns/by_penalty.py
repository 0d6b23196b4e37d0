"""Each arm's cost as a function of the penalties, in a form that a page can work out again.

Known decisions are linear in each penalty. Open cases are not, so those that are alike become one
row, which `render/sliders.js` bounds as `Pair` does. Neither grows with the number of cases.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.cost_model import CostModel
from satisfice.scoring.audits import without_audit
from satisfice.scoring.bounds import UNKNOWN, KindBounds
from satisfice.scoring.pairs import Pair
from satisfice.scoring.pricing import Floats
from satisfice.scoring.scores import Scores
from satisfice.stats._estimators import AUDIT_NOISE, FEWEST_AUDITED
from satisfice.stats._tally import SeparateTallies

MOST_PENALTIES = 1000
"""Of more, those that weigh most can be moved."""
MOST_OPEN_ROWS = 2000

Row = dict[str, Any]


class Penalty(NamedTuple):
    """One amount that `--set` can change."""

    chosen: int
    truth: int
    """`UNKNOWN` where it is the same for every wrong answer."""
    value: float


def costs_by_penalty(
    scores: Scores, arms: Sequence[int], base: int, movable: Sequence[Penalty] = ()
) -> Row | None:
    """What `sliders.js` computes from. None where open cases are of too many sorts to list.

    Unless the `movable` penalties are given, they are those that weigh most here.
    """
    cost_model = scores.terms.cost_model
    uniform = _uniform_rows(cost_model)
    penalties, rates = _rates(scores, uniform)
    is_open, every = scores.has_open_cases, _every_penalty(cost_model, uniform)
    if is_open and every is None:
        return None
    incurred = dict(zip(penalties, rates.T, strict=True))
    nothing = np.zeros(scores.n_arms)
    ranked = (
        movable
        or sorted(
            every or penalties, key=lambda p: -max(incurred.get(p, nothing)) * (p.value or 1e-9)
        )[:MOST_PENALTIES]
    )
    sums = np.array([incurred.get(p, nothing) for p in ranked]).reshape(-1, scores.n_arms).T
    held = rates @ [p.value for p in penalties] - sums @ [p.value for p in ranked]
    masses = _by_arm(scores, scores.tally.weight)
    spend = [scores.means(scores.bounds.least_spend), scores.means(scores.bounds.most_spend)]
    found, room = [], MOST_OPEN_ROWS
    for arm in arms:
        rows = _open_rows(scores, arm, base, room) if is_open and arm != base else []
        if rows is None:
            return None
        room -= len(rows)
        fixed = [_short(end[arm] + held[arm] / masses[arm]) for end in spend]
        rate = [*map(_short, sums[arm])]
        found.append({"fixed": fixed, "mass": _short(masses[arm]), "rates": rate, "open": rows})
    is_apart = isinstance(scores.tally, SeparateTallies)
    return {
        "penalties": ranked,
        "isCut": every is None,
        "answers": scores.bounds.answers if is_open else [],
        "arms": found,
        "isRange": is_open or (is_apart and any(scores.open_runs[arm] for arm in arms)),
        "audit": {"fewest": FEWEST_AUDITED, "noise": AUDIT_NOISE},
    }


class Turn(NamedTuple):
    """The amount of one penalty at which an arm overtakes the leader."""

    penalty: Penalty
    amount: float
    arm: int


def nearest_turns(scores: Scores, leader: int, arms: Sequence[int]) -> list[Turn]:
    """For each of these arms that is behind, the least change to one penalty that puts it ahead.

    They go from the least change up, as a ratio. It needs every answer and label to be known.
    """
    penalties, sums = _rates(scores, _uniform_rows(scores.terms.cost_model))
    rates = sums / _by_arm(scores, scores.tally.weight)[:, None]
    values, found = np.array([p.value for p in penalties]), []
    for arm in arms:
        gap = scores.total_cost(arm)[1] - scores.total_cost(leader)[1]
        slopes = rates[leader] - rates[arm]
        moves = np.flatnonzero(np.abs(slopes) > 1e-9 * rates[leader])
        amounts = values[moves] + gap / slopes[moves]
        moves, amounts = moves[amounts > 0], amounts[amounts > 0]
        if gap > 1e-9 * scores.worst_case and len(moves):
            ratios = np.abs(np.log(amounts / np.maximum(values[moves], 1e-300)))
            at = ratios.argmin()
            found.append((ratios[at], Turn(penalties[moves[at]], float(amounts[at]), arm)))
    return [turn for _, turn in sorted(found)]


def _short(value: float) -> float:
    """Without the digits that depend on the order of a sum."""
    rounded = float(f"{value:.12g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded


def _uniform_rows(cost_model: CostModel) -> dict[int, float]:
    short = cost_model.short_loss()
    rows = ((at, short[label]) for at, label in enumerate(cost_model.labels))
    return {at: row for at, row in rows if not isinstance(row, dict)}


def _every_penalty(cost_model: CostModel, uniform: dict[int, float]) -> list[Penalty] | None:
    """None if they are too many."""
    place, found = {label: at for at, label in enumerate(cost_model.labels)}, []
    for label, at in place.items():
        if at in uniform:
            found.append(Penalty(at, UNKNOWN, uniform[at]))
        else:
            found += [Penalty(at, place[t], value) for t, value in cost_model.loss[label].items()]
        if len(found) > MOST_PENALTIES:
            return None
    return found


def _weighted(scores: Scores, values: Floats) -> Floats:
    return values if scores.weights is None else values * scores.weights


def _by_arm(scores: Scores, values: Floats) -> Floats:
    used = scores.used
    sums = np.bincount(scores.arm_of[used], _weighted(scores, values)[used], scores.n_arms)
    return np.maximum(sums, 1e-300)


def _rates(scores: Scores, uniform: dict[int, float]) -> tuple[list[Penalty], Floats]:
    """The penalties that known decisions met, and for each arm the stakes that met each."""
    costs, loss, size = scores.costs, scores.bounds.loss, len(scores.bounds.loss)
    kinds = scores.used[(costs.chosen[scores.used] >= 0) & (costs.truth[scores.used] >= 0)]
    chosen, truth = costs.chosen[kinds], costs.truth[kinds]
    is_uniform = np.isin(chosen, list(uniform))
    pays = ~is_uniform | (chosen != truth)
    cells = (chosen * (size + 1) + np.where(is_uniform, 0, truth + 1))[pays]
    cells, column = np.unique(cells, return_inverse=True)
    rates = np.zeros((scores.n_arms, len(cells)))
    stakes = _weighted(scores, scores.tally.staked)[kinds[pays]]
    np.add.at(rates, (scores.arm_of[kinds[pays]], column), stakes)
    places = (divmod(cell, size + 1) for cell in cells.tolist())
    found = [Penalty(c, t - 1, float(loss[c, t - 1]) if t else uniform[c]) for c, t in places]
    return found, rates


def _open_rows(scores: Scores, arm: int, base: int, most: int) -> list[Row] | None:
    if isinstance(scores.tally, SeparateTallies):
        rows = [*_own_rows(scores, arm, 1), *_own_rows(scores, base, -1)]
        return rows if len(rows) <= most else None
    pair, kinds = Pair(scores, arm, base), scores.block.kinds
    views = [scores.bounds]
    if kinds.audited is not None and kinds.today is not None and not scores.terms.audit_doubt:
        views.append(without_audit(scores, scores.bounds))
    sort, facts = _sorts(scores, pair, views)
    cases = np.flatnonzero(~np.isnan(sort))
    _, first, member = np.unique(sort[cases], return_index=True, return_inverse=True)
    if len(first) > 10 * most:
        return None
    mass = np.ones(len(sort)) if scores.weights is None else pair.of_case(scores.weights)
    sums = {
        key: np.bincount(member, (mass * values)[cases]) / mass.sum()
        for key, values in facts.items()
    }
    rows, counts = [], np.bincount(member)
    for at, (ours, theirs) in enumerate(_kinds_of(scores, cases[first], arm, base)):
        row = {key: _short(values[at]) for key, values in sums.items()}
        given, *blind = (_difference(view, ours, theirs) for view in views)
        if blind:
            assert kinds.audited is not None and kinds.today is not None
            audited = int(counts[at]) if kinds.audited[ours[0]] else 0
            stratum = int(kinds.today.codes[ours[0]])
            rows.append(row | given | {"blind": blind[0], "audited": audited, "stratum": stratum})
        elif given["shares"]:
            rows.append(row | given)
    return rows if len(rows) <= most else None


def _own_rows(scores: Scores, arm: int, sign: int) -> list[Row]:
    costs, used = scores.costs, scores.used[scores.arm_of[scores.used] == arm]
    used = used[(costs.chosen[used] < 0) | (costs.truth[used] < 0)]
    stakes = _weighted(scores, scores.tally.staked) / _by_arm(scores, scores.tally.weight)[arm]
    cells, member = np.unique([costs.chosen[used], costs.truth[used]], axis=1, return_inverse=True)
    sums = np.bincount(member.ravel(), stakes[used])
    return [
        {"truth": truth, "shares": [[chosen, sign]], "stake": _short(stake)}
        for (chosen, truth), stake in zip(cells.T.tolist(), sums, strict=True)
    ]


def _sorts(
    scores: Scores, pair: Pair, views: Sequence[KindBounds]
) -> tuple[Floats, dict[str, Floats]]:
    """For each case, a number that open cases of one sort share, or NaN; and what a row sums."""
    random, kinds = np.random.default_rng(0), scores.block.kinds

    def code(values: NDArray[Any], second: bool = False) -> Floats:
        return pair.of_case(random.random(int(values.max()) + 2)[values], second=second)

    sort = sum(code(v.chosen) + code(v.chosen, second=True) + code(v.truth) for v in views)
    unknown = (views[-1].chosen < 0) | (views[-1].truth < 0)
    is_open = pair.of_case(unknown) + pair.of_case(unknown, second=True) > 0
    stakes = np.ones(len(is_open)) if scores.stakes is None else scores.stakes[scores.tally.shared]
    facts = {"stake": stakes}
    if len(views) > 1:
        assert kinds.audited is not None and kinds.today is not None
        (least, most), (low, high) = (
            pair.extremes(replace(v, loss=0 * v.loss, truth=0 * v.truth)) for v in views
        )
        facts |= {"least": least, "most": most, "width": high - low}
        is_open |= high > low
        sort += code(kinds.audited.astype(np.intp)) + code(kinds.today.codes)
        sort += random.random() * (high > low) + random.random() * (stakes > 0)
    return np.where(is_open, sort, np.nan), facts


def _kinds_of(
    scores: Scores, rows: NDArray[np.intp], arm: int, base: int
) -> list[tuple[list[int], list[int]]]:
    """For each of these shared cases, the kinds of both arms' trials."""
    block, cases = scores.block, np.flatnonzero(scores.tally.shared)[rows]
    wanted = np.zeros(block.n_cases, np.bool_)
    wanted[cases] = True
    decisions, found = np.flatnonzero(wanted[block.case]), defaultdict(list)
    for case, kind in zip(*(c[decisions].tolist() for c in (block.case, block.kind)), strict=True):
        found[case, int(scores.arm_of[kind])].append(kind)
    return [(found[case, arm], found[case, base]) for case in cases.tolist()]


def _difference(view: KindBounds, ours: list[int], theirs: list[int]) -> Row:
    """The answer, and each label's share of our trials less theirs. Unknown ones never cancel."""
    shares: dict[tuple[int, int], float] = defaultdict(float)
    for sign, kinds in ((1, ours), (-1, theirs)):
        for chosen, times in Counter(view.chosen[kinds].tolist()).items():
            shares[chosen, sign * (chosen == UNKNOWN)] += sign * times / len(kinds)
    listed = [[chosen, _short(share)] for (chosen, _), share in shares.items() if share]
    return {"truth": int(view.truth[ours[0]]), "shares": listed}
