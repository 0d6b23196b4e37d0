"""Weighs clean sources against claims, and writes the evidence packet."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

from satisfice.claims.gate.freshness import classify_freshness
from satisfice.claims.gate.origins import Origins
from satisfice.claims.gate.sources import CleanSource, GateResult, origins_of
from satisfice.claims.judge.model import Judge
from satisfice.claims.judge.stances import Progress, judge_all
from satisfice.claims.matching.claim import Claim
from satisfice.claims.matching.pages import Page
from satisfice.claims.matching.search import PageFinding, find_all
from satisfice.claims.packet import Record, make_claim_record, make_packet
from satisfice.claims.quotes import quotes_of
from satisfice.claims.trust import TrustPolicy
from satisfice.claims.verdicts import (
    derive_confidence,
    derive_overall_verdict,
    derive_support_level,
    derive_verdict,
    finding_of,
)

_LEVELS = ("low", "moderate", "high")
_SENSITIVITIES = ("volatile", "slow_changing", "static")


@dataclass(slots=True)
class AssessedClaims:
    """An evidence packet, and the sentences behind each claim's finding, by claim id."""

    packet: Record
    quotes: dict[str, list[Record]]


@dataclass(frozen=True, slots=True)
class AssessmentSettings:
    as_of: date
    policy: TrustPolicy
    judge: Judge | None = None
    progress: Progress | None = None


def assess(
    gated: GateResult, texts: list[str], query: str, settings: AssessmentSettings
) -> AssessedClaims:
    warnings, as_of, judged = list(gated.warnings), settings.as_of, settings.judge is not None
    allowed: list[CleanSource] = []
    for source in gated.sources:
        host = source.host
        source.record["provenance_tier"] = settings.policy.tier_of(host) if host else "primary"
        if settings.policy.denies(host):
            warnings.append(f"{source.record['source_id']}: denied by the trust policy.")
        else:
            allowed.append(source)
    origins = origins_of(allowed)
    records = {source.record["source_id"]: source.record for source in gated.sources}
    ids = [source.record["source_id"] for source in allowed]
    pages = [Page(it.record["title"] or "", it.sentences, it.folded) for it in allowed]
    read = [Claim(text) for text in texts]
    rows = by_rules = find_all(read, pages)
    if settings.judge is not None:
        titled = [
            Page(it.record["title"] or it.html_title, it.sentences, it.folded) for it in allowed
        ]
        rows = judge_all(read, titled, by_rules, settings.judge, settings.progress)
    claims, quotes, levels = [], {}, []
    for place, claim in enumerate(read):
        claim_id = f"C{place + 1}"
        findings = dict(zip(ids, by_rules[place], strict=True))
        record = _claim_record(claim_id, claim, findings, records, origins)
        level = _confidence(record, records, as_of)
        with_judge = dict(zip(ids, rows[place], strict=True))
        if with_judge != findings:
            assisted = _claim_record(claim_id, claim, with_judge, records, origins)
            capped = min(_confidence(assisted, records, as_of), "moderate", key=_LEVELS.index)
            # Where the model only agrees with the rules, nothing rests on it.
            if finding_of(assisted) != finding_of(record) or level == "low" != capped:
                findings, record, level = with_judge, assisted, capped
        claims.append(record)
        levels.append(level)
        quotes[claim_id] = quotes_of(findings, judged)
        warnings += _claim_warnings(claim_id, claim, with_judge)
    strictest = min((claim["time_sensitivity"] for claim in claims), key=_SENSITIVITIES.index)
    packet = make_packet(
        query=query,
        as_of=as_of.isoformat(),
        claims=claims,
        sources=_aged(records, as_of, strictest).values(),
        overall_verdict=derive_overall_verdict(claims),
        confidence=min(levels, key=_LEVELS.index),
        conflicts=[_conflict(claim) for claim in claims if claim["conflicting_source_ids"]],
        warnings=warnings if allowed else [*warnings, "No source was left to weigh."],
        assist_used=any(q.get("by") == "model" for found in quotes.values() for q in found),
    )
    return AssessedClaims(packet, quotes)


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
            for quote in quotes_of(findings)
        ],
    )
    record["verdict"] = derive_verdict(record, sources)
    return record


def _claim_warnings(claim_id: str, claim: Claim, findings: dict[str, PageFinding]) -> list[str]:
    if claim.is_question:
        return [f"{claim_id} is a question. Only a statement can be verified."]
    warnings = []
    if unread := ", ".join(key for key, found in findings.items() if found.cut_short):
        warnings.append(
            f"{claim_id}: too many sentences share its words to read them all in {unread}."
        )
    if unread := ", ".join(key for key, found in findings.items() if found.unjudged):
        warnings.append(
            f"{claim_id}: the judge left {unread} unread, past its limits on the number and "
            "length of passages. Send fewer claims or documents, or shorter sentences."
        )
    return warnings


def _aged(sources: dict[str, Record], as_of: date, sensitivity: str) -> dict[str, Record]:
    return {
        key: {**source, "freshness": classify_freshness(source["published_at"], as_of, sensitivity)}
        for key, source in sources.items()
    }


def _confidence(claim: Record, sources: dict[str, Record], as_of: date) -> str:
    """The table's answer, with the sources aged by the claim's own sensitivity."""
    return derive_confidence([claim], _aged(sources, as_of, claim["time_sensitivity"]))


def _conflict(claim: Record) -> Record:
    against, backing = claim["conflicting_source_ids"], claim["supporting_source_ids"]
    description = f"Contradicted by {', '.join(against)}"
    description += f"; supported by {', '.join(backing)}." if backing else "."
    source_ids = list(dict.fromkeys(backing + against))
    return {"claim_id": claim["claim_id"], "description": description, "source_ids": source_ids}
