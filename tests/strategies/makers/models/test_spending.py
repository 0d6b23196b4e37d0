"""Whole runs against the stand-in. Model `m` costs $1 for 100,000 input tokens."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from processes import posix_only, wait_until
from satisfice import CallRecord, Experiment, InputError
from satisfice.engine import pacing
from stand_in import KEY, answer, error

FLAGS = ("experiment", "--provider", "openai-chat", "--model", "m")


@pytest.fixture(autouse=True)
def priced():
    Path("config").mkdir()
    rates = "{input_per_mtok: 10, output_per_mtok: 0}"
    Path("config/pricing.yaml").write_text(f"version: v1\nmodels:\n  m: {rates}\n")


def experiment(**given):
    return Experiment(**{"provider": "openai-chat", "model": "m", "cases": 40} | given)


def cash(result):
    return result.runs.batch.cash


class Adapter:
    def __init__(self, record):
        self.record = record

    def select(self, obs):
        return {"next_action": obs.legal_actions[0]}, self.record()

    def classify(self, obs):
        return {"action": "escalate"}, self.record()


@pytest.mark.parametrize("provider", ["openai", "openai-responses", "openai-chat"])
def test_the_bill_is_what_the_server_counted_and_within_the_estimate(server, provider):
    server.respond = lambda request: answer(request, tokens_in=800, cached=500)
    planned = experiment(provider=provider, model=None, cases=3)
    estimate, result = planned.estimate(), planned.run()
    each = (300 * 0.1 + 500 * 0.01 + (0 if provider == "openai" else 50 * 0.5)) / 1e6
    assert sum(run.costs.model for run in result.runs) == pytest.approx(each * len(server.requests))
    assert cash(result) == pytest.approx(each * len(server.requests))
    assert len(server.requests) <= estimate["max_model_calls"]
    assert cash(result) <= estimate["max_cash_usd"]
    assert not any(run.status == "failed" for run in result.runs)


def test_the_estimate_follows_the_size_of_the_cases(server):
    (case,) = experiment(cases=1).load_cases()
    long = case.model_copy(update={"request": "word " * 40_000})
    estimate = experiment(cases=[long], strategies=["fetch_all"]).estimate()
    assert estimate["max_cash_usd"] > 0.4
    assert not server.requests


def test_nothing_that_is_hidden_is_sent(server):
    planned = experiment(cases=1, strategies=["initial_only"])
    planned.run()
    (case,), (request,) = planned.load_cases(), server.requests
    assert request.case == {
        "request": case.request,
        "initial_facts": case.initial_facts,
        "stake": 1,
        "source_status": dict.fromkeys(planned.dom.source_ids, "unqueried"),
        "evidence": [],
    }
    assert case.case_id not in str(request) and case.subject_id not in str(request)


@pytest.mark.parametrize(("concurrency", "workers"), [(1, 1), (16, 1), (16, 2)])
@pytest.mark.parametrize("tokens", [1000, 100_000], ids=["sound estimate", "poor estimate"])
def test_a_budget_ends_at_most_one_call_over(server, tokens, concurrency, workers):
    server.respond, server.delay = lambda request: answer(request, tokens_in=tokens), 0.005
    each = tokens / 100_000
    result = experiment(budget=60.5 * each, concurrency=concurrency, workers=workers).run()
    assert len(server.requests) in (60, 61)
    assert cash(result) == pytest.approx(each * len(server.requests))
    assert "budget" in result.stopped
    counts = Counter(run.strategy for run in result.runs)
    assert len(counts) == 5 and len(set(counts.values())) == 1


def test_a_budget_holds_when_the_first_calls_mislead():
    paid = []

    def record():
        paid.append(cost := 0.001 if len(paid) < 2 else 1.0)
        time.sleep(0.01)
        return CallRecord(cost_usd=cost)

    Experiment(adapter_factory=lambda: Adapter(record), budget=5, concurrency=32).run()
    assert 4 <= sum(paid) <= 6


def test_a_run_resumes_with_a_larger_budget_and_pays_nothing_twice(server, cli):
    experiment(cases=8, save=False).run()
    whole = len(server.requests)
    server.requests.clear()
    first = cli(*FLAGS, "--cases", 8, "--budget", 0.3, "--concurrency", 4, "--json")
    assert 0 < json.loads(first.stdout)["n_cases"] < 8 and "--resume" in first.stderr
    second = cli("experiment", "--resume", "latest", "--budget", 10, "--json")
    assert (json.loads(second.stdout)["n_cases"], len(server.requests)) == (8, whole)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_kill_in_mid_call_costs_only_the_calls_in_flight(server, workers):
    experiment(cases=8, save=False).run()
    whole = len(server.requests)
    server.requests.clear()
    released = threading.Event()
    server.respond = lambda r: answer(r) if r.number < 30 or released.wait(60) else None
    flags = ["--cases", "8", "--concurrency", "4", "--budget", "10", "--workers", str(workers)]
    with subprocess.Popen([sys.executable, "-m", "satisfice", *FLAGS, *flags]) as process:
        wait_until(lambda: len(server.requests) >= 34 or process.poll() is not None)
        process.kill()
    released.set()
    result = Experiment.resume(workers=1).run()
    assert (len(result.runs), len(server.requests)) == (40, whole + 4)
    assert cash(result) >= 0.01 * (whole + 4)


@posix_only
def test_ctrl_c_does_not_wait_for_calls_that_hang(server):
    released = threading.Event()
    server.respond = lambda r: answer(r) if r.number < 30 or released.wait(120) else None
    flags = ["--cases", "8", "--concurrency", "4", "--budget", "10"]
    command = [sys.executable, "-m", "satisfice", *FLAGS, *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: len(server.requests) >= 34 or process.poll() is not None)
            process.send_signal(signal.SIGINT)
            said = process.communicate(timeout=20)[1]
        finally:
            released.set()
    assert (process.returncode, "Traceback" in said, "--resume" in said) == (130, False, True)


def test_connections_are_closed_at_exit(server, cli):
    shown = {**os.environ, "PYTHONWARNINGS": "default::ResourceWarning"}
    done = cli(*FLAGS, "--cases", 2, "--budget", 10, env=shown)
    assert server.requests
    assert "unclosed" not in done.stderr


@pytest.mark.parametrize(("workers", "budget"), [(1, None), (1, 100), (3, None)])
def test_concurrency_is_the_number_of_calls_in_flight(server, workers, budget):
    full = threading.Event()

    def respond(request):
        if server.in_flight >= 8:
            full.set()
        if request.number > 3:
            full.wait(30)
        time.sleep(0.02)
        return answer(request)

    server.respond = respond
    experiment(strategies=["fetch_all"], concurrency=8, workers=workers, budget=budget).run()
    assert server.most_in_flight == 8


def test_a_429_narrows_the_run_and_costs_nothing(server):
    server.delay = 0.02
    server.respond = lambda r: error(429) if server.in_flight > 4 else answer(r)
    result = experiment(cases=200, strategies=["fetch_all"], concurrency=16).run()
    assert [run.status for run in result.runs] == ["completed"] * 200
    assert 0 < len(server.requests) - 200 < 40
    assert cash(result) == pytest.approx(2)


def test_retry_after_is_obeyed(server):
    server.respond = lambda r: answer(r) if r.number else error(429, Retry_After="0.8")
    experiment(cases=2, strategies=["fetch_all"]).run()
    assert server.requests[1].at - server.requests[0].at >= 0.8


@pytest.mark.parametrize(
    ("reply", "most_calls", "said"),
    [
        (error(401), 5, "check OPENAI_API_KEY"),
        (error(404, "The model does not exist"), 5, "does not exist"),
        (error(429, "No credit", "insufficient_quota"), 5, "No credit"),
        (error(429), 10, "throttled"),
        (error(400, "Bad schema"), 25, "Bad schema"),
        (error(403, "Country not supported"), 5, "check OPENAI_API_KEY"),
        (error(500), 25, "HTTP 500"),
        ({}, 25, "no text"),
    ],
)
def test_a_run_that_can_only_fail_stops_and_says_why(server, monkeypatch, reply, most_calls, said):
    monkeypatch.setattr(pacing, "OUTAGE_SECONDS", 0.5)
    server.respond = lambda request: reply
    result = experiment().run()
    assert len(server.requests) <= most_calls
    assert said in result.stopped


def test_a_working_connector_does_not_hide_a_wrong_key(server):
    server.respond = lambda request: error(401)
    cases = [c.model_copy(update={"hidden_evidence": {}}) for c in experiment().load_cases()]
    live = {"get_order": lambda subject: {"order_status": "delivered"}}
    experiment(cases=cases, strategies=["fetch_all"], connectors=live).run()
    assert len(server.requests) == 3


def test_one_case_that_is_too_long_does_not_stop_the_run(server):
    too_long = error(400, code="context_length_exceeded")
    server.respond = lambda request: too_long if request.number < 30 else answer(request)
    assert experiment(cases=2, trials=30, strategies=["fetch_all"]).run().stopped is None


@pytest.mark.parametrize("limit", ["provider", "limits"])
def test_one_time_out_is_bounded_and_the_run_keeps_its_verdicts(slow, server, limit):
    def respond(request):
        time.sleep(2.5 * (request.number == 9))
        return answer(request)

    server.respond = respond
    experiment(cases=1, strategies=["initial_only"], save=False).run()
    seconds = {"provider": {"openai_timeout_s": 1.5}, "limits": {"max_seconds": 1.5}}[limit]
    arms = ["fetch_all", "initial_only"]
    result = experiment(strategies=arms, overrides={limit: seconds}, budget=10).run()
    (lost,) = [run for run in result.runs if run.costs.model is None]
    assert (len(result.runs), lost.status) == (80, "failed")
    assert cash(result) == pytest.approx(0.79 + lost._outcome.model_open)
    assert 0.01 <= lost._outcome.model_open < 0.03
    rows = [row for row in result.report().paired_comparisons if row["metric"] == "total_cost"]
    assert rows[0]["verdict"] and rows[0]["ci95"]


def test_a_budget_needs_a_price_unless_the_adapter_is_the_user_s(server):
    with pytest.raises(InputError, match="no price"):
        experiment(model="unpriced", budget=1).run()
    with pytest.raises(InputError, match="no price"):
        experiment(model="gpt-4o", base_url=server.url, budget=1).run()
    assert not server.requests
    result = Experiment(adapter_factory=lambda: Adapter(CallRecord), budget=1, limit=2).run()
    assert [run.costs.model for run in result.runs] == [None] * 10


def test_a_priced_model_with_no_token_counts_is_unknown():
    adapter = Adapter(lambda: CallRecord(model="m"))
    assert Experiment(adapter_factory=lambda: adapter).run_case(0).costs.model is None


def test_a_spend_cap_ends_each_decision_after_its_first_dear_call():
    adapter = Adapter(lambda: CallRecord(cost_usd=5.0))
    capped = {"limits": {"spend_cap_usd": 0.5}}
    runs = Experiment(adapter_factory=lambda: adapter, overrides=capped, limit=2).run().runs
    assert {(run.stop_reason, run.costs.model) for run in runs} == {("budget_spend", 5.0)}


def test_an_adapter_s_own_sdk_error_is_free_and_stops_a_hopeless_run(server):
    from openai import OpenAI

    server.respond = lambda request: error(401)
    client = OpenAI(base_url=server.url, max_retries=0)
    adapter = Adapter(lambda: client.post("/responses", body={}, cast_to=object))
    result = Experiment(adapter_factory=lambda: adapter).run()
    assert [run.costs.model for run in result.runs] == [0] * 5


def test_the_mock_and_recorded_checks_are_not_cash():
    dear = {"costs": {"get_inspection": 100}}
    planned = Experiment(cases=2000, strategies=["fetch_all"], overrides=dear, budget=1)
    result = planned.run()
    assert (len(result.runs), cash(result), planned.estimate()["max_cash_usd"]) == (2000, 0, 0)


def test_a_dear_run_needs_a_budget_where_nobody_can_say_yes(server, cli):
    assert "--budget" in cli(*FLAGS, expect=2).stderr
    assert not server.requests


@pytest.mark.skipif(os.name == "nt", reason="it needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "code"), [(b"n\n", 2), (b"y\n", 3)])
def test_a_dear_run_asks_at_a_terminal(server, cli, typed, code):
    server.respond = lambda request: error(401)
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed)
    done = cli(*FLAGS, expect=code, input=None, stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert "Go on?" in done.stderr and bool(server.requests) == (typed == b"y\n")


def test_no_key_is_printed_or_kept(server, cli, monkeypatch):
    def repeat_the_key(request):
        said = f"your key is {request.headers['authorization'][7:]}"
        reply = json.dumps(answer(request)).replace("It fits.", said)
        return error(500, said) if request.number % 3 == 0 else json.loads(reply)

    server.respond = repeat_the_key
    monkeypatch.setenv("SATISFICE_API_KEY", secret := "an-odd-shape-of-key")
    done = cli(*FLAGS, "--base-url", server.url, "--cases", 3, "--html", "page.html", expect=None)
    traces = json.dumps([run.model_dump() for run in Experiment.resume().run().runs])
    files = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    assert "your key is [redacted]" in traces
    for text in (done.stdout.encode(), done.stderr.encode(), traces.encode(), *files):
        assert secret.encode() not in text and KEY.encode() not in text
    assert KEY not in str(server.requests)
