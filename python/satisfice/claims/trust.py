"""How far each site is trusted."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from satisfice.claims.gate.urls import normal_host, public_suffix
from satisfice.claims.packet import TIERS
from satisfice.inputs.errors import InputError, not_one_of, quote

_KEYS = ("pin", "deny", "tier_overrides")
_STATE_LABELS = frozenset({"gov", "mil", "gouv", "gob", "govt", "go", "gub"})
_STATE_DOMAINS = ("int", "gc.ca", "gv.at", "admin.ch", "bund.de", "europa.eu")


@dataclass(frozen=True)
class TrustPolicy:
    """Which sites are trusted, and how far. `from_config` makes one and checks its names.

    A domain covers its subdomains. `deny` wins over `pin`, and `pin` over `tier_overrides`.

    Args:
        pin: Domains that count as `official`, so that one page of theirs supports a claim.
        deny: Domains that give no evidence.
        tier_overrides: A tier for each domain: `primary`, `official`, `established_media`,
            `aggregator`, `user_generated` or `unknown`.

    >>> TrustPolicy(pin=frozenset({"example.com"})).tier_of("docs.example.com")
    'official'
    """

    pin: frozenset[str] = frozenset()
    deny: frozenset[str] = frozenset()
    tier_overrides: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_config(cls, config: object) -> TrustPolicy:
        """A policy from plain data.

        Args:
            config: A mapping with any of `pin`, `deny` and `tier_overrides`. None gives the
                default policy, and a policy is returned as it is.

        >>> TrustPolicy.from_config({"deny": ["https://Example.net/"]}).deny
        frozenset({'example.net'})
        """
        if isinstance(config, TrustPolicy):
            return config
        if config is None:
            return cls()
        if not isinstance(config, Mapping):
            raise InputError(f"trust policy: must be an object with the keys {', '.join(_KEYS)}.")
        for key in config:
            if key not in (*_KEYS, "pins"):
                raise InputError(f"trust policy: {not_one_of('key', key, _KEYS)}")
        pin = _hosts(config, "pin") | _hosts(config, "pins")
        return cls(pin, _hosts(config, "deny"), _overrides(config.get("tier_overrides") or {}))

    def denies(self, host: str) -> bool:
        """Whether a site gives no evidence.

        Args:
            host: Its host name, in lower case.

        >>> TrustPolicy.from_config({"deny": ["example.net"]}).denies("blog.example.net")
        True
        """
        return not self.deny.isdisjoint(_covering_names(host))

    def tier_of(self, host: str) -> str:
        """A site's tier: the policy's word for it, or else the default for its suffix.

        Args:
            host: Its host name, in lower case.

        >>> TrustPolicy().tier_of("ons.gov.uk"), TrustPolicy().tier_of("example.org")
        ('official', 'aggregator')
        """
        names = _covering_names(host)
        if self.denies(host):
            return "unknown"
        if not self.pin.isdisjoint(names):
            return "official"
        overrides = (self.tier_overrides[name] for name in names if name in self.tier_overrides)
        return next(overrides, None) or _default_tier(host, names)


def _covering_names(host: str) -> list[str]:
    """The host and each domain above it, the most exact first."""
    labels = host.split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]


def _default_tier(host: str, names: list[str]) -> str:
    # Only the public suffix counts: anyone can register gov.example.com.
    *inner, top = public_suffix(host).split(".")
    if top in ("gov", "mil") or _STATE_LABELS.intersection(inner):
        return "official"
    if any(name in _STATE_DOMAINS for name in names):
        return "official"
    return "established_media" if top == "edu" or {"edu", "ac"} & set(inner) else "aggregator"


def _hosts(config: Mapping[str, object], key: str) -> frozenset[str]:
    names = config.get(key) or ()
    if not isinstance(names, list | tuple | set | frozenset):
        raise InputError(f'trust policy: {key} must be a list, such as ["example.com"].')
    return frozenset(_host(name, key) for name in names)


def _host(name: object, key: str) -> str:
    host = None
    if isinstance(name, str):
        text = name.strip().removeprefix("*").lstrip(".")
        try:
            parts = urlsplit(text if "://" in text else f"//{text}")
            host = None if parts.path.strip("/") else normal_host(parts.hostname or "")
        except ValueError:
            host = None
    if host is None:
        raise InputError(
            f"trust policy: {quote(name)} in {key} is not a domain. Write one such as example.com."
        )
    return host


def _overrides(given: object) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise InputError("trust policy: tier_overrides must map each domain to a tier.")
    overrides = {}
    for name, written in given.items():
        tier = str(written).strip().lower()
        if tier not in TIERS:
            raise InputError(f"trust policy: {not_one_of('tier', written, TIERS)}")
        overrides[_host(name, "tier_overrides")] = tier
    return overrides
