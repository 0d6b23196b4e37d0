"""A decision-maker for any of the three APIs, and the factory that sets one up."""

from __future__ import annotations

import json
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from satisfice.evidence.domain import Domain
from satisfice.evidence.models.apis import Api, Chat, Decisions, Responses
from satisfice.evidence.models.prompt import Prompt
from satisfice.evidence.observation import Observation
from satisfice.evidence.trace import CLASSIFY, SELECT
from satisfice.inputs.config import Config
from satisfice.inputs.errors import InputError, not_one_of
from satisfice.ledger.tariff import Tariff
from satisfice.providers.calls import CallRecord
from satisfice.providers.client import Client
from satisfice.providers.keys import Server
from satisfice.providers.list_prices import DECISIONS
from satisfice.providers.prices import PriceTable
from satisfice.providers.replies import BadReply, record_usage

MODEL_PROVIDERS: dict[str, type[Api]] = {
    "openai": Decisions,
    "openai-responses": Responses,
    "openai-chat": Chat,
}
OPTIONAL_PARAMETERS = (
    "logprobs",
    "prompt_cache_options",
    "reasoning_effort",
    "store",
    "temperature",
)
BYTES_A_TOKEN = 2
"""Prose and JSON take 3 to 4, so a reservation errs on the high side."""

Answer = tuple[dict[str, Any], CallRecord | None]


@dataclass(frozen=True, slots=True)
class ModelFactory:
    """Holds no key: each process reads its own."""

    provider: str
    model: str
    biller: str
    """Whose prices apply."""
    server: Server
    api: Api
    prompt: Prompt
    prices: PriceTable
    timeout: float
    least_input_tokens: int
    omitted: frozenset[str]

    def __call__(self) -> ModelMaker:
        return ModelMaker(self)

    def check(self) -> None:
        self.server.key()

    def reservation(self, role: str, obs: Observation) -> float | None:
        """The most that the call can cost, or None if the model has no price."""
        question = self.prompt.question(role, obs)
        size = len(json.dumps(self.api.request(question), ensure_ascii=False).encode())
        tokens = max(self.least_input_tokens, size // BYTES_A_TOKEN)
        return self.prices.most(self.biller, self.model, tokens, self.api.output_cap)


class ModelMaker:
    """Keeps nothing between calls, so threads may share it."""

    def __init__(self, setup: ModelFactory) -> None:
        self.provider, self.model = setup.provider, setup.model
        self.reservation = setup.reservation
        self._setup = setup
        self._client = Client(setup.server, setup.timeout)

    def select(self, obs: Observation) -> Answer:
        return self._ask(SELECT, obs)

    def classify(self, obs: Observation) -> Answer:
        return self._ask(CLASSIFY, obs)

    def _ask(self, role: str, obs: Observation) -> Answer:
        setup = self._setup
        question = setup.prompt.question(role, obs)
        if len(question.choices) == 1:
            return {question.field: next(iter(question.choices))}, None
        body = {k: v for k, v in setup.api.request(question).items() if k not in setup.omitted}
        record = CallRecord(role, setup.biller, setup.model)
        began = perf_counter()
        try:
            reply = self._client.post(setup.api.path, body, record)
            record_usage(reply, record)
            answer = setup.api.answer(question, reply)
        except BadReply as bad:
            raise self._client.failure(bad.stop_reason, str(bad), record) from None
        finally:
            record.elapsed_ms = (perf_counter() - began) * 1000
        record.probabilities = answer.get("probabilities")
        shown = {evidence.evidence_id for evidence in obs.evidence}
        answer["evidence_refs"] = [ref for ref in answer.get("evidence_refs", ()) if ref in shown]
        return answer, record


def model_factory(
    provider: str,
    domain: Domain,
    cfg: Config,
    tariff: Tariff,
    prices: PriceTable,
    *,
    model: str | None = None,
    base_url: str | None = None,
) -> ModelFactory:
    if provider not in MODEL_PROVIDERS:
        raise InputError(not_one_of("provider", provider, MODEL_PROVIDERS))
    shape, settings, server = MODEL_PROVIDERS[provider], cfg.provider, Server.at(base_url)
    model = model or (settings.decisions_model if shape is Decisions else settings.openai_model)
    if shape is Decisions:
        biller = DECISIONS
        if max(len(domain.actions), len(domain.sources) + 1) > Decisions.MAX_CHOICES:
            raise InputError(
                f"The Decisions API offers at most {Decisions.MAX_CHOICES} choices, and this "
                "domain has more labels or sources. Use --provider openai-chat."
            )
    else:
        # Any server may speak Chat Completions under any model's name, at a price of its own.
        biller = server.address if shape is Chat and not server.is_openai else provider
    return ModelFactory(
        provider,
        model,
        biller,
        server,
        shape(model, server.is_openai, settings.max_output_tokens),
        Prompt(domain, tariff),
        prices,
        settings.openai_timeout_s,
        settings.est_input_tokens,
        _omitted(settings.omit),
    )


def _omitted(listed: str) -> frozenset[str]:
    names = set(listed.replace(",", " ").split())
    for name in names.difference(OPTIONAL_PARAMETERS):
        raise InputError(f"provider.omit: {not_one_of('parameter', name, OPTIONAL_PARAMETERS)}")
    return frozenset(names | {"top_logprobs"} if "logprobs" in names else names)
