"""When two spellings mean the same column, label or category."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

_WHOLE = re.compile(r"(0|-?[1-9][0-9]*)(?:[.,]0{1,2})?")
_MISSING = frozenset(
    {"", "?", "na", "n/a", "nan", "null"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING


def whole(text: str) -> str | None:
    """`3` for `3`, `3.0` or `3,00`. None for anything else, such as the code `03`."""
    match = _WHOLE.fullmatch(text)
    return match[1] if match else None


def value_key(text: str) -> str:
    """Equal for values that differ only in letter case, spacing, or a whole number's `.0`."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return whole(folded) or folded


def name_key(text: str) -> str:
    """As `value_key`, and `Case ID` equals `case_id`."""
    return value_key(text.replace("_", " ").replace("\ufeff", ""))


class Vocabulary:
    """Finds the known value that a cell means. An exact match wins; a doubtful one is no match."""

    def __init__(self, known: Iterable[str]) -> None:
        self._exact = set(known)
        self._by_key: dict[str, str | None] = {}
        for value in self._exact:
            key = value_key(value)
            self._by_key[key] = None if key in self._by_key else value

    def find(self, text: str) -> str | None:
        return text if text in self._exact else self._by_key.get(value_key(text))
