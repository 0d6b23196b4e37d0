"""Every way of calling a model from a strategy is on the bill, or is refused."""

import asyncio
import contextlib
import copy
import json
import sqlite3
import time
from pathlib import Path

import openai
import pydantic
import pytest
from satisfice import CallRecord, Experiment, InputError, evaluate
from stand_in import KEY, Reply, StandIn, error, event_stream

PLAIN = Path(__file__).with_name("plain_agent.py")
AGENT = f"{PLAIN}:agent"
SAID = [{"role": "user", "content": "Well?"}]
CHAT = {"model": "m", "messages": SAID}
RESPONSE = {"model": "m", "input": "Well?"}
DEAREST_CALL = 0.0015


class Answer(pydantic.BaseModel):
    action: str


def calling(use):
    def strategy(session):
        with contextlib.suppress(Exception):  # As a framework might.
            use(session.openai())
        return "approve"

    return strategy


def ask(session):
    return session.openai().chat.completions.create(**CHAT).choices[0].message.content


def within(manager, use=lambda opened: None):
    with manager as opened:
        use(opened)


WAYS = {
    "with_options": lambda c: c.with_options(timeout=5).chat.completions.create(**CHAT),
    "copy of a copy": lambda c: c.copy().copy(max_retries=1).responses.create(**RESPONSE),
    "shallow copy": lambda c: copy.copy(c).chat.completions.create(**CHAT),
    "raw": lambda c: c.chat.completions.with_raw_response.create(**CHAT).parse(),
    "raw, unread": lambda c: within(c.responses.with_streaming_response.create(**RESPONSE)),
    "parse that fails": lambda c: c.chat.completions.parse(**CHAT, response_format=Answer),
    "chat helper": lambda c: within(c.chat.completions.stream(**CHAT), list),
    "responses helper": lambda c: within(c.responses.stream(**RESPONSE), list),
    "dropped stream": lambda c: c.chat.completions.create(**CHAT, stream=True).close(),
    "usage turned off": lambda c: c.chat.completions.create(
        **CHAT, stream=True, stream_options={"include_usage": False}
    ),
    "post": lambda c: c.post("/chat/completions", body=CHAT, cast_to=object),
    "another model": lambda c: c.chat.completions.create(**CHAT | {"model": "big"}),
    "extra_body": lambda c: c.chat.completions.create(**CHAT, extra_body={"model": "big"}),
}


@pytest.mark.parametrize("way", WAYS)
def test_each_way_through_the_sdk_is_billed(server, way):
    run = server.one(calling(WAYS[way]))
    assert len(server.model.billed) == 1
    assert (run.status, run.costs.model) == ("completed", server.bill)
    assert [step.call.role for step in run.steps if step.call] == ["agent"]


REFUSED = {
    "/images/generations": lambda c: c.images.generate(prompt="a lamp"),
    "/files": lambda c: c.files.create(file=b"x", purpose="batch"),
    "GET": lambda c: c.responses.retrieve("resp_1"),
    "background": lambda c: c.responses.create(**RESPONSE, background=True),
    "web_search": lambda c: c.responses.create(**RESPONSE, tools=[{"type": "web_search"}]),
    "names no model": lambda c: c.responses.create(prompt={"id": "p"}),
    "http_client": lambda c: c.with_options(http_client=openai.DefaultHttpxClient()),
    "another server": lambda c: c.copy(base_url=f"{c.base_url}../v2").responses.create(**RESPONSE),
    "WebSocket": lambda c: c.copy().websocket_base_url,
}


@pytest.mark.parametrize("said", REFUSED)
def test_what_cannot_be_priced_is_refused_before_it_is_sent(server, said):
    run = server.one(calling(REFUSED[said]))
    assert (run.stop_reason, server.requests) == ("illegal_action", [])
    assert said in run.terminal.summary
    assert "record_call" in run.terminal.summary


def test_embeddings_are_priced_on_their_input(server):
    data = [{"embedding": [0.5], "index": 0}]
    server.respond = lambda _: {"data": data, "usage": {"prompt_tokens": 700, "total_tokens": 700}}
    run = server.one(calling(lambda c: c.embeddings.create(model="big", input="lamp")))
    assert run.costs.model == pytest.approx(700 * 5 / 1e6)


