"""A source's address: checked, stripped of secrets, and reduced to its site."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from satisfice.claims.folding import fold
from satisfice.claims.gate.cleaning import redacted, visible
from satisfice.claims.gate.instructions import flags_in

MAX_URL_CHARACTERS = 2048
_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
_SECRET_PARAMETER = re.compile(
    r"(?i)(?:key|token|secret|password|passwd|pwd|signature|credential|session(?:_?id)?"
    r"|^(?:auth|sig|code|pass|jwt|sid|authorization))$"
)
_WORD_BREAKS = re.compile(r"[-_+/=&.]+|(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True, slots=True)
class Address:
    url: str
    host: str
    flags: frozenset[str]


def read_url(url: object) -> Address | None:
    """None unless it is an http(s) URL whose host is sound and is no instruction."""
    if not isinstance(url, str) or len(url) > MAX_URL_CHARACTERS:
        return None
    try:
        # Browsers read a backslash as a slash, so "a.com\@b.gov" is a page of a.com.
        parts = urlsplit(visible(url).strip().replace("\\", "/"))
        host, port = normal_host(parts.hostname or ""), parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or host is None or _flags(host):
        return None
    if redacted(parts.netloc.rpartition("@")[2]) != parts.netloc.rpartition("@")[2]:
        return None
    origin = f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{f':{port}' if port else ''}"
    flags = _flags(f"{parts.path}\n{parts.query}\n{parts.fragment}")
    if flags:
        return Address(origin + "/", host, flags)
    path = "/".join("redacted" if _is_secret(step) else step for step in parts.path.split("/"))
    path = "/" if _is_secret(host + path) else path
    query = "&".join(pair for pair in parts.query.split("&") if not _is_secret_pair(pair))
    rest = quote(path + (f"?{query}" if query else ""), safe="%/?&=+:;,@!$'()*~", errors="replace")
    return Address(origin + rest, host, flags)


def _is_secret(text: str) -> bool:
    plain = unquote(text)
    return redacted(plain) != plain


def _is_secret_pair(pair: str) -> bool:
    return bool(_SECRET_PARAMETER.search(unquote(pair.partition("=")[0]))) or _is_secret(pair)


def _flags(text: str) -> frozenset[str]:
    plain = visible(unquote_plus(unquote(text)))
    as_words = _WORD_BREAKS.sub(" ", plain)
    values = re.sub(r"[/&]|[\w-]{1,40}=", "\n", plain)
    return flags_in(fold(f"{values}\n{as_words}"), in_url=True)


def normal_host(host: str) -> str | None:
    """The host in lower-case ASCII, or None if it is no host name or address."""
    try:
        if ":" in host:
            return str(ipaddress.IPv6Address(host.partition("%")[0]))
        host = host.rstrip(".").encode("idna").decode().lower()
    except ValueError:
        return None
    return host if len(host) <= 253 and _HOST.fullmatch(host) else None


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(only_icann=True)


def public_suffix(host: str) -> str:
    return str(_suffixes().publicsuffix(host) or host)


def registrable_domain(host: str) -> str:
    """The name that one owner holds: example.co.uk for news.example.co.uk."""
    if ":" in host or host.rpartition(".")[2].isdigit():
        return host
    return str(_suffixes().privatesuffix(host) or host)
