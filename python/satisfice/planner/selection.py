"""Which check a `Select` step buys next, for a live case and for past cases alike."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from satisfice.planner.examples import Floats
from satisfice.planner.steps import Select
from satisfice.stats._learning import PlanTerms
from satisfice.strategies.makers.learned import Learned


def next_checks(
    step: Select,
    maker: Learned,
    cases: tuple[Floats, Floats, int],
    fetched: Sequence[str],
    affordable: Collection[str],
    fetches_left: int,
) -> list[str | None]:
    """`cases` holds their values, their stakes and the sources that the values speak for."""
    (values, stakes, owned), schema = cases, maker.schema
    bought = sum(schema.bits.get(source, 0) for source in fetched)
    allowed = sum(schema.bits[s] for s in affordable if s not in maker.switched_off)
    most = min(bought.bit_count() + fetches_left, len(schema.sources))
    prices = [step.prices.get(source, 0.0) for source in schema.sources]
    terms = PlanTerms(prices, schema.groups(maker.cost_model), allowed, most, math.inf)
    picked = maker.model.next_checks(
        (values.ravel(), stakes), (bought, owned), terms, maker.flat_loss, step.foresight
    )
    return [None if number is None else schema.sources[number] for number in picked]
