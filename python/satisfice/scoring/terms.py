"""The prices and settings that a batch is scored under: its own, and any overrides."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from satisfice.inputs.config import PRICE_KEYS, Config, with_overrides
from satisfice.inputs.errors import InputError
from satisfice.ledger.constraints import SOURCE_SHARE, Constraint, checked_constraints, listed
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.live import LIVE
from satisfice.ledger.prevalence import checked_prevalence
from satisfice.ledger.sequential import Sequential
from satisfice.render import formats

if TYPE_CHECKING:
    from satisfice.providers.prices import PriceTable

_SCORING_KEYS = (
    *PRICE_KEYS,
    "pricing_file",
    "seed",
    "bootstrap_samples",
    "reference_strategy",
    "volume",
    "prevalence",
    "constraints",
)


@dataclass(frozen=True, slots=True)
class Terms:
    cost_model: CostModel
    model_prices: PriceTable | None
    """None leaves each bill at the prices of its day."""
    seed: int
    resamples: int
    reference: str | None
    volume: float | None = None
    sequential: Sequential | None = None
    """Set where the batch is looked at again and again, and needs a confidence sequence."""
    prevalence: Mapping[str, float] = field(default_factory=dict)
    doubtful_sources: Mapping[str, str] = field(default_factory=dict)
    audit_doubt: str = ""
    constraints: Sequence[Constraint] = ()


def scoring_terms(info: EvidenceInfo, overrides: Mapping[str, Any] | None) -> Terms:
    """`overrides` may hold only what can change without deciding the cases again."""
    saved = Config(seed=info.seed, bootstrap_samples=info.bootstrap_samples)
    config = with_overrides(saved, overrides)
    given = overrides or {}
    refused = [key for key in given if key not in (*_SCORING_KEYS, "sources")]
    for source, settings in (given.get("sources") or {}).items():
        refused += [f"sources.{source}.{key}" for key in settings if key != "cost"]
    if refused:
        raise InputError(
            f"{refused[0]} cannot be changed in a saved batch, whose decisions are already made. "
            f"Run the experiment again with it. Scoring takes {formats.listing(_SCORING_KEYS, 12)}."
        )
    costs = {name: s.cost for name, s in config.sources.items() if s.cost is not None}
    model_prices = None
    if "pricing_file" in given:
        from satisfice.providers.prices import load_prices

        model_prices = load_prices(config.pricing_file)
    # A log that states its costs may have a constraint on a source with no price.
    sources = info.tariff.prices | info.constraints.get(SOURCE_SHARE, {})
    constraints = checked_constraints(
        info.constraints, config.constraints, labels=info.tariff.labels, sources=sources
    )
    return Terms(
        cost_model=info.tariff.with_overrides({"costs": costs}).with_overrides(given),
        model_prices=model_prices,
        seed=config.seed,
        resamples=config.bootstrap_samples,
        reference=config.reference_strategy,
        volume=config.volume or info.volume,
        sequential=info.sequential or (Sequential() if info.split == LIVE else None),
        prevalence=checked_prevalence(config.prevalence or info.prevalence, info.tariff.labels),
        doubtful_sources=info.doubtful_sources,
        audit_doubt=info.audit_doubt,
        constraints=listed(constraints),
    )


def changes(before: CostModel, after: CostModel) -> list[str]:
    """Each amount that differs, as `loss.approve from 20.00 to 80.00`."""
    pairs = [(f"costs.{name}", old, after.prices[name]) for name, old in before.prices.items()]
    pairs += [(f"groups.{name}", old, after.fees[name]) for name, old in before.fees.items()]
    for chosen, row in before.loss.items():
        if after.loss[chosen] is row:
            continue
        cells = {truth: (old, after.penalty(chosen, truth)) for truth, old in row.items()}
        if len(distinct := set(cells.values())) == 1:
            pairs.append((f"loss.{chosen}", *distinct.pop()))
        else:
            pairs += [(f"loss.{chosen}.{truth}", *both) for truth, both in cells.items()]
    return [
        f"{name} from {formats.price(old)} to {formats.price(new)}"
        for name, old, new in pairs
        if old != new
    ]
