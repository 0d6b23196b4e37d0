"""A domain and a configuration, joined into the settings that every decision of a run obeys."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType, SimpleNamespace
from typing import Any, NoReturn

from satisfice.domains.domain import Domain, declared_cost_model
from satisfice.inputs.config import Config, Limits, SourceConfig
from satisfice.inputs.errors import InputError, not_one_of
from satisfice.inputs.records import Record
from satisfice.ledger.constraints import checked_constraints
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.outcome import fingerprint
from satisfice.ledger.prevalence import checked_prevalence

FREE_SECONDS = 30.0
_PLACES = ("data_dir", "db_path", "exports_dir", "log_path", "pricing_file", "volume")
_HASHED_IF_SET = ("prevalence", "constraints")


@dataclass(frozen=True, slots=True)
class RunSettings:
    domain: Domain
    cfg: Config
    """With nothing left to a default."""
    view: Any
    """`cfg` as strategies see it: read-only, since they share it."""
    cost_model: CostModel
    sources: tuple[str, ...]
    latency_ms: dict[str, float]
    switched_off: frozenset[str]
    max_fetches: int
    max_selects: int
    max_classifies: int
    max_seconds: float
    spend_cap: float

    @property
    def config_hash(self) -> str:
        """Of all that can change a result; where files are kept cannot."""
        settings = {k: v for k, v in self.cfg.model_dump().items() if k not in _PLACES}
        settings = {k: v for k, v in settings.items() if v or k not in _HASHED_IF_SET}
        return f"{fingerprint(settings):016x}"[:12]


def make_settings(
    domain: Domain, cfg: Config, overrides: Mapping[str, Any] | None = None, *, paid: bool = False
) -> RunSettings:
    """Only the prices of `overrides` are read. `paid` calls take time, so the limit is longer."""
    for name in cfg.sources:
        if name not in domain.source_ids:
            raise InputError(f"under sources, {not_one_of('source', name, domain.source_ids)}")
    costs = {name: source.cost for name, source in cfg.sources.items() if source.cost is not None}
    cost_model = (
        declared_cost_model(domain)
        .with_overrides({"costs": costs, "groups": cfg.groups, "loss": cfg.loss}, "config")
        .with_overrides(overrides)
    )
    sources, latency_ms = {}, {}
    for source in domain.sources:
        given = cfg.sources.get(source.id, SourceConfig())
        latency = latency_ms[source.id] = float(_or(given.latency_ms, source.latency_ms))
        sources[source.id] = SourceConfig(cost_model.prices[source.id], latency, given.available)
    count, limits = len(sources), cfg.limits
    waiting = (count + 2) * cfg.provider.openai_timeout_s if paid else 0.0
    fetches = _or(limits.max_fetches, count)
    selects = _or(limits.max_selector_calls, count + 1)
    classifies = _or(limits.max_classifier_calls, count + 1)
    seconds = _or(limits.max_seconds, FREE_SECONDS + waiting)
    effective = replace(
        cfg,
        domain=DomainName(domain),
        sources=sources,
        groups=dict(cost_model.fees),
        loss=dict(cost_model.short_loss()),
        limits=Limits(
            fetches, selects, classifies, seconds, limits.spend_cap_usd, limits.max_agent_steps
        ),
        volume=cfg.volume or domain.volume,
        prevalence=checked_prevalence(cfg.prevalence or domain.prevalence, cost_model.labels),
        constraints=checked_constraints(
            domain.constraints, cfg.constraints, labels=cost_model.labels, sources=domain.source_ids
        ),
    )
    return RunSettings(
        domain,
        effective,
        _read_only(effective),
        cost_model,
        domain.source_ids,
        latency_ms,
        frozenset(name for name, source in sources.items() if not source.available),
        fetches,
        selects,
        classifies,
        seconds,
        _or(limits.spend_cap_usd, math.inf),
    )


class DomainName(str):
    """A name that remembers its domain, so that `run_case(..., exp.cfg)` needs no register."""

    domain: Domain

    def __new__(cls, domain: Domain) -> DomainName:
        name = super().__new__(cls, domain.name)
        name.domain = domain
        return name

    def __deepcopy__(self, memo: object) -> DomainName:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


class _ReadOnly(SimpleNamespace):
    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"cfg.{name} is shared by all strategies. Change it with overrides.")


def _read_only(value: Any) -> Any:
    if isinstance(value, Record):
        return _ReadOnly(**{n: _read_only(getattr(value, n)) for n in Record._dumped_names(value)})
    if isinstance(value, dict):
        return MappingProxyType({key: _read_only(item) for key, item in value.items()})
    return value


def _or(given: Any, default: Any) -> Any:
    return default if given is None else given
