"""Reads a model's reply, trusting nothing about its shape."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from satisfice.providers.failures import MALFORMED

MAX_THOUGHTS = 16

_THOUGHT = r"(?:\w{1,12}:)?(?:think|thinking|thought|thoughts|reasoning|analysis)"
# A chat template may open the thought itself, so only its end is looked for.
_END_OF_THOUGHT = re.compile(
    rf"[<\[◁]/{_THOUGHT}\s?[>\]▷]|<\|end_of_thought\|>|<\|END_THINKING\|>|final<\|message\|>", re.I
)
_WRAPPERS = (("<answer>", "</answer>"), ("```json", "```"), ("```", "```"))
_TEXT_PARTS = (None, "text", "output_text")


class BadReply(Exception):
    """A reply that was paid for, and holds no usable answer."""

    def __init__(self, message: str, stop_reason: str = MALFORMED) -> None:
        super().__init__(message)
        self.stop_reason = stop_reason


def dig(value: Any, *path: str | int) -> Any:
    """What lies at `path` inside JSON, or None."""
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def items(value: Any, *path: str | int) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def text_of(content: Any) -> str:
    """A message's content, which is text or a list of parts. Parts of reasoning are left out."""
    if isinstance(content, str):
        return content
    texts = (
        part if isinstance(part, str) else dig(part, "text")
        for part in (content if isinstance(content, list) else [content])
        if dig(part, "type") in _TEXT_PARTS and not dig(part, "thought")
    )
    return "".join(text for text in texts if isinstance(text, str))


def json_answer(text: str) -> dict[str, Any]:
    """The object that is the whole text, or all that follows a thought; never a draft in one."""
    if not text.strip():
        raise BadReply("the reply holds no text")
    ends = islice(_END_OF_THOUGHT.finditer(text), MAX_THOUGHTS)
    for start in chain([0], (found.end() for found in ends)):
        with suppress(ValueError, RecursionError):
            if isinstance(answer := json.loads(_unwrapped(text[start:])), dict):
                return answer
    raise BadReply("the answer is not a JSON object; the server may not enforce schemas")


def _unwrapped(text: str) -> str:
    text = text.strip()
    for opening, closing in _WRAPPERS:
        if text[: len(opening)].lower() == opening and text.endswith(closing):
            text = text[len(opening) : -len(closing)].strip()
    return text
