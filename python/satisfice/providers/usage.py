"""Reads what a reply says that it used, under each vendor's names."""

from __future__ import annotations

from typing import Any

from satisfice.providers.calls import CallRecord
from satisfice.providers.replies import dig

MAX_TOKENS = 10**9

_STANDARD_TIERS = ("", "default", "auto", "standard", "on_demand")
_DETAILS = ("prompt_tokens_details", "input_tokens_details", "prompt_token_details")
_CACHED = ("cached_tokens", "prompt_cache_hit_tokens", "num_cached_tokens", "cached_input_tokens",
           "cache_read_tokens", "cache_read_input_tokens")  # fmt: skip
_WRITTEN = ("cache_write_tokens", "cache_creation_tokens", "cache_creation_input_tokens",
            "cache_created_input_tokens", "cache_write_input_tokens")  # fmt: skip
_ANTHROPIC_NAMES = {"cache_read_input_tokens", "cache_creation_input_tokens"}


def record_usage(reply: dict[str, Any], record: CallRecord) -> None:
    """Counts that are missing or cannot be true stay unknown."""
    if isinstance(model := reply.get("model"), str):
        record.model_version = model[:200]
    usage = reply.get("usage")
    record.service_tier = tier_name(reply.get("service_tier") or dig(usage, "service_tier"))
    if not isinstance(usage, dict):
        return
    tokens_in = _first(usage, "prompt_tokens", "input_tokens")
    tokens_out = _first(usage, "completion_tokens", "output_tokens")
    cached, written = _cache_count(usage, _CACHED), _cache_count(usage, _WRITTEN)
    if tokens_out is None or cached is None or written is None:
        return
    total = _first(usage, "total_tokens")
    if tokens_in is None:
        missed = _first(usage, "prompt_cache_miss_tokens")
        tokens_in = None if missed is None else missed + cached
    elif _leaves_out_the_cache(usage, tokens_in, tokens_out, cached + written, total):
        tokens_in += cached + written
    if not tokens_in or cached + written > tokens_in:
        return
    # Some vendors count reasoning in the total alone, and bill it as output all the same.
    tokens_out = max(tokens_out, (total or 0) - tokens_in)
    record.input_tokens, record.output_tokens = tokens_in, tokens_out
    record.cached_tokens, record.cache_write_tokens = cached, written
    details = (usage.get("completion_tokens_details"), usage.get("output_tokens_details"), usage)
    record.reasoning_tokens = max(_first(part, "reasoning_tokens") or 0 for part in details)


def tier_name(given: Any) -> str | None:
    """None for the standard tier, whatever it is called."""
    name = given.strip().lower()[:60] if isinstance(given, str) else ""
    return None if name in _STANDARD_TIERS else name


def _leaves_out_the_cache(
    usage: dict[str, Any], tokens_in: int, tokens_out: int, cache: int, total: int | None
) -> bool:
    """Anthropic's input count does. Gateways keep its names for the cache, and count either way."""
    if _ANTHROPIC_NAMES.isdisjoint(usage):
        return False
    if cache > tokens_in or total == tokens_in + cache + tokens_out:
        return True
    return total is None and not any(usage.get(name) for name in ("prompt_tokens", *_DETAILS))


def _cache_count(usage: dict[str, Any], names: tuple[str, ...]) -> int | None:
    """The largest, since a gateway may fill OpenAI's field with 0 beside the vendor's own."""
    parts = (usage, *(usage.get(name) for name in _DETAILS))
    given = [dig(part, name) for part in parts for name in names]
    counts = [_count(value) for value in given if value is not None]
    return None if None in counts else max(filter(None, counts), default=0)


def _first(usage: Any, *names: str) -> int | None:
    given = (dig(usage, name) for name in names)
    return _count(next((value for value in given if value is not None), None))


def _count(value: Any) -> int | None:
    whole = type(value) in (int, float) and 0 <= value <= MAX_TOKENS and value == int(value)
    return int(value) if whole else None
