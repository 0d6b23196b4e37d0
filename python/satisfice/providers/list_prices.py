"""Vendors' list prices, from the genai-prices library, which is slow to import."""

from __future__ import annotations

import re
from datetime import datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from satisfice.providers.keys import OPENAI_ADDRESS, OPENAI_ADDRESSES

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

DECISIONS = "openai-decisions"
"""Bills the Decisions API, whose rates differ from those of the same model elsewhere."""

_SOLD_BY_OPENAI = ("openai", "openai-responses", "openai-chat")
_LOCAL = re.compile(r"local|ollama|vllm|llama[._-]?cpp|lm[ _-]?studio|sglang|self[ _-]?host")
# Anyone can serve these, so their name alone says nothing of who sends the bill.
_OPEN_WEIGHTS = re.compile(
    r"gpt-oss|llama|gemma|qwen|mixtral|^mistral(-nemo|-small)?$|^deepseek-(r|v|coder)|^command-r$"
    r"|^glm|^kimi|\d+b\b|^(?!ft:).*:|gguf"
)


@cache
def version() -> str:
    from importlib import metadata

    return f"genai-prices {metadata.version('genai-prices')}"


@lru_cache(maxsize=65_536)
def price(
    provider: str, model: str, tier: str | None, at: datetime, counts: tuple[int, int, int, int]
) -> float | None:
    """`counts` are the tokens in, those of them cached and written, and the tokens out."""
    if (listed := find(provider, model)) is None:
        return None
    from genai_prices import Usage

    vendor, entry = listed
    if tier and not _has_tier(vendor, entry, tier, at):
        return None
    tokens_in, cached, written, out = counts
    usage = Usage(
        input_tokens=tokens_in,
        cache_read_tokens=cached,
        cache_write_tokens=written,
        output_tokens=out,
    )
    context = {"service_tier": tier} if tier else None
    try:
        cost = entry.calc_price(usage, vendor, genai_request_timestamp=at, price_context=context)
    except ValueError:
        return None
    return float(cost.total_price)


def _has_tier(vendor: Provider, entry: ModelInfo, tier: str, at: datetime) -> bool:
    """The library gives the standard price for a tier that it lacks, or that a reseller sells."""
    return any(entry is own for own in vendor.models) and any(
        variant.when == {"service_tier": tier}
        and (variant.constraint is None or variant.constraint.active(at))
        for variant in entry.price_variants or ()
    )


@lru_cache(maxsize=1024)
def find(provider: str, model: str) -> tuple[Provider, ModelInfo] | None:
    """The list entry for a model, if it is clear who sells it.

    `provider` may be a vendor (`groq`), a server's address, or anything else, in which case the
    model's name must tell: `claude-haiku-4-5` and `groq/llama-3.3-70b-versatile` do, and
    `llama-3.3-70b` does not.
    """
    provider, model = provider.strip().lower(), model.strip().lower()
    if not model or ("://" not in provider and _LOCAL.search(provider)):
        return None
    if "://" in provider:
        is_openai = OPENAI_ADDRESSES.fullmatch(provider)
        return _look_up(model, address=OPENAI_ADDRESS if is_openai else provider)
    if provider == DECISIONS:
        return _look_up(re.sub(r"-\d{4}-\d{2}-\d{2}$", "", model), vendor=DECISIONS)
    if provider not in _SOLD_BY_OPENAI and provider and _is_vendor(provider):
        return _look_up(model, vendor=provider)
    prefix, slash, rest = model.partition("/")
    if slash and prefix in _hosts():
        return _look_up(rest, vendor=prefix)
    if slash and _is_vendor(prefix):
        return None if _OPEN_WEIGHTS.search(rest) else _look_up(rest, vendor=prefix)
    return None if _OPEN_WEIGHTS.search(model) else _look_up(model)


def _is_vendor(name: str) -> bool:
    from genai_prices.data_snapshot import find_provider_by_id, get_snapshot

    return find_provider_by_id(get_snapshot().providers, name) is not None


def _hosts() -> set[str]:
    """Vendors that serve others' models. A maker's name before a slash may be a download's."""
    from genai_prices.data_snapshot import get_snapshot

    return {vendor.id for vendor in get_snapshot().providers if vendor.model_match is None}


def _look_up(
    model: str, *, vendor: str | None = None, address: str | None = None
) -> tuple[Provider, ModelInfo] | None:
    from genai_prices.data_snapshot import get_snapshot

    try:
        found = get_snapshot().find_provider_model(model, None, vendor, address)
    except LookupError:
        return None
    # An entry with no token rate would price every call at nothing.
    rates = found[1].get_prices(datetime.now().astimezone())
    return found if getattr(rates, "input_mtok", None) is not None else None
