"""Puts a job together from the names of its strategies and its decision-maker."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satisfice.domains.cases.datasets import CaseSet
from satisfice.domains.cases.survey import Survey
from satisfice.domains.settings import RunSettings
from satisfice.experiments.job import EvidenceJob
from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.loading import load_object
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.outcome import TODAY
from satisfice.ledger.prevalence import NEEDS_ANSWERS, label_weights
from satisfice.providers.prices import PriceTable
from satisfice.strategies.built_in import FITTED, Recorded, Strategy, name_of, registered
from satisfice.strategies.live_records import Connector, checked_connectors
from satisfice.strategies.makers.adapters import PaidModel
from satisfice.strategies.makers.mock import MOCK, Mock

if TYPE_CHECKING:
    from satisfice.planner import Fits, Plan

LEARNED = "learned"
PROVIDERS = {
    MOCK: "Follows the domain's own rule. Free; it proves mechanics, not model quality.",
    LEARNED: "Fitted on past cases, and never decides one that it was fitted on. Free.",
    "openai": "OpenAI's Decisions API. Gives probabilities.",
    "openai-responses": "OpenAI's Responses API. Gives no probabilities.",
    "openai-chat": "Chat Completions, from OpenAI or any compatible server (--base-url).",
}
MAX_STRATEGIES = 256


@dataclass(frozen=True, slots=True)
class RunSetup:
    """Who competes and who decides. Nothing has been fitted or called yet."""

    settings: RunSettings
    strategies: dict[str, Strategy | None]
    """None for one that is to be fitted."""
    provider: str
    model: str
    maker: Mock | PaidModel | None
    prices: PriceTable
    connectors: Mapping[str, Connector] | None = None

    def __post_init__(self) -> None:
        for name, plan in self.saved_plans.items():
            self.strategies[name] = plan.under(self.settings, own_labels=self.maker is None)

    def with_connectors(self, given: Mapping[str, Connector] | None) -> RunSetup:
        return replace(self, connectors=checked_connectors(given, self.settings))

    @property
    def to_fit(self) -> set[str]:
        fitted = {name for name, strategy in self.strategies.items() if strategy is None}
        needs_maker = self.maker is None and len(self.saved_plans) + self.has_today < len(
            self.strategies
        )
        return fitted | {LEARNED} if needs_maker else fitted

    @property
    def has_today(self) -> bool:
        return isinstance(self.strategies.get(TODAY), Recorded)

    @property
    def saved_plans(self) -> dict[str, Plan]:
        """Each carries its own model, so it needs no past cases."""
        plans: dict[str, Any] = self.strategies
        return {name: plan for name, plan in plans.items() if hasattr(plan, "fitted_on")}

    @property
    def pricing_version(self) -> str:
        if self.maker is None:
            return "built-in"
        biller = self.maker.provider if isinstance(self.maker, PaidModel) else MOCK
        return self.prices.version_for(biller, self.model)

    def check(self, budget: float | None) -> None:
        """Refuses a built-in provider that has no key, or whose spending cannot be counted."""
        if not isinstance(self.maker, PaidModel) or not self.maker.built_in:
            return
        self.maker.factory.check()
        if budget is not None and not self.prices.has_price(self.maker.provider, self.model):
            raise InputError(
                f"The model {quote(self.model)} has no price, so no budget can be kept. Add it to "
                f"{self.settings.cfg.pricing_file}, at 0 if it is free."
            )

    def check_cases(self, survey: Survey) -> None:
        """Refuses cases that these strategies, prices and shares cannot be scored on."""
        if self.has_today and not survey.has_today:
            raise InputError(
                "The strategy today repeats what was decided at the time, and these cases do not "
                "say. Name that column in the domain file: `today: COLUMN`."
            )
        self.settings.cost_model.require_penalties([*survey.answers, *[""][: survey.unanswered]])
        if self.settings.cfg.prevalence and survey.unanswered:
            raise InputError(NEEDS_ANSWERS)

    def fit(self, dev: CaseSet, *, cross_fit: bool) -> Fits:
        from satisfice.planner import fit_for_run

        return fit_for_run(
            self.settings, dev, self.to_fit, cross_fit=cross_fit, own_labels=self.maker is None
        )

    def job(
        self,
        fits: Fits | None,
        read: Any,
        trials: int = 1,
        first_trial: int = 0,
        answers: Mapping[str, float] | None = None,
    ) -> EvidenceJob:
        """`answers` counts the right answers of past cases."""
        names, functions = list(self.strategies), list(self.strategies.values())
        factors = label_weights(self.settings.cfg.prevalence, answers or {})[0]
        weighted = {label: n * factors.get(label, 0) for label, n in (answers or {}).items()}
        label = safe_label(self.settings.cost_model, weighted)
        return EvidenceJob(
            self.settings,
            names,
            functions,
            self.maker,
            fits,
            read,
            label,
            trials,
            first_trial,
            self.connectors,
        )

    def flowcharts(self, fits: Fits | None) -> list[dict[str, Any]]:
        """What a batch keeps of its plans, so that a page can show them without any data."""
        if not self.saved_plans and fits is None:
            return []
        from satisfice.planner.exports.chart import stored_flowcharts

        return stored_flowcharts(self.saved_plans, fits)

    def info(self, **particulars: Any) -> EvidenceInfo:
        settings, cfg = self.settings, self.settings.cfg
        return EvidenceInfo(
            domain=settings.domain.name,
            strategies=list(self.strategies),
            tariff=settings.cost_model,
            provider=self.provider,
            model=self.model,
            seed=cfg.seed,
            bootstrap_samples=cfg.bootstrap_samples,
            reference=cfg.reference_strategy or (TODAY if self.has_today else None),
            volume=cfg.volume,
            prevalence=cfg.prevalence,
            description=settings.domain.describe(),
            settings=cfg.model_dump(mode="json"),
            config_hash=settings.config_hash,
            prompt_version=cfg.prompt_version,
            pricing_version=self.pricing_version,
            **particulars,
        )


def set_up_run(
    settings: RunSettings,
    strategies: Any,
    provider: str | None,
    prices: PriceTable,
    *,
    adapter_factory: Callable[[], Any] | None = None,
    model: str | None = None,
    base_url: str | None = None,
) -> RunSetup:
    chosen = choose_strategies(settings, strategies)
    known = [*chosen, *registered, *FITTED, TODAY]
    if (reference := settings.cfg.reference_strategy) and reference not in known:
        raise InputError(not_one_of("reference_strategy", reference, dict.fromkeys(known)))
    provider = provider or settings.domain._source.default_provider
    if adapter_factory is None and provider not in PROVIDERS and ":" in provider:
        adapter_factory = load_object(provider)
    if adapter_factory is not None:
        provider, model = _adapter_names(adapter_factory, model)
        maker = PaidModel(adapter_factory, provider, model, settings, prices)
        return RunSetup(settings, chosen, provider, model, maker, prices)
    if provider not in PROVIDERS:
        raise InputError(not_one_of("provider", provider, PROVIDERS))
    if provider in (MOCK, LEARNED):
        if model or base_url:
            raise InputError(
                f"--model and --base-url are for a real model, and the provider is {provider}. "
                "Add --provider openai-chat."
            )
        mock = Mock(settings, prices) if provider == MOCK else None
        return RunSetup(settings, chosen, provider, mock.model if mock else "", mock, prices)
    from satisfice.strategies.makers.models import model_factory

    factory = model_factory(
        provider,
        settings.domain,
        settings.cfg,
        settings.cost_model,
        prices,
        model=model,
        base_url=base_url,
    )
    maker = PaidModel(factory, factory.biller, factory.model, settings, prices, built_in=True)
    return RunSetup(settings, chosen, provider, factory.model, maker, prices)


def choose_strategies(settings: RunSettings, wanted: Any) -> dict[str, Strategy | None]:
    """Each is a name, a function, `file.py:NAME` or a saved plan; text may list several."""
    if wanted is None:
        wanted = settings.domain._source.default_strategies
    chosen: dict[str, Strategy | None] = {}
    for reference in as_references(wanted):
        name, strategy = _strategy(settings, reference)
        if name in chosen:
            raise InputError(f"The strategy {quote(name)} is listed twice. Use --trials to repeat.")
        chosen[name] = strategy
    if not 1 <= len(chosen) <= MAX_STRATEGIES:
        raise InputError(f"Give from 1 to {MAX_STRATEGIES} strategies.")
    return chosen


def as_references(wanted: Any) -> list[Any]:
    """One strategy, text that lists several, or a collection of them."""
    if isinstance(wanted, str):
        return [wanted] if wanted in registered else split_names(wanted)
    return (
        list(wanted)
        if isinstance(wanted, Iterable) and not isinstance(wanted, Mapping)
        else [wanted]
    )


def split_names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",") if name.strip()]


def safe_label(cost_model: CostModel, answers: Mapping[str, float]) -> str:
    """The fallback; without one, the label of least expected loss when nothing is known."""
    counts = answers or dict.fromkeys(cost_model.labels, 1)
    return cost_model.fallback or min(
        cost_model.labels,
        key=lambda label: sum(n * cost_model.penalty(label, t) for t, n in counts.items()),
    )


def _strategy(settings: RunSettings, reference: Any) -> tuple[str, Strategy | None]:
    if callable(reference):
        names = [name for name, known in registered.items() if known is reference]
        return (names[0] if names else name_of(reference)), reference
    text = os.fspath(reference) if isinstance(reference, os.PathLike) else str(reference)
    if text in registered or text in FITTED:
        return text, registered.get(text)
    if text == TODAY:
        return text, Recorded(TODAY)
    if text.lower().endswith(".json"):
        from satisfice.planner import load_plan

        return Path(text).stem, load_plan(text, settings.domain)
    if ":" in text:
        if not callable(found := load_object(text)):
            raise InputError(f"{text} is not a function of a Session.")
        return _strategy(settings, found)
    raise InputError(not_one_of("strategy", text, [*registered, *FITTED]))


def _adapter_names(factory: Any, model: str | None) -> tuple[str, str]:
    if not callable(factory):
        raise InputError("adapter_factory must make the adapter, like lambda: MyAdapter().")
    adapter = factory
    if not (hasattr(factory, "provider") and hasattr(factory, "model")):
        with suppress(Exception, SystemExit):  # If it cannot be made, its cases will say so.
            adapter = factory()
    names = [getattr(adapter, name, None) for name in ("provider", "model")]
    provider, own_model = (name if isinstance(name, str) else "" for name in names)
    return provider or "custom", own_model or model or ""
