"""The model calls that one decision's strategy makes by itself, from any thread or task."""

from __future__ import annotations

import json
import logging
import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from satisfice.domains.observation import OK
from satisfice.domains.settings import RunSettings
from satisfice.engine.budget import AGENT_CALL
from satisfice.engine.interrupts import Paused
from satisfice.engine.meter import Meter, Receipt
from satisfice.inputs.errors import InputError
from satisfice.ledger.database import StoreError
from satisfice.providers import streams
from satisfice.providers.agent_requests import AgentRequest, Unmeterable
from satisfice.providers.billing import as_amount, cash_for
from satisfice.providers.calls import CallRecord, Unserved
from satisfice.providers.keys import Server
from satisfice.providers.prices import PriceTable
from satisfice.providers.redaction import redact
from satisfice.providers.relay import Relay, Relayed
from satisfice.strategies import state as why
from satisfice.strategies.makers.adapters import priced_call, repriced
from satisfice.strategies.state import DecisionState
from satisfice.strategies.trace import CALL, FAILED, TraceStep, restore_step

if TYPE_CHECKING:
    import httpx2

STEPS_TOLD_APART = 8
"""The budget learns what each of an agent's first calls costs, since later ones are dearer."""

deciding: ContextVar[OwnCalls | None] = ContextVar("deciding", default=None)
"""The decision whose code is running, as far as tasks and threads have handed it on."""


class AgentReply(NamedTuple):
    step: TraceStep
    relayed: Relayed


