"""The label in what a model or an agent said. The words themselves are not kept."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from satisfice.inputs.tables.cells import cell_text
from satisfice.inputs.tables.spelling import Vocabulary, category_key
from satisfice.ledger.agent_traces.files import Attributes

NO_LABEL = ""
"""Something was said, and it is none of the labels. Where nothing was said, there is None."""

_LONGEST_LABEL = 1000
_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
_DECISION_KEYS = ("decision", "final_decision", "label", "verdict", "action", "answer")
_WRAPPERS = ("structured_response", "final_output", "output", "outputs", "result", "response")
_MESSAGE_LISTS = ("gen_ai.output.messages", "gen_ai.completion")
_FLAT_TEXT = re.compile(
    r"(?:llm\.output_messages|gen_ai\.completion|llm\.choices)\.(\d{1,6})\."
    r"(?:message\.content|content|completion\.text"
    r"|message\.contents\.(\d{1,6})\.message_content\.text)"
)
_FLAT_PREFIXES = ("llm.output_messages.", "gen_ai.completion.", "llm.choices.")
_NOT_THE_AGENT = ("user", "human", "system", "tool", "reasoning", "thinking")
_DEEPEST = 8


class Labels:
    def __init__(self, labels: Sequence[str]) -> None:
        self._find = Vocabulary(labels).find
        self._by_key: dict[str, str | None] = {}
        for label in labels:
            key = category_key(label)
            self._by_key[key] = None if key in self._by_key else label

    def in_text(self, text: str | None) -> str | None:
        """The whole text must be a label, or JSON that gives one: "do not approve" is neither."""
        if not text or not (text := text.strip()):
            return None
        fenced = _FENCE.fullmatch(text)
        value = as_json(fenced[1].strip() if fenced else text)
        return self._named(text) or self.in_value(value) or NO_LABEL

    def in_value(self, value: Any, is_state: bool = False, depth: int = 0) -> str | None:
        """Of a structured result. A graph's state also holds its input, so only names count."""
        if not isinstance(value, dict):
            is_empty = value in (None, "") or isinstance(value, list)
            return None if is_empty else self._named(cell_text(value)) or NO_LABEL
        if depth > _DEEPEST:
            return None
        fields = {key.lower(): field for key, field in value.items() if field not in (None, "")}
        found = [self.in_value(fields[k], False, depth + 1) for k in _DECISION_KEYS if k in fields]
        for key in () if found else _WRAPPERS:
            inner = as_json(fields.get(key))
            if label := self.in_value(inner, is_state and key == "outputs", depth + 1):
                return label
        if not found and isinstance(messages := fields.get("messages"), list):
            return self.in_text(message_text(messages))
        if not found and not is_state:
            found = [self._named(field) for field in fields.values() if isinstance(field, str)]
        labels = set(filter(None, found))
        return labels.pop() if len(labels) == 1 else NO_LABEL if found else None

    def _named(self, text: str) -> str | None:
        if len(text) > _LONGEST_LABEL:
            return None
        bare = text.strip().rstrip(".").strip("*")
        return self._find(text) or self._by_key.get(category_key(bare))


def as_json(value: Any) -> Any:
    """What a text holds if it is a JSON object or list; anything else as it is."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def output_text(attributes: Attributes) -> str | None:
    """The text of a model's reply, wherever each convention puts it."""
    for key in _MESSAGE_LISTS:
        if text := message_text(as_json(attributes.get(key))):
            return text
    if isinstance(events := as_json(attributes.get("events")), list):
        choices = [e for e in events if isinstance(e, dict) and "message" in e]
        return message_text(choices)
    pieces: dict[int, dict[int, str]] = {}
    for key, value in attributes.items():
        if key.startswith(_FLAT_PREFIXES) and (at := _FLAT_TEXT.fullmatch(key)) and value:
            kind = attributes.get(f"{key.removesuffix('.text')}.type")
            if kind not in _NOT_THE_AGENT:
                pieces.setdefault(int(at[1]), {})[int(at[2] or -1)] = str(value)
    if not pieces:
        return None
    last = pieces[max(pieces)]
    return last.get(-1) or "".join(last[at] for at in sorted(last))


def message_text(message: Any, depth: int = 0) -> str | None:
    """Of one message, or of the last in a list, without its reasoning."""
    if isinstance(message, list):
        message = message[-1] if message else None
    if not isinstance(message, dict) or depth > _DEEPEST:
        return message if isinstance(message, str) else None
    if message.get("role") in _NOT_THE_AGENT or message.get("type") in _NOT_THE_AGENT:
        return None
    for key in ("message", "data", "kwargs"):
        if key in message:
            return message_text(as_json(message[key]), depth + 1)
    parts = message.get("parts") or message.get("content") or message.get("message.content")
    if not isinstance(parts, list):
        return parts if isinstance(parts, str) else None
    texts = (
        part.get("content") or part.get("text") if isinstance(part, dict) else part
        for part in parts
        if not isinstance(part, dict) or part.get("type") in ("text", "output_text")
    )
    return "".join(text for text in texts if isinstance(text, str))
