"""Where a domain's past cases come from, and what that source knows beyond them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from satisfice.domains.cases.case import Case
from satisfice.domains.cases.survey import Survey
from satisfice.ledger.cost_model import CostModel

BASIC_STRATEGIES = ("selective", "fetch_all", "fixed_order", "confidence_threshold", "initial_only")


class CaseSource(Protocol):
    """Its own methods are those of case files. A table has more to say."""

    default_provider: str = "mock"
    default_strategies: Sequence[str] = BASIC_STRATEGIES

    def splits(self) -> Mapping[str, str]:
        """Where each split is kept. None is listed where cases are in case files."""
        return {}

    def cases(self, split: str) -> tuple[Sequence[Case], Survey] | None:
        """A split's cases, already checked; or None to use case files."""
        return None

    def answers(self, split: str) -> Mapping[str, float]:
        """The weight of each right answer in a split, where that can be had."""
        return {}

    def held_digest(self, split: str) -> str | None:
        """The hash of a split that is held in memory, and so has no file."""
        return None

    def caveats(self, cost_model: CostModel) -> list[str]:
        """What every report under these prices should repeat."""
        return []

    def live_payloads(self, source: str, found: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """A connector's payloads as the cases would hold them. Raises if they cannot be."""
        return found

    def live_gaps(self, facts: Mapping[str, Any], stake: float) -> list[str]:
        """What the past cases knew from the start, and a live request leaves out."""
        return []


class CaseFiles(CaseSource):
    """`data/<domain>/<split>.jsonl`, or cases that a program gives."""
