"""Past cases by column: what a table already holds, and what other cases are read into."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from satisfice.evidence.cases import Case
from satisfice.evidence.domain import Domain
from satisfice.evidence.learning.features import STAKE, cells_of, known_cells
from satisfice.inputs.errors import InputError, quote
from satisfice.providers.redaction import describe_error

MAX_NAMES = 2000
"""Fields first met after this many are not read, as in a payload that is keyed by ids."""


@dataclass(frozen=True, slots=True)
class Columns:
    ids: list[str]
    answers: list[str]
    clusters: list[str | None]
    folds: list[str | None]
    stakes: NDArray[np.float64]
    cells: dict[tuple[str | None, str], list[Any] | NDArray[np.float64]]
    """By source (None for what is known from the start) and field. None and NaN are missing."""


@runtime_checkable
class Columnar(Protocol):
    def columns(self, positions: NDArray[np.intp]) -> Columns: ...


def read_columns(domain: Domain, cases: Sequence[Case], positions: NDArray[np.intp]) -> Columns:
    if isinstance(cases, Columnar):
        return cases.columns(positions)
    count = len(positions)
    columns = Columns([], [], [], [], np.empty(count), {})
    for row, position in enumerate(positions.tolist()):
        case = cases[position]
        columns.ids.append(case.case_id)
        columns.answers.append(case.oracle_action)
        columns.clusters.append(case.cluster)
        columns.folds.append(case.fold)
        columns.stakes[row] = case.stake
        parts = [(source, cells_of(found)) for source, found in payloads(domain, case).items()]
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
