"""Decides cases one at a time on the main thread, for users' code that is tied to it.

An SQLite connection or a signal handler works only there. The price is a weaker time limit: a
decision is interrupted as Ctrl-C would interrupt it, so code that is deaf to Ctrl-C runs on.
"""

from __future__ import annotations

import signal
import sys
import threading
from collections import deque
from time import monotonic
from types import FrameType

from satisfice.engine.budget import Budget
from satisfice.engine.executors.executor import Delivery, Take
from satisfice.engine.executors.thread_pool import DELIVER_SECONDS, Results, Task
from satisfice.engine.interrupts import Abandoned, Paused
from satisfice.engine.job import TIMED_OUT, Job, OpenCase
from satisfice.engine.meter import Meter
from satisfice.engine.threads import note_time_out
from satisfice.ledger.outcome import FinishedCase, Outcome

_TASKS_AHEAD = 512
"""So many outcomes are still in the processor's cache when they are packed."""
_WATCH_SECONDS = 0.25


class CallerExecutor:
    """The executor that decides cases one at a time, on the main thread."""

    def __init__(self, job: Job, budget: Budget) -> None:
        self._job, self._budget = job, budget
        self._units = [(arm, trial) for arm in range(len(job.arms)) for trial in range(job.trials)]
        self._tasks: deque[Task] = deque()
        self._results = Results()
        self._meter: Meter | None = None
        self._overdue: Meter | None = None
        self._closed = threading.Event()
        self._previous = signal.signal(signal.SIGINT, self._interrupted)
        self._watcher = threading.Thread(target=self._watch, name="satisfice-watch", daemon=True)
        self._watcher.start()

    def feed(self, take: Take) -> bool:
        self._tasks.extend(take(_TASKS_AHEAD - len(self._tasks)))
        return bool(self._tasks)

    def deliveries(self) -> list[Delivery]:
        tasks, finished = self._tasks, self._results.finished
        until = monotonic() + DELIVER_SECONDS
        try:
            while tasks and monotonic() < until:
                position, item, _, arms = tasks.popleft()
                case = self._job.open(item)
                units = [u for u in self._units if u[0] in arms] if arms else self._units
                outcomes = [self._decide(case, position, arm, trial) for arm, trial in units]
                finished.append(FinishedCase(position, case.facts, outcomes, case.detail(outcomes)))
        except Paused:
            tasks.clear()
        return self._deliver()

    def close(self) -> list[Delivery]:
        self._closed.set()
        self._watcher.join()
        signal.signal(signal.SIGINT, self._previous or signal.SIG_DFL)
        return self._deliver()

    def _deliver(self) -> list[Delivery]:
        delivery = Delivery.of(self._results, self._job)
        self._results = Results()
        return [delivery]

    def _decide(self, case: OpenCase, position: int, arm: int, trial: int) -> Outcome:
        limit = self._job.max_seconds
        meter = Meter(self._budget, position, arm, trial, limit)
        attempt = case.attempt(arm, trial, meter)
        try:
            try:
                self._meter = meter
                return attempt.run()
            finally:
                self._meter = None
        except Abandoned:
            outcome = attempt.abandon(TIMED_OUT, f"no answer within {limit:g} s")
            meter.close()
            note_time_out()
            return outcome

    def _watch(self) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            if (meter := self._meter) and meter.expire():
                self._overdue = meter
                # Each platform has its own way to wake the main thread from a sleep.
                if sys.platform == "win32":
                    signal.raise_signal(signal.SIGINT)
                else:
                    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def _interrupted(self, number: int, frame: FrameType | None) -> None:
        overdue, self._overdue = self._overdue, None
        if overdue is None:
            if callable(self._previous):
                self._previous(number, frame)
            elif self._previous != signal.SIG_IGN:
                raise KeyboardInterrupt
        elif overdue is self._meter:
            raise Abandoned
