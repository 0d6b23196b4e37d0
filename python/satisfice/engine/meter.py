"""One decision's clock, and its way to make a call that costs cash."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from satisfice.engine.cashier import Till
from satisfice.engine.job import Abandoned, Paused
from satisfice.providers.calls import Signal

T = TypeVar("T")

any_expired = threading.Event()
"""Set once a decision of this process has been left behind, perhaps still running."""


class Receipt(NamedTuple):
    reply: Any
    """JSON. It is journalled, and given back in place of the call if the decision is run again."""
    cash: float | None
    signal: Signal | None = None


class Meter:
    """Time spent queueing at the cashier is not the decision's, so the clock stops meanwhile."""

    __slots__ = ("_calls", "_expired", "_limit", "_lock", "_name", "_open_key", "_position",
                 "_started", "_till", "_waiting", "bound", "in_call")  # fmt: skip

    def __init__(self, till: Till, position: int, arm: int, trial: int, limit: float) -> None:
        self._till = till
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
        `call` reports failure in its receipt rather than by raising.
        """
        self._calls += not once_a_case  # Which decision makes a shared call differs run to run.
        owner = "case" if once_a_case else f"{self._name[0]}/{self._name[1]}/{self._calls}"
        key = json.dumps([owner, kind, question])
        replay = self.off_the_clock(lambda: self._reserve(key, kind, estimate))
        if replay is not None:
            return json.loads(replay)
        receipt = call()
        text = json.dumps(receipt.reply, default=str, skipkeys=True)
        self.off_the_clock(lambda: self._settle(key, receipt, text))
        return json.loads(text)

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
            self._till.settle(self._position, key, None, None, None)

    def _reserve(self, key: str, kind: str, estimate: float | None) -> str | None:
        while (grant := self._till.reserve(self._position, key, kind, estimate)).verdict == "wait":
            pass
        if grant.verdict == "stop":
            raise Paused
        if grant.verdict == "go":
            self._open_key, self.in_call, self.bound = key, kind, grant.bound
        return grant.reply

    def _settle(self, key: str, receipt: Receipt, text: str) -> None:
        self._open_key = self.in_call = None
        self._till.settle(self._position, key, receipt.cash, text, receipt.signal)
