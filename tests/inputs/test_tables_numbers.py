import csv
import math
import random
from pathlib import Path

import numpy as np
import pytest
from satisfice.inputs.errors import InputError
from satisfice.inputs.tables import read_table
from workbooks import write_workbook


def numbers(texts, separator=",", beside="x"):
    with Path("t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([["n", "m"], *([t, beside] for t in texts)])
    return read_table("t.csv", ["n", "m"]).numbers("n").tolist()


@pytest.mark.parametrize(
    ("texts", "separator", "expected"),
    [
        (["1.234", "12"], ",", [1.234, 12]),
        (["1.234", "0.5"], ";", [1.234, 0.5]),
        (["1.234", "0,5"], ";", [1234, 0.5]),
        (["1,234", "0,125"], ";", [1.234, 0.125]),
        (["1,234", "1,234,567"], ",", [1234, 1234567]),
        (["1,234", "12,34,567.5"], "\t", [1234, 1234567.5]),
        (["1\u202f234,5", "1'000", "2,5E-3"], ";", [1234.5, 1000, 0.0025]),
        (["$1,200.50", "-$3", "($4.25)", "5"], ",", [1200.5, -3, -4.25, 5]),
        (["12,5 €", "3 €"], ";", [12.5, 3]),
        (["12.5%", "7 %"], ",", [0.125, 0.07]),
        (
            ["１２", "\u22123", "+4", ".5", "1e3", " 6 ", "70 kg"],
            ",",
            [12, -3, 4, 0.5, 1000, 6, 70],
        ),
    ],
)
def test_numbers_as_people_write_them(texts, separator, expected):
    assert numbers(texts, separator) == expected


@pytest.mark.parametrize(
    ("text", "separator"), [("1.234", ";"), ("1,234", ";"), ("1.234", "\t"), ("1,234", ",")]
)
def test_an_ambiguous_number_is_never_guessed(text, separator):
    with pytest.raises(InputError, match=rf'row 3: n is "{text}", which could mean 1\.?234 or'):
        numbers(["7", text], separator)


def test_another_column_can_settle_the_decimal_mark():
    assert numbers(["1.234"], ";", beside="2,5") == [1234]
    assert numbers(["1.234"], ";", beside="2.5") == [1.234]
    assert numbers(["1,234"], ",", beside="2.5") == [1234]
    with pytest.raises(InputError, match="could mean"):
        numbers(["1.234"], ",", beside="2,5")


def test_a_workbooks_real_numbers_are_not_read_in_the_style_of_its_text():
    write_workbook("t.xlsx", [["a", "b", "c"], [1.234, 1.234, 2.5], [5, "1,5", "1,234"]])
    table = read_table("t.xlsx", ["a", "b", "c"])
    assert table.numbers("a").tolist() == [1.234, 5]
    with pytest.raises(InputError, match='row 3: b is "1,5"'):
        table.numbers("b")


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["1.5", "2,5"], "decimal point"),
        (["$1", "€2"], "Use one unit"),
        *(
            (["1", text], "not a number")
            for text in ["inf", "1e999", "1_0", "1,2,3", "about 3", "-"]
        ),
    ],
)
def test_what_is_not_a_number_is_named(texts, message):
    with pytest.raises(InputError, match=f"row 3: .*{message}"):
        numbers(texts)


def test_missing_cells_are_nan():
    assert all(map(math.isnan, numbers(["", "?", "NA", "n/a", "NaN", "#DIV/0!", " "])))


def test_every_locale_reads_back_exactly():
    rng = random.Random(3)
    values = [0.25] + [round(rng.uniform(-1, 1) * 10 ** rng.randrange(8), 3) for _ in range(300)]
    for thousands, point in ((",", "."), (".", ","), (" ", ","), ("", ","), ("'", ".")):
        marks = str.maketrans({",": thousands, ".": point})
        texts = [f"{value:,}".translate(marks) for value in values]
        assert np.array_equal(numbers(texts, ";"), values)
