"""One decision's clock, and its way to make a call that costs cash."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from satisfice.engine.budget import BudgetClient
from satisfice.engine.interrupts import Abandoned, Paused
from satisfice.providers.calls import Signal, Unserved

T = TypeVar("T")

any_expired = threading.Event()
"""Set once a decision of this process has been left behind, perhaps still running."""


class Receipt(NamedTuple):
    reply: Any
    """JSON. It is journalled, and given back in place of the call if the decision is run again."""
    cash: float | None
    signal: Signal | None = None
    """With `Unserved`, the call is made again. `reply` is then used only if waiting is given up
    outside a run."""


def call_key(decision: tuple[int, int, int] | None, kind: str, question: str) -> str:
    """A call's name in its case's journal.

    `decision` is the arm, the trial and the call's number from 1; None for a call that they share.
    """
    owner = "/".join(map(str, decision)) if decision else "case"
    return json.dumps([owner, kind, question])


class Meter:
    """A decision's clock and its paid calls. The clock stops while a call queues or is put off."""

    __slots__ = (
        "_budget",
        "_calls",
        "_expired",
        "_limit",
        "_lock",
        "_name",
        "_open_key",
        "_position",
        "_started",
        "_waiting",
        "bound",
        "in_call",
    )  # fmt: skip

    def __init__(
        self, budget: BudgetClient, position: int, arm: int, trial: int, limit: float
    ) -> None:
        self._budget = budget
        self._position = position
        self._name = (arm, trial)
        self._limit = limit
        self._lock = threading.Lock()
        self._calls = 0
        self._waiting = self._expired = False
        self._open_key: str | None = None
        self.in_call: str | None = None
        """The kind of the paid call that is in flight, if one is."""
        self.bound: float | None = None
        """The most that the latest paid call can cost, where that is known."""
        self._started = monotonic()

    def elapsed(self) -> float:
        return monotonic() - self._started

    def pay(
        self,
        kind: str,
        question: str,
        estimate: float | None,
        call: Callable[[], Receipt],
        *,
        once_a_case: bool = False,
    ) -> Any:
        """The call's reply, from the journal if it was paid for before. May raise `Paused`.

        `question` tells this call from another that a changed path might make in its place.
        `call` reports failure in its receipt rather than by raising. It is made again for as long
        as it is turned away unbilled and the budget thinks it worth waiting.
        """
        self._calls += not once_a_case  # Which decision makes a shared call differs run to run.
        key = call_key(None if once_a_case else (*self._name, self._calls), kind, question)
        reply = None
        while reply is None:
            reply = self.off_the_clock(lambda: self._reserve(key, kind, estimate))
            if reply is None:
                reply = self._make(key, call)
        return json.loads(reply)

    def off_the_clock(self, wait: Callable[[], T]) -> T:
        with self._lock:
            if self._expired:
                raise Abandoned
            self._waiting = True
        began = monotonic()
        try:
            return wait()
        finally:
            self._started += monotonic() - began
            self._waiting = False

    def expire(self) -> bool:
        """Whether the time is up. If it is, the decision can make no further call."""
        with self._lock:
            self._expired = not self._waiting and self.elapsed() > self._limit
            if self._expired:
                any_expired.set()
            return self._expired

    def close(self) -> None:
        """Gives up the call in flight, if any, at its reservation."""
        if key := self._open_key:
            self._open_key = None
            self._budget.settle(self._position, key, None, None, None)

    def _reserve(self, key: str, kind: str, estimate: float | None) -> str | None:
        while (
            grant := self._budget.reserve(self._position, key, kind, estimate)
        ).verdict == "wait":
            pass
        if grant.verdict == "stop":
            raise Paused
        if grant.verdict == "go":
            self._open_key, self.in_call, self.bound = key, kind, grant.bound
        return grant.reply

    def _make(self, key: str, call: Callable[[], Receipt]) -> str | None:
        """The reply as JSON, or None if the call is to be made again."""
        began = monotonic()
        receipt = call()
        text = json.dumps(receipt.reply, default=str, skipkeys=True)
        if isinstance(receipt.signal, Unserved):
            self._started += monotonic() - began
        again = self.off_the_clock(lambda: self._settle(key, receipt, text))
        return None if again else text

    def _settle(self, key: str, receipt: Receipt, text: str) -> bool:
        self._open_key = self.in_call = None
        return self._budget.settle(self._position, key, receipt.cash, text, receipt.signal)
