"""Signs that rows are decided by a fit that has as good as seen them."""

from __future__ import annotations

import numpy as np

from satisfice.domains.tables.cases import TableCases
from satisfice.inputs.errors import quote
from satisfice.inputs.tables.table import Column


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
