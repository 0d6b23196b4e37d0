"""Tier 3: what the other routes would have bought, on a sample that was sent down each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from satisfice.routing.analysis.figures import Clusters, Figures, figure, total
from satisfice.routing.analysis.thresholds import edge_over_random
from satisfice.routing.metrics import ItemColumns, Items, is_in

Policy = Mapping[str, Sequence[str]]


def routes_to_force(items: Items, policy: Policy) -> list[str]:
    """The declared routes; with fewer than two, those that were seen or labelled as well."""
    declared = [*policy["auto_routes"], *policy["escalation_routes"]]
    if len(declared) > 1:
        return declared
    seen = {item["route"] for item in items if item["error"] is None}
    seen |= {item["expected_route"] for item in items}
    return [*declared, *sorted(seen - {None, *declared})]


def draw(ids: Sequence[str], size: int, seed: int) -> list[int]:
    """Rows in random order, so that those done when the budget ends are a random sample too."""
    by_id = sorted(range(len(ids)), key=ids.__getitem__)
    return [by_id[i] for i in np.random.default_rng(seed).permutation(len(ids))[:size].tolist()]


def measure(items: Items, routes: Sequence[str], policy: Policy) -> Figures:
    """`items` are the sample. Each holds the routes that it did not take under `counterfactual`."""
    own = ItemColumns(items)
    every = {
        r: ItemColumns([item["counterfactual"].get(r, item) for item in items]) for r in routes
    }
    forced = {
        r: [i["counterfactual"][r] for i in items if r in i["counterfactual"]] for r in routes
    }
    left_out = {r: why for r in routes if (why := _why_unusable(r, forced[r]))}
    arms = {route: arm for route, arm in every.items() if route not in left_out}
    found: Figures = {"n": len(items), "left_out": left_out, "reference": None, "routes": {}}
    if not items or len(arms) < 2:
        return found
    sample = own.sample
    automatic = [route for route in policy["auto_routes"] if route in arms]
    reference = min(automatic or arms, key=lambda route: _mean_cost(arms[route]))
    return {
        **found,
        "reference": reference,
        "routes": {
            route: {
                **_against(sample, arm, None if route == reference else arms[reference]),
                **sample.difference("accuracy_over_pipeline", arm.correct, own.correct),
            }
            for route, arm in arms.items()
        },
        "pipeline": _against(sample, own, arms[reference]),
        **sample.rate("oracle_accuracy", np.any([arm.correct for arm in arms.values()], axis=0)),
        **_escalations(own, arms, policy),
        "threshold": _threshold(own, arms, reference),
    }


def _why_unusable(route: str, calls: Sequence[Mapping[str, Any]]) -> str | None:
    """Figures from a route that was not really taken would be confident and wrong."""
    errors = [call for call in calls if call["error"] is not None]
    for call in calls:
        if call["error_stage"] == "scorer":
            return f"the scorer failed ({call['error']})"
        if call["error"] is None and call["route"] != route:
            return f"the pipeline ignored force_route and took {call['route']}"
    if 2 * len(errors) > len(calls):
        return f"{len(errors)} of {len(calls)} forced calls failed ({errors[0]['error']})"
    return None


def _mean_cost(arm: ItemColumns) -> float:
    known = arm.cost[~np.isnan(arm.cost)]
    return total(known) / len(known) if len(known) else np.inf


def _against(sample: Clusters, arm: ItemColumns, reference: ItemColumns | None) -> Figures:
    found = {
        **sample.rate("accuracy", arm.correct),
        **sample.mean("mean_cost_usd", arm.cost),
        "errors": int(arm.failed.sum()),
    }
    if reference is None:
        return found
    dearest = float(np.nan_to_num([arm.cost, reference.cost]).max())
    found |= sample.difference("accuracy_gain", arm.correct, reference.correct)
    found |= sample.difference("extra_cost_usd", arm.cost, reference.cost, dearest)
    gain, extra = found["accuracy_gain"], found["extra_cost_usd"]
    key = "cost_per_extra_correct_usd"
    if extra is None or gain <= 0:
        return found | figure(key, None)
    (least, most), (low, high) = found["accuracy_gain_ci95"], found["extra_cost_usd_ci95"]
    # Each end takes the worst of both intervals; a gain that may be nothing leaves it open.
    ends = [
        low / most if low >= 0 else low / least if least > 0 else None,
        high / most if high <= 0 else high / least if least > 0 else None,
    ]
    return found | figure(key, extra / gain, ends)


def _escalations(own: ItemColumns, arms: Mapping[str, ItemColumns], policy: Policy) -> Figures:
    """Wasted: an automatic route was right. Missed: ours was wrong, and escalating was right."""
    cheap, strong = (
        [arms[route].correct for route in policy[role] if route in arms]
        for role in ("auto_routes", "escalation_routes")
    )
    if not cheap or not strong:
        unknown = {"wasted_escalations": None, "missed_escalations": None}
        return (
            unknown
            | figure("wasted_escalation_rate", None)
            | figure("missed_escalation_rate", None)
        )
    escalated = is_in(own.route, policy["escalation_routes"])
    kept = is_in(own.route, policy["auto_routes"])
    wasted = escalated & np.any(cheap, axis=0)
    missed = kept & ~own.correct & np.any(strong, axis=0)
    return {
        "n_escalated": int(escalated.sum()),
        "wasted_escalations": int(wasted.sum()),
        **own.sample.rate("wasted_escalation_rate", wasted, escalated),
        "n_automatic": int(kept.sum()),
        "missed_escalations": int(missed.sum()),
        **own.sample.rate("missed_escalation_rate", missed, kept),
    }


def _threshold(own: ItemColumns, arms: Mapping[str, ItemColumns], reference: str) -> Figures:
    """A threshold helps only if the other route rescues items, and the score can find them."""
    cheap = arms[reference].correct
    other = max((r for r in arms if r != reference), key=lambda r: int(arms[r].correct.sum()))
    strong = arms[other].correct
    found = {"route": other, **own.sample.rate("rescued_rate", strong & ~cheap)}
    score = np.array([item["score"] for item in own.items], float)
    scored = ~np.isnan(score)
    found |= {"n_scored": int(scored.sum()), **figure("edge_over_random", None)}
    if 2 * scored.sum() > len(score):
        rows = score[scored], cheap[scored], strong[scored]
        found |= edge_over_random(own.sample.among(scored), *rows)
    could_help: bool | None = None
    if not found["rescued_rate"]:
        could_help = False
    elif (edge := found["edge_over_random"]) is not None:
        low, high = found["edge_over_random_ci95"]
        flat = edge == 0 and len(set(score[scored].tolist())) == 1
        could_help = True if low > 0 else False if high < 0 or flat else None
    return {"could_help": could_help, **found}
