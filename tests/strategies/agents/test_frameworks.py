"""The manual's recipes, with the real frameworks, against the server's own log."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from processes import posix_only, wait_until
from satisfice import Experiment, decide

PAGE = (Path(__file__).parents[3] / "docs/agents.md").read_text("utf-8")
NEEDS = {"pydantic_ai": "pydantic_ai", "agents_sdk": "agents", "langchain": "langchain_openai"}
STREAMED = {
    "pydantic_ai": [
        ("result = await (.*)\\.run\\((.*)\\)\n", r"async with \1.run_stream(\2) as result:\n    "),
        ("result.output", "await result.get_output()"),
    ],
    "agents_sdk": [
        ("await Runner.run\\(", "Runner.run_streamed("),
        ("    return", "    async for _ in result.stream_events():\n        pass\n    return"),
    ],
    "langchain": [("api_key=", "streaming=True, api_key=")],
}
RESPONSES = {
    "pydantic_ai": [("OpenAIChatModel", "OpenAIResponsesModel")],
    "agents_sdk": [("OpenAIChatCompletionsModel", "OpenAIResponsesModel")],
    "langchain": [("api_key=", "use_responses_api=True, api_key=")],
}
CALLS_A_CASE = 3

each_framework = pytest.mark.parametrize("framework", NEEDS)
streamed_or_not = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


def recipe(framework, streamed=False, responses=False):
    pytest.importorskip(NEEDS[framework])
    name = f"with_{framework}.py"
    code = re.search(rf"<!-- file: {name} -->\n```python\n(.*?)```", PAGE, re.S)[1]
    for old, new in STREAMED[framework] * streamed + RESPONSES[framework] * responses:
        code, found = re.subn(old, new, code)
        assert found
    Path(name).write_text(code)
    return f"{name}:refund_agent"


def problems(result):
    return {run.terminal.summary for run in result.runs if run.status != "completed"}


@each_framework
@streamed_or_not
@pytest.mark.parametrize("path", ["/v1/chat/completions", "/v1/responses"])
def test_the_bill_is_the_server_s_own(request, server, framework, streamed, path, caplog):
    if not streamed or "responses" in path:
        request.getfixturevalue("slow")
    agent = recipe(framework, streamed, "responses" in path)
    server.delay = 0.05
    result = server.run(agent, cases=16, concurrency=16)
    assert problems(result) == set()
    assert {(r.path, bool(r.body.get("stream"))) for r in server.requests} == {(path, streamed)}
    assert len(server.requests) == 16 * CALLS_A_CASE
    assert 1 < server.most_in_flight <= 16
    assert sum(run.costs.model for run in result.runs) == server.bill == result.runs.batch.cash
    assert 16 * result.report().metrics[0]["mean_model_cost"] == server.bill
    assert {run.fetch_count for run in result.runs} == {3}
    assert not [said for said in result.report().caveats if "mock" in said or "zero" in said]
    assert [record.message for record in caplog.records] == []


@each_framework
@streamed_or_not
def test_a_budget_ends_at_most_one_call_over(slow, server, framework, streamed, caplog):
    server.delay = 0.01
    result = server.run(recipe(framework, streamed), cases=40, concurrency=16, budget=0.012)
    assert "budget" in result.stopped
    assert result.runs.batch.cash == server.bill
    assert 0.012 - 0.0015 < result.runs.batch.cash < 0.012 + 0.0015
    assert problems(result) == set()
    assert [record.message for record in caplog.records] == []


@each_framework
@streamed_or_not
@pytest.mark.parametrize(
    ("limit", "reason"),
    [({"max_agent_steps": 1}, "budget_agent_steps"), ({"max_fetches": 2}, "budget_fetches")],
)
def test_a_limit_ends_the_decision_inside_the_framework(server, framework, streamed, limit, reason):
    run = server.one(recipe(framework, streamed), overrides={"limits": limit})
    assert (run.status, run.stop_reason) == ("failed", reason)
    assert len(server.requests) == limit.get("max_agent_steps", 2)
    assert run.costs.model == server.bill


@each_framework
def test_a_cached_agent_pays_once(slow, server, framework):
    agent = recipe(framework)
    first = server.run(agent, cache=True, concurrency=4)
    sent, cash = len(server.requests), first.runs.batch.cash
    second = server.run(agent, cache=True, concurrency=4)
    assert cash == server.bill
    assert (len(server.requests), second.runs.batch.cash) == (sent, 0)
    assert [run.costs for run in second.runs] == [run.costs for run in first.runs]


@each_framework
def test_an_agent_decides_live(server, framework):
    connectors = {"get_order": lambda subject: {"item": subject}}
    run = decide("returns", "It came broken.", connectors, "lamp", strategy=recipe(framework),
                 model="m", base_url=server.url)  # fmt: skip
    assert (run.status, run.costs.model) == ("completed", server.bill)
    assert "lamp" in str(server.requests[-1].body)


@posix_only
@each_framework
@streamed_or_not
def test_a_kill_and_a_resume_repeat_only_calls_in_flight(slow, server, framework, streamed):
    server.delay = 0.1
    flags = ["--strategies", recipe(framework, streamed), "--model", "m", "--base-url", server.url]
    command = [sys.executable, "-m", "satisfice", "experiment", *flags, "--cases", "40"]
    with subprocess.Popen([*command, "--concurrency", "16"]) as process:
        wait_until(lambda: len(server.requests) >= 60 or process.poll() is not None)
        process.send_signal(signal.SIGKILL)
    result = Experiment.resume().run()
    assert (len(result.runs), problems(result)) == (40, set())
    assert 40 * CALLS_A_CASE <= len(server.requests) <= 40 * CALLS_A_CASE + 16
