"""Worker processes on this machine.

They are plain subprocesses, not `multiprocessing` ones, which would run the user's script again.
"""

from __future__ import annotations

import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from time import monotonic
from typing import IO, Any, cast

from satisfice.engine.budget import Budget
from satisfice.engine.executors.executor import Delivery, Prefetch, RunError, Take
from satisfice.engine.executors.remote import Suspects, answer_later
from satisfice.engine.executors.thread_pool import DELIVER_SECONDS, Task, Unit
from satisfice.engine.job import Job

FROZEN_AFTER_SECONDS = 5.0
"""Past the time limit. A worker reports four times a second unless native code holds it."""

Inbox = queue.SimpleQueue[tuple["_Worker", tuple[Any, ...]]]


class ProcessExecutor:
    """The executor that decides cases in worker processes on this machine."""

    def __init__(self, job: Job, packed: bytes, budget: Budget, workers: int, threads: int) -> None:
        self._job, self._packed, self._budget, self._threads = job, packed, budget, threads
        self._inbox: Inbox = queue.SimpleQueue()
        self._suspects = Suspects()
        self._workers = [self._hire() for _ in range(workers)]

    def feed(self, take: Take) -> bool:
        for worker in self._workers:
            room = worker.prefetch.size - len(worker.tasks)
            if tasks := self._suspects.take(room) or take(room):
                worker.tasks.update((task.position, task) for task in tasks)
                worker.send(("tasks", tasks))
        return any(worker.tasks for worker in self._workers)

    def deliveries(self) -> list[Delivery]:
        self._stop_frozen_workers()
        try:
            worker, (kind, *body) = self._inbox.get(timeout=DELIVER_SECONDS)
        except queue.Empty:
            return []
        if kind == "error":
            raise RunError(f"a worker failed ({body[0]}).")
        if kind == "gone":
            self._replace(worker)
            return []
        delivery: Delivery = body[0]
        for position in delivery.positions:
            del worker.tasks[position]
        worker.prefetch.note(len(delivery.positions))
        if delivery.packed:
            self._suspects.progress()
        return [delivery]

    def close(self) -> list[Delivery]:
        for worker in self._workers:
            worker.dismiss()
        for worker in self._workers:
            worker.reap()
        waiting = [self._inbox.get()[1] for _ in range(self._inbox.qsize())]
        return [message[1] for message in waiting if message[0] == "delivery"]

    def _hire(self) -> _Worker:
        worker = _Worker(Prefetch(self._job, self._threads), self._budget, self._inbox)
        worker.send((sys.path, self._packed, self._threads))
        return worker

    def _replace(self, worker: _Worker) -> None:
        worker.dismiss()
        worker.reap()
        self._budget.release(worker.tasks)
        self._suspects.worker_lost(worker.tasks.values(), worker.deciding, hung=worker.frozen)
        self._workers[self._workers.index(worker)] = self._hire()

    def _stop_frozen_workers(self) -> None:
        silence = self._job.max_seconds + FROZEN_AFTER_SECONDS
        for worker in self._workers:
            if worker.heard_at is not None and monotonic() - worker.heard_at > silence:
                worker.frozen = True
                worker.process.kill()


class _Worker:
    """A worker process. Its pipes have a thread each, so that a stuck one never blocks the run."""

    def __init__(self, prefetch: Prefetch, budget: Budget, inbox: Inbox) -> None:
        self.prefetch = prefetch
        self.tasks: dict[int, Task] = {}
        self.deciding: Unit | None = None
        self.heard_at: float | None = None
        self.frozen = False
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "satisfice.engine.executors.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._write, daemon=True).start()
        threading.Thread(target=self._read, args=(budget, inbox), daemon=True).start()

    def send(self, message: tuple[Any, ...]) -> None:
        import cloudpickle

        self._outbox.put(cloudpickle.dumps(message))

    def dismiss(self) -> None:
        self._outbox.put(None)

    def reap(self) -> None:
        try:
            self.process.wait(timeout=1.0)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def _write(self) -> None:
        with suppress(OSError), cast(IO[bytes], self.process.stdin) as pipe:
            while data := self._outbox.get():
                pipe.write(data)
                pipe.flush()

    def _read(self, budget: Budget, inbox: Inbox) -> None:
        ended = (EOFError, OSError, pickle.UnpicklingError)
        with suppress(*ended), cast(IO[bytes], self.process.stdout) as pipe:
            while True:
                message = pickle.load(pipe)
                self.heard_at = monotonic()
                if message[0] == "ask":
                    answer_later(budget, message, self.send)
                elif message[0] == "deciding":
                    self.deciding = message[1]
                else:
                    inbox.put((self, message))
        inbox.put((self, ("gone",)))
