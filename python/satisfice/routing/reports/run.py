"""A run as a report, for the terminal or a page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from satisfice.render.document import (
    Bullets,
    Document,
    Facts,
    Figure,
    Heading,
    Paragraph,
    Part,
    TextTable,
)
from satisfice.render.formats import count, milliseconds, percent
from satisfice.render.terminal import to_text
from satisfice.routing.reports.comparison import comparison_parts, comparison_verdict
from satisfice.routing.reports.counterfactual import counterfactual_parts
from satisfice.routing.reports.wording import Figures, dollars, ranged

MOST_ROUTES = 40
MOST_FAILURES = 200
"""In a report; the run file holds every one."""

_GATE_WORDS = {1: "The gate fails", 3: "The gate cannot be measured"}


def render_terminal(run: Figures) -> str:
    """A run's report, as plain text.

    Args:
        run: What `Harness.run` returned, or a run's summary.

    Example:
        >>> run = Harness(lambda text: Decision(text)).run([{"input": "a", "expected": "a"}])
        >>> "By route" in render_terminal(run)
        True
    """
    return to_text(run_document(run))


def run_document(run: Figures, *, charts: bool = False) -> Document:
    figures = run["aggregates"]
    parts = [*_opening(run)]
    if figures["attempted"]:
        parts += [Heading("Accuracy and cost (95% intervals)"), _overall(figures)]
        parts += [Heading("By route"), *_routes(figures["per_route"], charts)]
        parts += _stages(figures.get("stages"))
        parts += [Heading("Against the route labels"), *_labels(figures.get("routing"))]
        parts += [Heading("What the other routes would have bought")]
        if forced := figures.get("counterfactual"):
            parts += counterfactual_parts(forced, charts)
        else:
            parts.append(
                Paragraph("Let the pipeline take force_route, and add --counterfactual N.")
            )
    if block := run.get("baseline"):
        parts += [Heading("Against the baseline"), Paragraph(comparison_verdict(block))]
        parts += comparison_parts(block, charts)
    parts += _failures(run.get("items", ()) if figures["errors"] else ())
    parts += [Heading("This run"), _provenance(run["manifest"])]
    return Document("Routing evaluation", parts)


def _opening(run: Figures) -> Iterator[Part]:
    manifest, figures = run["manifest"], run["aggregates"]
    yield Paragraph(_verdict(manifest, figures), "verdict")
    if figures["errors"] and (items := run.get("items")):
        [(message, times)] = Counter(i["error"] for i in items if i["error"]).most_common(1)
        yield Paragraph(f"{count(times, 'item')} failed with: {message[:300]}", "warning")
    if manifest["status"] == "measurement_failed" and manifest.get("artifact_path"):
        again = f"To score those answers again, use --resume {manifest['run_id']}."
        yield Paragraph(again, "warning")
    if manifest["status"] == "incomplete":
        yield Paragraph(
            f"The run stopped early, as {manifest.get('stopped') or 'it was cut short'}. The items "
            "done are the first in the file, not a random sample. To go on, use --resume "
            f"{manifest.get('run_id', 'latest')} with a larger --budget.",
            "warning",
        )
    for warning in manifest.get("warnings", ()):
        yield Paragraph(f"Warning: {warning}", "warning")


def _verdict(manifest: Figures, figures: Figures) -> str:
    attempted, price = figures["attempted"], figures["economics"]["cost_per_correct_usd"]
    right = round((figures["accuracy_attempted"] or 0) * attempted)
    text = f"{right:,} of {count(attempted, 'item')} right"
    if attempted:
        text += f" ({percent(figures['accuracy_attempted'])})"
    if right:
        text += (
            ", at an unknown cost" if price is None else f", at {dollars(price)} a correct answer"
        )
    text += f"; {figures['errors']:,} failed." if figures["errors"] else "."
    if (gate := manifest.get("gate")) and gate["exit_code"]:
        return f"{_GATE_WORDS[gate['exit_code']]}: {'; '.join(gate['reasons'])}. {text}"
    if figures["measurement_errors"]:
        return f"The scorer failed on {count(figures['measurement_errors'], 'item')}. {text}"
    return text


def _overall(figures: Figures) -> Facts:
    money = figures["economics"]
    at_least = f"unknown; the known part is {dollars(money['known_cost_usd'])}"
    no_price = "no answer is correct" if money["cost_complete"] else "unknown"
    pairs = [
        ("Accuracy, failures included", ranged(figures, "accuracy_attempted")),
        ("Total cost", dollars(money["total_cost_usd"]) if money["cost_complete"] else at_least),
        ("Cost an item", ranged(money, "mean_cost_usd", dollars)),
        ("Cost per correct answer", ranged(money, "cost_per_correct_usd", dollars, no_price)),
        ("Deflection rate", ranged(money, "deflection_rate", absent="declare an --auto-route")),
    ]
    if money.get("deflection_quality") is not None:
        pairs.append(("Deflection quality", ranged(money, "deflection_quality")))
    return Facts(pairs)


def _routes(routes: Figures, charts: bool) -> Iterator[Part]:
    shown = dict(sorted(routes.items(), key=lambda pair: -pair[1]["n"])[:MOST_ROUTES])
    header = ["Route", "Items", "Share", "Accuracy", "Failed", "Cost", "An item", "p95 time"]
    rows = [
        [
            name,
            count(route["n"]),
            percent(route["share"]),
            ranged(route, "accuracy"),
            count(route["errors"]),
            dollars(route["cost_usd"]),
            dollars(route["mean_cost_usd"]),
            milliseconds(route["p95_latency_ms"]),
        ]
        for name, route in shown.items()
    ]
    yield TextTable(header, rows)
    if len(routes) > len(shown):
        yield Paragraph(f"The run file has {len(routes) - len(shown):,} smaller routes.", "note")
    if charts:
        yield from _route_charts(shown)


def _route_charts(routes: Figures) -> Iterator[Part]:
    from satisfice.render.charts import bars

    outcomes = []
    for name, route in routes.items():
        right = round(route["accuracy"] * route["n"])
        counts = [right, route["n"] - right - route["errors"], route["errors"]]
        outcomes.append((name, counts, f"{right:,} of {route['n']:,} right"))
    caption = "Items on each route, by outcome."
    yield Figure(bars(caption, ["right", "wrong", "failed"], outcomes), caption)
    if any(route["known_cost_usd"] for route in routes.values()):
        spent = [
            (
                name,
                [r["known_cost_usd"]],
                dollars(r["known_cost_usd"]) + "+" * (r["cost_usd"] is None),
            )
            for name, r in routes.items()
        ]
        caption = "Where the money went."
        yield Figure(bars(caption, ["cost"], spent), caption)


def _stages(stages: Figures | None) -> Iterator[Part]:
    if stages:
        rows = [[name, count(s["n"]), ranged(s, "accuracy")] for name, s in stages.items()]
        yield Heading("By stage, as the pipeline marked them")
        yield TextTable(["Stage", "Items", "Accuracy"], rows[:MOST_ROUTES])


def _labels(routing: Figures | None) -> Iterator[Part]:
    if not routing:
        yield Paragraph(
            "Add expected_route to golden items to see routing accuracy, lucky hits, and "
            "escalation precision and recall."
        )
        return
    cells = [count(n) for n in map(routing["grid"].get, _GRID)]
    yield TextTable(
        [count(routing["n_labelled"], "labelled item"), "Right answer", "Wrong answer"],
        [["Expected route", *cells[:2]], ["Another route", *cells[2:]]],
    )
    pairs = [
        ("Routing accuracy", ranged(routing, "routing_accuracy")),
        ("Right by another route", ranged(routing, "correct_answer_wrong_route_rate")),
    ]
    if "lucky_hit_rate_ci95" in routing:  # In routeval's files the key has another meaning.
        pairs.append(
            ("Lucky hits, of right answers", ranged(routing, "lucky_hit_rate", absent="none"))
        )
    for side in ("under", "over"):
        if routing.get(key := f"lucky_hit_{side}_escalated_rate") is not None:
            pairs.append((f"Lucky and {side}-escalated", ranged(routing, key)))
    if routing["escalation_routes"]:
        for name, absent in (("precision", "none was escalated"), ("recall", "none expects it")):
            pairs.append(
                (f"Escalation {name}", ranged(routing, f"escalation_{name}", absent=absent))
            )
    else:
        pairs.append(("Escalation precision, recall", "declare an --escalation-route"))
    yield Facts(pairs)


_GRID = [f"route_{a}_verdict_{b}" for a in ("right", "wrong") for b in ("right", "wrong")]


def _failures(items: Sequence[Figures]) -> Iterator[Part]:
    if failed := [item for item in items if item["error"] is not None]:
        lines = [
            f"{item['id'][:200]} ({item['error_stage']}): {item['error'][:300]}"
            for item in failed[:MOST_FAILURES]
        ]
        if len(failed) > len(lines):
            lines.append(f"and {len(failed) - len(lines):,} more, all in the run file")
        yield Heading(f"Failures ({len(failed):,}), each counted as wrong")
        yield Bullets(lines)


def _provenance(manifest: Figures) -> Facts:
    golden, scorer = manifest.get("golden_set"), manifest.get("scorer")
    pairs = {
        "Run": manifest.get("run_id"),
        "Started": manifest.get("started_at"),
        "Golden set": golden and f"{count(golden['n'], 'item')}, content {golden['sha256'][:12]}",
        "Scorer": scorer and scorer["id"],
        "Cost basis": manifest.get("cost_basis"),
        "Note": manifest.get("note"),
        "Run file": manifest.get("artifact_path"),
    }
    return Facts([(name, str(value)) for name, value in pairs.items() if value])
