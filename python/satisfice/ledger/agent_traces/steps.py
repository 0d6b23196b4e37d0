"""What a span stands for, under the GenAI semantic conventions, OpenInference and OpenLLMetry."""

from __future__ import annotations

from dataclasses import dataclass
from sys import intern
from typing import Any, NamedTuple

from satisfice.ledger.agent_traces.files import Attributes, Event, Span
from satisfice.ledger.agent_traces.replies import Labels, as_json, message_text, output_text

CALL, EMBEDDING, TOOL, AGENT, CHAIN, ASIDE = "call", "embedding", "tool", "agent", "chain", "aside"
"""An aside, such as a guardrail, may call a model, but it does not give the decision."""

_KINDS = {
    **dict.fromkeys(("llm", "chat", "text_completion", "completion", "generate_content"), CALL),
    **dict.fromkeys(("embedding", "embeddings"), EMBEDDING),
    **dict.fromkeys(("tool", "execute_tool"), TOOL),
    **dict.fromkeys(("agent", "invoke_agent"), AGENT),
    **dict.fromkeys(("chain", "workflow", "invoke_workflow", "task", "execute_task"), CHAIN),
    **dict.fromkeys(("guardrail", "guardrail_check", "evaluator", "retriever", "reranker"), ASIDE),
    **dict.fromkeys(("create_agent", "agent_handoff", "handoff", "prompt"), ""),
}
_KIND_KEYS = (
    "gen_ai.operation.name", "openinference.span.kind", "llm.request.type", "traceloop.span.kind",
)  # fmt: skip
_TOOL_KEYS = ("gen_ai.tool.name", "tool.name", "traceloop.entity.name")
_ASKED_KEYS = ("gen_ai.request.model", "llm.request.model_name", "model_name")
_MODEL_KEYS = ("gen_ai.response.model", "llm.model_name", "embedding.model_name")
_PROVIDER_KEYS = ("gen_ai.provider.name", "llm.provider", "gen_ai.system", "llm.system")
_TIER_KEYS = ("openai.response.service_tier", "gen_ai.openai.response.service_tier")
_RESULT_KEYS = ("output.value", "traceloop.entity.output", "gen_ai.task.output")
_REPLY_EVENTS = (
    "gen_ai.choice", "gen_ai.content.completion", "gen_ai.client.inference.operation.details",
)  # fmt: skip


def _names(gen_ai: str, open_inference: str) -> tuple[str, ...]:
    return (
        *(f"gen_ai.usage.{name}" for name in gen_ai.split()),
        *(f"llm.token_count.{name}" for name in open_inference.split()),
    )


_USAGE_KEYS = (
    _names("input_tokens prompt_tokens", "prompt"),
    _names("output_tokens completion_tokens", "completion"),
    _names(
        "cache_read.input_tokens cache_read_input_tokens cache_read_tokens cached_tokens "
        "input_tokens.cached details.cache_read_tokens details.cached_tokens "
        "details.cache_read_input_tokens details.cached_content_tokens",
        "prompt_details.cache_read",
    ),
    _names(
        "cache_creation.input_tokens cache_write.input_tokens cache_creation_input_tokens "
        "input_tokens.cache_write details.cache_write_tokens details.cache_creation_input_tokens",
        "prompt_details.cache_write",
    ),
    _names(
        "reasoning.output_tokens reasoning_tokens details.reasoning_tokens details.thoughts_tokens",
        "completion_details.reasoning",
    ),
    (*_names("total_tokens", "total"), "llm.usage.total_tokens"),
)


class Usage(NamedTuple):
    """Tokens as a span states them."""

    input: int
    output: int
    cached: int
    written: int
    reasoning: int
    total: int
    """0 if it is not stated."""


@dataclass(slots=True, eq=False)
class SpanStep:
    """The little that is kept of a span."""

    kind: str
    span: int
    start: int
    end: int
    failed: bool
    observer: str = ""
    """Equal for spans that one instrumentation made in the same way."""
    name: str = ""
    """The tool, or the model that answered."""
    asked: str = ""
    """The model that was asked for."""
    provider: str = ""
    tier: str = ""
    usage: Usage | None = None
    reply: int = 0
    """A hash of the reply's id."""
    label: str | None = None
    is_aside: bool = False
    """Whether it was made within a tool or an aside."""


