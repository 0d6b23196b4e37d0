"""Threads that decide cases, under a watch that ends any decision past its time limit.

Users' code runs in daemon threads, so that one that hangs can be left behind on any platform and
the process can still exit.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, NamedTuple

from satisfice.engine.budget import BudgetClient
from satisfice.engine.interrupts import Abandoned, Paused
from satisfice.engine.job import TIMED_OUT, Attempt, Job, OpenCase
from satisfice.engine.meter import Meter
from satisfice.engine.threads import interrupt, note_time_out, start_thread
from satisfice.inputs.errors import InputError
from satisfice.ledger.outcome import FinishedCase, Outcome

WATCH_SECONDS = 0.05
DELIVER_SECONDS = 0.25

Unit = tuple[int, int, int]
"""A decision: the case's position, the arm and the trial."""


class Task(NamedTuple):
    """A case to decide."""

    position: int
    item: Any
    doomed: dict[Unit, tuple[str, str]] | None = None
    """Not None for a case that was on a worker when it died. Its decisions then run one at a
    time and are announced; those listed have been caught, and fail with this reason and message."""
    arms: Sequence[int] | None = None
    """Those that are to decide it, where some have stopped."""


@dataclass(slots=True)
class Results:
    finished: list[FinishedCase] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)
    """Positions of cases that were left because the run is stopping."""


@dataclass(slots=True)
class _CaseInHand:
    task: Task
    opened: OpenCase
    outcomes: list[Outcome | None]
    started: int = 0
    ended: int = 0

    def arm_and_trial(self, slot: int, trials: int) -> tuple[int, int]:
        arm, trial = divmod(slot, trials)
        return (self.task.arms[arm] if self.task.arms else arm), trial


class _Running(NamedTuple):
    case: _CaseInHand
    slot: int
    attempt: Attempt
    meter: Meter


