"""Numbers written in words."""

import pytest
from satisfice.claims.matching.quantities import read_quantity


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("zero", 0),
        ("twenty-five", 25),
        ("a hundred and five", 105),
        ("nineteen hundred", 1900),
        ("half a million", 500_000),
        ("one hundred and twenty-one thousand and six", 121_006),
        ("one thousand million", 10**9),
        ("one billion two million three", 1_002_000_003),
        ("nineteen eighty", None),
        ("twenty ten", None),
        ("two-three", None),
        ("zero five", None),
        ("five thousand two thousand", None),
        ("two thousand twelve hundred", None),
    ],
)
def test_words_make_one_number_or_none(text, amount):
    found = read_quantity(text, 0)
    assert (found and found[0].amount) == amount
