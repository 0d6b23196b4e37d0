"""Claim verification by fixed rules, and optionally a local model for paraphrase."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from satisfice.claims.packet import make_claim_record, make_packet, make_source_record
from satisfice.claims.verdicts import (
    derive_confidence,
    derive_overall_verdict,
    derive_support_level,
    derive_verdict,
)

if TYPE_CHECKING:
    from satisfice.claims.bundle import evaluate_evidence
    from satisfice.claims.contracts import CLAIM_RECORD, EVIDENCE_PACKET, SOURCE_RECORD
    from satisfice.claims.gate.sources import gate_documents
    from satisfice.claims.judge.model import load_judge
    from satisfice.claims.trust import TrustPolicy

__all__ = [
    "CLAIM_RECORD",
    "EVIDENCE_PACKET",
    "SOURCE_RECORD",
    "TrustPolicy",
    "derive_confidence",
    "derive_overall_verdict",
    "derive_support_level",
    "derive_verdict",
    "evaluate_evidence",
    "gate_documents",
    "load_judge",
    "make_claim_record",
    "make_packet",
    "make_source_record",
]

_LAZY = {
    "CLAIM_RECORD": "contracts",
    "EVIDENCE_PACKET": "contracts",
    "SOURCE_RECORD": "contracts",
    "TrustPolicy": "trust",
    "evaluate_evidence": "bundle",
    "gate_documents": "gate.sources",
    "load_judge": "judge.model",
}


def __dir__() -> list[str]:
    return [*globals(), *_LAZY]  # so that help() lists them all


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
