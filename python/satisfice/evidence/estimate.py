"""The most that a run can use, worked out before it starts."""

from __future__ import annotations

from typing import Any

from satisfice.evidence.adapters import PaidModel
from satisfice.evidence.assembly import Lineup
from satisfice.evidence.mock import Mock
from satisfice.evidence.settings import Rules
from satisfice.evidence.strategies import FITTED
from satisfice.evidence.trace import CLASSIFY


def estimate(lineup: Lineup, decisions_each: int) -> dict[str, Any]:
    """`max_cash_usd` is what would really be paid. None is unknown."""
    rules = lineup.rules
    calls = decisions_each * sum(_most_calls(name, rules) for name in lineup.strategies)
    checking = decisions_each * sum(name != "initial_only" for name in lineup.strategies)
    dearest = _dearest_call(lineup)
    spend = None if dearest is None else calls * dearest
    return {
        "provider": lineup.provider,
        "model": lineup.model,
        "max_model_calls": calls,
        "max_model_spend_usd": spend,
        "max_retrieval_usd": round(checking * _dearest_checks(rules), 10),
        "max_cash_usd": spend if isinstance(lineup.maker, PaidModel) else 0.0,
        "pricing_version": lineup.pricing_version,
    }


def _most_calls(strategy: str, rules: Rules) -> int:
    fetches = min(len(rules.sources), rules.max_fetches)
    selects, classifies = {
        "selective": (fetches, 1),
        "fixed_order": (0, fetches),
        "confidence_threshold": (0, fetches + 1),
        **dict.fromkeys(("fetch_all", "initial_only", *FITTED), (0, 1)),
    }.get(strategy, (rules.max_selects, rules.max_classifies))
    return min(selects, rules.max_selects) + min(classifies, rules.max_classifies)


def _dearest_checks(rules: Rules) -> float:
    alone = sorted((rules.tariff.next_price(source, ()) for source in rules.sources), reverse=True)
    return min(rules.tariff.price_of_all(), sum(alone[: rules.max_fetches]), rules.spend_cap)


def _dearest_call(lineup: Lineup) -> float | None:
    maker, settings = lineup.maker, lineup.rules.cfg.provider
    if maker is None:
        return 0.0
    if isinstance(maker, Mock):
        return maker.call(CLASSIFY, 2 * len(lineup.rules.sources)).known_usd
    tokens = settings.est_input_tokens, settings.est_output_tokens
    return lineup.prices.most(maker.provider, maker.model, *tokens)
