"""Takes items through the run loop and the store, and reads them back as the run file's items."""

from __future__ import annotations

import contextvars
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from satisfice.engine.awaiting import Awaiter
from satisfice.engine.run import Progress, Runner, RunOptions
from satisfice.ledger.store import Batch, Store
from satisfice.ledger.writer import BatchWriter
from satisfice.providers.prices import PriceTable
from satisfice.routing.analysis import counterfactual
from satisfice.routing.running.golden import Item
from satisfice.routing.running.job import RoutingJob, UserCode
from satisfice.routing.running.records import Record, Records, as_record
from satisfice.routing.running.replies import SCORER, Reply, Scored
from satisfice.routing.running.scoring import Scorer

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

ROUTING = "routing"
FORCED = "routing-counterfactual"
"""The `job` of a run's batch, and of the batch that holds its forced calls."""

DEFAULT_TIMEOUT_SECONDS = 300.0


@dataclass(frozen=True, slots=True)
class Pacing:
    concurrency: int
    timeout: float | None
    budget: float | None


class Driver:
    """Runs one pipeline's batches. `lent` is the caller's event loop, where there is one."""

    def __init__(
        self,
        pipeline: Callable[..., Any],
        scorer: Scorer,
        prices: PriceTable,
        pacing: Pacing,
        lent: AbstractEventLoop | None,
    ) -> None:
        on_main = threading.current_thread() is threading.main_thread()
        in_caller = on_main and not lent and pacing.concurrency == 1 and pacing.timeout is None
        self._options = RunOptions(pacing.budget, pacing.concurrency, in_caller=in_caller)
        awaiter = Awaiter(lent, in_caller=in_caller)
        limit = pacing.timeout or DEFAULT_TIMEOUT_SECONDS
        context = None if in_caller else contextvars.copy_context()
        self._code = UserCode(pipeline, scorer, prices, limit, context, awaiter)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()
        self._code.awaiter.close()
        if self._code.awaiter.in_doubt:  # Gives what was cancelled a moment to clean up.
            self._code.awaiter.recover()

    def cancel(self) -> None:
        self._code.cancelled = True
        self._code.awaiter.cancel()

    def decide(
        self,
        store: Store,
        batch: Batch,
        items: Sequence[Item],
        progress: Progress | None,
    ) -> tuple[Batch, Records]:
        """The batch's new state, and its finished items in the golden set's order."""
        resumed = bool(batch.done_cases or batch.cash) or _has_journal(store, batch)
        if resumed and self._options.budget is not None:
            _count_quick_calls(store, batch)
        job = RoutingJob(self._code, ask_first=resumed or self._options.budget is not None)
        with Runner(job, self._options) as runner:
            batch = runner.run(store, batch, items, progress=progress)
        replies = job.replies
        if resumed:
            unscored = {}
            for row, (call,) in _stored(store, batch):
                if call and (item := items[row]).id not in replies:
                    replies[item.id] = call
                    if call[0].error_stage == SCORER:
                        unscored[item.id] = call[0]._replace(error=None, error_stage=None)
            replies |= self._score_again(items, unscored)
        if len(replies) < len(items):
            items = [item for item in items if item.id in replies]
        calls = [replies[item.id] for item in items]
        return batch, Records(items, [call[0] for call in calls], [call[1] for call in calls])

    def force(
        self, store: Store, run: Batch, items: Sequence[Item], records: Sequence[Record], size: int
    ) -> Record:
        """Sends the sample down the other routes, adds that to its records, and measures it."""
        seed, policy = run.info["seed"], run.info["route_policy"]
        routes = counterfactual.routes_to_force(records, policy)
        rows = counterfactual.draw([item.id for item in items], size, seed) if routes[1:] else []
        about = {"run": run.id, "routes": routes, "seed": seed}
        # A larger sample holds a smaller one, so a resume pays only for what no batch has yet.
        calls, earlier = _forced_calls(store, about)
        if missing := [row for row in rows if row not in calls]:
            batch = earlier[0] if earlier else None
            if batch is None or [r for r in batch.info["rows"] if r not in calls] != missing:
                batch = store.create(FORCED, about | {"rows": missing}, len(missing))
            taken = {records[row]["id"]: records[row]["route"] for row in rows}
            job = RoutingJob(self._code, True, routes, taken, _dearest(records))
            spent = run.cash + sum(other.cash for other in earlier if other.id != batch.id)
            budget = self._options.budget
            left = None if budget is None else max(budget - spent, 0.0)
            with Runner(job, replace(self._options, budget=left)) as runner:
                runner.run(store, batch, [items[row] for row in batch.info["rows"]])
            calls, earlier = _forced_calls(store, about)
        sample = [records[row] for row in rows if row in calls]
        for row in filter(calls.__contains__, rows):
            records[row]["counterfactual"] = calls[row]
        known = all(call["cost_usd"] is not None for row in calls.values() for call in row.values())
        return {
            "requested": size,
            "seed": seed,
            "spent_usd": math.fsum(batch.cash for batch in earlier) if known else None,
            "stopped": len(sample) < len(rows),
            **counterfactual.measure(sample, routes, policy),
        }

    def _score_again(self, items: Sequence[Item], unscored: dict[str, Reply]) -> dict[str, Scored]:
        """So that one slip of a judge does not void every answer that was paid for."""
        job = RoutingJob(self._code, ask_first=False, unscored=unscored)
        if unscored:
            with Store(None) as scratch, Runner(job, self._options) as runner:
                batch = scratch.create(ROUTING, {}, len(unscored))
                runner.run(scratch, batch, [item for item in items if item.id in unscored])
        return job.replies