class ThreadPool:
    """The threads that decide. They start case by case, in order, so that arms advance together."""

    def __init__(
        self,
        job: Job,
        budget: BudgetClient,
        count: int,
        announce: Callable[[Unit | None], None] = lambda unit: None,
    ) -> None:
        self.error: BaseException | None = None
        """A fault outside any one decision, or an interrupt; the owner should raise it."""
        self._job = job
        self._budget = budget
        self._announce = announce
        self._units = len(job.arms) * job.trials
        self._lock = threading.Lock()
        self._work = threading.Condition(self._lock)
        self._hungry = threading.Event()
        self._tasks: deque[Task] = deque()
        self._current: _CaseInHand | None = None
        self._running: dict[int, _Running] = {}
        self._results = Results()
        self._unfinished = self._low_water = 0
        self._closed = False
        for _ in range(count):
            self._start_thread()

    def add(self, tasks: Sequence[Task]) -> None:
        with self._lock:
            self._tasks.extend(tasks)
            self._unfinished += len(tasks)
            self._low_water = self._unfinished // 2
            self._work.notify_all()

    def collect(self) -> Results:
        """What has ended, after a quarter of a second or once the tasks run low."""
        until = monotonic() + DELIVER_SECONDS
        while not self._hungry.wait(WATCH_SECONDS) and monotonic() < until:
            self._end_overdue()
        self._end_overdue()
        with self._lock:
            self._hungry.clear()
            self._low_water = self._unfinished // 2
            results, self._results = self._results, Results()
        return results

    def close(self) -> Results:
        """Starts nothing more, and gives what had ended."""
        with self._lock:
            self._closed = True
            self._work.notify_all()
            results, self._results = self._results, Results()
        return results

    def _start_thread(self) -> None:
        start_thread(self._run_tasks, "decision")

    def _run_tasks(self) -> None:
        me = threading.get_ident()
        try:
            while running := self._next(me):
                outcome = self._decide(running)
                with self._lock:
                    if self._running.pop(me, None) is None:
                        return
                    self._record(running, outcome)
        except Abandoned:
            pass
        except BaseException as error:
            self.error = self.error or error
            self._hungry.set()

    def _decide(self, running: _Running) -> Outcome | None:
        task = running.case.task
        try:
            if task.doomed is None:
                return running.attempt.run()
            unit = (task.position, *running.case.arm_and_trial(running.slot, self._job.trials))
            if unit in task.doomed:
                return running.attempt.abandon(*task.doomed[unit])
            running.meter.off_the_clock(lambda: self._announce(unit))
            outcome = running.attempt.run()
            running.meter.off_the_clock(lambda: self._announce(None))
            return outcome
        except Paused:
            return None

    def _next(self, thread: int) -> _Running | None:
        while True:
            with self._lock:
                while not self._closed and (case := self._startable()) is None:
                    self._work.wait()
                if self._closed or case is None:
                    return None
                if case.started or (known := case.opened.known) is None:
                    return self._start(case, thread)
                self._take_as_known(case, *known)

    def _start(self, case: _CaseInHand, thread: int) -> _Running:
        slot = case.started
        case.started += 1
        arm, trial = case.arm_and_trial(slot, self._job.trials)
        meter = Meter(self._budget, case.task.position, arm, trial, self._job.max_seconds)
        attempt = case.opened.attempt(arm, trial, meter)
        running = self._running[thread] = _Running(case, slot, attempt, meter)
        return running

    def _take_as_known(self, case: _CaseInHand, outcomes: list[Outcome], detail: Any) -> None:
        task, case.started = case.task, len(case.outcomes)
        if task.arms:
            outcomes = [outcome for outcome in outcomes if outcome.arm in task.arms]
        self._results.finished.append(
            FinishedCase(task.position, case.opened.facts, outcomes, detail)
        )
        self._end(case)

    def _startable(self) -> _CaseInHand | None:
        case = self._current
        if self._running and case and case.task.doomed is not None:
            return None
        if case is None or case.started == len(case.outcomes):
            if not self._tasks or (self._running and self._tasks[0].doomed is not None):
                return None
            task = self._tasks.popleft()
            units = len(task.arms) * self._job.trials if task.arms else self._units
            case = self._current = _CaseInHand(task, self._job.open(task.item), [None] * units)
        return case

    def _record(self, running: _Running, outcome: Outcome | None) -> None:
        case = running.case
        case.outcomes[running.slot] = outcome
        case.ended += 1
        if case.ended < len(case.outcomes):
            return
        outcomes = [outcome for outcome in case.outcomes if outcome is not None]
        position, opened = case.task.position, case.opened
        if len(outcomes) == len(case.outcomes):
            finished = FinishedCase(position, opened.facts, outcomes, opened.detail(outcomes))
            self._results.finished.append(finished)
        else:
            self._results.dropped.append(position)
        self._end(case)

    def _end(self, case: _CaseInHand) -> None:
        if case.task.doomed is not None:
            self._work.notify_all()
        self._unfinished -= 1
        if self._unfinished <= self._low_water and not self._hungry.is_set():
            self._hungry.set()

    def _end_overdue(self) -> None:
        with self._lock:
            overdue = [(thread, run) for thread, run in self._running.items() if run.meter.expire()]
            for thread, running in overdue:
                del self._running[thread]
                message = f"no answer within {self._job.max_seconds:g} s"
                self._record(running, running.attempt.abandon(TIMED_OUT, message))
                interrupt(thread)
                self._start_thread()
        for _, running in overdue:
            running.meter.close()
        if overdue:
            note_time_out()


def decide_now(job: Job, budget: BudgetClient, item: Any) -> FinishedCase:
    """One case outside any batch, under the same watch."""
    pool = ThreadPool(job, budget, 1)
    try:
        pool.add([Task(0, item)])
        while not (results := pool.collect()).finished:
            if pool.error:
                raise pool.error
            if results.dropped:
                raise InputError("The budget does not cover this decision. Raise it.")
        return results.finished[0]
    finally:
        pool.close()
