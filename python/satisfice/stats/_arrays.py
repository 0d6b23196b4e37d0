"""Checks callers' arrays and settings, and puts them in the form that the core reads."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from satisfice import _native
from satisfice.inputs.errors import InputError, quote

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = "NDArray[np.float64]"
Labels: TypeAlias = "ArrayLike | Iterable[Hashable]"

MOST_RESAMPLES = 10_000_000
MOST_CELLS = 100_000_000
MOST_ROWS = 2**32 - 2
MOST_THREADS = 1024
LARGEST_VALUE = 1e100


@dataclass(frozen=True, slots=True, eq=False)
class ArrayColumns:
    """Values shaped `(n,)` or `(n, k)`, as the core reads them: in place, a column at a time."""

    shape: tuple[int, ...]
    parts: list[_native.Column]

    def column(self, index: int) -> ArrayColumns:
        return ArrayColumns(self.shape[:1], [self.parts[index]])

    def select(self, indices: Iterable[int]) -> ArrayColumns:
        parts = [self.parts[index] for index in indices]
        return ArrayColumns((self.shape[0], len(parts)), parts)

    def minus(self, other: ArrayColumns) -> Floats:
        """The first column less the other's first."""
        return _native.read_column(self.parts[0], other.parts[0])

    def to_numpy(self) -> Floats:
        """The values, in an array whose columns are contiguous."""
        return np.array([_native.read_column(part) for part in self.parts]).T.reshape(self.shape)


def as_columns(name: str, values: ArrayLike | ArrayColumns) -> ArrayColumns:
    """Wraps an array without copying it, if it holds floats in row or column order."""
    if not isinstance(values, ArrayColumns):
        array = as_floats(name, values, 1, 2)
        width = array.shape[1] if array.ndim == 2 else 1
        if array.flags.f_contiguous:
            parts = [(column, 1) for column in array.T.reshape(width, len(array))]
        else:
            flat = array.ravel()
            parts = [(flat[index:], width) for index in range(width)]
        values = ArrayColumns(array.shape, list(parts))
    if 0 in values.shape:
        raise InputError(f"{name} is empty. Give at least one row and one column.")
    if values.shape[0] > MOST_ROWS:
        raise InputError(f"{name} has more than {MOST_ROWS:,} rows. Pass a sample of them.")
    return values


def as_floats(name: str, values: ArrayLike, *dimensions: int) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"it holds {'text' if array.dtype.kind in 'SUT' else array.dtype}")
        array = np.require(array, np.float64, "A")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if array.ndim not in dimensions:
        wanted = " or ".join(map(str, dimensions))
        raise InputError(f"{name} has shape {array.shape}, but must have {wanted} dimension(s).")
    # NumPy drops a mask on conversion, which would let the hidden values count.
    mask = getattr(values, "mask", None)
    return np.where(mask, np.nan, array) if isinstance(mask, np.ndarray) else array


def require(name: str, array: NDArray[Any], good: NDArray[np.bool_], wanted: str) -> None:
    """Refuses `array` at its first value that is not `good`."""
    if not good.all():
        place = np.unravel_index(np.argmin(good), good.shape)
        index = f"[{', '.join(map(str, place))}]" if place else ""
        value = "NaN" if array[place] != array[place] else array[place]
        raise InputError(f"{name}{index} is {value}, but must be {wanted}.")


def require_finite(name: str, array: Floats) -> None:
    require(name, array, np.abs(array) <= LARGEST_VALUE, "a finite number, within 1e100 of zero")


def as_amounts(name: str, values: ArrayLike, *dimensions: int, unknown: bool = False) -> Floats:
    """Prices, penalties and the like: never negative, and NaN only if `unknown` allows it."""
    array = np.asarray(as_floats(name, values, *dimensions), order="C")
    good = (array >= 0) & (array <= LARGEST_VALUE)
    require(name, array, good | np.isnan(array) if unknown else good, "a finite number, 0 or more")
    return array


def as_indices(name: str, values: ArrayLike, first: int, end: int) -> NDArray[np.int64]:
    array = as_floats(name, values, 1)
    good = (array >= first) & (array < end) & (array == np.floor(array))
    require(name, array, good, f"a whole number from {first} to {end - 1}")
    return array.astype(np.int64)


