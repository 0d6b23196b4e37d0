"""`satisfice overview`."""

from __future__ import annotations

from typing import Annotated

import typer

from satisfice.cli._shared import ConfigOption, DomainOption, JsonFlag, show, show_json
from satisfice.overview import overview, to_text


def command(
    domain: DomainOption = None,
    problems: Annotated[int, typer.Option(metavar="N", help="How many failures to show.")] = 5,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Show the domain, its prices and penalties, the data, and the saved results."""
    summary = overview(config, domain, problems=problems)
    show_json(summary) if as_json else show(to_text(summary))
