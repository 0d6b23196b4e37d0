"""The running account of one decision: what it did, what it spent, and why it stopped."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from copy import copy
from typing import NoReturn

from satisfice.engine.interrupts import Unwind
from satisfice.engine.job import TIMED_OUT
from satisfice.ledger.outcome import FAILED, Charge
from satisfice.ledger.outcome import OWN_LABEL as OWN_LABEL
from satisfice.strategies.trace import TraceStep

DECIDED = "classifier_decided"
AS_RECORDED = "recorded"
CHECK_NOT_RUN = "check_not_run"
NO_PROBABILITIES = "no_probabilities"
ILLEGAL_ACTION = "illegal_action"
INVALID_OUTPUT = "invalid_output"
PROVIDER_ERROR = "provider_error"
STRATEGY_ERROR = "strategy_error"
OUT_OF_FETCHES = "budget_fetches"
OUT_OF_SELECTS = "budget_selector"
OUT_OF_CLASSIFIES = "budget_classifier"
OUT_OF_MONEY = "budget_spend"
OUT_OF_STEPS = "budget_agent_steps"

_ROUNDING = 1 + 1e-9


class Stopped(Unwind):
    """The decision is over, and its state says why."""


class DecisionState:
    """What one decision has done and spent so far, and why it stopped."""

    __slots__ = (
        "bill",
        "checks",
        "ended",
        "interrupt",
        "known",
        "latency_ms",
        "lock",
        "on_stop",
        "open",
        "path",
        "steps",
    )  # fmt: skip

    def __init__(self) -> None:
        self.steps: list[TraceStep] = []
        self.path: list[str] = []
        self.bill: list[Charge] = []
        self.checks = self.known = self.open = self.latency_ms = 0.0
        self.ended: tuple[str, str, str] | None = None
        """The status, stop reason and message. It holds even if a strategy catches `Stopped`."""
        self.interrupt: BaseException | None = None
        """Why the whole run is pausing; the decision then leaves no outcome."""
        self.on_stop: Callable[[], None] | None = None
        self.lock = threading.RLock()
        """For an agent, whose tools and calls may go side by side. Nothing waits under it."""

    @property
    def spent(self) -> float:
        return self.checks + self.known + (self.open if self.open < math.inf else 0.0)

    def check_time(self, elapsed: float, limit: float) -> None:
        if self.ended:
            self.stop("", self.ended[2])
        if elapsed > limit:
            self.stop(TIMED_OUT, f"no answer within {limit:g} s")

    def check_spend(self, more: float, cap: float) -> None:
        if (amount := self.spent + more) > cap * _ROUNDING:
            self.stop(OUT_OF_MONEY, f"{amount:g} is over limits.spend_cap_usd of {cap:g}")

    def check_steps(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            self.stop(OUT_OF_STEPS, f"limits.max_agent_steps allows {limit} {what}")

    def add_answer(self, step: TraceStep) -> None:
        self.steps.append(step)
        if call := step.call:
            self.bill.append(call.charge)
            self.known += call.known_usd
            self.open += call.open_usd
            self.latency_ms += call.simulated_latency_ms

    def snapshot(self) -> DecisionState:
        """A copy that a decision still running in another thread cannot change."""
        copied = copy(self)
        copied.steps, copied.path, copied.bill = [*self.steps], [*self.path], [*self.bill]
        return copied

    def stop(self, reason: str, message: str, status: str = FAILED) -> NoReturn:
        self.ended = self.ended or (status, reason, message)
        if self.on_stop:
            self.on_stop()
        raise Stopped(message)

    def pause(self, cause: BaseException) -> NoReturn:
        """For a fault of the run, such as a full disk, which must not pass for the strategy's."""
        self.interrupt = cause
        self.stop("", "the run is stopping")
