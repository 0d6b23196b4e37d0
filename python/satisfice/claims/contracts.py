"""Checks data against evidence packet 1.0. Keys that the format does not name are allowed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from satisfice.claims.packet import MAX_EXCERPT_CHARACTERS, Tier

_Text = Annotated[str, Field(min_length=1)]
_SourceId = Annotated[str, Field(pattern=r"^S[0-9]+$")]
_ClaimId = Annotated[str, Field(pattern=r"^C[0-9]+$")]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True)


class _SourceRecord(_Strict):
    source_id: _SourceId
    url: Annotated[str, Field(pattern=r"(?i)^https?://")]
    domain: _Text
    title: str | None = None
    fetched_at: _Text
    published_at: str | None = None
    independence_group: _Text
    provenance_tier: Tier
    freshness: Literal["current", "recent", "stale", "undated"]
    injection_flags: list[str]
    excerpt: Annotated[str, Field(max_length=MAX_EXCERPT_CHARACTERS)]


class _Value(_Strict):
    source_id: _SourceId
    value: str


class _ClaimRecord(_Strict):
    claim_id: _ClaimId
    claim_text: _Text
    claim_kind: Literal["event_outcome", "numeric", "temporal", "entity_fact", "other"]
    time_sensitivity: Literal["static", "slow_changing", "volatile"]
    supporting_source_ids: list[_SourceId]
    conflicting_source_ids: list[_SourceId]
    support_level: Literal["none", "single_source", "multi_source", "independent_multi_source"]
    verdict: Literal["supported", "conflicting", "insufficient", "unverifiable"]
    extracted_values: list[_Value]
    notes: str


class _Conflict(_Strict):
    claim_id: _ClaimId
    description: str
    source_ids: list[_SourceId]


class _Packet(_Strict):
    packet_version: Literal["1.0"]
    packet_id: _Text
    query: str
    as_of: Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}")]
    generated_at: _Text
    claims: Annotated[list[_ClaimRecord], Field(min_length=1)]
    sources: list[_SourceRecord]
    overall_verdict: Literal["verified", "conflicting", "insufficient"]
    confidence: Literal["high", "moderate", "low"]
    conflicts: list[_Conflict]
    warnings: list[str]
    assist_used: bool


@dataclass(frozen=True, slots=True)
class FieldError:
    """`field` is a path such as `claims[0].verdict`."""

    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


@dataclass(frozen=True, slots=True)
class ValidationResult:
    valid: bool
    errors: list[FieldError]


@dataclass(frozen=True, slots=True)
class Contract:
    """The format of a record: `SOURCE_RECORD`, `CLAIM_RECORD` or a whole `EVIDENCE_PACKET`.

    `validate(data)` checks a dict against it.

    >>> SOURCE_RECORD.validate({}).valid, EVIDENCE_PACKET.validate({}).valid
    (False, False)
    >>> print(CLAIM_RECORD.validate({"claim_id": "C1"}).errors[0])
    claim_text: Field required
    """

    model: type[BaseModel]

    def validate(self, data: object) -> ValidationResult:
        """Lists every fault in a record. It never raises, and never quotes the data.

        Args:
            data: The record, as plain JSON data.

        Returns:
            A result with `valid`, and `errors` that each have a `field` and a `message`.

        >>> EVIDENCE_PACKET.validate([]).errors[0].message
        'Input should be an object'
        """
        if not isinstance(data, dict):
            return ValidationResult(False, [FieldError("<root>", "Input should be an object")])
        try:
            self.model.model_validate(data)
        except ValidationError as error:
            faults = [FieldError(_path(fault["loc"]), fault["msg"]) for fault in error.errors()]
            return ValidationResult(False, faults)
        return ValidationResult(True, [])


def _path(location: tuple[int | str, ...]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in location)
    return "".join(steps).lstrip(".")


SOURCE_RECORD = Contract(_SourceRecord)
CLAIM_RECORD = Contract(_ClaimRecord)
EVIDENCE_PACKET = Contract(_Packet)
