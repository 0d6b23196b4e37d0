"""The OpenAI SDK's clients, with a decision's meter in place of the network.

The meter sits below the SDK, so every way of making a call through it is seen: `parse`, raw
responses, the stream helpers and copies of the client. Only the ways round it are closed here.
"""

from __future__ import annotations

from typing import Any, NoReturn

import httpx2
import openai

from satisfice.providers.agent_requests import Unmeterable
from satisfice.providers.failures import TIMED_OUT
from satisfice.providers.relay import STAND_IN_KEY
from satisfice.strategies.agents.own_calls import AgentReply, OwnCalls
from satisfice.strategies.agents.threaded_call import on_thread


class _Transport(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    def __init__(self, calls: OwnCalls) -> None:
        self._calls = calls

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        request.read()
        return _as_response(self._calls.admit(request)(), request)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        await request.aread()
        return _as_response(await on_thread(self._calls.admit(request), request), request)


class _NoWayRound:
    _calls: OwnCalls

    def copy(self, **options: Any) -> Any:
        if options.get("http_client") is not None:
            self._calls.refuse(Unmeterable("A copy of the client with another http_client"))
        copied = super().copy(**options | {"websocket_base_url": "unused"})  # type: ignore[misc]
        copied._calls = self._calls
        return copied

    with_options = copy

    def _refuse_websocket(self) -> NoReturn:
        self._calls.refuse(Unmeterable("A WebSocket"))

    websocket_base_url = property(_refuse_websocket, lambda self, address: None)


class MeteredOpenAI(_NoWayRound, openai.OpenAI):
    pass


class MeteredAsyncOpenAI(_NoWayRound, openai.AsyncOpenAI):
    pass


def sync_client(calls: OwnCalls) -> openai.OpenAI:
    http = httpx2.Client(transport=_Transport(calls), trust_env=False)
    client = MeteredOpenAI(http_client=http, **_options(calls))
    client._calls = calls
    return client


def async_client(calls: OwnCalls) -> openai.AsyncOpenAI:
    http = httpx2.AsyncClient(transport=_Transport(calls), trust_env=False)
    client = MeteredAsyncOpenAI(http_client=http, **_options(calls))
    client._calls = calls
    return client


def _options(calls: OwnCalls) -> dict[str, Any]:
    seconds = calls.timeout
    return {
        "api_key": STAND_IN_KEY,
        "base_url": calls.connect().address,
        "timeout": httpx2.Timeout(seconds, connect=seconds / 2, pool=seconds / 2),
        "max_retries": 0,
    }


def _as_response(reply: AgentReply, request: httpx2.Request) -> httpx2.Response:
    step, (status, headers, text) = reply
    if not status:
        error = httpx2.ReadTimeout if step.reason_code == TIMED_OUT else httpx2.ReadError
        raise error(step.summary, request=request)
    return httpx2.Response(status, headers=headers, stream=httpx2.ByteStream(text.encode()))