def reached_budget(store: Store, run: Batch) -> bool:
    forced = [batch for batch in store.batches(FORCED) if batch.info["run"] == run.id]
    return any("budget" in (batch.stopped or "") for batch in (run, *forced[:1]))


def _forced_calls(store: Store, about: Record) -> tuple[dict[int, Record], list[Batch]]:
    """By row and route, the calls that this run has forced; and their batches, newest first."""
    batches = [batch for batch in store.batches(FORCED) if about.items() <= batch.info.items()]
    calls = {
        batch.info["rows"][place]: {
            route: as_record(*call)
            for route, call in zip(about["routes"], arms, strict=True)
            if call
        }
        for batch in batches
        for place, arms in _stored(store, batch)
    }
    return calls, batches


def _has_journal(store: Store, batch: Batch) -> bool:
    return bool(store.query("SELECT 1 FROM paid_calls WHERE batch = ? LIMIT 1", batch.number))


def _count_quick_calls(store: Store, batch: Batch) -> None:
    """They did not pass the budget, and a budget given on resuming must still count them."""
    block = store.read(batch)
    if (spent := float(block.kinds.model_cost[block.kind].sum())) > batch.cash:
        BatchWriter(store, batch).record_payments([], spent)


def _dearest(records: Sequence[Record]) -> dict[str, float]:
    found: dict[str, float] = {}
    for record in records:
        if record["cost_usd"] is not None:
            found[record["route"]] = max(record["cost_usd"], found.get(record["route"], 0.0))
    return found


def _stored(store: Store, batch: Batch) -> Iterator[tuple[int, list[Scored | None]]]:
    """Each finished case's position, in order, and its arms' replies with their verdicts."""
    block = store.read(batch)
    arms = block.n_decisions // max(block.n_cases, 1)
    waits = block.wall_ms.reshape(block.n_cases, arms).tolist()
    latencies = dict(zip(block.cases.position.tolist(), waits, strict=True))
    for case in filter(None, store.traces(batch, sorted(latencies))):
        calls = zip(latencies[case.position], case.traces, strict=True)
        yield case.position, [t and (Reply(latency, *t[1:]), t[0]) for latency, t in calls]
