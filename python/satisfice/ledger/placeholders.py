"""Says which prices and penalties are still the stand-ins that `satisfice init` wrote."""

from __future__ import annotations

from collections.abc import Mapping

from satisfice.ledger.cost_model import CostModel

PLACEHOLDER_CAVEAT = "Placeholder "
"""How these caveats start, so that a report under other prices can work them out again."""


def placeholder_caveats(placeholders: Mapping[str, float], cost_model: CostModel) -> list[str]:
    """`placeholders` gives the stand-in `cost` and `loss`; any other value counts as real."""
    sources = [
        name for name, price in cost_model.prices.items() if price == placeholders.get("cost")
    ]
    labels = [
        name for name, row in cost_model.loss.items() if placeholders.get("loss") in row.values()
    ]
    return [
        f"{PLACEHOLDER_CAVEAT}{what} are still in use for {_some(names)}. The costs here mean "
        "little until you put real ones in the domain's YAML file."
        for what, names in (("prices", sources), ("penalties", labels))
        if names
    ]


def _some(names: list[str]) -> str:
    return ", ".join(names if len(names) <= 5 else [*names[:4], f"and {len(names) - 4} more"])
