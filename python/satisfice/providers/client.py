"""One request through the OpenAI SDK, and what each way of failing means for the bill."""

from __future__ import annotations

import json
import re
import threading
import weakref
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from satisfice.providers.calls import CallFailed, CallRecord, Signal
from satisfice.providers.keys import Server
from satisfice.providers.redaction import MAX_MESSAGE_CHARACTERS, REDACTED, redact

if TYPE_CHECKING:
    import httpx2
    from openai import APIStatusError, OpenAI

REFUSED = "provider_refusal"
CUT_OFF = "provider_cut_off"
MALFORMED = "invalid_output"
REJECTED = "provider_rejected"
THROTTLED = "provider_rate_limit"
TIMED_OUT = "provider_timeout"
BROKEN = "provider_error"

# The SDK adds the account's headers from the environment, whatever the address.
_PLAIN_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-length",
                  "content-type", "user-agent")  # fmt: skip
_ABOUT_THIS_CASE = re.compile(r"context|too long|too large|content.(filter|policy)|flagged", re.I)
_building = threading.Lock()


class Client:
    """Never retries. Threads may share it."""

    def __init__(self, server: Server, timeout: float) -> None:
        self._server, self._timeout = server, timeout
        self._key = server.key()
        with _building:
            self._sdk = _sdk(server, self._key, timeout)

    def post(self, path: str, body: dict[str, Any], record: CallRecord) -> dict[str, Any]:
        """The reply's JSON, unchecked. Raises `CallFailed`, with the cost set if it is nothing."""
        import httpx2
        import openai

        try:
            # The SDK's own reply classes check nothing, and take long to import.
            response = self._sdk.post(path, body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            raise self._status_failure(error, record) from None
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                record.cost_usd = 0.0  # Nothing was sent.
                message = f"cannot reach {self._server.address} ({error.__cause__})"
                raise self.failure(BROKEN, message, record, "fatal") from None
            if isinstance(error, openai.APITimeoutError):
                message = f"no reply within {self._timeout:g} s (provider.openai_timeout_s)"
                raise self.failure(TIMED_OUT, message, record) from None
            raise self.failure(
                BROKEN, f"the connection broke ({error.__cause__})", record
            ) from None
        try:
            reply = json.loads(self._without_key(response.text))
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict):
            raise self.failure(MALFORMED, "the reply is not a JSON object", record)
        return reply

    def failure(
        self, stop_reason: str, message: str, record: CallRecord, signal: Signal = "failed"
    ) -> CallFailed:
        safe = redact(self._without_key(message)[: 20 * MAX_MESSAGE_CHARACTERS])
        record.ok, record.error = False, " ".join(safe.split())[:MAX_MESSAGE_CHARACTERS]
        return CallFailed(stop_reason, record.error, record, signal)

    def _without_key(self, text: str) -> str:
        # A placeholder such as `none` is no secret, and may well be part of an answer.
        return text.replace(self._key, REDACTED) if len(self._key) >= 12 else text

    def _status_failure(self, error: APIStatusError, record: CallRecord) -> CallFailed:
        status, body = error.status_code, error.body
        said = str(body.get("message", body) if isinstance(body, dict) else body or "")
        message = f"HTTP {status}: {said}"
        if status == 408 or status >= 500:  # The work may have been done, and billed.
            return self.failure(TIMED_OUT if status == 408 else BROKEN, message, record)
        record.cost_usd = 0.0
        if status == 429 and "insufficient_quota" not in str(body):
            return self.failure(THROTTLED, message, record, _retry_after(error.response))
        if status in (401, 403):
            message = f"HTTP {status}; check {self._server.key_name}: {said}"
        elif status == 404:
            message = f"HTTP 404; check the model's name, and that the address ends in /v1: {said}"
        elif status in (409, 413) or _ABOUT_THIS_CASE.search(str(body)):
            return self.failure(REJECTED, message, record)
        return self.failure(REJECTED, message, record, "fatal")


def _retry_after(response: httpx2.Response) -> Signal:
    seconds = response.headers.get("retry-after", "")
    return float(seconds) if re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", seconds) else "throttled"


@lru_cache(maxsize=16)
def _sdk(server: Server, key: str, timeout: float) -> OpenAI:
    """Kept, so that its connections outlast a decision."""
    import openai

    def keep_plain_headers(request: httpx2.Request) -> None:
        for name in [name for name in request.headers if name not in _PLAIN_HEADERS]:
            del request.headers[name]
        if key:
            request.headers["Authorization"] = f"Bearer {key}"

    transport = openai.DefaultHttpxClient(
        follow_redirects=False,
        event_hooks={"request": [] if server.is_openai else [keep_plain_headers]},
    )
    sdk = openai.OpenAI(
        api_key=key or "none",
        base_url=server.address,
        timeout=timeout,
        max_retries=0,
        http_client=transport,
    )
    weakref.finalize(sdk, transport.close)  # The SDK closes only a transport that it made.
    return sdk
