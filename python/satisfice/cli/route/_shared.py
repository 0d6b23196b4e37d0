"""What the routing commands have in common."""

from __future__ import annotations

from typing import Annotated, Any

import typer


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


TolerancesOption = Annotated[str | None, option("FILE", "JSON: how far each figure may slip.")]
RunsDirOption = Annotated[str | None, option("DIR", "Where runs are kept; by default runs.")]
