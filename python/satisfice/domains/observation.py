"""What a decision-maker is shown, and what it answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from satisfice.inputs.records import Record

STOP = "stop"

UNQUERIED = "unqueried"
OK = "ok"
UNAVAILABLE = "unavailable"
LINK_REJECTED = "link_rejected"
NOT_RUN = "not_run"
"""Of a past case. No decision-maker sees it: the decision is open from there."""


@dataclass(slots=True)
class Evidence(Record):
    """One fetched record. Its id says nothing of the case."""

    evidence_id: str
    source_id: str
    payload: dict[str, Any]
    captured_at: str | None = None
    effective_from: str | None = None
    effective_to: str | None = None
    version: str | None = None


@dataclass(slots=True)
class Remaining(Record):
    """What is left of one decision's limits."""

    fetches: int
    selector_calls: int
    classifier_calls: int
    seconds: float
    spend_usd: float


@dataclass(slots=True)
class Observation(Record):
    request: str
    initial_facts: dict[str, Any]
    evidence: list[Evidence]
    source_status: dict[str, str]
    legal_actions: list[str]
    """The sources that may still be fetched, then `stop`."""
    remaining: Remaining
    stake: float = 1.0

    def payloads(self) -> dict[str, list[dict[str, Any]]]:
        """The evidence as `Domain.assess` takes it."""
        return payloads_by_source(self.evidence)


def payloads_by_source(evidence: Sequence[Evidence]) -> dict[str, list[dict[str, Any]]]:
    by_source: dict[str, list[dict[str, Any]]] = {}
    for record in evidence:
        by_source.setdefault(record.source_id, []).append(record.payload)
    return by_source


@dataclass(slots=True)
class Selection(Record):
    next_action: str
    reason_code: str = ""
    summary: str = ""
    evidence_refs: Sequence[str] = ()
    probabilities: dict[str, float] | None = None


@dataclass(slots=True)
class Decision(Record):
    action: str
    reason_code: str = ""
    summary: str = ""
    evidence_refs: Sequence[str] = ()
    probabilities: dict[str, float] | None = None
    missing_requirements: Sequence[str] = ()
    condition_estimates: dict[str, float | None] | None = None
