from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from satisfice import InputError
from satisfice.inputs.tables import read_table
from satisfice.inputs.tables.dates import read_time, read_times, time_text

DAYS = [
    datetime(2025, 1, 2, tzinfo=UTC),
    datetime(2025, 3, 14, tzinfo=UTC),
    datetime(2026, 2, 1, tzinfo=UTC),
]


def read(*cells):
    Path("t.csv").write_text("when,x\n" + "".join(f'"{cell}",1\n' for cell in cells))
    return read_times(read_table("t.csv", ["when", "x"]), "when").tolist()


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%d %b %Y",
     "%B %d, %Y", "%d-%b-%y", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M"],
)  # fmt: skip
def test_every_usual_spelling_gives_the_same_times(form):
    assert read(*(day.strftime(form) for day in DAYS)) == [day.timestamp() for day in DAYS]


@pytest.mark.parametrize(
    "cells", [("9", "10"), ("2024", "2025"), ("2024-12", "2025-01"), ("Dec 2024", "Jan 2025"),
              ("2024Q4", "Q1 2025"), ("2025-01-01T23:00+05:00", "2025-01-01T20:00Z")],
)  # fmt: skip
def test_periods_and_zones_come_in_order(cells):
    first, second = read(*cells)
    assert first < second


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (("01/02/2025", "03/04/2025"), "row 2.*day first or month first"),
        (("13/02/2025", "02/13/2025"), "row 3.*the other way round"),
        (("2025-01-01", "2025-13-01"), "row 3.*not a date"),
        (("2025-01-01", "March"), "row 3.*not a date"),
        (("20250101", "20251341"), "row 3"),
        (("2025-01-01", "NA"), "row 3.*not a date"),
    ],
)
def test_what_is_not_certainly_a_date_is_refused_by_its_row(cells, said):
    with pytest.raises(InputError, match=said):
        read(*cells)


def test_a_time_survives_being_written():
    rng = np.random.default_rng(0)
    for seconds in [0, 7, 2025, 86_400 * 20_000, *rng.integers(10**6, 4 * 10**9, 200) + 0.25]:
        assert read_time(time_text(seconds, exact=True)) == seconds
