"""Finds columns that give the answer away, such as a note that was made after the decision."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from satisfice.inputs.tables.spelling import is_missing
from satisfice.inputs.tables.table import Column
from satisfice.stats._leaks import tells_the_answer


def gives_away(column: Column, numbers: NDArray[np.float64] | None, labels: Column) -> bool:
    if numbers is not None:
        return tells_the_answer(numbers, labels.codes, ordered=True)
    groups = column.mapped(lambda text: "" if is_missing(text) else text).unified().codes
    return tells_the_answer(groups, labels.codes, ordered=False)
