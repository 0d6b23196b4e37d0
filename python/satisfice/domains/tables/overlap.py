"""Signs that something in a table counts twice, which flatters the results."""

from __future__ import annotations

import numpy as np

from satisfice.domains.tables.cases import TableCases
from satisfice.domains.tables.spec import Layout
from satisfice.inputs.errors import quote
from satisfice.inputs.tables.spelling import name_key
from satisfice.inputs.tables.table import Column

_ROWS_COMPARED = 100_000
_MANY_VALUES = 20


def repeated_rows(cases: TableCases) -> list[str]:
    """Far more equal rows than chance gives, as when a table was pasted twice or badly joined."""
    columns = [cases.answers.codes, *(field.cells for field in cases.fields.values())]
    if cases.stakes is not None:
        columns.append(cases.stakes)
    rows = min(len(cases), _ROWS_COMPARED)
    key, pairs_by_chance, most_values = np.zeros(rows, np.intp), rows * (rows - 1) / 2, 0
    for column in columns:
        _, codes, counts = np.unique(column[:rows], return_inverse=True, return_counts=True)
        key = np.unique(key * len(counts) + codes, return_inverse=True)[1]
        if key.max() + 1 == rows:
            return []
        pairs_by_chance *= float(((counts / rows) ** 2).sum())
        most_values = max(most_values, len(counts))
    repeats = rows - int(key.max()) - 1
    if most_values < _MANY_VALUES or repeats < max(rows / 20, 20 * pairs_by_chance):
        return []
    return [
        f"{repeats / rows:.0%} of the rows repeat another in every column that is used, so results "
        "may look too good. Delete repeats of one case, or name a cluster column that joins them."
    ]


def known_and_sold(layout: Layout) -> list[str]:
    known = set(map(name_key, layout.known))
    return [
        f"The source {quote(source)} holds only what is known from the start, so skipping it may "
        "look too good. Take it out of sources."
        for source, columns in layout.sources
        if known.issuperset(map(name_key, columns))
    ]


def shared_by_splits(dev: TableCases, test: TableCases) -> list[str]:
    notes = []
    for what, ours, theirs in (
        ("ids", dev.ids, test.ids),
        ("clusters", dev.clusters, test.clusters),
    ):
        if ours and theirs and (shared := set(ours.values).intersection(theirs.values) - {""}):
            notes.append(
                f"dev and test share {len(shared):,} {what}, such as {quote(min(shared))}. "
                "Results on test may look better than they would on new cases."
            )
    return notes


def out_of_order(dev: TableCases, test: TableCases) -> list[str]:
    ours, theirs = dev.history.times, test.history.times
    if ours is None or theirs is None or not (early := int((theirs < ours.max()).sum())):
        return []
    return [
        f"{early:,} cases of test are earlier than the latest of dev, which they are decided by a "
        "fit on. Results on test may look better than they would on new cases."
    ]


def clusters_across_folds(clusters: Column, folds: Column) -> list[str]:
    a_fold = np.empty(len(clusters.values), np.uint32)
    a_fold[clusters.codes] = folds.codes
    codes = np.unique(clusters.codes[a_fold[clusters.codes] != folds.codes])
    if split := {clusters.values[code] for code in codes.tolist()} - {""}:
        return [
            f"The folds column splits {len(split):,} of the clusters, such as {quote(min(split))}, "
            "so results on dev may look too good. With `folds: 5`, clusters are kept whole."
        ]
    return []
