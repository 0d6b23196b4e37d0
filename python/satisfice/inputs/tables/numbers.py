"""Numbers as people write them: `1,234.5`, `1.234,5`, `1 234,5`, `$12`, `12 kg`, `5%`."""

from __future__ import annotations

import math
import re
import sys
import unicodedata
from typing import NamedTuple

from satisfice.inputs.tables.units import CODES, SIGNS

POINT, COMMA = ".", ","

_WRITTEN = re.compile(
    rf"(?P<sign>[-+]?)(?P<before>[A-Z]{{0,2}}[{SIGNS}] ?|(?:{CODES.replace(' ', '|')}) )?"
    r"(?P<late_sign>-?)(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<power>[eE][-+]?[0-9]+)?"
    rf"(?P<after> ?[%{SIGNS}]| [^\W\d_]{{1,3}})?"
)
_FORMS = {
    POINT: re.compile(
        r"(?:[0-9]*|[1-9][0-9]{0,2}([,' ])[0-9]{3}(?:\1[0-9]{3})*"
        r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]*)?"  # India groups by two.
    ),
    COMMA: re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}([.' ])[0-9]{3}(?:\1[0-9]{3})*)(?:,[0-9]+)?"),
}
_SAID_TWICE = {"$ USD", "US$ USD", "$ CAD", "$ AUD", "$ NZD", "€ EUR", "£ GBP", "¥ JPY"}
_SCALED = re.compile(
    rf"[-+]?[{SIGNS}]? ?[0-9][0-9.,]* ?(k|mm?|mn|bn?|mio\.?|thousand|[mb]illion) ?[{SIGNS}]?",
    re.IGNORECASE,
)
_LOOK_ALIKES = str.maketrans({"\u2212": "-", "\u2019": "'"})
_MAX_CHARACTERS = 400
_INFINITY = re.compile(r"(?:\+|([-\u2212]))? ?(?:\.?inf|infinity|∞|1\.#inf0*) ?%?", re.IGNORECASE)


class Written(NamedTuple):
    """A number's value under each decimal mark, or None where its spelling rules that out."""

    by_point: float | None
    by_comma: float | None
    unit: str
    """All that stands around the digits. Only `%` has been applied to the values."""

    @property
    def shows(self) -> str | None:
        """The decimal mark that this spelling proves."""
        return COMMA if self.by_point is None else POINT if self.by_comma is None else None

    @property
    def is_ambiguous(self) -> bool:
        return self.shows is None and self.by_point != self.by_comma

    def value(self, mark: str | None) -> float | None:
        return self.by_comma if (mark or self.shows) == COMMA else self.by_point


def read_infinity(text: str) -> float | None:
    """For `inf` and its kin, the largest float: JSON, and so a trace, has no infinity."""
    match = _INFINITY.fullmatch(text)
    return None if match is None else -sys.float_info.max if match[1] else sys.float_info.max


def is_scaled(text: str) -> bool:
    """Whether it is like `1.2k`: surely a number, though not surely which."""
    return len(text) <= _MAX_CHARACTERS and _SCALED.fullmatch(text) is not None


def read_number(text: str) -> Written | None:
    """None unless `text` is a finite number."""
    if len(text) > _MAX_CHARACTERS:
        return None
    if not text.isascii():
        if any(unicodedata.category(character) == "No" for character in text):
            return None  # Normalised, 10² would be 102.
        text = unicodedata.normalize("NFKC", text).translate(_LOOK_ALIKES)
    if text.startswith("(") and text.endswith(")"):  # An accountant's minus.
        text = "-" + text[1:-1]
    match = _WRITTEN.fullmatch(text)
    if not match or (match["sign"] and match["late_sign"]):
        return None
    unit = " ".join(part.strip() for part in (match["before"], match["after"]) if part)
    if unit in _SAID_TWICE:
        unit = unit.split()[1]

    def value(mark: str) -> float | None:
        if not _FORMS[mark].fullmatch(match["digits"]):
            return None
        if match["power"] and match["digits"].count(COMMA if mark == POINT else POINT):
            return None
        digits = re.sub(rf"[^0-9{mark}]", "", match["digits"]).replace(COMMA, POINT)
        number = float(match["sign"] + match["late_sign"] + digits + (match["power"] or ""))
        if not math.isfinite(number):
            return None
        return float(f"{number / 100:.15g}") if unit == "%" else number

    written = Written(value(POINT), value(COMMA), unit)
    return None if written.by_point is None and written.by_comma is None else written
