"""A table that has been read: its columns as text or numbers, and where each row stood."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.formulas import may_be_guarded, unguard
from satisfice.inputs.tables import cells
from satisfice.inputs.tables.cells import Chunk, Grid
from satisfice.inputs.tables.column_numbers import BadCell, NumberReader
from satisfice.inputs.tables.spelling import Vocabulary, name_key, value_key, whole, yes_or_no
from satisfice.inputs.validation import MAX_AMOUNT


@dataclass(frozen=True, slots=True)
class Column:
    """A column of text: row `i` is `values[codes[i]]`. Tables list values as they first appear."""

    values: list[str]
    codes: NDArray[np.uint32]

    @classmethod
    def constant(cls, text: str, rows: int) -> Column:
        return cls([text], np.broadcast_to(np.uint32(0), rows))

    def __getitem__(self, row: int) -> str:
        return self.values[self.codes.item(row)]

    def tolist(self) -> list[str]:
        return list(map(self.values.__getitem__, self.codes.tolist()))

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=len(self.values))

    def where(self, text: str) -> NDArray[np.bool_]:
        return np.array([value == text for value in self.values])[self.codes]

    def take(self, rows: NDArray[Any]) -> Column:
        """These rows, with only the values that they hold."""
        codes = self.codes[rows]
        if len(self.values) > len(rows):
            used, codes = np.unique(codes, return_inverse=True)
        else:
            present = np.bincount(codes) > 0
            used, codes = np.flatnonzero(present), (np.cumsum(present) - 1)[codes]
        return Column([self.values[code] for code in used.tolist()], codes.astype(np.uint32))

    def mapped(self, change: Callable[[str], str]) -> Column:
        """Each value changed; those that become equal are merged."""
        seen = cells.coder()
        recoded = cells.encode(map(change, self.values), seen)
        unmerged = len(seen) == len(self.values)
        return Column(list(seen), self.codes if unmerged else recoded[self.codes])

    def ordered(self, values: list[str]) -> Column:
        """The same column, with its values listed in this order."""
        if values == self.values:
            return self
        place = {text: code for code, text in enumerate(values)}
        return Column(
            values, np.array([place[text] for text in self.values], np.uint32)[self.codes]
        )

    def unified(
        self, preferred: Sequence[str] = (), key: Callable[[str], str] = value_key
    ) -> Column:
        """Merges values that differ only in case or spacing, under the commonest spelling."""
        keys = {text: key(text) for text in self.values}
        chosen = {key(text): text for text in preferred}
        for _, text in sorted(zip((-self.counts()).tolist(), self.values, strict=True)):
            chosen.setdefault(keys[text], whole(text) or text)
        return self.mapped(lambda text: chosen[keys[text]])

    def row_of(self, text: str) -> int:
        """The first row that holds one of the column's values."""
        return int(np.argmax(self.codes == self.values.index(text)))

    def first_row(self, test: Callable[[str], object]) -> int | None:
        """The first row whose value passes `test`."""
        for code, value in enumerate(self.values):
            if test(value):
                return int(np.argmax(self.codes == code))
        return None


