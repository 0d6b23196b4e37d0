"""CSV and its kin, with commas, semicolons, tabs or bars between the cells."""

from __future__ import annotations

import csv
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TextIO

from satisfice.inputs.documents import MAX_LINE_CHARACTERS, MIB
from satisfice.inputs.errors import InputError
from satisfice.inputs.formulas import unguard
from satisfice.inputs.tables import cells
from satisfice.inputs.tables.cells import Grid
from satisfice.inputs.tables.header import HEADER_ROWS, Header, Wanted
from satisfice.inputs.tables.row_names import has_row_names, row_names_note

SEPARATORS = ",;\t|"


def read_delimited(path: Path, wanted: Wanted) -> Grid:
    # The limit is the whole process's, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    headers = {mark: wanted.find_header(_first_rows(path, mark)) for mark in SEPARATORS}
    if not any(header.matches for header in headers.values()) and '" "' in _lines(path, 0, 1)[0]:
        headers[" "] = wanted.find_header(_first_rows(path, " "))  # R's default.
    separator = max(headers, key=lambda mark: (headers[mark].matches, headers[mark].width))
    header = headers[separator]
    located = wanted.locate(header.names, str(path))
    rows = _first_rows(path, separator, header.index + 1)
    lines = _lines(path, header.index, header.index + 1 + len(rows))
    if named := has_row_names(header.names, rows, lines, separator):
        header = replace(header, names=["", *header.names])
        located = {name: index + 1 for name, index in located.items()}
    grid = None
    if path.stat().st_size >= cells.LARGE_BYTES and separator != " ":
        from satisfice.inputs.tables.arrow import read_regular_csv

        grid = read_regular_csv(path, separator, header, located, wanted)
    grid = grid or _read_rows(path, separator, header, located, wanted)
    if named:
        grid.notes.append(row_names_note(grid.source))
    return grid


def _read_rows(
    path: Path, separator: str, header: Header, located: dict[str, int], wanted: Wanted
) -> Grid:
    numbers, lines = cells.numbering(), cells.numbering()
    grid = Grid(str(path), header.names, {name: [] for name in located}, numbers, lines, separator)
    least, most = header.width, len(header.names)
    chunk_rows = max(cells.CHUNK_CELLS // most, 1024)
    pending: list[list[str]] = []
    with closing(_rows(path, separator)) as rows:
        for number, (line, row) in islice(enumerate(rows, 1), header.index + 1, None):
            if not (least <= len(row) <= most and row[0].strip()):
                text = "".join(row).strip()
                if not text or text == "```":
                    continue
                if len(row) < least or "".join(row[most:]).strip():
                    raise _ragged(f"{path}, line {line}", len(row), least, separator)
            if len(pending) == chunk_rows:
                wanted.check_rows(len(lines), path)
                grid.append(pending, located)
                pending = []
            pending.append(row)
            numbers.append(number)
            lines.append(line)
    if pending and cells.is_total(pending[-1][:least]):
        del pending[-1], lines[-1]
        grid.notes.append(cells.total_note(grid.source, numbers.pop()))
    wanted.check_rows(len(lines), path)
    grid.append(pending, located)
    return grid


def _first_rows(path: Path, separator: str, start: int = 0) -> list[list[str]]:
    """What can be read with this separator, which may be the wrong one."""
    found: list[list[str]] = []
    with closing(_rows(path, separator)) as rows, suppress(_OpenQuote):
        found.extend([*map(unguard, row)] for _, row in islice(rows, start, start + HEADER_ROWS))
    return found


def _lines(path: Path, start: int, stop: int) -> list[str]:
    with path.open(encoding="utf-8-sig") as file:
        return [file.readline(MAX_LINE_CHARACTERS) for _ in range(stop)][start:]


class _OpenQuote(InputError):
    def __init__(self, path: Path, line: int) -> None:
        super().__init__(
            f"{path}, line {line}: a quote opens here and does not close where a cell ends. "
            'Close it, and write a quote inside a cell as "".'
        )


def _rows(path: Path, separator: str) -> Generator[tuple[int, list[str]], None, None]:
    """Each row with the line that it starts on."""
    ended = False
    spanned: list[str] = []

    def lines(file: TextIO) -> Iterator[str]:
        nonlocal ended
        while text := file.readline(MAX_LINE_CHARACTERS + 1):
            if len(text) > MAX_LINE_CHARACTERS:
                raise InputError(f"{path}, line {line}: longer than the limit of 16 MiB.")
            spanned.append(text)
            yield text
        ended = True

    line = 1
    with path.open(encoding="utf-8-sig", buffering=MIB) as file:
        try:
            for row in csv.reader(lines(file), delimiter=separator, skipinitialspace=True):
                if ended:
                    raise _OpenQuote(path, line)
                if len(spanned) > 1:
                    # Lenient reading lets `"a" ,b` pass, but would let a stray quote swallow rows.
                    next(
                        csv.reader(spanned, delimiter=separator, skipinitialspace=True, strict=True)
                    )
                yield line, row
                line += len(spanned)
                spanned.clear()
        except csv.Error:
            raise _OpenQuote(path, line) from None


def _ragged(place: str, found: int, expected: int, separator: str) -> InputError:
    mark = "a tab" if separator == "\t" else f'"{separator}"'
    way_out = (
        f"Put quotes around a cell that holds {mark}."
        if found > expected
        else "Complete the row, or delete it if it is not data."
    )
    cells_found = "1 cell" if found == 1 else f"{found} cells"
    return InputError(f"{place}: it has {cells_found}, and the header has {expected}. {way_out}")
