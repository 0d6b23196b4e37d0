"""Whether a run can be gated on, and whether two runs measure the same thing."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from satisfice.inputs.errors import quote
from satisfice.render.formats import count
from satisfice.routing._values import canonical
from satisfice.routing.analysis.figures import total
from satisfice.routing.artifact import SCHEMA_VERSION
from satisfice.routing.metrics import ItemColumns, is_in
from satisfice.routing.running.scoring import same_scorer

Content = tuple[str, str, str]
"""What makes a golden item the same item: its input's hash, its answer and its route label."""

_ITEM_FIELDS: dict[str, Any] = {
    "id": str,
    "input_hash": str,
    "expected": object,
    "correct": bool,
    "route": str | None,
    "expected_route": str | None,
    "cost_usd": int | float | None,
    "error": str | None,
}


def damage(run: Any) -> str | None:
    """Why this is not a whole run file, if it is not."""
    if not isinstance(run, Mapping) or run.get("schema_version") != SCHEMA_VERSION:
        return f'it is not a run of schema_version "{SCHEMA_VERSION}"'
    if run.get("summary_only"):
        return "it is a summary, which has no items to pair; use the full run file"
    manifest, items = run.get("manifest"), run.get("items")
    if not isinstance(items, list) or not all(
        isinstance(part, Mapping) for part in (manifest, run.get("aggregates"))
    ):
        return "it lacks its manifest, items or aggregates"
    for key in ("scorer", "route_policy"):
        if not isinstance(run["manifest"].get(key), Mapping):
            return f"its manifest lacks {key}"
    for number, item in enumerate(items, start=1):
        for key, kind in _ITEM_FIELDS.items():
            if not isinstance(item, dict) or key not in item or not isinstance(item[key], kind):
                return f"item {number} has no valid {key}"
        if not isinstance(item.get("cluster"), str | None):
            return f"item {number} has no valid cluster"
    try:
        recorded = {name: recorded_figure(run, name) for name in PLACES}
        wrong = [name for name, value in _recount(run).items() if not _same(value, recorded[name])]
    except (TypeError, ValueError, AttributeError, KeyError, OverflowError):
        return "its aggregates or its route roles are malformed"
    return f"its {wrong[0]} does not match its items" if wrong else None


def unfinished(run: Mapping[str, Any]) -> list[str]:
    """Why a whole run file measures less than it set out to."""
    found = []
    failures = run["items"] if run["aggregates"]["errors"] else ()
    if broken := sum(item.get("error_stage") == "scorer" for item in failures):
        found.append(f"the scorer failed on {count(broken, 'item')}")
    if run["manifest"].get("status") == "incomplete" or not run["items"]:
        found.append(f"it stopped after {count(len(run['items']), 'item')}")
    return found


PLACES = {
    "accuracy_attempted": None,
    "cost_per_correct_usd": "economics",
    "correct_answer_wrong_route_rate": "routing",
    "routing_accuracy": "routing",
    "escalation_recall": "routing",
    "errors": None,
}
"""The gated figures, and the section of the aggregates that holds each."""


def recorded_figure(run: Mapping[str, Any], name: str) -> Any:
    section = PLACES[name]
    return ((run["aggregates"].get(section) or {}) if section else run["aggregates"]).get(name)


def by_item(run: Mapping[str, Any], columns: ItemColumns) -> dict[str, tuple[Any, Any]]:
    """Each gated figure but the count of errors, as a top and a bottom summed over the items."""
    escalation = run["manifest"]["route_policy"]["escalation_routes"]
    labelled, required = columns.labelled, is_in(columns.label, escalation)
    return {
        "accuracy_attempted": (columns.correct, np.ones(len(labelled), np.bool_)),
        "cost_per_correct_usd": (columns.cost, columns.correct),
        "correct_answer_wrong_route_rate": (
            columns.correct & labelled & ~columns.on_route,
            labelled,
        ),
        "routing_accuracy": (columns.on_route, labelled),
        "escalation_recall": (required & is_in(columns.route, escalation), required),
    }


def _recount(run: Mapping[str, Any]) -> dict[str, float | None]:
    columns = ItemColumns(run["items"])
    if (columns.cost < 0).any() or np.isinf(columns.cost).any():
        raise ValueError
    found: dict[str, float | None] = {"errors": int(columns.failed.sum())}
    for name, (top, bottom) in by_item(run, columns).items():
        value = total(top.astype(float)) / bottom.sum() if bottom.any() else math.nan
        found[name] = None if math.isnan(value) else value
    return found


def _same(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return math.isclose(one, other, rel_tol=1e-9)


def differences(manifest: Mapping[str, Any], baseline: Mapping[str, Any]) -> list[str]:
    """The settings that must be the same for a comparison, and are not."""
    found = []
    if not same_scorer(manifest["scorer"], baseline["scorer"]):
        now, before = ("{id} {version}".format_map({"id": "", "version": "", **m["scorer"]})
                       for m in (manifest, baseline))  # fmt: skip
        found.append(f"the scorer is {now}, and was {before}")
    for role in ("auto_routes", "escalation_routes"):
        roles = [sorted(map(str, m["route_policy"].get(role) or ())) for m in (manifest, baseline)]
        if roles[0] != roles[1]:
            now, before = (", ".join(names) or "none" for names in roles)
            found.append(f"the route roles differ: {role} are {now}, and were {before}")
    if (basis := manifest.get("cost_basis")) != (earlier := baseline.get("cost_basis")):
        found.append(f"the cost basis is {quote(basis)}, and was {quote(earlier)}")
    return found


def content(input_hash: str, expected: Any, route: str | None) -> Content:
    whole = isinstance(expected, float) and expected.is_integer()
    return input_hash, canonical(int(expected) if whole else expected), route or ""


def pair(now: Sequence[tuple[Content, str]], baseline: Mapping[str, Any]) -> list[int] | str:
    """For each of these items and ids, its row in the baseline; or how the golden sets differ.

    Items pair by content, so neither their order nor renumbering matters.
    """
    before = keyed(baseline)
    if len(now) != len(before):
        return f"the golden set has {count(len(now), 'item')}, and had {len(before):,}"
    rows = list(range(len(now)))
    if now == before:
        return rows
    orders = (sorted(range(len(now)), key=side.__getitem__) for side in (now, before))
    for row, partner in zip(*orders, strict=True):
        if now[row][0] != before[partner][0]:
            known = {what for what, _ in before}
            name = next((name for what, name in now if what not in known), now[row][1])
            return f"the golden set has changed, first at item {quote(name)}"
        rows[row] = partner
    return rows


def keyed(run: Mapping[str, Any]) -> list[tuple[Content, str]]:
    return [
        (content(item["input_hash"], item["expected"], item["expected_route"]), item["id"])
        for item in run["items"]
    ]
