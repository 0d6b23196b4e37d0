"""Finds a rare value that is probably a common one, mistyped."""

from __future__ import annotations

import re
from collections.abc import Mapping

from satisfice.inputs.tables.spelling import value_key

_COMMON, _RARE = 60, 2000
"""How many values of each kind are compared."""
_TIMES_AS_COMMON = 10
_SHORTEST = 4
"""Shorter codes, such as USD and AUD, are one letter apart by design."""
_MARKS = re.compile(r"[\W_]+")
_DIGITS_AND_GRADES = re.compile(r"\d+|[-+#<>=]+$|^[-+<>=]+")


def likely_slips(counts: Mapping[str, int]) -> list[tuple[str, str]]:
    """Pairs of a rare value and the common one that it nearly spells."""
    ranked = sorted(counts, key=lambda text: (-counts[text], text))
    common = [(text, *_parts(text)) for text in ranked[:_COMMON]]
    found = []
    for rare in ranked[-_RARE:]:
        letters, figures = _parts(rare)
        for text, its_letters, its_figures in common:
            if counts[text] < _TIMES_AS_COMMON * counts[rare]:
                break
            if figures == its_figures and _nearly(letters, its_letters):
                found.append((rare, text))
                break
    return found


def _parts(text: str) -> tuple[str, list[str]]:
    """The letters, which may slip, and what tells `A41` from `A410` and `BBB` from `BBB-`."""
    key = value_key(text[:200])
    return _MARKS.sub("", key), _DIGITS_AND_GRADES.findall(key)


def _nearly(typed: str, meant: str) -> bool:
    """Equal, or apart by one letter that is added, dropped, changed or swapped with the next."""
    if typed == meant:
        return bool(typed)
    if len(meant) < _SHORTEST or abs(len(typed) - len(meant)) > 1:
        return False
    at = next((i for i, (a, b) in enumerate(zip(typed, meant, strict=False)) if a != b), None)
    if at is None:
        return True
    a, b = typed[at:], meant[at:]
    return a[1:] in (b, b[1:]) or a == b[1:] or a[1::-1] + a[2:] == b
