"""Tiers 1 and 2: the aggregates of a run's items, or of any subset of them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import repeat
from operator import is_not
from typing import Any, cast

import numpy as np

from satisfice.routing.analysis.figures import Clusters, Figures, Flags, Floats, figure, total

__all__ = ["accuracy_attempted", "stage_accuracy"]

UNKNOWN_ROUTE = "[unknown route]"
_OPTIONAL = ("cluster", "error", "error_stage", "expected_route", "stages")

Items = Sequence[Mapping[str, Any]]


def values_of(items: Items, key: str) -> Sequence[Any]:
    """Each item's value. Items that can give a whole column are not put together for it."""
    if column := getattr(items, "column", None):
        return cast("Sequence[Any]", column(key))
    return [item.get(key) for item in items] if key in _OPTIONAL else [item[key] for item in items]


class ItemColumns:
    """Items as arrays, each read on first use."""

    def __init__(self, items: Items) -> None:
        self.items = items

    def array(self, key: str, kind: type) -> np.ndarray[Any, Any]:
        return np.fromiter(values_of(self.items, key), kind, len(self.items))

    @cached_property
    def sample(self) -> Clusters:
        return Clusters.of(values_of(self.items, "cluster"))

    @cached_property
    def failed(self) -> Flags:
        errors = values_of(self.items, "error")
        return np.fromiter(map(is_not, errors, repeat(None)), np.bool_, len(errors))

    @cached_property
    def correct(self) -> Flags:
        marked: Flags = self.array("correct", np.bool_)
        return marked & ~self.failed

    @cached_property
    def cost(self) -> Floats:
        """NaN where it is unknown."""
        return self.array("cost_usd", float)

    @cached_property
    def route(self) -> np.ndarray[Any, Any]:
        return self.array("route", object)

    @cached_property
    def label(self) -> np.ndarray[Any, Any]:
        return self.array("expected_route", object)

    @cached_property
    def labelled(self) -> Flags:
        return self.label.astype(np.bool_)

    @cached_property
    def on_route(self) -> Flags:
        same: Flags = self.route == self.label
        return same & self.labelled


def is_in(names: np.ndarray[Any, Any], routes: Sequence[str]) -> Flags:
    return np.fromiter(map(set(routes).__contains__, names.tolist()), np.bool_, len(names))


def aggregate(items: Items, route_policy: Mapping[str, Sequence[str]]) -> Figures:
    """`routing` is left out without route labels, and `stages` without scored stages."""
    columns = ItemColumns(items)
    errors = int(columns.failed.sum())
    optional = {
        "routing": _routing(columns, route_policy.get("escalation_routes", ())),
        "stages": stage_accuracy(items),
    }
    return {
        "attempted": len(items),
        "succeeded": len(items) - errors,
        "errors": errors,
        "measurement_errors": errors and values_of(items, "error_stage").count("scorer"),
        **columns.sample.rate("accuracy_attempted", columns.correct),
        "per_route": _per_route(columns),
        "economics": _economics(columns, route_policy.get("auto_routes", ())),
        **{key: figures for key, figures in optional.items() if figures},
    }


def accuracy_attempted(items: Items) -> float:
    """The share of items that are correct. A failed item never is, and no items give 0.

    Args:
        items: A run's `items`, or some of them.

    Example:
        >>> accuracy_attempted([{"correct": True}, {"correct": False, "error": "timed out"}])
        0.5
    """
    return int(ItemColumns(items).correct.sum()) / max(len(items), 1)


def stage_accuracy(items: Items) -> dict[str, Figures] | None:
    """Each stage's `n`, `accuracy` and `accuracy_ci95`; None if no stage was marked.

    Args:
        items: A run's `items`, or some of them. An item counts for each stage to which it gave a
            boolean `correct`.

    Example:
        >>> items = [{"stages": {"search": {"correct": found}}} for found in (True, False)]
        >>> stage_accuracy(items)["search"]["accuracy"]
        0.5
    """
    marks: dict[str, list[tuple[bool, int]]] = {}
    for row, stages in enumerate(values_of(items, "stages")):
        if stages:
            for name, stage in stages.items():
                if isinstance(correct := stage.get("correct"), bool):
                    marks.setdefault(name, []).append((correct, row))
    clusters = values_of(items, "cluster") if marks else ()
    found = {}
    for name in sorted(marks):
        hits, rows = zip(*marks[name], strict=True)
        sample = Clusters.of([clusters[row] for row in rows])
        found[name] = {"n": len(hits), **sample.rate("accuracy", np.array(hits))}
    return found or None


