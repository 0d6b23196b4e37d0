"""The parts of a request that it can do without, and which of them a server's error names."""

from __future__ import annotations

import re
from typing import Any

from satisfice.inputs.errors import InputError, not_one_of
from satisfice.providers.replies import dig

OPTIONAL_PARAMETERS = (
    "json_schema",
    "logprobs",
    "maxItems",
    "maxLength",
    "max_completion_tokens",
    "max_tokens",
    "prompt_cache_options",
    "reasoning_effort",
    "store",
    "temperature",
)
"""Without `json_schema`, any JSON is asked for. Without one name of the cap, the other is sent."""

_NAMED = {
    "logprobs": r"log.?prob",
    "maxItems": r"max_?items",
    "maxLength": r"max_?length",
    "prompt_cache_options": r"prompt.cache.option",
    "reasoning_effort": r"reasoning.?effort",
    "store": r"\bstore\b",
    "temperature": r"temperature",
}
# These are also named where only their value is at fault, so the error must say more.
_NAMED_AS_UNKNOWN = {
    "max_tokens": r"max_tokens",
    "max_completion_tokens": r"max_completion_tokens",
    "json_schema": r"json_schema|response_format",
}
_UNKNOWN = re.compile(
    r"unsupported|not support|unknown|unrecogni|unexpected|unavailable|extra|not (permit|allow)",
    re.I,
)


def listed_parameters(listed: str) -> frozenset[str]:
    """Those of the setting `provider.omit`."""
    names = frozenset(listed.replace(",", " ").split())
    for name in names.difference(OPTIONAL_PARAMETERS):
        raise InputError(f"provider.omit: {not_one_of('parameter', name, OPTIONAL_PARAMETERS)}")
    return names


def refused_parameters(body: dict[str, Any], said: str, parameter: Any) -> set[str]:
    """Those in `body` that an error names. Its `param` is surer than its prose, so goes first."""
    sent = _sent(body)
    texts = (parameter if isinstance(parameter, str) else "", said)
    for patterns in (_NAMED, _NAMED_AS_UNKNOWN if _UNKNOWN.search(said) else {}):
        for text in texts:
            named = {name for name, pattern in patterns.items() if re.search(pattern, text, re.I)}
            if named & sent:
                return named & sent
    return set()


def _sent(body: dict[str, Any]) -> set[str]:
    chat = dig(body, "response_format", "json_schema")
    fields = dig(chat or dig(body, "text", "format"), "schema", "properties") or {}
    keywords = {keyword for field in fields.values() for keyword in field}
    return {*body, *keywords, *(["json_schema"] if chat else [])}
