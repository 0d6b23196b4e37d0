"""From what a call says that it used, to its line on the bill and its cost to the budget."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

from satisfice.ledger.outcome import Charge
from satisfice.providers.prices import PriceTable
from satisfice.providers.usage import tier_name

BYTES_A_TOKEN = 2
"""Prose and JSON take 3 to 4, so a reservation errs on the high side."""
UNPRICED_TIER_FACTOR = 10
"""On a tier with no price, the budget is charged this many times the standard price. It is more
than any listed tier costs."""
_CHEAPER_TIERS = ("flex", "batch")


def charge_for(
    get: Callable[[str], Any], provider: str, model: str, bound: float | None, prices: PriceTable
) -> Charge:
    """`get` reads a `CallRecord`'s fields. Its own provider and model win over those given."""
    provider, model = str(get("provider") or provider), str(get("model") or model)
    counts = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")
    tokens_in, cached, written, tokens_out = (as_count(get(name)) for name in counts)
    tier = tier_name(get("service_tier"))
    charge = Charge(provider, model, tokens_in, cached or 0, written or 0, tokens_out,
                    as_amount(get("cost_usd")), None, tier)  # fmt: skip
    # Other calls' costs bound this one's only if it has a price at all.
    bounding = None if tier in _CHEAPER_TIERS else tier
    if prices.price_charge(charge) is None and prices.has_price(provider, model, bounding):
        return charge._replace(reserved_usd=bound)
    return charge


def cash_for(charge: Charge, prices: PriceTable) -> float | None:
    """What the budget is charged; None for the call's reservation."""
    known, unknown = prices.price_bill([charge])
    if not unknown:
        return known
    if charge.service_tier in (None, *_CHEAPER_TIERS):
        return None
    standard = prices.price_charge(charge._replace(service_tier=None))
    return None if standard is None else UNPRICED_TIER_FACTOR * standard


def as_amount(value: Any) -> float | None:
    """A negative or absurd figure is unknown, never a refund."""
    number = float(value) if isinstance(value, Real) or hasattr(value, "as_tuple") else math.nan
    return number if 0 <= number < math.inf else None


def as_count(value: Any) -> int | None:
    number = as_amount(value)
    return None if number is None else int(number)
