"""A batch's decisions, read from the store as they are asked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from satisfice.domains.domain import Domain
from satisfice.engine.garbage import collecting_every
from satisfice.experiments.runs import Origin, RunResult
from satisfice.experiments.steps import TraceJson, encode, members_as_json
from satisfice.ledger.block import Block
from satisfice.ledger.columns import Coded
from satisfice.ledger.info import EVIDENCE, EvidenceInfo, arm_name
from satisfice.ledger.outcome import TODAY, CaseFacts, FinishedCase, Outcome, parse_bill, run_id
from satisfice.ledger.store import Batch, Store
from satisfice.ledger.traces import CaseTrace
from satisfice.ledger.writer import BatchWriter, PackedResults

MAX_EXPORTED_TRACES = 10_000
_OBJECTS_IN_TRACES = 1_000_000

_OF_CASE = ("run_id", "case_id", "wall_ms")
_OF_OUTCOME = [f.name for f in fields(RunResult) if f.repr and f.name not in _OF_CASE] + ["audited"]


class StoredRuns(Sequence[RunResult]):
    """A batch's `RunResult`s, read on demand: by case, then strategy, then trial."""

    def __init__(self, store: Store, batch: Batch, domain: Domain | None = None) -> None:
        self.store, self.batch = store, batch
        info = EvidenceInfo.from_dict(batch.info)
        self._origin = Origin(info, batch.id, batch.created_at, domain)
        self._near: dict[int, CaseTrace] = {}
        self._each = len(info.strategies) * info.trials
        self._id_chunk = lru_cache(maxsize=8)(self._read_id_chunk)

    def __len__(self) -> int:
        if self._origin.info.sequential:  # An arm that stopped early lacks the later cases.
            return self._block.n_decisions
        return self.batch.done_cases * self._each

    @overload
    def __getitem__(self, index: int) -> RunResult: ...
    @overload
    def __getitem__(self, index: slice) -> list[RunResult]: ...
    def __getitem__(self, index: int | slice) -> RunResult | list[RunResult]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        index = range(len(self))[index]
        rank, slot = divmod(index, self._each)
        if self._origin.info.sequential:
            rank = int(self._firsts.searchsorted(index, "right")) - 1
            slot = index - self._firsts.item(rank)
        return self._one(self._rows.item(rank), slot)

    def __iter__(self) -> Iterator[RunResult]:
        for row in self._rows.tolist():
            yield from self._of_row(row)

    def __repr__(self) -> str:
        return f"<{len(self):,} runs of {self.batch.id}>"

    def at(self, position: int) -> list[RunResult]:
        """The decisions of the case at this place in the input."""
        rows = np.flatnonzero(self._block.cases.position == position)
        return self._of_row(int(rows[0])) if len(rows) else []

    @collecting_every(_OBJECTS_IN_TRACES)
    def write_traces(self, path: Path) -> None:
        """A decision a line. Most of a line is the same for many, and is encoded once."""
        block, batch_id = self._block, self.batch.id
        kinds, wall_ms = block.kind.tolist(), block.wall_ms.tolist()
        arms, trials = block.kinds.arm.tolist(), block.kinds.trial.tolist()
        info, choices = self._origin.info, block.kinds.choice
        outcomes: dict[tuple[int, float], bytes] = {}
        steps: dict[int, bytes] = {}
        """By the trace's identity, which equal ones share within a block of traces."""
        near, writer = self._near, TraceJson(info)
        with path.open("wb", buffering=1 << 20) as file:
            for row in self._rows.tolist():
                if (stored := self._trace(row)) is None:
                    continue
                if near is not self._near:
                    near, steps = self._near, {}
                case_id, stake = self._case_id(row), block.cases.stake.item(row)
                case = encode(case_id)
                for slot, decision in enumerate(self._decisions(row)):
                    kind, trace = kinds[decision], id(stored.traces[slot])
                    if (kind, stake) not in outcomes:
                        run = self._one(row, slot)
                        members = {name: getattr(run, name) for name in _OF_OUTCOME}
                        outcomes[kind, stake] = members_as_json(members)
                    if trace not in steps:
                        steps[trace] = writer.members(stored.traces[slot], choices[kind])
                    name = run_id(batch_id, case_id, info.strategies[arms[kind]], trials[kind])
                    own = f'"run_id":"{name}","case_id":{case},"wall_ms":{wall_ms[decision]:.3f}'
                    file.write(
                        b"{%b,%b,%b}\n" % (own.encode(), outcomes[kind, stake], steps[trace])
                    )

    @cached_property
    def _block(self) -> Block:
        return self.store.read(self.batch)

    @cached_property
    def _rows(self) -> NDArray[np.intp]:
        return np.argsort(self._block.cases.position, kind="stable")

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        return np.searchsorted(self._block.case, np.arange(self._block.n_cases + 1))

    @cached_property
    def _firsts(self) -> NDArray[np.intp]:
        """The index of each case's first run, in the order of the input."""
        sizes = np.diff(self._starts)[self._rows]
        return np.asarray(np.cumsum(sizes) - sizes)

    @cached_property
    def _chunk_starts(self) -> NDArray[np.intp]:
        return np.cumsum([0, *(count for count, _ in self._block.cases.case_id.chunks)])

    def _decisions(self, row: int) -> range:
        return range(self._starts.item(row), self._starts.item(row + 1))

    def _read_id_chunk(self, index: int) -> list[tuple[str, str]]:
        cases, rows = self._block.cases, range(*self._chunk_starts[index : index + 2])
        return list(zip(cases.case_id.take(rows), cases.cluster.take(rows), strict=True))

    def _names(self, row: int) -> tuple[str, str]:
        index = int(self._chunk_starts.searchsorted(row, "right")) - 1
        return self._id_chunk(index)[row - self._chunk_starts.item(index)]

    def _case_id(self, row: int) -> str:
        return self._names(row)[0]

    def _trace(self, row: int) -> CaseTrace | None:
        position = self._block.cases.position.item(row)
        if position not in self._near:
            self._near = self.store.traces_near(self.batch, position)
        return self._near.get(position)

    def _of_row(self, row: int) -> list[RunResult]:
        return [self._one(row, slot) for slot in range(len(self._decisions(row)))]

    def _one(self, row: int, slot: int) -> RunResult:
        block, kinds, stored = self._block, self._block.kinds, self._trace(row)
        decision = self._decisions(row)[slot]
        k, (case_id, cluster) = block.kind.item(decision), self._names(row)
        facts = CaseFacts(
            case_id, kinds.answer[k], kinds.scenario[k], block.cases.stake.item(row), cluster,
            block.cases.fingerprint.item(row),
        )  # fmt: skip
        for name in ("weight", "audited", "today", "today_path"):
            if (column := getattr(kinds, name)) is not None:
                setattr(facts, name, column[k] if isinstance(column, Coded) else column.item(k))
        if block.cases.time is not None:
            facts.time = block.cases.time.item(row)
        outcome = Outcome(
            kinds.arm.item(k), kinds.trial.item(k), kinds.choice[k], kinds.path[k],
            kinds.status[k], kinds.stop_reason[k], _bill(kinds.bill[k]),
            kinds.model_cost.item(k), kinds.model_open.item(k), kinds.latency_ms.item(k),
            block.wall_ms.item(decision), stored and stored.traces[slot],
        )  # fmt: skip
        return RunResult._of(self._origin, facts, outcome, stored and stored.detail)


