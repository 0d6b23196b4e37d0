"""Workers on a Dask distributed cluster. Each chunk of cases is one task.

Dask runs a lost worker's task again, and a task's result is taken once. Paid calls reach the
run's one budget through queues on the scheduler.
"""

from __future__ import annotations

import itertools
import os
import pickle
import queue
import threading
from contextlib import suppress
from functools import lru_cache, partial
from time import monotonic
from typing import Any

from satisfice.engine.budget import Budget
from satisfice.engine.executors.executor import Delivery, DeliveryBuilder, Prefetch, RunError, Take
from satisfice.engine.executors.frozen import FrozenWorkers
from satisfice.engine.executors.processes import FROZEN_AFTER_SECONDS
from satisfice.engine.executors.remote import RemoteBudget, Suspects, answer_later, unpack_job
from satisfice.engine.executors.thread_pool import DELIVER_SECONDS, Task, ThreadPool, Unit
from satisfice.engine.job import Job
from satisfice.inputs.errors import InputError
from satisfice.providers.redaction import describe_error

CONNECT_SECONDS = 10
NO_WORKERS_SECONDS = 120
NO_ANSWER_SECONDS = 120
MAX_FETCH_SECONDS = 600


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install Satisfice with its extra: satisfice[dask]."
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers there ({describe_error(error)}). Start one with "
            "`dask scheduler`, and give the address that it prints."
        ) from None


class ClusterExecutor:
    """The executor that decides cases on a Dask cluster."""

    def __init__(self, job: Job, packed: bytes, budget: Budget, client: Any, threads: int) -> None:
        self._budget, self._client, self._concurrency = budget, client, threads
        self._name = f"satisfice-{os.urandom(8).hex()}"
        # A task rather than scattered data, so that the scheduler can make it again after a loss.
        self._packed = client.submit(bytes, packed, key=f"{self._name}-job")
        self._prefetch = Prefetch(job, threads)
        self._suspects = Suspects()
        self._alone: list[Task] = []
        """Cases that were being decided side by side on a worker when it froze."""
        self._trying_alone = False
        self._silence = job.max_seconds + FROZEN_AFTER_SECONDS
        self._frozen = FrozenWorkers(client, self._silence)
        self._fetch_seconds = 0.0
        self._numbers = itertools.count()
        self._chunks: dict[Any, list[Task]] = {}
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._deciding: dict[int, Unit | None] = {}
        self._threads, self._counted_at, self._manned_at = 0, -1e9, monotonic()
        self._requests = _queue(self._name, client)
        self._closed = False
        self._server = threading.Thread(target=self._serve, daemon=True)
        self._server.start()

    def feed(self, take: Take) -> bool:
        room = 2 * max(self._look_at_workers(), 1)
        if not self._chunks:
            self._trying_alone = bool(self._alone)
            if self._alone:
                self._submit([self._alone.pop()])
        while len(self._chunks) < room and not (self._alone or self._trying_alone):
            if not (tasks := self._suspects.take(1) or take(self._prefetch.size)):
                break
            self._submit(tasks)
        return bool(self._chunks)

    def deliveries(self) -> list[Delivery]:
        from distributed import KilledWorker

        try:
            future = self._done.get(timeout=DELIVER_SECONDS)
        except queue.Empty:
            return []
        if future not in self._chunks:  # It was taken from a frozen worker.
            return []
        try:
            # Fetching fails or waits if the worker that holds the result has just been lost.
            result, seconds = future.result(timeout=self._silence)
        except TimeoutError:
            self._fetch_seconds += self._silence
            if self._fetch_seconds > MAX_FETCH_SECONDS + 2 * self._silence:
                raise RunError("results do not arrive from the cluster.") from None
            self._done.put(future)
            return []
        except KilledWorker:
            tasks = self._chunks.pop(future)
            self._budget.release(task.position for task in tasks)
            during = self._deciding.pop(tasks[0].position, None)
            self._suspects.worker_lost(tasks, during, hung=False, deaths=2)
            return []
        except Exception as error:
            raise RunError(f"the cluster failed ({describe_error(error)}).") from error
        self._prefetch.note(len(self._chunks.pop(future)), seconds)
        self._suspects.progress()
        self._fetch_seconds = 0.0
        return [pickle.loads(result)]

    def close(self) -> list[Delivery]:
        self._closed = True
        with suppress(Exception):  # The scheduler may be what failed.
            self._client.cancel(list(self._chunks))
            self._server.join(2)
            self._requests.close()
        return []

    def _submit(self, tasks: list[Task]) -> None:
        import cloudpickle

        arguments = (self._packed, cloudpickle.dumps(tasks), self._concurrency, self._name)
        key = f"{self._name}-{next(self._numbers)}"
        future = self._client.submit(decide_chunk, *arguments, key=key)
        self._chunks[future] = tasks
        future.add_done_callback(self._done.put)

    def _take_back(self, keys: set[str]) -> None:
        """Takes a frozen worker's chunks. A decision is blamed only if no other could be."""
        futures = [future for future in self._chunks if future.key in keys]
        self._client.cancel(futures)
        tasks = [task for future in futures for task in self._chunks.pop(future)]
        self._budget.release(task.position for task in tasks)
        units = {task.position: self._deciding.pop(task.position, None) for task in tasks}
        during = [unit for unit in units.values() if unit]
        if len(during) > 1:
            self._alone += [task for task in tasks if units[task.position]]
            tasks, during = [task for task in tasks if not units[task.position]], []
        if tasks:
            self._suspects.worker_lost(tasks, during[0] if during else None, hung=True)

    def _look_at_workers(self) -> int:
        """Removes those that are frozen, and counts the threads."""
        now = monotonic()
        if now - self._counted_at > 1:
            try:
                if frozen := self._frozen.find(self._name):
                    for keys in frozen.values():
                        self._take_back(keys)
                    self._frozen.remove(list(frozen))
                self._threads = sum(self._client.nthreads().values())
            except RunError:
                raise
            except Exception as error:
                raise RunError(f"the scheduler was lost ({describe_error(error)}).") from error
            self._counted_at = now
            if self._threads:
                self._manned_at = now
            elif now - self._manned_at > NO_WORKERS_SECONDS:
                raise RunError("the cluster has no workers. Start some with `dask worker ADDRESS`.")
        return self._threads

    def _serve(self) -> None:
        lines = lru_cache(maxsize=256)(lambda name: _queue(name, self._client))

        def answer(line: str, message: tuple[Any, ...]) -> None:
            with suppress(Exception):
                lines(line).put(pickle.dumps(message))

        with suppress(Exception):  # The main thread notices a lost scheduler too, and says so.
            while not self._closed:
                if (data := _get(self._requests)) is None:
                    continue
                line, message = pickle.loads(data)
                if message[0] == "ask":
                    answer_later(self._budget, message, partial(answer, line))
                else:
                    self._deciding[message[1]] = message[2]


