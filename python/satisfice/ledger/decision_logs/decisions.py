"""A log's rows, checked and laid out as the store's blocks by array operations."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.tables.dates import read_times
from satisfice.inputs.tables.spelling import Vocabulary, is_missing
from satisfice.inputs.tables.table import Column
from satisfice.ledger.block import Block, Cases, Kinds
from satisfice.ledger.columns import Coded, Texts
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.decision_logs.exported import read_bills, read_hashes
from satisfice.ledger.decision_logs.log import Log
from satisfice.ledger.decision_logs.prices import Checks, read_path
from satisfice.ledger.outcome import COMPLETED, FAILED, OPEN, UNAVAILABLE, digest
from satisfice.ledger.store import BLOCK_DECISIONS

MAX_STRATEGIES = 256
MAX_TRIALS = 1000
LOGGED = "logged"
"""The stop reason of a decision whose log gives none."""

_NEW_LABEL = "A new label needs a penalty, in the domain or as --set loss.LABEL=COST."

Floats = NDArray[np.float64]


class LoggedDecisions:
    """Cases and strategies are numbered in the order in which the log first names them."""

    def __init__(self, log: Log, cost_model: CostModel, checks: Checks) -> None:
        self._log, self._table, self._checks = log, log.table, checks
        table = log.table
        self._ids = log.texts("case_id")
        self._arms = self._strategies()
        self._trial, self.trials = self._trials()
        self._order = self._in_order()
        self._starts = np.concatenate([[0], np.cumsum(self._ids.counts())])
        self._first = np.minimum.reduceat(self._order, self._starts[:-1])

        self._status = table.one_of(
            log.texts("run_status").mapped(lambda text: text or COMPLETED),
            (COMPLETED, FAILED, UNAVAILABLE, OPEN),
            "run_status",
        )
        self._stop_reason = log.texts("stop_reason").mapped(lambda text: text or LOGGED)
        self._choice = self._choices(cost_model)
        self._answer = self._answers(cost_model)
        cost_model.require_penalties(self._answer.values, table.source)
        self._scenario = log.names("scenario")
        clusters = log.texts("cluster")
        if not log.saved:
            clusters = clusters.mapped(lambda text: "" if is_missing(text) else text)
        self._cluster = clusters
        self._stake = table.stakes("stake") if "stake" in table else self._same(1.0)
        self._require_one_a_case("answer", self._answer.codes)
        self._require_one_a_case("scenario", self._scenario.codes)
        self._require_one_a_case("cluster", self._cluster.codes)
        self._require_one_a_case("stake", self._stake)
        self._history = self._read_history(cost_model)
        self._times = read_times(table, "time") if self._has_times() else None
        self._model_cost, self._model_open = self._model_costs()
        self._hashes, self._bills = read_hashes(log), read_bills(log)
        self._latency_ms, self._wall_ms = self._amounts("sim_latency_ms"), self._amounts("wall_ms")

    @property
    def strategies(self) -> list[str]:
        return self._arms.values

    @property
    def n_cases(self) -> int:
        return len(self._ids.values)

    def n_shared(self) -> int:
        """How many cases every strategy decided."""
        arms = self._arms.codes[self._order]
        new = np.concatenate([[True], arms[1:] != arms[:-1]])
        new[self._starts[:-1]] = True
        covering = np.add.reduceat(new, self._starts[:-1], dtype=np.int32)
        return int((covering == len(self.strategies)).sum())

    def blocks(self) -> Iterator[Block]:
        start = 0
        while start < self.n_cases:
            full = np.searchsorted(self._starts, self._starts[start] + BLOCK_DECISIONS)
            stop = min(int(full), self.n_cases)
            rows = self._order[self._starts[start] : self._starts[stop]]
            yield Block(
                self._cases(start, stop),
                self._kinds(rows),
                case=self._ids.codes[rows] - np.uint32(start),
                kind=np.arange(len(rows), dtype=np.uint32),
                wall_ms=self._wall_ms[rows].astype(np.float32),
            ).compacted()
            start = stop

    def _cases(self, start: int, stop: int) -> Cases:
        rows = self._first[start:stop]
        clusters = self._cluster.take(rows)
        keys = np.array([digest(name) if name else 0 for name in clusters.values], np.uint64)
        return Cases(
            position=np.arange(start, stop, dtype=np.uint32),
            case_id=Texts.of(self._ids.values[start:stop]),
            fingerprint=self._hashes[rows],
            stake=self._stake[rows],
            cluster=Texts.of(clusters.tolist()),
            cluster_key=keys[clusters.codes],
            time=None if self._times is None else self._times[rows],
        )

    def _kinds(self, rows: NDArray[np.intp]) -> Kinds:
        def coded(column: Column) -> Coded:
            taken = column.take(rows)
            return Coded(taken.values, taken.codes)

        stated = self._checks.stated
        history: dict[str, Any] = {
            name: coded(column) if isinstance(column, Column) else column[rows]
            for name, column in self._history.items()
        }
        return Kinds(
            arm=self._arms.codes[rows],
            trial=self._trial[rows],
            choice=coded(self._choice),
            answer=coded(self._answer),
            scenario=coded(self._scenario),
            path=coded(self._checks.paths),
            status=coded(self._status),
            stop_reason=coded(self._stop_reason),
            bill=coded(self._bills),
            model_cost=self._model_cost[rows],
            model_open=self._model_open[rows],
            latency_ms=self._latency_ms[rows],
            check_cost=np.full(len(rows), np.nan) if stated is None else stated[rows],
            **history,
        )

    @property
    def has_unanswered(self) -> bool:
        return "" in self._answer.values

    def _answers(self, cost_model: CostModel) -> Column:
        """An empty one was never found out, unless another of the case's rows has it."""
        find = Vocabulary(cost_model.labels).find
        given = self._log.texts("answer").mapped(
            lambda t: "" if is_missing(t) and not find(t) else t
        )
        answers = self._table.one_of(
            given, cost_model.labels, "answer", _NEW_LABEL, allow_empty=True
        )
        if "" not in answers.values:
            return answers
        empty = answers.where("")
        of_case = np.full(self.n_cases, answers.values.index(""), np.uint32)
        of_case[self._ids.codes[~empty]] = answers.codes[~empty]
        filled = Column(answers.values, np.where(empty, of_case[self._ids.codes], answers.codes))
        return filled.take(np.arange(len(empty)))

    def _has_times(self) -> bool:
        return "time" in self._table and self._table.texts("time").values != [""]

    def _read_history(self, cost_model: CostModel) -> dict[str, Any]:
        """The optional columns of `Kinds`."""
        log, table, found = self._log, self._table, dict[str, Any]()
        if "weight" in table:
            found["weight"] = table.weights("weight")
            self._require_one_a_case("weight", found["weight"])
        if "today_decision" in table:
            today, known = log.texts("today_decision"), Vocabulary(cost_model.prices)
            found["today"] = table.one_of(
                today, cost_model.labels, "today_decision", allow_empty=True
            )
            found["today_path"] = log.texts("today_sources").mapped(lambda c: read_path(c, known))
            self._require_one_a_case("today_decision", found["today"].codes)
            if "audit" in table:
                found["audited"] = table.flags("audit")
                self._require_one_a_case("audit", found["audited"])
        return found

    def _strategies(self) -> Column:
        arms = self._log.names("strategy")
        self._require_few("strategy", arms, MAX_STRATEGIES)
        if not self._log.saved:
            return arms
        # Sorting an export's rows must not change its reference.
        names = [name for name in self._log.saved.strategies if name in arms.values]
        return arms.ordered(list(dict.fromkeys([*names, *arms.values])))

    def _trials(self) -> tuple[NDArray[np.uint32], int]:
        """Trials may be counted from 0 or 1, or named; they are numbered from 0 in their order."""
        trials = self._log.texts("trial")
        self._require_few("trial", trials, MAX_TRIALS)
        trials = trials.unified()
        names = sorted(trials.values, key=lambda name: (len(name), name))
        return trials.ordered(names).codes, len(names)

    def _require_few(self, name: str, column: Column, most: int) -> None:
        if len(column.values) > most:
            raise InputError(
                f"{self._table.source}: {name} has {len(column.values):,} different values, past "
                f"the limit of {most:,}. Check that it is the right column."
            )

    def _in_order(self) -> NDArray[np.intp]:
        """The rows by case, strategy and trial."""
        key = self._ids.codes.astype(np.int64)
        key *= len(self.strategies)
        key += self._arms.codes
        key *= self.trials
        key += self._trial
        order = np.argsort(key, kind="stable")
        key = key[order]
        if len(repeats := np.flatnonzero(key[1:] == key[:-1])):
            at = repeats[order[repeats + 1].argmin()]
            row, earlier = int(order[at + 1]), self._table.row_name(int(order[at]))
            raise self._table.error(
                row,
                f"strategy {quote(self._arms[row])} already decided case {quote(self._ids[row])} "
                f"on {earlier}. Delete one, or tell them apart in a trial column.",
            )
        return order

    def _choices(self, cost_model: CostModel) -> Column:
        choices = self._log.texts("decision")
        if "" in choices.values:
            excused = self._status.where(UNAVAILABLE) | self._status.where(OPEN)
            if cost_model.fallback is not None:
                excused |= self._status.where(FAILED)
            if (empty := choices.where("") & ~excused).any():
                raise self._table.error(
                    int(empty.argmax()),
                    "decision is empty. Fill it in, or mark the row's run_status as failed and "
                    "name the label that a failure gives: --set fallback=LABEL.",
                )
            choices = choices.mapped(
                lambda text: text or cost_model.fallback or cost_model.labels[0]
            )
        choices = self._table.one_of(choices, cost_model.labels, "decision", _NEW_LABEL)
        if OPEN not in self._status.values:
            return choices
        codes = np.where(self._status.where(OPEN), len(choices.values), choices.codes)
        return Column([*choices.values, ""], codes.astype(np.uint32))

    def _require_one_a_case(self, name: str, values: NDArray[Any]) -> None:
        if name not in self._table:
            return
        if (differs := values != values[self._first][self._ids.codes]).any():
            row = int(differs.argmax())
            first = int(self._first[self._ids.codes[row]])
            cells = self._table.texts(name)
            raise self._table.error(
                row,
                f"the {name} of case {quote(self._ids[row])} is {quote(cells[row])}, but "
                f"{quote(cells[first])} on {self._table.row_name(first)}. A case has one {name}; "
                "correct it, or give the two cases ids of their own.",
            )

    def _model_costs(self) -> tuple[Floats, Floats]:
        """The part that is known, and the most that the rest can add."""
        if "model_cost" not in self._table:
            return self._same(0.0), self._same(0.0)
        known = self._table.amounts("model_cost")
        unknown = np.isnan(known)
        if not unknown.any():
            return known, self._same(0.0)
        known[unknown] = np.nan_to_num(self._amounts("model_cost_known")[unknown])
        most = np.where(unknown, self._amounts("model_cost_open"), 0.0)
        most[np.isnan(most)] = np.inf
        return known, most

    def _amounts(self, name: str) -> Floats:
        return self._table.amounts(name) if name in self._table else self._same(np.nan)

    def _same(self, value: float) -> Floats:
        return np.broadcast_to(np.float64(value), len(self._table))
