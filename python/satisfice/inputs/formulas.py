"""Keeps text that a spreadsheet would run as a formula as text in CSV."""

from __future__ import annotations

import re

# Text that already starts with apostrophes gains one more, which makes `unguard` exact.
_RISKY = re.compile(r"'*(?: *[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def guard(text: str) -> str:
    """`text`, behind an apostrophe if it could start a formula. Not for cells that are numbers."""
    return "'" + text if _RISKY.match(text) else text


def may_be_guarded(texts: list[str]) -> bool:
    """A quick look at a whole column."""
    return "'" in "".join(texts)


def unguard(text: str) -> str:
    """The exact inverse of `guard`."""
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text
