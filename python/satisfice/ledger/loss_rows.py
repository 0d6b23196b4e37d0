"""A row of penalties for many labels, in space that does not grow with their number."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

MANY_LABELS = 50
"""Up to here, a row is a plain dict, in memory and in the store."""


@dataclass(frozen=True, slots=True, eq=False)
class LossRow(Mapping[str, float]):
    """Choosing one label costs `usual` when any other is right, but for the `special` cells."""

    labels: dict[str, None]
    """Shared by all rows."""
    chosen: str
    usual: float
    special: dict[str, float]

    def cells(self) -> dict[str, float]:
        found = dict.fromkeys(self.labels, self.usual)
        del found[self.chosen]
        return found | self.special

    def __getitem__(self, truth: str) -> float:
        if truth in self.special or truth == self.chosen or truth not in self.labels:
            return self.special[truth]
        return self.usual

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells())

    def __len__(self) -> int:
        return len(self.cells())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and self.cells() == cells_of(other)

    def items(self) -> Any:
        return self.cells().items()

    def values(self) -> Any:
        return self.cells().values()


def cells_of(row: Mapping[str, float]) -> dict[str, float]:
    """A new dict."""
    return row.cells() if isinstance(row, LossRow) else dict(row)
