"""Whether escalating above some score beats using one model for everything."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from satisfice.routing.analysis.figures import Clusters, Figures, Flags, Floats, total
from satisfice.stats._comparison import Differences, compare

FOLDS = 10


@dataclass(frozen=True, slots=True)
class Ranking:
    """Items grouped by score, the highest first. A threshold cannot split a group."""

    scores: Floats
    group: NDArray[np.intp]

    @classmethod
    def of(cls, score: Floats) -> Ranking:
        values, group = np.unique(-score, return_inverse=True)
        return cls(-values + 0.0, group)

    def running(self, amounts: NDArray[np.generic]) -> Floats:
        """The sum over the items escalated, when 0, 1, ... all groups are."""
        sums = np.bincount(self.group, amounts.astype(float), len(self.scores))
        return np.concatenate([[0.0], np.cumsum(sums)])


def edge_over_random(sample: Clusters, score: Floats, cheap: Flags, strong: Flags) -> Figures:
    """Accuracy over a router that escalates at random, averaged over every share escalated."""
    ranking = Ranking.of(score)
    shares = ranking.running(np.ones(len(score))) / len(score)
    earliness = 0.5 - ((shares[:-1] + shares[1:]) / 2)[ranking.group]
    gain = strong.astype(float) - cheap
    edge = (gain - total(gain) / len(gain)) * earliness
    return sample.difference("edge_over_random", edge, np.zeros(len(edge)), most=0.5)


def cheapest_threshold(
    sample: Clusters,
    score: Floats,
    right: tuple[Flags, Flags],
    prices: tuple[float, float],
    penalty: float,
) -> Figures:
    """Escalate where the score is at least `threshold`. Costs are an item's, mistakes included.

    The threshold that is cheapest on these rows flatters itself, so it is judged by what the same
    choice costs on rows that it has not seen.
    """
    cheap, strong = (price + penalty * ~hits for price, hits in zip(prices, right, strict=True))
    ranking, n = Ranking.of(score), len(score)
    everything = np.ones(n, np.bool_)

    def best(rows: Flags) -> int:
        """How many groups to escalate. Sums of whole numbers keep this free of the rows' order."""
        calls = ranking.running(rows)
        rescued = ranking.running(rows & right[1]) - ranking.running(rows & right[0])
        extra = calls * (prices[1] - prices[0]) - rescued * penalty
        return len(calls) - 1 if extra[-1] <= extra.min() < 0 else int(np.argmin(extra))

    groups = best(everything)
    escalated = ranking.group < groups
    fold = _folds(sample, ranking.group * 4 + right[0] * 2 + right[1])
    held_out = ranking.group < np.array([best(fold != k) for k in range(FOLDS)])[fold]
    unseen = np.where(held_out, strong, cheap)
    fixed_name, fixed = min(("cheap", cheap), ("strong", strong), key=lambda pair: total(pair[1]))
    most = penalty + abs(prices[1] - prices[0])
    saving = sample.difference("saving", fixed, unseen, most)
    found = compare(Differences.known(unseen - fixed, most, sample.clusters))
    word, needed = found.verdict, found.cases_needed
    interior = 0 < groups < len(ranking.scores)
    if not interior or saving["saving"] <= 0:
        word, needed = "worse", None
    return {
        "verdict": {"better": "helps", "worse": "no_threshold_helps"}.get(word, "unclear"),
        "items_needed": needed,
        "threshold": float(ranking.scores[groups - 1]) if interior else None,
        "strong_share": int(escalated.sum()) / n,
        "accuracy": int(np.where(escalated, right[1], right[0]).sum()) / n,
        "cost": total(np.where(escalated, strong, cheap)) / n,
        **sample.mean("cross_validated_cost", unseen),
        "always_cheap_cost": total(cheap) / n,
        "always_strong_cost": total(strong) / n,
        "compared_with": fixed_name,
        **saving,
    }


def _folds(sample: Clusters, content: NDArray[np.intp]) -> NDArray[np.intp]:
    """Random folds that keep a cluster whole, dealt by content so that row order is nothing."""
    units = np.arange(len(content))
    if sample.clusters is not None:
        units = np.unique(sample.clusters, return_inverse=True)[1]
    mixed = (content.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    signature = np.zeros(units.max() + 1, np.uint64)
    np.add.at(signature, units, (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9))
    fold = np.empty(len(signature), np.intp)
    fold[np.argsort(signature)] = np.random.default_rng(0).permutation(len(signature)) % FOLDS
    return fold[units]
