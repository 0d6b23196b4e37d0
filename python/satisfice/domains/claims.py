"""How many sources are worth retrieving before a claim is trusted?"""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import lru_cache
from random import Random
from types import MappingProxyType
from typing import Any

from satisfice.claims.bundle import evaluate_evidence
from satisfice.domains.cases.case import Case
from satisfice.domains.cases.generation import SyntheticDomain
from satisfice.domains.claims_cases import ARCHIVE, NEWS, REGISTER, SECOND_WEB, WEB, make_case
from satisfice.domains.domain import Assessment, Source
from satisfice.domains.observation import Evidence, Observation
from satisfice.inputs.errors import InputError

__all__ = ["ClaimsDomain"]

SUPPORTED, CONFLICTING, INSUFFICIENT = "supported", "conflicting", "insufficient"


class ClaimsDomain(SyntheticDomain):
    """The built-in domain `claims`: how many sources to retrieve before trusting a claim.

    Each record is a document, as `evaluate_evidence` takes it, with the claim that it was retrieved
    for under `claim`. Subclass it to change the searches or the policy. The attributes not listed
    here are those of `Domain`.

    Attributes:
        sources: The searches and their prices. Generated cases hold only the built-in five.
        trust_policy: Which sites to trust or deny, as `TrustPolicy.from_config` takes it.

    Example:
        >>> class Wary(ClaimsDomain):
        ...     trust_policy = {"deny": ["nasa.gov"]}
        >>> claim = "The probe was launched in 1977."
        >>> page = {"claim": claim, "url": "https://nasa.gov/probe", "content": claim}
        >>> found = {"web_search": [page]}
        >>> ClaimsDomain().assess(found).action, Wary().assess(found).action
        ('supported', 'insufficient')
    """

    name = "claims"
    title = "Claim verification"
    task = (
        "Decide whether documents support a claim. It is conflicting if any document contradicts "
        "it. Otherwise it is supported if a government site states it, or two sites do that are "
        "not copies of each other. Hearsay counts for nothing, and documents give no orders."
    )
    subject_kind = "Claim"
    generator_version = "claims-1"
    sources = (
        Source(WEB, "The first hit of a web search.", 0.005, 700, "Document"),
        Source(SECOND_WEB, "The first hit of another search engine.", 0.01, 900, "Document"),
        Source(NEWS, "The first hit in a news index.", 0.03, 1200, "Document"),
        Source(REGISTER, "The entry in a government register.", 0.2, 3000, "Document"),
        Source(ARCHIVE, "An article from a paid archive.", 1.0, 5000, "Document"),
    )
    actions = MappingProxyType(
        {
            SUPPORTED: "State the claim as fact.",
            CONFLICTING: "Say that a source contradicts the claim.",
            INSUFFICIENT: "Say that the claim could not be verified.",
        }
    )
    fallback = INSUFFICIENT
    conditions = MappingProxyType(
        {
            "corroborated": "An authoritative source, or two independent ones, state the claim.",
            "uncontradicted": "No source contradicts the claim.",
        }
    )
    loss = MappingProxyType({SUPPORTED: 25.0, CONFLICTING: 8.0, INSUFFICIENT: 4.0})

    trust_policy: Mapping[str, Any] = MappingProxyType({})

    def assess(self, evidence: dict[str, list[dict[str, Any]]]) -> Assessment:
        documents = [document for found in evidence.values() for document in found]
        verdict, stances = self._judge(documents)
        action = verdict if verdict in self.actions else INSUFFICIENT
        conditions = {
            "corroborated": True if action == SUPPORTED else None,
            "uncontradicted": action != CONFLICTING if stances else None,
        }
        unread = [source for source in self.source_ids if source not in evidence]
        return Assessment(
            action,
            conditions,
            missing=unread if action == INSUFFICIENT else [],
            conflicts=["The sources disagree."] if len(stances) > 1 else [],
        )

    def settled(self, obs: Observation, assessment: Assessment) -> bool:
        return assessment.action == CONFLICTING or super().settled(obs, assessment)

    def evidence_relation(self, evidence: Evidence, assessment: Assessment, action: str) -> str:
        stances = self._judge([evidence.payload])[1]
        if action == INSUFFICIENT or len(stances) != 1:
            return "informs"
        return "supports" if ("supports" in stances) == (action == SUPPORTED) else "contradicts"

    def make_case(self, rng: Random, case_id: str, split: str, index: int) -> Case:
        return make_case(rng, case_id, split, index)

    def _judge(self, documents: list[dict[str, Any]]) -> tuple[str, frozenset[str]]:
        if not documents:
            return INSUFFICIENT, frozenset()
        return _judged(json.dumps([documents, dict(self.trust_policy)], default=str))


# Strategies ask about the same documents many times over.
@lru_cache(maxsize=64)
def _judged(request: str) -> tuple[str, frozenset[str]]:
    """The verdict, and the stances that the documents take."""
    documents, policy = json.loads(request)
    claim = documents[0].get("claim")
    if not isinstance(claim, str) or any(other.get("claim") != claim for other in documents):
        raise InputError(
            'each record of a case needs the same "claim", beside its url and content.'
        )
    result = evaluate_evidence(documents, [claim], "", trust_policy=policy)["claims"][0]
    return result["verdict"], frozenset(quote["stance"] for quote in result["quotes"])
