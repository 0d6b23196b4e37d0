"""The decision tables. In each, the first row that holds gives the answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from satisfice.claims.packet import TIERS

_Record = Mapping[str, Any]
_AUTHORITATIVE, _ESTABLISHED = TIERS[:2], TIERS[:3]
_INDEPENDENT = "independent_multi_source"


def derive_support_level(supporting_ids: Sequence[str], groups: Mapping[str, str]) -> str:
    """How widely a claim is supported.

    Args:
        supporting_ids: The ids of the sources that state the claim.
        groups: Each source id's independence group. An id without one adds no independence.

    Returns:
        `none`, `single_source`, `independent_multi_source` for two or more groups, or else
        `multi_source`.

    >>> derive_support_level(["S1", "S2"], {"S1": "a.com", "S2": "b.com"})
    'independent_multi_source'
    """
    distinct = set(supporting_ids)
    if len(distinct) < 2:
        return "single_source" if distinct else "none"
    known = {groups.get(source_id) for source_id in distinct} - {None}
    return _INDEPENDENT if len(known) > 1 else "multi_source"


def derive_verdict(claim: _Record, sources_by_id: Mapping[str, _Record]) -> str:
    """One claim's verdict.

    Args:
        claim: A record from `make_claim_record`.
        sources_by_id: Records from `make_source_record`, by `source_id`.

    Returns:
        `conflicting` if any source contradicts it; `unverifiable` if it has no extracted value;
        `supported` if its support is independent, `primary` or `official`; else `insufficient`.

    >>> claim = {"supporting_source_ids": ["S1"], "extracted_values": [{"value": "330 m"}]}
    >>> derive_verdict(claim, {"S1": {"provenance_tier": "official"}})
    'supported'
    """
    if claim.get("conflicting_source_ids"):
        return "conflicting"
    if not claim.get("extracted_values"):
        return "unverifiable"
    tiers = (source.get("provenance_tier") for source in _supporters(claim, sources_by_id))
    if claim.get("support_level") == _INDEPENDENT or any(tier in _AUTHORITATIVE for tier in tiers):
        return "supported"
    return "insufficient"


def derive_overall_verdict(claims: Sequence[_Record]) -> str:
    """The verdict on several claims together.

    Args:
        claims: Claim records, each with its `verdict`.

    Returns:
        `conflicting` if any claim is; `verified` if there are claims and all are supported; else
        `insufficient`.

    >>> derive_overall_verdict([{"verdict": "supported"}, {"verdict": "unverifiable"}])
    'insufficient'
    """
    verdicts = {claim.get("verdict") for claim in claims}
    if "conflicting" in verdicts:
        return "conflicting"
    return "verified" if verdicts == {"supported"} else "insufficient"


def derive_confidence(claims: Sequence[_Record], sources_by_id: Mapping[str, _Record]) -> str:
    """How far the overall verdict can be relied on.

    Args:
        claims: Claim records, each with its `verdict`, `support_level` and supporting ids.
        sources_by_id: Source records by `source_id`, each with its tier, freshness and flags.

    Returns:
        `low`, unless all is verified, no supporter is flagged, and each claim has a recent or
        current one. Then `moderate`, or `high` if each claim also has independent supporters,
        one of them `established_media` or better.

    >>> claim = {"verdict": "supported", "supporting_source_ids": ["S1"]}
    >>> derive_confidence([claim], {"S1": {"provenance_tier": "official", "freshness": "recent"}})
    'moderate'
    """
    backing = [_supporters(claim, sources_by_id) for claim in claims]
    flagged = any(source.get("injection_flags") for sources in backing for source in sources)
    if flagged or derive_overall_verdict(claims) != "verified":
        return "low"
    if not all(_any_with(sources, "freshness", ("current", "recent")) for sources in backing):
        return "low"
    independent = all(claim.get("support_level") == _INDEPENDENT for claim in claims)
    established = all(_any_with(sources, "provenance_tier", _ESTABLISHED) for sources in backing)
    return "high" if independent and established else "moderate"


def finding_of(claim: _Record) -> str:
    """The verdict, with `conflicting` split by whether any source supports the claim."""
    if claim["verdict"] != "conflicting":
        return str(claim["verdict"])
    return "disputed" if claim["supporting_source_ids"] else "refuted"


def _supporters(claim: _Record, sources_by_id: Mapping[str, _Record]) -> list[_Record]:
    ids = claim.get("supporting_source_ids") or ()
    return [sources_by_id[source_id] for source_id in ids if source_id in sources_by_id]


def _any_with(sources: list[_Record], key: str, values: Sequence[str]) -> bool:
    return any(source.get(key) in values for source in sources)