@pytest.mark.parametrize("asked", [False, True])
def test_a_stream_shows_its_usage_only_to_code_that_asked(server, asked):
    chunks, options = [], {"stream_options": {"include_usage": True}} if asked else {}
    use = calling(
        lambda c: chunks.extend(c.chat.completions.create(**CHAT, stream=True, **options))
    )
    assert server.one(use).costs.model == server.bill
    assert [len(chunk.choices) for chunk in chunks] == [1, 1] + [0] * asked


def test_a_server_that_refuses_stream_options_is_asked_without(server):
    refusal = error(400, "Unknown parameter: stream_options")
    server.respond = lambda r: refusal if "stream_options" in r.body else server.model(r)
    run = server.one(calling(WAYS["dropped stream"]))
    assert (run.steps[0].status, run.costs.model) == ("ok", None)


BEGUN = {"choices": [{"index": 0, "delta": {"content": "app"}}]}
FAILURES = {
    "provider_error": [error(500), event_stream([BEGUN]), {},
                       event_stream([BEGUN, {"error": {"message": "overloaded"}}])],
    "invalid_output": [Reply(b"<html>")],
}  # fmt: skip


@pytest.mark.parametrize(("reason", "reply"), [(k, r) for k, v in FAILURES.items() for r in v])
def test_a_failed_call_has_an_unknown_cost_and_is_not_cached(server, reason, reply):
    server.respond = lambda _: reply
    run = server.one(ask, cache=True)
    assert (run.stop_reason, run.costs.model, len(server.requests)) == (reason, None, 1)
    assert run._outcome.model_open < 0.1
    server.respond = server.model
    assert server.one(ask, cache=True).status == "completed"


def test_a_call_that_is_turned_away_is_made_again_and_billed_once(server):
    busy = [error(429, retry_after_ms="20"), error(503), event_stream([{"error": {"code": 429}}])]
    server.respond = lambda r: busy[r.number] if r.number < 3 else server.model(r)
    run = server.one(ask)
    assert (run.status, run.costs.model, len(run.steps)) == ("completed", server.bill, 2)


def test_a_wrong_key_stops_the_run_and_is_not_stored(server, monkeypatch):
    monkeypatch.setenv("SATISFICE_API_KEY", KEY)
    server.respond = lambda _: error(401, f"Incorrect API key {KEY}")
    result = server.run(ask, cases=30)
    assert "SATISFICE_API_KEY" in result.stopped
    assert len(server.requests) == 3
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    files = [path for path in Path().rglob("*") if path.is_file()]
    assert not [path for path in files if KEY.encode() in path.read_bytes()]


