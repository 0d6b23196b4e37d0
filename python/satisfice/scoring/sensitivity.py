"""How the ranking moves as the penalties for mistakes are scaled."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from satisfice.inputs.errors import InputError
from satisfice.inputs.validation import amount
from satisfice.scoring.pairs import Pair
from satisfice.scoring.scores import Scores
from satisfice.stats import penalty_sweep
from satisfice.stats._sweep import sweep as sweep_columns
from satisfice.stats._tally import Tally

MULTIPLIERS = (0.25, 0.5, 1.0, 2.0, 4.0)
MOST_MULTIPLIERS = 1000


def checked_multipliers(given: Iterable[Any] | None) -> list[float]:
    if given is None:
        return list(MULTIPLIERS)
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError("multipliers must be a list of numbers, like [0.5, 1, 2].")
    grid = sorted({amount(value, "multipliers") for value in given})
    if not 1 <= len(grid) <= MOST_MULTIPLIERS:
        raise InputError(f"multipliers holds {len(grid):,}. Give from 1 to {MOST_MULTIPLIERS:,}.")
    return grid


def cost_lines(
    scores: Scores, names: Sequence[str], grid: Sequence[float]
) -> dict[str, list[dict[str, Any]]]:
    def point(arm: int, multiplier: float) -> dict[str, Any]:
        least, most = scores.total_cost(arm, multiplier)
        if scores.is_exact(arm):
            return {"penalty_multiplier": multiplier, "mean_total_cost": least}
        return {
            "penalty_multiplier": multiplier,
            "mean_total_cost": None,
            "known_total_cost": least,
            "max_total_cost": most if math.isfinite(most) else None,
        }

    return {
        name: [point(arm, m) for m in grid if scores.runs[arm]] for arm, name in enumerate(names)
    }


def contenders(scores: Scores) -> list[int]:
    """The arms that may be called the cheapest, from the cheapest up. Ties keep their order."""
    arms = range(scores.n_arms if scores.measured else 0)
    sound = [arm for arm in arms if not scores.is_failing(arm) and not scores.unbounded[arm]]
    sound = [arm for arm in sound if not scores.broken(arm)]
    return sorted(sound, key=lambda arm: scores.total_cost(arm)[1])


def winners(
    scores: Scores, names: Sequence[str], grid: Sequence[float], base: int
) -> tuple[list[dict[str, Any]], dict[str, list[float]]]:
    """Where the cheapest contender changes, and how often each wins a resample at each point.

    With open cases, or with arms on different cases, no resample has a winner.
    """
    arms, tally, terms = sorted(contenders(scores)), scores.tally, scores.terms
    if len(arms) < 2:
        return [], {}
    own, shares = [names[arm] for arm in arms], {}
    if isinstance(tally, Tally) and not scores.has_open_cases:
        # All arms share a resample's weight, so weighted sums pick its winner.
        weights = 1.0 if scores.weights is None else scores.weights
        penalty = weights * scores.bounds.penalties[1]
        above = scores.bounds.residuals
        if above and scores.weights is not None:
            above = list(above * tally.columns(weights).to_numpy().T)
        fixed = tally.columns(
            weights * scores.bounds.most_spend, penalty * scores.falls_back, above
        )
        scaled = tally.columns(None, penalty * ~scores.falls_back)
        sampling = terms.resamples, terms.seed, scores.clusters
        sweep = sweep_columns(
            fixed.select(arms), scaled.select(arms), grid, *sampling, may_bin=True
        )
        shares = dict(zip(own, sweep.win_shares.T.tolist(), strict=True))
    else:
        lines = np.array([_line_at_worst(scores, arm, base) for arm in arms]).T
        sweep = penalty_sweep(lines[:1], lines[1:], grid, 1)
    break_even = [
        {"penalty_multiplier": multiplier, "below": own[below], "above": own[above]}
        for multiplier, below, above in sweep.break_even
    ]
    return break_even, shares


def turning_points(scores: Scores, leader: int, base: int) -> list[tuple[float, int]]:
    """Multipliers at which another arm overtakes `leader`, and who: those above 1, then below.

    On each side they are the nearest, and the reference's. Open cases count at their worst. An arm
    that is already ahead of `leader` is left out.
    """
    (fixed, scaled), turns = _line_at_worst(scores, leader, base), []
    for arm in {*contenders(scores), base}:
        own = _line_at_worst(scores, arm, base)
        gap, slope = own[0] - fixed, own[1] - scaled
        if gap * slope < 0 and min(gap + slope, abs(gap), abs(slope)) > 1e-9 * scores.worst_case:
            turns.append((-gap / slope, arm))
    above = sorted(turn for turn in turns if turn[0] > 1)
    below = sorted((turn for turn in turns if turn[0] <= 1), reverse=True)
    return [
        turn for side in (above, below) for at, turn in enumerate(side) if not at or turn[1] == base
    ]


def _line_at_worst(scores: Scores, arm: int, base: int) -> tuple[float, float]:
    """The fixed and the scaled part of an arm's cost over the reference's, at their worst."""
    if arm == base:
        return 0.0, 0.0
    if not isinstance(scores.tally, Tally):
        at = [scores.total_cost(arm, m)[1] - scores.total_cost(base, m)[0] for m in (0, 1)]
        slope, size = at[1] - at[0], scores.total_cost(arm)[1] + scores.total_cost(base)[0]
        # Equal penalties leave a trace of rounding, which must not pass for a slope.
        return at[0], 0.0 if abs(slope) <= 1e-13 * size else slope
    # Only means are wanted, to which residuals add nothing.
    pair, bounds = (
        Pair(scores, arm, base, scores.stakes is None),
        replace(scores.bounds, residuals=None),
    )
    held = np.array(
        [[label == scores.terms.cost_model.fallback] for label in scores.terms.cost_model.labels]
    )
    nothing = np.zeros(len(bounds.chosen))
    parts = [
        replace(bounds, loss=bounds.loss * held),
        replace(bounds, least_spend=nothing, most_spend=nothing, loss=bounds.loss * ~held),
    ]
    found = [pair.differences(part, scores.worst_case) for part in parts]
    return found[0].mean(found[0].ends[1]), found[1].mean(found[1].ends[1])
