"""Makes a batch's failed decisions again, and pays for nothing that was already answered.

A case is stored whole or not at all. So one transaction takes each affected case out of the batch
and puts what is worth keeping of it in the journal: its sound decisions, and the answers that its
failed ones had paid for. From then on it is an unfinished case, which any resume completes.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from satisfice.domains.observation import UNQUERIED
from satisfice.engine.budget import AGENT_CALL, LIVE_CHECK
from satisfice.engine.job import CRASHED, TIMED_OUT, Attempt, Job, OpenCase
from satisfice.engine.meter import Meter, agent_call_key, call_key
from satisfice.experiments.runs import RunResult
from satisfice.experiments.stored import StoredRuns
from satisfice.ledger.outcome import CaseFacts, Charge, Outcome
from satisfice.ledger.store import Batch, Store
from satisfice.ledger.writer import BatchWriter, PaidCall, read_journal
from satisfice.providers import failures
from satisfice.strategies.makers.adapters import question_of
from satisfice.strategies.state import STRATEGY_ERROR
from satisfice.strategies.trace import CLASSIFY, FAILED, FETCH, SELECT, TraceStep, restore_step

_KEPT = call_key(None, "kept", "")
_ARMS = call_key(None, "arms", "")
_MAY_PASS = (failures.TIMED_OUT, failures.BROKEN, failures.THROTTLED, failures.REJECTED,
             failures.MALFORMED, TIMED_OUT, CRASHED, STRATEGY_ERROR)  # fmt: skip


def failed_cases(store: Store, batch: Batch) -> Iterator[tuple[int, list[RunResult]]]:
    """The position and all the decisions of each case that has one to make again."""
    runs = StoredRuns(store, batch)
    block = runs._block
    suspect = block.kinds.stop_reason.index_in(_MAY_PASS) >= 0
    rows = np.unique(block.case[suspect[block.kind]])
    for position, row in sorted(zip(block.cases.position[rows].tolist(), rows, strict=True)):
        if any(map(is_to_redo, decisions := runs._of_row(int(row)))):
            yield position, decisions


def is_to_redo(run: RunResult) -> bool:
    return run.status == FAILED and _may_pass(run._trace[-1])


def reopen_failed(store: Store, batch: Batch, sources: Sequence[str]) -> None:
    """Leaves the batch unfinished where it had failed. Its cash stays as it is."""
    writer = BatchWriter(store, batch)
    positions, journal = [], []
    with Store(store.path) as reading:  # What a store remembers of the traces would go stale.
        for position, decisions in failed_cases(reading, batch):
            positions.append(position)
            journal += [(position, k, json.dumps(v)) for k, v in _worth_keeping(decisions, sources)]
    writer.reopen(positions, journal, forget=list(filter(_is_failed_call, writer.paid_calls())))


def with_kept_decisions(store: Store, batch: Batch, items: Iterable[Any]) -> Iterator[Any]:
    """The items for a `ResumedJob`. The journal is read when the first is asked for."""
    kept = {position: reply for position, key, reply in read_journal(store, batch) if key == _KEPT}
    for position, item in enumerate(items):
        yield _Reopened(item, kept[position]) if position in kept else item


def reopened_arms(store: Store, batch: Batch) -> dict[int, list[int]]:
    """By position, the arms that first decided each reopened case."""
    journal = read_journal(store, batch)
    return {position: json.loads(reply) for position, key, reply in journal if key == _ARMS}


@dataclass(frozen=True, slots=True)
class ResumedJob:
    """A job whose reopened cases give their kept decisions back, without making them again."""

    job: Job

    @property
    def arms(self) -> Sequence[str]:
        return self.job.arms

    @property
    def trials(self) -> int:
        return self.job.trials

    @property
    def max_seconds(self) -> float:
        return self.job.max_seconds

    def open(self, item: Any) -> OpenCase:
        if not isinstance(item, _Reopened):
            return self.job.open(item)
        stored, fetched = json.loads(item.kept)
        outcomes = {(o["arm"], o["trial"]): _restore_outcome(o) for o in stored}
        return _ReopenedCase(self.job.open(item.item), outcomes, fetched)


class _Reopened(NamedTuple):
    item: Any
    kept: str


@dataclass(frozen=True, slots=True)
class _ReopenedCase:
    case: OpenCase
    outcomes: Mapping[tuple[int, int], Outcome]
    fetched: dict[str, Any]
    known = None

    @property
    def facts(self) -> CaseFacts:
        return self.case.facts

    def attempt(self, arm: int, trial: int, meter: Meter) -> Attempt:
        kept = self.outcomes.get((arm, trial))
        return _Kept(kept) if kept else self.case.attempt(arm, trial, meter)

    def detail(self, outcomes: list[Outcome]) -> Any:
        # Kept decisions fetched nothing this time, so the case is no pattern for others.
        subject, request, fetched, *rest = self.case.detail([])
        return [subject, request, self.fetched | fetched, *rest]


@dataclass(frozen=True, slots=True)
class _Kept:
    outcome: Outcome

    def run(self) -> Outcome:
        return self.outcome

    def abandon(self, stop_reason: str, message: str) -> Outcome:
        return self.outcome


def _may_pass(failure: TraceStep) -> bool:
    reason = failure.reason_code
    return reason in _MAY_PASS and not failures.is_the_model_s_answer(reason, failure.summary)


def _is_failed_call(call: PaidCall) -> bool:
    _, key, reply = call
    if (kind := json.loads(key)[1]) not in (SELECT, CLASSIFY, AGENT_CALL):
        return False
    stored = json.loads(reply)
    step = restore_step(stored[0] if kind == AGENT_CALL else stored)
    return step.status == FAILED and _may_pass(step)


def _worth_keeping(decisions: list[RunResult], sources: Sequence[str]) -> Iterator[tuple[str, Any]]:
    """A case's entries for the journal."""
    fetched = decisions[0]._detail[2]
    yield _KEPT, [[_stored_outcome(run) for run in decisions if not is_to_redo(run)], fetched]
    yield _ARMS, sorted({run._outcome.arm for run in decisions})
    checks = {m.action: m for run in decisions for m in run._trace if m.kind == FETCH}
    for source, step in checks.items():  # Only a connector will ask for these.
        payloads = [record[0] for record in fetched.get(source, ())]
        yield call_key(None, LIVE_CHECK + source, ""), [payloads, step.summary]
    for run in filter(is_to_redo, decisions):
        yield from _answered_calls(run, sources)


def _answered_calls(run: RunResult, sources: Sequence[str]) -> Iterator[tuple[str, Any]]:
    status, number = dict.fromkeys(sources, UNQUERIED), 0
    for step in run._trace:
        if step.kind == FETCH:
            status[step.action] = step.status
        elif step.call and step.call.journal:
            question, reply = step.call.journal
            yield agent_call_key(run._outcome.arm, run.trial, question), json.loads(reply)
        elif step.kind in (SELECT, CLASSIFY) and step.call and step.status != FAILED:
            number += 1
            decision = (run._outcome.arm, run.trial, number)
            yield call_key(decision, step.kind, question_of(status)), step


def _stored_outcome(run: RunResult) -> dict[str, Any]:
    problem = run._trace[-1].summary if run.status == FAILED else None
    return asdict(replace(run._outcome, problem=problem))


def _restore_outcome(stored: dict[str, Any]) -> Outcome:
    outcome = Outcome(**stored)
    outcome.bill = tuple(Charge(*call) for call in stored["bill"])
    outcome.trace = tuple(map(restore_step, stored["trace"]))
    return outcome
