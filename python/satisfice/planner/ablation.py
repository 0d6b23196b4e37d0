"""What a source, or a group of them, is worth to a plan."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from satisfice.planner.fitting import Fit
from satisfice.planner.replay import Replay
from satisfice.planner.steps import sources_of
from satisfice.planner.training_set import TrainingSet
from satisfice.stats._learning import PlanTerms

MOST_TRIED_FREE = 40

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or a pool's."""


@dataclass(frozen=True, slots=True)
class Ablation:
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

    def without(self, training: TrainingSet, used: Collection[str]) -> PlanTerms | None:
        """None where a plan that buys `used` would stay as it is."""
        terms, needed = training.terms, any(source in used for source in self.sources)
        return terms._replace(allowed=terms.allowed & ~self._own(training)) if needed else None

    def free(self, training: TrainingSet) -> PlanTerms:
        terms, own = training.terms, self._own(training)
        prices = [0.0 if own >> at & 1 else price for at, price in enumerate(terms.prices)]
        return terms._replace(prices=prices)

    def _own(self, training: TrainingSet) -> int:
        return sum(training.examples.schema.bits.get(source, 0) for source in self.sources)


def ablations(training: TrainingSet, fit: Fit, seen: Replay, run: Map) -> list[Ablation]:
    """Every source, and each group of several that the plan pays the fee of."""
    cost_model = training.cost_model
    listed = [Ablation("source", name, (name,), price) for name, price in cost_model.prices.items()]
    for group, fee in cost_model.fees.items():
        members = tuple(source for source, own in cost_model.group_of.items() if own == group)
        listed += [Ablation("group", group, members, fee)] if len(members) > 1 else []
    listed = [
        replace(ablation, share=seen.share(seen.bought(ablation.sources))) for ablation in listed
    ]
    listed = [ablation for ablation in listed if ablation.share or ablation.kind == "source"]
    usable = set(training.examples.schema.sources) - training.switched_off
    unused = [o for o in listed if not o.share and o.name in usable][:MOST_TRIED_FREE]

    def wanted(ablation: Ablation) -> bool:
        if not ablation.price:
            return False
        return ablation.name in sources_of(fit.plan_again(ablation.free(training)).steps)

    answers = dict(zip(unused, run(wanted, unused), strict=True))
    return [replace(ablation, wanted_free=answers.get(ablation)) for ablation in listed]
