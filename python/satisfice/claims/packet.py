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
    """A source. The excerpt is cut to 2,000 characters."""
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
    """A claim, by default with no evidence yet."""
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
    """A packet, stamped with its version, and by default with a new id and the time."""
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
