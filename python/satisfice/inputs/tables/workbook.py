"""Excel workbooks. The table is on the first visible sheet that holds its columns."""

from __future__ import annotations

import sys
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

import python_calamine as calamine

from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.tables import cells
from satisfice.inputs.tables.cells import Grid
from satisfice.inputs.tables.header import HEADER_ROWS, Header, Wanted
from satisfice.inputs.tables.spelling import name_key
from satisfice.inputs.tables.uncalculated import first_uncalculated
from satisfice.inputs.tables.workbook_limits import check_workbook

_DAMAGE = (
    calamine.CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    expat.ExpatError,
    EOFError,
    LookupError,
    OverflowError,
    RuntimeError,
    ValueError,
)


def read_workbook(path: Path, wanted: Wanted) -> Grid:
    try:
        check_workbook(path)
        with calamine.CalamineWorkbook.from_path(path) as book:
            return _read_book(book, path, wanted)
    except InputError:
        raise
    except BaseException as error:
        # A panic in the reader's Rust is no Exception, and has no class that can be imported.
        panic = type(error).__name__ == "PanicException"
        if not (panic or isinstance(error, _DAMAGE)):
            raise
        date = panic or isinstance(error, OverflowError)
        hint = "A date cell may be out of range: correct any that shows as ####. " if date else ""
        raise InputError(
            f"{path}: cannot be read as an Excel workbook ({error}). {hint}"
            "Save it again as .xlsx with no password, or as CSV."
        ) from None


def _read_book(book: calamine.CalamineWorkbook, path: Path, wanted: Wanted) -> Grid:
    headers: dict[str, Header] = {}
    best = None
    for about in book.sheets_metadata:
        visible = about.visible == calamine.SheetVisibleEnum.Visible
        if visible and about.typ == calamine.SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(about.name)
            header = _find_header(sheet, wanted)
            if header.names:
                headers[about.name] = header
                if best is None or header.matches > headers[best.name].matches:
                    best = sheet
    if best is None:
        raise InputError(f"{path}: it is empty. It needs a header and a row for each case.")
    source = f"{path}, sheet {quote(best.name)}" if len(headers) > 1 else str(path)
    grid = _read_sheet(path, best, headers[best.name], source, wanted)
    for name, header in headers.items():
        if name != best.name and header.matches == headers[best.name].matches:
            grid.notes.append(
                f"{path}: sheet {quote(best.name)} is read, and sheet {quote(name)} is not, though "
                "it has the same columns. To read that one, move it to the front."
            )
    return grid


def _find_header(sheet: calamine.CalamineSheet, wanted: Wanted) -> Header:
    """Its index is its row's number. Of a header in two tiers, the lower one names the columns."""
    top = {number: row for number, _, row in islice(_rows(sheet, across=False), HEADER_ROWS)}
    header = wanted.find_header(list(top.values()))
    if not header.names:
        return header
    number = list(top)[header.index]
    keys = {name_key(name) for name in (*wanted.required, *wanted.optional)}
    for first, last, left, _ in _merged(sheet):
        is_tall = first <= number < last and last in top
        if is_tall and name_key(header.names[left]) in keys:
            tiers = zip(header.names, top[last], strict=True)
            return Header(last, [low.strip() or high for high, low in tiers], header.matches)
    return Header(number, header.names, header.matches)


def _read_sheet(
    path: Path, sheet: calamine.CalamineSheet, header: Header, source: str, wanted: Wanted
) -> Grid:
    located = wanted.locate(header.names, source)
    numbers = cells.numbering()
    grid = Grid(source, header.names, {name: [] for name in located}, rows=numbers)
    pending: list[list[str]] = []
    last: list[str] = []
    for number, unmerged, row in _rows(sheet, across=True):
        if number <= header.index:
            continue
        if len(pending) * len(row) >= cells.CHUNK_CELLS:
            grid.append(pending, located)
            pending = []
        pending.append(row)
        numbers.append(number)
        last = unmerged
    end = sys.maxsize
    if cells.is_total(last[: header.width]):
        pending.pop()
        grid.notes.append(cells.total_note(source, end := numbers.pop()))
    wanted.check_rows(len(numbers), source)
    grid.append(pending, located)
    names = {index + (sheet.start or (0, 0))[1]: name for name, index in located.items()}
    with zipfile.ZipFile(path) as archive:
        cell = first_uncalculated(archive, sheet.name, names, range(header.index + 1, end))
    if cell:
        raise InputError(
            f"{source}, row {cell[0]}: {names[cell[1]]} is a formula that has not been calculated. "
            "Open the workbook in a spreadsheet and save it first. If that does not help, "
            "recalculate it and paste the results as values."
        )
    return grid


def _rows(
    sheet: calamine.CalamineSheet, across: bool
) -> Iterator[tuple[int, list[str], list[str]]]:
    """The rows that are not empty: the number, the cells, and those with merged cells filled in."""
    waiting = sorted(_merged(sheet), reverse=True)
    spanning: dict[int, tuple[int, int, str]] = {}
    for number, values in enumerate(sheet.iter_rows() if sheet.start else (), 1):
        while waiting and waiting[-1][0] <= number:
            _, last, left, right = waiting.pop()
            spanning[left] = last, right if across else left, _text(values[left]) if values else ""
        if values.count("") == len(values):
            continue
        row = filled = list(map(_text, values))
        if spanning := {left: span for left, span in spanning.items() if span[0] >= number}:
            filled, done = row.copy(), 0
            for left, (_, right, text) in sorted(spanning.items()):
                if left >= done:  # Only a damaged file has ranges that overlap.
                    done = min(right + 1, len(row))
                    filled[left:done] = [text] * (done - left)
        yield number, row, filled


def _merged(sheet: calamine.CalamineSheet) -> list[tuple[int, int, int, int]]:
    """Each range's first and last row number, and its first and last place in a row."""
    top, start = sheet.start or (0, 0)
    return [
        (first + 1, last + 1, left - start, right - start)
        for (first, left), (last, right) in sheet.merged_cell_ranges or ()
        if first >= top and 0 <= left - start < sheet.width and left <= right
    ]


def _text(value: Any) -> str:
    # Excel shows 15 digits; the rest is noise from its sums, and CSV would not hold it.
    if type(value) is float and not value.is_integer():
        return f"{value:.15g}"
    return cells.cell_text(value)
