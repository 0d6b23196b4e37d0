"""The least and the most that each kind of decision could have cost, given what is known."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.cost_model import CostModel
from satisfice.scoring.pricing import Floats, KindCosts

UNKNOWN = -1
"""A choice or an answer that is not known. It picks a table's last row or column."""


@dataclass(frozen=True)
class KindBounds:
    """A decision costs what it spent, plus `loss[chosen, truth]`."""

    least_spend: Floats
    most_spend: Floats
    chosen: NDArray[np.int64]
    truth: NDArray[np.int64]
    loss: Floats
    answers: list[int]
    """What an unknown answer could be."""
    staked: bool
    """Whether a case's stake multiplies the loss."""
    residuals: list[Floats] | None = None
    """For each arm, what each case spent above its kind, where a kind has only the mean."""

    @cached_property
    def is_graded(self) -> bool:
        """Whether every choice and every answer is known."""
        return bool(min(self.chosen.min(initial=0), self.truth.min(initial=0)) >= 0)

    @cached_property
    def penalties(self) -> tuple[Floats, Floats]:
        """The least and the most, whatever the unknown answers are."""
        return self._looked_up(self.truth)

    def penalties_if(self, answer: int) -> tuple[Floats, Floats]:
        """The least and the most, if every unknown answer is this one."""
        return self._looked_up(np.where(self.truth == UNKNOWN, answer, self.truth))

    def _looked_up(self, truth: NDArray[np.int64]) -> tuple[Floats, Floats]:
        if self.is_graded:
            known = self.loss[self.chosen, truth]
            return known, known
        least, most = self._tables
        return least[self.chosen, truth], most[self.chosen, truth]

    @cached_property
    def _tables(self) -> list[Floats]:
        tables = []
        for extreme in (np.min, np.max):
            rows = np.vstack([self.loss, extreme(self.loss, axis=0)])
            tables.append(np.column_stack([rows, extreme(rows[:, self.answers], axis=1)]))
        return tables


def most_spent(costs: KindCosts, cost_model: CostModel) -> tuple[Floats, Floats]:
    """The most for checks, and for the model where anything bounds that.

    A decision that is open may have gone on to buy every check, to repeat as many as any decision
    did, and to run up the dearest bill.
    """
    checks, model = costs.checks, costs.model
    if costs.model_open.any():
        model = model + np.nan_to_num(costs.model_open, posinf=0)
    if (undecided := costs.chosen == UNKNOWN).any():
        dearest = cost_model.price_of_all() + costs.most_repeated
        checks = np.where(undecided, np.maximum(checks, dearest), checks)
        model = model + undecided * max(model.max(), costs.dearest_bill)
    return checks, model


def cost_bounds(
    costs: KindCosts, cost_model: CostModel, residuals: list[Floats] | None = None
) -> KindBounds:
    checks, model = most_spent(costs, cost_model)
    least = costs.checks + costs.model
    most = least if checks is costs.checks and model is costs.model else checks + model
    loss = np.array(cost_model.loss_matrix(), np.float64)
    return KindBounds(
        least, most, costs.chosen, costs.truth, loss, _answers(cost_model), True, residuals
    )


def error_bounds(costs: KindCosts, cost_model: CostModel) -> KindBounds:
    """Each mistake counts as 1, and nothing else counts."""
    nothing, loss = np.zeros(len(costs.chosen)), 1 - np.eye(len(cost_model.labels))
    return KindBounds(
        nothing, nothing, costs.chosen, costs.truth, loss, _answers(cost_model), False
    )


def _answers(cost_model: CostModel) -> list[int]:
    possible = set(cost_model.possible_answers())
    return [at for at, label in enumerate(cost_model.labels) if label in possible]
