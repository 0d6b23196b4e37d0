"""A domain: the decision to make, the checks on offer, and what each mistake costs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Self

from satisfice.domains.cases.case import Case, SourceRecord
from satisfice.domains.cases.source import CaseFiles, CaseSource
from satisfice.domains.observation import (
    NOT_RUN,
    STOP,
    UNAVAILABLE,
    UNQUERIED,
    Evidence,
    Observation,
)
from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.validation import amount
from satisfice.ledger.constraints import checked_constraints
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.outcome import PATH_SEPARATOR
from satisfice.ledger.prevalence import checked_prevalence

MAX_SOURCES = 1000
MAX_LABELS = 1000

EMPTY_MEANINGS = (NOT_RUN, UNAVAILABLE)

_NONE: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True, slots=True)
class Source:
    """A check that can be bought before deciding.

    Args:
        id: Its name, which holds no `|` and is not `stop`.
        description: What it finds out, as a model is told.
        cost: Its price in dollars.
        latency_ms: Its simulated latency. Nothing waits for it.
        kind: What its records are called in the evidence graph.
        relation: How they are linked to the case's subject there.
        group: One of the domain's `groups`, whose sources also share a fee that is paid once.

    Example:
        >>> Source("photo", "The courier's photo of the delivery.", cost=1.50, group="courier").cost
        1.5
    """

    id: str
    description: str = ""
    cost: float = 0.0
    latency_ms: float = 0.0
    kind: str = "Record"
    relation: str = "describes"
    group: str | None = None


@dataclass(slots=True)
class Assessment:
    """What a domain's rule makes of some evidence, as `Domain.assess` returns it.

    Args:
        action: The label that the evidence points to.
        conditions: Whether each of the domain's conditions holds; None while that is unknown.
        missing: What is still needed to decide.
        conflicts: What the records disagree on.

    Example:
        >>> Assessment("review", {"delivered": None}, missing=["photo"]).action
        'review'
    """

    action: str
    conditions: dict[str, bool | None] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)


class Domain:
    """A decision to make: its labels, the checks on offer, and what each mistake costs.

    Subclass it, and set `name`, `task`, `sources`, `actions`, `fallback` and `loss`. The mock
    decision-maker also needs `assess`. Strategies are handed the domain, so it must hold no cases
    and no answers.

    Attributes:
        name: Its name, under which its case files and results are kept.
        title: A longer name, for people.
        task: What is being decided, as a model is told.
        sources: The checks, each a `Source`.
        actions: Each label and its meaning.
        fallback: The safe label, which a failed decision gets. Without one it gets the label of
            least expected loss.
        conditions: The name and meaning of each thing that the decision turns on.
        loss: For each label, the penalty for choosing it wrongly: a number, or one for each right
            answer, as `{answer: number}`.
        groups: Each group of sources' fee, which is paid once a case.
        select_prompt: Your own instructions to a model that picks the next check.
        classify_prompt: Your own instructions to a model that picks the label.
        subject_kind: What a case is about, for the evidence graph.
        categorical: Payload fields whose numbers stand for categories, for what is learned.
        folds: How many folds the cases are cross-fitted in.
        empty: What it means that a case lacks a source, `not_run` or `unavailable`; for all, or by
            source. The default is `not_run` for a case with `today`, and otherwise `unavailable`.
        prevalence: The labels' real shares, where the cases oversample some.
        volume: Cases a year.
        constraints: The most for each `label_share`, `source_share` and `miss_rate`, by label or
            source, as in `{"label_share": {"review": 0.1}}`.

    Example:
        >>> class Refunds(Domain):
        ...     name, task = "refunds", "Decide whether to refund an order that is said to be lost."
        ...     sources = (Source("tracking", "The carrier's last scan.", cost=0.02),)
        ...     actions = {"refund": "It was lost.", "deny": "It came.", "review": "It is unclear."}
        ...     fallback, loss = "review", {"refund": 40, "deny": 90, "review": 6}
        ...     def assess(self, evidence):
        ...         for scan in evidence.get("tracking", []):
        ...             return Assessment("deny" if scan["delivered"] else "refund")
        ...         return Assessment("review", missing=["tracking"])
        >>> case = Case(case_id="c1", request="It never came.", oracle_action="refund",
        ...             hidden_evidence={"tracking": {"delivered": False}})
        >>> run_case(case, "fetch_all", domain=Refunds).correct
        True
    """

    name: str = ""
    title: str = ""
    task: str = ""
    sources: Sequence[Source] = ()
    actions: Mapping[str, str] = _NONE
    fallback: str | None = None
    conditions: Mapping[str, str] = _NONE
    loss: Mapping[str, Any] = _NONE
    groups: Mapping[str, float] = _NONE
    select_prompt: str = ""
    classify_prompt: str = ""
    subject_kind: str = "Subject"

    _source: CaseSource = CaseFiles()
    categorical: frozenset[str] = frozenset()
    folds: int = 5
    empty: str | Mapping[str, str] | None = None
    prevalence: Mapping[str, float] = _NONE
    volume: float | None = None
    constraints: Mapping[str, Mapping[str, float]] = _NONE

    def assess(self, evidence: dict[str, list[dict[str, Any]]]) -> Assessment:
        """The domain's rule, which gives the answer key and drives the mock.

        Args:
            evidence: `{source_id: [payload, ...]}`, for the sources that gave records.
        """
        raise NotImplementedError(f"the domain {self.name} has no assess method")

    def generate(self, seed: int = 42) -> Mapping[str, Iterable[Case]]:
        """Makes synthetic cases, by split. If yours also takes `n`, it makes that many in each.

        Args:
            seed: The same seed must give the same cases.
        """
        raise NotImplementedError(f"the domain {self.name} has no generate method")

    def admissible(self, case: Case, source_id: str) -> tuple[list[SourceRecord] | None, list[str]]:
        """The records to serve (None if the source is unavailable), and the ids of misfiled ones.

        Args:
            case: The case. A record that names another case or subject is misfiled.
            source_id: The source that is being fetched.
        """
        held = case.hidden_evidence.get(source_id)
        if held is None or not held.available:
            return None, []
        served, rejected = [], []
        for record in held.records:
            right_case = record.case_id in (None, case.case_id)
            right_subject = not case.subject_id or record.subject_id in (None, case.subject_id)
            if right_case and right_subject:
                served.append(record)
            else:
                rejected.append(record.record_id)
        return served, rejected

    def oracle(self, case: Case) -> str:
        """The answer key: the label that `assess` gives on all that the checks could find.

        Args:
            case: The case to answer.
        """
        evidence = {}
        for source in self.sources:
            if records := self.admissible(case, source.id)[0]:
                evidence[source.id] = [record.payload for record in records]
        return self.assess(evidence).action

    def mock_select(self, obs: Observation) -> tuple[str, str, str]:
        """The mock's next action (a source or `stop`), its reason code and a summary.

        Args:
            obs: What the mock is shown, as `Session.observation` gives it.
        """
        assessment = self.assess(obs.payloads())
        if assessment.action != self.fallback and self.fallback is not None:
            return STOP, "resolved", "The evidence decides the case."
        if self.settled(obs, assessment):
            return STOP, "settled", "No other check can change the label."
        return obs.legal_actions[0], "unresolved", "The case is still open."

    def settled(self, obs: Observation, assessment: Assessment) -> bool:
        """Whether more evidence cannot change the label; by default, once every source is fetched.

        Args:
            obs: What is known so far, as `Session.observation` gives it.
            assessment: What `assess` makes of it.
        """
        return UNQUERIED not in obs.source_status.values()

    def evidence_relation(self, evidence: Evidence, assessment: Assessment, action: str) -> str:
        """How one record bears on the decision: `supports`, `contradicts` or `informs`.

        Args:
            evidence: The record, with its `source_id` and `payload`.
            assessment: What `assess` makes of all that was fetched.
            action: The label that was chosen.
        """
        return "informs"

    @property
    def source_ids(self) -> tuple[str, ...]:
        """The sources' ids, in order."""
        return tuple(source.id for source in self.sources)

    def source(self, source_id: str) -> Source:
        """One of the domain's sources.

        Args:
            source_id: Its id. An unknown one raises `KeyError`.
        """
        return {source.id: source for source in self.sources}[source_id]

    def describe(self) -> dict[str, Any]:
        """The domain's task, sources, labels and declared prices and penalties, as plain data."""
        cost_model = declared_cost_model(self)
        return {
            "name": self.name,
            "title": self.title or self.name,
            "task": self.task,
            "sources": [
                {
                    "id": source.id,
                    "description": source.description,
                    "cost": cost_model.prices[source.id],
                    "latency_ms": float(source.latency_ms),
                    "group": source.group,
                    "kind": source.kind,
                    "relation": source.relation,
                }
                for source in self.sources
            ],
            "groups": cost_model.fees,
            "actions": dict(self.actions),
            "fallback": self.fallback,
            "conditions": dict(self.conditions),
            "loss": cost_model.short_loss(),
            "subject_kind": self.subject_kind,
        }

    def validate(self) -> Self:
        """Returns the domain, or raises `InputError` if its parts do not fit together."""
        if not self.name or not isinstance(self.name, str):
            raise InputError(f"{type(self).__name__} has no name. Set its `name`.")
        place = f"domain {quote(self.name)}"
        _check_sources(self, place)
        _check_labels(self, place)
        _check_history(self, place)
        checked_constraints(
            self.constraints, labels=list(self.actions), sources=self.source_ids, place=place
        )
        cost_model = declared_cost_model(self)
        cost_model.require_penalties(
            [label for label in self.actions if label != self.fallback], place
        )
        return self