def decide_chunk(packed: bytes, chunk: bytes, count: int, run_name: str) -> tuple[bytes, float]:
    """Runs on a worker. Gives the chunk's delivery and the seconds that it took."""
    from distributed import get_client

    job = _cached_job(packed)
    tasks: list[Task] = pickle.loads(chunk)
    began, line, whole = monotonic(), _Line(run_name, get_client), DeliveryBuilder(job)
    threads = ThreadPool(job, line.budget, count, partial(line.announce, tasks[0].position))
    try:
        threads.add(tasks)
        left = len(tasks)
        while left:
            whole.add(results := threads.collect())
            left -= len(results.finished) + len(results.dropped)
            if error := threads.error or line.error:
                raise RunError(describe_error(error))
    finally:
        threads.close()
        line.close()
    return pickle.dumps(whole.delivery()), monotonic() - began


_cached_job = lru_cache(maxsize=2)(unpack_job)


class _Line:
    """A task's way to the run. It is set up on first use, so free work never touches it."""

    def __init__(self, run_name: str, get_client: Any) -> None:
        self.budget = RemoteBudget(self._send)
        self.error: BaseException | None = None
        self._client = get_client()
        self._run_name, self._name = run_name, f"{run_name}-{os.urandom(8).hex()}"
        self._lock = threading.Lock()
        self._requests: Any = None
        self._unanswered, self._heard_at = 0, monotonic()
        self._closed = False

    def announce(self, position: int, unit: Unit | None) -> None:
        self._send(("deciding", position, unit))

    def close(self) -> None:
        self._closed = True

    def _send(self, message: tuple[Any, ...]) -> None:
        with self._lock:
            if self._requests is None:
                self._requests = _queue(self._run_name, self._client)
                answers = _queue(self._name, self._client)
                threading.Thread(target=self._listen, args=(answers,), daemon=True).start()
            if not self._unanswered:
                self._heard_at = monotonic()
            self._unanswered += message[0] == "ask"
        self._requests.put(pickle.dumps((self._name, message)))

    def _listen(self, answers: Any) -> None:
        try:
            while not self._closed:
                if data := _get(answers):
                    with self._lock:
                        self._unanswered, self._heard_at = self._unanswered - 1, monotonic()
                    self.budget.receive(*pickle.loads(data)[1:])
                elif self._unanswered and monotonic() - self._heard_at > NO_ANSWER_SECONDS:
                    raise RunError("the run no longer answers")
            answers.close()
        except Exception as error:
            self.error = error


def _queue(name: str, client: Any) -> Any:
    from distributed import Queue

    return Queue(name, client)  # type: ignore[no-untyped-call]


def _get(line: Any) -> bytes | None:
    """The next message, or None after a second without one."""
    try:
        message: bytes = line.get(timeout=1)
    except TimeoutError:
        return None
    return message
