"""What a run's reader should know, and what to add for a tier that could not be measured."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from satisfice.inputs.errors import did_you_mean, quote
from satisfice.render.formats import count, listing
from satisfice.routing.metrics import UNKNOWN_ROUTE, values_of


def misnamed_routes(run: Mapping[str, Any]) -> Iterator[str]:
    """A declared route that nothing takes or expects is most often misspelt; so is such a label."""
    policy = run["manifest"]["route_policy"]
    taken = {*run["aggregates"]["per_route"]} - {UNKNOWN_ROUTE}
    labels = {*values_of(run["items"], "expected_route")} - {None}
    seen = taken | labels
    for role, names in policy.items():
        for name in names:
            if name not in seen and run["items"]:
                yield (
                    f"Route {quote(name)} is declared in {role} but is never seen or labelled."
                    + did_you_mean(name, sorted(seen))
                )
    known = taken.union(*policy.values())
    if strays := sorted(labels - known):
        yield (
            f"Items expect {listing([quote(name) for name in strays])}, which no item took and "
            f"no role declares.{did_you_mean(strays[0], sorted(known))}"
        )


def other_warnings(run: Mapping[str, Any], budget: float | None) -> Iterator[str]:
    items, aggregates = run["items"], run["aggregates"]
    if unknown := aggregates["economics"]["unknown_cost_n"]:
        yield _why_cost_is_unknown(items, unknown)
        if budget is not None:
            yield "The budget counts a call of unknown cost as the dearest so far, or else as free."
    if aggregates["errors"] and any(" thread" in (e or "") for e in values_of(items, "error")):
        yield (
            "An error speaks of threads. With a timeout or concurrency the pipeline is called "
            "from other threads; without them, from the main one."
        )
    unscored = {
        name
        for stages in filter(None, values_of(items, "stages"))
        for name, stage in stages.items()
        if not isinstance(stage.get("correct"), bool | None)
    }
    if unscored:
        yield f"`correct` is not true or false in stage {listing(sorted(unscored))}; it is ignored."


def _why_cost_is_unknown(items: Sequence[Mapping[str, Any]], unknown: int) -> str:
    open_items = [item for item in items if item["cost_usd"] is None]
    models = {i["model"] for i in open_items if i["model"] and all(i["tokens"].values())}
    if models:
        way_out = f"Give the price of {listing(sorted(models))} with --pricing."
    elif all(item["error"] is not None for item in open_items):
        way_out = "To keep a failure's cost, return Decision(None, error=..., cost_usd=...)."
    else:
        way_out = "Return cost_usd, or model, tokens_in and tokens_out."
    return f"The cost of {count(unknown, 'item')} is unknown, so the total is too. {way_out}"
