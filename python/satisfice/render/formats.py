"""The one place where numbers become text. `None` and NaN are unknown."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence

UNKNOWN = "unknown"
MOST_DECIMALS = 8

Format = Callable[[float | None], str]


def money(value: float | None, decimals: int | None = None) -> str:
    """Two decimals, and more where a small amount needs them: 20.00, 0.026, 0.00041."""
    if value is None or not math.isfinite(value):
        return UNKNOWN
    if abs(value) >= 1e15 or (decimals is None and 0 < abs(value) < 10**-MOST_DECIMALS):
        return f"{value:.2e}"
    return f"{value + 0.0:,.{decimals_for([value], 2) if decimals is None else decimals}f}"


def price(value: float) -> str:
    """An amount that a user set, with all of its digits: 0.10, 0.125."""
    exact = (n for n in range(2, MOST_DECIMALS + 1) if round(value, n) == value)
    return money(value, next(exact, None))


def decimals_for(values: Iterable[float | None], digits: int = 3) -> int:
    """Decimals for a column of amounts, so that the smallest shows this many digits."""
    sizes = [abs(value) for value in values if value and math.isfinite(value)]
    if not sizes:
        return 2
    power = int(f"{min(sizes):.{digits - 1}e}".partition("e")[2])  # Once rounded: 0.0999 is 0.10.
    return min(max(digits - 1 - power, 2), MOST_DECIMALS)


def signed(value: float | None, decimals: int | None = None) -> str:
    """A difference in money."""
    text = money(value, decimals)
    return f"+{text}" if text != UNKNOWN and value and value > 0 else text


def percent(share: float | None) -> str:
    """Never rounds to 0% or 100% a share that is not."""
    if share is None or not math.isfinite(share):
        return UNKNOWN
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def points(difference: float | None) -> str:
    """A difference of two shares, in percentage points."""
    if difference is None or not math.isfinite(difference):
        return UNKNOWN
    decimals = decimals_for([difference * 100], 1) if abs(difference) < 0.0005 else 1
    return f"{difference * 100:+.{decimals}f}" if difference else "0.0"


def count(value: float | None, noun: str = "", plural: str = "") -> str:
    """1 case, 3,428 cases, or the number alone."""
    if value is None or not math.isfinite(value):
        return UNKNOWN
    name = noun if value == 1 or not noun else plural or f"{noun}s"
    return f"{value:,.0f} {name}".rstrip()


def number(value: float | None, digits: int = 3) -> str:
    """This many significant digits, whole part kept: 0.25, 2.13, 1,234."""
    if value is None or not math.isfinite(value):
        return UNKNOWN
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def about(value: float) -> str:
    """An estimated count, rounded up to two digits: 3,900."""
    step = 10 ** max(len(str(math.ceil(value))) - 2, 0)
    return f"{-(-math.ceil(value) // step) * step:,}"


def milliseconds(value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return UNKNOWN
    return f"{number(value / 1000)} s" if value >= 1000 else f"{number(value)} ms"


def interval(ends: Sequence[float | None] | None, form: Format = signed) -> str:
    return UNKNOWN if ends is None else f"{form(ends[0])} to {form(ends[1])}"


def listing(names: Sequence[str], most: int = 6, last: str = "and") -> str:
    """For example: a, b and c."""
    shown = (
        [*names] if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    )
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
