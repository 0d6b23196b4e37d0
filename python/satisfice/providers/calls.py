"""The record of one model call, and how a decision-maker reports that a call failed."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from satisfice.inputs.records import Record


class Unserved(NamedTuple):
    """A call was turned away and nothing was billed, so it can be made again."""

    cause: Literal["busy", "unreachable", "no_credit"]
    wait: float = 0.0
    """The seconds that the server asked for."""
    message: str = ""


Signal = Literal["fatal", "failed"] | Unserved
"""What a failure means for the run: stop, because every call will fail alike; nothing, unless it
keeps happening; or wait and make the call again."""


@dataclass(slots=True)
class CallRecord(Record):
    """What one model call used, as your own decision-maker or agent reports it.

    With neither `cost_usd` nor the tokens of a priced model, the cost is unknown, never zero.

    Args:
        role: What the call was for, such as `selector` or `classifier`.
        provider: Who bills it, such as `openai`.
        model: The model at whose price the tokens are charged.
        input_tokens: Tokens read, cached and cache-written ones included.
        output_tokens: Tokens written, reasoning included.
        cost_usd: What it cost. This wins over tokens.
        cached_tokens: Input tokens that were read from the provider's cache.
        cache_write_tokens: Input tokens that were written to it.
        reasoning_tokens: Output tokens that were spent on reasoning.
        model_version: The model that the reply says it came from.
        simulated_latency_ms: Time to add to the decision's simulated latency.
        elapsed_ms: How long the call really took.
        probabilities: In a saved run, each option's probability as the reply gave it.
        ok: False makes a decision-maker's call a failure, which is still paid for.
        error: Why it failed.
        service_tier: Such as `priority` or `flex`, which have prices of their own. None is the
            standard one.

    Example:
        >>> class Cautious:
        ...     def select(self, obs):
        ...         return {"next_action": "stop"}, CallRecord("selector", cost_usd=0.001)
        ...     def classify(self, obs):
        ...         return {"action": "escalate"}, CallRecord("classifier", cost_usd=0.002)
        >>> case = get_domain("returns").generate()["dev"][0]
        >>> run_case(case, "fetch_all", adapter=Cautious()).steps[-1].call.cost_usd
        0.002
    """

    role: str = ""
    provider: str = ""
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    model_version: str | None = None
    simulated_latency_ms: float = 0.0
    elapsed_ms: float = 0.0
    probabilities: dict[str, float] | None = None
    ok: bool = True
    error: str | None = None
    service_tier: str | None = None


class CallFailed(Exception):
    """Raised by a decision-maker whose call failed, with what the call used."""

    def __init__(
        self, stop_reason: str, message: str, record: CallRecord, signal: Signal | None = None
    ) -> None:
        super().__init__(message)
        self.stop_reason = stop_reason
        self.record = record
        self.signal = signal


def request_digest(reader: str, url: str, body: Any) -> str:
    """A request's name in the cache. Each `reader` keeps replies in a form of its own."""
    # Keys are not sorted: their order in a schema changes what a model writes.
    return hashlib.sha256(json.dumps([reader, url, body]).encode()).hexdigest()
