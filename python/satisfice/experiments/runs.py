"""One decision as users see it: its steps, its costs and its evidence graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from satisfice.domains.domain import Domain
from satisfice.domains.observation import OK, Decision, Evidence, Remaining
from satisfice.experiments.graph import evidence_graph
from satisfice.inputs.records import Record
from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.outcome import OPEN, PATH_SEPARATOR, CaseFacts, Outcome, run_id
from satisfice.providers.calls import CallRecord
from satisfice.strategies.session import as_decision
from satisfice.strategies.trace import (
    CALL,
    CLASSIFY,
    FETCH,
    FORCED,
    SELECT,
    TraceStep,
    restore_step,
)

_ROLES = {SELECT: "selector", CLASSIFY: "classifier", CALL: "agent"}


@dataclass(slots=True)
class Step(Record):
    """One step of a decision, with its price and the limits that it left."""

    index: int
    kind: str
    """`select`, `fetch`, `classify` or an agent's `call`; or, last, `decide` or `fallback`."""
    action: str
    status: str
    summary: str
    reason_code: str
    evidence_ids: list[str]
    conditions: dict[str, float | None] | None
    retrieval_cost: float
    simulated_latency_ms: float
    call: CallRecord | None
    remaining: Remaining


@dataclass(slots=True)
class Costs(Record):
    """What a decision cost. None is unknown, as are a live decision's loss and total."""

    retrieval: float
    model: float | None
    decision_loss: float | None
    total: float | None


@dataclass(frozen=True, slots=True)
class Origin:
    """What the decisions of one batch share."""

    info: EvidenceInfo
    batch_id: str | None
    created_at: str
    domain: Domain | None = None
    """Without its code, the graph cannot say more of a record than that it informs."""


@dataclass
class RunResult(Record):
    """One decision on one case: what was decided, by which steps, and at what cost.

    Attributes:
        run_id: The decision's id.
        batch_id: Its batch's id, if it has one.
        domain: The domain's name.
        case_id: The case's id.
        split: The case's split, or `live`.
        scenario: The case's scenario.
        strategy: The arm's name.
        provider: The decision-maker's name.
        model: Its model, if it has one.
        config_hash: A hash of the settings in force.
        seed: The run's seed.
        trial: Which of the case's trials it is, from 0.
        generator_version: What generated the cases, if they are synthetic.
        prompt_version: The setting of that name, which is a label of your own.
        status: `completed`; `failed`, which gives the fallback label; `unavailable` if the
            strategy cannot use this decision-maker; or `open` if it asked for a check that was
            never run on the case.
        stop_reason: Why it ended, such as `classifier_decided` or `budget_time`.
        fetch_count: How many checks it paid for.
        costs: Its `retrieval`, `model`, `decision_loss` and `total` in dollars. None is unknown.
        wall_ms: How long it really took.
        simulated_latency_ms: The declared latency of its checks and calls.
        oracle_action: The right answer; None if that is not known.
        correct: Whether it gave that answer; None if that is not known, or it is open.
        created_at: When its batch began, or when a single decision was made, in ISO form.

    Example:
        >>> run = Experiment("returns", cases=5).run_case(0, "fetch_all")
        >>> run.status, run.correct, round(run.costs.retrieval, 2)
        ('completed', True, 0.13)
        >>> [step.action for step in run.steps if step.kind == "fetch"]
        ['get_order', 'get_policy', 'get_inspection']
    """

    run_id: str
    batch_id: str | None
    domain: str
    case_id: str
    split: str
    scenario: str
    strategy: str
    provider: str
    model: str
    config_hash: str
    seed: int
    trial: int
    generator_version: str
    prompt_version: str
    status: str
    stop_reason: str
    fetch_count: int
    costs: Costs
    wall_ms: float
    simulated_latency_ms: float
    oracle_action: str | None
    correct: bool | None
    created_at: str
    _origin: Origin = field(repr=False, compare=False)
    _facts: CaseFacts = field(repr=False, compare=False)
    _outcome: Outcome = field(repr=False, compare=False)
    _detail: Any = field(repr=False, compare=False)

    @classmethod
    def _of(cls, origin: Origin, facts: CaseFacts, outcome: Outcome, detail: Any) -> RunResult:
        info, answer = origin.info, facts.answer or None
        strategy = info.strategies[outcome.arm]
        path = outcome.path.split(PATH_SEPARATOR) if outcome.path else []
        checks = info.tariff.price_of(path)
        model = None if outcome.model_open else outcome.model_cost
        is_graded = answer is not None and outcome.status != OPEN
        loss = (
            None
            if not is_graded
            else facts.stake * info.tariff.penalty(outcome.choice, facts.answer)
        )
        total = None if model is None or loss is None else checks + model + loss
        return cls(
            run_id(origin.batch_id, facts.case_id, strategy, outcome.trial), origin.batch_id,
            info.domain, facts.case_id, info.split, facts.scenario, strategy, info.provider,
            info.model_of(strategy), info.config_hash, info.seed, outcome.trial,
            info.generator_version, info.prompt_version, outcome.status, outcome.stop_reason,
            len(path), Costs(float(checks), model, loss, total), outcome.wall_ms,
            outcome.latency_ms, answer, outcome.choice == answer if is_graded else None,
            origin.created_at, origin, facts, outcome, detail,
        )  # fmt: skip

    @cached_property
    def steps(self) -> list[Step]:
        """Each step in order, with its `kind`, `action`, `retrieval_cost` and model `call`."""
        steps = _steps(self._trace, self._origin.info)
        return [Step(remaining=Remaining(**step.pop("remaining")), **step) for step in steps]

    @cached_property
    def terminal(self) -> Decision:
        """The final decision: its label as `action`, with `summary` and `probabilities`."""
        return _terminal(self._trace, self._outcome.choice)

    @cached_property
    def evidence(self) -> list[Evidence]:
        """The records that this decision fetched."""
        return [
            Evidence(name, step.action, *record)
            for step in dict.fromkeys(self._trace)  # A tool may have been called again.
            if step.kind == FETCH and step.status == OK
            for name, record in zip(step.evidence_ids, self._detail[2][step.action], strict=True)
        ]

    @cached_property
    def graph(self) -> dict[str, list[dict[str, Any]]]:
        """The evidence graph, as `nodes` (`id, kind, data`) and `links` (`src, dst, rel`)."""
        subject = self._detail[0] if self._detail else None
        return evidence_graph(self, subject, self._origin.info.description, self._origin.domain)

    @property
    def audited(self) -> bool:
        """Whether the case was picked at random to get every check, and a known answer."""
        return self._facts.audited

    @property
    def model_version(self) -> str | None:
        """The model that the latest reply says it came from."""
        return _model_version(self._trace)

    @property
    def provider_label(self) -> str:
        """The decision-maker and its model, as `provider (model)`."""
        return f"{self.provider} ({self.model})" if self.model else self.provider

    @cached_property
    def _trace(self) -> list[TraceStep]:
        trace: Any = self._outcome.trace
        return [step if isinstance(step, TraceStep) else restore_step(step) for step in trace or ()]

    def _dumped_names(self) -> list[str]:
        return [*super()._dumped_names(), "audited", "model_version", "terminal", "steps", "graph"]


