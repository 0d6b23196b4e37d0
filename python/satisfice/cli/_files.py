"""The files that commands write."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from satisfice.cli._shared import warn
from satisfice.inputs.folders import require_files as require_files
from satisfice.inputs.folders import save_text

if TYPE_CHECKING:
    from satisfice.render.document import Document


def write_page(name: str | None, document: Callable[[], Document]) -> None:
    if name is not None:
        from satisfice.render.page import to_html

        write_text(name, to_html(document()))


def write_text(name: str, text: str) -> None:
    save_text(name, text)
    warn(f"Wrote {name}")
