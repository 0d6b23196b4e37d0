"""A column that a decision-maker can see, read as numbers or as categories."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.inputs.errors import quote
from satisfice.inputs.tables.cells import narrow
from satisfice.inputs.tables.numbers import is_scaled, read_infinity, read_number
from satisfice.inputs.tables.slips import likely_slips
from satisfice.inputs.tables.spelling import category_key, is_missing, may_be_category, whole
from satisfice.inputs.tables.table import Column, Table

Value = float | str | None

_SAMPLED_VALUES = 200
_EXACT_DIGITS = 15
_NOTED_SLIPS = 3
_FEW_NAMES = 20


@dataclass(frozen=True, slots=True)
class Field:
    """Row `i` holds the number `cells[i]` (NaN if it is missing), or `categories[cells[i]]`."""

    cells: NDArray[Any]
    categories: list[Value] | None = None
    keeps_na: bool = False
    """Whether `NA` and its kin are categories here, since empty cells mark what is missing."""

    def __getitem__(self, row: int) -> Value:
        cell = self.cells.item(row)
        if self.categories is not None:
            return self.categories[int(cell)]
        return None if cell != cell else float(cell)

    def take(self, rows: NDArray[np.intp]) -> list[Value] | NDArray[np.float64]:
        if self.categories is None:
            return self.cells[rows].astype(np.float64)
        return [self.categories[code] for code in self.cells[rows].tolist()]

    @property
    def is_empty(self) -> bool:
        if self.categories is None:
            return bool(np.isnan(self.cells).all())
        return all(category is None for category in self.categories)


def read_field(
    table: Table, name: str, categorical: bool, learned: Field | None = None, not_run: bool = False
) -> Field:
    """`learned` is the same column in `dev`, whose kind and spelling `test` must share.

    Where an empty cell is a check that was `not_run`, `NA` is one that gave nothing.
    """
    if learned is not None and not learned.is_empty:
        if learned.categories is None:
            return Field(table.numbers(name, allow_inf=True))
        return _categories(table, name, table.texts(name), learned.categories, learned.keeps_na)
    column = table.texts(name)
    if categorical or not is_numeric(column):
        return _categories(
            table, name, column, [], categorical and "" in column.values and not not_run
        )
    way_out = f"Correct it, or list {name} under categorical."
    return Field(table.numbers(name, way_out, allow_inf=True))


def is_numeric(column: Column) -> bool:
    """Whether most cells are numbers, so that the others are slips and not categories."""
    counts = column.counts()
    commonest = np.argsort(-counts, kind="stable")[:_SAMPLED_VALUES].tolist()
    # `inf` speaks for neither side: it is a number among numbers, and a word among words.
    texts = {code: column.values[code] for code in commonest}
    present = [code for code, t in texts.items() if not (is_missing(t) or read_infinity(t))]
    # A few values such as 4K and 8K are names; many are amounts, and must be written in full.
    many = len(present) > _FEW_NAMES
    numeric = [c for c in present if read_number(texts[c]) or (many and is_scaled(texts[c]))]
    # Where values hardly repeat, one common word must not outweigh all the numbers not sampled.
    unsampled = len(column.codes) - counts[commonest].sum()
    share = len(numeric) / max(len(present), 1)
    return bool(2 * (counts[numeric].sum() + share * unsampled) > counts[present].sum() + unsampled)


def _categories(
    table: Table, name: str, column: Column, learned: list[Value], keeps_na: bool
) -> Field:
    """Codes that are all whole numbers stay numbers, as a live system would send them."""
    words = [text for text in learned if isinstance(text, str)]
    column = column.unified(words, category_key)
    if learned:
        coded = all(map(is_missing, words))
    else:
        coded = all(is_missing(text) or _is_code(text) for text in column.values)

    def category(text: str) -> Value:
        if is_missing(text) and not (keeps_na and may_be_category(text)):
            return None
        return float(text) if coded and _is_code(text) else text

    _note_slips(table, name, column)
    categories = list(map(category, column.values))
    return Field(narrow(column.codes, len(categories)), categories, keeps_na)


def _note_slips(table: Table, name: str, column: Column) -> None:
    counts = zip(column.values, column.counts().tolist(), strict=True)
    slips = likely_slips({text: count for text, count in counts if not is_missing(text)})
    for rare, common in slips[:_NOTED_SLIPS]:
        problem = (
            f"{name} is {quote(rare)}, which is taken for another category than {quote(common)}. "
            "If they are the same, correct it."
        )
        table.notes.append(str(table.error(column.row_of(rare), problem)))


def _is_code(text: str) -> bool:
    return whole(text) == text and len(text) <= _EXACT_DIGITS
