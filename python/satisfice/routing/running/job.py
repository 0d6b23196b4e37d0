"""A pipeline as a job of the run loop. An arm is the pipeline's own routing, or a forced route."""

from __future__ import annotations

import contextvars
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from inspect import isawaitable
from time import perf_counter
from types import CoroutineType
from typing import TYPE_CHECKING, Any

import numpy as np

from satisfice.engine.awaiting import Awaiter
from satisfice.engine.interrupts import Unwind
from satisfice.engine.meter import Meter, Receipt
from satisfice.ledger.outcome import COMPLETED, FAILED, CaseFacts, Charge, Outcome
from satisfice.providers.prices import PriceTable
from satisfice.providers.redaction import describe_error
from satisfice.routing._decision import Decision
from satisfice.routing._values import described, fresh
from satisfice.routing.running.golden import Item
from satisfice.routing.running.replies import (
    PIPELINE,
    SCORER,
    TIMEOUT,
    VALIDATION,
    Reply,
    Scored,
    failure,
    read_decision,
)
from satisfice.routing.running.scoring import Scorer

if TYPE_CHECKING:
    from satisfice.engine.event_loop import PendingCall

RIGHT, WRONG = "right", "wrong"
OWN_ROUTING = "pipeline"

# Journalling a call takes longer than this, and no call that is this quick was paid for. So once
# a run is well under way, such calls are saved only with their outcomes, four times a second.
QUICK_MS = 0.1
CALLS_ALWAYS_JOURNALLED = 300


@dataclass(slots=True)
class UserCode:
    """The user's code, and how it is run. It outlives a job, as a run may have two."""

    pipeline: Callable[..., Any]
    scorer: Scorer
    prices: PriceTable
    max_seconds: float
    context: contextvars.Context | None
    """The caller's context variables, where items are decided on other threads."""
    awaiter: Awaiter
    timed_out: bool = False
    cancelled: bool = False


@dataclass(slots=True)
class RoutingJob:
    code: UserCode
    ask_first: bool
    """Whether the budget must see a call before it is made: to hold a budget, or to replay it."""
    forced: Sequence[str] = ()
    taken: Mapping[str, str | None] = field(default_factory=dict)
    """By item id, the route that needs no forcing because the pipeline took it."""
    dearest: Mapping[str, float] = field(default_factory=dict)
    """What each route is known to cost at most."""
    replies: dict[str, Scored] = field(default_factory=dict)
    """By id, what the pipeline's own routing gave. It saves reading the store back."""
    unscored: Mapping[str, Reply] = field(default_factory=dict)
    """By id, answers that are paid for and need only a verdict."""
    trials: int = 1

    @property
    def arms(self) -> Sequence[str]:
        return self.forced or (OWN_ROUTING,)

    @property
    def max_seconds(self) -> float:
        return self.code.max_seconds

    def open(self, item: Item) -> _RoutedCase:
        return _RoutedCase(self, item, CaseFacts(item.id, RIGHT, "", 1.0, item.cluster or ""))


@dataclass(slots=True)
class _RoutedCase:
    job: RoutingJob
    item: Item
    facts: CaseFacts
    known = None

    def attempt(self, arm: int, trial: int, meter: Meter) -> PipelineAttempt:
        return PipelineAttempt(self.job, self.item, arm, meter)

    def detail(self, outcomes: list[Outcome]) -> None:
        return None


