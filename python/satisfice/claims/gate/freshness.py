"""How old a source is for a claim."""

from __future__ import annotations

from datetime import UTC, date, datetime

# The greatest age in days that is still current, and still recent.
_AGES = {"volatile": (1, 7), "slow_changing": (7, 90), "static": (90, 365)}
_LONGEST_DATE = 64


def parse_day(value: object) -> date | None:
    """The day that a date, an ISO or mail time stamp, or a spelled date names without doubt."""
    if isinstance(value, datetime):
        return (value.astimezone(UTC) if value.tzinfo else value).date()
    if isinstance(value, date):
        return value
    if not isinstance(value, str) or not 0 < len(text := value.strip()) <= _LONGEST_DATE:
        return None
    try:
        return datetime.fromisoformat(text).date()
    except ValueError:
        return _spelled_day(text)


def _spelled_day(text: str) -> date | None:
    from dateutil.parser import parse

    # dateutil fills in what is missing and guesses at 03/04/2024, so both guesses must agree.
    year_first = text[:4].isdecimal()
    try:
        days = {
            parse(
                text, default=default, dayfirst=day_first and not year_first, ignoretz=True
            ).date()
            for default, day_first in ((datetime(2000, 1, 1), False), (datetime(2004, 3, 3), True))
        }
    except (ValueError, ArithmeticError):
        return None
    return days.pop() if len(days) == 1 else None


def classify_freshness(published_at: str | None, as_of: date, time_sensitivity: str) -> str:
    published = parse_day(published_at)
    if published is None or published > as_of:
        return "undated"
    current, recent = _AGES[time_sensitivity]
    age = (as_of - published).days
    return "current" if age <= current else "recent" if age <= recent else "stale"
