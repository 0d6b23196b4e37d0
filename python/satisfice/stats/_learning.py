"""The model and the planner of the Rust core. A set of sources is an integer, one bit each."""

from __future__ import annotations

import copyreg
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satisfice._native import Grown, Learner, Model, Planner, Recipe, Trees

__all__ = ["Grown", "Learner", "Model", "Planner", "Recipe", "Trees"]

MAX_SOURCES = 128
MAX_CLASSES = 255
MAX_CATEGORIES = 63


class PlanTerms(NamedTuple):
    prices: list[float]
    groups: list[tuple[int, float]]
    """Each group's sources, and its fee."""
    allowed: int
    most_checks: int
    most_spent: float


class FeatureColumn(NamedTuple):
    values: NDArray[np.float64]
    """NaN where it is missing; a category's number if it has categories."""
    source: int | None
    categories: int


class TrainingCases(NamedTuple):
    """Past cases as the core reads them. Every array has an entry for each."""

    columns: list[FeatureColumn]
    labels: NDArray[np.uint32]
    stakes: NDArray[np.float64]
    clusters: NDArray[np.uint32]
    classes: int
    sources: int
    weights: NDArray[np.float64] | None
    not_run: list[tuple[int, NDArray[np.bool_]]]
    """For each source that was not always run, the cases on which it was not."""


def learn(cases: TrainingCases, rows: NDArray[np.intp], seed: int) -> Learner:
    """The model, fitted on `rows`. No check may be marked as not run."""
    return Learner(cases, _checked(cases, rows), seed % 2**64)


def grow_trees(
    cases: TrainingCases, rows: NDArray[np.intp], loss: NDArray[np.float64], seed: int
) -> Trees:
    """`loss` has a row for each label that may be given, and a column for each class."""
    return Trees(cases, _checked(cases, rows), loss.ravel().tolist(), seed % 2**64)


def _checked(cases: TrainingCases, rows: NDArray[np.intp]) -> list[int]:
    columns, labels, stakes, clusters, classes, sources, weights, not_run = cases
    arrays: list[NDArray[Any]] = [
        stakes,
        clusters,
        *(c.values for c in columns),
        *(flags for _, flags in not_run),
    ]
    if set(map(len, arrays)) != {len(labels)}:
        raise ValueError("the columns differ in length")
    if not (len(rows) and labels.max() < classes <= MAX_CLASSES and sources <= MAX_SOURCES):
        raise ValueError("there are no rows, or too many labels or sources")
    if any((c.source or 0) >= sources or c.categories > MAX_CATEGORIES for c in columns):
        raise ValueError("a column has an unknown source or too many categories")
    if weights is not None and not (weights[rows] > 0).all():
        raise ValueError("a row has no weight")
    listed: list[int] = rows.tolist()
    return listed


def all_chances(model: Model, rows: NDArray[np.float64], owned: int) -> NDArray[np.float64]:
    """A row of chances for each row of values."""
    flat = np.ascontiguousarray(rows).reshape(-1)
    return model.all_chances(flat, len(rows), owned).reshape(len(rows), model.shape()[2])


def model_from(numbers: NDArray[np.float64]) -> Model:
    """Raises ValueError unless the numbers are a whole model."""
    return Model(np.array(numbers, np.float64))


copyreg.pickle(Model, lambda model: (model_from, (model.numbers(),)))
