"""How the ranking moves as the penalties for mistakes are scaled."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from satisfice.inputs.errors import InputError
from satisfice.inputs.validation import amount
from satisfice.report.scores import Scores
from satisfice.stats import penalty_sweep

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
        if not scores.open_runs[arm]:
            return {"penalty_multiplier": multiplier, "mean_total_cost": least}
        return {
            "penalty_multiplier": multiplier,
            "mean_total_cost": None,
            "known_total_cost": least,
            "max_total_cost": most if math.isfinite(most) else None,
        }

    points = grid if scores.n_cases else []
    return {name: [point(arm, m) for m in points] for arm, name in enumerate(names)}


def contenders(scores: Scores) -> list[int]:
    """The arms that may be called the cheapest, from the cheapest up. Ties keep their order."""
    arms = range(scores.n_arms if scores.measured else 0)
    sound = [arm for arm in arms if not scores.is_failing(arm) and not scores.unbounded[arm]]
    return sorted(sound, key=lambda arm: scores.total_cost(arm)[1])


def winners(
    scores: Scores, names: Sequence[str], grid: Sequence[float]
) -> tuple[list[dict[str, Any]], dict[str, list[float]]]:
    """Where the cheapest contender changes, and how often each wins a resample at each point."""
    arms = sorted(contenders(scores))
    if len(arms) < 2:
        return [], {}
    fixed, scaled = scores.penalty_parts
    sweep = penalty_sweep(
        scores.tally.columns(scores.most_spend, fixed).select(arms),
        scores.tally.columns(None, scaled).select(arms),
        grid,
        scores.terms.resamples,
        scores.terms.seed,
        scores.clusters,
    )
    own = [names[arm] for arm in arms]
    break_even = [
        {"penalty_multiplier": multiplier, "below": own[below], "above": own[above]}
        for multiplier, below, above in sweep.break_even
    ]
    return break_even, dict(zip(own, sweep.win_shares.T.tolist(), strict=True))
