"""Applies prices and penalties to each kind of decision."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from satisfice import stats
from satisfice.ledger.block import Kinds
from satisfice.ledger.columns import Coded
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.outcome import PATH_SEPARATOR, parse_bill

if TYPE_CHECKING:
    from satisfice.providers.prices import PriceTable

Floats = NDArray[np.float64]

_PATHS_AT_ONCE = 8192


@dataclass(frozen=True, slots=True)
class KindCosts:
    """A value for each kind of decision."""

    fetches: Floats
    checks: Floats
    most_repeated: float
    """The most that any decision paid for checks that it had already made."""
    model: Floats
    """The known part of the bill."""
    model_open: Floats
    """The most that the rest can add: 0 if all is known, infinite if nothing bounds it."""
    penalty: Floats
    """At a stake of 1. NaN where the choice or the answer is not known."""
    wrong: NDArray[np.bool_]
    """Known to be wrong."""
    chosen: NDArray[np.int64]
    truth: NDArray[np.int64]
    """Like `chosen`, a place among the labels; -1 where it is not known."""
    dearest_bill: float = 0.0
    """The largest model cost, where `model` holds only each kind's mean."""


def price_kinds(
    kinds: Kinds, cost_model: CostModel, model_prices: PriceTable | None = None
) -> KindCosts:
    """Without `model_prices`, bills keep the prices of their day."""
    paths = split_paths(kinds.path)
    priced = path_prices(paths, cost_model)[kinds.path.codes]
    chosen, truth = (
        kinds.choice.index_in(cost_model.labels),
        kinds.answer.index_in(cost_model.labels),
    )
    known, still_open = model_costs(kinds, model_prices)
    graded = (chosen >= 0) & (truth >= 0)
    penalty = stats.penalties(chosen * graded, truth * graded, cost_model.loss_matrix())
    return KindCosts(
        fetches=np.array([len(path) for path in paths], np.float64)[kinds.path.codes],
        checks=np.where(np.isnan(kinds.check_cost), priced, kinds.check_cost),
        most_repeated=float(
            repeat_prices(paths, cost_model)[kinds.path.codes].max(
                initial=0, where=np.isnan(kinds.check_cost)
            )
        ),
        model=known,
        model_open=still_open,
        penalty=np.where(graded, penalty, np.nan),
        wrong=graded & (chosen != truth),
        chosen=chosen,
        truth=truth,
    )


def split_paths(column: Coded) -> list[list[str]]:
    """The sources of each of a column's distinct paths."""
    return [path.split(PATH_SEPARATOR) if path else [] for path in column.values]


def model_costs(kinds: Kinds, prices: PriceTable | None) -> tuple[Floats, Floats]:
    """The known and the open part of each bill. A log's stated costs have no bill, and stay."""
    if prices is None:
        return kinds.model_cost, kinds.model_open
    bills = [prices.price_bill(parse_bill(bill)) for bill in kinds.bill.values]
    known, still_open = np.array(bills, np.float64).reshape(-1, 2)[kinds.bill.codes].T
    stated = kinds.bill.where("[]")
    return np.where(stated, kinds.model_cost, known), np.where(stated, kinds.model_open, still_open)


def path_prices(paths: list[list[str]], cost_model: CostModel) -> Floats:
    """`CostModel.price_of` for many paths at once."""
    column = {source: index for index, source in enumerate(cost_model.prices)}
    group = {name: index for index, name in enumerate(cost_model.fees)}
    groups = [group[cost_model.group_of[s]] if s in cost_model.group_of else -1 for s in column]
    costs = np.zeros(len(paths))
    for start in range(0, len(paths) if column else 0, _PATHS_AT_ONCE):
        some = paths[start : start + _PATHS_AT_ONCE]
        fetched = np.zeros((len(some), len(column)), np.bool_)
        for row, path in enumerate(some):
            # A log that states its costs may name sources which have no price.
            fetched[row, [column[source] for source in path if source in column]] = True
        costs[start : start + len(some)] = stats.check_costs(
            fetched, [*cost_model.prices.values()], groups, [*cost_model.fees.values()]
        )
    return costs + repeat_prices(paths, cost_model)


def repeat_prices(paths: list[list[str]], cost_model: CostModel) -> Floats:
    """What each path paid for checks that it had already made. A group's fee is not among it."""
    costs = np.zeros(len(paths))
    for row, path in enumerate(paths):
        if len(set(path)) < len(path):
            counts = Counter(path).items()
            costs[row] = sum((n - 1) * cost_model.prices.get(source, 0) for source, n in counts)
    return costs
