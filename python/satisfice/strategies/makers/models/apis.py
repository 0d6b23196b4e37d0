"""How a question is put to each of the three APIs, and how its answer is read."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from satisfice.inputs.errors import quote
from satisfice.providers.failures import BROKEN, CUT_OFF, REFUSED, words
from satisfice.providers.families import Family, family
from satisfice.providers.logprobs import choice_probabilities
from satisfice.providers.replies import BadReply, dig, items, json_answer, text_of
from satisfice.strategies.makers.models.prompt import Question

MAX_SUMMARY_CHARACTERS = 200
MAX_REFERENCES = 8
ANSWER_TOKENS = 400
REASONING_TOKENS = 2000

# With the cache on, a strategy's bill would depend on which strategy ran before it.
_NO_CACHE = {"mode": "explicit"}
_RAISE_THE_CAP = "the answer was cut off; raise provider.max_output_tokens"


@dataclass(frozen=True, slots=True)
class Api(ABC):
    """One provider's format: how a question becomes a request, and a reply an answer."""

    model: str
    is_openai: bool
    max_output_tokens: int | None
    omitted: frozenset[str] = frozenset()
    """The optional parameters to leave out."""

    path: ClassVar[str]

    @property
    def output_cap(self) -> int:
        return self.max_output_tokens or (REASONING_TOKENS if self.reasons else ANSWER_TOKENS)

    @property
    def reasons(self) -> bool:
        return self._family.reasons

    @property
    def _family(self) -> Family:
        return family(self.model)

    @abstractmethod
    def request(self, question: Question) -> dict[str, Any]: ...

    @abstractmethod
    def answer(self, question: Question, reply: dict[str, Any]) -> dict[str, Any]:
        """A legal answer, or `BadReply`."""

    def _optional(self, **parameters: Any) -> dict[str, Any]:
        return {name: value for name, value in parameters.items() if name not in self.omitted}

    def _cache_options(self) -> dict[str, Any]:
        known = self.is_openai and self._family.has_cache_options
        return self._optional(prompt_cache_options=_NO_CACHE) if known else {}

    def _schema(self, question: Question) -> dict[str, Any]:
        """The choice comes first, so that its probability does not depend on the model's prose."""

        def limit(**keyword: int) -> dict[str, int]:
            return {} if self._family.fine_tuned else self._optional(**keyword)

        reference = {"type": "string", **limit(maxLength=60)}
        fields = {
            question.field: {"type": "string", "enum": list(question.choices)},
            "summary": {"type": "string", **limit(maxLength=MAX_SUMMARY_CHARACTERS)},
            "evidence_refs": {"type": "array", "items": reference} | limit(maxItems=MAX_REFERENCES),
        }
        schema = {"type": "object", "properties": fields, "required": list(fields)}
        return {
            "name": question.field,
            "strict": True,
            "schema": schema | {"additionalProperties": False},
        }


class DecisionsApi(Api):
    path = "/decisions"
    MAX_CHOICES = 255

    @property
    def reasons(self) -> bool:
        return False

    def request(self, question: Question) -> dict[str, Any]:
        choices = [{"value": c, "description": text or c} for c, text in question.choices.items()]
        asked = {"type": "choice", "name": question.field, "instructions": question.instructions}
        questions = [asked | {"choices": choices}]
        body = {"model": self.model, "input": question.case, "questions": questions}
        return body | self._optional(prompt_cache_options=_NO_CACHE)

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
            "text": {"format": {"type": "json_schema", **self._schema(question)}},
            "max_output_tokens": self.output_cap,
            **self._optional(store=False),  # This API keeps what it is sent, unless told not to.
            **self._cache_options(),
        }

    def answer(self, question: Question, reply: dict[str, Any]) -> dict[str, Any]:
        messages = [item for item in items(reply, "output") if dig(item, "type") == "message"]
        content = messages[-1].get("content") if messages else None
        status, why = reply.get("status"), dig(reply, "incomplete_details", "reason")
        if why == "content_filter" or _declines(content):
            raise BadReply("the model declined to answer", REFUSED)
        if status == "incomplete":
            raise BadReply(_RAISE_THE_CAP, CUT_OFF)
        if status not in (None, "completed"):
            raise BadReply(f"the response's status is {quote(status)}", BROKEN)
        return _written_answer(question, content)


class Chat(Api):
    path = "/chat/completions"

    @property
    def reasons(self) -> bool:
        return self._family.reasons and not self._skips_reasoning

    @property
    def _skips_reasoning(self) -> bool:
        """Which is the price of probabilities, on OpenAI's models."""
        return self._family.may_skip_reasoning and "reasoning_effort" not in self.omitted

    @property
    def _cap_name(self) -> str:
        """OpenAI's newer models refuse the older name, and some other servers ignore the newer."""
        usual, other = "max_tokens", "max_completion_tokens"
        if self.is_openai or self._family.openai_reasoning:
            usual, other = other, usual
        return other if usual in self.omitted else usual

    def request(self, question: Question) -> dict[str, Any]:
        form = {"type": "json_schema", "json_schema": self._schema(question)}
        body = {
            "model": self.model,
            "messages": _messages(question),
            "response_format": {"type": "json_object"} if "json_schema" in self.omitted else form,
            self._cap_name: self.output_cap,
            **(self._optional(store=False) if self.is_openai else {}),
            **self._cache_options(),
        }
        if self._skips_reasoning:
            body["reasoning_effort"] = "none"
        if self._skips_reasoning or not self._family.openai_reasoning:
            body |= self._optional(temperature=0, logprobs=True)
        return body | ({"top_logprobs": 20} if "logprobs" in body else {})

    def answer(self, question: Question, reply: dict[str, Any]) -> dict[str, Any]:
        first = dig(reply, "choices", 0)
        content, ending = dig(first, "message", "content"), dig(first, "finish_reason")
        if dig(first, "message", "refusal") or ending == "content_filter" or _declines(content):
            raise BadReply("the model declined to answer", REFUSED)
        if ending == "length":
            raise BadReply(_RAISE_THE_CAP, CUT_OFF)
        if ending in ("error", "abort", "insufficient_system_resource") or dig(first, "error"):
            raise BadReply(f"the server broke off: {words(first.get('error')) or ending}", BROKEN)
        answer = _written_answer(question, content)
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


def _declines(content: Any) -> bool:
    return any(dig(part, "type") == "refusal" for part in items(content))


def _legal(question: Question, choice: Any) -> str:
    if not isinstance(choice, str) or choice not in question.choices:
        raise BadReply(f"the model's {question.field}, {quote(choice)}, was not on offer")
    return choice


def _written_answer(question: Question, content: Any) -> dict[str, Any]:
    given = json_answer(text_of(content))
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