class OwnCalls:
    """The model calls that an agent makes itself in one decision, metered and put on its bill."""

    __slots__ = (
        "_answered",
        "_asked",
        "_base_url",
        "_count",
        "_meter",
        "_pending",
        "_prices",
        "_relay",
        "_sent",
        "_settings",
        "_state",
        "is_over",
        "model",
    )  # fmt: skip

    def __init__(
        self,
        settings: RunSettings,
        model: str,
        base_url: str | None,
        prices: PriceTable,
        meter: Meter,
        state: DecisionState,
    ) -> None:
        self._settings, self.model, self._base_url = settings, model, base_url
        self._prices, self._meter, self._state = prices, meter, state
        self._relay: Relay | None = None
        self._count = 0
        self._asked: list[str] = []
        self._pending: list[threading.Event] = []
        self._sent: dict[str, tuple[AgentRequest, float | None]] = {}
        self._answered: dict[int, tuple[str, Relayed]] = {}
        """By the place of the call's step."""
        self.is_over = False

    @property
    def timeout(self) -> float:
        return min(self._settings.cfg.provider.openai_timeout_s, threading.TIMEOUT_MAX)

    def connect(self) -> Server:
        """A missing key is the run's fault, and stops it."""
        return self._connected().server

    def in_charge(self) -> OwnCalls:
        """A client that was kept in a global is billed to the decision that is using it."""
        current = deciding.get()
        calls = self if current is None or current.is_over else current
        calls.require_open("client")
        return calls

    def require_open(self, thing: str) -> None:
        if self.is_over:
            raise RuntimeError(f"This {thing} is of a decision that has ended. Ask each session.")

    def stop(self, reason: str, message: str) -> NoReturn:
        self._state.stop(reason, message)

    def refuse(self, cause: Unmeterable) -> NoReturn:
        self.in_charge().stop(why.ILLEGAL_ACTION, str(cause))

    def admit(self, sent: httpx2.Request) -> Callable[[], AgentReply]:
        """Checks the limits at once. What it gives makes the call, and must be called."""
        return self.in_charge()._admit(sent)

    def record(self, record: CallRecord) -> None:
        """The call has been made, so it is counted whatever the limits say."""
        if not isinstance(record, CallRecord):
            raise TypeError("record_call takes a CallRecord, like CallRecord(cost_usd=0.002).")
        self.require_open("session")
        state, is_named = self._state, self.model != self._settings.cfg.provider.openai_model
        model = record.model or (self.model if is_named else "")
        biller = (model == self.model and self._base_url) or "custom"
        call = priced_call(
            record, biller, model, None, self._prices, as_amount(record.elapsed_ms) or 0.0
        )
        status, said = (OK, "") if record.ok else (FAILED, redact(str(record.error or "it failed")))
        reason = "" if record.ok else why.PROVIDER_ERROR
        with state.lock:
            self._count += 1
            state.add_answer(TraceStep(CALL, call.charge.model, status, reason, said, call=call))
        try:
            self._meter.record(call.charge.model, cash_for(call.charge, self._prices))
        except (Paused, StoreError) as cause:
            state.pause(cause)
        self._check_limits(self._count)

    def finish(self) -> None:
        """Waits for the calls that the strategy left running, since they are billed too."""
        with self._state.lock:
            self.is_over = True
        for done in self._pending:
            while not done.wait(0.25):  # In spells, so that the time limit is heard.
                pass

    def give_up(self, stop_reason: str, message: str) -> DecisionState:
        """A copy of the state, in which each call in flight stands at its reservation."""
        with self._state.lock:
            self.is_over = True
            state, sent = self._state.snapshot(), list(self._sent.values())
        for request, bound in sent:
            call = priced_call(None, request.biller, request.model, bound, self._prices, 0.0)
            state.add_answer(
                TraceStep(CALL, request.model, FAILED, stop_reason, message, call=call)
            )
        return state

    def keep_replies(self, state: DecisionState) -> None:
        """In a failed decision's trace, so that making it again does not pay for them twice."""
        for place, (question, relayed) in list(self._answered.items()):
            if place < len(state.steps) and (call := (step := state.steps[place]).call):
                kept = call._replace(journal=(question, json.dumps([step, relayed])))
                state.steps[place] = step._replace(call=kept)

    def _connected(self) -> Relay:
        if self._relay is None:
            try:
                self._relay = Relay(Server.at(self._base_url))
            except InputError as cause:
                self._state.pause(cause)
        return self._relay

    def _admit(self, sent: httpx2.Request) -> Callable[[], AgentReply]:
        server = self.connect()
        base = _as_the_sdk_spells(server.address)
        try:
            request = AgentRequest.read(server, base, sent.method, str(sent.url), sent.content)
        except Unmeterable as cause:
            self.refuse(cause)
        digest, done = request.digest(), threading.Event()
        with self._state.lock:
            self.require_open("client")
            self._check_limits(self._count + 1)
            self._count += 1
            self._asked.append(digest)
            question = f"{digest}/{self._asked.count(digest)}"
            kind = f"{AGENT_CALL}{min(self._count, STEPS_TOLD_APART)}:{request.model}"
            self._pending.append(done)

        def call() -> AgentReply:
            try:
                return self._pay(request, sent, kind, question, digest)
            finally:
                done.set()

        return call

    def _check_limits(self, calls: int) -> None:
        settings, state = self._settings, self._state
        state.check_time(self._meter.elapsed(), settings.max_seconds)
        state.check_steps(calls, settings.cfg.limits.max_agent_steps, "model calls")
        state.check_spend(0.0, settings.spend_cap)

    def _pay(
        self, request: AgentRequest, sent: httpx2.Request, kind: str, question: str, digest: str
    ) -> AgentReply:
        state, meter, prices = self._state, self._meter, self._prices
        estimate = request.reservation(prices, self._settings.cfg.provider.est_input_tokens)
        if state.spent >= self._settings.spend_cap and estimate != 0:
            state.stop(why.OUT_OF_MONEY, "the next call would go over limits.spend_cap_usd")
        try:
            make = partial(self._make, request, sent, question)
            stored, reply = meter.pay(kind, question, estimate, make, request=digest)
        except (Paused, StoreError) as cause:
            state.pause(cause)
        step, relayed = repriced(restore_step(stored), prices), Relayed(*reply)
        with state.lock:
            self._sent.pop(question, None)
            if step.status == OK:
                self._answered[len(state.steps)] = question, relayed
            state.add_answer(step)
        if digest in meter.from_cache and self._asked.count(digest) > 1:
            _warn_of_repeats()
        state.check_spend(0.0, self._settings.spend_cap)
        if not request.asked_for_usage and streams.is_stream(relayed.text):
            relayed = relayed._replace(text=streams.without_usage(relayed.text))
        return AgentReply(step, relayed)

    def _make(self, request: AgentRequest, sent: httpx2.Request, question: str) -> Receipt:
        meter, began, record = self._meter, monotonic(), CallRecord()
        self._sent[question] = request, meter.bound
        seconds = max(0.0, self._settings.max_seconds - meter.elapsed())
        relayed, failure = self._connected().send(request, sent, record, seconds)
        elapsed_ms = round(1000 * (monotonic() - began), 1)
        call = priced_call(
            record, request.biller, request.model, meter.bound, self._prices, elapsed_ms
        )
        step = TraceStep(CALL, request.model, OK, call=call)
        signal = failure.signal if failure else None
        if failure:
            step = step._replace(
                status=FAILED, reason_code=failure.stop_reason, summary=str(failure)
            )
        if isinstance(signal, Unserved):
            signal = signal._replace(message=step.summary)
            del self._sent[question]
        return Receipt([step, relayed], cash_for(call.charge, self._prices), signal, not failure)


@lru_cache(maxsize=16)
def _as_the_sdk_spells(address: str) -> str:
    import httpx2

    return str(httpx2.URL(address + "/"))


@cache
def _warn_of_repeats() -> None:
    logging.getLogger("satisfice").warning(
        "A decision repeats a request, and the cache gives it the same reply each time. Measure an "
        "agent that votes or asks again without --cache."
    )
