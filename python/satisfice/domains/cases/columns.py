"""Past cases by column: what a table already holds, and what other cases are read into."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from satisfice.domains.cases.case import Case
from satisfice.domains.cases.cells import STAKE, cells_of, known_cells
from satisfice.domains.domain import Domain, was_not_run
from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.tables.dates import read_time
from satisfice.ledger.outcome import PATH_SEPARATOR
from satisfice.providers.redaction import describe_error

MAX_NAMES = 2000
"""Fields first met after this many are not read, as in a payload that is keyed by ids."""


@dataclass(frozen=True, slots=True)
class CaseColumns:
    ids: list[str]
    answers: list[str]
    clusters: list[str | None]
    folds: list[str | None]
    stakes: NDArray[np.float64]
    cells: dict[tuple[str | None, str], list[Any] | NDArray[np.float64]]
    """By source (None for what is known from the start) and field. None and NaN are missing."""
    weights: NDArray[np.float64]
    audited: NDArray[np.bool_]
    today: list[str]
    """Empty, as are `today_paths`, where the cases do not say what was decided at the time."""
    today_paths: list[str]
    times: NDArray[np.float64] | None
    not_run: dict[str, NDArray[np.bool_]]
    """For each source that was not always run, the cases on which it was not."""
    scenarios: Sequence[str] = ()
    """Only to report by. Nothing learns from them."""


@runtime_checkable
class Columnar(Protocol):
    def columns(self, positions: NDArray[np.intp]) -> CaseColumns: ...


def read_columns(domain: Domain, cases: Sequence[Case], positions: NDArray[np.intp]) -> CaseColumns:
    if isinstance(cases, Columnar):
        return cases.columns(positions)
    return columns_of_cases(domain, [cases[position] for position in positions.tolist()])


def columns_of_cases(domain: Domain, cases: Sequence[Case]) -> CaseColumns:
    count, today = len(cases), [case.today for case in cases if case.today]
    columns = CaseColumns(
        [], [], [], [], np.empty(count), {},
        weights=np.array([case.weight for case in cases], np.float64),
        audited=np.array([case.audit for case in cases], np.bool_),
        today=[then["decision"] for then in today],
        today_paths=[PATH_SEPARATOR.join(then["checks"]) for then in today],
        times=None if cases[0].time is None else np.array([read_time(c.time) for c in cases]),
        not_run={},
        scenarios=[case.scenario or "" for case in cases],
    )  # fmt: skip
    for row, case in enumerate(cases):
        columns.ids.append(case.case_id)
        columns.answers.append(case.oracle_action)
        columns.clusters.append(case.cluster)
        columns.folds.append(case.fold)
        columns.stakes[row] = case.stake
        served = payloads(domain, case)
        for lacking in domain.source_ids if case.today or domain.empty else ():
            if lacking not in served and was_not_run(domain, case, lacking):
                if lacking not in columns.not_run:
                    columns.not_run[lacking] = np.zeros(count, np.bool_)
                columns.not_run[lacking][row] = True
        parts = [(source, cells_of(found)) for source, found in served.items()]
        for source, cells in [(None, known_cells(case.initial_facts, case.stake)), *parts]:
            for name, cell in cells.items():
                if (key := (source, name)) not in columns.cells:
                    if len(columns.cells) >= MAX_NAMES or not isinstance(name, str):
                        continue
                    columns.cells[key] = [None] * count
                columns.cells[key][row] = cell
    columns.cells.pop((None, STAKE), None)
    return columns


def payloads(domain: Domain, case: Case) -> dict[str, list[dict[str, Any]]]:
    """What each source would serve, where it would serve anything."""
    try:
        served = {source: domain.admissible(case, source)[0] for source in domain.source_ids}
    except Exception as error:
        raise InputError(
            f"case {quote(case.case_id)}: the domain's admissible method failed "
            f"({describe_error(error)}). Correct it, or the case."
        ) from None
    return {source: [r.payload for r in records] for source, records in served.items() if records}
