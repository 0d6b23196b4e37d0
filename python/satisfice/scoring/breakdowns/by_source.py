"""How often an arm buys each check."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from satisfice.scoring.pricing import split_paths
from satisfice.scoring.scores import Scores


def source_shares(scores: Scores, arm: int) -> dict[str, float]:
    """The weighted share of its cases for which it bought each; 0 for any other name."""
    path, kinds = scores.block.kinds.path, scores.used[scores.arm_of[scores.used] == arm]
    weights = scores.tally.weight[kinds] * (1 if scores.weights is None else scores.weights[kinds])
    by_path = np.bincount(path.codes[kinds], weights / weights.sum(), len(path.values))
    shares: dict[str, float] = defaultdict(float)
    for sources, share in zip(split_paths(path), by_path.tolist(), strict=True):
        for source in set(sources) if share else ():
            shares[source] += share
    return shares
