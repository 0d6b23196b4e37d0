"""Re-scores a ledger of millions of decisions without building a column of costs.

The ledger is in long form. Decision `d` belongs to case `case[d]` and is of kind `kind[d]`, a row
in a table of distinct decisions. Prices are worked out once for each kind:

    counts = tally(case, kind, kind_arm, n_arms, n_cases, stake)
    mean_costs = counts.means(checks + model, penalty)            # (n_arms,)

    cost = counts.columns(checks + model, penalty)                # (shared cases, n_arms)
    groups = None if cluster is None else cluster[counts.shared]
    result = paired_bootstrap(cost.column(arm), cost.column(reference), bounds=..., clusters=groups)
    safe_interval(result, 1 - 0.05 / 6)
    cases_needed(result, 1 - 0.05 / 6)

    penalty_sweep(counts.columns(checks + model), counts.columns(None, penalty), clusters=groups)

`columns` costs nothing: the core prices each chunk of cases as it reads it. Its `select(arms)`
keeps some arms, and `to_numpy()` gives the numbers. Bootstrap one arm at a time, because one
column has far fewer distinct rows than several together. The sweep resamples only the arms that
might win, which on many cases is often none.

No result depends on the order of decisions, nor on how cases, kinds or clusters are numbered.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from satisfice import _native
from satisfice.inputs.errors import InputError
from satisfice.stats._arrays import MOST_ROWS, Columns, Floats, require_length
from satisfice.stats._bootstrap import safe_interval
from satisfice.stats._planning import cases_needed

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = ["LEFT_OUT", "Tally", "cases_needed", "safe_interval", "tally"]

#: The arm of a kind that is to be ignored.
LEFT_OUT = 0xFFFFFFFF


@dataclass(frozen=True, slots=True, eq=False)
class Tally:
    #: `(n_cases,)`: whether every arm decided the case.
    shared: NDArray[np.bool_]
    #: `(n_arms,)`: how many cases each arm decided.
    covered: NDArray[np.int64]
    #: For each kind, over the shared cases: its decisions, their sum of `1 / trials`, and their
    #: sum of `stake / trials`.
    count: NDArray[np.int64]
    weight: Floats
    staked: Floats
    n_shared: int
    _panel: _native.Panel
    _has_stakes: bool

    def columns(self, flat: ArrayLike | None, per_stake: ArrayLike | None = None) -> Columns:
        """Each shared case's mean of `flat[kind] + per_stake[kind] * stake`, a column an arm."""
        base, rate = self._tables(flat, per_stake)
        arms = range(len(self.covered))
        return Columns((self.n_shared, len(arms)), [(self._panel, arm, base, rate) for arm in arms])

    def means(self, flat: ArrayLike | None, per_stake: ArrayLike | None = None) -> Floats:
        """The mean of each of those columns, from the totals of kinds alone.

        NaN for an arm that has a NaN in a kind that it used, and for all if no case is shared.
        """
        base, rate = self._tables(flat, per_stake)
        return np.array([self._panel.mean(arm, base, rate) for arm in range(len(self.covered))])

    def _tables(
        self, flat: ArrayLike | None, per_stake: ArrayLike | None
    ) -> tuple[Floats, Floats | None]:
        base = np.zeros(len(self.count)) if flat is None else self._table("flat", flat)
        if per_stake is None:
            return base, None
        rate = self._table("per_stake", per_stake)
        return (base, rate) if self._has_stakes else (base + rate, None)

    def _table(self, name: str, values: ArrayLike) -> Floats:
        table = np.require(values, np.float64, ["C", "A"])
        require_length(name, len(table), "the kinds", len(self.count))
        return table


def tally(
    case: ArrayLike,
    kind: ArrayLike,
    kind_arm: ArrayLike,
    n_arms: int,
    n_cases: int,
    stake: ArrayLike | None = None,
    threads: int | None = None,
) -> Tally:
    """Pairs decisions by case. An arm's several decisions on one case are trials, and averaged."""
    codes = [np.require(values, np.uint32, ["C", "A"]) for values in (case, kind, kind_arm)]
    require_length("kind", len(codes[1]), "case", len(codes[0]))
    if len(codes[0]) > MOST_ROWS:
        raise InputError(f"More than {MOST_ROWS:,} decisions cannot be scored at once.")
    stakes = None if stake is None else np.require(stake, np.float64, ["C", "A"])
    if stakes is not None:
        require_length("stake", len(stakes), "the cases", n_cases)
    shared, covered, count, weight, staked, panel = _native.tally(
        codes, n_arms, n_cases, stakes, threads
    )
    n_shared = int(np.count_nonzero(shared))
    return Tally(shared, covered, count, weight, staked, n_shared, panel, stakes is not None)
