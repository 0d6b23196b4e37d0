"""Which domain a call means, and under which settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from satisfice.domains.registry import DEFAULT_DOMAIN, DomainLike, get_domain
from satisfice.domains.settings import DomainName, RunSettings, make_settings
from satisfice.inputs.config import ConfigLike, Limits, load_config, with_overrides
from satisfice.inputs.errors import InputError
from satisfice.providers.keys import load_env


def resolve_settings(
    domain: DomainLike | None,
    config: ConfigLike,
    overrides: Mapping[str, Any] | None = None,
    *,
    paid: bool = False,
) -> RunSettings:
    """The domain is the one given, else the configured one, else `returns`."""
    load_env()
    cfg = load_config(config)
    configured = cfg.domain
    if domain is None and isinstance(overrides, Mapping):
        domain = overrides.get("domain")
    if domain is None and isinstance(configured, DomainName):
        domain = configured.domain
    chosen = get_domain(domain or configured or DEFAULT_DOMAIN)
    if domain and configured and not _names(configured, chosen.name):
        # Prices, penalties and limits that were written for another domain do not carry over.
        cfg = replace(cfg, sources={}, groups={}, loss={}, limits=Limits())
        cfg.volume, cfg.prevalence, cfg.constraints = None, {}, {}
    return make_settings(chosen, with_overrides(cfg, overrides), overrides, paid=paid)


def _names(reference: str, name: str) -> bool:
    try:
        return reference == name or get_domain(reference).name == name
    except InputError:
        return False
