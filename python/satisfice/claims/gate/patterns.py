"""Tests text against a regular expression in linear time, whatever the text.

Python's `re` backtracks, and tries each branch of a large pattern at every character. pydantic
checks a string's `pattern` with Rust's regex crate, which does neither, and which has a wheel
wherever Satisfice installs.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Annotated

# With Unicode word boundaries the crate leaves its fast path at the first accented letter.
_ASCII = {
    r"\b": r"(?-u:\b)",
    r"\w": "[0-9A-Za-z_]",
    r"\d": "[0-9]",
    r"\s": r"[ \t\n\v\f\r]",
    r"\S": r"[^ \t\n\v\f\r]",
}


@cache
def searcher(pattern: str) -> Callable[[str], bool]:
    """Says whether a text holds a match, as `re.ASCII | re.MULTILINE` would. No look-around."""
    from pydantic import StringConstraints, TypeAdapter

    in_ascii = re.sub(r"\\.", lambda escape: _ASCII.get(escape[0], escape[0]), pattern)
    matching = Annotated[str, StringConstraints(pattern=f"(?m){in_ascii}")]
    return TypeAdapter[str](matching).validator.isinstance_python
