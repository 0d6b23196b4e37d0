"""The gate that every paid call passes: the budget, calls in flight, pacing, and the journal.

There is one budget for a run, whatever the number of workers.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, Protocol

from satisfice.engine.pacing import Pace
from satisfice.inputs.errors import quote
from satisfice.providers.calls import Signal, Unserved

if TYPE_CHECKING:
    from satisfice.ledger.reply_cache import ReplyCache
    from satisfice.ledger.writer import BatchWriter, PaidCall

HEADROOM = 4
"""Calls go side by side only while the budget would bear this many times their reservations.
Nearer the end they go one at a time, so a poor estimate costs at most one call too many."""

LIVE_CHECK = "fetch:"
"""Begins the kind of a connector's call, which says nothing of how the model's are going."""

AGENT_CALL = "agent:"
"""Begins the kind of a call that a strategy makes itself: `agent:STEP:MODEL`."""

COMMITS_A_SECOND = 2000
"""Each paid call is committed on its own. Calls that come faster than this share commits."""

OVER_BUDGET = "it reached its budget"

_LOST_AFTER_SECONDS = 10.0
_BETWEEN_STEPS_SECONDS = 0.2
_ROUNDING = 1 + 1e-9


class Grant(NamedTuple):
    verdict: str
    """`go`, `replay` (from the journal), `cached`, `wait` (ask again) or `stop`."""
    reply: str | None = None
    bound: float | None = None
    """The reservation, or None where nothing says what the call may cost."""


class BudgetClient(Protocol):
    """The budget, or a worker's line to it."""

    halted: bool
    """Whether the run is known to be stopping."""

    def reserve(
        self, position: int, key: str, kind: str, estimate: float | None, request: str | None, /
    ) -> Grant: ...

    def settle(
        self,
        position: int,
        key: str,
        cash: float | None,
        reply: str | None,
        signal: Signal | None,
        cacheable: bool = False,
        /,
    ) -> bool: ...

    def record(self, model: str, cash: float | None, /) -> bool: ...


class _Reservation(NamedTuple):
    kind: str
    reserved: float
    issued: float
    estimate: float | None
    request: str | None
    """Its name in the cache, if there is one."""


