"""Sends an agent's request on to the server, and reads the whole reply for what it used."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

from satisfice.providers import failures, streams
from satisfice.providers.agent_requests import EMBEDDINGS, AgentRequest
from satisfice.providers.calls import CallFailed, CallRecord
from satisfice.providers.client import Caller, RawResponse, read_whole
from satisfice.providers.failures import BROKEN, MALFORMED, NOT_JSON
from satisfice.providers.usage import record_usage

if TYPE_CHECKING:
    import httpx2

STAND_IN_KEY = "metered"
"""What an agent's client holds, so that no copy of its key can be used past the meter."""
_KEPT_HEADERS = ("content-type", "x-request-id", "retry-after", "retry-after-ms")
_building = threading.Lock()


class Relayed(NamedTuple):
    """A reply as the SDK is to be given it. The status is 0 where none came."""

    status: int
    headers: dict[str, str]
    text: str


class Relay(Caller):
    """An agent's line to a server, which threads may share. Retries are the meter's."""

    def send(
        self, request: AgentRequest, sent: httpx2.Request, record: CallRecord, seconds: float
    ) -> tuple[Relayed, CallFailed | None]:
        """Puts the usage on `record`. `sent` is the SDK's own request, for its headers."""
        deadline = monotonic() + seconds
        try:
            response = self._exchange(request.body, sent, deadline)
            is_refused = response.status in (400, 422) and b"stream_options" in response.content
            if is_refused and not request.asked_for_usage:
                response = self._exchange(json.loads(sent.content), sent, deadline)
        except Exception as error:
            limit = min(seconds, sent.extensions.get("timeout", {}).get("read") or seconds)
            return Relayed(0, {}, ""), self._transport_failure(error, record, limit)
        text = self._without_key(response.content.decode("utf-8-sig", "replace"))
        headers = {name: value for name in _KEPT_HEADERS if (value := response.headers.get(name))}
        relayed = Relayed(response.status, headers, text)
        return relayed, self._failure_in(text, response, request.path, record)

    def _exchange(self, body: Any, sent: httpx2.Request, deadline: float) -> RawResponse:
        import httpx2

        content = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()
        headers = self._headers(sent.headers)
        request = httpx2.Request(
            "POST", sent.url, headers=headers, content=content, extensions=sent.extensions
        )
        with _building:
            transport = _kept_transport()
        with closing(transport.send(request, stream=True)) as response:
            return read_whole(response, deadline)

    def _headers(self, given: Mapping[str, str]) -> dict[str, str]:
        dropped = {"content-length"}
        if not self.server.is_openai:  # The SDK adds the account's own, whatever the address.
            lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
            dropped |= {line.partition(":")[0].strip().lower() for line in lines}
            dropped |= {"openai-organization", "openai-project"}
            dropped |= {name for name in given if name.startswith("x-stainless")}
        headers = {name: value for name, value in given.items() if name not in dropped}
        if headers.get("authorization") in (None, f"Bearer {STAND_IN_KEY}"):
            headers.pop("authorization", None)
            headers |= {"authorization": f"Bearer {self._key}"} if self._key else {}
        return headers

    def _failure_in(
        self, text: str, response: RawResponse, path: str, record: CallRecord
    ) -> CallFailed | None:
        try:
            reply = streams.summary_of(text) if streams.is_stream(text) else json.loads(text)
        except (ValueError, RecursionError):
            reply = text
        if not 200 <= response.status < 300:
            return self._status_failure(response.status, reply, response.headers, record)
        if not isinstance(reply, dict):
            return self.failure(MALFORMED, NOT_JSON, record)
        if path == EMBEDDINGS and isinstance(reply.get("usage"), dict):
            reply["usage"].setdefault("completion_tokens", 0)
        record_usage(reply, record)
        if reply.get("error") and reply.get("began"):  # What came before it may be billed.
            return self.failure(BROKEN, failures.words(reply["error"]), record)
        if status := failures.status_within(reply):
            return self._status_failure(status, reply, response.headers, record)
        if reply.get("ended") is False:
            return self.failure(BROKEN, "the stream broke off", record)
        if not any(map(reply.get, ("ended", "choices", "output", "data", "answers", "status"))):
            return self.failure(BROKEN, "the reply holds no answer", record)
        return (
            self.failure(BROKEN, "it failed", record) if reply.get("status") == "failed" else None
        )


@cache
def _kept_transport() -> httpx2.Client:
    """Kept, so that its connections outlast a decision."""
    import openai

    return openai.DefaultHttpxClient(follow_redirects=False)


def _forget_connections() -> None:
    global _building
    _building = threading.Lock()
    _kept_transport.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_connections)
