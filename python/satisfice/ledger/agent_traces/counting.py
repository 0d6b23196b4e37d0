"""Counts each call in a trace once, however many spans tell of it, and finds the decision."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass

from satisfice.ledger.agent_traces.steps import (
    AGENT,
    ASIDE,
    CALL,
    CHAIN,
    EMBEDDING,
    TOOL,
    SpanStep,
    Usage,
)

MAX_DEPTH = 500


class TooDeep(Exception):
    """Spans are nested past `MAX_DEPTH`, or are their own ancestors."""


@dataclass(slots=True)
class Counted:
    tools: list[str]
    """In the order in which they were called."""
    calls: list[SpanStep]
    label: str | None


def count_once(steps: list[SpanStep], parents: Mapping[int, int]) -> Counted:
    steps = sorted(steps, key=lambda step: (step.start, -step.end))
    above = _models_above(steps, parents)
    summing = {parent for chain in above.values() for parent in chain}
    seen = [step for step in steps if step.kind in (CALL, EMBEDDING) and step not in summing]
    _tell_apart(seen, parents)
    # Equal tokens are the surer sign, so those are paired first.
    groups = _twins(_twins([[step] for step in seen], _tokens), _kind)
    calls = [_merged(group) for group in groups]
    beneath: dict[SpanStep, dict[SpanStep, None]] = {}
    for call, group in zip(calls, groups, strict=True):
        for parent in (parent for step in group for parent in above[step]):
            beneath.setdefault(parent, {})[call] = None
    for parent in reversed(steps):
        if parent in beneath:
            _fill_in(list(beneath[parent]), parent)
    if not any(call.usage for call in calls):  # Then an agent's total is all that is known.
        totals = [[step] for step in steps if step.usage and not above[step]]
        calls = [_merged(group) for group in _twins(totals, _tokens)] or calls
    tools = _twins([[step] for step in steps if step.kind == TOOL], lambda step: step.name)
    return Counted([group[0].name for group in tools], calls, _decision(steps, groups))


def are_one_call(first: SpanStep, second: SpanStep) -> bool:
    """Whether two instrumentations saw one call. Callbacks overlap, where wrappers would nest."""
    if first.observer == second.observer or first.start > second.end or second.start > first.end:
        return False
    if first.kind == TOOL or (first.reply and first.reply == second.reply):
        return True
    if first.usage and second.usage:
        ours, theirs = first.usage, second.usage
        cache = {0, ours.cached + ours.written, theirs.cached + theirs.written}
        return ours.output == theirs.output and abs(ours.input - theirs.input) in cache
    names = [step.name.rpartition("/")[2] for step in (first, second)]
    return first.failed == second.failed and max(names, key=len).startswith(min(names, key=len))


def _models_above(
    steps: list[SpanStep], parents: Mapping[int, int]
) -> dict[SpanStep, list[SpanStep]]:
    """For each step, the spans above it that may sum it up. It marks those within a tool."""
    by_span, above = {step.span: step for step in steps}, dict[SpanStep, list[SpanStep]]()
    for step in steps:
        above[step], span = [], step.span
        for _ in range(MAX_DEPTH):
            if (span := parents.get(span, 0)) not in parents:
                break
            parent = by_span.get(span)
            if parent and parent.kind in (TOOL, ASIDE):
                step.is_aside = True
            elif parent and not step.is_aside and _may_sum_up(parent, step):
                above[step].append(parent)
        else:
            raise TooDeep
    return above


def _may_sum_up(parent: SpanStep, step: SpanStep) -> bool:
    if parent.kind in (CALL, EMBEDDING):
        return parent.kind == step.kind
    return parent.usage is not None and step.kind in (CALL, AGENT, CHAIN)


def _tell_apart(calls: list[SpanStep], parents: Mapping[int, int]) -> None:
    """The console names no instrumentation, but one reply in two places has been seen by two."""
    first: dict[tuple[int, str], SpanStep] = {}
    for call in calls:
        earlier = first.setdefault((call.reply, call.observer), call)
        is_elsewhere = parents[call.span] != parents[earlier.span]
        if call.reply and is_elsewhere and _tokens(call) == _tokens(earlier):
            call.observer += " again"


def _tokens(step: SpanStep) -> Hashable:
    return step.usage[:2] if step.usage else step


def _kind(step: SpanStep) -> Hashable:
    return step.kind


def _twins(
    groups: list[list[SpanStep]], key: Callable[[SpanStep], Hashable]
) -> list[list[SpanStep]]:
    """Joins groups of the same key that tell of one call. They stay in order of time."""
    joined: list[list[SpanStep]] = []
    running: dict[Hashable, dict[frozenset[str], list[list[SpanStep]]]] = {}
    for group in groups:
        first, observers = group[0], frozenset(step.observer for step in group)
        # By who saw them, so that many calls at once by one instrumentation are not compared.
        waiting = running.setdefault(key(first), {})
        for others in [others for others in waiting if others.isdisjoint(observers)]:
            waiting[others] = [other for other in waiting[others] if other[0].end >= first.start]
            if twin := next((g for g in waiting[others] if are_one_call(g[0], first)), None):
                waiting[others].remove(twin)
                twin += group
                waiting.setdefault(others | observers, []).append(twin)
                break
        else:
            joined.append(group)
            waiting.setdefault(observers, []).append(group)
    return joined


def _merged(group: list[SpanStep]) -> SpanStep:
    for twin in group[1:]:
        add_details(group[0], twin)
        group[0].is_aside |= twin.is_aside
    return group[0]


def add_details(call: SpanStep, twin: SpanStep) -> None:
    """Takes over what only the other span knew, such as the tokens that were cached."""
    if twin.usage and (not call.usage or _detail(twin.usage) > _detail(call.usage)):
        call.usage = twin.usage
    call.name, call.asked = call.name or twin.name, call.asked or twin.asked
    call.provider, call.tier = call.provider or twin.provider, call.tier or twin.tier
    if not call.label and twin.label is not None:
        call.label = twin.label


def _detail(usage: Usage) -> tuple[int, ...]:
    return usage.cached + usage.written, usage.input, usage.total


def _fill_in(calls: list[SpanStep], parent: SpanStep) -> None:
    """What a parent's sum leaves over belongs to those of its calls that state no tokens."""
    known = [call.usage for call in calls if call.usage]
    silent = [call for call in calls if not call.usage and not call.failed]
    answered = [call for call in calls if not call.failed] or calls
    if parent.kind in (CALL, EMBEDDING) and len(answered) == 1:
        add_details(answered[0], parent)
    elif parent.usage and silent and len({call.name for call in silent}) == 1:
        left = [whole - sum(parts) for whole, *parts in zip(parent.usage, *known, strict=True)]
        if left[0] > 0 and min(left[:4]) >= 0:
            for call in silent:
                call.usage, call.name = Usage(0, 0, 0, 0, 0, 0), call.name or parent.name
            silent[0].usage = Usage._make([*left[:4], 0, 0])


def _decision(steps: list[SpanStep], groups: list[list[SpanStep]]) -> str | None:
    """The agent's result, else the last model call's text."""
    calls = [group[0] for group in groups if group[0].kind == CALL]
    results = [step for step in steps if step.kind in (AGENT, CHAIN)]
    if not calls or not all(call.is_aside for call in calls):
        calls, results = _own(calls), _own(results)
    last = max(calls, key=_end, default=None)
    # An agent's result stands even if a later call, such as one that writes an email, follows it.
    ended = max((step.end for step in results if step.kind == AGENT), default=0)
    at_work_until = max((call.end for call in calls if call.start <= ended), default=0)
    for result in sorted(results, key=_end, reverse=True):
        if result.kind == AGENT:
            is_final = result.end >= at_work_until
        else:
            is_final = not last or (result.start <= last.start and result.end >= last.end)
        if is_final and result.label is not None:
            return result.label
    return last.label if last else None


def _own(steps: Iterable[SpanStep]) -> list[SpanStep]:
    return [step for step in steps if not step.is_aside]


def _end(step: SpanStep) -> int:
    return step.end
