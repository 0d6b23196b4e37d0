"""A file's traces as runs: for each, its case, its tools, its model calls and its decision."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from satisfice.inputs.errors import InputError, did_you_mean, quote
from satisfice.inputs.tables.cells import cell_text
from satisfice.ledger.agent_traces.counting import (
    MAX_DEPTH,
    TooDeep,
    add_details,
    are_one_call,
    count_once,
)
from satisfice.ledger.agent_traces.files import Event, Span, TraceFile
from satisfice.ledger.agent_traces.replies import Labels, as_json
from satisfice.ledger.agent_traces.steps import (
    AGENT,
    CALL,
    CHAIN,
    SpanStep,
    Usage,
    step_of,
    told_by,
)

CASE_ID = "case.id"
MAX_SPANS = 20_000
"""In one trace."""
_MOST_KEYS = 2000
_MOST_AT_ONCE = 64


@dataclass(slots=True)
class Run:
    case_id: str
    is_named: bool
    """Whether the case's id came from an attribute, and is not the trace's."""
    line: int
    start: int
    end: int
    tools: list[str]
    calls: list[SpanStep]
    label: str | None
    """None if the trace holds no decision, and `NO_LABEL` if it holds one that is no label."""


@dataclass(slots=True)
class Runs:
    runs: list[Run] = field(default_factory=list)
    """By the time of their start."""
    n_other: int = 0
    """Traces that are not an agent's."""
    n_rootless: int = 0
    printed: list[int] = field(default_factory=list)


@dataclass(slots=True)
class _Trace:
    line: int
    start: int = 2**64
    end: int = 0
    links: array[int] = field(default_factory=lambda: array("q"))
    """The hash of each span's id, and of its parent's."""
    steps: list[SpanStep] = field(default_factory=list)
    case_id: str = ""
    other_case_id: str = ""
    top_case_id: str = ""
    has_root: bool = False
    told: dict[int, tuple[str | None, Usage | None]] | None = None


def read_runs(path: Path, labels: Sequence[str], case_id: str | None = None) -> Runs:
    """`case_id` is the attribute that names a case. Spans may come in any order."""
    file, known = TraceFile(path), Labels(labels)
    traces: dict[str, _Trace] = {}
    keys: set[str] = set()
    for line, item in file:
        if isinstance(item, Event) and not (told := told_by(item, known)):
            continue
        trace = traces.get(item.trace_id) or traces.setdefault(item.trace_id, _Trace(line))
        if isinstance(item, Event):
            assert told
            trace.told = trace.told or {}
            trace.told[hash(item.span_id)] = told
            continue
        _add(trace, item, known, case_id or CASE_ID)
        if len(trace.links) > 2 * MAX_SPANS:
            raise InputError(
                f"{path}, line {line}: trace {quote(item.trace_id)} has more than the limit of "
                f"{MAX_SPANS:,} spans. A trace is one decision, so start a new one for each case."
            )
        if case_id and len(keys) < _MOST_KEYS:
            keys.update(item.attributes)
    found = Runs(printed=file.printed)
    found.runs = _without_strays(list(_runs(path, traces, found)))
    if not found.runs:
        raise InputError(
            f"{path}: no trace in it has a model's or a tool's span. Record them under the GenAI "
            "semantic conventions or OpenInference."
        )
    if case_id and not any(run.is_named for run in found.runs):
        raise InputError(
            f"{path}: no span has the attribute {quote(case_id)}, which is to name the case."
            f"{did_you_mean(case_id, sorted(keys))}"
        )
    found.runs.sort(key=lambda run: (run.start, run.case_id))
    return found


def _add(trace: _Trace, span: Span, labels: Labels, key: str) -> None:
    trace.links.extend((hash(span.span_id), hash(span.parent_id)))
    trace.start, trace.end = min(trace.start, span.start), max(trace.end, span.end)
    if step := step_of(span, labels):
        trace.steps.append(step)
    is_root = not span.parent_id.strip("0")
    trace.has_root |= is_root
    if case_id := _case_id(span, key):
        if is_root:
            trace.top_case_id = case_id
        elif trace.case_id and trace.case_id != case_id:
            trace.other_case_id = case_id
        else:
            trace.case_id = case_id


def _case_id(span: Span, key: str) -> str:
    """LangChain's metadata reaches a span as JSON, or under OpenLLMetry's prefix."""
    attributes = span.attributes
    value = attributes.get(key, attributes.get(f"traceloop.association.properties.{key}"))
    if value is None and isinstance(text := attributes.get("metadata"), str) and key in text:
        value = metadata.get(key) if isinstance(metadata := as_json(text), dict) else None
    return cell_text(span.resource.get(key) if value is None else value).strip()


def _runs(path: Path, traces: dict[str, _Trace], found: Runs) -> Iterator[Run]:
    """Each trace is let go of once it is counted."""
    while traces:
        trace_id, trace = traces.popitem()
        place = f"{path}, line {trace.line}: trace {quote(trace_id)}"
        # An export that was tried again repeats its spans.
        steps = {step.span: step for step in trace.steps}
        case_id = trace.top_case_id or trace.case_id
        if all(step.kind == CHAIN for step in steps.values()) and not case_id:
            found.n_other += 1
            continue
        if trace.other_case_id and not trace.top_case_id:
            raise InputError(
                f"{place} names two cases, {quote(case_id)} and {quote(trace.other_case_id)}. A "
                "trace is one decision: start one for each case, or name another with --case-id."
            )
        for span, (label, usage) in (trace.told or {}).items():
            if (step := steps.get(span)) and step.kind in (CALL, AGENT):
                step.label, step.usage = step.label or label, step.usage or usage
        try:
            parents = dict(zip(trace.links[::2], trace.links[1::2], strict=True))
            counted = count_once(list(steps.values()), parents)
        except TooDeep:
            raise InputError(
                f"{place} has spans nested over {MAX_DEPTH} deep, or in a circle. Delete it."
            ) from None
        found.n_rootless += not trace.has_root
        when = trace.line, trace.start, trace.end
        yield Run(
            case_id or trace_id, bool(case_id), *when, counted.tools, counted.calls, counted.label
        )


def _without_strays(runs: list[Run]) -> list[Run]:
    """With no span around the case, a second instrumentation starts a trace for each call."""

    def is_lone(run: Run) -> bool:
        return not (run.is_named or run.tools) and [(run.start, run.end)] == [
            (call.start, call.end) for call in run.calls
        ]

    def key(call: SpanStep) -> tuple[int, ...]:
        return call.usage[:2] if call.usage else ()

    lone: dict[tuple[int, ...], list[SpanStep]] = {}
    for run in sorted(filter(is_lone, runs), key=lambda run: run.start):
        lone.setdefault(key(run.calls[0]), []).append(run.calls[0])
    strays: set[SpanStep] = set()
    for call in (call for run in runs if lone and not is_lone(run) for call in run.calls):
        near = lone.get(key(call), [])
        first = bisect_left(near, call.start, key=lambda step: step.start)
        for twin in near[first : first + _MOST_AT_ONCE]:
            if twin not in strays and twin.end <= call.end and are_one_call(call, twin):
                strays.add(twin)
                add_details(call, twin)
                break
    return [run for run in runs if not (run.calls and run.calls[0] in strays)]
