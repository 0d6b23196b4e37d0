"""Weighs clean sources against claims, and writes the evidence packet."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

from satisfice.claims.gate.freshness import classify_freshness
from satisfice.claims.gate.origins import Origins
from satisfice.claims.gate.sources import CleanSource, GateResult, origins_of
from satisfice.claims.matching.claim import Claim
from satisfice.claims.matching.pages import Page
from satisfice.claims.matching.search import PageFinding, Quote, find_all
from satisfice.claims.packet import Record, make_claim_record, make_packet
from satisfice.claims.trust import TrustPolicy
from satisfice.claims.verdicts import (
    derive_confidence,
    derive_overall_verdict,
    derive_support_level,
    derive_verdict,
)

MAX_QUOTE_CHARACTERS = 600
_SENSITIVITIES = ("volatile", "slow_changing", "static")


@dataclass(slots=True)
class Assessment:
    """`quotes` holds the sentences behind each claim's finding, by claim id."""

    packet: Record
    quotes: dict[str, list[Record]]


def assess(
    gated: GateResult, texts: list[str], query: str, as_of: date, policy: TrustPolicy
) -> Assessment:
    warnings = list(gated.warnings)
    allowed: list[CleanSource] = []
    for source in gated.sources:
        source.record["provenance_tier"] = policy.tier_of(source.host)
        if policy.denies(source.host):
            warnings.append(f"{source.record['source_id']}: denied by the trust policy.")
        else:
            allowed.append(source)
    origins = origins_of(allowed)
    records = {source.record["source_id"]: source.record for source in gated.sources}
    pages = {
        source.record["source_id"]: Page(
            source.record["title"] or "", source.sentences, source.folded
        )
        for source in allowed
    }
    read = [Claim(text) for text in texts]
    claims, quotes = [], {}
    for place, row in enumerate(find_all(read, list(pages.values()))):
        claim, claim_id = read[place], f"C{place + 1}"
        findings = dict(zip(pages, row, strict=True))
        claims.append(_claim_record(claim_id, claim, findings, records, origins))
        quotes[claim_id] = _quotes(findings)
        warnings += _claim_warnings(claim_id, claim, findings)
    confidence = _confidence(claims, records, as_of)
    strictest = min((claim["time_sensitivity"] for claim in claims), key=_SENSITIVITIES.index)
    packet = make_packet(
        query=query,
        as_of=as_of.isoformat(),
        claims=claims,
        sources=_aged(records, as_of, strictest).values(),
        overall_verdict=derive_overall_verdict(claims),
        confidence=confidence,
        conflicts=[_conflict(claim) for claim in claims if claim["conflicting_source_ids"]],
        warnings=warnings if allowed else [*warnings, "No source was left to weigh."],
    )
    return Assessment(packet, quotes)


def _claim_record(
    claim_id: str,
    claim: Claim,
    findings: dict[str, PageFinding],
    sources: dict[str, Record],
    origins: Origins,
) -> Record:
    supporting = [source_id for source_id, found in findings.items() if found.support]
    places = [place for place, found in enumerate(findings.values()) if found.support]
    groups = dict(zip(supporting, origins.groups(places, bridging=False).values(), strict=True))
    record = make_claim_record(
        claim_id=claim_id,
        claim_text=claim.text,
        claim_kind=claim.kind,
        time_sensitivity=claim.time_sensitivity,
        supporting_source_ids=supporting,
        conflicting_source_ids=[key for key, found in findings.items() if found.contradiction],
        support_level=derive_support_level(supporting, groups),
        extracted_values=[
            {"source_id": quote["source_id"], "value": quote["value"]}
            for quote in _quotes(findings)
        ],
    )
    record["verdict"] = derive_verdict(record, sources)
    return record


def _quotes(findings: dict[str, PageFinding]) -> list[Record]:
    return [
        {"source_id": source_id, "stance": stance, "text": _cut(quote), "value": quote.value[:200]}
        for source_id, found in findings.items()
        for stance, quote in (("supports", found.support), ("contradicts", found.contradiction))
        if quote is not None
    ]


def _cut(quote: Quote) -> str:
    """The sentence, or of a very long one the part around its value."""
    text = quote.sentence
    if len(text) <= MAX_QUOTE_CHARACTERS:
        return text
    centre = text.find(quote.value) + len(quote.value) // 2
    start = min(max(0, centre - MAX_QUOTE_CHARACTERS // 2), len(text) - MAX_QUOTE_CHARACTERS)
    end = start + MAX_QUOTE_CHARACTERS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


def _claim_warnings(claim_id: str, claim: Claim, findings: dict[str, PageFinding]) -> list[str]:
    if claim.is_question:
        return [f"{claim_id} is a question. Only a statement can be verified."]
    unread = ", ".join(source_id for source_id, found in findings.items() if found.cut_short)
    if not unread:
        return []
    return [f"{claim_id}: too many sentences share its words to read them all in {unread}."]


def _aged(sources: dict[str, Record], as_of: date, sensitivity: str) -> dict[str, Record]:
    return {
        key: {**source, "freshness": classify_freshness(source["published_at"], as_of, sensitivity)}
        for key, source in sources.items()
    }


def _confidence(claims: list[Record], sources: dict[str, Record], as_of: date) -> str:
    """The table's answer, with each claim's sources aged by that claim's own sensitivity."""
    levels = (
        derive_confidence([claim], _aged(sources, as_of, claim["time_sensitivity"]))
        for claim in claims
    )
    return min(levels, key=("low", "moderate", "high").index)


def _conflict(claim: Record) -> Record:
    against, backing = claim["conflicting_source_ids"], claim["supporting_source_ids"]
    description = f"Contradicted by {', '.join(against)}"
    description += f"; supported by {', '.join(backing)}." if backing else "."
    source_ids = list(dict.fromkeys(backing + against))
    return {"claim_id": claim["claim_id"], "description": description, "source_ids": source_ids}
