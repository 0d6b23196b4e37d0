"""When two spellings mean the same column, label or category."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

_WHOLE = re.compile(r"(0|-?[1-9][0-9]*)(?:[.,]0{1,2})?")
_WORDS_FOR_MISSING = frozenset({"na", "n/a", "nan", "null"})
_YES = frozenset({"yes", "y", "true", "t", "1", "x"})
_NO = frozenset({"no", "n", "false", "f", "0"})
MISSING = _WORDS_FOR_MISSING.union(
    {"", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
_UNSEEN = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
QUOTES = " \"'`\u2018\u2019\u201c\u201d\u201e"
STOPS = ".,;:"


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def may_be_category(text: str) -> bool:
    """Whether a word for "missing" may be a value too, as NA is North America."""
    return text.lower() in _WORDS_FOR_MISSING


def yes_or_no(text: str) -> bool | None:
    """None if it is neither. An empty cell is no."""
    key = value_key(text)
    return True if key in _YES else False if key in _NO or is_missing(key) else None


def whole(text: str) -> str | None:
    """`3` for `3`, `3.0` or `3,00`. None for anything else, such as the code `03`."""
    match = _WHOLE.fullmatch(text)
    return match[1] if match else None


def value_key(text: str) -> str:
    """Equal for values that differ only in letter case, spacing, or a whole number's `.0`."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return whole(folded) or folded


def category_key(text: str) -> str:
    """As `value_key`, and `denied.` or `"denied"` equals `denied`. `A+` and `A` stay apart."""
    key = value_key(text.translate(_UNSEEN))
    bare = key.lstrip(QUOTES).rstrip(QUOTES + STOPS)
    # After a digit, a quote is feet or inches.
    return bare if bare[-1:].isalpha() else whole(key.removesuffix(".")) or key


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
