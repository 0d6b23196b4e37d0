"""The scoreboard: each strategy's own figures on the shared cases."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.block import is_constant
from satisfice.ledger.columns import Coded
from satisfice.ledger.outcome import UNAVAILABLE
from satisfice.report.scores import Scores

_LATENCIES = ("sim_latency_p50_ms", "sim_latency_p95_ms", "wall_p50_ms", "wall_p95_ms")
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
    }


def metric_rows(scores: Scores, names: Sequence[str]) -> list[dict[str, Any]]:
    kinds, costs, tariff = scores.block.kinds, scores.costs, scores.terms.tariff
    rows = [blank_row(name, tariff.labels) for name in names]
    if not scores.n_cases:
        return rows
    columns: dict[str, Sequence[float]] = {
        "n": scores.runs,
        "unavailable": scores.counts(kinds.status.where(UNAVAILABLE)),
        "accuracy": scores.means(~costs.wrong),
        "fallback_rate": scores.means(kinds.choice.where(tariff.fallback)),
        "mean_retrievals": scores.means(costs.fetches),
        "mean_retrieval_cost": scores.means(costs.checks),
        "mean_decision_loss": scores.means(None, costs.penalty),
        "known_model_cost": scores.means(costs.model),
        "unknown_cost_runs": scores.open_runs,
    }
    wrong = _counts_by(scores, kinds.choice, costs.wrong)
    simulated, wall = _simulated_latencies(scores), _wall_latencies(scores)
    for arm, row in enumerate(rows):
        row |= {key: values[arm] for key, values in columns.items()}
        row |= {f"wrong_{label}": count for label, count in wrong[arm].items()}
        row |= zip(_LATENCIES, [*simulated[arm], *wall[arm]], strict=True)
        row["failed"] = scores.failed[arm] - row["unavailable"]
        least, most = scores.total_cost(arm)
        row["known_total_cost"] = least
        if math.isfinite(most):
            row["max_total_cost"] = most
            row["max_model_cost"] = row["known_model_cost"] + (most - least)
        if not scores.open_runs[arm]:
            row["mean_total_cost"], row["mean_model_cost"] = least, row["known_model_cost"]
            row["cost_per_correct"] = least / row["accuracy"] if row["accuracy"] else None
    return rows


def failures(scores: Scores, names: Sequence[str]) -> dict[str, dict[str, int]]:
    """Only the strategies that had any, with the commonest reason first."""
    reasons = _counts_by(scores, scores.block.kinds.stop_reason, scores.incomplete)
    return {
        name: dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
        for name, counts in zip(names, reasons, strict=True)
        if counts
    }


def accuracy_by_scenario(scores: Scores, names: Sequence[str]) -> dict[str, dict[str, float]]:
    scenario, weight, kinds = scores.block.kinds.scenario, scores.tally.weight, scores.used
    if sum(scores.runs) > scores.n_arms * scores.n_cases:
        # Trials have fractional weights, whose sum would follow the order of storage.
        kinds = kinds[np.argsort(weight[kinds])]
    size = len(scenario.values)
    cell = scores.arm_of[kinds].astype(np.intp) * size + scenario.codes[kinds]
    cases, right = (
        np.bincount(cell, weights, size * len(names)).reshape(len(names), size).tolist()
        for weights in (weight[kinds], weight[kinds] * ~scores.costs.wrong[kinds])
    )
    order = sorted(range(size), key=scenario.values.__getitem__)
    return {
        name: {scenario.values[s]: right[arm][s] / cases[arm][s] for s in order if cases[arm][s]}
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
    return [_percentiles(latency[mine], scores.tally.count[mine]) for mine in own]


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
    if not len(values):
        return [None, None]
    place = _LEVELS * ((len(values) if counts is None else counts.sum()) - 1)
    ranks = np.array([np.floor(place), np.ceil(place)], np.intp)
    below, above = values[ranks if counts is None else counts.cumsum().searchsorted(ranks, "right")]
    return list((below + (above - below) * (place % 1)).tolist())
