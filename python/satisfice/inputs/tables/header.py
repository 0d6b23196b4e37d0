"""Finds the header among a table's first rows, and the wanted columns in it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.tables.spelling import name_key

MAX_COLUMNS = 16_384
HEADER_ROWS = 100
"""How far down the header may be."""
_ROW_NUMBERS = re.compile(r"__index_level_\d+__|__null_dask_index__|Unnamed: \d+(\.\d+)?")
"""What pandas and Dask call a column that has no name. It may give away a sorted table's labels."""


@dataclass(frozen=True, slots=True)
class Header:
    index: int
    """Its place among the rows."""
    names: list[str]
    matches: int
    """How many of the wanted names it holds."""

    @property
    def width(self) -> int:
        """Up to the last column that has a name."""
        return max((i + 1 for i, name in enumerate(self.names) if name), default=0)


@dataclass(frozen=True, slots=True)
class Wanted:
    required: tuple[str, ...]
    optional: tuple[str, ...]
    others: bool
    max_rows: int

    def find_header(self, rows: Sequence[Sequence[str]]) -> Header:
        """The first row that holds the most wanted names, unless it is as short as a title."""
        keys = {name_key(name) for name in (*self.required, *self.optional)}
        filled = [[cell for cell in row if cell.strip()] for row in rows]
        found = [len(keys & {name_key(cell[:1000]) for cell in row}) for row in filled]
        most = max(found, default=0)
        best = [index for index, count in enumerate(found) if count == most]
        widest = max((len(filled[index]) for index in best), default=0)
        for index in best:
            if 2 * len(filled[index]) > widest:
                return Header(index, [cell.strip() for cell in rows[index]], most)
        return Header(0, [], 0)

    def locate(self, names: Sequence[str], place: str) -> dict[str, int]:
        """Where each column to be read stands among `names`, in the file's order."""
        if len(names) > MAX_COLUMNS:
            raise InputError(f"{place}: more than the limit of {MAX_COLUMNS:,} columns.")
        if not any(names):
            raise InputError(f"{place}: it is empty. It needs a header and a row for each case.")
        by_key: dict[str, list[int]] = {}
        for index, name in enumerate(names):
            by_key.setdefault(name_key(name), []).append(index)

        def find(name: str) -> int | None:
            near = by_key.get(name_key(name), [])
            found = [index for index in near if names[index] == name] or near
            if len(found) > 1:
                raise InputError(
                    f"{place}: columns {found[0] + 1} and {found[1] + 1} are both named "
                    f"{quote(name)}. Rename one."
                )
            return found[0] if found else None

        located = {}
        for name in (*self.required, *self.optional):
            if (at := find(name)) is not None:
                located[name] = at
            elif name in self.required:
                shown = [known[:40] for known in names if known]
                raise InputError(f"{place}: {not_one_of('column', name, shown)}")
        if self.others:
            taken = set(located.values())
            for index, name in enumerate(names):
                unnamed = not name or _ROW_NUMBERS.fullmatch(name)
                if not unnamed and index not in taken and find(name) is not None:
                    located[name] = index
        return dict(sorted(located.items(), key=lambda item: item[1]))

    def check_rows(self, count: int, place: object) -> None:
        if count > self.max_rows:
            raise InputError(f"{place}: more than the limit of {self.max_rows:,} rows. Split it.")
