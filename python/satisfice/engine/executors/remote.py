"""What worker processes and a cluster share: shipping the job, the line to the budget, blame."""

from __future__ import annotations

import itertools
import pickle
import queue
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from satisfice.engine.budget import Budget, Grant
from satisfice.engine.executors.executor import RunError
from satisfice.engine.executors.thread_pool import Task, Unit
from satisfice.engine.job import CRASHED, TIMED_OUT, Job
from satisfice.inputs.errors import InputError
from satisfice.inputs.loading import loaded_files
from satisfice.providers.redaction import describe_error

DEATHS_TO_CONVICT = 2
"""One death may be a coincidence, such as the machine running out of memory."""
MAX_UNEXPLAINED_DEATHS = 5

Send = Callable[[tuple[Any, ...]], None]


def pack_job(job: Job) -> bytes:
    """The job with the text of the user's files. It goes to workers only, never to the store."""
    import cloudpickle

    try:
        return pickle.dumps((list(loaded_files.values()), cloudpickle.dumps(job)))
    except Exception as error:
        raise InputError(
            f"This run cannot be sent to workers ({describe_error(error)}). Give your code as "
            "file.py:NAME, and open connections and locks where they are used."
        ) from error


def unpack_job(packed: bytes) -> Job:
    files, job = pickle.loads(packed)
    for file in files:
        # A process may have loaded other files that this job does not use.
        if file.module_name.encode() in job or file.module_name in sys.modules:
            file.load()
    unpacked: Job = pickle.loads(job)
    return unpacked


class RemoteBudget:
    """A worker's line to the budget. The transport passes each answer to `receive`."""

    def __init__(self, send: Send) -> None:
        self.halted = False
        self._send = send
        self._numbers = itertools.count()
        self._waiting: dict[int, queue.SimpleQueue[Any]] = {}

    def reserve(self, *call: Any) -> Grant:
        grant: Grant = self._ask("reserve", *call)
        return grant

    def settle(self, *call: Any) -> bool:
        return bool(self._ask("settle", *call))

    def record(self, *call: Any) -> bool:
        return bool(self._ask("record", *call))

    def receive(self, number: int, answer: Any, halted: bool) -> None:
        self.halted |= halted
        self._waiting.pop(number).put(answer)

    def _ask(self, method: str, *arguments: Any) -> Any:
        number = next(self._numbers)
        answer = self._waiting[number] = queue.SimpleQueue()
        self._send(("ask", number, method, arguments))
        return answer.get()


def answer_later(budget: Budget, request: tuple[Any, ...], send: Send) -> None:
    """Serves a `RemoteBudget`'s request in a thread of its own, since a reservation may wait."""
    _, number, method, arguments = request

    def serve() -> None:
        try:
            answer = getattr(budget, method)(*arguments)
        except OSError as error:  # The journal cannot be written, so nothing more may be bought.
            budget.halt(str(error))
            answer = Grant("stop") if method == "reserve" else method == "settle"
        send(("answer", number, answer, budget.halted))

    threading.Thread(target=serve, daemon=True).start()


class Suspects:
    """Cases to run again after their worker died, and the decisions that were caught killing it."""

    def __init__(self) -> None:
        self.tasks: list[Task] = []
        self._deaths: Counter[Unit] = Counter()
        self._unexplained = 0

    def progress(self) -> None:
        self._unexplained = 0

    def worker_lost(
        self, tasks: Iterable[Task], during: Unit | None, *, hung: bool, deaths: int = 1
    ) -> None:
        self._unexplained = 0 if during else self._unexplained + 1
        if self._unexplained > MAX_UNEXPLAINED_DEATHS:
            raise RunError("workers keep dying outside any decision. Check the machine's memory.")
        if during:
            self._deaths[during] += deaths
        for task in tasks:
            doomed = dict(task.doomed or {})
            if during and during[0] == task.position:
                if hung:
                    doomed[during] = (TIMED_OUT, "it froze its worker, which was stopped")
                elif self._deaths[during] >= DEATHS_TO_CONVICT:
                    doomed[during] = (CRASHED, "it ended its worker's process")
            self.tasks.append(task._replace(doomed=doomed))

    def take(self, most: int) -> list[Task]:
        taken, self.tasks = self.tasks[: max(most, 0)], self.tasks[max(most, 0) :]
        return taken