class Table:
    """The columns read from a table. Rows count from 0, leaving out those empty in all of them."""

    def __init__(self, grid: Grid, by_line: bool) -> None:
        self._grid = grid
        self._by_line = by_line
        self._kept = _filled_rows(grid)
        self.source = grid.source
        self.names = list(grid.columns)
        self.is_csv = grid.separator is not None
        self.separator = grid.separator
        self.notes = grid.notes
        """What the user should be told, such as a row of totals that was left out."""

    @property
    def unread(self) -> list[str]:
        """The file's other columns."""
        read = {name_key(name) for name in self.names}
        return [name for name in self._grid.header if name and name_key(name) not in read]

    def __len__(self) -> int:
        if self._kept is not None:
            return len(self._kept)
        return len(self._grid.rows or self._grid.lines or ())

    def __contains__(self, name: object) -> bool:
        return name in self._grid.columns

    def row_name(self, row: int) -> str:
        """Such as `row 41`: where the user finds it in the file."""
        at = row if self._kept is None else int(self._kept[row])
        rows, lines = self._grid.rows, self._grid.lines
        if rows is None or (lines is not None and self._by_line):
            return f"line {(lines or ())[at]}"
        if lines is None or lines[at] == rows[at]:
            return f"row {rows[at]}"
        return f"row {rows[at]} (line {lines[at]})"

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.row_name(row)}: {problem}")

    def texts(self, name: str) -> Column:
        """The cells as text with no space around it. Typed cells read as CSV would hold them."""
        column = _stripped(self._grid.columns[name])
        if self.is_csv and may_be_guarded(column.values):
            column = column.mapped(unguard)
        if self._kept is None:
            return column
        values, codes = column.values, column.codes[self._kept]
        empty = values.index("")
        if not (codes == empty).any():  # Only rows that are left out held it.
            del values[empty]
            codes -= codes > empty
        return Column(values, codes)

    def empty_cells(self, name: str) -> NDArray[np.bool_]:
        """Which rows hold nothing at all in this column, not even `?` or `NA`."""
        empty = np.concatenate([_blank(chunk) for chunk in self._grid.columns[name]])
        return empty if self._kept is None else empty[self._kept]

    def filled(self, name: str) -> Column:
        """As `texts`, for a column that every row must fill."""
        column = self.texts(name)
        if "" in column.values:
            row = column.row_of("")
            raise self.error(row, f"{name} is empty. Fill it in, or delete the row.")
        return column

    def one_of(
        self,
        column: Column,
        known: Sequence[str],
        what: str,
        way_out: str = "",
        *,
        allow_empty: bool = False,
    ) -> Column:
        """The column in the spelling of `known`. Any other value is refused."""
        find = Vocabulary([*known, ""] if allow_empty else known).find
        if (row := column.first_row(lambda text: find(text) is None)) is not None:
            raise self.error(row, f"{not_one_of(what, column[row], known)} {way_out}".strip())
        return column.mapped(lambda text: find(text) or "")

    def numbers(
        self, name: str, way_out: str = "Correct it.", *, allow_inf: bool = False
    ) -> NDArray[np.float64]:
        """The cells as finite numbers, with NaN for those that are empty, `?` or `NA`."""
        return self._numbers(NumberReader(self._grid, name, way_out, allow_inf, is_amount=False))

    def amounts(self, name: str) -> NDArray[np.float64]:
        """As `numbers`, for costs and stakes, which cannot be negative."""
        numbers = self._numbers(
            NumberReader(self._grid, name, "Correct it.", False, is_amount=True)
        )
        wrong = (numbers < 0) | (numbers > MAX_AMOUNT)
        if wrong.any():
            row = int(wrong.argmax())
            problem = f"{name} is {numbers[row]:g}; it must be from 0 to {MAX_AMOUNT:g}."
            raise self.error(row, problem)
        numbers += 0.0  # Turns -0 into 0.
        return numbers

    def stakes(self, name: str) -> NDArray[np.float64]:
        """As `amounts`, and none may be missing: among large stakes, a guess of 1 hides errors."""
        stakes = self.amounts(name)
        if (missing := np.isnan(stakes)).any():
            problem = f"{name} is missing. Fill it in; a stake of 1 leaves penalties as they are."
            raise self.error(int(missing.argmax()), problem)
        return stakes

    def weights(self, name: str) -> NDArray[np.float64]:
        """As `amounts`; none may be missing, and not all may be 0."""
        weights = self.amounts(name)
        if (missing := np.isnan(weights)).any():
            problem = f"{name} is missing. Fill it in; a case that stands for itself weighs 1."
            raise self.error(int(missing.argmax()), problem)
        if not weights.any():
            raise InputError(f"{self.source}: {name} is 0 in every row. Give some rows a weight.")
        return weights

    def flags(self, name: str) -> NDArray[np.bool_]:
        """A column of yes and no, in which an empty cell is no."""
        column = self.texts(name)
        if (row := column.first_row(lambda text: yes_or_no(text) is None)) is not None:
            raise self.error(row, f"{name} is {quote(column[row])}. Write yes or no.")
        return np.array(list(map(yes_or_no, column.values)), np.bool_)[column.codes]

    def _numbers(self, reader: NumberReader) -> NDArray[np.float64]:
        try:
            numbers = reader.read()
        except BadCell as cell:
            raise self._about(reader.name, cell) from None
        if reader.doubt and (note := str(self._about(reader.name, reader.doubt))) not in self.notes:
            self.notes.append(note)
        return numbers if self._kept is None else numbers[self._kept]

    def _about(self, name: str, cell: BadCell) -> InputError:
        row = self.texts(name).row_of(cell.text)
        return self.error(row, f"{name} is {quote(cell.text)}, {cell.problem}")


def _stripped(chunks: list[Chunk]) -> Column:
    if all(chunk.packed is not None for chunk in chunks):
        from satisfice.inputs.tables.arrow import merged

        column = Column(*merged(chunks))
        is_bare = list(map(str.strip, column.values)) == column.values
        return column if is_bare else column.mapped(str.strip)
    seen = cells.coder()
    parts = [cells.encode(map(str.strip, chunk.values()), seen)[chunk.codes] for chunk in chunks]
    return Column(list(seen), np.concatenate(parts))


def _blank(chunk: Chunk) -> NDArray[np.bool_]:
    return np.array([not text.strip() for text in chunk.values()], np.bool_).take(chunk.codes)


def _filled_rows(grid: Grid) -> NDArray[np.intp] | None:
    """The rows that hold something, or None if they all do."""
    filled = []
    for chunks in zip(*grid.columns.values(), strict=True):
        rows = np.zeros(len(chunks[0].codes), np.bool_)
        for chunk in sorted(chunks, key=lambda chunk: chunk.codes.itemsize):
            rows |= ~_blank(chunk)
            if rows.all():
                break
        filled.append(rows)
    return None if all(map(np.all, filled)) else np.flatnonzero(np.concatenate(filled))
