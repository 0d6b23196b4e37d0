"""Writes real Excel workbooks for tests."""

import csv
from pathlib import Path

import openpyxl


def write_workbook(path, rows=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, sheet_rows in (sheets or {"Sheet1": rows}).items():
        sheet = book.create_sheet(title)
        for row in sheet_rows:
            sheet.append(row)
    book.save(path)
    return Path(path)


def typed_rows(csv_path):
    """A CSV file's rows as a spreadsheet holds them once it is opened: numbers are numbers."""

    def typed(text):
        try:
            return float(text)
        except ValueError:
            return text or None

    with Path(csv_path).open(newline="", encoding="utf-8") as file:
        return [list(map(typed, row)) for row in csv.reader(file)]