def require_length(name: str, length: int, other: str, wanted: int) -> None:
    if length != wanted:
        raise InputError(f"{name} has length {length:,}, but needs {wanted:,} to match {other}.")


@contextmanager
def naming_bad_values(**inputs: ArrayColumns) -> Iterator[None]:
    """The core finds a NaN in passing; only then is it worth a pass to say where."""
    try:
        yield
    except ValueError as error:
        for name, columns in inputs.items():
            require_finite(name, columns.to_numpy())
        raise InputError(f"The values are too large to add up: {error}.") from None


def as_design(
    rows: int,
    clusters: Labels | None,
    weights: ArrayLike | None = None,
    counts: NDArray[np.uint32] | None = None,
) -> _native.Design:
    """How rows were sampled. Only the ratios of weights count, so equal ones are none."""
    scaled = None
    if weights is not None:
        given = as_amounts("weights", weights, 1)
        require_length("weights", len(given), "the rows", rows)
        if not (largest := given.max()):
            raise InputError("weights are all 0. Give at least one row some weight.")
        scaled = given / largest if given.min() < largest else None
    return None if clusters is None else cluster_codes(clusters, rows), scaled, counts


def cluster_codes(labels: Labels, rows: int) -> NDArray[np.uint32]:
    """Numbers the clusters from 0, perhaps with gaps. No result depends on the numbering."""
    if hasattr(labels, "__array__"):
        array = np.asarray(labels)
        if array.ndim != 1:
            raise InputError(f"clusters has shape {array.shape}, but must hold one label a row.")
        require_length("clusters", len(array), "the rows", rows)
        if (
            array.dtype.kind in "iu"
            and array.min() >= 0
            and array.max() <= min(4 * rows, MOST_ROWS)
        ):
            return np.require(array, np.uint32, ["C", "A"])
        if array.dtype.kind in "biufmM":
            require("clusters", array, array == array, "a label")
            return np.unique(array, return_inverse=True)[1].astype(np.uint32)
        labels = array.tolist()
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise InputError(f"clusters is {quote(labels)}, but must hold one label a row.")
    seen: dict[object, int] = {}
    try:
        codes = np.array([seen.setdefault(label, len(seen)) for label in labels], np.uint32)
    except TypeError as error:
        raise InputError(f"clusters must hold labels, such as text or numbers: {error}") from None
    require_length("clusters", len(codes), "the rows", rows)
    for label, code in seen.items():
        if _is_missing(label):
            raise InputError(
                f"clusters[{np.argmax(codes == code)}] is {'None' if label is None else 'NaN'}, "
                "but must be a label. Give a row that is in no cluster a label of its own."
            )
    return codes


def _is_missing(label: object) -> bool:
    try:
        return label is None or bool(label != label)
    except TypeError:  # pandas.NA has no truth value.
        return True


def as_plan(
    resamples: int, seed: int, threads: int | None, width: int, may_bin: bool = False
) -> tuple[int, int, int | None, bool]:
    """Resamples, seed, threads and `may_bin`. Any whole number is a seed; its low 64 bits count."""
    most = min(MOST_RESAMPLES, MOST_CELLS // width)
    if not _is_whole(resamples) or not 1 <= resamples <= most:
        raise InputError(
            f"resamples is {quote(resamples)}, but must be a whole number from 1 to {most:,}. "
            "2,000 serves most uses."
        )
    if not _is_whole(seed):
        raise InputError(f"seed is {quote(seed)}, but must be a whole number.")
    if threads is not None and not (_is_whole(threads) and threads >= 1):
        raise InputError(f"threads is {quote(threads)}, but must be 1 or more, or None for all.")
    return int(resamples), int(seed) % 2**64, threads and min(int(threads), MOST_THREADS), may_bin


def require_confidence(confidence: float) -> None:
    if not (isinstance(confidence, numbers.Real) and 0 < float(confidence) < 1):
        raise InputError(
            f"confidence is {quote(confidence)}, but must lie between 0 and 1, such as 0.95."
        )


def _is_whole(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)