def _per_route(columns: ItemColumns) -> dict[str, Figures]:
    members: defaultdict[str, list[int]] = defaultdict(list)
    for row, route in enumerate(columns.route.tolist()):
        members[route or UNKNOWN_ROUTE].append(row)
    latency = columns.array("latency_ms", float)
    found = {}
    for name in sorted(members):
        rows = np.array(members[name])
        taken = np.zeros(len(latency), np.bool_)
        taken[rows] = True
        sample = columns.sample.among(rows)
        found[name] = {
            "n": len(rows),
            **columns.sample.rate("share", taken),
            **sample.rate("accuracy", columns.correct[rows]),
            "errors": int(columns.failed[rows].sum()),
            **_costs(sample, columns.cost[rows], "cost_usd"),
            "p95_latency_ms": float(np.sort(latency[rows])[math.ceil(0.95 * len(rows)) - 1]),
        }
    return found


def _costs(sample: Clusters, cost: Floats, key: str) -> Figures:
    """A total's interval is for as many items again, drawn alike."""
    unknown = int(np.isnan(cost).sum())
    known = np.nan_to_num(cost)
    value, ends = sample.mean("mean", known).values()
    whole = total(known), ends and [end * len(cost) for end in ends]
    return {
        **figure(key, None if unknown else whole[0], whole[1]),
        **figure("known_cost_usd", *whole),
        **figure("mean_cost_usd", None if unknown else value, ends),
        "unknown_cost_n": unknown,
    }


def _economics(columns: ItemColumns, auto_routes: Sequence[str]) -> Figures:
    sample = columns.sample
    costs = _costs(sample, columns.cost, "total_cost_usd")
    deflected = is_in(columns.route, auto_routes) & ~columns.failed
    rate = "deflection_rate"
    return {
        **costs,
        "cost_complete": not costs["unknown_cost_n"],
        **sample.per_hit("cost_per_correct_usd", columns.cost, columns.correct),
        **(sample.rate(rate, deflected) if auto_routes else figure(rate, None)),
        **sample.rate("deflection_quality", columns.correct, deflected),
        "auto_routes": sorted(auto_routes),
    }


def _routing(columns: ItemColumns, escalation_routes: Sequence[str]) -> Figures | None:
    labelled, on_route, correct = columns.labelled, columns.on_route, columns.correct
    if not labelled.any():
        return None
    rate = columns.sample.rate
    off_route, wins = labelled & ~on_route, labelled & correct
    required = is_in(columns.label, escalation_routes)
    escalated = is_in(columns.route, escalation_routes) & labelled
    judged_wins = wins & bool(escalation_routes)
    return {
        "n_labelled": int(labelled.sum()),
        **rate("label_coverage", labelled),
        **rate("routing_accuracy", on_route, labelled),
        "grid": {
            f"route_{route}_verdict_{verdict}": int((by_route & by_verdict).sum())
            for route, by_route in (("right", on_route), ("wrong", off_route))
            for verdict, by_verdict in (("right", correct), ("wrong", ~correct))
        },
        **rate("correct_answer_wrong_route_rate", off_route & correct, labelled),
        **rate("lucky_hit_rate", off_route, wins),
        **rate("lucky_hit_under_escalated_rate", required & ~escalated, judged_wins),
        **rate("lucky_hit_over_escalated_rate", escalated & ~required, judged_wins),
        "escalation_routes": sorted(escalation_routes),
        **rate("escalation_precision", required, escalated),
        **rate("escalation_recall", escalated, required),
        "n_required_escalations": int(required.sum()),
        "n_observed_escalations": int(escalated.sum()),
    }
