"""The record of one model call, and how a decision-maker reports that a call failed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from satisfice.inputs.records import Record

Signal = Literal["throttled", "fatal", "failed"] | float
"""What a failure means for the run: slow down; stop, because every call will fail alike; or
nothing, unless it keeps happening. A number is throttling, with the seconds to wait."""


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


class CallFailed(Exception):
    """Raised by a decision-maker whose call failed, with what the call used."""

    def __init__(
        self, stop_reason: str, message: str, record: CallRecord, signal: Signal | None = None
    ) -> None:
        super().__init__(message)
        self.stop_reason = stop_reason
        self.record = record
        self.signal = signal
