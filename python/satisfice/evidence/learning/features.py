"""Turns what is known of a case into numbers, the same way for learning and for deciding."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from satisfice.evidence.observation import OK, UNQUERIED, Observation
from satisfice.inputs.tables.numbers import read_infinity
from satisfice.inputs.tables.spelling import category_key, is_missing, may_be_category, value_key

STAKE = "(stake)"
RECORDS = "(records)"
MAX_DEPTH = 6
MAX_ITEMS = 100
"""Of a longer list or run of records, only the first are read."""

_SCALARS = frozenset((str, int, float, bool, type(None)))
_WORD = re.compile(r"\w+")
_TRUTHS = (("true", "1", "yes", "y"), ("false", "0", "no", "n"))
"""A live system may send a boolean for what the past cases spelt in any of these ways."""
_LARGEST = 1e100


@dataclass(frozen=True, slots=True)
class Feature:
    """A measure, unless it has `categories` or asks whether a text has a `word`."""

    name: str
    source: str | None = None
    """None for what is known from the start."""
    categories: tuple[str, ...] | None = None
    """Any other value counts as one more category."""
    word: str | None = None
    least: float | None = None
    """The least value seen, if all were whole numbers."""
    gaps: bool = False
    """Whether it was ever missing."""
    _codes: dict[str, float] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        codes = {value_key(text): float(code) for code, text in enumerate(self.categories or ())}
        for key, code in list(codes.items()):
            codes.setdefault(category_key(key), code)
            for spellings in _TRUTHS:
                for spelling in spellings[:2] if key in spellings else ():
                    codes.setdefault(spelling, code)
        object.__setattr__(self, "_codes", codes)

    def read(self, cell: Any) -> float:
        if self.categories is None and self.word is None:
            if type(cell) is float and -_LARGEST < cell < _LARGEST:
                return cell
            return as_number(cell)
        if (key := None if cell is None else key_of(cell, keep_na=True)) is None:
            return math.nan
        if (code := self._codes.get(key)) is not None:
            return code
        if is_missing(key):
            return math.nan
        if self.word is not None:
            return float(self.word in words_of(key))
        return self._codes.get(_bare(key), float(len(self.categories or ())))


@dataclass(frozen=True, slots=True)
class Schema:
    features: tuple[Feature, ...]
    sources: tuple[str, ...]
    """A set of them is an integer, with a bit for each in this order."""
    _parts: dict[str | None, list[tuple[int, Feature]]] = field(
        init=False, repr=False, compare=False
    )
    bits: dict[str, int] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        parts: dict[str | None, list[tuple[int, Feature]]] = {}
        for index, feature in enumerate(self.features):
            parts.setdefault(feature.source, []).append((index, feature))
        object.__setattr__(self, "_parts", parts)
        object.__setattr__(self, "bits", {name: 1 << n for n, name in enumerate(self.sources)})

    def read(self, obs: Observation) -> tuple[list[float], int]:
        """Each feature's value, and the sources that they speak for."""
        values, owned, parts = [math.nan] * len(self.features), 0, self._parts
        if known := parts.get(None):
            cells = known_cells(obs.initial_facts, obs.stake)
            for index, feature in known:
                values[index] = feature.read(cells.get(feature.name))
        payloads = obs.payloads()
        for source, status in obs.source_status.items():
            if status == UNQUERIED or not (features := parts.get(source)):
                continue
            # Silence from a source that has always answered tells nothing about the label.
            if status == OK or any(feature.gaps for _, feature in features):
                owned |= self.bits[source]
                cells = cells_of(payloads.get(source, ()))
                for index, feature in features:
                    values[index] = feature.read(cells.get(feature.name))
        return values, owned

    def names(self, sources: int) -> list[str]:
        return [name for name, bit in self.bits.items() if sources & bit]


def known_cells(facts: dict[str, Any], stake: float) -> Mapping[str, Any]:
    return {**cells_of([facts]), STAKE: stake}


def cells_of(payloads: Sequence[dict[str, Any]]) -> Mapping[str, Any]:
    """A source's records as one flat row. Where they differ, the row says how."""
    if len(payloads) == 1 and _SCALARS.issuperset(map(type, payloads[0].values())):
        return payloads[0]
    found: dict[str, list[Any]] = {}
    for payload in payloads[:MAX_ITEMS]:
        _gather(payload, "", found, 0)
    cells: dict[str, Any] = {RECORDS: len(payloads)} if len(payloads) > 1 else {}
    for name, values in found.items():
        cells[name] = values[0]
        if len(values) == 1:
            continue
        if all(type(value) in (int, float) for value in values):
            cells[f"{name} (lowest)"], cells[f"{name} (highest)"] = min(values), max(values)
        elif len(texts := sorted({text_of(value) for value in values})) > 1:
            cells[name] = " & ".join(texts)
    return cells


def _gather(value: Any, path: str, found: dict[str, list[Any]], depth: int) -> None:
    if isinstance(value, Mapping):
        for key, inner in value.items() if depth < MAX_DEPTH else ():
            _gather(inner, f"{path}.{key}" if path else str(key), found, depth + 1)
    elif isinstance(value, list | tuple):
        found.setdefault(f"{path} (count)", []).append(len(value))
        for inner in value[:MAX_ITEMS] if depth < MAX_DEPTH else ():
            _gather(inner, path, found, depth + 1)
    elif value is not None:
        found.setdefault(path, []).append(value)


def as_number(cell: Any) -> float:
    """NaN unless it is a number, or text that spells one. Infinity is beyond all others."""
    try:
        number = math.nan if cell is None else float(cell)
    except (TypeError, ValueError, OverflowError):
        number = (isinstance(cell, str) and read_infinity(cell.strip())) or math.nan
    return number if math.isnan(number) else min(max(number, -_LARGEST), _LARGEST)


def text_of(cell: Any) -> str:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def key_of(cell: Any, keep_na: bool = False) -> str | None:
    """Equal for cells that mean the same category; None for one that means nothing."""
    return _key(cell if type(cell) is str else text_of(cell), keep_na)


@lru_cache(maxsize=4096)
def _key(text: str, keep_na: bool) -> str | None:
    key = value_key(text[:2000])
    return None if is_missing(key) and not (keep_na and may_be_category(key)) else key


_bare = lru_cache(maxsize=4096)(category_key)


@lru_cache(maxsize=64)
def words_of(key: str) -> frozenset[str]:
    return frozenset(_WORD.findall(key))
