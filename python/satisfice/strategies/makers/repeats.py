"""Cases that the mock cannot tell apart are decided once.

A built-in strategy acts only on the mock's answers, and those follow from a built-in domain's rule.
So where the rule sees the same in two cases, every step of every such strategy is the same.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from satisfice.domains.cases.case import Case, SourceRecord
from satisfice.domains.cases.generation import SyntheticDomain
from satisfice.domains.domain import Domain
from satisfice.ledger.outcome import COMPLETED, Outcome
from satisfice.strategies.built_in import Strategy, is_built_in
from satisfice.strategies.serving import case_detail

_MAX_REMEMBERED = 4096


class Situation(NamedTuple):
    key: Hashable
    """Equal for cases that are decided alike."""
    records: dict[str, list[SourceRecord]]


class Repeats:
    """Remembers how each situation was decided, in `units` decisions."""

    def __init__(self, domain: SyntheticDomain, units: int) -> None:
        self._domain, self._units, self._sources = domain, units, domain.source_ids
        self._seen: dict[Hashable, tuple[list[Outcome], list[str]]] = {}

    @classmethod
    def of(
        cls, domain: Domain, strategies: Iterable[Strategy | None], units: int
    ) -> Repeats | None:
        """None if any of the code is a user's, which might look at anything."""
        is_ours = type(domain).__module__.startswith("satisfice.") and not any(
            map(callable, vars(domain).values())
        )
        if is_ours and isinstance(domain, SyntheticDomain) and all(map(is_built_in, strategies)):
            return cls(domain, units)
        return None

    def situation(self, case: Case) -> Situation | None:
        served, evidence, shape = {}, {}, []
        for source in self._sources:
            if source not in case.hidden_evidence:
                return None
            records, rejected = self._domain.admissible(case, source)
            served[source] = records = records or []
            shape += [len(records), len(rejected)]
            if records:
                evidence[source] = [record.payload for record in records]
        try:
            seen = self._domain._seen_by_rule(evidence)
        except Exception:  # A record that the rule trips over is the decisions' to report.
            return None
        return None if seen is None else Situation((seen, *shape), served)

    def recall(self, case: Case, situation: Situation) -> tuple[list[Outcome], Any] | None:
        """The outcomes, and this case's own detail."""
        if (found := self._seen.get(situation.key)) is None:
            return None
        outcomes, fetched = found
        return outcomes, case_detail(case, {s: situation.records[s] for s in fetched})

    def remember(self, situation: Situation, outcomes: list[Outcome], fetched: list[str]) -> None:
        is_whole = sum(outcome.status == COMPLETED for outcome in outcomes) == self._units
        if is_whole and len(self._seen) < _MAX_REMEMBERED:
            self._seen[situation.key] = outcomes, fetched
