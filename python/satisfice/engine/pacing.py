"""Holds a run back while its server turns calls away, and notices one that can only fail."""

from __future__ import annotations

import logging

from satisfice.providers.calls import Signal, Unserved

FIRST_GAP_SECONDS = 0.1
MAX_GAP_SECONDS = 8.0
RECOVERY = 1.05
"""Calls in flight double again after 14 good ones."""

OUTAGE_SECONDS = 115.0
"""How long a run waits for its server: it has stopped by the time that two minutes are up."""
SINGLE_DECISION_SECONDS = 30.0
"""The same outside a run, where someone is waiting for the answer."""
NEVER_REACHED_SECONDS = 10.0
"""The same where the server has yet to answer at all, since the address may be wrong."""
QUIET_SECONDS = 5.0

FATAL_IN_A_ROW = 3
FAILED_IN_A_ROW = 20
FAILED_CASES_IN_A_ROW = 5
"""One case that is too long for the model must not stop a run, however many trials it has."""


class Pace:
    """The rate of paid calls. If one is turned away all pause, and half as many stay in flight."""

    def __init__(self, max_in_flight: int, *, single_decision: bool) -> None:
        self._most = max_in_flight
        self._patience = SINGLE_DECISION_SECONDS if single_decision else OUTAGE_SECONDS
        self._width = float(max_in_flight)
        self._gap = 0.0
        self._slowed_at = self._next_start = float("-inf")
        self._outage_began: float | None = None
        self._reached = self._warned = False
        self._fatal = self._failed = 0
        self._failed_cases: set[int] = set()

    @property
    def width(self) -> int:
        return int(self._width)

    def pause(self, now: float) -> float:
        """Seconds until the next call may start."""
        return max(0.0, self._next_start - now)

    def note(self, signal: Signal | None, position: int, issued: float) -> str | None:
        """Takes in how a served call went. Gives the reason to stop, if there is one."""
        self._reached = True
        if issued >= self._slowed_at:  # An earlier call says nothing of how things stand now.
            self._outage_began, self._warned = None, False
            self._gap /= 4
            self._width = min(self._most, self._width * RECOVERY)
        if signal is None:
            self._fatal = self._failed = 0
            self._failed_cases.clear()
            return None
        self._fatal += signal == "fatal"
        self._failed += 1
        self._failed_cases.add(position)
        if self._fatal >= FATAL_IN_A_ROW:
            return f"{self._fatal} calls in a row failed in a way that will not pass"
        if self._failed >= FAILED_IN_A_ROW and len(self._failed_cases) >= FAILED_CASES_IN_A_ROW:
            return f"{self._failed} calls in a row failed"
        return None

    def turned_away(self, call: Unserved, issued: float, now: float) -> str | None:
        """Puts off the next call. Gives the reason to stop, if waiting is of no more use."""
        if call.cause == "no_credit":
            return f"the credit has run out ({call.message})"
        self._reached |= call.cause != "unreachable"
        if self._outage_began is None:
            self._outage_began = now
        lasted = now - self._outage_began
        left = (self._patience if self._reached else NEVER_REACHED_SECONDS) - lasted
        if left <= 0:
            return f"the server was throttled or down for {lasted:.0f} s ({call.message})"
        if call.wait > left:
            return f"the server asks for a wait of {call.wait:,.0f} s ({call.message})"
        if issued >= self._slowed_at:
            self._width = max(1.0, self._width / 2)
            self._gap = min(MAX_GAP_SECONDS, max(FIRST_GAP_SECONDS, 2 * self._gap))
            self._slowed_at = now
        backed_off = min(self._slowed_at + self._gap, now + left)
        self._next_start = max(self._next_start, backed_off, now + call.wait)
        if lasted + call.wait > QUIET_SECONDS and not self._warned:
            self._warned = True
            notice = "Calls are being turned away. Waiting for up to %.0f s more."
            logging.getLogger("satisfice").warning(notice, left)
        return None
