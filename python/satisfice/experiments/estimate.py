"""The most that a run can use, worked out before it starts."""

from __future__ import annotations

from itertools import islice
from typing import Any

from satisfice.strategies.makers.adapters import PaidModel
from satisfice.experiments.run_setup import Lineup
from satisfice.domains.cases.case import Case
from satisfice.domains.cases.datasets import CaseSet
from satisfice.strategies.makers.mock import Mock
from satisfice.domains.observation import STOP, UNQUERIED, Observation, Remaining
from satisfice.strategies.serving import to_serve
from satisfice.domains.settings import Rules
from satisfice.strategies.built_in import FITTED
from satisfice.strategies.trace import CLASSIFY, SELECT
from satisfice.ledger.outcome import TODAY

MEASURED_CASES = 500
"""Prompts and live checks are counted on this many cases, and scaled to the rest."""


def estimate(lineup: Lineup, cases: CaseSet, left: int, trials: int) -> dict[str, Any]:
    """`max_cash_usd` is what would really be paid. None is unknown."""
    rules, decisions_each = lineup.rules, left * trials
    calls = decisions_each * sum(
        _most_calls(name, rules, lineup.has_today) for name in lineup.strategies
    )
    checking = decisions_each * sum(name != "initial_only" for name in lineup.strategies)
    dearest = _dearest_call(lineup, cases)
    spend = None if dearest is None else calls * dearest
    cash = spend if isinstance(lineup.maker, PaidModel) else 0.0
    if cash is not None and lineup.connectors and checking:
        cash += left * _mean([_live_checks(lineup, case) for case in islice(cases, MEASURED_CASES)])
    return {
        "provider": lineup.provider,
        "model": lineup.model,
        "max_model_calls": calls,
        "max_model_spend_usd": spend,
        "max_retrieval_usd": round(checking * _dearest_checks(rules), 10),
        "max_cash_usd": cash,
        "pricing_version": lineup.pricing_version,
    }


def _most_calls(strategy: str, rules: Rules, is_recorded: bool) -> int:
    fetches = min(len(rules.sources), rules.max_fetches)
    selects, classifies = {
        "selective": (fetches, 1),
        **({TODAY: (0, 0)} if is_recorded else {}),
        "fixed_order": (0, fetches),
        "confidence_threshold": (0, fetches + 1),
        **dict.fromkeys(("fetch_all", "initial_only", *FITTED), (0, 1)),
    }.get(strategy, (rules.max_selects, rules.max_classifies))
    return min(selects, rules.max_selects) + min(classifies, rules.max_classifies)


def _dearest_checks(rules: Rules) -> float:
    alone = sorted((rules.tariff.next_price(source, ()) for source in rules.sources), reverse=True)
    return min(rules.tariff.price_of_all(), sum(alone[: rules.max_fetches]), rules.spend_cap)


def _live_checks(lineup: Lineup, case: Case) -> float:
    """A connector is called once a case, however many strategies and trials use its record."""
    held = case.hidden_evidence.keys() | lineup.rules.switched_off
    live = [source for source in lineup.connectors or () if source not in held]
    return sum(lineup.rules.tariff.next_price(source, live[:i]) for i, source in enumerate(live))


def _dearest_call(lineup: Lineup, cases: CaseSet) -> float | None:
    """For a real model: the mean, over cases, of a call that is shown all of the evidence."""
    maker, settings = lineup.maker, lineup.rules.cfg.provider
    if maker is None:
        return 0.0
    if isinstance(maker, Mock):
        return maker.call(CLASSIFY, 2 * len(lineup.rules.sources)).known_usd
    if maker.built_in and lineup.prices.has_price(maker.provider, maker.model):
        shown = (_all_shown(case, lineup.rules) for case in islice(cases, MEASURED_CASES))
        roles = (SELECT, CLASSIFY)
        return _mean([max(maker.factory.reservation(role, obs) for role in roles) for obs in shown])
    tokens = settings.est_input_tokens, settings.est_output_tokens
    return lineup.prices.most(maker.provider, maker.model, *tokens)


def _all_shown(case: Case, rules: Rules) -> Observation:
    served = (
        to_serve(s, rules.domain.admissible(case, s)[0])
        for s in rules.sources
        if s in case.hidden_evidence
    )
    return Observation(
        case.request,
        case.initial_facts,
        [record for source in served for record in source.evidence()],
        dict.fromkeys(rules.sources, UNQUERIED),
        [*rules.sources, STOP],
        Remaining(0, 0, 0, 0.0, 0.0),
        case.stake,
    )


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)
