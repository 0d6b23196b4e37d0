"""Reads the cells of one column as numbers, which must agree in decimal mark and unit."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from satisfice.inputs.errors import quote
from satisfice.inputs.formulas import may_be_guarded, unguard
from satisfice.inputs.tables import units
from satisfice.inputs.tables.cells import Chunk, Grid
from satisfice.inputs.tables.numbers import (
    COMMA,
    POINT,
    Written,
    is_scaled,
    read_infinity,
    read_number,
)
from satisfice.inputs.tables.spelling import is_missing

_NOT_PLAIN = re.compile(r"[^0-9.eE+\- ]")
_SHAPE = str.maketrans("23456789", "11111111")
_MARK_SAMPLE = 2000
_IN_FULL = "Write the number in full, and any unit in the header."


class BadCell(Exception):
    def __init__(self, text: str, problem: str) -> None:
        self.text, self.problem = text, problem


@dataclass(slots=True)
class NumberReader:
    grid: Grid
    name: str
    way_out: str
    allow_inf: bool
    is_amount: bool
    doubt: BadCell | None = None
    """A cell that was read, but that the user should look at."""
    _mark: str | None = None
    _fine_money: bool | None = None
    """Whether a sum of money here surely has three decimals or more."""
    _unit: str = ""
    _first_with_unit: str = ""
    _rows: Counter[str] = field(default_factory=Counter)
    """By unit, leaving out zeros, which are the same in any."""

    def read(self) -> NDArray[np.float64]:
        chunks = self._chunks()
        self._mark = self._decimal_mark()
        parts = []
        for chunk in chunks:
            values = _plain_numbers(chunk) if self._mark == POINT else None
            if values is None:
                texts = chunk.values()
                counts = np.bincount(chunk.codes, minlength=len(texts)).tolist()
                values = np.array(list(map(self._number, map(str.strip, texts), counts)))
            else:
                self._rows[""] += int(np.count_nonzero((np.abs(values) > 0)[chunk.codes]))
            parts.append(values[chunk.codes])
        if self._unit and not units.covers_plain_numbers(self._unit, self._rows):
            problem = "but other numbers there have no unit. Write them all one way."
            self.doubt = BadCell(self._first_with_unit, problem)
            if self.is_amount or not units.is_measure(self._unit):
                raise self.doubt
        return np.concatenate(parts)

    def _chunks(self) -> list[Chunk]:
        """In CSV, a minus sign may stand behind the apostrophe that keeps it from a formula."""
        chunks = self.grid.columns[self.name]
        if self.grid.separator is None:
            return chunks
        return [replace(chunk, values=partial(_unguarded, chunk)) for chunk in chunks]

    def _number(self, text: str, rows: int) -> float:
        if is_missing(text):
            return np.nan
        written = read_number(text)
        if written is None:
            if self.allow_inf and (infinity := read_infinity(text)):
                return infinity
            way_out = _IN_FULL if is_scaled(text) else self.way_out
            raise BadCell(text, f"which is not a number. {way_out}")
        unit, mark = written.unit, self._mark
        if unit and unit != self._unit:
            self._take_unit(text, unit)
        if written.is_ambiguous and (mark is None or self._is_odd_money(text, unit)):
            one, other = (f"{value:.15g}" for value in (written.by_point, written.by_comma))
            raise BadCell(
                text,
                f"which could mean {one} or {other}. Save the table as .xlsx with real numbers, or "
                "write them with no thousands mark and one of them with four decimals.",
            )
        if (value := written.value(mark)) is None:
            used = "point" if mark == POINT else "comma"
            raise BadCell(
                text, f"but other numbers there have a decimal {used}. Write them all one way."
            )
        if value:
            self._rows[unit] += rows
        return value

    def _take_unit(self, text: str, unit: str) -> None:
        if not units.is_known(unit, self.name if self.is_amount else None):
            raise BadCell(text, f"and it is not certain what {quote(unit)} means. {_IN_FULL}")
        if self._unit:
            raise BadCell(text, f"but other numbers there are in {self._unit}. Use one unit.")
        self._unit, self._first_with_unit = unit, text

    def _is_odd_money(self, text: str, unit: str) -> bool:
        """Money seldom has three decimals, so `1.500 €` is not 1.5 on the word of `2.50`."""
        if not (units.is_currency(unit) and self._mark and self._mark in text):
            return False
        if self._fine_money is None:
            decimals = re.compile(rf"[{self._mark}][0-9]{{3}}")
            self._fine_money = any(
                written.unit and written.shows == self._mark and decimals.search(shape)
                for shape, written in _marked_numbers(self._chunks())
            )
        return not self._fine_money

    def _decimal_mark(self) -> str | None:
        """The mark that the column's own numbers show; failing that, the rest of the file."""
        separator = self.grid.separator
        doubtful: set[str] = set()
        for text, written in _marked_numbers(self._chunks()):
            if written.shows:
                return written.shows
            if written.is_ambiguous:
                if separator is None and POINT in text and not written.unit:
                    return POINT
                doubtful.add(POINT if POINT in text else COMMA)
        if not doubtful:
            return POINT
        if separator is None or len(doubtful) > 1:
            return None
        if self.grid.marks_shown is None:
            self.grid.marks_shown = _marks_shown(self.grid.columns.values())
        shown = self.grid.marks_shown
        if separator in (COMMA, " ") and POINT in doubtful:
            return None if COMMA in shown else POINT
        return next(iter(shown)) if len(shown) == 1 else None


def _unguarded(chunk: Chunk) -> list[str]:
    texts = chunk.values()
    return [unguard(text.strip()) for text in texts] if may_be_guarded(texts) else texts


def _marks_shown(columns: Iterable[list[Chunk]]) -> set[str]:
    """The decimal marks of the columns that hold nothing but numbers."""
    marks: set[str | None] = set()
    for chunks in columns:
        texts = [text.strip() for text in chunks[0].values()[:_MARK_SAMPLE]]
        found = [read_number(text) for text in texts if not is_missing(text)]
        if all(found):
            marks.update(written.shows for written in found if written)
    return {mark for mark in marks if mark}


def _marked_numbers(chunks: list[Chunk]) -> Iterator[tuple[str, Written]]:
    """One number of each shape that holds a point or a comma."""
    seen: set[str] = set()
    for chunk in chunks:
        marked = "\n".join(
            text.strip() for text in chunk.values() if POINT in text or COMMA in text
        )
        for shape in dict.fromkeys(marked.translate(_SHAPE).split("\n")):
            if shape not in seen and (written := read_number(shape)):
                seen.add(shape)
                yield shape, written


def _plain_numbers(chunk: Chunk) -> NDArray[np.float64] | None:
    """The quick way, for numbers as programs write them."""
    if chunk.packed is not None:
        from satisfice.inputs.tables.arrow import plain_numbers

        if (numbers := plain_numbers(chunk.packed)) is not None:
            return numbers
    texts = [text if len(text) > 3 or not is_missing(text) else "" for text in chunk.values()]
    if _NOT_PLAIN.search("".join(texts)):
        return None
    try:
        values = np.array([float(text or "nan") for text in texts])
    except ValueError:
        return None
    return None if np.isinf(values).any() else values
