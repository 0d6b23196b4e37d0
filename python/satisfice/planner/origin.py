"""Enough about the cases that a plan was fitted on to know them again, and not to read them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from satisfice.domains.cases.case import Case, case_facts
from satisfice.inputs.validation import Checked
from satisfice.ledger.outcome import digest
from satisfice.planner.examples import Examples

MARKS = 200
MOST_COMPARED = 20_000


@dataclass(slots=True)
class FittedOn(Checked):
    data_hash: str = ""
    cases: int = 0
    marks: tuple[int, ...] = ()
    """Short hashes of a few cases, which outlast a new order, added rows or another format."""
    with_ids: bool = False
    """Where many cases look alike, only the same id makes two the same."""

    def includes(self, data_hash: str, cases: Iterable[Case]) -> bool:
        """Whether many of these cases were fitted on, or many that were are among them."""
        if data_hash == self.data_hash:
            return True
        met = [_mark(case, self.with_ids) for case in islice(cases, MOST_COMPARED)]
        if_all_were = len(self.marks) * min(len(met) / max(self.cases, 1), 1)
        share = 0.5 if self.with_ids else 0.2
        return len(set(self.marks).intersection(met)) >= max(share * if_all_were, 3)


def fitted_on(data_hash: str, cases: Sequence[Case], examples: Examples) -> FittedOn:
    sample = np.nan_to_num(examples.values[:, :MOST_COMPARED], nan=np.inf)
    with_ids = not len(sample) or np.unique(sample, axis=1).shape[1] < 0.98 * sample.shape[1]
    positions = np.unique(np.linspace(0, len(cases) - 1, MARKS, dtype=np.intp)).tolist()
    marks = sorted({_mark(cases[position], with_ids) for position in positions})
    return FittedOn(data_hash, len(cases), tuple(marks), with_ids)


def _mark(case: Case, with_id: bool) -> int:
    return digest(f"{case_facts(case).fingerprint}/{case.case_id if with_id else ''}") % 2**32
