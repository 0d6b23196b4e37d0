"""One decision's clock, and its way to make a call that costs cash."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from satisfice.engine.budget import AGENT_CALL, BudgetClient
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
    cacheable: bool = False


class _OpenCall(NamedTuple):
    key: str
    kind: str
    bound: float | None


def call_key(decision: tuple[int, int, int] | None, kind: str, question: str) -> str:
    """A call's name in its case's journal.

    `decision` is the arm, the trial and the call's number from 1; None for a call that they share.
    """
    owner = "/".join(map(str, decision)) if decision else "case"
    return json.dumps([owner, kind, question])


def agent_call_key(arm: int, trial: int, question: str) -> str:
    """It has no number, since an agent's calls may go side by side, in any order."""
    return call_key((arm, trial, 0), AGENT_CALL, question)


class Meter:
    """One decision's clock, and its way to pay. The clock stops while a call queues or is put off.

    Threads may share it, each with a call of its own.
    """

    __slots__ = (
        "_budget",
        "_calls",
        "_expired",
        "_limit",
        "_lock",
        "_name",
        "_open",
        "_position",
        "_started",
        "_stopped_at",
        "_waiting",
        "from_cache",
    )  # fmt: skip

    def __init__(
        self, budget: BudgetClient, position: int, arm: int, trial: int, limit: float
    ) -> None:
        self._budget = budget
        self._position = position
        self._name = (arm, trial)
        self._limit = limit
        self._lock = threading.Lock()
        self._calls = self._waiting = 0
        self._expired = False
        self._open: dict[int, _OpenCall] = {}
        """By the thread that makes it."""
        self.from_cache: tuple[str, ...] = ()
        """The requests that the cache has answered."""
        self._started = self._stopped_at = monotonic()

    @property
    def in_call(self) -> dict[str, float | None]:
        """The kinds of the paid calls in flight, each with its `bound`."""
        return {call.kind: call.bound for call in list(self._open.values())}

    @property
    def bound(self) -> float | None:
        """The most that this thread's call can cost, where that is known."""
        call = self._open.get(threading.get_ident())
        return call.bound if call else None

    def elapsed(self) -> float:
        return (self._stopped_at if self._waiting else monotonic()) - self._started

    def pay(
        self,
        kind: str,
        question: str,
        estimate: float | None,
        call: Callable[[], Receipt],
        *,
        once_a_case: bool = False,
        request: str | None = None,
    ) -> Any:
        """The call's reply, from the journal if it was paid for before. May raise `Paused`.

        `question` tells this call from another that a changed path might make in its place.
        `call` reports failure in its receipt rather than by raising. It is made again for as long
        as it is turned away unbilled and the budget thinks it worth waiting. `request` is a digest
        of the server and the body, by which a run with a cache knows the call again.
        """
        if kind.startswith(AGENT_CALL):
            key = agent_call_key(*self._name, question)
        else:
            self._calls += not once_a_case  # Which decision makes a shared call differs run to run.
            key = call_key(None if once_a_case else (*self._name, self._calls), kind, question)
        reply = None
        while reply is None:
            reply = self.off_the_clock(lambda: self._reserve(key, kind, estimate, request))
            if reply is None:
                reply = self._make(key, call)
        return json.loads(reply)

    def record(self, model: str, cash: float | None) -> None:
        """Counts a call that has already been made. Raises `Paused` if it broke the budget."""
        if not self.off_the_clock(lambda: self._budget.record(model, cash)):
            raise Paused

    def require_running(self) -> None:
        """Raises `Paused` if the run is stopping, for code that may spend without asking first."""
        if self._budget.halted:
            raise Paused

    def off_the_clock(self, wait: Callable[[], T]) -> T:
        with self._lock:
            if self._expired:
                raise Abandoned
            if not self._waiting:
                self._stopped_at = monotonic()
            self._waiting += 1
        try:
            return wait()
        finally:
            with self._lock:
                if self._waiting == 1:
                    self._started += monotonic() - self._stopped_at
                self._waiting -= 1

    def expire(self) -> bool:
        """Whether the time is up. If it is, the decision can make no further call."""
        with self._lock:
            self._expired = not self._waiting and self.elapsed() > self._limit
            if self._expired:
                any_expired.set()
            return self._expired

    def close(self) -> None:
        """Gives up the calls in flight, each at its reservation."""
        for thread in list(self._open):
            if call := self._open.pop(thread, None):
                self._budget.settle(self._position, call.key, None, None, None)

    def _reserve(
        self, key: str, kind: str, estimate: float | None, request: str | None
    ) -> str | None:
        in_trial = request and f"{request}/{self._name[1]}"
        while (
            grant := self._budget.reserve(self._position, key, kind, estimate, in_trial)
        ).verdict == "wait":
            pass
        if grant.verdict == "stop":
            raise Paused
        if grant.verdict == "go":
            self._open[threading.get_ident()] = _OpenCall(key, kind, grant.bound)
        if grant.verdict == "cached" and request:
            self.from_cache += (request,)
        return grant.reply

    def _make(self, key: str, call: Callable[[], Receipt]) -> str | None:
        """The reply as JSON, or None if the call is to be made again."""
        began = self.elapsed()
        receipt = call()
        text = json.dumps(receipt.reply, default=str, skipkeys=True)
        if isinstance(receipt.signal, Unserved):
            with self._lock:
                self._started += max(0.0, self.elapsed() - began)
        again = self.off_the_clock(lambda: self._settle(key, receipt, text))
        return None if again else text

    def _settle(self, key: str, receipt: Receipt, text: str) -> bool:
        self._open.pop(threading.get_ident(), None)
        _, cash, signal, cacheable = receipt
        return self._budget.settle(self._position, key, cash, text, signal, cacheable)
