"""A request that an agent makes through the SDK: whether it can be priced, and what it may cost."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from satisfice.inputs.errors import quote
from satisfice.providers.billing import BYTES_A_TOKEN, as_count
from satisfice.providers.calls import request_digest
from satisfice.providers.keys import Server
from satisfice.providers.list_prices import DECISIONS
from satisfice.providers.prices import PriceTable
from satisfice.providers.replies import dig
from satisfice.providers.usage import tier_name

CHAT, COMPLETIONS, EMBEDDINGS = "/chat/completions", "/completions", "/embeddings"
PRICED_BY_TOKENS = (CHAT, "/responses", "/responses/compact", COMPLETIONS, EMBEDDINGS, "/decisions")
UNCAPPED_OUTPUT_TOKENS = 4096
"""Reserved for a request that sets no cap of its own."""

_TOOLS_WITH_FEES = ("web_search", "file_search", "code_interpreter", "image_generation")
_OUTPUT_CAPS = ("max_completion_tokens", "max_output_tokens", "max_tokens")


class Unmeterable(Exception):
    """Its cost would not be on the bill."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} cannot be metered. Use a client of your own for it, and report each call "
            "with session.record_call"
        )


@dataclass(frozen=True, slots=True)
class AgentRequest:
    url: str
    path: str
    body: dict[str, Any]
    """As it is sent."""
    biller: str
    asked_for_usage: bool
    """False for a stream whose usage is asked for by the meter alone."""

    @classmethod
    def read(cls, server: Server, base: str, method: str, url: str, content: bytes) -> AgentRequest:
        """`base` is the server's address as the SDK spells it. Raises `Unmeterable`."""
        if not url.startswith(base):
            raise Unmeterable("A call to another server than --base-url")
        path = "/" + url.removeprefix(base).partition("?")[0]
        if method != "POST" or path not in PRICED_BY_TOKENS:
            raise Unmeterable(f"{method} {quote(path)}")
        body = _priced_by_tokens(content)
        asked = True
        if body.get("stream") and path in (CHAT, COMPLETIONS):
            asked = bool(dig(body, "stream_options", "include_usage"))
            body["stream_options"] = {**(body.get("stream_options") or {}), "include_usage": True}
        # Any server may speak these APIs under any model's name, at a price of its own.
        biller = "openai" if server.is_openai else server.address
        return cls(url, path, body, DECISIONS if path == "/decisions" else biller, asked)

    @property
    def model(self) -> str:
        return str(self.body["model"])

    def digest(self) -> str:
        """Without `prompt_cache_key`, which changes no answer and which frameworks draw anew."""
        body = {name: value for name, value in self.body.items() if name != "prompt_cache_key"}
        return request_digest("agent", self.url, body)

    def reservation(self, prices: PriceTable, least_input_tokens: int) -> float | None:
        """None if the model has no price."""
        body = self.body
        size = len(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
        cap = next(filter(None, (as_count(body.get(name)) for name in _OUTPUT_CAPS)), None)
        replies = 0 if self.path == EMBEDDINGS else as_count(body.get("n")) or 1
        tier = tier_name(body.get("service_tier"))
        return prices.most(
            self.biller,
            self.model,
            max(least_input_tokens, size // BYTES_A_TOKEN),
            replies * (cap or UNCAPPED_OUTPUT_TOKENS),
            [tier] if tier else [],
        )


def _priced_by_tokens(content: bytes) -> dict[str, Any]:
    try:
        body = json.loads(content)
    except ValueError:
        body = None
    if not isinstance(body, dict) or not body.get("model"):
        raise Unmeterable("A request that names no model")
    if body.get("background"):
        raise Unmeterable("A call in the background")
    if body.get("web_search_options") is not None or body.get("audio"):
        raise Unmeterable("Web search or audio, which has a price of its own,")
    for tool in body.get("tools") or ():
        kind = str(dig(tool, "type"))
        if kind.startswith(_TOOLS_WITH_FEES) or "container" in str(
            dig(tool, "environment", "type")
        ):
            raise Unmeterable(f"The hosted tool {quote(kind)}, which has a fee of its own,")
    return body
