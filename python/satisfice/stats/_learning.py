"""The model and the planner of the Rust core. A set of sources is an integer, one bit each."""

from __future__ import annotations

import copyreg
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from satisfice._native import Learner, Model, Planner, Recipe

__all__ = ["Learner", "Model", "Planner", "Recipe"]

MAX_SOURCES = 128
MAX_CLASSES = 255
MAX_CATEGORIES = 63


class Terms(NamedTuple):
    prices: list[float]
    groups: list[tuple[int, float]]
    """Each group's sources, and its fee."""
    allowed: int
    most_checks: int
    most_spent: float


class Column(NamedTuple):
    values: NDArray[np.float64]
    """NaN where it is missing; a category's number if it has categories."""
    source: int | None
    categories: int


def learn(
    columns: Sequence[Column],
    facts: tuple[NDArray[np.uint32], NDArray[np.float64], NDArray[np.uint32]],
    counts: tuple[int, int],
    rows: NDArray[np.intp],
    seed: int,
) -> Learner:
    """Fits on `rows`. `facts` are labels, stakes and clusters; `counts` classes and sources."""
    (labels, stakes, clusters), (classes, sources) = facts, counts
    if {len(stakes), len(clusters), *(len(column.values) for column in columns)} != {len(labels)}:
        raise ValueError("the columns differ in length")
    if not (len(rows) and labels.max() < classes <= MAX_CLASSES and sources <= MAX_SOURCES):
        raise ValueError("there are no rows, or too many labels or sources")
    if any((c.source or 0) >= sources or c.categories > MAX_CATEGORIES for c in columns):
        raise ValueError("a column has an unknown source or too many categories")
    return Learner([*columns], facts, counts, rows.tolist(), seed % 2**64, None)


def all_chances(model: Model, rows: NDArray[np.float64], owned: int) -> NDArray[np.float64]:
    """A row of chances for each row of values."""
    flat = np.ascontiguousarray(rows).reshape(-1)
    return model.all_chances(flat, len(rows), owned).reshape(len(rows), model.shape()[2])


def model_from(numbers: NDArray[np.float64]) -> Model:
    """Raises ValueError unless the numbers are a whole model."""
    return Model(np.array(numbers, np.float64))


copyreg.pickle(Model, lambda model: (model_from, (model.numbers(),)))
