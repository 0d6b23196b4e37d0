"""Seeded properties of the parsers of numbers, headers and workbooks.

FUZZ_SEEDS=1000 runs each for minutes.
"""

import csv
import io
import math
import os
import random
import re
import unicodedata
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
import xlsxwriter
from satisfice.domains.tables.fields import read_field
from satisfice.inputs.errors import InputError
from satisfice.inputs.tables import cells, read_table
from satisfice.inputs.tables.numbers import read_number

NAMES = ["case_id", "amount", "label"]
PIECES = [*"0123456789" * 3, *".,.,' -+()eE$€%kM_\u00a0\u202f\u2212²½٣５\n", "000", "kg", " USD"]


@pytest.fixture(params=range(int(os.environ.get("FUZZ_SEEDS", "2"))))
def draw(request):
    return random.Random(request.param)


def jumble(draw, pieces, most):
    return "".join(draw.choices(pieces, k=draw.randrange(most)))


def saved(rows, separator):
    with Path("t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return "t.csv"


def test_a_number_keeps_every_digit_and_its_sign_and_loses_no_letter(draw):
    for _ in range(10_000):
        text = jumble(draw, PIECES, 9)
        if (written := read_number(text)) is None:
            continue
        plain = unicodedata.normalize("NFKC", text)
        mantissa, *power = re.split(r"(?<=[0-9.])[eE](?=[-+\u2212]?[0-9])", plain)
        digits = re.sub(r"\D", "", mantissa).strip("0")
        assert not set(text) & set("²½"), text
        assert set(filter(str.isalpha, mantissa)) <= set(written.unit), text
        for value in {written.by_point, written.by_comma} - {None}:
            assert math.isfinite(value), text
            if len(digits) < 15 and (not power or abs(value) > 1e-300):
                assert f"{abs(value):.14e}"[:16].replace(".", "").strip("0") == digits, text
                assert not value or (value < 0) == bool(set(mantissa) & set("-(\u2212")), text


def test_a_column_in_any_style_is_read_rightly_or_refused(draw):
    read = 0
    for _ in range(100):
        group, point = draw.choice([",.", ".,", " ,", "'.", ("", "."), ("", ",")])
        unit = draw.choice(["{} €", "${}", "{} EUR", "R$ {}"])
        values = [round(10 ** draw.uniform(0, 7), draw.choice([0, 0, 2])) for _ in range(3)]
        marks = str.maketrans({",": group, ".": point})
        texts = [unit.format(f"{v:,.2f}".removesuffix(".00").translate(marks)) for v in values]
        path = saved([["n", "m"], *([t, "x"] for t in texts)], draw.choice(",;\t"))
        with suppress(InputError):
            assert read_table(path, ["n", "m"]).stakes("n").tolist() == values, texts
            read += 1
    assert read > 70


def outcome(path):
    try:
        table = read_table(path, NAMES, others=True)
        fields = [read_field(table, name, False) for name in table.names]
    except InputError as error:
        assert str(error).startswith(path)
        return "refused"
    return [[field[row] for row in range(len(table))] for field in fields]


def test_a_mangled_file_gives_one_result_at_any_size(draw, monkeypatch):
    stray = [*',;\t|""\n\n\r \0\ufeffx1.', "\r\n", "label", "Total", "```", "NA", "inf", "1e5"]
    for _ in range(100):
        text = "case_id,amount,label\n" + draw.choice(["a,1.5,yes\nb,2,no\n", "1,a,1,y\n2,b,2,n\n"])
        text = text.replace(",", draw.choice(",;\t"))
        for _ in range(draw.randrange(1, 4)):
            at = draw.randrange(len(text) + 1)
            text = text[:at] + jumble(draw, stray, 3) + text[at + draw.randrange(2) :]
        Path("t.csv").write_bytes(text.encode())
        found = []
        for large_bytes in (1 << 20, 0):
            monkeypatch.setattr(cells, "LARGE_BYTES", large_bytes)
            found.append(outcome("t.csv"))
        assert found[0] == found[1], text


def test_a_header_is_found_under_any_title_and_in_any_spelling(draw):
    spellings = [str, str.upper, str.title, " {} ".format, lambda name: name.replace("_", " ")]
    for _ in range(100):
        names = draw.sample([*NAMES, "note", "", "x y"], 6)
        words = ["Claims", "label", "amount", " ", ",", ";", '"', "2026", "é"]
        titles = [[jumble(draw, words, 5)] for _ in range(draw.randrange(4))]
        rows = [[f"{name}{n}" for name in names] for n in range(3)]
        header = [draw.choice(spellings)(name) for name in names]
        table = read_table(saved([*titles, header, *rows], draw.choice(",;\t|")), NAMES)
        for name in NAMES:
            assert table.texts(name).tolist() == [f"{name}{n}" for n in range(3)]


def test_a_damaged_workbook_is_read_or_refused(draw):
    whole = io.BytesIO()
    with xlsxwriter.Workbook(whole) as book:
        sheet = book.add_worksheet()
        sheet.write_row("B2", NAMES)
        sheet.write_column("B3", ["a", "b"])
        sheet.write_formula("C3", "=1+1", None, 2)
        sheet.write("C4", 45000, book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.merge_range("D3:D4", "yes")
    with zipfile.ZipFile(whole) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    values = ["", "0", "-1", "A1", "C9", "D4:B2", "A1:XFD9", "B2:D4", "1e400", "s", "e", "x", "<"]
    for _ in range(40):
        name = draw.choice(["xl/worksheets/sheet1.xml"] * 20 + sorted(parts))
        spot = draw.choice(list(re.finditer(r'(?<==")[^"]*|(?<=<v>)[^<]*', parts[name])))
        changed = parts[name][: spot.start()] + draw.choice(values) + parts[name][spot.end() :]
        with zipfile.ZipFile("t.xlsx", "w") as archive:
            for part, content in (parts | {name: changed}).items():
                archive.writestr(part, content)
        found = outcome("t.xlsx")
        assert found == "refused" or len(found) >= len(NAMES)
