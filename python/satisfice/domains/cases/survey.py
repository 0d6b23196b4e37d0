"""What is known of a run's cases as a whole, before the first is decided."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(slots=True)
class Survey:
    count: int = 0
    data_hash: str = ""
    answers: Counter[str] = field(default_factory=Counter)
    generator_version: str = ""
    absent_sources: list[str] = field(default_factory=list)
    """Those that no case holds."""
    has_today: bool = False
    has_audit: bool = False
    unanswered: int = 0
    """Under `answers`, these count for what was decided at the time."""
    times: Sequence[float] | None = None
    doubtful_sources: dict[str, str] = field(default_factory=dict)
    audit_doubt: str = ""
