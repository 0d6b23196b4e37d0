"""The columns of a table that say what was bought, decided and audited at the time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from satisfice.domains.observation import NOT_RUN
from satisfice.domains.tables.spec import Layout
from satisfice.inputs.errors import InputError, not_one_of
from satisfice.inputs.tables.dates import read_times
from satisfice.inputs.tables.spelling import Vocabulary, is_missing
from satisfice.inputs.tables.table import Column, Table
from satisfice.ledger.decision_logs.prices import read_path
from satisfice.ledger.outcome import PATH_SEPARATOR

Flags = NDArray[np.bool_]
_NEW_LABEL = "A new label needs a line under loss."


@dataclass(frozen=True, slots=True)
class History:
    """Each column has an entry for each row, and is None where the domain file names none."""

    today: Column | None
    today_paths: Column | None
    audited: Flags | None
    weights: NDArray[np.float64] | None
    times: NDArray[np.float64] | None
    not_run: dict[str, Flags]
    unexplained: dict[str, Flags]
    """The empty cells of each source for which nothing says what they mean."""


def read_answers(table: Table, layout: Layout) -> Column:
    """With `today`, an answer that was never found out is empty."""
    column = table.texts(layout.label)
    if layout.today:
        find = Vocabulary(layout.labels).find
        column = column.mapped(lambda text: "" if is_missing(text) and not find(text) else text)
    elif "" in column.values:
        raise table.error(
            column.row_of(""),
            f"{layout.label} is empty. Fill it in; or, if it was never found out, name the column "
            "of what was decided at the time: `today: COLUMN`.",
        )
    return table.one_of(column, layout.labels, "label", _NEW_LABEL, allow_empty=bool(layout.today))


def read_history(table: Table, layout: Layout, answers: Column) -> History:
    empty = {
        source: np.logical_and.reduce([table.empty_cells(name) for name in columns])
        for source, columns in layout.sources
    }
    today = paths = audited = None
    if layout.today:
        today = table.one_of(table.filled(layout.today), layout.labels, layout.today, _NEW_LABEL)
        paths = _listed(table, layout) if layout.today_checks else _filled(empty)
    if layout.audit:
        audited = table.flags(layout.audit)
        if (unanswered := audited & answers.where("")).any():
            problem = f"it is audited, but {layout.label} is empty. Fill it in, or unmark the row."
            raise table.error(int(unanswered.argmax()), problem)
    if answers.values == [""]:
        raise InputError(
            f"{table.source}: {layout.label} is empty in every row. Fill in those known."
        )
    meanings = dict(layout.empty)
    not_run = {
        source: flags if paths is None else flags & ~_bought(paths, source)
        for source, flags in empty.items()
        if meanings.get(source) == NOT_RUN
    }
    return History(
        today,
        paths,
        audited,
        table.weights(layout.weight) if layout.weight else None,
        read_times(table, layout.time) if layout.time else None,
        {source: flags for source, flags in not_run.items() if flags.any()},
        {
            source: flags
            for source, flags in empty.items()
            if source not in meanings and flags.any()
        },
    )


def _bought(paths: Column, source: str) -> Flags:
    return np.array([source in path.split(PATH_SEPARATOR) for path in paths.values])[paths.codes]


def _listed(table: Table, layout: Layout) -> Column:
    name, sources = layout.today_checks or "", [source for source, _ in layout.sources]
    known = Vocabulary(sources)
    paths = table.texts(name).mapped(lambda cell: read_path(cell, known))
    for path in filter(None, paths.values):
        listed = path.split(PATH_SEPARATOR)
        for source in listed:
            if source not in sources:
                problem = f"under {name}, {not_one_of('check', source, sources)}"
                raise table.error(paths.row_of(path), f'{problem} Join several with "|".')
        if len(set(listed)) < len(listed):
            raise table.error(paths.row_of(path), f"{name} lists a check twice. List it once.")
    return paths


def _filled(empty: dict[str, Flags]) -> Column:
    """The sources that hold something, as a path for each row."""
    packed = np.packbits(~np.stack(list(empty.values()), axis=1), axis=1)
    rows = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
    _, first, codes = np.unique(rows, return_index=True, return_inverse=True)
    paths = [
        PATH_SEPARATOR.join(s for s, flags in empty.items() if not flags[row]) for row in first
    ]
    return Column(paths, codes.astype(np.uint32))
