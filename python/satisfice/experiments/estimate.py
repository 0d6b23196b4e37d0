"""The most that a run can use, worked out before it starts."""

from __future__ import annotations

from itertools import islice
from typing import Any

from satisfice.domains.cases.case import Case
from satisfice.domains.cases.datasets import CaseSet
from satisfice.domains.observation import STOP, UNQUERIED, Observation, Remaining
from satisfice.domains.settings import RunSettings
from satisfice.experiments.run_setup import RunSetup
from satisfice.ledger.outcome import TODAY
from satisfice.strategies.built_in import FITTED, is_own
from satisfice.strategies.makers.adapters import PaidModel
from satisfice.strategies.makers.mock import Mock
from satisfice.strategies.serving import to_serve
from satisfice.strategies.trace import CLASSIFY, SELECT

MEASURED_CASES = 500
"""Prompts and live checks are counted on this many cases, and scaled to the rest."""


def estimate(setup: RunSetup, cases: CaseSet, left: int, trials: int) -> dict[str, Any]:
    """`max_cash_usd` is what would really be paid. None is unknown."""
    settings, decisions_each = setup.settings, left * trials
    dearest = {maker.model: _dearest_call(setup, maker, cases) for maker in setup.makers}
    calls, spends = 0, []
    for arm in setup.arms:
        most = decisions_each * _most_calls(arm.strategy_name, settings, setup.has_today)
        price = dearest[arm.maker.model] if arm.maker and most else 0.0
        if setup.has_agents and is_own(arm.strategy):  # Only it knows what it will send.
            most, price = decisions_each * settings.cfg.limits.max_agent_steps, None
        calls += most
        spends.append(None if price is None else most * price)
    checking = decisions_each * sum(arm.strategy_name != "initial_only" for arm in setup.arms)
    spend = None if None in spends else sum(filter(None, spends), 0.0)
    is_paid = setup.has_agents or any(isinstance(maker, PaidModel) for maker in setup.makers)
    cash = spend if is_paid else 0.0
    if cash is not None and setup.connectors and checking:
        cash += left * _mean([_live_checks(setup, case) for case in islice(cases, MEASURED_CASES)])
    return {
        "provider": setup.provider,
        "model": setup.model,
        "max_model_calls": calls,
        "max_model_spend_usd": spend,
        "max_retrieval_usd": round(checking * _dearest_checks(settings), 10),
        "max_cash_usd": cash,
        "pricing_version": setup.pricing_version,
    }


def _most_calls(strategy: str, settings: RunSettings, is_recorded: bool) -> int:
    fetches = min(len(settings.sources), settings.max_fetches)
    selects, classifies = {
        "selective": (fetches, 1),
        **({TODAY: (0, 0)} if is_recorded else {}),
        "fixed_order": (0, fetches),
        "confidence_threshold": (0, fetches + 1),
        **dict.fromkeys(("fetch_all", "initial_only", *FITTED), (0, 1)),
    }.get(strategy, (settings.max_selects, settings.max_classifies))
    return min(selects, settings.max_selects) + min(classifies, settings.max_classifies)


def _dearest_checks(settings: RunSettings) -> float:
    alone = sorted(
        (settings.cost_model.next_price(source, ()) for source in settings.sources), reverse=True
    )
    return min(
        settings.cost_model.price_of_all(), sum(alone[: settings.max_fetches]), settings.spend_cap
    )


def _live_checks(setup: RunSetup, case: Case) -> float:
    """A connector is called once a case, however many strategies and trials use its record."""
    held = case.hidden_evidence.keys() | setup.settings.switched_off
    live = [source for source in setup.connectors or () if source not in held]
    return sum(
        setup.settings.cost_model.next_price(source, live[:i]) for i, source in enumerate(live)
    )


def _dearest_call(setup: RunSetup, maker: Mock | PaidModel, cases: CaseSet) -> float | None:
    """For a real model: the mean, over cases, of a call that is shown all of the evidence."""
    settings = setup.settings.cfg.provider
    if isinstance(maker, Mock):
        return maker.call(CLASSIFY, 2 * len(setup.settings.sources)).known_usd
    if maker.built_in and setup.prices.has_price(maker.provider, maker.model):
        shown = (_all_shown(case, setup.settings) for case in islice(cases, MEASURED_CASES))
        roles = (SELECT, CLASSIFY)
        return _mean([max(maker.factory.reservation(role, obs) for role in roles) for obs in shown])
    tokens = settings.est_input_tokens, settings.est_output_tokens
    return setup.prices.most(maker.provider, maker.model, *tokens)


def _all_shown(case: Case, settings: RunSettings) -> Observation:
    served = (
        to_serve(s, settings.domain.admissible(case, s)[0])
        for s in settings.sources
        if s in case.hidden_evidence
    )
    return Observation(
        case.request,
        case.initial_facts,
        [record for source in served for record in source.evidence()],
        dict.fromkeys(settings.sources, UNQUERIED),
        [*settings.sources, STOP],
        Remaining(0, 0, 0, 0.0, 0.0),
        case.stake,
    )


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)