class Budget:
    """A run's cash limit, which grants each paid call a reservation and journals its reply."""

    def __init__(
        self,
        writer: BatchWriter | None = None,
        *,
        limit: float | None = None,
        spent: float = 0.0,
        max_in_flight: int = 16,
        max_seconds: float = math.inf,
        cache: ReplyCache | None = None,
    ) -> None:
        self.stopped: str | None = None
        """Why no more calls are granted."""
        self.hopeless = False
        """Whether that is because they keep failing."""
        self.halted = False
        self._writer, self._cache = writer, cache
        self._limit = limit
        self._spent = spent
        self._max_seconds = max_seconds
        self._pace = Pace(max_in_flight, single_decision=writer is None)
        self._changed = threading.Condition()
        self._in_flight: dict[tuple[int, str], _Reservation] = {}
        self._dearest: dict[str, float] = {}
        self._trusted: dict[str, float] = {}
        """How many calls of each kind may be in flight under a budget."""
        self._queue: list[int] = []
        self._between_steps = (0, 0.0)
        """The case whose agent was answered last, and until when its next call is expected."""
        self._replies: dict[int, dict[str, str]] = {}
        self._unwritten: list[PaidCall] = []
        self._written_cash = spent
        self._commits_due = 0.0
        for position, key, reply in writer.paid_calls() if writer else ():
            self._replies.setdefault(position, {})[key] = reply

    def reserve(
        self, position: int, key: str, kind: str, estimate: float | None, request: str | None = None
    ) -> Grant:
        """Waits up to a second for the call's turn."""
        request = request if self._cache else None
        with self._changed:
            if (reply := self._replies.get(position, {}).get(key)) is not None:
                return Grant("replay", reply)
            if (position, key) in self._in_flight:  # Its first worker was lost.
                self._close_reservation(position, key, None)
            if answered := self._from_cache(request):
                return answered
            if self._limit is not None and estimate is None and kind.startswith(AGENT_CALL):
                self._halt_unpriced(kind.split(":", 2)[2])
            verdict = self._await_turn(position, kind, estimate)
            if answered := self._from_cache(request, patience=0):  # An equal one may have gone by.
                return answered
            if verdict != "go":
                return Grant(verdict)
            reserved, now = self._reservation(kind, estimate), time.monotonic()
            self._in_flight[position, key] = _Reservation(kind, reserved, now, estimate, request)
            self._replies.setdefault(position, {})
            if self._limit is not None:  # So that a call cut off by a kill still counts.
                self._commit_soon()
            known = estimate is not None or kind in self._dearest
            return Grant("go", None, reserved if known else None)

    def settle(
        self,
        position: int,
        key: str,
        cash: float | None,
        reply: str | None,
        signal: Signal | None,
        cacheable: bool = False,
    ) -> bool:
        """Closes a call, and says whether to make it again. Unknown cost is its reservation."""
        with self._changed:
            if (position, key) not in self._in_flight:
                return isinstance(signal, Unserved)
            if isinstance(signal, Unserved):
                return self._put_off(self._in_flight.pop((position, key)), signal)
            reservation = self._close_reservation(position, key, cash)
            if reservation.kind.startswith(AGENT_CALL):
                self._between_steps = position, time.monotonic() + _BETWEEN_STEPS_SECONDS
            if not reservation.kind.startswith(LIVE_CHECK):
                reason = self._pace.note(signal, position, reservation.issued)
                if reason and not self.stopped:
                    self.stopped, self.hopeless = reason, True
            if reply is not None and position in self._replies:
                self._replies[position][key] = reply
                self._unwritten.append((position, key, reply))
            self._commit_soon()
            if self._cache and cacheable and reservation.request and reply is not None:
                self._cache.put(reservation.request, reply)
            return False

    def record(self, model: str, cash: float | None) -> bool:
        """Counts a call that was made without asking. Says whether its decision may go on."""
        with self._changed:
            kind = f"recorded:{model}"
            if cash is not None:
                self._dearest[kind] = max(cash, self._dearest.get(kind, 0.0))
            self._spent += self._dearest.get(kind, 0.0) if cash is None else cash
            self._commit_soon()
            if self._limit is None:
                return True
            if kind not in self._dearest:
                self._halt_unpriced(model)
                return False
            if self._beyond_limit(self._limit, kind, 0.0):
                self.halt(f"{OVER_BUDGET} of ${self._limit:g}")
            return self._spent <= self._limit * _ROUNDING

    def release(self, positions: Iterable[int]) -> None:
        """Closes the calls of cases whose worker was lost."""
        lost = set(positions)
        with self._changed:
            for position, key in [call for call in self._in_flight if call[0] in lost]:
                self._close_reservation(position, key, None)

    def stored(self, positions: Iterable[int]) -> None:
        """These cases' outcomes are in the store, so their calls need no journal."""
        with self._changed:
            for position in positions if self._replies else ():
                self._replies.pop(position, None)
            self.commit()

    def halt(self, reason: str) -> None:
        with self._changed:
            self.stopped = self.stopped or reason
            self.halted = True
            self._changed.notify_all()

    def commit(self) -> None:
        with self._changed:
            calls = [call for call in self._unwritten if call[0] in self._replies]
            cash = self._spent + self._held()
            if self._writer and (calls or cash != self._written_cash):
                self._writer.record_payments(calls, cash)
            self._unwritten, self._written_cash = [], cash

    def _from_cache(self, request: str | None, patience: float = 1.0) -> Grant | None:
        """The reply to an equal request, or `wait` while one is in flight."""
        if not (self._cache and request):
            return None
        if not self._changed.wait_for(
            lambda: all(other.request != request for other in self._in_flight.values()), patience
        ):
            self._forget_lost_calls(time.monotonic())
            return Grant("wait")
        return None if (reply := self._cache.get(request)) is None else Grant("cached", reply)

    def _halt_unpriced(self, model: str) -> None:
        self.halt(
            f"the model {quote(model)} has no price, so no budget can be kept. Add it to the "
            "pricing file, at 0 if it is free"
        )

    def _put_off(self, reservation: _Reservation, call: Unserved) -> bool:
        """A run that can wait no longer leaves the decision for a resume. A lone one must fail."""
        reason = self._pace.turned_away(call, reservation.issued, time.monotonic())
        self._changed.notify_all()
        if reason and self._writer is None:
            return False
        if reason:
            self.halt(reason)
        self._commit_soon()
        return True

    def _await_turn(self, position: int, kind: str, estimate: float | None) -> str:
        give_up = time.monotonic() + 1.0
        self._queue.append(position)
        try:
            while (verdict := self._verdict(position, kind, estimate)) == "wait":
                now = time.monotonic()
                if now >= give_up:
                    self._forget_lost_calls(now)
                    break
                self._changed.wait(min(give_up - now, self._pace.pause(now) or 0.05))
            return verdict
        finally:
            self._queue.remove(position)
            self._changed.notify_all()

    def _verdict(self, position: int, kind: str, estimate: float | None) -> str:
        # A hopeless run still ends the cases that it began, so that their failures are on record.
        if self.halted or (self.stopped and position not in self._replies):
            return "stop"
        # Earlier cases go first, so that the last of a budget goes on finishing cases.
        if len(self._in_flight) >= self._pace.width or position > min(self._queue):
            return "wait"
        if self._limit is not None:
            if self._in_flight:
                if not self._may_join(self._limit, kind, estimate):
                    return "wait"
            elif self._gives_way(self._limit, position, kind, estimate):
                return "wait"
            elif self._beyond_limit(self._limit, kind, estimate):
                self.halt(f"{OVER_BUDGET} of ${self._limit:g}")
                return "stop"
        return "wait" if self._pace.pause(time.monotonic()) else "go"

    def _may_join(self, limit: float, kind: str, estimate: float | None) -> bool:
        """At most one call in flight is of a kind never seen; that is the one that may go over."""
        kinds = [reservation.kind for reservation in self._in_flight.values()]
        if kind in self._trusted:
            room = kinds.count(kind) < self._trusted[kind]
        else:
            room = all(other in self._trusted for other in kinds)
        at_risk = HEADROOM * (self._held() + self._reservation(kind, estimate))
        return room and self._spent + at_risk < limit

    def _gives_way(self, limit: float, position: int, kind: str, estimate: float | None) -> bool:
        """To an earlier agent that is running its tools, once calls go one at a time.

        Otherwise the last of a budget would begin many cases, and finish none.
        """
        earlier, until = self._between_steps
        is_last = self._spent + 2 * HEADROOM * self._reservation(kind, estimate) >= limit
        is_due = earlier in self._replies and time.monotonic() < until
        return is_last and is_due and earlier < position and self._pace.width > 1

    def _beyond_limit(self, limit: float, kind: str, estimate: float | None) -> bool:
        """An estimate is the most that a call can cost. Once calls are seen, they tell better."""
        expected = self._dearest.get(kind) or estimate
        # An agent seldom caps its output, so its estimate is far above what it will use.
        if expected is None or (
            expected and kind.startswith(AGENT_CALL) and kind not in self._dearest
        ):
            return self._spent >= limit
        return self._spent + expected > limit * _ROUNDING

    def _reservation(self, kind: str, estimate: float | None) -> float:
        return max(estimate or 0.0, self._dearest.get(kind, 0.0))

    def _held(self) -> float:
        return sum(reservation.reserved for reservation in self._in_flight.values())

    def _close_reservation(self, position: int, key: str, cash: float | None) -> _Reservation:
        reservation = self._in_flight.pop((position, key))
        self._spent += reservation.reserved if cash is None else cash
        if cash is not None:
            self._dearest[reservation.kind] = max(cash, self._dearest.get(reservation.kind, 0.0))
        # A call that was turned away for free says nothing of what the next will cost.
        if cash != 0 or not reservation.reserved:
            self._trusted[reservation.kind] = self._trust_after(reservation, cash)
        self._changed.notify_all()
        return reservation

    def _trust_after(self, reservation: _Reservation, cash: float | None) -> float:
        """Whole while estimates hold; otherwise earned call by call, and lost by a surprise."""
        earned = self._trusted.get(reservation.kind)
        if cash is not None and cash > 2 * reservation.reserved:
            return 1
        if earned is None and cash is not None and reservation.estimate is not None:
            return math.inf if cash <= reservation.estimate else 1
        return (earned or 0) + 1

    def _forget_lost_calls(self, now: float) -> None:
        for (position, key), reservation in list(self._in_flight.items()):
            if now - reservation.issued > self._max_seconds + _LOST_AFTER_SECONDS:
                self._close_reservation(position, key, None)

    def _commit_soon(self) -> None:
        now = time.monotonic()
        if self._commits_due < now + 0.25:
            self._commits_due = max(self._commits_due, now) + 1 / COMMITS_A_SECOND
            self.commit()
