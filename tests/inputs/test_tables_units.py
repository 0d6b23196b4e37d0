import csv
import random
from pathlib import Path

import pytest
from satisfice.domains.tables.fields import read_field
from satisfice.inputs.errors import InputError
from satisfice.inputs.tables import cells, read_table
from workbooks import write_workbook


@pytest.fixture(params=[",", ";", "large", "xlsx"])
def table(request, monkeypatch):
    """Makes a table with the column `n`, beside one that shows a decimal point."""

    def make(texts, name="n"):
        rows = [[name, "m"], *([text, 2.5] for text in texts)]
        if request.param == "xlsx":
            return read_table(write_workbook("t.xlsx", rows), rows[0])
        if request.param == "large":
            monkeypatch.setattr(cells, "LARGE_BYTES", 0)
        with Path("t.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=";" if request.param == ";" else ",").writerows(rows)
        return read_table("t.csv", rows[0])

    return make


SCALED = ["1.2 k", "1.2k", "12 M", "12M", "3 bn", "2 Mio", "2 Mio.", "4 Cr", "5 K", "7 B", "3 mil",
          "2 million", "$12 M", "$1.2k", "12 M€", "12 k€", "M$12", "K€12", "5 ct", "5¢", "5 bps",
          "5‰", "12 万", "10²", "12¹", "1½", "12 xyz", "$5%", "€5 USD", "12 DR"]  # fmt: skip


def test_a_suffix_that_is_not_known_is_never_dropped(table):
    for text in SCALED:
        for texts in ([100, text, 300], [0, text, text]):
            for read in (table(texts).stakes, table(texts).numbers):
                with pytest.raises(InputError) as caught:
                    read("n")
                assert f'row 3: n is "{text}"' in str(caught.value)


@pytest.mark.parametrize("text", ["5%", "100 JPY", "JPY 100", "¥100", "100 €", "12 m", "3 L"])
def test_a_unit_among_plain_numbers_is_refused(table, text):
    for read in (table([100, text, 300]).stakes, table([100, text, 300]).numbers):
        with pytest.raises(InputError, match=f'row 3: n is "{text}"'):
            read("n")


def test_a_measure_among_plain_numbers_is_noted_in_a_check_and_refused_in_a_stake(table):
    read = table([60, "70 kg", 80])
    assert read.numbers("n").tolist() == [60, 70, 80]
    assert 'row 3: n is "70 kg", but other numbers there have no unit' in read.notes[0]
    with pytest.raises(InputError, match='row 3: n is "70 kg"'):
        read.stakes("n")


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["100 JPY", "200 JPY", 5], [100, 200, 5]),
        (["5%", 0, 0], [0.05, 0, 0]),
        (["$5", 1, 2], [5, 1, 2]),
        (["$5 USD", "6 USD"], [5, 6]),
        (["950 €", "1.500 €", "2,50 €"], [950, 1500, 2.5]),
        (["950 €", "1.500 €", "1.000.000 €"], [950, 1500, 1e6]),
        (["$0.125", "$1.500"], [0.125, 1.5]),
        (["$1,500", "$2.50"], [1500, 2.5]),
    ],
)
def test_what_is_certain_is_read(table, texts, expected):
    assert table(texts).stakes("n").tolist() == expected


@pytest.mark.parametrize(
    "texts",
    [
        ["950 €", "1.500 €"],
        ["€950", "€1.500"],
        ["950 EUR", "1.500 EUR"],
        ["R$ 950", "R$ 1.500"],
        ["950.50 €", "1.500 €"],
        [950.5, "$1.500"],
        ["$2,50", "$1,500"],
    ],
)
def test_money_is_not_given_three_decimals_by_guess(table, texts):
    with pytest.raises(InputError, match=r"row 3: .* could mean"):
        table(texts).stakes("n")


def test_metres_in_a_check_may_be_millions_in_a_stake(table):
    assert table(["1.8 m", "2 m"]).numbers("n").tolist() == [1.8, 2]
    with pytest.raises(InputError, match='not certain what "m" means'):
        table(["1.8 m", "2 m"]).stakes("n")


def test_seconds_are_not_taken_for_milliseconds(table):
    assert table(["5 ms"], "wall_ms").amounts("wall_ms").tolist() == [5]
    with pytest.raises(InputError, match='wall_ms is "5 s"'):
        table(["5 s"], "wall_ms").amounts("wall_ms")


def test_a_check_of_scaled_amounts_is_not_taken_for_categories(table):
    draw = random.Random(0)
    with pytest.raises(InputError, match="in full"):
        read_field(table([f"{draw.randrange(999) / 10}k" for _ in range(50)]), "n", False)
    assert read_field(table(["4K", "8K"]), "n", False).categories == ["4K", "8K"]
