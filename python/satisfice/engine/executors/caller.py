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
from satisfice.engine.executors.executor import Delivery, DeliveryBuilder, Take
from satisfice.engine.executors.thread_pool import DELIVER_SECONDS, Results, Task
from satisfice.engine.interrupts import Abandoned, Paused
from satisfice.engine.job import TIMED_OUT, Attempt, Job
from satisfice.engine.meter import Meter
from satisfice.engine.threads import note_time_out
from satisfice.ledger.outcome import FinishedCase, Outcome

_TASKS_AHEAD = 8192
"""Enough that the fixed cost of packing and storing a delivery is lost in a quick job's."""
_PACKED_AT_ONCE = 64
"""So many outcomes are still in the processor's cache."""
_WATCH_SECONDS = 0.25


class CallerExecutor:
    """The executor that decides cases one at a time, on the main thread."""

    def __init__(self, job: Job, budget: Budget) -> None:
        self._job, self._budget = job, budget
        self._units = [(arm, trial) for arm in range(len(job.arms)) for trial in range(job.trials)]
        self._tasks: deque[Task] = deque()
        self._results = Results()
        self._builder = DeliveryBuilder(job)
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
        until = monotonic() + DELIVER_SECONDS
        try:
            while self._tasks and monotonic() < until:
                self._decide_a_few(until)
                self._pack()
        except Paused:
            self._tasks.clear()
        return self._deliver()

    def close(self) -> list[Delivery]:
        self._closed.set()
        self._watcher.join()
        signal.signal(signal.SIGINT, self._previous or signal.SIG_DFL)
        return self._deliver()

    def _pack(self) -> None:
        # Set aside meanwhile, so that an interrupt cannot leave a case half packed.
        builder, self._builder = self._builder, DeliveryBuilder(self._job)
        results, self._results = self._results, Results()
        builder.add(results)
        self._builder = builder

    def _deliver(self) -> list[Delivery]:
        self._pack()
        delivery = self._builder.delivery()
        self._builder = DeliveryBuilder(self._job)
        return [delivery]

    def _decide_a_few(self, until: float) -> None:
        job, tasks, finished = self._job, self._tasks, self._results.finished
        limit = job.max_seconds
        for _ in range(min(len(tasks), _PACKED_AT_ONCE)):
            position, item, _doomed, arms = tasks.popleft()
            case, outcomes = job.open(item), []
            for arm, trial in self._units:
                if not arms or arm in arms:
                    meter = Meter(self._budget, position, arm, trial, limit)
                    outcomes.append(self._decide(case.attempt(arm, trial, meter), meter))
            finished.append(FinishedCase(position, case.facts, outcomes, case.detail(outcomes)))
            if monotonic() > until:
                return

    def _decide(self, attempt: Attempt, meter: Meter) -> Outcome:
        try:
            try:
                self._meter = meter
                return attempt.run()
            finally:
                self._meter = None
        except Abandoned:
            outcome = attempt.abandon(TIMED_OUT, f"no answer within {self._job.max_seconds:g} s")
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
