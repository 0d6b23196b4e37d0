"""Makes any text harmless to show, and measures it in terminal columns."""

from __future__ import annotations

import re
from unicodedata import category, east_asian_width

# Controls, marks that reorder or break lines, lone surrogates, and what XML forbids.
_HARMFUL = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def harmless(text: str) -> str:
    """One line, with each character that could act on a screen written as its escape."""
    return _HARMFUL.sub(lambda found: ascii(found[0])[1:-1], text)


def width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_columns, text))


def shorten(text: str, columns: int) -> str:
    return text if width(text) <= columns else text[: _fitting(text, columns - 3)] + "..."


def shorten_name(name: str, columns: int) -> str:
    """Keeps the end too, which is where the names of one strategy's models differ."""
    if width(name) <= columns:
        return name
    end = name[-_fitting(name[: -4 * columns : -1], (columns - 2) // 2) :]
    return shorten(name, columns - width(end)) + end


def wrap(text: str, columns: int) -> list[str]:
    """Breaks at spaces, and inside a word only where it is longer than a line."""
    lines: list[str] = []
    start = 0
    while True:
        # No line holds more than this, so long text is not measured again and again.
        rest = text[start : start + 4 * columns + 1]
        end = _fitting(rest, columns)
        if start + end == len(text):
            return [*lines, rest]
        space = rest.rfind(" ", 1, end + 1)
        lines.append(rest[:space] if space > 0 else rest[:end])
        start += space + 1 if space > 0 else end


def _fitting(text: str, columns: int) -> int:
    """How many of the first characters fit; one at least, where there is one."""
    used = 0
    for index, character in enumerate(text):
        used += _columns(character)
        if used > columns:
            return max(index, 1)
    return len(text)


def _columns(character: str) -> int:
    if character.isascii():
        return 1
    if category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if east_asian_width(character) in ("W", "F") else 1
