"""A decision-maker for any of the three APIs, and the factory that sets one up."""

from __future__ import annotations

import json
import logging
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from typing import Any

from satisfice.domains.domain import Domain
from satisfice.domains.observation import Observation
from satisfice.inputs.config import Config
from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.ledger.cost_model import CostModel
from satisfice.providers.billing import BYTES_A_TOKEN
from satisfice.providers.calls import CallRecord, request_digest
from satisfice.providers.client import BadRequest, Client
from satisfice.providers.keys import Server
from satisfice.providers.list_prices import DECISIONS
from satisfice.providers.prices import PriceTable
from satisfice.providers.replies import BadReply
from satisfice.strategies.makers.models.apis import Api, Chat, DecisionsApi, Responses
from satisfice.strategies.makers.models.parameters import listed_parameters, refused_parameters
from satisfice.strategies.makers.models.prompt import Prompt, Question
from satisfice.strategies.trace import CLASSIFY, SELECT

MODEL_PROVIDERS: dict[str, type[Api]] = {
    "openai": DecisionsApi,
    "openai-responses": Responses,
    "openai-chat": Chat,
}

Answer = tuple[dict[str, Any], CallRecord | None]


@dataclass(frozen=True, slots=True)
class ModelFactory:
    """Makes a built-in provider's `ModelMaker`. It holds no key: each process reads its own."""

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
    refused: set[str] = field(default_factory=set)
    """The parameters that the server has been seen to refuse."""
    tiers: set[str] = field(default_factory=set)
    """The service tiers that it has been seen to answer on."""

    def __call__(self) -> ModelMaker:
        return ModelMaker(self)

    def check(self) -> None:
        self.server.key()

    def accepted_api(self) -> Api:
        return replace(self.api, omitted=self.api.omitted | self.refused)

    def note_refused(self, parameters: set[str]) -> None:
        if new := parameters - self.refused:
            self.refused.update(new)
            notice = "The server refuses %s, so requests go without. See provider.omit."
            logging.getLogger("satisfice").warning(notice, " and ".join(sorted(new)))

    def note_tier(self, tier: str | None) -> None:
        if not tier or tier in self.tiers:
            return
        self.tiers.add(tier)
        has_price = partial(self.prices.has_price, self.biller, self.model)
        if has_price() and not has_price(tier):
            notice = "Replies come on a service tier with no price. Add %s to the pricing file."
            name = f"decisions:{self.model}" if self.biller == DECISIONS else self.model
            logging.getLogger("satisfice").warning(notice, quote(f"{tier}:{name}"))

    def request_digest(self, role: str, obs: Observation) -> str:
        """Of the request as first tried, so that it is the same once a parameter is refused."""
        body = self.api.request(self.prompt.question(role, obs))
        return request_digest("decision-maker", self.server.address + self.api.path, body)

    def reservation(self, role: str, obs: Observation) -> float | None:
        """The most that the call can cost, or None if the model has no price."""
        api, question = self.accepted_api(), self.prompt.question(role, obs)
        size = len(json.dumps(api.request(question), ensure_ascii=False).encode())
        tokens = max(self.least_input_tokens, size // BYTES_A_TOKEN)
        return self.prices.most(self.biller, self.model, tokens, api.output_cap, [*self.tiers])


class ModelMaker:
    """A model as decision-maker. It keeps nothing of a case, so threads may share it."""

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
        answer = None
        while answer is None:
            record = CallRecord(role, setup.biller, setup.model)
            answer = self._answer(question, record)
        record.probabilities = answer.get("probabilities")
        shown = {evidence.evidence_id for evidence in obs.evidence}
        answer["evidence_refs"] = [ref for ref in answer.get("evidence_refs", ()) if ref in shown]
        return answer, record

    def _answer(self, question: Question, record: CallRecord) -> dict[str, Any] | None:
        """None if the server refused a parameter, which is left out from now on."""
        setup = self._setup
        api = setup.accepted_api()
        body, began = api.request(question), perf_counter()
        try:
            return api.answer(question, self._client.post(api.path, body, record))
        except BadRequest as error:
            if not (named := refused_parameters(body, error.said, error.parameter) - api.omitted):
                raise
            setup.note_refused(named)
            return None
        except BadReply as bad:
            raise self._client.failure(bad.stop_reason, str(bad), record) from None
        finally:
            record.elapsed_ms = (perf_counter() - began) * 1000
            setup.note_tier(record.service_tier)


def model_factory(
    provider: str,
    domain: Domain,
    cfg: Config,
    cost_model: CostModel,
    prices: PriceTable,
    *,
    model: str | None = None,
    base_url: str | None = None,
) -> ModelFactory:
    if provider not in MODEL_PROVIDERS:
        raise InputError(not_one_of("provider", provider, MODEL_PROVIDERS))
    shape, settings, server = MODEL_PROVIDERS[provider], cfg.provider, Server.at(base_url)
    model = model or (settings.decisions_model if shape is DecisionsApi else settings.openai_model)
    if shape is DecisionsApi:
        biller = DECISIONS
        if max(len(domain.actions), len(domain.sources) + 1) > DecisionsApi.MAX_CHOICES:
            raise InputError(
                f"The Decisions API offers at most {DecisionsApi.MAX_CHOICES} choices, and this "
                "domain has more labels or sources. Use --provider openai-chat."
            )
    else:
        # Any server may speak these under any model's name, at a price of its own.
        biller = provider if server.is_openai else server.address
    return ModelFactory(
        provider,
        model,
        biller,
        server,
        shape(
            model, server.is_openai, settings.max_output_tokens, listed_parameters(settings.omit)
        ),
        Prompt(domain, cost_model),
        prices,
        settings.openai_timeout_s,
        settings.est_input_tokens,
    )
