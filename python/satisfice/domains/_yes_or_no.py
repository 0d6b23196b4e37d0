"""What domains share whose rule says yes when every condition holds, and no when one fails."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, NamedTuple

from satisfice.domains.cases.case import Case, FixtureSource, SourceRecord
from satisfice.domains.cases.generation import SyntheticDomain
from satisfice.domains.domain import Assessment
from satisfice.domains.observation import STOP, UNQUERIED, Observation

Payloads = dict[str, dict[str, Any]]


class Truth(NamedTuple):
    """True, false, or unknown with the sources that could yet tell."""

    value: bool | None
    awaits: tuple[str, ...] = ()


def all_of(*parts: Truth) -> Truth:
    return _combined(parts, decisive=False)


def any_of(*parts: Truth) -> Truth:
    return _combined(parts, decisive=True)


def _combined(parts: Sequence[Truth], *, decisive: bool) -> Truth:
    values = [part.value for part in parts]
    if decisive in values:
        return Truth(decisive)
    if None not in values:
        return Truth(not decisive)
    return Truth(None, tuple(dict.fromkeys(source for part in parts for source in part.awaits)))


@dataclass(slots=True)
class Reading:
    """Some evidence, in which a field that records disagree on counts as unknown."""

    evidence: Mapping[str, list[dict[str, Any]]]
    conflicts: list[str] = field(default_factory=list)
    seen: list[Any] = field(default_factory=list)
    """Each value and each test's result that the rule was given."""

    def value(self, source: str, name: str) -> Any:
        self.seen.append(value := self._agreed(source, name))
        return value

    def test(self, source: str, name: str, holds: Callable[[Any], object] = bool) -> Truth:
        value = self._agreed(source, name)
        truth = Truth(None, (source,)) if value is None else Truth(bool(holds(value)))
        self.seen.append(truth.value)
        return truth

    def _agreed(self, source: str, name: str) -> Any:
        found = [p[name] for p in self.evidence.get(source, ()) if p.get(name) is not None]
        if any(other != found[0] for other in found):
            self.conflicts += [] if name in self.conflicts else [name]
            return None
        return found[0] if found else None


@dataclass(frozen=True, slots=True)
class Scenario:
    """How one kind of case differs from the domain's plain one."""

    name: str
    changes: Payloads = field(default_factory=dict)
    unavailable: str = ""
    misfiled: str = ""
    second_opinion: Payloads = field(default_factory=dict)


class YesOrNoDomain(SyntheticDomain):
    yes: ClassVar[str]
    no: ClassVar[str]

    @abstractmethod
    def weigh(self, reading: Reading) -> dict[str, Truth]:
        """Each condition. Within one, name the cheaper source first."""

    def assess(self, evidence: dict[str, list[dict[str, Any]]]) -> Assessment:
        reading = Reading(evidence)
        conditions = self.weigh(reading)
        overall = all_of(*conditions.values())
        action = {True: self.yes, False: self.no, None: str(self.fallback)}[overall.value]
        values = {name: truth.value for name, truth in conditions.items()}
        return Assessment(action, values, list(overall.awaits), reading.conflicts)

    def _seen_by_rule(self, evidence: dict[str, list[dict[str, Any]]]) -> Hashable:
        """A rule sees only what it reads, and reads no more of a part than of the whole."""
        reading = Reading(evidence)
        self.weigh(reading)
        return repr(reading.seen)

    def settled(self, obs: Observation, assessment: Assessment) -> bool:
        return all(obs.source_status.get(source) != UNQUERIED for source in assessment.missing)

    def mock_select(self, obs: Observation) -> tuple[str, str, str]:
        assessment = self.assess(obs.payloads())
        if assessment.action != self.fallback:
            return STOP, "resolved", "The evidence decides the case."
        for source in obs.legal_actions:
            if source in assessment.missing:
                return source, "unresolved", "It bears on a condition that is still open."
        return STOP, "settled", "No other check can change the label."


def scenario_case(
    rng: Random,
    case_id: str,
    scenario: Scenario,
    plain: Payloads,
    templates: Iterable[tuple[str, str]],
    **facts: Any,
) -> Case:
    """A case whose records are `plain` with the scenario's changes and flaws."""
    subject, held = f"s{rng.getrandbits(40):010x}", {}
    for source, usual in plain.items():
        payload = usual | scenario.changes.get(source, {})
        payloads = [payload]
        if source in scenario.second_opinion:
            payloads.insert(rng.randrange(2), payload | scenario.second_opinion[source])
        owner = f"{subject}-other" if source == scenario.misfiled else subject
        records = [
            SourceRecord(record_id=f"{source}-{n}", case_id=case_id, subject_id=owner, payload=p)
            for n, p in enumerate(payloads, 1)
        ]
        down = source == scenario.unavailable
        held[source] = FixtureSource(available=not down, records=[] if down else records)
    template_id, template = rng.choice(list(templates))
    return Case(
        case_id=case_id,
        request=template.format(**facts),
        oracle_action="",
        hidden_evidence=held,
        scenario=scenario.name,
        template_id=template_id,
        subject_id=subject,
        initial_facts=facts,
    )
