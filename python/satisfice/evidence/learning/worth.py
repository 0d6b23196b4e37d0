"""What a source, or a group of them, is worth to a plan."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from satisfice.evidence.learning.fitting import Problem
from satisfice.evidence.learning.replay import Replay
from satisfice.stats._learning import Terms

MOST_TRIED_FREE = 30
_ERRORS = 2.0
"""What an unused source saves when free counts only beyond this many standard errors."""


@dataclass(frozen=True, slots=True)
class Offer:
    """One that the plan buys is tried without; one that it does not is tried free."""

    kind: Literal["source", "group"]
    name: str
    sources: tuple[str, ...]
    price: float
    """A source's own price, or a group's fee."""
    share: float
    """Of the cases, those for which the plan buys it."""
    tried_free: bool

    def without(self, problem: Problem, used: Collection[str]) -> Terms | None:
        """None where a plan that buys `used` would stay as it is."""
        terms, needed = problem.terms, any(source in used for source in self.sources)
        return terms._replace(allowed=terms.allowed & ~self._own(problem)) if needed else None

    def free(self, problem: Problem) -> Terms | None:
        terms, own = problem.terms, self._own(problem)
        prices = [0.0 if own >> at & 1 else price for at, price in enumerate(terms.prices)]
        return terms._replace(prices=prices) if self.tried_free else None

    def break_even(self, with_it: Sequence[Replay], without: Sequence[Replay]) -> float | None:
        """The price at which the plans that buy it would cost as much as those that do not."""
        bought = self._bought(with_it)
        saved = np.concatenate([b.totals - a.totals for a, b in zip(with_it, without, strict=True)])
        gross = saved + self.price * bought
        if not (self.share or self.tried_free) or (self.share and not bought.any()):
            return None
        doubt = 0.0 if self.share else _ERRORS * float(gross.std()) / len(gross) ** 0.5
        return float(gross.mean() / bought.mean()) if bought.any() and gross.mean() > doubt else 0.0

    def _own(self, problem: Problem) -> int:
        return sum(problem.examples.schema.bits.get(source, 0) for source in self.sources)

    def _bought(self, replays: Sequence[Replay]) -> NDArray[np.bool_]:
        parts = [np.any([r.bought[source] for source in self.sources], axis=0) for r in replays]
        return np.concatenate(parts)


def offers(problem: Problem, seen: Replay) -> list[Offer]:
    """Every source, and each group of several that the plan pays the fee of."""
    tariff, listed = problem.tariff, []
    heard = {feature.source for feature in problem.examples.schema.features}
    usable = [s for s in tariff.prices if s in heard and s not in problem.switched_off]
    tried = [source for source in usable if not seen.bought[source].any()][:MOST_TRIED_FREE]
    for source, price in tariff.prices.items():
        share = float(seen.bought[source].mean())
        listed.append(Offer("source", source, (source,), price, share, source in tried))
    for group, fee in tariff.fees.items():
        members = tuple(source for source, own in tariff.group_of.items() if own == group)
        share = float(np.any([seen.bought[source] for source in members], axis=0).mean())
        if share and len(members) > 1:
            listed.append(Offer("group", group, members, fee, share, False))
    return listed
