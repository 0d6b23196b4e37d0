"""Finds a column that gives the answer away, such as a note that was made after the decision."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

MIN_MISTAKES = 3
"""With fewer mistakes to avoid, any column may avoid them all by luck."""
MOST_LEFT = 0.05
"""A column leaks if it leaves no more than this share of the mistakes of a blind guess."""


def tells_the_answer(values: NDArray[Any], labels: NDArray[Any], *, ordered: bool) -> bool:
    """Whether the values alone tell nearly every row's label from the *other* rows."""
    label_counts = np.bincount(labels)
    blind = len(labels) - int(label_counts.max())
    if blind < MIN_MISTAKES:
        return False
    groups = np.unique(values, return_inverse=True)[1]
    n_labels = len(label_counts)
    pairs, counts = np.unique(groups.astype(np.int64) * n_labels + labels, return_counts=True)
    group, label = np.divmod(pairs, n_labels)
    by_count = np.lexsort((-counts, group))
    commonest = by_count[np.flatnonzero(np.diff(group[by_count], prepend=-1))]
    top, top_label = counts[commonest], label[commonest]
    mistakes = len(labels) - int(top.sum())
    # A value that one row holds proves nothing by itself: its neighbour or the blind guess decides.
    alone = top == 1
    if not ordered:
        mistakes += int((alone & (top_label != label_counts.argmax())).sum())
    else:
        changes = (alone[1:] | alone[:-1]) & (top_label[1:] != top_label[:-1])
        mistakes += max(int(changes.sum()) - (n_labels - 1), 0)
    return mistakes <= MOST_LEFT * blind
