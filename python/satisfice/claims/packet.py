"""Evidence packet 1.0: plain JSON records. The constructors build; the contracts check."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, Literal, get_args

PACKET_VERSION = "1.0"
MAX_EXCERPT_CHARACTERS = 2000

Record = dict[str, Any]
Tier = Literal[
    "primary", "official", "established_media", "aggregator", "user_generated", "unknown"
]
TIERS: tuple[str, ...] = get_args(Tier)


def now() -> str:
    return datetime.now(UTC).isoformat()


def make_source_record(
    *,
    source_id: str,
    url: str,
    domain: str,
    title: str | None,
    fetched_at: str,
    published_at: str | None,
    independence_group: str,
    provenance_tier: str,
    freshness: str,
    injection_flags: Iterable[str],
    excerpt: str,
) -> Record:
    """One source of an evidence packet, as a dict. `SOURCE_RECORD.validate` checks it.

    Args:
        source_id: `S1`, `S2` and so on.
        url: Its http(s) address.
        domain: The registrable domain of that address.
        title: The page's title, or None.
        fetched_at: When it was retrieved, as an ISO time stamp.
        published_at: When it was published, or None.
        independence_group: A name shared by sources that are not independent of each other.
        provenance_tier: `primary`, `official`, `established_media`, `aggregator`,
            `user_generated` or `unknown`.
        freshness: `current`, `recent`, `stale` or `undated`.
        injection_flags: The kinds of text addressing a model that were removed from it.
        excerpt: Its text, of which the first 2,000 characters are kept.

    >>> make_source_record(
    ...     source_id="S1", url="https://example.gov/a", domain="example.gov", title=None,
    ...     fetched_at="2026-01-02T09:00:00Z", published_at=None, independence_group="example.gov",
    ...     provenance_tier="official", freshness="undated", injection_flags=[], excerpt="Text.",
    ... )["provenance_tier"]
    'official'
    """
    return {
        "source_id": source_id,
        "url": url,
        "domain": domain,
        "title": title,
        "fetched_at": fetched_at,
        "published_at": published_at,
        "independence_group": independence_group,
        "provenance_tier": provenance_tier,
        "freshness": freshness,
        "injection_flags": list(injection_flags),
        "excerpt": excerpt[:MAX_EXCERPT_CHARACTERS],
    }


def make_claim_record(
    *,
    claim_id: str,
    claim_text: str,
    claim_kind: str,
    time_sensitivity: str,
    supporting_source_ids: Iterable[str] | None = None,
    conflicting_source_ids: Iterable[str] | None = None,
    support_level: str = "none",
    verdict: str = "unverifiable",
    extracted_values: Iterable[Mapping[str, str]] | None = None,
    notes: str = "",
) -> Record:
    """One claim of an evidence packet, as a dict. By default it has no evidence yet.

    Args:
        claim_id: `C1`, `C2` and so on.
        claim_text: The statement.
        claim_kind: `event_outcome`, `numeric`, `temporal`, `entity_fact` or `other`.
        time_sensitivity: How fast its sources age: `static`, `slow_changing` or `volatile`.
        supporting_source_ids: The sources that state it.
        conflicting_source_ids: The sources that contradict it.
        support_level: From `derive_support_level`.
        verdict: From `derive_verdict`.
        extracted_values: A `{"source_id", "value"}` for each number, date or phrase matched.
        notes: Free text.

    >>> make_claim_record(
    ...     claim_id="C1", claim_text="Acme has 20 employees", claim_kind="numeric",
    ...     time_sensitivity="slow_changing",
    ... )["verdict"]
    'unverifiable'
    """
    return {
        "claim_id": claim_id,
        "claim_text": claim_text,
        "claim_kind": claim_kind,
        "time_sensitivity": time_sensitivity,
        "supporting_source_ids": list(supporting_source_ids or ()),
        "conflicting_source_ids": list(conflicting_source_ids or ()),
        "support_level": support_level,
        "verdict": verdict,
        "extracted_values": list(extracted_values or ()),
        "notes": notes,
    }


def make_packet(
    *,
    query: str,
    as_of: str,
    claims: Iterable[Record],
    sources: Iterable[Record],
    overall_verdict: str,
    confidence: str,
    conflicts: Iterable[Record],
    warnings: Iterable[str],
    packet_id: str | None = None,
    generated_at: str | None = None,
    assist_used: bool = False,
) -> Record:
    """An evidence packet of version 1.0, as a dict. `EVIDENCE_PACKET.validate` checks it.

    Args:
        query: The question that the claims answer.
        as_of: The day from which sources were aged, as YYYY-MM-DD.
        claims: One or more records from `make_claim_record`.
        sources: Records from `make_source_record`.
        overall_verdict: From `derive_overall_verdict`.
        confidence: From `derive_confidence`.
        conflicts: A `{"claim_id", "description", "source_ids"}` for each contradicted claim.
        warnings: Sentences for the reader.
        packet_id: By default a new UUID.
        generated_at: An ISO time stamp; by default now.
        assist_used: Whether a finding rests on a model.

    >>> claim = make_claim_record(
    ...     claim_id="C1", claim_text="Acme won", claim_kind="other", time_sensitivity="static"
    ... )
    >>> make_packet(
    ...     query="Who won?", as_of="2026-01-02", claims=[claim], sources=[], conflicts=[],
    ...     overall_verdict="insufficient", confidence="low", warnings=[],
    ... )["packet_version"]
    '1.0'
    """
    return {
        "packet_version": PACKET_VERSION,
        "packet_id": packet_id or str(uuid.uuid4()),
        "query": query,
        "as_of": as_of,
        "generated_at": generated_at or now(),
        "claims": list(claims),
        "sources": list(sources),
        "overall_verdict": overall_verdict,
        "confidence": confidence,
        "conflicts": list(conflicts),
        "warnings": list(warnings),
        "assist_used": assist_used,
    }
