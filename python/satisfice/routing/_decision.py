"""What a pipeline returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass  # Not frozen, which is three times as slow to make; a run copies what it needs.
class Decision:
    """One answer, the path that gave it, and what the whole decision cost.

    It is checked when the pipeline returns it, so a bad one fails its own item and no other.
    """

    answer: Any
    """Any JSON value."""
    route: str | None = "default"
    """It may be None only together with `error`."""
    cost_usd: float | None = None
    """Wins over tokens. With neither, the cost is unknown."""
    model: str | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    stages: dict[str, dict[str, Any]] | None = field(default_factory=dict)
    """Stage name to an object, whose optional boolean `correct` is reported per stage."""
    error: str | None = None
    """Marks a failure, and keeps its route and cost."""
    score: float | None = None
    """The router's own score; higher means escalate."""
