"""What every format is read into: columns of text, in chunks that list each value once."""

from __future__ import annotations

import json
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from decimal import Decimal
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_ROWS = 100_000_000
CHUNK_CELLS = 1 << 17
LARGE_BYTES = 4 << 20
"""From here on, pyarrow's speed repays the time that it takes to import."""

_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Chunk:
    """Row `i` holds `values()[codes[i]]`. The values are packed until they are asked for."""

    values: Callable[[], list[str]]
    codes: NDArray[np.unsignedinteger[Any]]
    packed: Any = None
    """The values as pyarrow's strings, where pyarrow read them."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Chunk:
        seen = coder()
        codes = narrow(encode(texts, seen), len(seen))
        packed = "\0".join(seen)
        if packed.count("\0") == len(seen) - 1:
            return cls(lambda: packed.split("\0"), codes)
        return cls(list(seen).copy, codes)


@dataclass(slots=True)
class Grid:
    source: str
    """The file, and the sheet where there is a choice."""
    header: Sequence[str]
    columns: dict[str, list[Chunk]]
    rows: Sequence[int] | None = None
    """Each row's number in a spreadsheet."""
    lines: Sequence[int] | None = None
    """The line of text on which each row starts."""
    separator: str | None = None
    """None in the formats that have real numbers."""
    notes: list[str] = field(default_factory=list)
    marks_shown: set[str] | None = None
    """The decimal marks that its columns prove, once a column has needed to know."""

    def append(self, rows: Sequence[Sequence[str]], located: dict[str, int]) -> None:
        for name, index in located.items() if rows else ():
            self.columns[name].append(Chunk.of([row[index] for row in rows]))


def numbering() -> array[int]:
    return array("q")


def coder() -> defaultdict[str, int]:
    """Numbers each text in the order in which it is first looked up."""
    return defaultdict(count().__next__)


def encode(texts: Iterable[str], seen: defaultdict[str, int]) -> NDArray[np.uint32]:
    return np.fromiter(map(seen.__getitem__, texts), np.uint32)


def narrow(codes: NDArray[Any], n_values: int) -> NDArray[np.unsignedinteger[Any]]:
    return codes.astype(np.min_scalar_type(n_values))


def cell_text(value: Any) -> str:
    """A typed cell as CSV would hold it."""
    if type(value) is str:
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def is_total(row: Sequence[str]) -> bool:
    """Whether a table's last row sums up the others: the word Total, gaps, and no other words."""
    filled = [cell.strip() for cell in row if cell.strip()]
    return (
        0 < len(filled) < len(row)
        and _TOTAL.fullmatch(filled[0]) is not None
        and all(any(map(str.isdigit, cell)) for cell in filled[1:])
    )


def total_note(source: str, row: int) -> str:
    return f"{source}, row {row}: a row of totals is left out."
