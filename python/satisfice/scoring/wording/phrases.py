"""Phrases about savings that the report and the plan's summary share."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from satisfice.render.formats import about, count, listing, money, percent
from satisfice.scoring.audits import audit_text
from satisfice.stats._comparison import Comparison


def span(least: float, most: float) -> str:
    """An amount, or a range of them."""
    return money(most) if money(least) == money(most) else f"{money(least)} to {money(most)}"


def a_year(volume: float | None, *amounts: float) -> str:
    """For example: `, or 433,800 a year`. Nothing without a volume."""
    return f", or {times(volume, *amounts)} a year" if volume else ""


def times(cases: float, *amounts: float) -> str:
    """What amounts a case come to on so many cases. A large one loses its cents."""
    totals = [amount * cases for amount in amounts]
    # Rounding error must not take a whole sum down to the one below.
    texts = (count(math.floor(x + 1e-6)) if abs(x) >= 100 else money(x) for x in totals)
    return " to ".join(dict.fromkeys(texts))


def settled_saving(found: Comparison, volume: float | None) -> str:
    low, high = found.ends or (0, 0)
    how = ", with every open case at its worst" if low < high and found.mean_diff is None else ""
    least = f"{money(found.margin)} a case{a_year(volume, found.margin)}"
    return f"That is settled{how}: expect to save at least {least}."


def finding(name: str, found: Comparison, rival: str, cases: str, volume: float | None) -> str:
    """For example: a is 2.71 to 3.40 a case cheaper than b on 900 cases (0.5% of them open)."""
    low, high = found.ends or (0, 0)
    yearly = a_year(volume, -high, -low) if high < 0 else ""
    where = f"{yearly and ','} on {cases}{_openness(found)}"
    return f"{name} is {_difference(found, rival)}{yearly}{where}"


def _difference(found: Comparison, rival: str) -> str:
    low, high = found.ends or (0, 0)
    if low == high == 0:
        return f"no cheaper or dearer than {rival}"
    if high < 0:
        return f"{span(-high, -low)} a case cheaper than {rival}"
    if low > 0:
        return f"{span(low, high)} a case dearer than {rival}"
    return f"between {money(-low + 0.0)} a case cheaper and {money(high)} dearer than {rival}"


def _openness(found: Comparison) -> str:
    if not found.open_share:
        return ""
    is_audited = found.ends != found.mean_diff_range
    return f" ({percent(found.open_share)} of them open{', as audited' if is_audited else ''})"


def way_to_settle(found: Comparison, audit: Mapping[str, Any] | None) -> str:
    """A sentence, or nothing."""
    if audit:
        return f"To settle it, {audit_text(audit)}."
    return f"About {about(found.cases_needed)} cases would settle it." if found.cases_needed else ""


def doubt_about(sources: Mapping[str, str]) -> str:
    """Names the sources whose empty cells may have been misread, and both readings."""
    signs = "; ".join(list(sources.values())[:3]) + ("; and so on" if len(sources) > 3 else "")
    return (
        f"No saving that rests on {listing(list(sources), 4, 'or')} is "
        f"settled: {signs}. In the domain file, write `empty: not_run` if the check was not run "
        "there, or `empty: unavailable` if it was paid for and gave nothing."
    )
