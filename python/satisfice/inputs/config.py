"""Settings: the built-in defaults, then `config/default.yaml`, then overrides."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.records import Record
from satisfice.inputs.validation import Checked, amount, validate, whole_number

DEFAULT_CONFIG = Path("config/default.yaml")
DEFAULT_PRICING = "config/pricing.yaml"
AGENT_STEPS = 50
PRICE_KEYS = ("costs", "groups", "loss")


@dataclass(slots=True)
class SourceConfig(Record, Checked):
    cost: float | None = None
    latency_ms: float | None = None
    available: bool = True


@dataclass(slots=True)
class Limits(Record, Checked):
    """What one decision may use. None takes the default that follows from the domain."""

    max_fetches: int | None = None
    max_selector_calls: int | None = None
    max_classifier_calls: int | None = None
    max_seconds: float | None = None
    spend_cap_usd: float | None = None
    max_agent_steps: int = AGENT_STEPS

    def _dumped_names(self) -> list[str]:
        """A default that is left out keeps the hashes of batches from before there was one."""
        names = Record._dumped_names(self)
        return [n for n in names if n != "max_agent_steps" or self.max_agent_steps != AGENT_STEPS]


@dataclass(slots=True)
class ProviderConfig(Record, Checked):
    mock_model: str = "mock-rules-1"
    mock_latency_ms: float = 250.0
    decisions_model: str = "gpt-6-luna"
    openai_model: str = "gpt-6-luna"
    openai_timeout_s: float = 20.0
    est_input_tokens: int = 900
    est_output_tokens: int = 120
    max_output_tokens: int | None = None
    omit: str = ""
    """Request parameters that a server refuses, such as `logprobs,store`."""


@dataclass(slots=True)
class Config(Record, Checked):
    domain: str | None = None
    seed: int = 42
    prompt_version: str = "1"
    data_dir: str = "data"
    db_path: str = "runs/satisfice.db"
    exports_dir: str = "runs/exports"
    log_path: str = "logs/satisfice.jsonl"
    pricing_file: str = DEFAULT_PRICING
    sources: dict[str, SourceConfig] = field(default_factory=dict)
    groups: dict[str, Any] = field(default_factory=dict)
    loss: dict[str, Any] = field(default_factory=dict)
    confidence_threshold: float = 0.85
    bootstrap_samples: int = 2000
    reference_strategy: str | None = None
    limits: Limits = field(default_factory=Limits)
    provider: ProviderConfig = field(default_factory=ProviderConfig)
    volume: float | None = None
    prevalence: dict[str, Any] = field(default_factory=dict)
    constraints: dict[str, Any] = field(default_factory=dict)


ConfigLike = Config | str | Path | None


def load_config(config: ConfigLike = None) -> Config:
    """A copy of `config`, or the file that it names, or the working folder's, or the defaults."""
    if isinstance(config, Config):
        return _in_range(copy.deepcopy(config), "config")
    if config is None and not DEFAULT_CONFIG.exists():
        return Config()
    if not isinstance(config, str | Path | None):
        raise InputError("config must be the path of a YAML file. Give values as overrides.")
    from satisfice.inputs.yaml_files import read_yaml

    path = config or DEFAULT_CONFIG
    given = {key: value for key, value in read_yaml(path).items() if value is not None}
    return _in_range(validate(Config, given, str(path)), str(path))


def with_overrides(config: Config, overrides: Mapping[str, Any] | None) -> Config:
    """`config` with every override but the prices, which a `CostModel` checks and applies."""
    check_override_keys(overrides, [*PRICE_KEYS, *config._dumped_names()])
    changes = {key: value for key, value in (overrides or {}).items() if key not in PRICE_KEYS}
    if not changes:
        return config
    merged = _merge(config.model_dump(), changes)
    return _in_range(validate(Config, merged, "overrides"), "overrides")


def check_override_keys(overrides: Mapping[str, Any] | None, known: Iterable[str]) -> None:
    if not isinstance(overrides, Mapping | None):
        raise InputError('overrides must be a dict, like {"loss": {"approve": 50}}.')
    options = list(dict.fromkeys(known))
    for key in overrides or {}:
        if key not in options:
            raise InputError(not_one_of("override", key, options))


def parse_assignments(assignments: Iterable[str] | None) -> dict[str, Any]:
    """Overrides from the command line's dotted `KEY=VALUE` pairs."""
    overrides: dict[str, Any] = {}
    for assignment in assignments or ():
        key, equals, value = (part.strip() for part in assignment.rpartition("="))
        if not equals or not key:
            raise InputError(f"--set {quote(assignment)}: write KEY=VALUE, like loss.approve=50.")
        section, _, rest = key.partition(".")
        # A source or a label may have a dot in its name, so those names are not split here.
        if section in (*PRICE_KEYS, "prevalence") and rest:
            parts = [section, rest]
        elif section == "sources" and "." in rest:
            parts = [section, *rest.rsplit(".", 1)]
        else:
            parts = key.split(".", 2)
        change: Any = value
        for part in reversed(parts):
            change = {part: change}
        overrides = _merge(overrides, change)
    return overrides


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_nest = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merge(base[key], value) if both_nest else value
    return merged


def _in_range(config: Config, place: str) -> Config:
    whole_number(config.seed, f"{place}: seed", 0, 2**63 - 1)
    whole_number(config.bootstrap_samples, f"{place}: bootstrap_samples", 100, 1_000_000)
    if not 0 <= config.confidence_threshold <= 1:
        raise InputError(f"{place}: confidence_threshold must be from 0 to 1.")
    if config.volume is not None:
        amount(config.volume, f"{place}: volume")
    sections: dict[str, Record] = {"limits": config.limits, "provider": config.provider}
    sections |= {f"sources.{name}": source for name, source in config.sources.items()}
    for name, section in sections.items():
        for key, value in section.model_dump().items():
            if not isinstance(value, bool | str | None):
                amount(value, f"{place}: {name}.{key}")
    if 0 in (config.limits.max_seconds, config.provider.openai_timeout_s):
        raise InputError(f"{place}: a time limit of 0 would fail every case. Raise it.")
    return config
