"""How old a source is for a claim."""

from __future__ import annotations

from datetime import UTC, date, datetime

from satisfice.claims.folding import fold
from satisfice.claims.matching.dates import read_date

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
        return _spelled_day(fold(text))


def _spelled_day(text: str) -> date | None:
    weekday = text.startswith(("mon", "tue", "wed", "thu", "fri", "sat", "sun"))
    text = text.partition(" ")[2] if weekday else text
    found = read_date(text, 0, capital=True) if text else None
    if found is None or len(found[0].readings) > 1:
        return None
    year, month, day = found[0].readings[0]
    try:
        return date(year, month, day) if year and month and day else None
    except ValueError:
        return None


def classify_freshness(published_at: str | None, as_of: date, time_sensitivity: str) -> str:
    published = parse_day(published_at)
    if published is None or published > as_of:
        return "undated"
    current, recent = _AGES[time_sensitivity]
    age = (as_of - published).days
    return "current" if age <= current else "recent" if age <= recent else "stale"
