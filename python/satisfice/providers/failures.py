"""What a server's error means: for the decision, for the bill and for the run."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC
from typing import Any, NamedTuple

from satisfice.providers.calls import Signal, Unserved

REFUSED = "provider_refusal"
CUT_OFF = "provider_cut_off"
MALFORMED = "invalid_output"
REJECTED = "provider_rejected"
THROTTLED = "provider_rate_limit"
TIMED_OUT = "provider_timeout"
BROKEN = "provider_error"

NOT_JSON = "the reply is not a JSON object"
MAX_ERROR_CHARACTERS = 10_000

_BUSY = (429, 498, 503, 529)  # 498 is Groq's "no capacity", and 529 Anthropic's "overloaded".
# Other keys may repeat the case or the model's text, which must not pass for the server's words.
_TELLING_KEYS = ("error", "errors", "message", "msg", "detail", "metadata", "raw", "loc", "param",
                 "code", "type", "status")  # fmt: skip
# Not "quota" or "billing" alone: messages about limits by the minute use those words too.
_NO_CREDIT = re.compile(
    r"insufficient.(quota|credit|balance)|billing.(hard.limit|not.active)|exceeded_current_quota"
    r"|credit.balance|out of credit|(used all|not enough)( \w+)? credit|budget.(has been )?exceeded"
    r"|(spend|spending).limit",
    re.I,
)
_WRONG_JSON = re.compile(r"json_validate|failed_generation|(generate|validate)d? json", re.I)
_ABOUT_THE_INPUT = re.compile(
    r"context.(length|size|window)|too long|too large|content.(filter|policy)|flagged|moderation",
    re.I,
)
_ABOUT_THE_ACCOUNT = re.compile(r"api.key|access to (the )?model|country|region", re.I)
_STATUS_OF_WORDS = (
    (_NO_CREDIT, 402),
    (re.compile(r"rate.?limit|too.many.requests|resource.exhausted", re.I), 429),
    (re.compile(r"overloaded|service.unavailable", re.I), 503),
    (re.compile(r"invalid.api.key|authentication_error", re.I), 401),
    (re.compile(r"invalid_request|invalid_prompt", re.I), 400),
)


class Meaning(NamedTuple):
    stop_reason: str
    signal: Signal
    free: bool
    """Whether it is certain that nothing was billed."""


def status_meaning(status: int, said: str, headers: Mapping[str, str]) -> Meaning:
    """`said` is the error's `words`."""
    if status == 408 or (status >= 500 and status not in _BUSY):
        return Meaning(TIMED_OUT if status == 408 else BROKEN, "failed", free=False)
    wait = retry_after(headers)
    if status == 402 and wait is not None:  # Credit that calls in flight are holding.
        return Meaning(THROTTLED, Unserved("busy", wait), free=True)
    if status == 402 or (_NO_CREDIT.search(said) and not is_about_the_case(said)):
        return Meaning(REJECTED, Unserved("no_credit"), free=True)
    # A request that is larger than a whole minute's allowance would never be served.
    if status in _BUSY and "request too large" not in said.lower():
        reason = THROTTLED if status == 429 else BROKEN
        return Meaning(reason, Unserved("busy", wait or 0.0), free=True)
    lasting = status in (401, 404, 405, 407) or status < 400
    if status == 403 and not is_about_the_case(said):
        lasting = bool(_ABOUT_THE_ACCOUNT.search(said))
    return Meaning(REJECTED, "fatal" if lasting else "failed", free=True)


def error_meaning(error: BaseException) -> Meaning | None:
    """For an SDK's exception that a user's code let through. None if it is no such thing."""
    if never_connected(error):
        return Meaning(BROKEN, Unserved("unreachable"), free=True)
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    if not isinstance(status, int) or not 400 <= status <= 599:
        return None
    headers = getattr(response, "headers", None)
    said = words(getattr(error, "body", None) or error.args[:1])
    return status_meaning(status, said, headers if isinstance(headers, Mapping) else {})


def never_connected(error: BaseException) -> bool:
    """By name, since SDKs are built on several HTTP libraries."""
    return any(
        type(link).__name__ in ("ConnectError", "ConnectTimeout", "PoolTimeout")
        for link in (error, error.__cause__)
    )


def status_within(reply: Any) -> int | None:
    """The status that a reply means, where it is an error that was sent as HTTP 200."""
    if isinstance(reply, list) and reply:
        reply = reply[0]
    if not isinstance(reply, dict):
        return None
    if not (error := reply if reply.get("object") == "error" else reply.get("error")):
        return None
    for key in ("code", "status", "status_code") if isinstance(error, dict) else ():
        code = error.get(key)
        if isinstance(code, int | str) and re.fullmatch(r"[45][0-9][0-9]", str(code)):
            return int(code)
    said = words(error)
    return next((status for pattern, status in _STATUS_OF_WORDS if pattern.search(said)), 500)


def words(body: Any) -> str:
    """All that an error's body says, whichever vendor shaped it; the message first."""
    return "; ".join(dict.fromkeys(filter(None, _texts(body, 8))))[:MAX_ERROR_CHARACTERS]


def is_about_the_case(said: str) -> bool:
    return bool(_ABOUT_THE_INPUT.search(said) or _WRONG_JSON.search(said))


def is_the_model_s_answer(stop_reason: str, message: str) -> bool:
    """Whether a failed call is a fact about the model, so that asking again would flatter it."""
    if stop_reason == REJECTED:
        return bool(_WRONG_JSON.search(message))
    return stop_reason in (REFUSED, CUT_OFF, MALFORMED) and message != NOT_JSON


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for: in milliseconds, in seconds or as a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", given := str(headers.get(name, "")).strip()):
            return float(given) * unit
    if (until := _moment(headers.get("retry-after"))) is None:
        return None
    # By the server's own clock, which may differ from ours.
    return max(0.0, until - (_moment(headers.get("date")) or time.time()))


def _moment(date: str | None) -> float | None:
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(str(date))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def _texts(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, dict):
        for key in _TELLING_KEYS:
            yield from _texts(value.get(key), depth - 1)
    elif depth and isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item, depth - 1)
