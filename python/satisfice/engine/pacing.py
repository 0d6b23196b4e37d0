"""Slows a run that is being throttled, and notices one that can only fail."""

from __future__ import annotations

from satisfice.providers.calls import Signal

FIRST_GAP_SECONDS = 0.25
MAX_GAP_SECONDS = 8.0
MAX_ASKED_SECONDS = 60.0
MAX_SPACING_SECONDS = 0.5
"""Between calls, unless the provider asks for longer waits."""
RECOVERY = 1.01
"""A throttled call costs its decision, so the pace takes 70 good calls to double again."""

FATAL_IN_A_ROW = 3
THROTTLED_IN_A_ROW = 8
FAILED_IN_A_ROW = 20
FAILED_CASES_IN_A_ROW = 5
"""One case that is too long for the model must not stop a run, however many trials it has."""


class Pace:
    """On throttling it pauses, and halves the calls in flight or, at one, spaces them out."""

    def __init__(self, max_in_flight: int) -> None:
        self._most = max_in_flight
        self._width = float(max_in_flight)
        self._gap = self._spacing = self._call_seconds = 0.0
        self._slowed_at = self._next_start = float("-inf")
        self._fatal = self._throttled = self._failed = 0
        self._failed_cases: set[int] = set()

    @property
    def width(self) -> int:
        return int(self._width)

    def pause(self, now: float) -> float:
        """Seconds until the next call may start."""
        return max(0.0, self._next_start - now)

    def started(self, now: float) -> None:
        self._next_start = max(self._next_start, now + self._spacing)

    def note(self, signal: Signal | None, position: int, issued: float, now: float) -> str | None:
        """Takes in how a call went. Gives the reason to stop, if there is one."""
        if signal is None:
            self._succeeded(issued, now)
        elif signal == "throttled" or not isinstance(signal, str):
            asked = 0.0 if isinstance(signal, str) else min(signal, MAX_ASKED_SECONDS)
            self._slow_down(asked, issued, now)
        else:
            self._fatal += signal == "fatal"
            self._failed += 1
            self._failed_cases.add(position)
        if self._fatal >= FATAL_IN_A_ROW:
            return f"{self._fatal} calls in a row failed in a way that will not pass"
        if self._throttled >= THROTTLED_IN_A_ROW:
            return f"the provider throttled {self._throttled} calls in a row"
        if self._failed >= FAILED_IN_A_ROW and len(self._failed_cases) >= FAILED_CASES_IN_A_ROW:
            return f"{self._failed} calls in a row failed"
        return None

    def _succeeded(self, issued: float, now: float) -> None:
        self._fatal = self._throttled = self._failed = 0
        self._failed_cases.clear()
        self._call_seconds = now - issued
        if issued < self._slowed_at:
            return  # It set out before we slowed down, so it says nothing of the new pace.
        self._gap /= 2
        if self._spacing > self._call_seconds:
            self._spacing /= RECOVERY
        else:
            self._spacing, self._width = 0.0, min(self._most, self._width * RECOVERY)

    def _slow_down(self, asked: float, issued: float, now: float) -> None:
        if issued >= self._slowed_at:
            if self._width < 2 and not self._throttled:
                slower = 2 * max(self._spacing, self._call_seconds)
                self._spacing = min(slower, max(asked, MAX_SPACING_SECONDS))
            self._width = max(1.0, self._width / 2)
            self._gap = min(MAX_GAP_SECONDS, max(FIRST_GAP_SECONDS, 2 * self._gap))
            self._throttled += 1
            self._slowed_at = now
        self._next_start = max(self._next_start, self._slowed_at + self._gap, now + asked)
