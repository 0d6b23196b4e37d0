"""What one decision did, step by step. These tuples are stored as JSON lists: append only."""

from __future__ import annotations

from typing import Any, NamedTuple

from satisfice.ledger.outcome import Charge

FETCH = "fetch"
SELECT = "select"
CLASSIFY = "classify"
CALL = "call"
"""A model call that the strategy made itself. Its action is the model."""
DECIDE = "decide"
"""The strategy gave a label of its own."""
FALLBACK = "fallback"
"""The decision failed. The reason code is its stop reason."""

FORCED = "forced"
FAILED = "failed"

Pairs = tuple[tuple[str, Any], ...]


class Call(NamedTuple):
    charge: Charge
    known_usd: float
    open_usd: float
    """The most that a call of unknown cost can be; otherwise 0."""
    simulated_latency_ms: float = 0.0
    elapsed_ms: float = 0.0
    model_version: str | None = None
    reasoning_tokens: int = 0
    journal: tuple[str, str] | None = None
    """The question and the reply of an agent's call, kept only where its decision failed."""


class TraceStep(NamedTuple):
    """One step. For a failed call, the reason code and summary say how it failed."""

    kind: str
    action: str
    status: str
    reason_code: str = ""
    summary: str = ""
    evidence_ids: tuple[str, ...] = ()
    probabilities: Pairs | None = None
    conditions: Pairs | None = None
    missing: tuple[str, ...] = ()
    call: Call | None = None


def restore_step(stored: Any) -> TraceStep:
    """A step that has been through JSON."""
    kind, action, status, code, summary, refs, odds, conditions, missing, call = stored
    return TraceStep(
        kind, action, status, code, summary, (*refs,), _as_pairs(odds), _as_pairs(conditions),
        (*missing,), call and Call(Charge(*call[0]), *call[1:]),
    )  # fmt: skip


def _as_pairs(stored: Any) -> Pairs | None:
    return None if stored is None else (*map(tuple, stored),)
