"""Reads a model's reply, trusting nothing about its shape."""

from __future__ import annotations

import json
import re
from typing import Any

from satisfice.providers.calls import CallRecord
from satisfice.providers.client import MALFORMED

MAX_TOKENS = 10**9
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


class BadReply(Exception):
    """A reply that was paid for, and holds no usable answer."""

    def __init__(self, message: str, stop_reason: str = MALFORMED) -> None:
        super().__init__(message)
        self.stop_reason = stop_reason


def dig(value: Any, *path: str | int) -> Any:
    """What lies at `path` inside JSON, or None."""
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def items(value: Any, *path: str | int) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def record_usage(reply: dict[str, Any], record: CallRecord) -> None:
    """Takes either API's names. Counts that are missing or cannot be true stay unknown."""
    if isinstance(model := reply.get("model"), str):
        record.model_version = model[:200]
    usage = reply.get("usage")
    chat = dig(usage, "prompt_tokens") is not None
    given, made = ("prompt", "completion") if chat else ("input", "output")
    tokens_in, tokens_out = _count(usage, f"{given}_tokens"), _count(usage, f"{made}_tokens")
    cached = _count(usage, f"{given}_tokens_details", "cached_tokens") or 0
    written = _count(usage, f"{given}_tokens_details", "cache_write_tokens") or 0
    if not tokens_in or tokens_out is None or cached + written > tokens_in:
        return
    # Some vendors count reasoning in the total alone, and bill it as output all the same.
    tokens_out = max(tokens_out, (_count(usage, "total_tokens") or 0) - tokens_in)
    record.input_tokens, record.output_tokens = tokens_in, tokens_out
    record.cached_tokens, record.cache_write_tokens = cached, written
    record.reasoning_tokens = _count(usage, f"{made}_tokens_details", "reasoning_tokens") or 0


def json_answer(text: Any) -> dict[str, Any]:
    if not isinstance(text, str) or not text.strip():
        raise BadReply("the reply holds no text")
    fenced = _FENCED.fullmatch(text.strip())
    try:
        answer = json.loads(fenced[1] if fenced else text)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise BadReply("the answer is not a JSON object; the server may not enforce schemas")
    return answer


def _count(usage: Any, *path: str) -> int | None:
    count = dig(usage, *path)
    whole = type(count) in (int, float) and 0 <= count <= MAX_TOKENS and count == int(count)
    return int(count) if whole else None
