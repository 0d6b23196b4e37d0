"""Dates and times as people write them, read as seconds since 1970 in UTC.

A plain number, such as a year or the number of a week, only puts cases in order.
"""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from satisfice.inputs.errors import InputError, quote

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from satisfice.inputs.tables.table import Table

_NUMBER = re.compile(r"\d{1,14}(\.\d+)?")
_COMPACT = re.compile(r"(19|20)\d{6}")
_MONTH = re.compile(r"(\d{4})[-/](\d\d?)|(\d\d?)[-/.](\d{4})")
_QUARTER = re.compile(r"(\d{4})[ -]?Q([1-4])|Q([1-4])[ -/]?(\d{4})", re.IGNORECASE)
_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)(.*)")
_WORDED = re.compile(r".*[^\W\d]{3}.*|\d{4}([-/.])\d\d?\1\d\d?(?!\d).*")
_LARGEST_COUNT = 1e6
"""A smaller number counts periods. A larger one is seconds since 1970, or milliseconds."""
_MILLISECONDS = 1e11
_LONGEST = 64
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_WAY_OUT = "Write dates like 2026-03-31."


def read_time(value: object, name: str = "time") -> float:
    """One date by itself. One that could be read in two ways is refused."""
    text = str(value).strip()
    found = {seconds for first in (True, False) if (seconds := _read(text, first)) is not None}
    if len(found) != 1:
        why = "could be day first or month first" if found else "is not a date"
        raise InputError(f"{name} is {quote(text)}, which {why}. {_WAY_OUT}")
    return found.pop()


def read_times(table: Table, name: str) -> NDArray[np.float64]:
    """A column of dates. Its own dates must show whether days or months come first."""
    import numpy as np

    column = table.filled(name)
    texts, counts = column.values, column.counts()

    def refuse(at: int, why: str) -> InputError:
        row = column.row_of(texts[at])
        return table.error(row, f"{name} is {quote(texts[at])}, {why}. {_WAY_OUT}")

    shown: dict[bool, int] = {}
    doubtful = None
    for at, text in enumerate(texts):
        if match := _DAY_OR_MONTH_FIRST.fullmatch(text):
            first, second = int(match[1]), int(match[3])
            if first > 12 >= second or second > 12 >= first or match[2] == ".":
                shown.setdefault(second <= 12, at)
            elif doubtful is None and first != second and first <= 12:
                doubtful = at
    if len(shown) == 2:
        earlier, later = sorted(shown.values())
        raise refuse(
            later, f"but {quote(texts[earlier])} has its day and month the other way round"
        )
    seconds = np.array([_read(text, False not in shown) for text in texts], np.float64)
    if np.isnan(seconds).any():
        raise refuse(int(np.isnan(seconds).argmax()), "which is not a date")
    if doubtful is not None and not shown:
        raise refuse(doubtful, "which could be day first or month first")
    plain = np.array([bool(_NUMBER.fullmatch(t)) for t in texts]) & (
        np.abs(seconds) < _LARGEST_COUNT
    )
    compact = np.array([bool(_COMPACT.fullmatch(text)) for text in texts])
    if compact.any():
        plain |= ~compact & np.array([text.isdecimal() for text in texts])
    if plain.any() and not plain.all():
        few_are_plain = 2 * counts[plain].sum() <= counts.sum()
        raise refuse(int((plain == few_are_plain).argmax()), "which is written unlike the others")
    return seconds[column.codes]


def time_text(seconds: float, *, exact: bool = False) -> str:
    """The day, or the number that stood for it. If `exact`, `read_time` gives the same again."""
    if 0 <= seconds < _LARGEST_COUNT:
        return f"{seconds:.15g}"
    moment = _EPOCH + timedelta(seconds=seconds)
    is_day = not exact or seconds % 86_400 == 0
    return moment.date().isoformat() if is_day else moment.isoformat()


def _read(text: str, day_first: bool) -> float | None:
    if len(text) > _LONGEST:
        return None
    with suppress(ValueError, OverflowError):
        if _NUMBER.fullmatch(text) and not _COMPACT.fullmatch(text) and not _MONTH.fullmatch(text):
            return float(text) / (1000 if float(text) > _MILLISECONDS else 1)
        if moment := _moment(text, day_first):
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return None


def _moment(text: str, day_first: bool) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if match := _MONTH.fullmatch(text):
        return datetime(int(match[1] or match[4]), int(match[2] or match[3]), 1)
    if match := _QUARTER.fullmatch(text):
        return datetime(int(match[1] or match[4]), 3 * int(match[2] or match[3]) - 2, 1)
    from dateutil import parser

    if match := _DAY_OR_MONTH_FIRST.fullmatch(text):
        day, month = (match[1], match[3]) if day_first or match[2] == "." else (match[3], match[1])
        year = int(match[4]) + (0 if len(match[4]) == 4 else 2000 if int(match[4]) < 70 else 1900)
        date = datetime(year, int(month), int(day))
        return parser.parse(match[5].lstrip("T, "), default=date) if match[5] else date
    if not _WORDED.fullmatch(text):
        return None
    # What the text leaves out comes from the default, so two defaults show what that is.
    one, other = (parser.parse(text, default=datetime(2000 + 4 * n, n, 1)) for n in (1, 3))
    return one if one == other else None
