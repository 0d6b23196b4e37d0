"""How servers differ: in what they take, how they answer, and how they count and price tokens."""

import json

import pytest
from satisfice import Experiment, InputError, decide, evaluate
from satisfice.providers.keys import Server
from satisfice.providers.prices import load_prices
from satisfice.strategies.makers.models import MODEL_PROVIDERS
from stand_in import KEY, Reply, answer, error

pytestmark = pytest.mark.usefixtures("rates")
every_api = pytest.mark.parametrize("provider", MODEL_PROVIDERS)
written_apis = pytest.mark.parametrize("provider", ["openai-chat", "openai-responses"])

RIGHT = json.dumps({"action": "reject", "summary": "It says </think> here."})
DRAFT = json.dumps({"action": "approve"})


def ask(provider="openai-chat", model="m", **given):
    return decide("returns", "It broke.", strategy="initial_only", provider=provider, model=model,
                  save=False, **given)  # fmt: skip


def run(**given):
    usual = {"provider": "openai-chat", "model": "m", "cases": 3, "strategies": ["fetch_all"]}
    return Experiment(**usual | given).run()


def saying(content):
    chat, output = [{"message": {"content": content}}], [{"type": "message", "content": content}]
    return lambda request: {"choices": chat, "output": output}


def on_tier(tier):
    return lambda request: answer(request, tokens_out=100) | {"service_tier": tier}


@written_apis
@pytest.mark.parametrize(
    "content",
    [
        RIGHT,
        f"<think>Perhaps {DRAFT}</think>\n\n{RIGHT}",
        f"Perhaps {DRAFT}\n</think>{RIGHT}",
        f"<Thinking>{DRAFT}</Thinking>\n```JSON\n{RIGHT}\n```",
        f"<thought>a</thought><thought>{DRAFT}</thought><answer>{RIGHT}</answer>",
        f"[THINK]{DRAFT}[/THINK]{RIGHT}",
        f"◁think▷{DRAFT}◁/think▷{RIGHT}",
        f"<|channel|>analysis<|message|>{DRAFT}<|end|><|channel|>final<|message|>{RIGHT}",
        [{"type": "text", "text": RIGHT[:9]}, {"type": "text", "text": RIGHT[9:]}],
        [{"type": "thinking", "thinking": [{"type": "text", "text": DRAFT}]}, RIGHT],
        [{"type": "reasoning_text", "text": DRAFT}, {"type": "output_text", "text": RIGHT}],
    ],
)
def test_the_answer_is_found_after_a_thought_or_in_parts(server, provider, content):
    server.respond = saying(content)
    decision = ask(provider)
    assert (decision.status, decision.terminal.action) == ("completed", "reject")


@written_apis
@pytest.mark.parametrize(
    "content", [f"<think>{DRAFT}", f"<think>{DRAFT}</think>", [{"type": "thinking", "text": DRAFT}]]
)
def test_a_draft_in_a_thought_is_no_answer(server, provider, content):
    server.respond = saying(content)
    assert ask(provider).stop_reason == "invalid_output"


CHAT = {"prompt_tokens": 1000, "completion_tokens": 100}
ANTHROPIC = {"cache_read_input_tokens": 700, "cache_creation_input_tokens": 200}


@every_api
@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        (CHAT | {"prompt_cache_hit_tokens": 900}, 0.00119),
        (CHAT | {"cached_tokens": 900, "prompt_tokens_details": {"cached_tokens": 0}}, 0.00119),
        (CHAT | {"num_cached_tokens": 900}, 0.00119),
        ({"input_tokens": 1000, "output_tokens": 100, "prompt_cache_hit_tokens": 900}, 0.00119),
        ({"prompt_cache_hit_tokens": 900, "prompt_cache_miss_tokens": 100, "output_tokens": 100},
         0.00119),
        (CHAT | ANTHROPIC | {"total_tokens": 1100}, 0.00142),
        (CHAT | ANTHROPIC | {"prompt_tokens": 100, "total_tokens": 1100}, 0.00142),
        (ANTHROPIC | {"input_tokens": 100, "output_tokens": 100}, 0.00142),
        (ANTHROPIC | {"input_tokens": 1000, "output_tokens": 100}, 0.00232),
        (CHAT | {"prompt_tokens_details": {"cache_creation_input_tokens": 800}}, 0.0022),
        (CHAT | {"prompt_cache_hit_tokens": "many"}, None),
        ({"prompt_cache_hit_tokens": 900}, None),
    ],
)  # fmt: skip
def test_each_spelling_of_usage(server, provider, usage, cost):
    server.respond = lambda request: answer(request) | {"usage": usage}
    assert ask(provider).costs.model == (cost and pytest.approx(cost))


@written_apis
@pytest.mark.parametrize(
    ("model", "tier", "cost"),
    [
        ("gpt-6-luna", "default", 0.00015),
        ("gpt-6-luna", "priority", 0.0003),
        ("gpt-6-luna", "flex", 0.000075),
        ("gpt-6-luna", "scale", None),
        ("gpt-4.1-mini", "flex", None),
        ("m", "on_demand", 0.002),
        ("m", "priority", None),
    ],
)
def test_a_reply_has_its_tier_s_price_or_none(server, provider, model, tier, cost):
    server.respond = on_tier(tier)
    assert ask(provider, model).costs.model == (cost and pytest.approx(cost))


def test_a_tier_is_stored_so_that_it_can_be_priced_later(server, rates, caplog):
    server.respond = on_tier("priority")
    result = run()
    assert result.runs[0].steps[-1].call.service_tier == "priority"
    assert result.report().metrics[0]["mean_model_cost"] is None
    assert caplog.text.count('Add "priority:m" to the pricing file') == 1
    rates.write_text(rates.read_text() + "  priority:m: {input_per_mtok: 2, output_per_mtok: 20}")
    priced = evaluate(result, overrides={"pricing_file": str(rates)})
    assert priced.metrics[0]["mean_model_cost"] == pytest.approx(0.004)


