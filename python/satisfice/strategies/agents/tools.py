"""A source as a plain function, which any agent framework can take as a tool."""

from __future__ import annotations

import json
from collections.abc import Callable

from satisfice.domains.domain import Source
from satisfice.domains.observation import Evidence


def as_tool(source: Source, buy: Callable[[str], list[Evidence]]) -> Callable[[], str]:
    def tool() -> str:
        payloads = [record.payload for record in buy(source.id)]
        text = json.dumps(payloads, ensure_ascii=False, default=str, skipkeys=True)
        return text.encode(errors="backslashreplace").decode()  # No SDK can send half a character.

    tool.__name__ = tool.__qualname__ = source.id
    tool.__doc__ = source.description or f"Checks {source.id}."  # Some frameworks require one.
    return tool
