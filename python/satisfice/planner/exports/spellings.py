"""How the table reader takes a column's cells, as lists that need no library to apply."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from satisfice.domains.cases.cells import LARGEST
from satisfice.inputs.tables.numbers import read_infinity, read_number
from satisfice.inputs.tables.spelling import MISSING, QUOTES, STOPS, category_key, whole
from satisfice.strategies.makers.features import Feature

Replacements = list[tuple[str, str]]

OTHER = ""
"""Stands for every category that the plan does not ask about."""
SPACES = " \t\n\r"
NO_BREAK = "\u00a0"
PLAIN = "0123456789.eE+-"
_SECOND_FORMS = "ßς"
"""Small letters that are not what their capitals turn back into."""
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_AROUND_DIGITS = re.compile(r"[^\d.,+\-()%\s\u2212]+")


@dataclass(frozen=True, slots=True)
class Categories:
    """After `folded`, a cell is looked up in `exact`, and then, without its quotes, in `bare`."""

    replacements: Replacements
    exact: dict[str, str | None]
    """None is missing."""
    bare: dict[str, str]

    def folded(self, text: str) -> str:
        """Only as much as every database can do."""
        for old, new in [(NO_BREAK, " "), *self.replacements]:
            text = text.replace(old, new)
        return re.sub(f"[{SPACES}]+", " ", text.encode().lower().decode()).strip(" ")

    def read(self, text: str) -> str | None:
        key = self.folded(text)
        return self.exact.get(key, self.bare.get(key.lstrip(QUOTES).rstrip(QUOTES + STOPS), OTHER))


@dataclass(frozen=True, slots=True)
class Numbers:
    """`replacements` make a plain number of a cell that is none. If they fail, it is missing."""

    replacements: Replacements
    named: dict[str, float]
    is_flag: bool
    """Whether it holds only 0 and 1, so that a database may keep it as booleans."""
    is_doubtful: bool
    """Whether some cell looks like a plain number and means another, as `1.500` can."""


def categories(feature: Feature, asked: Collection[int], seen: Collection[str]) -> Categories:
    """`seen` are the column's cells in the past cases."""
    names = dict(enumerate(feature.categories or ()))

    def meaning(text: str) -> str | None:
        code = feature.read(text)
        return None if code != code else names[int(code)] if code in asked else OTHER

    keys = [key for key in feature.spellings if meaning(key)]
    words = [key for key in keys if key[-1].isalpha() and category_key(key) == key]
    found = Categories(_foldings(keys, seen), {}, {key: meaning(key) or OTHER for key in words})
    endings = (".0", ".00", ",0", ",00", ".")
    numbers = [key + ending for key in keys if whole(key) for ending in endings]
    for text in [*sorted(MISSING), *feature.spellings, *numbers, *sorted(seen)]:
        # A database that trims by bytes would cut a letter in two.
        if found.read(text) != (meant := meaning(text)) or (meant and not text.isascii()):
            found.exact.setdefault(found.folded(text), meant)
    for key in filter(_DAY.fullmatch, keys):
        if not meaning(midnight := f"{key} 00:00:00") and midnight not in seen:
            found.exact[midnight] = meaning(key)
    return found


def numbers(seen: Collection[str], values: Collection[float]) -> Numbers:
    """`values` are what the table reader made of the cells `seen`."""
    named = {
        sign + word: -LARGEST if sign == "-" else LARGEST
        for sign in ("", "+", "-")
        for word in ("inf", "infinity")
    }
    named |= {t.lower(): LARGEST * (1 if n > 0 else -1) for t in seen if (n := read_infinity(t))}
    is_flag = set(values) <= {0, 1}
    if is_flag:
        named = {"true": 1.0, "false": 0.0}
    odd = {text: read for text in seen if text.strip(PLAIN) and (read := read_number(text))}
    dotted = (read_number(text) for text in seen if text[-4:-3] == "." and not text.strip(PLAIN))
    is_doubtful = any(read and read.by_point not in values for read in dotted)
    by_comma = is_doubtful or any(read.by_point not in values for read in odd.values())
    units = {unit for text in odd for unit in _AROUND_DIGITS.findall(text)} - {"e", "E"}
    used = set().union(*odd) | ({",", "."} if by_comma else set())
    marks = [(".", ""), (",", ".")] if by_comma else [(",", "")]
    marks += [("%", "e-2"), ("(", "-"), (")", ""), ("\u2212", "-")]
    marks += [(space, "") for space in sorted(used) if space.isspace()]
    dropped = [(unit, "") for unit in sorted(units, key=lambda unit: (-len(unit), unit))]
    return Numbers(dropped + [m for m in marks if m[0] in used], named, is_flag, is_doubtful)


def _foldings(keys: Iterable[str], seen: Iterable[str]) -> Replacements:
    """What SQL's LOWER and TRIM leave undone, for the letters of these keys and cells."""
    text = " ".join(keys)
    own = {form for c in set(text) for form in (c, c.upper(), c.title()) if len(form) == 1}
    own |= {letter for letter in _SECOND_FORMS if letter.casefold() in text}
    apart = {unicodedata.normalize("NFD", letter) for letter in own if letter < "\u3400"}
    found = []
    for old in sorted(own | apart | set().union(*seen), key=lambda old: (-len(old), old)):
        new = " " if old.isspace() else unicodedata.normalize("NFKC", old).casefold()
        if new != old and old not in SPACES + NO_BREAK and (old.isspace() or not old.isascii()):
            found.append((old, new))
    return found
