"""Checks what a decision-maker answers, and turns it into a trace step."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from numbers import Real
from typing import Any

from satisfice.domains.observation import OK
from satisfice.inputs.errors import not_one_of, quote
from satisfice.providers.redaction import redact
from satisfice.strategies.labels import as_label
from satisfice.strategies.state import ILLEGAL_ACTION, INVALID_OUTPUT, OUT_OF_MONEY
from satisfice.strategies.trace import DECIDE, FAILED, SELECT, Call, Pairs, TraceStep

MAX_TEXT_CHARACTERS = 2000


class _Malformed(Exception):
    pass


def read_reply(
    kind: str,
    reply: Any,
    options: Collection[str],
    shown: Collection[str],
    sources: Collection[str],
    call: Call | None = None,
) -> TraceStep:
    """`options` are the legal answers, and `shown` the ids of the evidence that it may cite."""
    try:
        step = as_step(kind, reply, call)
        if kind == DECIDE and step.action not in options:
            step = step._replace(action=as_label(step.action, options))
        for name in step.evidence_ids:
            if name not in shown:
                raise _Malformed(f"it cites {quote(name)}, which is not among the evidence")
        if step.action not in options:
            return refusal(step, options, sources)
        for name, _ in step.probabilities or () if kind != SELECT else ():
            if name not in options:
                raise _Malformed(f"under probabilities, {not_one_of('label', name, options)}")
    except _Malformed as error:
        return failure(kind, INVALID_OUTPUT, redact(str(error)), call)
    return step


def as_step(kind: str, reply: Any, call: Call | None) -> TraceStep:
    """The reply is a dict, or an object with the same attributes."""
    get = reader(reply)
    key = "next_action" if kind == SELECT else "action"
    if not isinstance(action := get(key), str):
        raise _Malformed(f'{quote(reply)} has no {key}; it should be like {{"{key}": "..."}}')
    return TraceStep(
        kind,
        str.__str__(action),  # The value, if it is a member of an enum.
        OK,
        _text(get("reason_code")),
        _text(get("summary")),
        _names(get("evidence_refs")),
        _shares(get("probabilities"), "probabilities"),
        _shares(get("condition_estimates"), "condition_estimates", unknown=True),
        _names(get("missing_requirements")),
        call,
    )


def reader(given: Any) -> Callable[[str], Any]:
    """Reads a dict's keys or an object's attributes alike; one that is absent is None."""
    if isinstance(given, dict | Mapping):
        return given.get
    return lambda key: getattr(given, key, None)


def refusal(step: TraceStep, options: Collection[str], sources: Collection[str]) -> TraceStep:
    """The failure of an answer that was not on offer."""
    if step.kind == SELECT and step.action in sources:
        reason, message = ILLEGAL_ACTION, f"{quote(step.action)} was chosen twice"
    else:
        what = "source" if step.kind == SELECT else "label"
        reason, message = INVALID_OUTPUT, redact(not_one_of(what, step.action, options))
    return failure(step.kind, reason, message, step.call)


def too_dear(kind: str) -> TraceStep:
    return failure(kind, OUT_OF_MONEY, "the next call would go over limits.spend_cap_usd")


def failure(kind: str, stop_reason: str, message: str, call: Call | None = None) -> TraceStep:
    return TraceStep(kind, "", FAILED, stop_reason, message, call=call)


def _text(value: Any) -> str:
    return "" if value is None else str(value)[:MAX_TEXT_CHARACTERS]


def _names(value: Any) -> tuple[str, ...]:
    if value is None:
        return ()
    if not isinstance(value, list | tuple | set):
        raise _Malformed(f"{quote(value)} should be a list")
    return tuple(map(_text, value))


def _shares(value: Any, name: str, *, unknown: bool = False) -> Pairs | None:
    if value is None:
        return None
    if not isinstance(value, dict | Mapping):
        raise _Malformed(f"{name} should map each name to a number from 0 to 1")
    pairs = []
    for key, share in value.items():
        if type(share) is not float and isinstance(share, Real):
            share = float(share)
        if not ((type(share) is float and 0 <= share <= 1 + 1e-6) or (share is None and unknown)):
            raise _Malformed(f"under {name}, {quote(key)} is {quote(share)}, not from 0 to 1")
        pairs.append((str(key), share))
    return tuple(pairs) or None