@dataclass(slots=True)
class PipelineAttempt:
    """One call of the pipeline on one item, and its scoring."""

    job: RoutingJob
    item: Item
    arm: int
    meter: Meter
    reply: Reply | None = None
    call: PendingCall | None = None

    def run(self) -> Outcome:
        code = self.job.code
        if code.cancelled:
            raise KeyboardInterrupt
        if code.timed_out and code.awaiter.in_doubt:
            self.meter.off_the_clock(code.awaiter.recover)
        return self._decide() if code.context is None else code.context.copy().run(self._decide)

    def abandon(self, stop_reason: str, message: str) -> Outcome:
        if self.call:
            self.call.cancel()
            self.job.code.timed_out = True
        reply = failure(TIMEOUT, message, self.meter.elapsed() * 1000)
        if self.reply is not None:
            reply = self.reply._replace(error=f"the scorer gave {message}", error_stage=SCORER)
        outcome = self._outcome(reply, False)
        if not self.job.forced:  # An answer that came just too late may have been noted.
            self.job.replies[self.item.id] = reply, False
        return outcome

    def _decide(self) -> Outcome:
        job = self.job
        route = job.forced[self.arm] if job.forced else None
        if route is not None and job.taken[self.item.id] == route:
            return Outcome(self.arm, 0, "", route, COMPLETED, "taken", (), 0.0, 0.0, math.nan, 0.0)
        if job.unscored:
            reply = job.unscored[self.item.id]
        elif job.ask_first:
            reply = self._pay(route, lambda: self._call(route))
        else:
            reply = self._call(route)
            if reply.latency_ms > QUICK_MS or len(job.replies) < CALLS_ALWAYS_JOURNALLED:
                self._pay(route, lambda: reply)
        if reply.error is not None:
            return self._outcome(reply, False)
        self.reply = reply
        try:
            answer = json.loads(reply.answer or "") if reply.answer_is_json else reply.answer
            verdict = job.code.scorer(fresh(self.item.expected), answer)
            if type(verdict) is not bool:
                if isawaitable(verdict):
                    verdict = job.code.awaiter.wait(verdict, self._note)
                verdict = _as_verdict(verdict)
        except BaseException as error:
            problem = self._describe(error)
            return self._outcome(reply._replace(error=problem, error_stage=SCORER), False)
        return self._outcome(reply, verdict)

    def _pay(self, route: str | None, call: Callable[[], Reply]) -> Reply:
        def receipt() -> Receipt:
            reply = call()
            return Receipt(reply, reply.cost_usd)

        kind = route or OWN_ROUTING
        return Reply(*self.meter.pay(kind, "", self.job.dearest.get(kind), receipt))

    def _call(self, route: str | None) -> Reply:
        code, given = self.job.code, fresh(self.item.input)
        began, stage = perf_counter(), PIPELINE
        try:
            made = code.pipeline(given, force_route=route) if route else code.pipeline(given)
            if type(made) is CoroutineType or (type(made) is not Decision and isawaitable(made)):
                made = code.awaiter.wait(made, self._note)
            latency_ms, stage = (perf_counter() - began) * 1000, VALIDATION
            return read_decision(made, latency_ms, code.prices)
        except BaseException as error:
            return failure(stage, self._describe(error), (perf_counter() - began) * 1000)

    def _note(self, call: PendingCall) -> None:
        self.call = call

    def _describe(self, error: BaseException) -> str:
        """Whatever the user's code raises fails this item, unless it is the run that is ending."""
        if self.job.code.cancelled:
            raise KeyboardInterrupt
        if isinstance(error, Unwind | KeyboardInterrupt):
            raise error
        return describe_error(error)

    def _outcome(self, reply: Reply, correct: bool) -> Outcome:
        latency_ms, _, _, route, cost, source, model, sent, received, _, _, error, stage = reply
        if not self.job.forced:
            self.job.replies.setdefault(self.item.id, (reply, correct))
        return Outcome(
            self.arm,
            0,
            RIGHT if correct else WRONG,
            route or "",
            COMPLETED if error is None else FAILED,
            stage or "decided",
            _bill(model, sent, received, cost if source == "reported" else None),
            cost or 0.0,
            math.inf if cost is None else 0.0,
            0.0,
            latency_ms,
            (correct, *reply[1:]),  # Without the latency, so that equal traces are stored once.
            error,
        )


@lru_cache(maxsize=1024)
def _bill(
    model: str | None, sent: int | None, received: int | None, stated: float | None
) -> tuple[Charge, ...]:
    return (Charge("", model or "", sent, 0, 0, received, stated, None),)


def _as_verdict(value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"the scorer returned {described(value)}; it must return True or False")
    return bool(value)
