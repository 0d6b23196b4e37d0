"""The scoreboard: each strategy's own figures on the shared cases."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.block import is_constant
from satisfice.ledger.columns import Coded
from satisfice.ledger.outcome import UNAVAILABLE
from satisfice.scoring.bounds import UNKNOWN, most_spent
from satisfice.scoring.pricing import Floats
from satisfice.scoring.scores import Scores

_LATENCIES = ("sim_latency_p50_ms", "sim_latency_p95_ms", "wall_p50_ms", "wall_p95_ms")
_PARTS = ("retrieval_cost", "decision_loss")
_WEIGHT_STEPS = 10_000
_LEVELS = np.array([0.5, 0.95])


def blank_row(strategy: str, labels: Sequence[str], unavailable: int = 0) -> dict[str, Any]:
    """The row of a strategy that has nothing to score. It fixes the keys and their order."""
    costs = ("mean_retrieval_cost", "mean_model_cost", "mean_decision_loss", "mean_total_cost")
    return {
        "strategy": strategy,
        "n": unavailable,
        "unavailable": unavailable,
        "accuracy": None,
        **{f"wrong_{label}": 0 for label in labels},
        **dict.fromkeys(("fallback_rate", "mean_retrievals", *costs, *_LATENCIES)),
        "failed": 0,
        **dict.fromkeys(("cost_per_correct", "known_model_cost", "known_total_cost")),
        **dict.fromkeys(("max_model_cost", "max_total_cost")),
        "unknown_cost_runs": 0,
        **dict.fromkeys(("open_share", "known_accuracy", "max_accuracy")),
        **dict.fromkeys(f"{end}_{part}" for part in _PARTS for end in ("known", "max")),
        "broken_constraints": [],
    }


def metric_rows(scores: Scores, names: Sequence[str]) -> list[dict[str, Any]]:
    kinds, costs, cost_model = scores.block.kinds, scores.costs, scores.terms.cost_model
    rows = [blank_row(name, cost_model.labels) for name in names]
    if not scores.n_cases:
        return rows
    is_graded, least_error, most_error = scores.bounds.is_graded, *scores.error_bounds.penalties
    is_open = (costs.chosen == UNKNOWN) | (costs.truth == UNKNOWN) | (costs.model_open > 0)
    most_checks, most_model = most_spent(costs, cost_model)

    def ends(least: Floats, most: Floats, staked: bool = False) -> list[tuple[float, float]]:
        lows = scores.means(None, least) if staked else scores.means(least)
        highs = (
            lows if most is least else scores.means(None, most) if staked else scores.means(most)
        )
        return list(zip(lows, highs, strict=True))

    surely_right = 1 - most_error
    ranges = {
        "accuracy": ends(surely_right, surely_right if is_graded else 1 - least_error),
        "retrieval_cost": ends(costs.checks, most_checks),
        "model_cost": ends(costs.model, most_model),
        "decision_loss": ends(*scores.bounds.penalties, staked=True),
        "total_cost": [scores.total_cost(arm) for arm in range(scores.n_arms)],
    }
    columns: dict[str, Sequence[float]] = {
        "n": scores.runs,
        "unavailable": scores.counts(kinds.status.where(UNAVAILABLE)),
        "fallback_rate": scores.means(scores.falls_back),
        "mean_retrievals": scores.means(costs.fetches),
        "unknown_cost_runs": scores.open_runs,
        "open_share": scores.means(is_open) if is_open.any() else [0.0] * scores.n_arms,
    }
    wrong = _counts_by(scores, kinds.choice, costs.wrong)
    simulated, wall = _simulated_latencies(scores), _wall_latencies(scores)
    for arm, row in enumerate(rows):
        if not scores.runs[arm]:
            continue
        row |= {key: values[arm] for key, values in columns.items()}
        row |= {f"wrong_{label}": count for label, count in wrong[arm].items()}
        row |= zip(_LATENCIES, [*simulated[arm], *wall[arm]], strict=True)
        row["broken_constraints"] = scores.broken(arm)
        row["failed"] = scores.failed[arm] - row["unavailable"]
        for key, spans in ranges.items():
            least, most = spans[arm]
            is_bounded = not (scores.unbounded[arm] and key in ("model_cost", "total_cost"))
            is_exact = is_bounded and least == most
            row[key if key == "accuracy" else f"mean_{key}"] = least if is_exact else None
            row[f"known_{key}"], row[f"max_{key}"] = least, most if is_bounded else None
        if scores.undecided[arm]:
            row["fallback_rate"] = row["mean_retrievals"] = None
        add_cost_per_correct(row)
    return rows


def add_cost_per_correct(row: dict[str, Any]) -> None:
    if row["mean_total_cost"] is not None and row["accuracy"]:
        row["cost_per_correct"] = row["mean_total_cost"] / row["accuracy"]


def constraint_rows(scores: Scores, names: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {"strategy": name, **share.row()}
        for name, shares in zip(names, scores.shares, strict=True)
        for share in shares
    ]


def failures(scores: Scores, names: Sequence[str]) -> dict[str, dict[str, int]]:
    """Only the strategies that had any, with the commonest reason first."""
    reasons = _counts_by(scores, scores.block.kinds.stop_reason, scores.incomplete)
    return {
        name: dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
        for name, counts in zip(names, reasons, strict=True)
        if counts
    }


def accuracy_by_scenario(
    scores: Scores, names: Sequence[str]
) -> dict[str, dict[str, float | None]]:
    """None for a scenario with open cases: those that are known need not be like them."""
    scenario, weight, kinds = scores.block.kinds.scenario, scores.tally.weight, scores.used
    if scores.weights is not None:
        weight = weight * scores.weights
    if scores.weights is not None or sum(scores.runs) > scores.n_arms * scores.n_cases:
        # The sum of fractional weights would follow the order of storage.
        kinds = kinds[np.argsort(weight[kinds])]
    size, penalty = len(scenario.values), scores.costs.penalty[kinds]
    cell = scores.arm_of[kinds].astype(np.intp) * size + scenario.codes[kinds]
    cases, right, unknown = (
        np.bincount(cell, weights, size * len(names)).reshape(len(names), size).tolist()
        for weights in (
            weight[kinds],
            weight[kinds] * ~scores.costs.wrong[kinds],
            np.isnan(penalty),
        )
    )
    order = sorted(range(size), key=scenario.values.__getitem__)
    return {
        name: {
            scenario.values[s]: None if unknown[arm][s] else right[arm][s] / cases[arm][s]
            for s in order
            if cases[arm][s]
        }
        for arm, name in enumerate(names)
    }


def _counts_by(scores: Scores, column: Coded, flags: NDArray[np.bool_]) -> list[dict[str, int]]:
    """For each arm, its flagged decisions by their text in `column`."""
    kinds, size = scores.used[flags[scores.used]], len(column.values)
    cell = scores.arm_of[kinds].astype(np.intp) * size + column.codes[kinds]
    totals = np.bincount(cell, scores.tally.count[kinds], size * scores.n_arms)
    return [
        {column.values[code]: int(row[code]) for code in np.flatnonzero(row)}
        for row in totals.reshape(scores.n_arms, size)
    ]


def _simulated_latencies(scores: Scores) -> list[list[float | None]]:
    latency = scores.block.kinds.latency_ms
    kinds = scores.used[~np.isnan(latency[scores.used])]
    kinds = kinds[np.argsort(latency[kinds])]
    own = (kinds[scores.arm_of[kinds] == arm] for arm in range(scores.n_arms))
    counts = scores.tally.count
    if scores.weights is not None and len(kinds):
        weights = scores.weights / max(float(scores.weights[kinds].max()), 1e-300)
        counts = np.ceil(counts * weights * _WEIGHT_STEPS).astype(np.int64)
    return [_percentiles(latency[mine], counts[mine]) for mine in own]


def _wall_latencies(scores: Scores) -> list[list[float | None]]:
    block = scores.block
    if is_constant(block.wall_ms) and np.isnan(block.wall_ms[0]):
        return [[None, None]] * scores.n_arms
    found = []
    for times in _wall_times(scores):
        times.sort()
        found.append(_percentiles(times[: times.searchsorted(np.float32("nan"))]))
    return found


def _wall_times(scores: Scores) -> Iterator[NDArray[np.float32]]:
    """A copy of each arm's times on the shared cases."""
    block, arms = scores.block, scores.n_arms
    if block.n_decisions == scores.n_cases * arms:
        # Every case holds one decision an arm, in the same order, so an arm is a stride.
        for slot in np.argsort(scores.arm_of[block.kind[:arms]]):
            yield block.wall_ms[slot::arms].copy()
        return
    arm_of = np.minimum(scores.arm_of, arms).astype(np.min_scalar_type(arms))[block.kind]
    arm_of[~scores.tally.shared[block.case]] = arms
    yield from (block.wall_ms[arm_of == arm] for arm in range(arms))


def _percentiles(
    values: NDArray[Any], counts: NDArray[np.int64] | None = None
) -> list[float | None]:
    """The median and the 95th percentile of sorted values, interpolated as NumPy does."""
    if not len(values) or (counts is not None and not counts.any()):
        return [None, None]
    place = _LEVELS * ((len(values) if counts is None else counts.sum()) - 1)
    ranks = np.array([np.floor(place), np.ceil(place)], np.intp)
    below, above = values[ranks if counts is None else counts.cumsum().searchsorted(ranks, "right")]
    return list((below + (above - below) * (place % 1)).tolist())
