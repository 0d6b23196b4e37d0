"""Turns what is known of a case into numbers, the same way for learning and for deciding."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from satisfice.domains.cases.cells import LARGEST, as_number, cells_of, known_cells, text_of
from satisfice.domains.observation import OK, UNQUERIED, Observation
from satisfice.inputs.tables.spelling import category_key, is_missing, may_be_category, value_key
from satisfice.ledger.cost_model import CostModel

_WORD = re.compile(r"\w+")
_TRUTHS = (("true", "1", "yes", "y"), ("false", "0", "no", "n"))
"""A live system may send a boolean for what the past cases spelt in any of these ways."""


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

    @property
    def spellings(self) -> list[str]:
        """Every key that stands for one of its categories."""
        return list(self._codes)

    def read(self, cell: Any) -> float:
        if self.categories is None and self.word is None:
            if type(cell) is float and -LARGEST < cell < LARGEST:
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

    def groups(self, cost_model: CostModel) -> list[tuple[int, float]]:
        """Each group's sources, and its fee."""
        return [
            (sum(bit for s, bit in self.bits.items() if cost_model.group_of.get(s) == group), fee)
            for group, fee in cost_model.fees.items()
        ]

    def names(self, sources: int) -> list[str]:
        return [name for name, bit in self.bits.items() if sources & bit]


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
