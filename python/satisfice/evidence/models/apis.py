"""How a question is put to each of the three APIs, and how its answer is read."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from satisfice.evidence.models.prompt import Question
from satisfice.inputs.errors import quote
from satisfice.providers.client import BROKEN, CUT_OFF, REFUSED
from satisfice.providers.logprobs import choice_probabilities
from satisfice.providers.replies import BadReply, dig, items, json_answer

MAX_SUMMARY_CHARACTERS = 200
MAX_REFERENCES = 8
ANSWER_TOKENS = 400
REASONING_TOKENS = 2000

_REASONS = re.compile(r"o\d|gpt-([5-9]|\d\d(?!-turbo))")
_MAY_SKIP_REASONING = re.compile(r"gpt-(5\.[1-9]|[6-9])")
_HAS_CACHE_OPTIONS = re.compile(r"gpt-(5\.[6-9]|[6-9])")
# With the cache on, a strategy's bill would depend on which strategy ran before it.
_NO_CACHE = {"prompt_cache_options": {"mode": "explicit"}}
_RAISE_THE_CAP = "the answer was cut off; raise provider.max_output_tokens"


@dataclass(frozen=True, slots=True)
class Api(ABC):
    model: str
    is_openai: bool
    max_output_tokens: int | None

    path: ClassVar[str]

    @property
    def output_cap(self) -> int:
        return self.max_output_tokens or (REASONING_TOKENS if self.reasons else ANSWER_TOKENS)

    @property
    def reasons(self) -> bool:
        return bool(_REASONS.match(self.model))

    @abstractmethod
    def request(self, question: Question) -> dict[str, Any]: ...

    @abstractmethod
    def answer(self, question: Question, reply: dict[str, Any]) -> dict[str, Any]:
        """A legal answer, or `BadReply`."""

    def _cache_options(self) -> dict[str, Any]:
        return _NO_CACHE if self.is_openai and _HAS_CACHE_OPTIONS.match(self.model) else {}


class Decisions(Api):
    path = "/decisions"
    MAX_CHOICES = 255

    @property
    def reasons(self) -> bool:
        return False

    def request(self, question: Question) -> dict[str, Any]:
        choices = [{"value": c, "description": text or c} for c, text in question.choices.items()]
        asked = {"type": "choice", "name": question.field, "instructions": question.instructions}
        questions = [asked | {"choices": choices}]
        return {"model": self.model, "input": question.case, "questions": questions, **_NO_CACHE}

    def answer(self, question: Question, reply: dict[str, Any]) -> dict[str, Any]:
        given = dig(reply, "answers", 0)
        if dig(given, "type") == "refusal":
            raise BadReply("the model declined to answer", REFUSED)
        if dig(given, "type") != "choice" or given.get("name") not in (None, question.field):
            raise BadReply("the reply holds no answer to the question")
        choice = _legal(question, given.get("choice"))
        return {question.field: choice, "probabilities": _stated_probabilities(question, given)}


class Responses(Api):
    path = "/responses"

    def request(self, question: Question) -> dict[str, Any]:
        return {
            "model": self.model,
            "input": _messages(question),
            "text": {"format": {"type": "json_schema", **_schema(question)}},
            "max_output_tokens": self.output_cap,
            "store": False,
            **self._cache_options(),
        }

    def answer(self, question: Question, reply: dict[str, Any]) -> dict[str, Any]:
        messages = [item for item in items(reply, "output") if dig(item, "type") == "message"]
        parts = items(messages[-1], "content") if messages else []
        status, why = reply.get("status"), dig(reply, "incomplete_details", "reason")
        if why == "content_filter" or any(dig(part, "type") == "refusal" for part in parts):
            raise BadReply("the model declined to answer", REFUSED)
        if status == "incomplete":
            raise BadReply(_RAISE_THE_CAP, CUT_OFF)
        if status not in (None, "completed"):
            raise BadReply(f"the response {status}: {dig(reply, 'error', 'message')}", BROKEN)
        text = "".join(text for part in parts if isinstance(text := dig(part, "text"), str))
        return _written_answer(question, text)


class Chat(Api):
    path = "/chat/completions"

    @property
    def reasons(self) -> bool:
        return bool(_REASONS.match(self.model)) and not _MAY_SKIP_REASONING.match(self.model)

    def request(self, question: Question) -> dict[str, Any]:
        # OpenAI's newer models refuse the older name, and some other servers ignore the newer.
        newer = self.is_openai or _REASONS.match(self.model)
        body = {
            "model": self.model,
            "messages": _messages(question),
            "response_format": {"type": "json_schema", "json_schema": _schema(question)},
            "max_completion_tokens" if newer else "max_tokens": self.output_cap,
            "store": False,
            **self._cache_options(),
        }
        if _MAY_SKIP_REASONING.match(self.model):  # Which is the price of their probabilities.
            body["reasoning_effort"] = "none"
        if not self.reasons:
            body |= {"temperature": 0, "logprobs": True, "top_logprobs": 20}
        return body

    def answer(self, question: Question, reply: dict[str, Any]) -> dict[str, Any]:
        first = dig(reply, "choices", 0)
        if dig(first, "message", "refusal") or dig(first, "finish_reason") == "content_filter":
            raise BadReply("the model declined to answer", REFUSED)
        if dig(first, "finish_reason") == "length":
            raise BadReply(_RAISE_THE_CAP, CUT_OFF)
        answer = _written_answer(question, dig(first, "message", "content"))
        tokens, field = items(first, "logprobs", "content"), question.field
        chances = choice_probabilities(tokens, field, list(question.choices), answer[field])
        return answer | {"probabilities": chances}


def _messages(question: Question) -> list[dict[str, str]]:
    # Servers enforce the schema without showing it to the model.
    form = (
        f'Answer in JSON: "{question.field}" (one of {", ".join(question.choices)}), a '
        'one-sentence "summary", and "evidence_refs", the ids of the evidence that you relied on.'
    )
    return [
        {"role": "system", "content": f"{question.instructions}\n\n{form}"},
        {"role": "user", "content": question.case},
    ]


def _schema(question: Question) -> dict[str, Any]:
    """The choice comes first, so that its probability does not depend on the model's own prose."""
    reference = {"type": "string", "maxLength": 60}
    fields = {
        question.field: {"type": "string", "enum": list(question.choices)},
        "summary": {"type": "string", "maxLength": MAX_SUMMARY_CHARACTERS},
        "evidence_refs": {"type": "array", "items": reference, "maxItems": MAX_REFERENCES},
    }
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    return {
        "name": question.field,
        "strict": True,
        "schema": schema | {"additionalProperties": False},
    }


