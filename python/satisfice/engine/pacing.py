"""Slows a run that is being throttled, and notices one that can only fail."""

from __future__ import annotations

import time

from satisfice.providers.calls import Signal

FIRST_GAP_SECONDS = 0.25
MAX_GAP_SECONDS = 8.0
FATAL_IN_A_ROW = 3
THROTTLED_IN_A_ROW = 8


class Pace:
    """Halves the calls in flight and doubles the pause on throttling; recovers step by step."""

    def __init__(self, max_in_flight: int) -> None:
        self._most = max_in_flight
        self._width = float(max_in_flight)
        self._gap = 0.0
        self._slowed_at = 0.0
        self._fatal = 0
        self._throttled = 0

    @property
    def width(self) -> int:
        return int(self._width)

    def pause(self, now: float) -> float:
        """Seconds until the next call may start."""
        return max(0.0, self._slowed_at + self._gap - now)

    def note(self, signal: Signal | None, issued: float) -> str | None:
        """Takes in how a call went. Gives the reason to stop, if there is one."""
        if signal == "fatal":
            self._fatal += 1
            if self._fatal >= FATAL_IN_A_ROW:
                return f"{self._fatal} calls in a row failed in a way that will not pass"
        elif issued < self._slowed_at:
            pass  # It set out before we slowed down, so it says nothing of the new pace.
        elif signal == "throttled":
            self._throttled += 1
            self._width = max(1.0, self._width / 2)
            self._gap = min(MAX_GAP_SECONDS, max(FIRST_GAP_SECONDS, 2 * self._gap))
            self._slowed_at = time.monotonic()
            if self._throttled >= THROTTLED_IN_A_ROW:
                return f"the provider throttled {self._throttled} calls in a row"
        else:
            self._fatal = self._throttled = 0
            self._width = min(self._most, self._width + 1 / self._width)
            self._gap /= 2
        return None
