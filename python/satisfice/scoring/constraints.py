"""How each arm stands to the constraints. Open cases make a share a range, and its top counts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.block import Kinds
from satisfice.ledger.constraints import LABEL_SHARE, ROUNDING, SOURCE_SHARE, Constraint
from satisfice.ledger.cost_model import CostModel
from satisfice.scoring.bounds import UNKNOWN
from satisfice.scoring.pricing import KindCosts, split_paths

Means = Callable[[NDArray[np.bool_]], list[float]]
"""Each arm's weighted share of decisions of the flagged kinds."""


class Share(NamedTuple):
    """The least and the most that an arm's share can be; None if no case deserves the label."""

    constraint: Constraint
    least: float | None
    most: float | None

    @property
    def is_broken(self) -> bool:
        return (self.most or 0) > self.constraint.limit + ROUNDING

    def row(self) -> dict[str, Any]:
        return self.constraint._asdict() | {
            "share": self.most if self.least == self.most else None,
            "share_range": None if self.most is None else [self.least, self.most],
            "broken": self.is_broken,
        }


def shares_of(
    constraint: Constraint, kinds: Kinds, costs: KindCosts, cost_model: CostModel, means: Means
) -> list[Share]:
    """One for each arm."""
    undecided = costs.chosen == UNKNOWN
    if constraint.kind == SOURCE_SHARE:
        paths = split_paths(kinds.path)
        bought = np.array([constraint.name in path for path in paths], np.bool_)[kinds.path.codes]
        # A log may say what its checks cost, and not which they were.
        unnamed = (costs.fetches == 0) & (costs.checks > 0)
        ends = zip(means(bought), means(bought | undecided | unnamed), strict=True)
        return [Share(constraint, *_known(*own)) for own in ends]
    label = cost_model.labels.index(constraint.name)
    given = costs.chosen == label
    if constraint.kind == LABEL_SHARE:
        ends = zip(means(given), means(given | undecided), strict=True)
        return [Share(constraint, *_known(*own)) for own in ends]
    deserves = costs.truth == label
    may = deserves | (costs.truth == UNKNOWN) & (constraint.name in cost_model.possible_answers())
    least = map(_rate, means(deserves & ~given & ~undecided), means(may & (given | undecided)))
    most = map(_rate, means(may & ~given), means(deserves & given))
    return [Share(constraint, *_known(*own)) for own in zip(least, most, strict=True)]


def _rate(missed: float, caught: float) -> float:
    return missed / (missed + caught) if missed + caught else np.nan


def _known(least: float, most: float) -> tuple[float | None, float | None]:
    if np.isnan(least) and np.isnan(most):
        return None, None
    return float(np.nan_to_num(least)), float(np.nan_to_num(most))
