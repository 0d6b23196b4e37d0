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
    """`cost_usd` wins over tokens. With neither it nor a priced model, the cost is unknown."""

    role: str = ""
    provider: str = ""
    model: str = ""
    input_tokens: int | None = None
    """Cached and cache-written tokens included."""
    output_tokens: int | None = None
    """Reasoning tokens included."""
    cost_usd: float | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    model_version: str | None = None
    """The model that the reply says it came from."""
    simulated_latency_ms: float = 0.0
    elapsed_ms: float = 0.0
    probabilities: dict[str, float] | None = None
    ok: bool = True
    error: str | None = None
    service_tier: str | None = None
    """Such as `priority` or `flex`, which have prices of their own. None is the standard one."""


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
