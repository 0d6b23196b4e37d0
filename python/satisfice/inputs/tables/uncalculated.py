"""Finds formulas that a script wrote and no spreadsheet has calculated: they read as 0 or empty."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath
from xml.etree import ElementTree
from xml.parsers import expat

from satisfice.inputs.documents import MIB

_FORMULA = re.compile(rb"[<:]f[\s>/]")
_REFERENCE = re.compile(r"([A-Z]{1,3})([0-9]{1,10})")
_FEWEST_ZEROS = 3
"""Where the workbook does not ask to be calculated, fewer zeros than this may well be real."""


@dataclass(slots=True)
class _Formulas:
    """One column's."""

    first_row: int
    zeros: int = 0
    has_result: bool = False
    row_without_value: int | None = None


def first_uncalculated(
    archive: zipfile.ZipFile, sheet: str, columns: Collection[int], rows: range
) -> tuple[int, int] | None:
    """The row (from 1) and the column (from 0) of such a formula, among these."""
    book = ElementTree.fromstring(archive.read(_part(archive, "workbook.xml")))
    part = _sheet_part(archive, book, sheet)
    if not _has_formulas(archive, part):
        return None
    found = _SheetScan(rows).read(archive, part)
    asks = any(
        settings.get("fullCalcOnLoad") in ("1", "true") for settings in book.iterfind("{*}calcPr")
    )
    # Excel lists the formulas that it has calculated in this part.
    calculated = any(name.endswith("calcChain.xml") for name in archive.namelist())
    calculated = calculated or any(formulas.has_result for formulas in found.values())
    for column, formulas in sorted(found.items()):
        if column not in columns:
            continue
        if formulas.row_without_value is not None:
            return formulas.row_without_value, column
        if not formulas.has_result and (
            asks or (not calculated and formulas.zeros >= _FEWEST_ZEROS)
        ):
            return formulas.first_row, column
    return None


def column_number(letters: bytes) -> int:
    """1 for `A`, and 27 for `AA`."""
    return sum(26**i * (letter - 64) for i, letter in enumerate(reversed(letters)))


def _part(archive: zipfile.ZipFile, ending: str) -> str:
    ending = "/" + ending.lower()
    names = [n for n in archive.namelist() if f"/{n}".replace("\\", "/").lower().endswith(ending)]
    if not names:
        raise zipfile.BadZipFile(f"it has no {ending[1:]}")
    return min(names, key=len)


def _sheet_part(archive: zipfile.ZipFile, book: ElementTree.Element, sheet: str) -> str:
    links = ElementTree.fromstring(archive.read(_part(archive, "workbook.xml.rels")))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for about in book.iterfind("{*}sheets/{*}sheet"):
        for key, link in about.items() if about.get("name") == sheet else ():
            if key.endswith("}id") and link in targets:
                return _part(archive, "/".join(PurePosixPath(targets[link]).parts[-2:]).strip("/"))
    raise zipfile.BadZipFile("a sheet is missing")


def _has_formulas(archive: zipfile.ZipFile, part: str) -> bool:
    carried = b""
    with archive.open(part) as file:
        while data := file.read(4 * MIB):
            if _FORMULA.search(carried + data):
                return True
            carried = data[-2:]
    return False


class _SheetScan:
    def __init__(self, rows: range) -> None:
        self._rows = rows
        self._found: dict[int, _Formulas] = {}
        self._row = self._unnamed = 0
        self._reference: str | None = None
        self._is_text = self._is_formula = False
        self._value: str | None = None
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start

    def read(self, archive: zipfile.ZipFile, part: str) -> dict[int, _Formulas]:
        with archive.open(part) as file:
            self._parser.ParseFile(file)
        return self._found

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2]
        if name == "c":
            if "r" in attributes:
                self._reference, self._unnamed = attributes["r"], 0
            else:  # It follows the cell before it.
                self._unnamed += 1
            self._is_text = attributes.get("t") in ("str", "inlineStr")
            self._is_formula, self._value = False, None
        elif name == "f" and self._row in self._rows:
            self._is_formula = True
            self._parser.EndElementHandler = self._end
        elif name in ("v", "t") and self._is_formula:
            self._value = ""
            self._parser.CharacterDataHandler = self._text
        elif name == "row":
            self._row = int(attributes.get("r", self._row + 1))
            self._reference, self._unnamed = None, 0

    def _text(self, text: str) -> None:
        self._value = ((self._value or "") + text)[:40]

    def _end(self, name: str) -> None:
        self._parser.CharacterDataHandler = None
        if name.rpartition(":")[2] != "c":
            return
        self._parser.EndElementHandler = None
        named = _REFERENCE.fullmatch(self._reference or "")
        column = (column_number(named[1].encode()) if named else 0) + self._unnamed - 1
        formulas = self._found.setdefault(column, _Formulas(self._row))
        value = (self._value or "").strip()
        if self._value is None or not (value or self._is_text):
            formulas.row_without_value = formulas.row_without_value or self._row
        elif value in ("", "0", "0.0"):
            formulas.zeros += bool(value)
        else:
            formulas.has_result = True
        self._is_formula = False
