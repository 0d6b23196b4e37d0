"""All that a strategy can do with a case, under the limits that every strategy shares."""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Protocol

from satisfice.domains.domain import Domain
from satisfice.domains.observation import (
    NOT_RUN,
    STOP,
    UNQUERIED,
    Decision,
    Evidence,
    Observation,
    Remaining,
    Selection,
)
from satisfice.domains.settings import RunSettings
from satisfice.engine.interrupts import Paused
from satisfice.engine.meter import Meter
from satisfice.inputs.errors import not_one_of, quote
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.database import StoreError
from satisfice.ledger.outcome import OPEN, UNAVAILABLE
from satisfice.providers.calls import CallRecord
from satisfice.strategies import state as why
from satisfice.strategies.agents.own_calls import OwnCalls, deciding
from satisfice.strategies.agents.tools import as_tool
from satisfice.strategies.serving import Served
from satisfice.strategies.state import DecisionState
from satisfice.strategies.trace import CLASSIFY, FAILED, FORCED, SELECT, TraceStep

if TYPE_CHECKING:
    from openai import AsyncOpenAI, OpenAI

_FORCED_STOP = TraceStep(SELECT, STOP, FORCED, "no_choice", "No check is left, so no call is made.")


class DecisionMaker(Protocol):
    """The decision-maker, for the length of one decision."""

    def ask(self, kind: str, obs: Observation, meter: Meter, room: float) -> TraceStep:
        """A checked answer, or a failed step. No call is made that is expected to exceed `room`."""


class CaseView(NamedTuple):
    """What is known of a case from the start."""

    request: str
    initial_facts: Callable[[], dict[str, Any]]
    stake: float
    serve: Callable[[str, Meter], Served]


