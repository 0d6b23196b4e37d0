"""Reads a streamed reply, of Chat Completions or Responses, once all of it has come."""

from __future__ import annotations

import json
import re
from typing import Any

from satisfice.providers.replies import dig

_EVENT_END = re.compile(r"\r\n\r\n|\n\n|\r\r")
_DATA = re.compile(r"(?:^|[\r\n])data: ?([^\r\n]*)")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def is_stream(text: str) -> bool:
    """By its content, since a server may answer a request for a stream with plain JSON."""
    return text.lstrip().startswith(("data:", "event:", ":", "id:", "retry:"))


def summary_of(text: str) -> dict[str, Any]:
    """The stream's model, usage and error, as a plain reply would give them.

    `began` says whether anything came before an error, and `ended` whether the stream is whole.
    """
    found: dict[str, Any] = {"began": False, "ended": False}
    for event in map(_data, _EVENT_END.split(text)):
        if not isinstance(event, dict):
            found["ended"] |= event == "[DONE]"
            continue
        reply = inner if isinstance(inner := event.get("response"), dict) else event
        found |= {k: reply[k] for k in ("model", "usage", "service_tier", "error") if reply.get(k)}
        if event.get("type") == "error":
            found["error"] = event.get("error") or event
        found["began"] |= "error" not in found and bool(event.get("choices") or event.get("delta"))
        is_last = event.get("type") in _LAST_EVENTS or dig(event, "choices", 0, "finish_reason")
        found["ended"] |= bool(is_last)
    return found


def without_usage(text: str) -> str:
    """Less its chunk of usage alone, whose empty `choices` trips code that did not ask for it."""
    return "\n\n".join(part for part in _EVENT_END.split(text) if not _is_usage_alone(part))


def _is_usage_alone(part: str) -> bool:
    event = _data(part)
    return bool(dig(event, "usage")) and not event.get("choices") and not event.get("error")


def _data(part: str) -> Any:
    text = "\n".join(_DATA.findall(part))
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text.strip()
