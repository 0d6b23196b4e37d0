"""Counterfactual routing, as parts of a report."""

from __future__ import annotations

from collections.abc import Iterator

from satisfice.render.document import Facts, Figure, Paragraph, Part, TextTable
from satisfice.render.formats import count, percent, points
from satisfice.routing.reports.wording import Figures, dollars, ranged


def counterfactual_parts(found: Figures, charts: bool) -> Iterator[Part]:
    if found["stopped"]:
        yield Paragraph(
            f"The budget ended the sample at {found['n']:,} of {found['requested']:,} items. "
            "To go on, use --resume with a larger --budget.",
            "warning",
        )
    for route, why in found["left_out"].items():
        yield Paragraph(f"Route {route} is left out: {why}.", "warning")
    if not found["routes"]:
        if not found["stopped"]:
            yield Paragraph(
                "It needs two routes that can be forced. Declare them with --auto-route and "
                "--escalation-route."
            )
        return
    for route, arm in found["routes"].items():
        if arm["errors"]:
            failed = f"{arm['errors']:,} of {count(found['n'], 'call')} failed on route {route}"
            yield Paragraph(f"{failed}; each counts as wrong.", "warning")
    reference, spent = found["reference"], found["spent_usd"]
    yield Paragraph(
        f"{count(found['n'], 'item')}, drawn at random, also went down the routes that they did "
        f"not take, for {'an unknown sum' if spent is None else dollars(spent)}. "
        + _threshold(found)
    )
    arms = {f"always {route}": arm for route, arm in found["routes"].items()}
    arms["your routing"] = found["pipeline"]
    header = ["Policy", "Accuracy", "Cost an item", f"Points over {reference}", "Per extra correct"]
    yield TextTable(header, [_row(name, arm) for name, arm in arms.items()])
    if charts:
        from satisfice.render.charts import intervals

        rows = [
            (
                name,
                arm["accuracy_gain"],
                arm["accuracy_gain_ci95"],
                None,
                points(arm["accuracy_gain"]),
            )
            for name, arm in arms.items()
            if "accuracy_gain" in arm
        ]
        caption = f"Accuracy over always {reference} in percentage points, with paired intervals."
        yield Figure(intervals(caption, rows, points), caption)
    yield Facts([*_escalations(found), ("Best route each time", ranged(found, "oracle_accuracy"))])


def _row(name: str, arm: Figures) -> list[str]:
    gain = arm.get("accuracy_gain")
    absent = "" if gain is None else "buys none" if gain <= 0 else "unknown"
    return [
        name,
        ranged(arm, "accuracy"),
        dollars(arm["mean_cost_usd"]),
        ranged(arm, "accuracy_gain", points, ""),
        ranged(arm, "cost_per_extra_correct_usd", dollars, absent),
    ]


def _escalations(found: Figures) -> list[tuple[str, str]]:
    if found["wasted_escalations"] is None:
        return [("Wasted and missed escalations", "declare an automatic and an escalation route")]
    return [
        (
            f"{kind.capitalize()} escalations",
            f"{found[f'{kind}_escalations']:,} of {found[among]:,} {meaning}: "
            + ranged(found, f"{kind}_escalation_rate", absent="none to judge"),
        )
        for kind, among, meaning in (
            ("wasted", "n_escalated", "escalated were right without it"),
            ("missed", "n_automatic", "kept were wrong, and right once escalated"),
        )
    ]


def _threshold(found: Figures) -> str:
    threshold, reference = found["threshold"], found["reference"]
    other = threshold["route"]
    if not threshold["rescued_rate"]:
        most = percent(threshold["rescued_rate_ci95"][1])
        return (
            f"No threshold could help on this sample: {other} was never right where {reference} "
            f"was wrong (it may be on up to {most} of items)."
        )
    room = f"{other} is right where {reference} is wrong on {ranged(threshold, 'rescued_rate')}"
    if threshold["edge_over_random"] is None:
        return f"A threshold has room to help: {room}. Return a score to see if yours finds them."
    edge = ranged(threshold, "edge_over_random", points)
    opening = {
        True: "A threshold can help",
        False: "No threshold on this score helps",
        None: "It is unclear whether a threshold helps",
    }[threshold["could_help"]]
    return f"{opening}: {room}, and the score's edge over random escalation is {edge} points."
