"""A table's rows as cases, each made from compact columns when it is asked for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import overload

import numpy as np
from numpy.typing import NDArray

from satisfice.domains.cases.case import Case, FixtureSource, SourceRecord
from satisfice.domains.cases.columns import CaseColumns
from satisfice.domains.cases.selection import MOST_CASES, MOST_EMPTY, audit_doubt, doubtful_sources
from satisfice.domains.cases.survey import Survey
from satisfice.domains.tables.fields import Field, read_field
from satisfice.domains.tables.history import History, read_answers, read_history
from satisfice.domains.tables.spec import MAX_FOLDS, Layout
from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.tables import read_table
from satisfice.inputs.tables.dates import time_text
from satisfice.inputs.tables.spelling import is_missing
from satisfice.inputs.tables.table import Column, Table
from satisfice.ledger.outcome import PATH_SEPARATOR

MAX_CASES = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class TableCases(Sequence[Case]):
    """One split of a table, held as columns. A row becomes a `Case` when it is asked for."""

    layout: Layout
    split: str
    order: NDArray[np.intp]
    """Each case's row. With ids, cases go in their order, so that of the rows changes nothing."""
    ids: Column | None
    answers: Column
    fields: dict[str, Field]
    scenarios: Column | None
    clusters: Column | None
    folds: Column | None
    stakes: NDArray[np.float64] | None
    history: History
    notes: list[str]

    def __len__(self) -> int:
        return len(self.order)

    @overload
    def __getitem__(self, index: int) -> Case: ...
    @overload
    def __getitem__(self, index: slice) -> list[Case]: ...
    def __getitem__(self, index: int | slice) -> Case | list[Case]:
        if isinstance(index, slice):
            return [self._case(row) for row in self.order[index].tolist()]
        return self._case(self.order.item(index))

    def columns(self, positions: NDArray[np.intp]) -> CaseColumns:
        """These cases for learning from, which is far quicker than making each."""
        picked = self.order[positions]
        rows = picked.tolist()
        history, parts = self.history, [(None, self.layout.known), *self.layout.sources]
        return CaseColumns(
            ids=[self._id(row) for row in rows],
            answers=[self.answers[row] for row in rows],
            clusters=[(self.clusters[row] or None) if self.clusters else None for row in rows],
            folds=[self.folds[row] if self.folds else None for row in rows],
            stakes=np.ones(len(rows)) if self.stakes is None else self.stakes[picked],
            cells={
                (s, name): self.fields[name].take(picked) for s, names in parts for name in names
            },
            weights=np.ones(len(rows)) if history.weights is None else history.weights[picked],
            audited=np.zeros(len(rows), np.bool_)
            if history.audited is None
            else history.audited[picked],
            today=history.today.take(picked).tolist() if history.today else [],
            today_paths=history.today_paths.take(picked).tolist() if history.today_paths else [],
            times=None if history.times is None else history.times[picked],
            not_run={source: flags[picked] for source, flags in history.not_run.items()},
            scenarios=self.scenarios.take(picked).tolist() if self.scenarios else (),
        )

    @cached_property
    def survey(self) -> Survey:
        """All but the hash of the data."""
        history, survey = self.history, Survey(len(self))
        survey.has_today = history.today is not None
        survey.unanswered = int(self.answers.where("").sum())
        survey.times = None if history.times is None else history.times[self.order].tolist()
        sample = np.arange(0, len(self), -(-len(self) // MOST_CASES))
        often = {s: e for s, e in history.unexplained.items() if e.mean() > MOST_EMPTY}
        if often or history.audited is not None:
            columns = self.columns(sample)
            empty = {source: flags[self.order[sample]] for source, flags in often.items()}
            survey.doubtful_sources = doubtful_sources(columns, empty)
            survey.audit_doubt = audit_doubt(columns)
        return survey

    def answer_weights(self) -> dict[str, float]:
        """An answer that was never found out counts for what was decided at the time."""
        found: Counter[str] = Counter()
        weights, unknown = self.history.weights, self.answers.where("")
        weights = np.ones(len(self)) if weights is None else weights
        for column, rows in ((self.answers, ~unknown), (self.history.today, unknown)):
            if column:
                found.update(
                    dict(
                        zip(
                            column.values,
                            np.bincount(column.codes, weights * rows).tolist(),
                            strict=True,
                        )
                    )
                )
        return {label: weight for label, weight in found.items() if weight}

    def _id(self, row: int) -> str:
        return self.ids[row] if self.ids else f"{self.split}-{row + 1}"

    def _case(self, row: int) -> Case:
        layout, fields, history = self.layout, self.fields, self.history
        evidence = {}
        for source, columns in layout.sources:
            payload = {column: fields[column][row] for column in columns}
            if list(payload.values()).count(None) < len(payload):
                records = [SourceRecord(record_id=source, payload=payload)]
                evidence[source] = FixtureSource(records=records)
            elif source not in history.not_run or not history.not_run[source][row]:
                evidence[source] = FixtureSource(available=False)
        case = Case(
            case_id=self._id(row),
            request=layout.request,
            oracle_action=self.answers[row],
            hidden_evidence=evidence,
            domain=layout.domain,
            split=self.split,
            scenario=self.scenarios[row] if self.scenarios else "",
            initial_facts={column: fields[column][row] for column in layout.known},
            stake=1.0 if self.stakes is None else self.stakes.item(row),
            cluster=(self.clusters[row] or None) if self.clusters else None,
            fold=self.folds[row] if self.folds else None,
        )
        # These are checked already.
        if history.today and history.today_paths:
            checks = list(filter(None, history.today_paths[row].split(PATH_SEPARATOR)))
            case.today = {"decision": history.today[row], "checks": checks}
        if history.audited is not None:
            case.audit = history.audited.item(row)
        if history.weights is not None:
            case.weight = history.weights.item(row)
        if history.times is not None:
            case.time = time_text(history.times.item(row), exact=True)
        return case


def read_cases(layout: Layout, split: str, dev: TableCases | None) -> TableCases:
    """The checked cases of a split. `test` is read in the light of `dev`."""
    fold = layout.fold if dev is None else None
    roles = [layout.label, layout.id, layout.scenario, layout.cluster, layout.stake, fold]
    roles += [layout.today, layout.today_checks, layout.audit, layout.weight, layout.time]
    # A category that no source names any more is no fault, but one that the table lacks is a slip.
    spare = sorted(layout.categorical.difference(layout.fields)) if dev is None else []
    required = [*filter(None, roles), *layout.fields, *spare]
    table = read_table(dict(layout.files)[split], required, max_rows=MAX_CASES)
    answers = read_answers(table, layout)
    history = read_history(table, layout, answers)
    not_run = {
        c for source, columns in layout.sources if source in history.not_run for c in columns
    }
    ids = _ids(table, layout.id) if layout.id else None
    return TableCases(
        layout=layout,
        split=split,
        order=_in_order(ids.values) if ids else np.arange(len(table)),
        ids=ids,
        answers=answers,
        fields={
            name: read_field(
                table,
                name,
                name in layout.categorical,
                dev.fields[name] if dev else None,
                name in not_run,
            )
            for name in layout.fields
        },
        scenarios=table.texts(layout.scenario).unified() if layout.scenario else None,
        clusters=_clusters(table, layout.cluster) if layout.cluster else None,
        folds=_folds(table, fold) if fold else None,
        stakes=table.stakes(layout.stake) if layout.stake else None,
        history=history,
        notes=table.notes,
    )


def _ids(table: Table, name: str) -> Column:
    ids = table.filled(name)
    if len(ids.values) < len(table):
        # Until the first repeat, every row has a new code: its own number.
        row = int(np.argmax(ids.codes != np.arange(len(table))))
        raise table.error(
            row,
            f"{name} {quote(ids[row])} is also the id of {table.row_name(int(ids.codes[row]))}. "
            "Give each case its own id; a column that groups cases belongs under cluster.",
        )
    return ids


def _in_order(ids: list[str]) -> NDArray[np.intp]:
    """Shorter ids first, so that 9 comes before 10."""
    return np.array(sorted(range(len(ids)), key=lambda row: (len(ids[row]), ids[row])), np.intp)


def _clusters(table: Table, name: str) -> Column:
    return table.texts(name).mapped(lambda text: "" if is_missing(text) else text)


def _folds(table: Table, name: str) -> Column:
    folds = table.filled(name).unified()
    if not 2 <= len(folds.values) <= MAX_FOLDS:
        raise InputError(
            f"{table.source}: the folds column {quote(name)} has {len(folds.values):,} different "
            f"values, and needs from 2 to {MAX_FOLDS}. Correct it, or write `folds: 5`."
        )
    return folds
