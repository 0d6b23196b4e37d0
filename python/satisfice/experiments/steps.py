"""A decision's stored trace as its steps, each with its price and the limits that it left."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

from satisfice.domains.observation import OK, Decision, Remaining
from satisfice.inputs.records import Record
from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.traces import quick_json
from satisfice.providers.calls import CallRecord
from satisfice.strategies.session import as_decision
from satisfice.strategies.trace import (
    CALL,
    CLASSIFY,
    FETCH,
    FORCED,
    SELECT,
    TraceStep,
    restore_step,
)

_ROLES = {SELECT: "selector", CLASSIFY: "classifier", CALL: "agent"}
_LIMITS = [field.name for field in fields(Remaining)]


@dataclass(slots=True)
class Step(Record):
    """One step of a decision, with its price and the limits that it left."""

    index: int
    kind: str
    """`select`, `fetch`, `classify` or an agent's `call`; or, last, `decide` or `fallback`."""
    action: str
    status: str
    summary: str
    reason_code: str
    evidence_ids: list[str]
    conditions: dict[str, float | None] | None
    retrieval_cost: float
    simulated_latency_ms: float
    call: CallRecord | None
    remaining: Remaining


def steps_of(trace: Sequence[TraceStep], info: EvidenceInfo) -> list[Step]:
    return [
        Step(index, **_described(step, price, latency), remaining=Remaining(*left))
        for index, (step, price, latency, left) in enumerate(_priced(trace, info))
    ]


def model_version_of(trace: Sequence[TraceStep]) -> str | None:
    versions = [step.call.model_version for step in trace if step.call]
    return next(filter(None, reversed(versions)), None)


def terminal_of(trace: Sequence[TraceStep], choice: str) -> Decision:
    return as_decision(trace[-1]) if trace else Decision(choice)


class TraceJson:
    """Writes what an export says of stored traces. Most steps repeat, and are written once."""

    def __init__(self, info: EvidenceInfo) -> None:
        self._info = info
        self._steps: dict[Hashable, bytes] = {}
        self._limits: dict[Hashable, bytes] = {}

    def members(self, stored: Any, choice: str) -> bytes:
        """`model_version`, `terminal` and `steps`, without the braces."""
        trace = [restore_step(step) if step[-1] else TraceStep._make(step) for step in stored or ()]
        steps = []
        for index, (step, price, latency, left) in enumerate(_priced(trace, self._info)):
            key = (*step[:5], price, *step.evidence_ids)
            if step.call or step.conditions is not None:
                own = members_as_json(_described(step, price, latency))
            elif not (own := self._steps.get(key, b"")):
                own = self._steps[key] = members_as_json(_described(step, price, latency))
            if not (limits := self._limits.get(left)):
                limits = self._limits[left] = members_as_json(dict(zip(_LIMITS, left, strict=True)))
            steps.append(b'{"index":%d,%b,"remaining":{%b}}' % (index, own, limits))
        terminal = _as_dict(terminal_of(trace, choice))
        ending = members_as_json({"model_version": model_version_of(trace), "terminal": terminal})
        return b'%b,"steps":[%b]' % (ending, b",".join(steps))


def _as_dict(record: Any) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


encode = json.JSONEncoder(separators=(",", ":"), default=_as_dict).encode


def members_as_json(members: dict[str, Any]) -> bytes:
    """Without the braces."""
    return quick_json(members, encode)[1:-1]


def _priced(
    trace: Sequence[TraceStep], info: EvidenceInfo
) -> Iterator[tuple[TraceStep, float, float, tuple[Any, ...]]]:
    """Each step, its price and latency, and the fields of `Remaining` after it."""
    if not trace:
        return
    limits, sources = info.settings["limits"], info.settings["sources"]
    left = {
        FETCH: limits["max_fetches"],
        SELECT: limits["max_selector_calls"],
        CLASSIFY: limits["max_classifier_calls"],
    }
    seconds, money = limits["max_seconds"], limits["spend_cap_usd"]
    path: list[str] = []
    for step in trace:
        kind, action, call = step.kind, step.action, step.call
        price = latency = 0.0
        if kind == FETCH:
            price = info.tariff.next_price(action, path)
            latency = sources[action]["latency_ms"]
            left[FETCH] += action in path  # A repeated tool call is no new fetch.
            path.append(action)
        if kind in left and step.status != FORCED:
            left[kind] -= 1
        if call:
            seconds -= call.elapsed_ms / 1000
        if money is not None:
            money -= price + (call.known_usd if call else 0.0)
        yield step, price, latency, (left[FETCH], left[SELECT], left[CLASSIFY], seconds, money)


def _described(step: TraceStep, price: float, latency: float) -> dict[str, Any]:
    """The fields of a `Step` that do not depend on its place."""
    return {
        "kind": step.kind, "action": step.action, "status": step.status, "summary": step.summary,
        "reason_code": step.reason_code, "evidence_ids": [*step.evidence_ids],
        "conditions": None if step.conditions is None else dict(step.conditions),
        "retrieval_cost": price, "simulated_latency_ms": latency, "call": _call_record(step),
    }  # fmt: skip


def _call_record(step: TraceStep) -> CallRecord | None:
    if (call := step.call) is None:
        return None
    charge, ok = call.charge, step.status == OK
    return CallRecord(
        _ROLES[step.kind],
        charge.provider,
        charge.model,
        charge.input_tokens,
        charge.output_tokens,
        None if call.open_usd else call.known_usd,
        charge.cached_tokens,
        charge.cache_write_tokens,
        call.reasoning_tokens,
        call.model_version,
        call.simulated_latency_ms,
        call.elapsed_ms,
        None if step.probabilities is None else dict(step.probabilities),
        ok,
        None if ok else step.summary,
        charge.service_tier,
    )
