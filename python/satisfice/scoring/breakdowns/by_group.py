"""How each scenario's cases fare under a strategy, beside the reference."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from satisfice.scoring.bounds import UNKNOWN
from satisfice.scoring.pairs import Pair
from satisfice.scoring.pricing import Floats
from satisfice.scoring.scores import Scores
from satisfice.stats._association import chance_of
from satisfice.stats._tally import SeparateTallies

MOST_GROUPS = 1000
"""Of more, the largest are looked at."""
_MOST_LABELS = 20
_FEWEST_CASES = 10
_SURPRISING = 0.05
_SLIGHT = 0.05
"""A smaller rise in cost, or shift in a share, is not worth a reader's first look."""


@dataclass(frozen=True, slots=True)
class Rise:
    """A group that costs more than under the reference, even with its open cases at their best."""

    group: int
    is_beyond_chance: bool


@dataclass(frozen=True, slots=True)
class Shift:
    """A group in which a label's share moves much further than it does in the others."""

    group: int
    label: int | None
    """None for the share of wrong decisions."""
    ours: float
    theirs: float
    elsewhere: float
    """How far it moves in the other groups."""


class Groups:
    """Every array has an entry for each of `names`, which go from the largest group down."""

    def __init__(self, scores: Scores, base: int) -> None:
        self.scores, self.base = scores, base
        scenario, own = scores.block.kinds.scenario, self._kinds(base)
        sizes = np.bincount(scenario.codes[own], scores.tally.weight[own], len(scenario.values))
        cases = np.rint(sizes).tolist()
        codes = sorted(
            np.flatnonzero(sizes).tolist(), key=lambda c: (-cases[c], scenario.values[c])
        )
        self.total = len(codes)
        self.names = [scenario.values[code] for code in codes[:MOST_GROUPS]]
        place = np.full(len(sizes), len(self.names))
        place[codes[:MOST_GROUPS]] = np.arange(len(self.names))
        self._group_of = place[scenario.codes]
        self._differences: dict[int, tuple[Floats, Floats, Floats]] = {}

    def cases(self, arm: int) -> Floats:
        return self._sums(arm, self.scores.tally.weight)

    def cost(self, arm: int) -> tuple[Floats, Floats]:
        """The least and the most that a case can have cost."""
        bounds, (least, most) = self.scores.bounds, self.scores.bounds.penalties
        return self._means(arm, bounds.least_spend, least), self._means(
            arm, bounds.most_spend, most
        )

    def share(self, arm: int, label: int | None) -> Floats:
        """Of the decisions with this label, or of those known to be wrong."""
        costs = self.scores.costs
        return self._means(arm, costs.wrong if label is None else costs.chosen == label)

    def labels(self, arm: int) -> list[int]:
        """Those that it or the reference gave, commonest first, and then `UNKNOWN` if it occurs."""
        kinds, scores = np.concatenate([self._kinds(arm), self._kinds(self.base)]), self.scores
        unknown, *counts = np.bincount(scores.costs.chosen[kinds] + 1, scores.tally.count[kinds])
        given = sorted(np.flatnonzero(counts).tolist(), key=lambda label: -counts[label])
        return given[:_MOST_LABELS] + [UNKNOWN] * bool(unknown)

    def saving(self, arm: int) -> tuple[Floats, Floats]:
        """The least and the most, by the rules of the whole batch's saving."""
        (our_least, our_most), (least, most) = self.cost(arm), self.cost(self.base)
        if self._is_apart:
            return least - our_most, most - our_least
        if not self.scores.has_open_cases:
            return most - our_most, most - our_most
        low, high, _ = self._difference(arm)
        return -high, -low

    def rise(self, arm: int) -> Rise | None:
        """The group whose rise in cost is hardest to put down to chance."""
        rise = -self.saving(arm)[1]
        dearer = np.flatnonzero(self._is_large(arm) & (rise > _SLIGHT * self.cost(self.base)[0]))
        dearer = dearer[rise[dearer] > 1e-9 * self.scores.worst_case]
        if not len(dearer):
            return None
        squares = rise[dearer] ** 2 / np.maximum(self._difference(arm)[2][dearer], 1e-200)
        chance = chance_of(min(float(squares.max()), 1e3), 1) / 2
        return Rise(int(dearer[squares.argmax()]), chance < _SURPRISING / len(self.names))

    def shift(self, arm: int) -> Shift | None:
        """The widest that chance does not explain, in a group whose mistakes may cost more."""
        scores, base = self.scores, self.base
        harmed = self._is_large(arm)
        if not scores.has_open_cases:
            ours, theirs = (self._means(a, None, scores.bounds.penalties[1]) for a in (arm, base))
            harmed &= ours > theirs * (1 + 1e-9)
        if not harmed.any():
            return None
        labels: list[int | None] = [label for label in self.labels(arm) if label != UNKNOWN]
        labels += [] if scores.has_open_cases else [None]
        level = _SURPRISING / (len(labels) * len(self.names))
        found = [shift for label in labels if (shift := self._shift(arm, label, harmed, level))]
        # Of two labels, one rises as far as the other falls. The rise is the one to name.
        return max(found, key=lambda s: (round(abs(s.ours - s.theirs), 9), s.ours > s.theirs),
                   default=None)  # fmt: skip

    def _shift(
        self, arm: int, label: int | None, among: NDArray[np.bool_], level: float
    ) -> Shift | None:
        shares, others, variance = [], [], np.zeros(len(self.names))
        for side in (arm, self.base):
            share, cases = self.share(side, label), np.maximum(self.cases(side), 1)
            mass = self._sums(side, self._weights * self.scores.tally.weight)
            rest = ((share * mass).sum() - share * mass) / np.maximum(mass.sum() - mass, 1e-300)
            variance += share * (1 - share) / cases
            variance += rest * (1 - rest) / np.maximum(cases.sum() - cases, 1)
            shares.append(share)
            others.append(rest)
        here, elsewhere = shares[0] - shares[1], others[0] - others[1]
        # A decision that is open might have had this label.
        doubt = self.share(arm, UNKNOWN) + self.share(self.base, UNKNOWN)
        gap = (np.minimum(np.abs(here), np.sign(here) * (here - elsewhere)) - doubt) * among
        for group in np.argsort(-gap, kind="stable")[: np.count_nonzero(gap >= _SLIGHT)].tolist():
            if chance_of(gap[group] ** 2 / max(variance[group], 1e-6), 1) < level:
                return Shift(group, label, shares[0][group], shares[1][group], elsewhere[group])
        return None

    def _is_large(self, arm: int) -> NDArray[np.bool_]:
        return np.minimum(self.cases(arm), self.cases(self.base)) > _FEWEST_CASES - 0.5

    @property
    def _is_apart(self) -> bool:
        return isinstance(self.scores.tally, SeparateTallies)

    @cached_property
    def _weights(self) -> Floats:
        weights = self.scores.weights
        return np.ones(len(self._group_of)) if weights is None else weights

    def _kinds(self, arm: int) -> NDArray[np.intp]:
        used = self.scores.used
        return used.compress(self.scores.arm_of[used] == arm)

    def _sums(self, arm: int, values: Floats) -> Floats:
        kinds = self._kinds(arm)
        return self._by_group(self._group_of[kinds], values[kinds])

    def _by_group(self, groups: NDArray[np.intp], values: Floats) -> Floats:
        return np.bincount(groups, values, len(self.names) + 1)[:-1].astype(np.float64)

    def _means(
        self, arm: int, flat: Floats | NDArray[np.bool_] | None, per_stake: Floats | None = None
    ) -> Floats:
        """NaN for a group that weighs nothing."""
        tally, weights = self.scores.tally, self._weights
        totals = np.zeros(len(weights)) if flat is None else flat * tally.weight
        totals = totals if per_stake is None else totals + per_stake * tally.staked
        return _over(self._sums(arm, weights * totals), self._sums(arm, weights * tally.weight))

    def _difference(self, arm: int) -> tuple[Floats, Floats, Floats]:
        """Its cost less the reference's: the least, the most, and the variance of the least."""
        if arm not in self._differences:
            if self._is_apart:
                ours, theirs = (self._moments(Pair(self.scores, a, None)) for a in (arm, self.base))
                found = ours[0] - theirs[1], ours[1] - theirs[0], ours[2] + theirs[2]
            else:
                found = self._moments(Pair(self.scores, arm, self.base))
            self._differences[arm] = found
        return self._differences[arm]

    def _moments(self, pair: Pair) -> tuple[Floats, Floats, Floats]:
        """This reads every case, so it is left until a group needs it."""
        given = pair.differences(self.scores.bounds, self.scores.worst_case)
        groups, mass = np.rint(pair.of_case(self._group_of)).astype(np.intp), given.mass
        sizes = self._by_group(groups, mass)
        low, high = (_over(self._by_group(groups, mass * end), sizes) for end in given.ends)
        errors = mass * (given.ends[0] - np.append(low, 0)[groups])
        if given.clusters is not None:
            size = len(self.names) + 1
            keys = np.asarray(given.clusters, np.int64) * size + groups
            keys, unit = np.unique(keys, return_inverse=True)
            errors, groups = np.bincount(unit, errors).astype(np.float64), keys % size
        return low, high, _over(self._by_group(groups, np.square(errors)), sizes**2)


def _over(sums: Floats, sizes: Floats) -> Floats:
    found: Floats = np.divide(sums, sizes, out=np.full(len(sums), np.nan), where=sizes > 0)
    return found