def _legal(question: Question, choice: Any) -> str:
    if not isinstance(choice, str) or choice not in question.choices:
        raise BadReply(f"the model's {question.field}, {quote(choice)}, was not on offer")
    return choice


def _written_answer(question: Question, text: Any) -> dict[str, Any]:
    given = json_answer(text)
    summary = given.get("summary")
    return {
        question.field: _legal(question, given.get(question.field)),
        "summary": summary[: 2 * MAX_SUMMARY_CHARACTERS] if isinstance(summary, str) else "",
        "evidence_refs": [ref for ref in items(given, "evidence_refs") if isinstance(ref, str)],
    }


def _stated_probabilities(question: Question, given: dict[str, Any]) -> dict[str, float] | None:
    if not given.get("probabilities"):
        return None
    chances = dict.fromkeys(question.choices, 0.0)
    for entry in items(given, "probabilities"):
        chance = dig(entry, "probability")
        if type(chance) not in (int, float) or not 0 <= chance <= 1:
            raise BadReply(f"{quote(chance)} is not a probability")
        chances[_legal(question, dig(entry, "value"))] = float(chance)
    rounding = 0.01 + 0.005 * len(chances)  # Each is rounded to two decimals.
    if abs(sum(chances.values()) - 1) > rounding:
        raise BadReply("the probabilities do not add up to 1")
    return chances
