"""Re-scores a ledger of millions of decisions without building a column of costs.

The ledger is in long form. Decision `d` belongs to case `case[d]` and is of kind `kind[d]`, a row
in a table of distinct decisions. Prices are worked out once for each kind:

    counts = tally(case, kind, kind_arm, n_arms, n_cases, stake)
    mean_costs = counts.means(checks + model, penalty)            # (n_arms,)

    cost = counts.columns(checks + model, penalty)                # (shared cases, n_arms)
    groups = None if cluster is None else cluster[counts.shared]
    compare(Differences.known(cost.column(arm).minus(cost.column(reference)), reach, groups))
    penalty_sweep(counts.columns(checks + model), counts.columns(None, penalty), clusters=groups)

`columns` costs nothing: the core prices each chunk of cases as it reads it. Its `select(arms)`
keeps some arms, and `to_numpy()` gives the numbers. Bootstrap one arm at a time, because one
column has far fewer distinct rows than several together. The sweep resamples only the arms that
might win, which on many cases is often none.

No result depends on the order of decisions, nor on how cases, kinds or clusters are numbered.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from satisfice import _native
from satisfice.inputs.errors import InputError
from satisfice.stats._arrays import MOST_ROWS, ArrayColumns, Floats, require_length

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, NDArray


#: Up to this many kinds, pairs of them are worth merging.
_FEW_KINDS = 1 << 16
#: The arm of a kind that is to be ignored.
LEFT_OUT = 0xFFFFFFFF


@dataclass(frozen=True, slots=True, eq=False)
class Tally:
    """The cases that all arms decided, and how often each kind of decision occurs on them."""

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
    _pairs: dict[tuple[int, int], Any] = field(default_factory=dict)

    def columns(
        self,
        flat: ArrayLike | None,
        per_stake: ArrayLike | None = None,
        added: Sequence[Floats] | None = None,
    ) -> ArrayColumns:
        """Each shared case's mean of `flat[kind] + per_stake[kind] * stake`, a column an arm.

        `added` gives each arm a further amount for each shared case.
        """
        base, rate = self._tables(flat, per_stake)
        parts: list[_native.Column] = [
            (self._panel, arm, base, rate, added[arm]) if added else (self._panel, arm, base, rate)
            for arm in range(len(self.covered))
        ]
        return ArrayColumns((self.n_shared, len(parts)), parts)

    def means(self, flat: ArrayLike | None, per_stake: ArrayLike | None = None) -> Floats:
        """The mean of each of those columns, from the totals of kinds alone.

        NaN for an arm that has a NaN in a kind that it used, and for all if no case is shared.
        """
        base, rate = self._tables(flat, per_stake)
        return np.array([self._panel.mean(arm, base, rate) for arm in range(len(self.covered))])

    def pairs(self, arm: int, other: int) -> tuple[NDArray[np.uint32], NDArray[np.uint32]] | None:
        """The distinct pairs of two arms' kinds as `(n, 2)`, and the cases of each.

        None where a case has several trials, or where kinds are too many for it to pay.
        """
        kinds = len(self.count)
        if self.count.sum() > self.n_shared * len(self.covered) or kinds > _FEW_KINDS:
            return None
        if (arm, other) not in self._pairs:
            numbers = np.arange(kinds, dtype=np.float64)
            self._pairs[arm, other] = _native.distinct(
                (self._panel, arm, numbers * kinds, None), (self._panel, other, -numbers, None)
            )
        codes, counts = self._pairs[arm, other]
        return np.stack(np.divmod(codes.astype(np.int64), kinds), axis=1).astype(np.uint32), counts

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


@dataclass(frozen=True, slots=True, eq=False)
class SeparateTallies:
    """As a `Tally`, with each arm on all of its own cases. `shared` marks those of any arm."""

    arms: list[Tally]
    shared: NDArray[np.bool_]
    covered: NDArray[np.int64]
    count: NDArray[np.int64]
    weight: Floats
    staked: Floats
    n_shared: int

    @classmethod
    def of(
        cls,
        case: ArrayLike,
        kind: ArrayLike,
        kind_arm: NDArray[np.uint32],
        n_arms: int,
        n_cases: int,
        stake: ArrayLike | None = None,
    ) -> SeparateTallies:
        own = (np.where(kind_arm == arm, 0, LEFT_OUT) for arm in range(n_arms))
        arms = [tally(case, kind, kinds, 1, n_cases, stake) for kinds in own]
        shared, covered = np.any([a.shared for a in arms], 0), [a.n_shared for a in arms]
        totals = (
            np.sum([getattr(a, key) for a in arms], 0) for key in ("count", "weight", "staked")
        )
        count, weight, staked = totals
        return cls(arms, shared, np.array(covered), count, weight, staked, int(shared.sum()))

    def means(self, flat: ArrayLike | None, per_stake: ArrayLike | None = None) -> Floats:
        return np.concatenate([arm.means(flat, per_stake) for arm in self.arms])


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
