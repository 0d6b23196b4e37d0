"""Whoever decides the cases of a run: this process, worker processes, or a cluster."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Protocol

from satisfice.engine.budget import Budget
from satisfice.engine.executors.thread_pool import Results, Task, ThreadPool
from satisfice.engine.job import Job
from satisfice.ledger.outcome import FAILED, FinishedCase
from satisfice.ledger.writer import PackedResults, Packer

AHEAD_SECONDS = 0.5
MAX_DECISIONS_AHEAD = 16_384

Take = Callable[[int], list[Task]]
"""Gives up to that many of the cases not yet handed out."""


class RunError(OSError):
    """The run cannot go on. What it finished is saved."""


@dataclass(frozen=True, slots=True)
class Delivery:
    """Results, packed for the store."""

    packed: PackedResults | None = None
    dropped: list[int] = field(default_factory=list)
    problems: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def of(cls, results: Results, job: Job) -> Delivery:
        builder = DeliveryBuilder(job)
        builder.add(results)
        return builder.delivery()

    @property
    def positions(self) -> list[int]:
        return [*(self.packed.positions if self.packed else ()), *self.dropped]


class DeliveryBuilder:
    """Packs results as they come. Outcomes that are kept for later go cold in memory."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._packer: Packer | None = None
        self._dropped: list[int] = []
        self._problems: list[dict[str, Any]] = []

    def add(self, results: Results) -> None:
        self._dropped += results.dropped
        if results.finished:
            self._packer = self._packer or Packer()
            self._packer.add(results.finished)
            self._problems += failures_of(results.finished, self._job)

    def delivery(self) -> Delivery:
        packed = self._packer.packed() if self._packer else None
        return Delivery(packed, self._dropped, self._problems)


def failures_of(finished: list[FinishedCase], job: Job) -> list[dict[str, Any]]:
    """For the log of problems."""
    return [
        {
            "case_id": case.facts.case_id,
            "strategy": job.arms[outcome.arm],
            "trial": outcome.trial,
            "stop_reason": outcome.stop_reason,
            "message": outcome.problem or "",
        }
        for case in finished
        for outcome in case.outcomes
        if outcome.status == FAILED
    ]


class Executor(Protocol):
    """Whatever decides a run's cases: this process, worker processes or a cluster."""

    def feed(self, take: Take) -> bool:
        """Hands out what the workers have room for. False when none of them has anything to do."""

    def deliveries(self) -> list[Delivery]:
        """Waits a fraction of a second. No case is ever delivered twice."""

    def close(self) -> list[Delivery]:
        """Stops the workers, and gives any last cases that were at hand."""


class Prefetch:
    """How many cases a worker should hold: about half a second's worth, at its latest pace."""

    def __init__(self, job: Job, threads: int) -> None:
        self.size = self._least = 2 * threads
        self._most = max(self._least, MAX_DECISIONS_AHEAD // (len(job.arms) * job.trials))
        self._since = monotonic()

    def note(self, cases: int, seconds: float | None = None) -> None:
        now = monotonic()
        rate = cases / max(now - self._since if seconds is None else seconds, 1e-4)
        self._since = now
        self.size = max(self._least, min(int(rate * AHEAD_SECONDS), 8 * self.size, self._most))


class LocalExecutor:
    """The executor that decides cases on this process's threads."""

    def __init__(self, job: Job, budget: Budget, threads: int) -> None:
        self._job = job
        self._pool = ThreadPool(job, budget, threads)
        self._prefetch = Prefetch(job, threads)
        self._held = 0

    def feed(self, take: Take) -> bool:
        if self._pool.error:
            raise self._pool.error
        if tasks := take(self._prefetch.size - self._held):
            self._held += len(tasks)
            self._pool.add(tasks)
        return self._held > 0

    def deliveries(self) -> list[Delivery]:
        delivery = Delivery.of(self._pool.collect(), self._job)
        ended = len(delivery.positions)
        self._held -= ended
        self._prefetch.note(ended)
        return [delivery]

    def close(self) -> list[Delivery]:
        return [Delivery.of(self._pool.close(), self._job)]
