"""What a batch that stops once it is settled records, and which of its cases may be judged."""

from __future__ import annotations

from dataclasses import dataclass, field

SETTLED = "every comparison is settled"
"""Why such a batch stopped."""


@dataclass(frozen=True, slots=True)
class Sequential:
    """Facts about all of the planned cases, run or not. Their names are stored keys."""

    largest_stake: float = 0.0
    heaviest: float = 0.0
    """The weight of the heaviest cluster or case. Like the stake, it is at least what is seen."""
    answers: dict[str, float] = field(default_factory=dict)
    """The weight of each answer."""
    looks: list[int] = field(default_factory=list)
    """The numbers of cases after which the run looks. Each ends a cluster."""

    def covering(self, other: Sequential | None) -> Sequential:
        """For a comparison with another batch."""
        if other is None:
            return self
        stake = max(self.largest_stake, other.largest_stake)
        return Sequential(stake, max(self.heaviest, other.heaviest), self.answers)
