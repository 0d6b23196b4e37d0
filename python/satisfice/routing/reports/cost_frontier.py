"""The frontier as a report."""

from __future__ import annotations

from collections.abc import Iterator

from satisfice.render.document import Document, Facts, Figure, Heading, Paragraph, Part, TextTable
from satisfice.render.formats import about, count, percent, points
from satisfice.routing.reports.wording import Figures, amount, ranged, span

_POINTS_DRAWN = 300


def frontier_document(found: Figures, *, charts: bool = False) -> Document:
    gap, counts = found["gap"], found["counts"]
    cells = [count(counts[key]) for key in ("both_right", "only_cheap", "only_strong", "neither")]
    parts: list[Part] = [
        Paragraph(_verdict(found), "verdict"),
        *(Paragraph(note, "warning") for note in found["notes"]),
        Heading("The two models (95% intervals)"),
        Facts(
            [
                ("Cheap", f"{ranged(found, 'cheap_accuracy')}, {found['cheap']}"),
                ("Strong", f"{ranged(found, 'strong_accuracy')}, {found['strong']}"),
                ("Gap", f"{points(gap['mean_diff'])} points ({span(gap['ci95'], points)})"),
                ("Oracle", ranged(found["oracle"], "accuracy")),
                ("Oracle's strong calls", ranged(found["oracle"], "strong_share")),
            ]
        ),
        TextTable(
            [count(found["n"], "item"), "Strong right", "Strong wrong"],
            [["Cheap right", *cells[:2]], ["Cheap wrong", *cells[2:]]],
        ),
        Heading("The frontier"),
        *_frontier(found, charts),
        Heading("What it costs"),
        *_costs(found, charts),
    ]
    return Document("Routing frontier", parts)


def _verdict(found: Figures) -> str:
    oracle, router = found["oracle"], found.get("router")
    if router and (best := router["cheapest_threshold"]):
        return _threshold_verdict(best)
    if not found["counts"]["only_strong"]:
        return "No threshold helps: the strong model is never right where the cheap one is wrong."
    if router is None:
        return (
            f"A perfect router would be right on {percent(oracle['accuracy'])} of items and send "
            f"{percent(oracle['strong_share'])} to the strong model, which alone is right on "
            f"{percent(found['strong_accuracy'])}."
        )
    low, high = router["edge_over_random_ci95"]
    edge = f"its edge is {ranged(router, 'edge_over_random', points)} points"
    if low > 0:
        return f"The score finds the items that need the strong model better than chance: {edge}."
    if high < 0:
        return f"No threshold helps: the score is worse than chance; {edge}. Is it upside down?"
    return f"No threshold is shown to help: the score is no clear gain on chance; {edge}."


def _threshold_verdict(best: Figures) -> str:
    fixed = f"always using the {best['compared_with']} model"
    if best["verdict"] == "no_threshold_helps":
        cost = amount(best[f"always_{best['compared_with']}_cost"])
        rows = "these rows" if best["threshold"] is None else "unseen rows"
        return f"No threshold helps at these prices: on {rows} none beats {fixed} ({cost} an item)."
    rule = f"scores of {best['threshold']!r} or more ({percent(best['strong_share'])} of items)"
    saving = f"{ranged(best, 'saving', amount)} an item against {fixed}"
    if best["verdict"] == "helps":
        return f"Escalate {rule}: on unseen rows that saves {saving}."
    needed = best["items_needed"]
    more = f" About {about(needed)} items would settle it." if needed else ""
    return f"No threshold is shown to help. Escalating {rule} may save {saving}.{more}"


def _frontier(found: Figures, charts: bool) -> Iterator[Part]:
    routers = {name: found[name] for name in ("oracle", "router") if name in found}
    if found["oracle"]["apgr"] is None:
        yield Paragraph("The strong model is no more accurate, so there is no gap to recover.")
    else:
        rows = [
            [name, percent(router["cpt50"]), percent(router["cpt80"]), f"{router['apgr']:.3f}"]
            for name, router in {
                **routers,
                "random": {"cpt50": 0.5, "cpt80": 0.8, "apgr": 0.5},
            }.items()
        ]
        yield TextTable(["Routing", "CPT50", "CPT80", "APGR"], rows)
        yield Paragraph(
            "CPT50 and CPT80 are the least shares of strong calls that recover 50% and 80% of the "
            "gap. APGR is the mean of the gap recovered, over every share.",
            "note",
        )
    if "router" not in found:
        yield Paragraph("Add --score COLUMN to place your own router between these.")
    if charts:
        from satisfice.render.charts import lines

        series = {"router": _thinned(found["router"])} if "router" in found else {}
        series["random"] = [(0.0, found["cheap_accuracy"]), (1.0, found["strong_accuracy"])]
        series["oracle"] = _thinned(found["oracle"])
        caption = "Accuracy as more items go to the strong model."
        caption += " The upright line is the cheapest threshold." * bool(_chosen_share(found))
        chart = lines(caption, series, "Strong calls", "Accuracy", x_label=_whole, y_label=_whole,
                      rules=_chosen_share(found))  # fmt: skip
        yield Figure(chart, caption)


def _costs(found: Figures, charts: bool) -> Iterator[Part]:
    costs = found.get("costs")
    if costs and costs["break_even_penalty"] is not None:
        yield Paragraph(
            "Always using the strong model beats always using the cheap one once a mistake costs "
            f"more than {amount(costs['break_even_penalty'])}."
        )
    if not costs or costs["penalty"] is None:
        yield Paragraph(
            "To find the cheapest policy, give all of --cheap-cost, --strong-cost and --penalty "
            "(the cost of a mistake)."
        )
        return
    pairs = [(f"Always {name}", amount(costs[f"always_{name}"])) for name in ("cheap", "strong")]
    if best := found.get("router", {}).get("cheapest_threshold"):
        pairs.append(("Cheapest choice, on these rows", amount(best["cost"])))
        pairs.append(("The same, cross-validated", ranged(best, "cross_validated_cost", amount)))
    yield Facts([*pairs, ("Oracle", amount(costs["oracle"]))])
    yield Paragraph(f"An item's call, plus {amount(costs['penalty'])} for each mistake.", "note")
    if charts and best:
        from satisfice.render.charts import lines

        extra = costs["strong_cost"] - costs["cheap_cost"]
        curve = [
            (share, costs["cheap_cost"] + share * extra + costs["penalty"] * (1 - accuracy))
            for share, accuracy in _thinned(found["router"])
        ]
        series = {"router": curve, "random": [curve[0], curve[-1]]}
        caption = "An item's cost, mistakes included, as more go to the strong model."
        chart = lines(caption, series, "Strong calls", "Cost an item", x_label=_whole,
                      rules=_chosen_share(found))  # fmt: skip
        yield Figure(chart, caption)


def _chosen_share(found: Figures) -> list[float]:
    best = found.get("router", {}).get("cheapest_threshold")
    return [best["strong_share"]] if best and best["verdict"] != "no_threshold_helps" else []


def _thinned(router: Figures) -> list[tuple[float, float]]:
    curve = router["curve"]
    kept = [*curve[: -1 : len(curve) // _POINTS_DRAWN + 1], curve[-1]]
    return [(point["strong_share"], point["accuracy"]) for point in kept]


def _whole(share: float) -> str:
    return f"{round(100 * share, 1):g}%"
