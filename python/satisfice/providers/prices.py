"""The one price table: the user's own rates on top of the genai-prices library's."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from satisfice.inputs.config import DEFAULT_PRICING
from satisfice.inputs.validation import Checked, amount, validate
from satisfice.ledger.outcome import Charge, digest
from satisfice.providers import list_prices
from satisfice.providers.list_prices import DECISIONS

_DATE_SUFFIX = re.compile(r"[-@](\d{4}-\d{2}-\d{2}|\d{8})$")


@dataclass(frozen=True, slots=True)
class Rates(Checked):
    """Dollars per million tokens. A cache rate that is not given is the input rate."""

    input_per_mtok: float
    output_per_mtok: float
    cached_input_per_mtok: float | None = None
    cache_write_per_mtok: float | None = None

    def price(self, tokens_in: int, cached: int, written: int, tokens_out: int) -> float:
        plain, read, write = (
            self.input_per_mtok,
            self.cached_input_per_mtok,
            self.cache_write_per_mtok,
        )
        return (
            (tokens_in - cached - written) * plain
            + cached * (plain if read is None else read)
            + written * (plain if write is None else write)
            + tokens_out * self.output_per_mtok
        ) / 1e6


MOCK_RATES = Rates(0.4, 1.6)


@dataclass(frozen=True, slots=True)
class PriceTable:
    """Models' prices. `provider` is whoever bills a call, by a name `list_prices.find` knows."""

    own: Mapping[str, Rates] = field(default_factory=dict)
    own_version: str = ""
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    """List prices change with the date, so one moment holds for all of a table's bills."""

    @property
    def version(self) -> str:
        return " + ".join(filter(None, (self.own_version, list_prices.version())))

    def version_for(self, provider: str, model: str) -> str:
        """The version of just that part of the table which prices this model."""
        if self._own_rates(provider, model) is None:
            return self.version
        return self.own_version or "built-in"

    def has_price(self, provider: str, model: str, tier: str | None = None) -> bool:
        return self.price(provider, model, 1, 1, tier=tier) is not None

    def price(
        self,
        provider: str,
        model: str,
        input_tokens: int | None,
        output_tokens: int | None,
        cached_tokens: int = 0,
        cache_write_tokens: int = 0,
        *,
        tier: str | None = None,
    ) -> float | None:
        """One call's cost, or None without a price or with counts that are missing or absurd."""
        if input_tokens is None or output_tokens is None:
            return None
        counts = (input_tokens, cached_tokens, cache_write_tokens, output_tokens)
        if min(counts) < 0 or cached_tokens + cache_write_tokens > input_tokens:
            return None
        if rates := self._own_rates(provider, model, tier):
            return rates.price(*counts)
        if standard := self._own_rates(provider, model):  # The list may be in another currency.
            return None if standard.price(*counts) else 0.0
        return list_prices.price(provider, model, tier, self.at, counts)

    def most(
        self,
        provider: str,
        model: str,
        input_tokens: int,
        output_tokens: int,
        tiers: Iterable[str] = (),
    ) -> float | None:
        """The dearest that a call of this size can be, whatever the cache does, also on `tiers`."""
        costs = [
            self.price(provider, model, input_tokens, output_tokens, cached, written, tier=tier)
            for cached, written in ((0, 0), (input_tokens, 0), (0, input_tokens))
            for tier in (None, *tiers)
        ]
        return max((cost for cost in costs if cost is not None), default=None)

    def price_charge(self, charge: Charge) -> float | None:
        provider, model, tokens_in, cached, written, tokens_out, reported, _, tier = charge
        if reported is not None:
            return reported
        return self.price(provider, model, tokens_in, tokens_out, cached, written, tier=tier)

    def price_bill(self, charges: Iterable[Charge]) -> tuple[float, float]:
        """The known cost, and the most that the rest can add: infinite if nothing bounds it."""
        known = unknown = 0.0
        for charge in charges:
            if (cost := self.price_charge(charge)) is not None:
                known += cost
            else:
                unknown += math.inf if charge.reserved_usd is None else charge.reserved_usd
        return known, unknown

    def _own_rates(self, provider: str, model: str, tier: str | None = None) -> Rates | None:
        if self.own:
            name = f"decisions:{model}" if provider == DECISIONS else model
            name = f"{tier}:{name}" if tier else name
            if rates := self.own.get(name) or self.own.get(_DATE_SUFFIX.sub("", name)):
                return rates
        return MOCK_RATES if provider == "mock" else None


@dataclass(slots=True)
class _PricingFile(Checked):
    version: str | None = None
    models: dict[str, Rates] | None = None


def load_prices(path: Path | str | None = DEFAULT_PRICING) -> PriceTable:
    """The built-in table under a pricing file. Only the default file may be absent."""
    if path is None or (Path(path) == Path(DEFAULT_PRICING) and not Path(path).exists()):
        return PriceTable()
    from satisfice.inputs.yaml_files import read_yaml

    return prices_from(read_yaml(path), str(path))


def prices_from(content: Mapping[str, Any], place: str) -> PriceTable:
    """The built-in table under `{version, models: {NAME: {input_per_mtok, ...}}}`."""
    given = validate(_PricingFile, content, place)
    models = given.models or {}
    for name, rates in models.items():
        for key in Rates.__slots__:
            if (rate := getattr(rates, key)) is not None:
                amount(rate, f"{place}: models.{name}.{key}")
    return own_prices(models, given.version)


def own_prices(rates: Mapping[str, Rates], version: str | None = None) -> PriceTable:
    """The built-in table under rates that have been checked."""
    if rates and not version:
        version = f"own-{digest(repr(sorted(rates.items()))):016x}"[:12]
    return PriceTable(dict(rates), version or "")
