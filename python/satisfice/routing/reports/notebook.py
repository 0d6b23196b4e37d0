"""Results are plain dicts that also show themselves in a notebook."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from satisfice.render.document import Document


class Shown(dict[str, Any]):
    def __init__(self, content: Mapping[str, Any], lay_out: Callable[..., Document]) -> None:
        super().__init__(content)
        self._lay_out = lay_out

    def _repr_html_(self) -> str:
        from satisfice.render.page import to_fragment

        return to_fragment(self._lay_out(self, charts=True))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook saves this beside the page, and would otherwise save every item."""
        from satisfice.render.terminal import to_text

        printer.text(to_text(self._lay_out(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        """So that a pickle or a copy does not depend on this class."""
        return dict, (dict(self),)