def declared_cost_model(domain: Domain) -> CostModel:
    """The domain's own prices and penalties, before any configuration."""
    place = f"domain {quote(domain.name)}"
    blank = CostModel(
        labels=tuple(domain.actions),
        fallback=domain.fallback,
        prices=dict.fromkeys(domain.source_ids, 0.0),
        group_of={source.id: source.group for source in domain.sources if source.group},
        fees=dict.fromkeys(domain.groups, 0.0),
    )
    costs = {source.id: source.cost for source in domain.sources}
    return blank.with_overrides(
        {"costs": costs, "groups": domain.groups, "loss": domain.loss}, place
    )


def was_not_run(domain: Domain, case: Case, source: str) -> bool:
    """Whether nobody knows what this source would have said of the case."""
    if source in case.hidden_evidence or (case.today and source in case.today["checks"]):
        return False
    meaning = domain.empty.get(source) if isinstance(domain.empty, Mapping) else domain.empty
    return meaning == NOT_RUN if meaning else case.today is not None


def defines(domain: Domain, hook: str) -> bool:
    """Whether the domain has its own version of a hook."""
    method = getattr(domain, hook)
    return getattr(method, "__func__", method) is not getattr(Domain, hook)


def _check_sources(domain: Domain, place: str) -> None:
    sources = domain.sources
    if not isinstance(sources, list | tuple) or not all(isinstance(s, Source) for s in sources):
        raise InputError(f"{place}: sources must be a tuple of Source(...).")
    if not 1 <= len(sources) <= MAX_SOURCES:
        raise InputError(f"{place}: it needs from 1 to {MAX_SOURCES:,} sources.")
    seen = set()
    for source in sources:
        at = f"{place}, source {quote(source.id)}"
        if not isinstance(source.id, str) or source.id in ("", STOP) or PATH_SEPARATOR in source.id:
            raise InputError(f'{at}: an id is text with no "|", and is not "stop". Rename it.')
        if source.id in seen:
            raise InputError(f"{at}: it is declared twice. Keep one.")
        seen.add(source.id)
        amount(source.latency_ms, f"{at}: latency_ms")
        if source.group and source.group not in domain.groups:
            if not domain.groups:
                raise InputError(f"{at}: its group has no fee. Add {source.group} under groups.")
            raise InputError(f"{at}: {not_one_of('group', source.group, domain.groups)}")


def _check_history(domain: Domain, place: str) -> None:
    by_source = domain.empty if isinstance(domain.empty, Mapping) else {}
    for source in set(by_source).difference(domain.source_ids):
        raise InputError(f"{place}: under empty, {not_one_of('source', source, domain.source_ids)}")
    for meaning in by_source.values() if by_source else filter(None, [domain.empty]):
        if meaning not in EMPTY_MEANINGS:
            raise InputError(f"{place}: {not_one_of('empty', meaning, EMPTY_MEANINGS)}")
    checked_prevalence(domain.prevalence, list(domain.actions))
    if domain.volume is not None:
        amount(domain.volume, f"{place}: volume")


def _check_labels(domain: Domain, place: str) -> None:
    actions = domain.actions
    if not isinstance(actions, Mapping) or not all(a and isinstance(a, str) for a in actions):
        raise InputError(f"{place}: actions must map each label, as text, to its meaning.")
    if not 2 <= len(actions) <= MAX_LABELS:
        raise InputError(f"{place}: it needs from 2 to {MAX_LABELS:,} labels.")
    if domain.fallback is not None and domain.fallback not in actions:
        raise InputError(f"{place}: {not_one_of('fallback', domain.fallback, actions)}")