def step_of(span: Span, labels: Labels) -> SpanStep | None:
    attributes = span.attributes
    if not attributes or not (kind := _kind(span)):
        return None
    step = SpanStep(kind, hash(span.span_id), span.start, span.end, span.failed)
    if kind == TOOL:
        step.name = _text(attributes, _TOOL_KEYS) or intern(span.name.removeprefix("execute_tool "))
        step.observer = intern(f"{span.scope} {span.name}")
        return step
    if kind == ASIDE:
        return step
    step.failed = span.failed or "error.type" in attributes
    step.usage = _usage(attributes, kind)
    if step.usage or kind in (CALL, EMBEDDING):
        step.asked = _text(attributes, _ASKED_KEYS)
        step.name = _text(attributes, _MODEL_KEYS) or step.asked
        step.provider, step.tier = _text(attributes, _PROVIDER_KEYS), _text(attributes, _TIER_KEYS)
        step.reply = hash(str(attributes.get("gen_ai.response.id") or ""))
        step.observer = intern(f"{span.scope} {span.name.removesuffix(step.asked or step.name)}")
    if kind != EMBEDDING and (not step.failed or "final_result" in attributes):
        step.label = (_reply if kind == CALL else _result)(attributes, labels)
    return None if kind == CHAIN and step.label is None and not step.usage else step


def told_by(event: Event, labels: Labels) -> tuple[str | None, Usage | None] | None:
    """The label and the tokens, where an event holds a model's reply."""
    if event.name not in _REPLY_EVENTS:
        return None
    attributes = event.attributes
    body = event.body or attributes.get("gen_ai.event.content") or attributes.get("event.body")
    text = output_text(attributes) or message_text(as_json(body) or attributes)
    return labels.in_text(text), _usage(attributes, CALL)


def _kind(span: Span) -> str:
    attributes = span.attributes
    if "final_result" in attributes:
        return AGENT
    for key in _KIND_KEYS:
        if (kind := _KINDS.get(str(attributes.get(key)).lower())) is not None:
            # OpenInference has no kind of its own for one agent's handing over to another.
            is_handoff = span.name.startswith("handoff") and not _text(attributes, _TOOL_KEYS)
            return "" if kind == TOOL and is_handoff else kind
    if "gen_ai.tool.name" in attributes:
        return TOOL
    if "gen_ai.agent.name" in attributes or "agent_name" in attributes:
        return AGENT
    if "gen_ai.request.model" in attributes or _usage(attributes, CALL):
        return CALL
    return CHAIN if "output.value" in attributes else ""


def _reply(attributes: Attributes, labels: Labels) -> str | None:
    text = output_text(attributes)
    if text is None and isinstance(plain := attributes.get("output.value"), str):
        return labels.in_text(plain) if as_json(plain) is plain else None
    return labels.in_text(text)


def _result(attributes: Attributes, labels: Labels) -> str | None:
    if "final_result" in attributes:
        result = attributes["final_result"]
        return labels.in_text(result) if isinstance(result, str) else labels.in_value(result)
    if text := output_text(attributes):
        return labels.in_text(text)
    for key in _RESULT_KEYS:
        # What cannot be read here may be any object's text, so it does not overrule the model.
        if label := labels.in_value(as_json(attributes.get(key)), is_state=True):
            return label
    return None


def _usage(attributes: Attributes, kind: str) -> Usage | None:
    """None unless it states what went in and what came out, in numbers that can be true."""
    counts: list[int | None] = []
    for keys in _USAGE_KEYS:
        given = [_count(attributes[key]) for key in keys if attributes.get(key) is not None]
        if -1 in given or not (counts or any(given)):
            return None
        counts.append(max(given, default=None))
    if counts[1] is None and kind != EMBEDDING:
        return None
    return Usage(*(count or 0 for count in counts))


def _count(value: Any) -> int:
    """-1 for what is no count."""
    text = str(value).removesuffix(".0")
    return int(text) if len(text) < 11 and text.isascii() and text.isdigit() else -1


def _text(attributes: Attributes, keys: tuple[str, ...]) -> str:
    for key in keys:
        if isinstance(value := attributes.get(key), str) and value:
            return intern(value[:200])
    return ""
