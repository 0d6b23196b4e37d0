"""Checks what a pipeline returned, prices it, and keeps it in a form that can be stored."""

from __future__ import annotations

import math
import numbers
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from satisfice.inputs.validation import MAX_AMOUNT
from satisfice.providers.prices import PriceTable
from satisfice.providers.redaction import redact
from satisfice.routing._decision import Decision
from satisfice.routing._values import described, to_json

PIPELINE, VALIDATION, TIMEOUT, SCORER = "pipeline", "validation", "timeout", "scorer"
"""Where an item failed."""

MAX_ERROR_CHARACTERS = 2000


class Reply(NamedTuple):
    """One call, before it is scored. The order of the fields is part of the store's format."""

    latency_ms: float
    answer: str | None
    answer_is_json: bool
    """An answer that is text or null stands as it is; any other is written as JSON."""
    route: str | None
    cost_usd: float | None
    cost_source: str
    model: str | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    stages: str | None = None
    score: float | None = None
    error: str | None = None
    error_stage: str | None = None


Scored = tuple[Reply, bool]
"""A reply, and whether it was correct."""


def failure(stage: str, message: str, latency_ms: float) -> Reply:
    return Reply(latency_ms, None, False, None, None, "unknown", error=message, error_stage=stage)


def read_decision(given: object, latency_ms: float, prices: PriceTable) -> Reply:
    """A bad field fails the item, but a good cost and route are kept: the money was spent."""
    if not isinstance(given, Decision):
        kind = type(given)
        name = f"{kind.__module__}.Decision" if kind.__name__ == "Decision" else kind.__name__
        problem = f"the pipeline returned {name}, not a satisfice.routing.Decision"
        return failure(VALIDATION, problem, latency_ms)
    problems: list[str] = []
    answer, route, cost, error = given.answer, given.route, given.cost_usd, given.error
    model, tokens_in, tokens_out = given.model, given.tokens_in, given.tokens_out
    if type(cost) is not float or not 0 <= cost <= MAX_AMOUNT:
        cost = _number(cost, "cost_usd", 0, problems)
    if model is not None or tokens_in is not None or tokens_out is not None:
        model = _text(model, "model", problems)
        tokens_in = _count(tokens_in, "tokens_in", problems)
        tokens_out = _count(tokens_out, "tokens_out", problems)
    source = "reported"
    if cost is None:
        cost = None if problems or not model else _price(prices, model, tokens_in, tokens_out)
        source = "unknown" if cost is None else "estimated"
    if type(route) is not str or not route:
        if route is None and error is None:
            problems.append("route is None, which only a failure's may be")
        route = _text(route, "route", problems)
    if (score := given.score) is not None:
        score = _number(score, "score", -math.inf, problems)
    if is_json := answer is not None and type(answer) is not str:
        answer = _json(answer, "answer", problems) or "null"
    stages = None if given.stages is None or given.stages == {} else _stages(given.stages, problems)
    stage = None
    if error is not None and (error := _text(error, "error", problems)):
        error, stage = _safe(error), PIPELINE
    elif problems:
        error, stage = _safe(f"Decision.{problems[0]}"), VALIDATION
    return tuple.__new__(Reply, (latency_ms, answer, is_json, route, cost, source, model, tokens_in,
                                 tokens_out, stages, score, error, stage))  # fmt: skip


def _price(prices: PriceTable, model: str, sent: int | None, received: int | None) -> float | None:
    """A count that is missing makes the cost unknown, unless such tokens are free."""
    cost = prices.price("", model, sent or 0, received or 0)
    if sent is None or received is None:
        counts = (1000 if count is None else count for count in (sent, received))
        return cost if cost == prices.price("", model, *counts) else None
    return cost


@lru_cache(maxsize=256)
def _safe(message: str) -> str:
    return redact(message)[:MAX_ERROR_CHARACTERS]


def _text(value: object, name: str, problems: list[str]) -> str | None:
    if isinstance(value, str) and value:
        return str.__str__(value)  # The value of an enum, rather than its name.
    if value is not None:
        problems.append(f"{name} is {described(value)}; it must be text, and not empty")
    return None


def _number(value: Any, name: str, least: float, problems: list[str]) -> float | None:
    if value is None:
        return None
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool):
        with suppress(OverflowError, ValueError):
            if (number := float(value)) >= least and abs(number) <= MAX_AMOUNT:
                return number
    rule = "a finite number" if least else "a finite number that is not negative"
    problems.append(f"{name} is {described(value)}; it must be {rule}")
    return None


def _count(value: Any, name: str, problems: list[str]) -> int | None:
    number = _number(value, name, 0, problems)
    if number is not None and not number.is_integer():
        problems.append(f"{name} is {value}; it must be a whole number")
    return None if number is None else int(number)


def _json(value: object, name: str, problems: list[str]) -> str | None:
    try:
        return to_json(value, name)
    except ValueError as error:
        problems.append(str(error))
        return None


def _stages(stages: object, problems: list[str]) -> str | None:
    if isinstance(stages, dict) and all(isinstance(stage, dict) for stage in stages.values()):
        return _json(stages, "stages", problems)
    problems.append('stages must map each name to an object, like {"lookup": {"correct": True}}')
    return None