class Session:
    """What a strategy is given to decide one case: its checks and its decision-maker.

    It holds neither the answer, nor the case's id or scenario. A call that breaks a limit or a
    rule does not return: the decision ends with the fallback label.

    Example:
        >>> def inspect_last(session):
        ...     session.fetch("get_order")
        ...     session.fetch("get_policy")
        ...     if (decision := session.classify()).action != session.domain.fallback:
        ...         return decision
        ...     session.fetch("get_inspection")
        ...     return session.classify()
        >>> Experiment("returns", cases=5).run_case(0, inspect_last).correct
        True
    """

    __slots__ = (
        "_calls",
        "_classifies",
        "_evidence",
        "_facts",
        "_fetches_left",
        "_maker",
        "_meter",
        "_rng",
        "_seed",
        "_selects",
        "_settings",
        "_state",
        "_status",
        "_tool_calls",
        "_unfetched",
        "_view",
    )  # fmt: skip

    def __init__(
        self,
        settings: RunSettings,
        view: CaseView,
        maker: DecisionMaker,
        meter: Meter,
        state: DecisionState,
        seed: int,
        calls: OwnCalls,
    ) -> None:
        self._settings, self._view, self._maker = settings, view, maker
        self._meter, self._state, self._seed = meter, state, seed
        self._facts = view.initial_facts()
        self._evidence: list[Evidence] = []
        self._status = dict.fromkeys(settings.sources, UNQUERIED)
        self._unfetched = list(settings.sources)
        self._selects, self._classifies = settings.max_selects, settings.max_classifies
        self._calls, self._fetches_left, self._tool_calls = calls, settings.max_fetches, 0
        self._rng: Random | None = None

    @property
    def request(self) -> str:
        """What the case asks."""
        return self._view.request

    @property
    def model(self) -> str:
        """The model that this arm is to call."""
        return self._calls.model

    @property
    def sources(self) -> tuple[str, ...]:
        """Every source's id, in declared order."""
        return self._settings.sources

    @property
    def domain(self) -> Domain:
        """The domain, with its labels and its sources' descriptions."""
        return self._settings.domain

    @property
    def cfg(self) -> Any:
        """The settings in force, read-only: `cfg.sources[id].cost`, `cfg.confidence_threshold`."""
        return self._settings.view

    @property
    def _cost_model(self) -> CostModel:
        return self._settings.cost_model

    @property
    def stake(self) -> float:
        """What this case's penalties are multiplied by."""
        return self._view.stake

    @property
    def fetch_count(self) -> int:
        """How many checks have been paid for so far."""
        return len(self._state.path)

    @property
    def rng(self) -> Random:
        """A `Random` seeded by the run, the case and the trial, so workers and resumes agree."""
        self._rng = self._rng or Random(self._seed)
        return self._rng

    def elapsed(self) -> float:
        """Seconds that count against `limits.max_seconds`."""
        return self._meter.elapsed()

    def legal_actions(self) -> list[str]:
        """The sources that may still be fetched, then `stop`."""
        if self._fetches_left <= 0:
            return [STOP]
        return [*self._unfetched, STOP]

    def remaining(self) -> Remaining:
        """What is left: `fetches`, `selector_calls`, `classifier_calls`, `seconds`, `spend_usd`."""
        settings, state = self._settings, self._state
        return Remaining(
            self._fetches_left,
            self._selects,
            self._classifies,
            settings.max_seconds - self._meter.elapsed(),
            settings.spend_cap - state.spent,
        )

    def observation(self) -> Observation:
        """What the decision-maker would be shown now."""
        view = self._view
        return Observation(
            view.request,
            self._facts,
            self._evidence.copy(),
            self._status.copy(),
            self.legal_actions(),
            self.remaining(),
            view.stake,
        )

    def fetch(self, source_id: str) -> None:
        """Buys one source, whose records join the evidence. An unavailable one is paid for too.

        Args:
            source_id: One of `sources` that has not been fetched yet.
        """
        self._check_time()
        if source_id not in self._unfetched:
            state, sources = self._state, self._settings.sources
            if source_id in state.path:
                state.stop(why.ILLEGAL_ACTION, f"{quote(source_id)} was fetched twice")
            state.stop(why.ILLEGAL_ACTION, not_one_of("source", source_id, sources))
        self._charge(source_id)
        self._serve(source_id)

    def tools(self) -> list[Callable[[], str]]:
        """A function for each source, to give to an agent. Several threads may call them.

        Each takes no argument, is named after its source and gives a JSON list of its records,
        empty if it is unavailable. A tool that is called again is paid for again.

        Example:
            >>> from satisfice import Experiment
            >>> def ask_twice(session):
            ...     tool = session.tools()[0]
            ...     return "escalate" if tool() == tool() else "reject"
            >>> run = Experiment(cases=5).run_case(0, ask_twice)
            >>> run.fetch_count, run.terminal.action
            (2, 'escalate')
        """
        return [as_tool(source, self._call_tool) for source in self.domain.sources]

    def openai(self) -> OpenAI:
        """A client for the run's `base_url`. Each call through it is budgeted, saved and billed.

        Example:
            >>> from satisfice import Experiment
            >>> def agent(session):
            ...     print(session.model, session.openai().base_url)
            ...     return "escalate"
            >>> server = {"model": "small", "base_url": "http://127.0.0.1:8080/v1"}
            >>> _ = Experiment(cases=5, strategies=[agent], **server).run_case(0, agent)
            small http://127.0.0.1:8080/v1/
        """
        from satisfice.strategies.agents.clients import sync_client

        return sync_client(self._calls)

    def async_openai(self) -> AsyncOpenAI:
        """The same as `openai`, for a strategy that is `async def`.

        Example:
            >>> from satisfice import Experiment
            >>> async def agent(session):
            ...     print(session.async_openai().base_url)
            ...     return "escalate"
            >>> server = {"model": "small", "base_url": "http://127.0.0.1:8080/v1"}
            >>> _ = Experiment(cases=5, strategies=[agent], **server).run_case(0, agent)
            http://127.0.0.1:8080/v1/
        """
        from satisfice.strategies.agents.clients import async_client

        return async_client(self._calls)

    def record_call(self, record: CallRecord) -> None:
        """Puts a call that was made with any other client on the bill. It counts as cash.

        Args:
            record: The call's `cost_usd`, or its model and tokens.

        Example:
            >>> from satisfice import CallRecord, Experiment
            >>> def agent(session):
            ...     session.record_call(CallRecord(cost_usd=0.02))
            ...     return "escalate"
            >>> Experiment(cases=5).run_case(0, agent).costs.model
            0.02
        """
        self._calls.record(record)

    def select(self) -> Selection:
        """Asks the decision-maker which source to fetch next, or whether to `stop`."""
        self._check_time()
        state, settings = self._state, self._settings
        if not self._unfetched or self._fetches_left <= 0:
            state.steps.append(step := _FORCED_STOP)
        else:
            if self._selects <= 0:
                state.stop(
                    why.OUT_OF_SELECTS, f"limits.max_selector_calls is {settings.max_selects}"
                )
            step = self._ask(SELECT)
            self._selects -= 1
        odds = None if step.probabilities is None else dict(step.probabilities)
        return Selection(step.action, step.reason_code, step.summary, step.evidence_ids, odds)

    def classify(self) -> Decision:
        """Asks the decision-maker for the label, on the evidence so far."""
        self._check_time()
        if self._classifies <= 0:
            limit = self._settings.max_classifies
            self._state.stop(why.OUT_OF_CLASSIFIES, f"limits.max_classifier_calls is {limit}")
        step = self._ask(CLASSIFY)
        self._classifies -= 1
        return as_decision(step)

    def _unavailable(self, reason: str, message: str) -> NoReturn:
        """For a strategy that cannot work with this decision-maker, which is no failure."""
        self._state.stop(reason, message, UNAVAILABLE)

    def _call_tool(self, source_id: str) -> list[Evidence]:
        state, current = self._state, deciding.get()
        if current and current is not self._calls and not current.is_over:
            said = "it called a tool of another case. Take session.tools() anew for each decision"
            current.stop(why.ILLEGAL_ACTION, said)
        with state.lock:
            self._calls.require_open("tool")
            self._check_time()
            self._tool_calls += 1
            limit = self._settings.cfg.limits.max_agent_steps
            state.check_steps(self._tool_calls, limit, "tool calls")
            self._charge(source_id)
        return self._serve(source_id).evidence()

    def _charge(self, source_id: str) -> None:
        settings, state = self._settings, self._state
        is_new = source_id in self._unfetched
        if is_new and self._fetches_left <= 0:
            state.stop(why.OUT_OF_FETCHES, f"limits.max_fetches is {settings.max_fetches}")
        if price := settings.cost_model.next_price(source_id, state.path):
            state.check_spend(price, settings.spend_cap)
        if is_new:
            self._unfetched.remove(source_id)
            self._fetches_left -= 1
        state.path.append(source_id)
        state.checks += price
        state.latency_ms += settings.latency_ms[source_id]

    def _serve(self, source_id: str) -> Served:
        state = self._state
        try:
            served = self._view.serve(source_id, self._meter)
        except (Paused, StoreError) as cause:
            state.pause(cause)
        with state.lock:
            state.steps.append(served.step)
            if served.step.status == NOT_RUN:
                state.stop(why.CHECK_NOT_RUN, f"{quote(source_id)} was not run on this case", OPEN)
            if self._status[source_id] == UNQUERIED:
                self._status[source_id] = served.step.status
                self._evidence += served.evidence()
        return served

    def _ask(self, kind: str) -> TraceStep:
        state, obs = self._state, self.observation()
        try:
            step = self._maker.ask(kind, obs, self._meter, obs.remaining.spend_usd)
        except (Paused, StoreError) as cause:
            state.pause(cause)
        state.add_answer(step)
        if step.status == FAILED:
            state.stop(step.reason_code, step.summary)
        if step.call:
            state.check_spend(0.0, self._settings.spend_cap)
        return step

    def _check_time(self) -> None:
        self._state.check_time(self._meter.elapsed(), self._settings.max_seconds)


def as_decision(step: TraceStep) -> Decision:
    _, action, _, reason_code, summary, refs, odds, conditions, missing, _ = step
    return Decision(
        action,
        reason_code,
        summary,
        [*refs],
        None if odds is None else dict(odds),
        [*missing],
        None if conditions is None else dict(conditions),
    )
