"""A source that is a GET request for JSON."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from satisfice.connectors._subject import ConnectorError, values_of
from satisfice.inputs.documents import MIB, parse_json
from satisfice.inputs.errors import InputError
from satisfice.inputs.validation import amount, whole_number

if TYPE_CHECKING:
    import httpx2

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_FIXED_HOST = re.compile(r"https?://[^/?#{}\s]+([/?]|$)", re.IGNORECASE)


def http(
    url_template: str,
    *,
    headers: Mapping[str, str] | None = None,
    timeout: float = 10.0,
    max_bytes: int = MIB,
) -> Callable[[Mapping[str, Any]], Any]:
    """Makes a connector that gives the JSON at an address, or None for a 404 or a 204.

    Any other failure makes the source unavailable. Redirects are not followed.

    Args:
        url_template: The address. Each `{name}` in its path or query becomes the subject's value,
            percent-encoded. The host is fixed.
        headers: Sent with each request, such as `{"Authorization": ...}`.
        timeout: How many seconds to wait for a reply.
        max_bytes: The largest reply to accept.

    Example:
        >>> inspections = http("http://127.0.0.1:8000/items/{item_id}", timeout=2)
        >>> connectors = {"get_inspection": inspections}  # For `decide` or `Experiment`.
    """
    if not _FIXED_HOST.match(url_template):
        raise InputError(
            "connectors.http: the address must begin with http:// or https:// and a fixed host. "
            "Put each {name} in the path or the query."
        )
    if {"{", "}"} & set(_PLACEHOLDER.sub("", url_template)):
        raise InputError("connectors.http: the address has a stray brace. Write each as {name}.")
    sent = {name: str(value).strip() for name, value in (headers or {}).items()}
    for name, value in sent.items():
        if not (value.isascii() and value.isprintable()):
            raise InputError(f"connectors.http: the header {name} holds a character that cannot "
                             "be sent. Copy it again.")  # fmt: skip
    if not amount(timeout, "timeout"):
        raise InputError("connectors.http: a timeout of 0 would fail every request. Raise it.")
    return _Get(url_template, sent, timeout, whole_number(max_bytes, "max_bytes", 1, 1024 * MIB))


@dataclass(frozen=True, slots=True)
class _Get:
    template: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    timeout: float
    max_bytes: int

    def __call__(self, subject: Mapping[str, Any]) -> Any:
        import httpx2

        url, give_up = self._address(subject), monotonic() + self.timeout
        late = ConnectorError(f"no answer within {self.timeout:g} s.")
        body = bytearray()
        try:
            with _client().stream("GET", url, headers=self.headers, timeout=self.timeout) as reply:
                if reply.status_code in (204, 404):
                    return None
                if not reply.is_success:
                    raise ConnectorError(f"the service answered HTTP {reply.status_code}.")
                for chunk in reply.iter_bytes():
                    body += chunk
                    if len(body) > self.max_bytes:
                        raise ConnectorError(f"the reply is over {self.max_bytes:,} bytes.")
                    if monotonic() > give_up:
                        raise late
                text = body.decode(reply.encoding or "utf-8").removeprefix("\ufeff")
            return parse_json(text, "the reply")
        except httpx2.TimeoutException:
            raise late from None
        except (httpx2.HTTPError, httpx2.InvalidURL, InputError, UnicodeDecodeError) as error:
            raise ConnectorError(str(error) or type(error).__name__) from None

    def _address(self, subject: Mapping[str, Any]) -> str:
        values = values_of(subject, _PLACEHOLDER.findall(self.template))
        path_end = len(self.template.partition("?")[0])

        def encoded(found: re.Match[str]) -> str:
            value = values[found[1]]
            text = str(value).lower() if isinstance(value, bool) else str(value)
            # No encoding stops these from naming another resource.
            if found.start() < path_end and text in ("", ".", ".."):
                raise ConnectorError(f'the subject\'s {found[1]} is "{text}", which names nothing.')
            return quote(text, safe="", errors="replace")

        return _PLACEHOLDER.sub(encoded, self.template)


@cache
def _client() -> httpx2.Client:
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx2

    # A cookie set for one case would otherwise be sent with the next.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return httpx2.Client(
        headers={"Accept": "application/json"},
        cookies=no_cookies,
        follow_redirects=False,
        limits=httpx2.Limits(max_connections=None),
    )


if hasattr(os, "register_at_fork"):
    # On a socket that two processes share, each would read replies that were meant for the other.
    os.register_at_fork(after_in_child=_client.cache_clear)
