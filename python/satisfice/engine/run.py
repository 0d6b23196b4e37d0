"""The run loop: hands out cases, stores what comes back, and stops cleanly."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import compress, islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from satisfice.engine.budget import Budget
from satisfice.engine.executors.executor import Delivery, Executor, LocalExecutor, RunError
from satisfice.engine.executors.thread_pool import Task
from satisfice.engine.garbage import collecting_every
from satisfice.engine.job import Job
from satisfice.engine.problems import ProblemLog
from satisfice.inputs.errors import InputError
from satisfice.inputs.validation import amount, whole_number
from satisfice.ledger.database import StoreError
from satisfice.ledger.reply_cache import ReplyCache
from satisfice.ledger.sequential import SETTLED
from satisfice.ledger.store import Batch, Store
from satisfice.ledger.writer import BatchWriter

MAX_WORKERS = 256
MAX_CONCURRENCY = 1024

Progress = Callable[[float], object]


@dataclass(frozen=True, slots=True)
class RunOptions:
    """How a run is carried out. None of it changes a result."""

    budget: float | None = None
    concurrency: int | None = None
    """Paid calls in flight over the whole run; by default, one a worker."""
    workers: int = 1
    scheduler: str | None = None
    in_caller: bool = False
    """Decide one case at a time on the calling thread, which must be the main one."""
    cache: bool = False
    """Answer a request from the store if it was made before, and keep new replies there."""

    def __post_init__(self) -> None:
        if self.budget is not None:
            amount(self.budget, "budget")
        if self.concurrency is not None:
            whole_number(self.concurrency, "concurrency", 1, MAX_CONCURRENCY)
        whole_number(self.workers, "workers", 1, MAX_WORKERS)
        if self.scheduler and self.workers > 1:
            raise InputError("Give --workers or --scheduler, not both: a cluster has its own.")


@dataclass(frozen=True, slots=True)
class Round:
    """The cases before position `end`. They are all finished before any later one begins."""

    end: int
    arms: Sequence[int] | None = None
    """Those that decide them; by default all."""
    own_arms: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """By position, for cases that had other arms when they were first decided."""


class Runner:
    """Runs a job's cases into a batch. Making one refuses whatever would stop it from starting."""

    def __init__(self, job: Job, options: RunOptions) -> None:
        self._job, self._options = job, options
        self._resources = ExitStack()
        if options.scheduler or options.workers > 1:
            from satisfice.engine.executors.remote import pack_job

            self._packed = pack_job(job)
        if options.scheduler:
            from satisfice.engine.executors.cluster import connect

            self._client = connect(options.scheduler)
            self._resources.callback(self._client.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @collecting_every()
    def run(
        self,
        store: Store,
        batch: Batch,
        items: Iterable[Any],
        *,
        log_path: Path | str | None = None,
        progress: Progress | None = None,
        rounds: Iterable[Round] | None = None,
    ) -> Batch:
        """Decides those of the batch's `items` that it does not hold yet, and gives its new state.

        Where `rounds` run out before the cases do, the batch is settled.
        An interrupt, a `RunError` or a `StoreError` is raised with a note on how far the run got.
        """
        options = self._options
        writer = BatchWriter(store, batch)
        batch = store.batch(batch.id, batch.job)
        in_flight = MAX_CONCURRENCY if options.scheduler else options.workers
        budget = Budget(
            writer,
            limit=options.budget,
            spent=batch.cash,
            max_in_flight=options.concurrency or in_flight,
            max_seconds=self._job.max_seconds,
            cache=ReplyCache(store) if options.cache else None,
        )
        backlog = _Backlog(_done(store, batch), items, options.workers, budget)
        result_writer = _ResultWriter(
            writer, budget, ProblemLog(log_path, batch.id), batch, progress
        )
        executor = self._executor(budget)
        try:
            result_writer.keep([])
            for part in rounds or [Round(batch.planned_cases)]:
                backlog.begin(part)
                while executor.feed(backlog.take):
                    result_writer.keep(executor.deliveries())
                if result_writer.done < backlog.due:
                    break
            else:
                budget.halt(SETTLED)
        except BaseException as error:
            interrupted = isinstance(error, KeyboardInterrupt)
            budget.halt("it was interrupted" if interrupted else str(error).rstrip("."))
            with suppress(StoreError):
                result_writer.progress = None
                result_writer.keep(executor.close())
                result_writer.close()
            if store.path:
                error.add_note(
                    f"Cases saved: {result_writer.done:,}. To go on, use --resume {batch.id}"
                )
            raise
        executor.close()
        result_writer.close()
        batch = store.batch(batch.id, batch.job)
        if not batch.finished and not batch.stopped:
            raise RunError(f"the input ended after {batch.done_cases:,} cases; it has changed.")
        return batch

    def _executor(self, budget: Budget) -> Executor:
        options = self._options
        threads = -(-(options.concurrency or 1) // options.workers)
        if options.scheduler:
            from satisfice.engine.executors.cluster import ClusterExecutor

            return ClusterExecutor(self._job, self._packed, budget, self._client, threads)
        if options.workers > 1:
            from satisfice.engine.executors.processes import ProcessExecutor

            return ProcessExecutor(self._job, self._packed, budget, options.workers, threads)
        if options.in_caller:
            from satisfice.engine.executors.caller import CallerExecutor

            return CallerExecutor(self._job, budget)
        return LocalExecutor(self._job, budget, threads)


class _Backlog:
    def __init__(self, done: NDArray[np.bool_], items: Iterable[Any], workers: int, budget: Budget):
        self._done, self._workers, self._budget = done, workers, budget
        self._undecided: Iterator[tuple[int, Any]] = compress(enumerate(items), (~done).tobytes())
        self._round, self._left = Round(0), 0
        self.due = int(np.count_nonzero(done))
        """How many cases the batch holds once the round is finished."""

    def begin(self, part: Round) -> None:
        self._left = int(np.count_nonzero(~self._done[self._round.end : part.end]))
        self._round, self.due = part, self.due + self._left

    def take(self, most: int) -> list[Task]:
        if self._budget.stopped or most <= 0:
            return []
        if self._workers > 1:  # Smaller chunks near the end, so that workers finish together.
            most = min(most, self._left // (2 * self._workers) + 1)
        arms, own = self._round.arms, self._round.own_arms
        taken = islice(self._undecided, min(most, self._left))
        make = tuple.__new__  # Twice as quick as calling a named tuple's class.
        tasks = [make(Task, (at, item, None, own.get(at, arms))) for at, item in taken]
        self._left -= len(tasks)
        return tasks


class _ResultWriter:
    """Puts deliveries in the store, and tells those who want to know."""

    def __init__(
        self,
        writer: BatchWriter,
        budget: Budget,
        log: ProblemLog,
        batch: Batch,
        progress: Progress | None,
    ) -> None:
        self._writer, self._budget, self._log = writer, budget, log
        self._planned, self.done = batch.planned_cases, batch.done_cases
        self._shown = -1
        self._last_failure = ""
        self.progress = progress

    def keep(self, deliveries: Iterable[Delivery]) -> None:
        for delivery in deliveries:
            if packed := delivery.packed:
                self._writer.append(packed)
                self.done += len(packed.positions)
                self._log.write(delivery.problems)
                self._budget.stored(packed.positions)
                if delivery.problems:
                    self._last_failure = delivery.problems[-1]["message"]
        self._budget.commit()
        if self.progress and self.done != self._shown:
            self._shown = self.done
            self.progress(self.done / self._planned)

    def close(self) -> None:
        self._budget.commit()
        stopped = self._budget.stopped if self.done < self._planned else None
        if stopped and self._last_failure and self._budget.hopeless:
            stopped += f" ({self._last_failure})"
        self._writer.close(stopped)


def _done(store: Store, batch: Batch) -> NDArray[np.bool_]:
    done = np.zeros(batch.planned_cases, np.bool_)
    for block in store.blocks(batch):
        done[block.cases.position] = True
    return done