def trace_members(stored: Any, choice: str, info: EvidenceInfo) -> dict[str, Any]:
    """What an export says of a stored trace, without the cost of making each step a record."""
    trace = [restore_step(step) if step[-1] else TraceStep._make(step) for step in stored or ()]
    version, terminal = _model_version(trace), _terminal(trace, choice)
    return {"model_version": version, "terminal": terminal, "steps": _steps(trace, info)}


def _model_version(trace: Sequence[TraceStep]) -> str | None:
    versions = [step.call.model_version for step in trace if step.call]
    return next(filter(None, reversed(versions)), None)


def _terminal(trace: Sequence[TraceStep], choice: str) -> Decision:
    return as_decision(trace[-1]) if trace else Decision(choice)


def _steps(trace: Sequence[TraceStep], info: EvidenceInfo) -> list[dict[str, Any]]:
    """The fields of each `Step`."""
    if not trace:
        return []
    limits, sources = info.settings["limits"], info.settings["sources"]
    left = {
        FETCH: limits["max_fetches"],
        SELECT: limits["max_selector_calls"],
        CLASSIFY: limits["max_classifier_calls"],
    }
    seconds, money = limits["max_seconds"], limits["spend_cap_usd"]
    path: list[str] = []
    steps = []
    for index, step in enumerate(trace):
        price = latency = 0.0
        if step.kind == FETCH:
            price = info.tariff.next_price(step.action, path)
            latency = sources[step.action]["latency_ms"]
            left[FETCH] += step.action in path  # A repeated tool call is no new fetch.
            path.append(step.action)
        if step.kind in left and step.status != FORCED:
            left[step.kind] -= 1
        if step.call:
            seconds -= step.call.elapsed_ms / 1000
        if money is not None:
            money -= price + (step.call.known_usd if step.call else 0.0)
        steps.append({
            "index": index, "kind": step.kind, "action": step.action, "status": step.status,
            "summary": step.summary, "reason_code": step.reason_code,
            "evidence_ids": [*step.evidence_ids],
            "conditions": None if step.conditions is None else dict(step.conditions),
            "retrieval_cost": price, "simulated_latency_ms": latency, "call": _call_record(step),
            "remaining": {
                "fetches": left[FETCH], "selector_calls": left[SELECT],
                "classifier_calls": left[CLASSIFY], "seconds": seconds, "spend_usd": money,
            },
        })  # fmt: skip
    return steps


def _call_record(step: TraceStep) -> CallRecord | None:
    if (call := step.call) is None:
        return None
    charge, ok = call.charge, step.status == OK
    return CallRecord(
        _ROLES[step.kind],
        charge.provider,
        charge.model,
        charge.input_tokens,
        charge.output_tokens,
        None if call.open_usd else call.known_usd,
        charge.cached_tokens,
        charge.cache_write_tokens,
        call.reasoning_tokens,
        call.model_version,
        call.simulated_latency_ms,
        call.elapsed_ms,
        None if step.probabilities is None else dict(step.probabilities),
        ok,
        None if ok else step.summary,
        charge.service_tier,
    )
