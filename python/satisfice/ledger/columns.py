"""The two kinds of text column in a block."""

from __future__ import annotations

import json
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Coded:
    """Text that repeats: row `i` holds `values[codes[i]]`."""

    values: list[str]
    codes: NDArray[np.uint32]

    @classmethod
    def of(cls, texts: Iterable[str]) -> Coded:
        seen: dict[str, int] = {}
        codes = np.array([seen.setdefault(text, len(seen)) for text in texts], np.uint32)
        return cls(list(seen), codes)

    @classmethod
    def join(cls, parts: Sequence[Coded]) -> Coded:
        merged = cls.of(value for part in parts for value in part.values)
        starts = accumulate((len(part.values) for part in parts), initial=0)
        codes = [merged.codes[start:][part.codes] for start, part in zip(starts, parts)]  # noqa: B905
        return cls(merged.values, np.concatenate(codes))

    def __getitem__(self, row: int) -> str:
        return self.values[int(self.codes[row])]

    def take(self, rows: NDArray[Any]) -> Coded:
        """These rows, with only the values that they hold."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Coded([self.values[code] for code in used.tolist()], codes.astype(np.uint32))

    def where(self, text: str | None) -> NDArray[np.bool_]:
        """Which rows hold `text`."""
        if text not in self.values:
            return np.zeros(len(self.codes), np.bool_)
        return np.array([value == text for value in self.values], np.bool_)[self.codes]

    def index_in(self, names: Sequence[str]) -> NDArray[np.int64]:
        """Each row's place in `names`, or -1."""
        place = {name: index for index, name in enumerate(names)}
        return np.array([place.get(value, -1) for value in self.values], np.int64)[self.codes]


@dataclass(frozen=True, slots=True)
class Texts:
    """Text that rarely repeats and is rarely needed, such as ids; compressed until read."""

    chunks: list[tuple[int, bytes]]
    """Each chunk's count of rows and its compressed JSON list."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Texts:
        return cls([(len(texts), zlib.compress(json.dumps(list(texts)).encode(), 1))])

    @classmethod
    def join(cls, parts: Sequence[Texts]) -> Texts:
        return cls([chunk for part in parts for chunk in part.chunks])

    def __iter__(self) -> Iterator[str]:
        for index in range(len(self.chunks)):
            yield from self._chunk(index)

    def take(self, rows: Sequence[int]) -> list[str]:
        """The text of these rows, opening only the chunks that hold them."""
        starts = list(accumulate((count for count, _ in self.chunks), initial=0))
        found: dict[int, str] = {}
        opened: tuple[int, list[str]] = (-1, [])
        for row in sorted(set(rows)):
            index = bisect_right(starts, row) - 1
            if index != opened[0]:
                opened = (index, self._chunk(index))
            found[row] = opened[1][row - starts[index]]
        return [found[row] for row in rows]

    def _chunk(self, index: int) -> list[str]:
        texts: list[str] = json.loads(zlib.decompress(self.chunks[index][1]))
        return texts