@pytest.mark.parametrize(("model", "each"), [("gpt-6-luna", 0.0003), ("m", 0.004)])
def test_a_budget_holds_on_a_dearer_tier(server, model, each):
    server.respond = on_tier("priority")
    result = run(model=model, cases=100, budget=20 * each, concurrency=4)
    assert "budget" in result.stopped
    assert 0 < len(server.requests) <= 21


def naming(name):
    """The ways in which servers say that they do not take a parameter."""
    detail = [{"type": "extra_forbidden", "loc": ["body", name], "msg": "Extra inputs"}]
    return [
        Reply({"error": {"message": "Unsupported with this model.", "param": name}}, 400),
        Reply([{"error": {"code": 400, "message": f'Unknown name "{name}"'}}], 400),
        Reply({"object": "error", "message": {"detail": detail}}, 422),
        {"error": {"code": 400, "message": "Upstream", "metadata": {"raw": f"{name} unsupported"}}},
    ]


@pytest.mark.parametrize("wording", range(4))
@pytest.mark.parametrize(
    ("provider", "names"),
    [
        ("openai-chat", "reasoning_effort temperature logprobs store maxLength maxItems"),
        ("openai-chat", "max_completion_tokens prompt_cache_options"),
        ("openai-responses", "store maxLength prompt_cache_options"),
        ("openai", "prompt_cache_options"),
    ],
)
def test_a_parameter_that_an_error_names_is_dropped_for_the_run(server, provider, names, wording):
    def respond(request):
        sent = [name for name in names.split() if f'"{name}":' in json.dumps(request.body)]
        return naming(sent[0])[wording] if sent else answer(request)

    server.respond = respond
    result = run(provider=provider, model="gpt-6-luna")
    assert [decision.status for decision in result.runs] == ["completed"] * 3
    assert 3 < len(server.requests) <= 3 + len(names.split())
    assert len({decision.costs.model for decision in result.runs}) == 1


def test_only_what_is_refused_is_dropped(server):
    said = "'temperature' cannot be set, whatever logprobs and reasoning_effort are."
    refusal = Reply({"error": {"message": said, "param": "temperature"}}, 400)
    server.respond = lambda r: refusal if "temperature" in r.body else answer(r)
    assert ask(model="gpt-6-luna").terminal.probabilities


def test_a_server_without_schemas_is_asked_for_any_json(server):
    refusal, reply = error(400, "This response_format type is unavailable now"), saying(RIGHT)
    server.respond = lambda r: refusal if "json_schema" in r.body["response_format"] else reply(r)
    assert ask(base_url=server.url).terminal.action == "reject"


@pytest.mark.parametrize(
    "said", ["temperature, store, logprobs, max_tokens, json_schema: unknown", "store: flagged"]
)
def test_an_error_that_no_parameter_mends_fails_the_decision(server, said):
    server.respond = lambda request: error(400, said)
    assert ask().stop_reason == "provider_rejected"
    assert len(server.requests) <= (1 if "flagged" in said else 4)


@pytest.mark.parametrize(
    ("models", "sent"),
    [
        (
            "gpt-5-mini openai/gpt-5-mini OpenAI/GPT-5-mini:nitro ft:o4-mini-2025-04-16:acme::x1 "
            "gpt-6-astra gpt-6.1-sol gpt-5.2-pro gpt-5.1-codex gpt-7",
            {"max_completion_tokens"},
        ),
        (
            "gpt-6-luna openrouter/openai/gpt-5.4-mini gpt-5.1-2025-11-13",
            {"max_completion_tokens", "reasoning_effort", "temperature", "logprobs"},
        ),
        ("ft:gpt-4.1-mini:acme::x1 smol gpt-35-turbo", {"max_tokens", "temperature", "logprobs"}),
    ],
)
def test_a_model_is_sent_what_its_family_takes(server, models, sent):
    for model in models.split():
        assert ask(model=model, base_url=server.url).status == "completed"
        body = server.requests[-1].body
        assert body.keys() - {"model", "messages", "response_format", "top_logprobs"} == sent
        assert body["model"] == model
        assert ("maxLength" in json.dumps(body)) is not model.startswith("ft:")


def test_a_fine_tune_does_not_have_its_family_s_price(server):
    assert ask(model="ft:gpt-4.1-mini:acme::x1").costs.model is None


@written_apis
def test_your_own_server_has_no_list_price(server, provider):
    assert ask(provider, "gpt-6-luna", base_url=server.url).costs.model is None
    with pytest.raises(InputError, match="no price"):
        run(provider=provider, model="gpt-6-luna", base_url=server.url, budget=1)


@every_api
@pytest.mark.parametrize("host", ["eu.api.openai.com", "US.api.openai.com:443"])
def test_a_regional_address_has_openai_s_price(provider, host):
    def most(**given):  # An estimate makes no call.
        return Experiment(provider=provider, cases=2, **given).estimate()["max_cash_usd"]

    assert most(base_url=f"https://{host}/v1/") == most() > 0
    assert load_prices().has_price(f"https://{host}/v1", "gpt-6-luna")


def test_only_openai_s_own_addresses_get_its_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert Server.at("https://eu.api.openai.com/v1").key() == KEY
    for other in ("https://eu.api.openai.com.example/v1", "http://eu.api.openai.com/v1"):
        assert Server.at(other).key() == ""
    monkeypatch.setenv("SATISFICE_API_KEY", "regional")
    assert Server.at("https://eu.api.openai.com/v1").key() == "regional"
