"""Sets a run up from a user's arguments: its settings, its arms and their decision-makers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from satisfice.domains.cases.datasets import CaseSet
from satisfice.domains.cases.survey import Survey
from satisfice.domains.registry import DomainLike
from satisfice.domains.settings import RunSettings
from satisfice.experiments.arms import Arm, Maker, choose_strategies, make_arms, model_names
from satisfice.experiments.job import EvidenceJob
from satisfice.experiments.settings import resolve_settings
from satisfice.inputs.config import ConfigLike
from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.loading import load_object
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.outcome import TODAY
from satisfice.ledger.prevalence import NEEDS_ANSWERS, label_weights
from satisfice.providers.keys import Server
from satisfice.providers.prices import PriceTable, load_prices, prices_from
from satisfice.strategies.built_in import FITTED, Recorded, Strategy, is_own, registered
from satisfice.strategies.live_records import Connector, checked_connectors
from satisfice.strategies.makers.adapters import PaidModel
from satisfice.strategies.makers.mock import MOCK, Mock
from satisfice.strategies.makers.repeats import Repeats

if TYPE_CHECKING:
    from satisfice.planner import Fits, Plan

LEARNED = "learned"
AGENT = "agent"
"""Stands for the provider where none is named, and the strategies call the model themselves."""
PROVIDERS = {
    MOCK: "Follows the domain's own rule. Free; it proves mechanics, not model quality.",
    LEARNED: "Fitted on past cases, and never decides one that it was fitted on. Free.",
    "openai": "OpenAI's Decisions API. Gives probabilities.",
    "openai-responses": "OpenAI's Responses API. Gives no probabilities.",
    "openai-chat": "Chat Completions, from OpenAI or any compatible server (--base-url).",
}


@dataclass(frozen=True, slots=True)
class RunSetup:
    """A run's settings and arms, checked and ready. Nothing has been fitted or called yet."""

    settings: RunSettings
    arms: Sequence[Arm]
    provider: str
    prices: PriceTable
    models: Sequence[str]
    """Those that the user named."""
    base_url: str | None
    connectors: Mapping[str, Connector] | None

    @property
    def strategies(self) -> dict[str, Strategy | None]:
        """None for one that is to be fitted."""
        return {arm.strategy_name: arm.strategy for arm in self.arms}

    @property
    def makers(self) -> list[Mock | PaidModel]:
        """One for each model. There is none for `learned`."""
        return list({arm.maker.model: arm.maker for arm in self.arms if arm.maker}.values())

    @property
    def model(self) -> str:
        """The decision-maker's, or theirs."""
        if self.provider == AGENT:
            return ",".join(dict.fromkeys(arm.model for arm in self.arms if arm.model))
        return ",".join(maker.model for maker in self.makers)

    @property
    def has_agents(self) -> bool:
        """Whether a model or a server is named that only a strategy itself can call."""
        return bool(self.models or self.base_url) and self.provider in (AGENT, MOCK, LEARNED)

    @property
    def to_fit(self) -> set[str]:
        strategies = self.strategies
        fitted = {name for name, strategy in strategies.items() if strategy is None}
        needs_maker = not self.makers and len(self.saved_plans) + self.has_today < len(strategies)
        return fitted | {LEARNED} if needs_maker and self.provider != AGENT else fitted

    @property
    def has_today(self) -> bool:
        return isinstance(self.strategies.get(TODAY), Recorded)

    @property
    def saved_plans(self) -> dict[str, Plan]:
        """Each carries its own model, so it needs no past cases."""
        return _saved_plans(self.strategies)

    @property
    def pricing_version(self) -> str:
        versions = [
            self.prices.version_for(m.provider if isinstance(m, PaidModel) else MOCK, m.model)
            for m in self.makers
        ]
        if self.has_agents:
            versions += [self.prices.version_for("", arm.model) for arm in self.arms if arm.model]
        return max(versions, key=len, default="built-in")

    @property
    def reference(self) -> str | None:
        """The configured one. A strategy with several models stands for its first."""
        named = self.settings.cfg.reference_strategy or (TODAY if self.has_today else None)
        return next((arm.name for arm in self.arms if arm.strategy_name == named), named)

    def check_reference(self) -> None:
        """Refuses a name that is no strategy's. One that is not in this run is only warned of."""
        known = [*(arm.name for arm in self.arms), *registered, *FITTED, TODAY]
        if self.reference not in (None, *known):
            raise InputError(not_one_of("reference_strategy", self.reference, dict.fromkeys(known)))

    def check(self, budget: float | None) -> None:
        """Refuses a built-in provider that has no key, and spending that cannot be counted."""
        for maker in self.makers:
            if isinstance(maker, PaidModel) and maker.built_in:
                maker.factory.check()
        if budget is not None:
            self.require_prices("no budget can be kept")

    def require_prices(self, otherwise: str) -> None:
        paid = (maker for maker in self.makers if isinstance(maker, PaidModel))
        billed = [(maker.provider, maker.model) for maker in paid if maker.built_in]
        if self.provider == AGENT and self.base_url:
            billed += [(Server.at(self.base_url).address, model) for model in self.models]
        for biller, model in billed:
            if not self.prices.has_price(biller, model):
                raise InputError(
                    f"The model {quote(model)} has no price, so {otherwise}. Add it to "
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
            self.settings, dev, self.to_fit, cross_fit=cross_fit, own_labels=not self.makers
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
        factors = label_weights(self.settings.cfg.prevalence, answers or {})[0]
        weighted = {label: n * factors.get(label, 0) for label, n in (answers or {}).items()}
        label = safe_label(self.settings.cost_model, weighted)
        return EvidenceJob(
            self.settings,
            self.arms,
            self.prices,
            self.base_url,
            fits,
            read,
            label,
            trials,
            first_trial,
            self.connectors,
            None if fits else self._repeats(trials),
        )

    def _repeats(self, trials: int) -> Repeats | None:
        if self.settings.switched_off or not all(type(arm.maker) is Mock for arm in self.arms):
            return None
        strategies = [arm.strategy for arm in self.arms]
        return Repeats.of(self.settings.domain, strategies, len(strategies) * trials)

    def flowcharts(self, fits: Fits | None) -> list[dict[str, Any]]:
        """What a batch keeps of its plans, so that a page can show them without any data."""
        if not self.saved_plans and fits is None:
            return []
        from satisfice.planner.exports.chart import stored_flowcharts

        return [
            chart | {"strategy": arm.name}
            for chart in stored_flowcharts(self.saved_plans, fits)
            for arm in self.arms
            if arm.strategy_name == chart["strategy"]
        ]

    def info(self, **particulars: Any) -> EvidenceInfo:
        settings, cfg = self.settings, self.settings.cfg
        return EvidenceInfo(
            domain=settings.domain.name,
            strategies=[arm.name for arm in self.arms],
            tariff=settings.cost_model,
            provider=self.provider,
            model=self.model,
            models={arm.name: model for arm in self.arms if (model := self._model_of(arm))},
            seed=cfg.seed,
            bootstrap_samples=cfg.bootstrap_samples,
            reference=self.reference,
            volume=cfg.volume,
            prevalence=cfg.prevalence,
            constraints=cfg.constraints,
            description=settings.domain.describe(),
            settings=cfg.model_dump(mode="json"),
            config_hash=settings.config_hash,
            prompt_version=cfg.prompt_version,
            pricing_version=self.pricing_version,
            **particulars,
        )

    def _model_of(self, arm: Arm) -> str:
        """Empty where the batch's own `model` says it."""
        return arm.model if self.models and arm.model != self.model else ""


def set_up_run(
    domain: DomainLike | None,
    config: ConfigLike,
    overrides: Mapping[str, Any] | None = None,
    *,
    strategies: Any = None,
    provider: str | None = None,
    adapter_factory: Callable[[], Any] | None = None,
    model: str | Sequence[str] | None = None,
    base_url: str | None = None,
    connectors: Mapping[str, Connector] | None = None,
    pricing: Mapping[str, Any] | None = None,
) -> RunSetup:
    """From arguments as `Experiment` takes them. `pricing` is a pricing file's content."""
    models = model_names(model)
    waits = provider not in (None, MOCK, LEARNED) or adapter_factory or connectors
    settings = resolve_settings(domain, config, overrides, paid=bool(waits or models or base_url))
    prices = prices_from(pricing, "pricing") if pricing else load_prices(settings.cfg.pricing_file)
    chosen = choose_strategies(settings, strategies)
    is_named = provider not in (None, AGENT)
    provider = str(provider) if is_named else settings.domain._source.default_provider
    if adapter_factory is None and provider not in PROVIDERS and ":" in provider:
        adapter_factory = load_object(provider)
    if adapter_factory is None and provider not in PROVIDERS:
        raise InputError(not_one_of("provider", provider, PROVIDERS))
    own = [is_own(strategy) for strategy in chosen.values()]
    maker: Maker
    if adapter_factory is not None:
        if len(models) > 1 and not any(own):
            raise InputError("An adapter chooses its own model. Give one --model, or none.")
        provider, name = _adapter_names(adapter_factory, models[0] if len(models) == 1 else None)
        maker = PaidModel(adapter_factory, provider, name, settings, prices)
        makers: dict[str, Maker] = dict.fromkeys(models or [name], maker)
    elif provider in (MOCK, LEARNED):
        if (models or base_url) and not any(own):
            raise InputError(
                f"--model and --base-url are for a real model, and the provider is {provider}. "
                "Add --provider openai-chat."
            )
        is_needed = not all(is_own(each) or isinstance(each, Recorded) for each in chosen.values())
        maker = Mock(settings, prices, is_needed) if provider == MOCK else None
        if (models or base_url) and not (is_needed or is_named):
            provider = AGENT
        makers = dict.fromkeys(models or [settings.cfg.provider.openai_model], maker)
    else:
        paid = (_built_in(provider, settings, prices, name, base_url) for name in models or [""])
        makers = {each.model: each for each in paid}
    if base_url:
        Server.at(base_url)  # It is saved with the results, so it must hold no password.
    for name, plan in _saved_plans(chosen).items():
        chosen[name] = plan.under(settings, own_labels=None in makers.values())
    arms, checked = make_arms(chosen, makers), checked_connectors(connectors, settings)
    return RunSetup(settings, arms, provider, prices, models, base_url, checked)


def _built_in(
    provider: str, settings: RunSettings, prices: PriceTable, model: str, url: str | None
) -> PaidModel:
    from satisfice.strategies.makers.models import model_factory

    domain, cfg, costs = settings.domain, settings.cfg, settings.cost_model
    factory = model_factory(provider, domain, cfg, costs, prices, model=model, base_url=url)
    return PaidModel(factory, factory.biller, factory.model, settings, prices, built_in=True)


def _saved_plans(strategies: Mapping[str, Any]) -> dict[str, Plan]:
    return {name: plan for name, plan in strategies.items() if hasattr(plan, "fitted_on")}


def safe_label(cost_model: CostModel, answers: Mapping[str, float]) -> str:
    """The fallback; without one, the label of least expected loss when nothing is known."""
    counts = answers or dict.fromkeys(cost_model.labels, 1)
    return cost_model.fallback or min(
        cost_model.labels,
        key=lambda label: sum(n * cost_model.penalty(label, t) for t, n in counts.items()),
    )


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
