"""What each decision cost: its checks, its model calls and its mistake."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from satisfice import _native
from satisfice.inputs.errors import InputError
from satisfice.stats._arrays import (
    Floats,
    as_amounts,
    as_floats,
    as_indices,
    require,
    require_length,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def check_costs(
    fetched: ArrayLike,
    prices: ArrayLike,
    groups: ArrayLike | None = None,
    fees: ArrayLike | None = None,
) -> Floats:
    """What each row paid for checks: its sources' prices, and each touched group's fee once.

    Args:
        fetched: `(n, sources)` of true and false: whether the row bought the source.
        prices: Each source's price.
        groups: Each source's index into `fees`, or -1 if it belongs to no group.
        fees: Each group's fee.

    Example:
        >>> check_costs([[1, 1, 0], [0, 0, 1]], [1.0, 2.0, 4.0], groups=[0, 0, -1], fees=[0.5])
        array([3.5, 4. ])
    """
    if not (type(fetched) is np.ndarray and fetched.dtype == np.bool_ and fetched.ndim == 2):
        flags = as_floats("fetched", fetched, 2)
        require("fetched", flags, (flags == 0) | (flags == 1), "true or false")
        fetched = flags == 1
    rows, sources = fetched.shape
    prices = as_amounts("prices", prices, 1)
    require_length("prices", len(prices), "the columns of fetched", sources)
    fees = as_amounts("fees", [] if fees is None else fees, 1)
    if groups is None and len(fees):
        raise InputError("fees needs groups, to say which sources each fee covers.")
    groups = as_indices("groups", [-1] * sources if groups is None else groups, -1, len(fees))
    require_length("groups", len(groups), "the columns of fetched", sources)
    return _native.check_costs(
        rows, fetched.ravel().view(np.uint8), prices.tolist(), groups.tolist(), fees.tolist()
    )


def penalties(
    chosen: ArrayLike, truth: ArrayLike, loss: ArrayLike, stake: ArrayLike | None = None
) -> Floats:
    """What each row paid for its mistake: `loss[chosen, truth]`, times its stake.

    Args:
        chosen: Each row's label, as an index into `loss`.
        truth: Each row's right answer, likewise.
        loss: A square table of penalties, with a row for each choice and a column for each answer.
        stake: Each row's multiplier; by default 1.

    Example:
        >>> penalties([0, 1, 1], [1, 1, 0], [[0, 20], [5, 0]], stake=[1, 1, 3])
        array([20.,  0., 15.])
    """
    loss = as_amounts("loss", loss, 2)
    if loss.shape[0] != loss.shape[1]:
        raise InputError(f"loss has shape {loss.shape}, but needs a row and a column a label.")
    chosen = as_indices("chosen", chosen, 0, len(loss))
    truth = as_indices("truth", truth, 0, len(loss))
    require_length("truth", len(truth), "chosen", len(chosen))
    if stake is not None:
        stake = as_amounts("stake", stake, 1)
        require_length("stake", len(stake), "chosen", len(chosen))
    return _native.penalties(chosen, truth, loss.ravel(), stake)


def total_costs(checks: ArrayLike, model_costs: ArrayLike, penalties: ArrayLike) -> Floats:
    """Each row's checks, model calls and penalty together. An unknown (NaN) part stays unknown.

    Args:
        checks: What each row paid for checks.
        model_costs: What it paid for model calls.
        penalties: What it paid for its mistake.

    Example:
        >>> total_costs([3.5, 4.0], [0.25, float("nan")], [20, 0])
        array([23.75,   nan])
    """
    named = {"checks": checks, "model_costs": model_costs, "penalties": penalties}
    parts = [as_amounts(name, values, 1, unknown=True) for name, values in named.items()]
    for name, part in zip(named, parts, strict=True):
        require_length(name, len(part), "checks", len(parts[0]))
    return _native.total_costs(parts)