def as_batch(runs: Sequence[RunResult]) -> tuple[Store, Batch]:
    """Some runs as a batch in memory, under the first one's settings."""
    names = _arm_names(runs)
    strategies = list(dict.fromkeys(names))
    by_case: dict[str, list[tuple[str, RunResult]]] = {}
    for name, run in zip(names, runs, strict=True):
        by_case.setdefault(run.case_id, []).append((name, run))
    finished = []
    for position, named in enumerate(by_case.values()):
        own = [run for _, run in named]
        outcomes = [
            replace(run._outcome, arm=arm, trial=trial, trace=tuple(run._trace))
            for arm, strategy in enumerate(strategies)
            for trial, run in enumerate(run for name, run in named if name == strategy)
        ]
        details = [run._detail for run in own if run._detail] or [[None, "", {}]]
        fetched = {source: held for detail in details for source, held in detail[2].items()}
        finished.append(FinishedCase(position, own[0]._facts, outcomes, [*details[0][:2], fetched]))
    trials = 1 + max(outcome.trial for case in finished for outcome in case.outcomes)
    info = replace(runs[0]._origin.info, strategies=strategies, trials=trials, recipe={})
    models = {name: run.model for name, run in zip(names, runs, strict=True)}
    info = replace(info, models={name: m for name, m in models.items() if m != info.model})
    for facts in filter(None, {id(r._origin): r._origin.info.sequential for r in runs}.values()):
        info = replace(info, sequential=(info.sequential or facts).covering(facts))
    store = Store(None)
    batch = store.create(EVIDENCE, info.to_dict(), len(finished))
    BatchWriter(store, batch).append(PackedResults.of(finished))
    return store, store.batch(batch.id, EVIDENCE)


def _arm_names(runs: Sequence[RunResult]) -> list[str]:
    """Each run's arm. A strategy that was run with several decision-makers has one for each."""
    keys = [(run.strategy, run.provider, run.model) for run in runs]
    makers: dict[str, set[tuple[str, str]]] = {}
    for strategy, provider, model in set(keys):
        makers.setdefault(strategy.removesuffix(f"@{model}"), set()).add((provider, model))

    @cache
    def name(strategy: str, provider: str, model: str) -> str:
        bare = strategy.removesuffix(f"@{model}")
        if len(makers[bare]) == 1 or strategy == TODAY:
            return strategy
        is_shared = model and sum(other == model for _, other in makers[bare]) > 1
        return arm_name(bare, f"{provider}/{model}" if is_shared else model or provider)

    return [name(*key) for key in keys]


@lru_cache(maxsize=1024)
def _bill(text: str) -> Any:
    return tuple(parse_bill(text))
