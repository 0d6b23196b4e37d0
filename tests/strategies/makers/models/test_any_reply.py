"""Seeded damage to replies: the parsers give a legal answer or a typed failure, and sane usage.

`FUZZ_ROUNDS=1000000 pytest -k any_reply` runs for longer.
"""

import json
import math
import os
import random

import pytest
from satisfice.providers import client, failures
from satisfice.providers.calls import CallFailed, CallRecord, Unserved
from satisfice.providers.keys import Server
from satisfice.providers.prices import PriceTable
from satisfice.providers.replies import BadReply, json_answer
from satisfice.strategies.makers.models import MODEL_PROVIDERS
from satisfice.strategies.makers.models.parameters import refused_parameters
from satisfice.strategies.makers.models.prompt import Question
from stand_in import Request, answer

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "600"))
QUESTION = Question("Decide.", "<case>{}</case>", "action", dict.fromkeys(["yes", "yet", "né"], ""))
PIECES = ["<think>", "</think>", "[/THINK]", "```", "```json", "{", "}", '"', "\\", "\ud83d", "\0",
          "İ", '{"action": "yes"}', "429", "rate_limit", "logprobs", "error", "text", "refusal",
          "message", "priority", "Sun, 06 Nov 1994 08:49:37 GMT", "+99999", "9" * 30]  # fmt: skip
ODD = [None, True, False, 0, -1, 1, 0.5, 429, 10**9, 10**400, -(10**400), 1e308, math.inf, math.nan,
       "", [], {}, [[]], [None], {"code": {}}, {"code": 429}, *PIECES]  # fmt: skip
KEYS = ["error", "code", "type", "object", "status", "content", "text", "thought", "bytes", "param",
        "service_tier", "finish_reason", "incomplete_details", "prompt_cache_hit_tokens", "value",
        "prompt_cache_miss_tokens", "cache_read_input_tokens", "name", "message"]  # fmt: skip


def damaged_text(rng, text):
    start = rng.randint(0, len(text))
    return text[:start] + rng.choice(["", *PIECES]) + text[start + rng.choice([0, 0, 1, 5, 99]) :]


def damaged(rng, value):
    """A copy with one change, at any depth."""
    if isinstance(value, str) and rng.random() < 0.6:
        return damaged_text(rng, value)
    if not value or not isinstance(value, dict | list) or rng.random() < 0.08:
        return rng.choice([*ODD, [value], {rng.choice(KEYS): value}])
    copy, place = (
        value.copy(),
        rng.choice([*value] if isinstance(value, dict) else range(len(value))),
    )
    if (draw := rng.random()) < 0.08:
        del copy[place]
    elif draw < 0.2 and isinstance(copy, dict):
        copy[rng.choice(KEYS)] = rng.choice(ODD)
    else:
        copy[place] = damaged(rng, copy[place])
    return copy


@pytest.mark.parametrize("provider", MODEL_PROVIDERS)
def test_any_reply_is_an_answer_or_a_typed_failure(provider, monkeypatch):
    rng, prices, api = (
        random.Random(f"{provider} {ROUNDS}"),
        PriceTable(),
        MODEL_PROVIDERS[provider]("m", True, None),
    )
    body = api.request(QUESTION)
    good = answer(Request(0, api.path, {}, body, 0.0, 0), cached=100)
    caller, endings = client.Client(Server.at("http://127.0.0.1:9/v1"), 1), set()
    for _ in range(ROUNDS):
        status = rng.choice([200] * 20 + [204, 302, 400, 402, 403, 429, 500, 503])
        reply = good if status == 200 else {"error": {"message": "No store.", "param": "store"}}
        for _ in range(rng.choice([1, 1, 2, 5])):
            reply = damaged(rng, reply)
        text = json.dumps(reply) if rng.random() < 0.95 else damaged_text(rng, json.dumps(reply))
        headers = {"retry-after": damaged_text(rng, rng.choice(PIECES))}
        response = client.RawResponse(status, headers, text.encode(errors="surrogatepass"))
        monkeypatch.setattr(caller, "_exchange", lambda *_, given=response: given)
        record = CallRecord()
        try:
            given = api.answer(QUESTION, caller.post(api.path, body, record))
        except client.BadRequest as error:
            named = refused_parameters(body, error.said, error.parameter)
            assert all(f'"{name}"' in json.dumps(body) for name in named), text
        except CallFailed as error:
            endings.add("failed")
            if isinstance(error.signal, Unserved):
                assert (record.cost_usd, record.input_tokens) == (0, None), text
                assert 0 <= error.signal.wait < math.inf
        except BadReply:
            endings.add("unusable")
        else:
            endings.add("answered")
            assert given["action"] in QUESTION.choices
            if chances := given.get("probabilities"):
                assert chances.keys() == QUESTION.choices.keys(), text
                assert min(chances.values()) >= 0 and abs(sum(chances.values()) - 1) < 0.03, text
        if record.input_tokens is not None:
            counts = (record.input_tokens, record.output_tokens, record.cached_tokens)
            assert prices.price("mock", "m", *counts, record.cache_write_tokens) > 0, text
        monkeypatch.undo()
    assert endings == {"answered", "unusable", "failed"}


def test_no_thought_changes_the_answer():
    rng = random.Random(1)
    for _ in range(ROUNDS):
        thought, summary = ("".join(rng.choices(PIECES, k=rng.randrange(8))) for _ in range(2))
        given = {"action": "né", "summary": summary}
        assert json_answer(json.dumps(given)) == given
        assert json_answer(f"<think>{thought}</think>{json.dumps(given)}") == given


def test_any_date_is_a_wait_or_none():
    rng = random.Random(2)
    for _ in range(ROUNDS):
        dates = ["Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 +0100"]
        for place in rng.choices([0, 1], k=3):
            dates[place] = damaged_text(rng, dates[place])
        wait = failures.retry_after({"retry-after": dates[0], "date": dates[1]})
        assert wait is None or 0 <= wait < math.inf