def test_another_server_is_sent_nothing_of_the_openai_account(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Team: {KEY}\nAuthorization: Bearer {KEY}")
    server.one(calling(lambda c: c.responses.create(**RESPONSE, extra_headers={"X-Route": "a"})))
    assert KEY not in str(server.requests[0].headers)
    assert server.requests[0].headers["x-route"] == "a"


def test_with_no_server_named_it_calls_openai_s_address_at_list_prices(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    strategy = lambda s: s.openai().responses.create(model=s.model, input="?").output_text  # noqa: E731
    with pytest.raises(InputError, match="OPENAI_API_KEY is not set"):
        server.run(strategy, model=None, base_url=None)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    run = server.one(strategy, model=None, base_url=None)
    assert run.costs.model == pytest.approx(server.model.bill({"gpt-6-luna": (0.1, 0.5)}))


def test_calls_side_by_side_and_those_left_running_are_all_billed(server):
    async def racing(session):
        client = session.async_openai()
        tasks = [asyncio.create_task(client.chat.completions.create(**CHAT)) for _ in range(5)]
        await asyncio.wait(tasks, return_when="FIRST_COMPLETED")
        for task in tasks:
            task.cancel()
        return "approve"

    server.respond = lambda r: time.sleep(0.1 + 0.03 * r.number) or server.model(r)
    run = server.one(racing, concurrency=8)
    assert (len(server.requests), run.costs.model) == (5, server.bill)
    assert server.most_in_flight > 1


def test_a_call_ends_while_the_loop_that_made_it_is_blocked(server):
    async def mixing(session):
        first = asyncio.create_task(session.async_openai().chat.completions.create(**CHAT))
        while not server.requests:
            await asyncio.sleep(0.01)
        ask(session)  # It holds the loop, and must wait for the first call's place.
        await first
        return "approve"

    server.delay = 0.2
    run = server.one(mixing, concurrency=1)
    assert (run.status, len(server.requests), run.costs.model) == ("completed", 2, server.bill)
    assert server.most_in_flight == 1


def test_a_client_kept_in_a_global_bills_the_decision_that_uses_it(server):
    kept = []

    async def sharing(session):
        kept.append(session.async_openai())
        await kept[0].chat.completions.create(**CHAT)
        return "approve"

    server.delay = 0.02
    result = server.run(sharing, cases=12, concurrency=4)
    assert [run.costs.model * 12 for run in result.runs] == [server.bill] * 12
    with pytest.raises(RuntimeError, match="has ended"):
        asyncio.run(kept[0].chat.completions.create(**CHAT))


def test_a_limit_holds_against_code_that_catches_everything(server):
    async def stubborn(session):
        for _ in range(20):
            with contextlib.suppress(BaseException):
                await session.async_openai().chat.completions.create(**CHAT)
        return "approve"

    run = server.one(stubborn, overrides={"limits": {"max_agent_steps": 3}})
    assert (run.stop_reason, len(server.requests)) == ("budget_agent_steps", 3)
    run = server.one(stubborn, overrides={"limits": {"spend_cap_usd": 0.001}})
    assert (run.stop_reason, len(server.requests)) == ("budget_spend", 3 + 2)
    result = server.run(stubborn, budget=0.002)
    assert (len(result.runs), result.runs.batch.cash < 0.002 + DEAREST_CALL) == (0, True)


@pytest.mark.parametrize("name", ["agent", "awaited"])
def test_a_call_cut_off_by_the_time_limit_stands_at_its_reservation(server, name):
    server.one(ask)  # The SDK takes long to import.
    server.respond = lambda r: time.sleep(2) or server.model(r)
    result = server.run(f"{PLAIN}:{name}", cases=1, overrides={"limits": {"max_seconds": 0.7}})
    (run,) = result.runs
    assert run.stop_reason in ("budget_time", "provider_timeout")
    assert run.costs.model is None
    assert 0 < run._outcome.model_open == result.runs.batch.cash


def test_the_last_of_a_budget_finishes_cases_and_a_resume_repeats_no_call(server):
    server.one(ask)
    server.model.billed.clear()
    result = server.run(AGENT, cases=20, concurrency=16, budget=0.015)
    assert len(result.runs) >= 2
    assert result.runs.batch.cash == server.bill
    assert result.runs.batch.cash < 0.015 + DEAREST_CALL
    result = Experiment.resume(budget=100).run()
    assert len(server.model.billed) == 20 * 3
    assert sum(run.costs.model for run in result.runs) == server.bill == result.runs.batch.cash


def test_a_dear_last_step_does_not_carry_many_calls_over_the_budget(server):
    def thinks_long(request):
        reply = server.model(request)
        if reply["choices"][0]["finish_reason"] == "stop":
            reply["usage"] |= {"completion_tokens": 100_000, "total_tokens": None}
        return reply

    server.respond, server.delay = thinks_long, 0.02
    result = server.run(AGENT, cases=32, concurrency=16, budget=4.5)
    assert 3.5 < result.runs.batch.cash < 4.5 + 1.01


def test_a_budget_needs_a_price_for_each_model(server):
    with pytest.raises(InputError, match="has no price"):
        server.run(ask, model="unknown", budget=1)
    other = calling(lambda c: c.responses.create(model="unknown", input="?"))
    assert '"unknown" has no price' in server.run(other, budget=1).stopped
    assert server.requests == []


def test_workers_share_one_budget_and_one_bill(slow, server):
    result = server.run(f"{PLAIN}:awaited", cases=30, workers=2, concurrency=8, budget=0.02)
    assert result.runs.batch.cash == server.bill
    assert result.runs.batch.cash < 0.02 + DEAREST_CALL
    result = Experiment.resume(budget=100).run()
    assert len(server.requests) == 30 * 3
    assert sum(run.costs.model for run in result.runs) == server.bill


def test_making_a_failed_decision_again_pays_only_for_the_call_that_failed(server):
    server.respond = lambda r: error(502) if r.number == 2 else server.model(r)
    assert server.one(AGENT).stop_reason == "provider_error"
    (run,) = Experiment.resume(redo_failed=True).run().runs
    assert (run.status, run.costs.model, len(server.requests)) == ("completed", server.bill, 4)


def test_a_batch_of_agents_is_priced_again_from_its_tokens(server):
    result = server.run(AGENT, model="m,big")
    assert sum(run.costs.model for run in result.runs) == server.bill
    rates = {"input_per_mtok": 2, "output_per_mtok": 3}
    Path("new.yaml").write_text(json.dumps({"models": {"m": rates, "big": rates}}))
    rows = evaluate(result, overrides={"pricing_file": "new.yaml"}).metrics
    expected = server.model.bill({"m": (2, 3), "big": (2, 3)})
    assert sum(4 * row["mean_model_cost"] for row in rows) == pytest.approx(expected)


def test_the_cache_overlooks_a_fresh_prompt_cache_key_and_stores_no_prompt(server):
    def keyed(session):
        session.openai().chat.completions.create(**CHAT, prompt_cache_key=str(time.time()))
        return "approve"

    result = server.run(keyed, cache=True, trials=2, concurrency=8)
    assert len(server.requests) == 2
    assert sum(run.costs.model for run in result.runs) / 4 == server.bill == result.runs.batch.cash
    with contextlib.closing(sqlite3.connect("runs/satisfice.db")) as store:
        assert "Well?" not in str(store.execute("SELECT * FROM cached_replies").fetchall())
    with StandIn(server.model) as other:
        server.run(keyed, cache=True, base_url=other.url)
        assert len(other.requests) == 1


def test_a_recorded_call_is_priced_and_counts_as_cash(server):
    def recording(session):
        session.record_call(CallRecord(input_tokens=1000, output_tokens=100))
        session.record_call(CallRecord(model="big", input_tokens=1000, output_tokens=100))
        session.record_call(CallRecord(cost_usd=0.5))
        return "approve"

    result = server.run(recording)
    assert result.runs[0].costs.model == pytest.approx(0.002 + 0.009 + 0.5)
    assert result.runs.batch.cash == pytest.approx(4 * 0.511)
    run = server.one(recording, overrides={"limits": {"max_agent_steps": 1}})
    assert (run.stop_reason, run.costs.model) == ("budget_agent_steps", pytest.approx(0.011))


@pytest.mark.parametrize(("workers", "most"), [(1, 5), (2, 7)])
def test_recorded_calls_stop_at_the_budget(workers, most):
    given = {"strategies": f"{PLAIN}:own_client", "cases": 60, "workers": workers}
    result = Experiment(**given, budget=0.055).run()
    made = len(Path("calls.txt").read_text())
    assert "budget" in result.stopped
    assert 5 <= made <= most
    assert result.runs.batch.cash == pytest.approx(0.01 * made)


def test_the_report_says_where_a_model_cost_is_taken_as_zero(server):
    def unmetered(session):
        return "approve"

    for given in ({}, {"model": None, "base_url": None}):
        caveats = server.run(unmetered, f"{PLAIN}:own_client", **given).report().caveats
        assert [said for said in caveats if "taken as zero in 4 runs of unmetered," in said]
        assert not [said for said in caveats if "mock" in said]


def test_an_agent_s_run_is_not_estimated_to_be_free(server):
    estimate = Experiment(strategies=[ask], cases=4, model="m", base_url=server.url).estimate()
    assert (estimate["max_cash_usd"], estimate["max_model_calls"]) == (None, 4 * 50)
