"""Dates in text, at the precision they were written with, and whether two of them agree.

dateutil was rejected: it fills in missing parts, and guesses at 03/04/2024.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from satisfice.claims.matching.quantities import ORDINALS

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_NAMES.split(), 1)
    for spelling in (name, name[:3])
} | {"sept": 9}
_TENS = ("thirties", "forties", "fifties", "sixties", "seventies", "eighties", "nineties")
_DECADES = {word: 1930 + 10 * place for place, word in enumerate(_TENS)}
DATE_STARTS = frozenset({*_MONTHS, *ORDINALS, *_DECADES})

_MONTH = rf"(?P<month>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})(?![a-z])"
_DAY = rf"(?P<day>[0-3]?\d(?!\d)|{'|'.join(ORDINALS)})(?:st|nd|rd|th)?(?![a-z]|[.,:]\d\d?\d?\b)"
_YEAR = r"(?P<year>[12]\d{3})(?![a-z\d]|[.,]\d)"
_THEN_YEAR = rf"(?:\.?(?: ?, ?| of |[ /-]){_YEAR})"
_TIME = r"(?:t\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:?\d\d)?)?"
_FROM_NUMBER = [
    re.compile(rf"(?P<year>\d{{4}})([/.-])(?P<month>\d\d?)\2(?P<day>\d\d?)(?!\d){_TIME}"),
    re.compile(r"(?P<year>\d{4}) ?[年년] ?(?:(?P<month>\d\d?)[月월] ?(?:(?P<day>\d\d?)[日일])?)?"),
    re.compile(rf"{_DAY}(?: of |\.? |[/-])?{_MONTH}{_THEN_YEAR}?"),
]
_FROM_MONTH = [
    re.compile(rf"{_MONTH}\.? (?:the )?{_DAY}{_THEN_YEAR}?"),
    re.compile(rf"{_MONTH}{_THEN_YEAR}?"),
]
_ALL_DIGITS = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4})(?!\d)")
_DECADE = re.compile(r"([12]\d\d0) ?'?s\b")
_SPELLED_DECADE = re.compile(r"(?<=the )([a-z]+ties)\b")
_CENTURY = re.compile(r"([12]\d)(?:st|th) century(?! b\.?c)")
_LONE_YEAR = re.compile(
    rf"{_YEAR}(?! ?[%°–-] ?\d| ?[%°]| (?!(?:was|is|has|as|its|his|this)\b)[a-z]+s\b| people| b\.?c)"
)
_BEFORE_A_DATE = re.compile(
    r"\b(?:in|on|since|until|till|before|after|during|from|by|of|for|born|died|early|late|mid"
    r"|last|next|year|between|\d{4} (?:to|and|or)|\d{4} ?,)[ -]$"
)

_Day = tuple[int | None, int | None, int | None]


@dataclass(slots=True)
class Date:
    """Each reading is (year, month, day), with None for a part left out. 03/04/2024 has two."""

    readings: tuple[_Day, ...]
    years: int = 1

    @property
    def is_day(self) -> bool:
        return None not in self.readings[0]


def read_date(text: str, start: int, capital: bool) -> tuple[Date, int] | None:
    """The date at `start` of folded text, and where it ends. `capital`: its first letter was."""
    if (found := _SPELLED_DECADE.match(text, start)) and found[1] in _DECADES:
        return Date(((_DECADES[found[1]], None, None),), years=10), found.end()
    for pattern in _FROM_NUMBER if text[start].isdigit() else (*_FROM_MONTH, _FROM_NUMBER[2]):
        if not (found := pattern.match(text, start)):
            continue
        parts = found.groupdict()
        year, month, day = (_number(parts.get(name)) for name in ("year", "month", "day"))
        if year is None and day is None and not (capital and _follows_cue(text, start)):
            return None  # "may" and "march" are verbs, and April is a name
        if year is None and parts["month"] == "may" and text.startswith(" be", found.end()):
            return None
        if (month or 1) <= 12 and (day or 1) <= 31:
            return Date(((year, month, day),)), found.end()
    if found := _ALL_DIGITS.match(text, start):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        orders = sorted({(first, second), (second, first)})
        readings = tuple((year, month, day) for month, day in orders if month <= 12 and day <= 31)
        return (Date(readings), found.end()) if readings else None
    if found := _CENTURY.match(text, start):
        return Date(((100 * int(found[1]) - 99, None, None),), years=99), found.end()
    if found := _DECADE.match(text, start):
        return Date(((int(found[1]), None, None),), years=10), found.end()
    if (found := _LONE_YEAR.match(text, start)) and _follows_cue(text, start):
        return Date(((int(found["year"]), None, None),)), found.end()
    return None


def _follows_cue(text: str, start: int) -> bool:
    return _BEFORE_A_DATE.search(text, max(0, start - 10), start) is not None


def _number(part: str | None) -> int | None:
    return None if part is None else _MONTHS.get(part) or ORDINALS.get(part) or int(part)


def dates_agree(claimed: Date, stated: Date) -> bool | None:
    """True if the stated date lies in the claimed one, False if it cannot, else None."""
    if len(claimed.readings) > 1 and claimed == stated:
        return None  # the caller, who has the spellings, can tell 03/04 from 04/03
    answers = {
        _agree(mine, claimed.years, theirs, stated.years)
        for mine in claimed.readings
        for theirs in stated.readings
    }
    return answers.pop() if len(answers) == 1 else None


def _agree(mine: _Day, my_years: int, theirs: _Day, their_years: int) -> bool | None:
    if mine[0] and theirs[0] and not -their_years < theirs[0] - mine[0] < my_years:
        return False
    if any(a and b and a != b for a, b in zip(mine[1:], theirs[1:], strict=True)):
        return False
    less_exact = any(a and not b for a, b in zip(mine, theirs, strict=True))
    return None if less_exact or (mine[0] and their_years > my_years) else True
