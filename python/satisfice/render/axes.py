"""Maps values to places on a chart, and chooses round ticks."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Axis:
    low: float
    high: float
    ticks: list[float]
    logarithmic: bool = False

    @classmethod
    def linear(cls, values: Iterable[float], steps: int = 4) -> Axis:
        """From the round number below the least value to the one above the greatest."""
        known = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(known), max(known)
        if high - low <= 1e-9 * max(abs(low), abs(high), 1e-200):
            low, high = min(low, 0.0), max(high, 0.0) or 1.0
        unit = 10.0 ** math.floor(math.log10((high - low) / steps))
        step = next(unit * n for n in (1, 2, 2.5, 5, 10, 20) if unit * n * steps >= high - low)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return cls(first * step, last * step, [n * step for n in range(first, last + 1)])

    @classmethod
    def ratios(cls, values: Iterable[float], most: int = 5) -> Axis:
        """A logarithmic axis over positive values, with some of them as its ticks."""
        known = sorted(set(values))
        if len(known) == 1:
            return cls(known[0] / 2, known[0] * 2, known, logarithmic=True)
        axis = cls(known[0], known[-1], [known[0]], logarithmic=True)
        for value in known:
            if axis.share(value) - axis.share(axis.ticks[-1]) >= 1 / (most + 1):
                axis.ticks.append(value)
        return axis

    @classmethod
    def decades(cls, values: Iterable[float], most: int = 8) -> Axis:
        """A logarithmic axis over positive values, with round ticks."""
        known = list(values)
        low, high = min(known), max(known)
        first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
        ticks = [n * 10.0**power for power in range(first - 1, last + 2) for n in (1, 2, 5)]
        low, high = max(t for t in ticks if t <= low), min(t for t in ticks if t > high)
        ticks = [tick for tick in ticks if low <= tick <= high]
        step = 1 if len(ticks) <= most else 3 * -(-len(ticks) // (3 * most))
        return cls(low, high, ticks[::step], logarithmic=True)

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        scale = math.log if self.logarithmic else float
        return (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
