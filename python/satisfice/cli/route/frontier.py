"""`satisfice route frontier`."""

from __future__ import annotations

from typing import Annotated

import typer

from satisfice.cli._files import write_page
from satisfice.cli._shared import HtmlOption, JsonFlag, show, show_json
from satisfice.cli.route._shared import option


def command(
    table: Annotated[str, typer.Argument(help="Recorded outcomes, one item a row.")],
    cheap: Annotated[str, option("COLUMN", "Whether the cheap model was right.", "--cheap")],
    strong: Annotated[str, option("COLUMN", "Whether the strong model was right.", "--strong")],
    score: Annotated[str | None, option("COLUMN", "The router's score; higher escalates.")] = None,
    cheap_cost: Annotated[float | None, option("X", "The cost of a cheap call.")] = None,
    strong_cost: Annotated[float | None, option("Y", "The cost of an escalated item.")] = None,
    penalty: Annotated[float | None, option("P", "The cost of a wrong answer.")] = None,
    cluster: Annotated[str | None, option("COLUMN", "Groups items that go together.")] = None,
    html: HtmlOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Find the best that routing could do, and the cheapest threshold, from recorded outcomes."""
    from satisfice.render.terminal import to_text
    from satisfice.routing.analysis.cost_frontier import frontier
    from satisfice.routing.reports.cost_frontier import frontier_document

    found = frontier(
        table,
        cheap=cheap,
        strong=strong,
        score=score,
        cheap_cost=cheap_cost,
        strong_cost=strong_cost,
        penalty=penalty,
        cluster=cluster,
    )
    if as_json:
        show_json(found)
    else:
        show(to_text(frontier_document(found)))
    write_page(html, lambda: frontier_document(found, charts=True))
