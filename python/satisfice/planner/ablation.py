"""What a source, or a group of them, is worth to a plan."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from satisfice.planner.fitting import Fit
from satisfice.planner.training_set import Problem
from satisfice.planner.replay import Replay
from satisfice.planner.steps import sources_of
from satisfice.stats._learning import Terms

MOST_TRIED_FREE = 40

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or a pool's."""


@dataclass(frozen=True, slots=True)
class Offer:
    """One that the plan buys is tried without; one that it does not is tried free."""

    kind: Literal["source", "group"]
    name: str
    sources: tuple[str, ...]
    price: float
    """A source's own price, or a group's fee."""
    share: float = 0.0
    """Of the cases, those for which the plan buys it."""
    wanted_free: bool | None = None
    """Whether the plan would buy it at no price; None if that was not tried."""

    def without(self, problem: Problem, used: Collection[str]) -> Terms | None:
        """None where a plan that buys `used` would stay as it is."""
        terms, needed = problem.terms, any(source in used for source in self.sources)
        return terms._replace(allowed=terms.allowed & ~self._own(problem)) if needed else None

    def free(self, problem: Problem) -> Terms:
        terms, own = problem.terms, self._own(problem)
        prices = [0.0 if own >> at & 1 else price for at, price in enumerate(terms.prices)]
        return terms._replace(prices=prices)

    def _own(self, problem: Problem) -> int:
        return sum(problem.examples.schema.bits.get(source, 0) for source in self.sources)


def offers(problem: Problem, fit: Fit, seen: Replay, run: Map) -> list[Offer]:
    """Every source, and each group of several that the plan pays the fee of."""
    tariff = problem.tariff
    listed = [Offer("source", name, (name,), price) for name, price in tariff.prices.items()]
    for group, fee in tariff.fees.items():
        members = tuple(source for source, own in tariff.group_of.items() if own == group)
        listed += [Offer("group", group, members, fee)] if len(members) > 1 else []
    listed = [replace(offer, share=seen.share(seen.bought(offer.sources))) for offer in listed]
    listed = [offer for offer in listed if offer.share or offer.kind == "source"]
    usable = set(problem.examples.schema.sources) - problem.switched_off
    unused = [o for o in listed if not o.share and o.name in usable][:MOST_TRIED_FREE]

    def wanted(offer: Offer) -> bool:
        if not offer.price:
            return False
        return offer.name in sources_of(fit.plan_again(offer.free(problem)).steps)

    answers = dict(zip(unused, run(wanted, unused), strict=True))
    return [replace(offer, wanted_free=answers.get(offer)) for offer in listed]
