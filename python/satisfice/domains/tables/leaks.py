"""Finds columns that give the answer away, such as a note that was made after the decision."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from satisfice.inputs.tables.spelling import is_missing
from satisfice.inputs.tables.table import Column

MIN_MISTAKES = 3
"""With fewer mistakes to avoid, any column may avoid them all by luck."""
MOST_LEFT = 0.05
"""A column leaks if it leaves no more than this share of the mistakes of a blind guess."""


def gives_away(column: Column, numbers: NDArray[np.float64] | None, labels: Column) -> bool:
    """Whether the column alone tells nearly every row's label from the *other* rows."""
    blind = len(labels.codes) - int(labels.counts().max())
    if blind < MIN_MISTAKES:
        return False
    if numbers is None:
        groups = column.mapped(lambda text: "" if is_missing(text) else text).unified().codes
    else:
        groups = np.unique(numbers, return_inverse=True)[1].astype(np.uint32)
    n_labels = len(labels.values)
    pairs, counts = np.unique(groups.astype(np.int64) * n_labels + labels.codes, return_counts=True)
    group, label = np.divmod(pairs, n_labels)
    by_count = np.lexsort((-counts, group))
    commonest = by_count[np.flatnonzero(np.diff(group[by_count], prepend=-1))]
    top, top_label = counts[commonest], label[commonest]
    mistakes = len(labels.codes) - int(top.sum())
    # A value that one row holds proves nothing by itself: its neighbour or the blind guess decides.
    alone = top == 1
    if numbers is None:
        mistakes += int((alone & (top_label != labels.counts().argmax())).sum())
    else:
        changes = (alone[1:] | alone[:-1]) & (top_label[1:] != top_label[:-1])
        mistakes += max(int(changes.sum()) - (n_labels - 1), 0)
    return mistakes <= MOST_LEFT * blind
