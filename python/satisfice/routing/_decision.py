"""What a pipeline returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass  # Not frozen, which is three times as slow to make; a run copies what it needs.
class Decision:
    """What a pipeline returns: one answer, the route that gave it, and what it all cost.

    It is checked when the pipeline returns it, so a bad one fails its own item and no other.

    Args:
        answer: Any JSON value.
        route: The name of the path taken. It may be None only together with `error`.
        cost_usd: The whole decision's cost, with any cheap call before an escalation. It wins
            over tokens. With neither, the cost is unknown.
        model: The model at whose price the tokens are charged.
        tokens_in: How many tokens it read.
        tokens_out: How many it wrote.
        stages: An object for each stage, whose optional boolean `correct` is reported by stage.
        error: Marks a failure, and keeps its route and cost.
        score: The router's own score; higher means escalate.

    Example:
        >>> def pipeline(question):
        ...     return Decision("4", route="cache", stages={"lookup": {"correct": True}})
        >>> run = Harness(pipeline, runs_dir=None).run([{"input": "2+2", "expected": 4}])
        >>> run["aggregates"]["per_route"]["cache"]["accuracy"]
        1.0
    """

    answer: Any
    route: str | None = "default"
    cost_usd: float | None = None
    model: str | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    stages: dict[str, dict[str, Any]] | None = field(default_factory=dict)
    error: str | None = None
    score: float | None = None
