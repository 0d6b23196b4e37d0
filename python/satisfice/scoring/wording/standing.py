"""How the strategies stand to the reference, and which one a reader should look at."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from satisfice.ledger.live import LIVE, LiveHistory
from satisfice.ledger.store import Batch
from satisfice.render.characters import shorten_name
from satisfice.scoring.breakdowns.by_group import Groups, Rise, Shift
from satisfice.scoring.findings import Findings
from satisfice.scoring.scores import Scores
from satisfice.scoring.sensitivity import contenders
from satisfice.stats._comparison import BETTER, UNCLEAR, WORSE, Comparison

_LONGEST_NAME = 40


@dataclass(frozen=True, eq=False, repr=False)
class Standing:
    """What a report and a plan's summary both word their first screen from."""

    scores: Scores
    names: Sequence[str]
    reference: int
    findings: Findings
    command: Sequence[str] = ()
    """The words of a command that gives these findings again."""

    @property
    def costs(self) -> Mapping[int, Comparison]:
        return self.findings.costs

    def name(self, arm: int) -> str:
        return shorten_name(self.names[arm], _LONGEST_NAME)

    @cached_property
    def contenders(self) -> list[int]:
        return contenders(self.scores)

    @property
    def is_comparable(self) -> bool:
        """Whether some strategy's cost can be set against the reference's."""
        is_sound = self.scores.measured and not self.scores.is_failing(self.reference)
        return is_sound and any(found.ends for found in self.costs.values())

    @cached_property
    def rival(self) -> int | None:
        """The one to change to; or else the nearest to that, as the headline picks it."""
        costs = self.costs
        arms = [arm for arm in self.contenders if arm in costs and costs[arm].ends]
        if not arms or not self.is_comparable:
            return None
        ends = {arm: costs[arm].ends or (0.0, 0.0) for arm in arms}
        is_open = self.scores.has_open_cases
        if self.reference not in self.contenders:
            return min(arms, key=lambda arm: ends[arm][1]) if is_open else arms[0]
        if settled := [arm for arm in arms if costs[arm].verdict == BETTER]:
            return surest(settled, costs, self.names) if is_open else settled[0]
        if unclear := [arm for arm in arms if costs[arm].verdict == UNCLEAR]:
            by_range = min(unclear, key=lambda arm: (ends[arm][1] >= 0, sum(ends[arm])))
            return by_range if is_open else unclear[0]
        return min(arms, key=lambda arm: costs[arm].margin)

    def saving(self, arm: int) -> tuple[float, float]:
        """The least and the most that it saved a case. They differ only with open cases."""
        found = self.costs[arm]
        low, high = found.ends or (0.0, 0.0)
        if found.mean_diff is not None and not self.scores.has_open_cases:
            low = high = found.mean_diff
        return 0.0 - high, 0.0 - low

    @property
    def may_save(self) -> bool:
        """Whether the rival is, or could turn out, cheaper on these cases."""
        rival = self.rival
        return (
            rival is not None and self.costs[rival].verdict != WORSE and self.saving(rival)[1] > 0
        )

    @cached_property
    def groups(self) -> Groups | None:
        """None unless the cases are of several scenarios, and something is compared."""
        if len(self.scores.block.kinds.scenario.values) < 2 or not self.is_comparable:
            return None
        groups = Groups(self.scores, self.reference)
        return groups if groups.total > 1 else None

    @cached_property
    def harms(self) -> tuple[Rise | None, Shift | None]:
        """Where a rival that saves on the whole does so at a group's expense."""
        if self.groups is None or self.rival is None or self.saving(self.rival)[0] <= 0:
            return None, None
        return self.groups.rise(self.rival), self.groups.shift(self.rival)


def surest(arms: Sequence[int], costs: Mapping[int, Comparison], names: Sequence[str]) -> int:
    """The one whose least saving is largest. A tie goes to the plan, which people can read."""
    return max(arms, key=lambda arm: (costs[arm].margin, names[arm] == "planned"))


def evaluate_command(
    batch: Batch, reference: str | None, strategies: Any, overrides: Mapping[str, Any] | None
) -> list[str]:
    words = ["satisfice", "evaluate", LIVE if isinstance(batch, LiveHistory) else batch.id]
    words += ["--reference", reference] if reference else []
    words += ["--strategies", ",".join(strategies)] if strategies else []
    return [*words, *set_flags(overrides)]


def set_flags(overrides: Mapping[str, Any] | None, prefix: str = "") -> Iterator[str]:
    for key, value in (overrides or {}).items():
        if isinstance(value, Mapping):
            yield from set_flags(value, f"{prefix}{key}.")
        elif value is not None:
            yield from ("--set", f"{prefix}{key}={value}")
