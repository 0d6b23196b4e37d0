"""A figure and its interval as text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from satisfice.render.formats import UNKNOWN, Format, decimals_for, interval, money, percent

Figures = Mapping[str, Any]


def amount(value: float | None) -> str:
    """Three digits of even a small amount."""
    return money(value, decimals_for([value]) if value and abs(value) > 1e-6 else None)


def dollars(value: float | None) -> str:
    return UNKNOWN if value is None else f"{'-' * (value < 0)}${amount(abs(value))}"


def span(ends: Any, form: Format = percent) -> str:
    if ends is None:
        return ""
    low, high = ends
    if high is None:
        return "too few to bound" if low is None else f"{form(low)} or more"
    return f"up to {form(high)}" if low is None else interval(ends, form)


def ranged(figures: Figures, key: str, form: Format = percent, absent: str = UNKNOWN) -> str:
    """For example: 80.0% (58.4% to 91.9%). A run file of routeval's has no intervals."""
    if (value := figures.get(key)) is None:
        return absent
    ends = figures.get(f"{key}_ci95")
    is_fixed = ends is None or (None not in ends and form(ends[0]) == form(ends[1]))
    return form(value) if is_fixed else f"{form(value)} ({span(ends, form)})"
