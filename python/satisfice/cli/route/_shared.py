"""What the routing commands have in common."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from satisfice.cli._shared import warn
from satisfice.inputs.errors import InputError

if TYPE_CHECKING:
    from satisfice.report.document import Document


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


TolerancesOption = Annotated[str | None, option("FILE", "JSON: how far each figure may slip.")]
RunsDirOption = Annotated[str | None, option("DIR", "Where runs are kept; by default runs.")]


def prepare_page(path: str | None) -> None:
    """Refuses now a page that could not be written after the work is done."""
    from satisfice.engine.run import require_writable

    if path is not None:
        if Path(path).is_dir():
            raise InputError(f"--html {path} is a folder. Name a file.")
        require_writable(Path(path).parent)


def write_page(path: str | None, document: Callable[[], Document]) -> None:
    if path is not None:
        from satisfice.report.page import write_html

        write_html(document(), path)
        warn(f"Wrote {path}.")
