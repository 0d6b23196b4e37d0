"""Excel workbooks. The table is on the first visible sheet that holds its columns."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import python_calamine as calamine

from satisfice.inputs.documents import MIB
from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.tables import cells
from satisfice.inputs.tables.cells import Grid
from satisfice.inputs.tables.header import HEADER_ROWS, Header, Wanted

MAX_UNPACKED_BYTES = 2048 * MIB
MAX_SHEET_CELLS = 50_000_000
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})([0-9]{1,10})"[^<>/]{0,200}>')


def read_workbook(path: Path, wanted: Wanted) -> Grid:
    try:
        _check_size(path)
        with calamine.CalamineWorkbook.from_path(path) as book:
            return _read_book(book, path, wanted)
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"{path}: cannot be read as an Excel workbook ({error}). "
            "Save it again as .xlsx with no password, or as CSV."
        ) from None


def _read_book(book: calamine.CalamineWorkbook, path: Path, wanted: Wanted) -> Grid:
    headers: dict[str, Header] = {}
    best = None
    for about in book.sheets_metadata:
        visible = about.visible == calamine.SheetVisibleEnum.Visible
        if visible and about.typ == calamine.SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(about.name)
            header = wanted.find_header([row for _, row in islice(_rows(sheet), HEADER_ROWS)])
            if header.names:
                headers[about.name] = header
                if best is None or header.matches > headers[best.name].matches:
                    best = sheet
    if best is None:
        raise InputError(f"{path}: it is empty. It needs a header and a row for each case.")
    source = f"{path}, sheet {quote(best.name)}" if len(headers) > 1 else str(path)
    grid = _read_sheet(best, headers[best.name], source, wanted)
    for name, header in headers.items():
        if name != best.name and header.matches == headers[best.name].matches:
            grid.notes.append(
                f"{path}: sheet {quote(best.name)} is read, and sheet {quote(name)} is not, though "
                "it has the same columns. To read that one, move it to the front."
            )
    return grid


def _read_sheet(sheet: calamine.CalamineSheet, header: Header, source: str, wanted: Wanted) -> Grid:
    located = wanted.locate(header.names, source)
    numbers = cells.numbering()
    grid = Grid(source, header.names, {name: [] for name in located}, rows=numbers)
    pending: list[list[str]] = []
    for number, row in islice(_rows(sheet), header.index + 1, None):
        if len(pending) * len(row) >= cells.CHUNK_CELLS:
            grid.append(pending, located)
            pending = []
        pending.append(row)
        numbers.append(number)
    if pending and cells.is_total(pending[-1][: header.width]):
        pending.pop()
        grid.notes.append(cells.total_note(source, numbers.pop()))
    wanted.check_rows(len(numbers), source)
    grid.append(pending, located)
    return grid


def _rows(sheet: calamine.CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, with their numbers."""
    for number, row in enumerate(sheet.iter_rows() if sheet.start else (), 1):
        if row.count("") < len(row):
            yield number, list(map(_text, row))


def _text(value: Any) -> str:
    # Excel shows 15 digits; the rest is noise from its sums, and CSV would not hold it.
    if type(value) is float and not value.is_integer():
        return f"{value:.15g}"
    return cells.cell_text(value)


def _check_size(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could take all memory."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path}: unpacks to more than the limit of 2 GiB. Save it as CSV.")
        for part in archive.infolist():
            if "worksheets/" in part.filename.lower():
                column, row = _last_cell(archive, part)
                width = sum(26**i * (letter - 64) for i, letter in enumerate(reversed(column)))
                if width * row > MAX_SHEET_CELLS:
                    raise InputError(
                        f"{path}: a sheet reaches column {column.decode()} and row {row:,}, past "
                        f"the limit of {MAX_SHEET_CELLS:,} cells. Clear stray cells, or use CSV."
                    )


def _last_cell(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> tuple[bytes, int]:
    columns, row, carried = {b""}, 0, b""
    with archive.open(part) as file:
        while data := file.read(4 * MIB):
            if found := _FILLED_CELL.findall(carried + data):
                letters, numbers = zip(*found, strict=True)
                columns.update(letters)
                row = max(row, *map(int, set(numbers)))
            carried = data[-256:]
    return max(columns, key=lambda letters: (len(letters), letters)), row
