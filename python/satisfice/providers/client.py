"""One request through the OpenAI SDK, within one time limit."""

from __future__ import annotations

import contextvars
import json
import os
import queue
import threading
import weakref
from collections.abc import Mapping
from contextlib import closing
from functools import lru_cache
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

from satisfice.providers import failures
from satisfice.providers.calls import CallFailed, CallRecord, Signal, Unserved
from satisfice.providers.failures import BROKEN, MALFORMED, NOT_JSON, TIMED_OUT
from satisfice.providers.keys import Server
from satisfice.providers.redaction import MAX_MESSAGE_CHARACTERS, REDACTED, redact
from satisfice.providers.usage import record_usage

if TYPE_CHECKING:
    import httpx2
    from openai import OpenAI

MAX_REPLY_BYTES = 64 << 20

# The SDK adds the account's headers from the environment, whatever the address.
_PLAIN_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-length",
                  "content-type", "user-agent")  # fmt: skip
_building = threading.Lock()


class BadRequest(CallFailed):
    """HTTP 400 or 422, which may name a parameter that the server does not take."""

    said = ""
    parameter: Any = None


class RawResponse(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes


class _TooLarge(Exception):
    pass


class Caller:
    """A server with its key, and what each way of failing to get a reply from it means."""

    def __init__(self, server: Server) -> None:
        self.server, self._key = server, server.key()

    def failure(
        self, stop_reason: str, message: str, record: CallRecord, signal: Signal = "failed"
    ) -> CallFailed:
        safe = redact(self._without_key(message)[: 20 * MAX_MESSAGE_CHARACTERS])
        record.ok, record.error = False, " ".join(safe.split())[:MAX_MESSAGE_CHARACTERS]
        return CallFailed(stop_reason, record.error, record, signal)

    def _transport_failure(self, got: Exception, record: CallRecord, seconds: float) -> CallFailed:
        import httpx2
        import openai

        cause = got.__cause__ or got
        if failures.never_connected(got):
            record.cost_usd = 0.0
            message = f"cannot reach {self.server.address} ({cause})"
            return self.failure(BROKEN, message, record, Unserved("unreachable"))
        if isinstance(got, TimeoutError | openai.APITimeoutError | httpx2.TimeoutException):
            message = f"no reply within {seconds:g} s (provider.openai_timeout_s)"
            return self.failure(TIMED_OUT, message, record)
        if isinstance(got, _TooLarge):
            return self.failure(BROKEN, f"the reply is over {MAX_REPLY_BYTES >> 20} MiB", record)
        return self.failure(BROKEN, f"the connection broke ({cause})", record)

    def _without_key(self, text: str) -> str:
        # A placeholder such as `none` is no secret, and may well be part of an answer.
        return text.replace(self._key, REDACTED) if len(self._key) >= 12 else text

    def _status_failure(
        self, status: int, reply: Any, headers: Mapping[str, str], record: CallRecord
    ) -> CallFailed:
        error = (reply.get("error") if isinstance(reply, dict) else None) or reply
        said = failures.words(error)
        stop_reason, signal, free = failures.status_meaning(status, said, headers)
        advice = ""
        if status == 404:
            advice = "; check the model's name, and that the address ends in /v1"
        elif status in (401, 403) and signal == "fatal":
            advice = f"; check {self.server.key_name}"
        message = f"HTTP {status}{advice}: {said}"
        if (
            record.input_tokens is not None
        ):  # It broke off part of the way, and that part is billed.
            return self.failure(stop_reason, message, record)
        if free:
            record.cost_usd = 0.0
        failed = self.failure(stop_reason, message, record, signal)
        if status in (400, 422) and signal == "failed" and not failures.is_about_the_case(said):
            failed = BadRequest(stop_reason, str(failed), record, signal)
            failed.said = said
            failed.parameter = error.get("param") if isinstance(error, dict) else None
        return failed


class Client(Caller):
    """A decision-maker's line to a server, which threads may share. Retries are the meter's."""

    def __init__(self, server: Server, timeout: float) -> None:
        super().__init__(server)
        self._timeout = min(timeout, threading.TIMEOUT_MAX)
        self._sdk()

    def post(self, path: str, body: dict[str, Any], record: CallRecord) -> dict[str, Any]:
        """The reply's JSON, unchecked, with its usage put on `record`. Raises `CallFailed`."""
        response = self._exchange(path, body, record)
        text = self._without_key(response.content.decode("utf-8-sig", "replace"))
        try:
            reply = json.loads(text)
        except (ValueError, RecursionError):
            reply = text
        served = 200 <= response.status < 300
        if served and isinstance(reply, dict):
            record_usage(reply, record)
        if status := failures.status_within(reply) if served else response.status:
            raise self._status_failure(status, reply, response.headers, record)
        if not isinstance(reply, dict):
            raise self.failure(MALFORMED, NOT_JSON, record)
        return reply

    def _sdk(self) -> OpenAI:
        with _building:
            return _kept_sdk(self.server, self._key, self._timeout)

    def _exchange(self, path: str, body: dict[str, Any], record: CallRecord) -> RawResponse:
        """In a thread that can be left behind: the SDK's own limit starts again at each byte."""
        sdk, deadline = self._sdk(), monotonic() + self._timeout
        result: queue.SimpleQueue[RawResponse | Exception] = queue.SimpleQueue()

        def exchange() -> None:
            try:
                result.put(_send(sdk, path, body, deadline))
            except Exception as error:
                result.put(error)

        run = contextvars.copy_context().run
        threading.Thread(target=run, args=(exchange,), name="satisfice-call", daemon=True).start()
        try:
            got = result.get(timeout=self._timeout)
        except queue.Empty:
            got = TimeoutError()
        if isinstance(got, RawResponse):
            return got
        raise self._transport_failure(got, record, self._timeout)


def _send(sdk: OpenAI, path: str, body: dict[str, Any], deadline: float) -> RawResponse:
    import httpx2
    import openai

    try:
        # The SDK's own reply classes check nothing, and take long to import.
        response = sdk.post(path, body=body, cast_to=httpx2.Response, stream=True)
    except openai.APIStatusError as error:
        return RawResponse(error.status_code, error.response.headers, error.response.content)
    with closing(response):  # Hanging up tells the server to stop its work.
        return read_whole(response, deadline)


def read_whole(response: httpx2.Response, deadline: float) -> RawResponse:
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if monotonic() > deadline:
            raise TimeoutError
        if len(content) > MAX_REPLY_BYTES:
            raise _TooLarge
    return RawResponse(response.status_code, response.headers, bytes(content))


@lru_cache(maxsize=16)
def _kept_sdk(server: Server, key: str, timeout: float) -> OpenAI:
    """Kept, so that its connections outlast a decision."""
    import httpx2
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
        # Connecting gives up first, so that a call which was never sent is known to be free.
        timeout=httpx2.Timeout(timeout, connect=timeout / 2, pool=timeout / 2),
        max_retries=0,
        http_client=transport,
    )
    weakref.finalize(sdk, _close, transport, os.getpid())  # The SDK closes only its own transport.
    return sdk


def _close(transport: httpx2.Client, owner: int) -> None:
    if os.getpid() == owner:  # In a forked child, its lock may be held by a thread that is gone.
        transport.close()


def _forget_connections() -> None:
    """A child that shared its parent's socket would read the reply to another's question."""
    global _building
    _building = threading.Lock()
    _kept_sdk.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_connections)
