"""One decision as users see it: its steps, its costs and its evidence graph."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from satisfice.domains.domain import Domain
from satisfice.domains.observation import OK, Decision, Evidence
from satisfice.experiments.graph import evidence_graph
from satisfice.experiments.steps import Step, model_version_of, steps_of, terminal_of
from satisfice.inputs.records import Record
from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.outcome import OPEN, PATH_SEPARATOR, CaseFacts, Outcome, run_id
from satisfice.strategies.trace import (
    FETCH,
    TraceStep,
    restore_step,
)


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
        return steps_of(self._trace, self._origin.info)

    @cached_property
    def terminal(self) -> Decision:
        """The final decision: its label as `action`, with `summary` and `probabilities`."""
        return terminal_of(self._trace, self._outcome.choice)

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
        return model_version_of(self._trace)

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
