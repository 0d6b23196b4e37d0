"""Refuses a workbook that would take all memory, or crash the reader, before it is loaded."""

from __future__ import annotations

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from satisfice.inputs.documents import MIB
from satisfice.inputs.errors import InputError
from satisfice.inputs.tables.uncalculated import column_number

MAX_UNPACKED_BYTES = 2048 * MIB
MAX_SHEET_CELLS = 50_000_000

_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})([0-9]{1,10})"[^<>/]{0,200}>')
_FAR_BELOW_ZERO = re.compile(
    rb"<v>-(?:[0-9]{12}|[0-9.]{1,30}[eE]\+?(?:1[1-9]|[2-9][0-9]|[0-9]{3}))"
)
"""From -1e11 down. As a date, such a number makes the reader print a Rust backtrace."""
_PLACE_AND_STYLE = re.compile(rb'<c r="([A-Z]{1,3}[0-9]{1,10})"[^<>]*? s="([0-9]{1,9})"')
_BUILT_IN_DATES = frozenset(map(str, [*range(14, 23), 45, 46, 47]))
_NO_FORMAT_CODE = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')


def check_workbook(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could take all memory."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path}: unpacks to more than the limit of 2 GiB. Save it as CSV.")
        for part in archive.infolist():
            if "worksheets/" not in part.filename.lower():
                continue
            column, row, far_below_zero = _scan(archive, part)
            if column_number(column) * row > MAX_SHEET_CELLS:
                raise InputError(
                    f"{path}: a sheet reaches column {column.decode()} and row {row:,}, past "
                    f"the limit of {MAX_SHEET_CELLS:,} cells. Clear stray cells, or use CSV."
                )
            for style in _date_styles(archive) if far_below_zero else ():
                if style in far_below_zero:
                    raise InputError(
                        f"{path}, cell {far_below_zero[style]}: it is formatted as a date, and "
                        "its number is out of any date's range. Correct it, or its format."
                    )


def _scan(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> tuple[bytes, int, dict[int, str]]:
    """The last column and row, and by style, the first cell that is far below zero."""
    columns, row, carried = {b""}, 0, b""
    far_below_zero: dict[int, str] = {}
    with archive.open(part) as file:
        while data := file.read(4 * MIB):
            data = carried + data
            if found := _FILLED_CELL.findall(data):
                letters, numbers = zip(*found, strict=True)
                columns.update(letters)
                row = max(row, *map(int, set(numbers)))
            for value in _FAR_BELOW_ZERO.finditer(data):
                start = data.rfind(b"<c ", max(value.start() - 1000, 0), value.start())
                if start >= 0 and (cell := _PLACE_AND_STYLE.match(data, start, value.start())):
                    far_below_zero.setdefault(int(cell[2]), cell[1].decode())
            carried = data[-256:]
    return max(columns, key=lambda letters: (len(letters), letters)), row, far_below_zero


def _date_styles(archive: zipfile.ZipFile) -> list[int]:
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    dates = _BUILT_IN_DATES.union(
        own.get("numFmtId", "")
        for own in styles.iterfind("{*}numFmts/{*}numFmt")
        if set(_NO_FORMAT_CODE.sub("", own.get("formatCode", "")[:255]).lower()) & set("dmyhs")
    )
    listed = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return [number for number, style in listed if style.get("numFmtId") in dates]
