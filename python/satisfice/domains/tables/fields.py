"""A column that a decision-maker can see, read as numbers or as categories."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.inputs.tables.cells import narrow
from satisfice.inputs.tables.numbers import read_number
from satisfice.inputs.tables.spelling import is_missing, whole
from satisfice.inputs.tables.table import Column, Table

Value = float | str | None

_SAMPLED_VALUES = 200
_EXACT_DIGITS = 15


@dataclass(frozen=True, slots=True)
class Field:
    """Row `i` holds the number `cells[i]` (NaN if it is missing), or `categories[cells[i]]`."""

    cells: NDArray[Any]
    categories: list[Value] | None = None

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


def read_field(table: Table, name: str, categorical: bool, learned: Field | None = None) -> Field:
    """`learned` is the same column in `dev`, whose kind and spelling `test` must share."""
    if learned is not None and not learned.is_empty:
        if learned.categories is None:
            return Field(table.numbers(name))
        return _categories(table.texts(name), learned.categories)
    column = table.texts(name)
    if categorical or not is_numeric(column):
        return _categories(column, [])
    return Field(table.numbers(name, f"Correct it, or list {name} under categorical."))


def is_numeric(column: Column) -> bool:
    """Whether most cells are numbers, so that the others are slips and not categories."""
    counts = column.counts()
    commonest = np.argsort(-counts, kind="stable")[:_SAMPLED_VALUES].tolist()
    present = [code for code in commonest if not is_missing(column.values[code])]
    numeric = [code for code in present if read_number(column.values[code])]
    # Where values hardly repeat, one common word must not outweigh all the numbers not sampled.
    unsampled = len(column.codes) - counts[commonest].sum()
    share = len(numeric) / max(len(present), 1)
    return bool(2 * (counts[numeric].sum() + share * unsampled) > counts[present].sum() + unsampled)


def _categories(column: Column, learned: list[Value]) -> Field:
    """Codes that are all whole numbers stay numbers, as a live system would send them."""
    column = column.unified([text for text in learned if isinstance(text, str)])
    if learned:
        coded = not any(isinstance(category, str) for category in learned)
    else:
        coded = all(is_missing(text) or _is_code(text) for text in column.values)
    categories: list[Value] = [
        None if is_missing(text) else float(text) if coded and _is_code(text) else text
        for text in column.values
    ]
    return Field(narrow(column.codes, len(categories)), categories)


def _is_code(text: str) -> bool:
    return whole(text) == text and len(text) <= _EXACT_DIGITS
