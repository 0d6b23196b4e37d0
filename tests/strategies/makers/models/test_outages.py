"""Servers that turn calls away, drip their replies, or are not there."""

import os
import threading
import time
from email.utils import formatdate

import pytest
from satisfice import Experiment, decide
from satisfice.engine import pacing
from satisfice.providers.failures import retry_after
from satisfice.strategies.makers.models import MODEL_PROVIDERS
from stand_in import Reply, StandIn, answer, considered, error, figures

pytestmark = pytest.mark.usefixtures("rates")
every_api = pytest.mark.parametrize("provider", MODEL_PROVIDERS)
ONE = {"cases": 1, "strategies": ["fetch_all"]}


def run(**given):
    return Experiment(**{"provider": "openai-chat", "model": "m", "cases": 4} | given).run()


def live(**given):
    return decide("returns", "It broke.", strategy="initial_only", model="m", **given)


def within_200(code, message="Slow down."):
    return {"error": {"code": code, "message": message}}


def assert_undisturbed(server, refusals, **options):
    """Calls 3, 4, ... are answered with `refusals`."""
    server.respond = considered
    calm = run(provider=options.get("provider", "openai-chat"))
    calls = len(server.requests)
    server.requests.clear()
    planned = dict(enumerate(refusals, 3))
    server.respond = lambda request: planned.get(request.number) or considered(request)
    result = run(**options)
    assert figures(result.report()) == figures(calm.report())
    assert result.runs.batch.cash == pytest.approx(calm.runs.batch.cash)
    assert len(server.requests) == calls + len(refusals)


@every_api
@pytest.mark.parametrize(
    "refusal",
    [
        error(429, "You exceeded your current quota, check your plan and billing details."),
        error(503, Retry_After="0"),
        error(529, retry_after_ms="30"),
        error(402, Retry_After="0"),
        Reply(b"<html>Try later</html>", 503),
        within_200(429),
        within_200("503"),
        within_200("rate_limit_exceeded") | {"status": "failed", "usage": None},
        [{"error": {"status": "RESOURCE_EXHAUSTED"}}],
        {"type": "error", "error": {"type": "overloaded_error"}},
    ],
)
def test_a_call_that_is_turned_away_is_made_again(slow, server, provider, refusal):
    assert_undisturbed(server, [refusal] * 2, provider=provider)


@pytest.mark.parametrize("options", [{"budget": 1}, {"workers": 2}, {"concurrency": 8}], ids=str)
def test_it_is_made_again_however_the_run_is_spread(slow, server, options):
    assert_undisturbed(server, [error(429), error(503), error(529)], **options)


def test_it_is_made_again_on_a_cluster(slow, server):
    distributed = pytest.importorskip("distributed")
    shape = {"n_workers": 1, "threads_per_worker": 2, "processes": False, "host": "127.0.0.1"}
    with distributed.LocalCluster(**shape, protocol="tcp://", dashboard_address=None) as cluster:
        assert_undisturbed(server, [error(429), error(503)], scheduler=cluster.scheduler_address)
        server.respond = lambda request: error(402)
        stopped = run(scheduler=cluster.scheduler_address)
    assert (len(stopped.runs), "credit" in stopped.stopped) == (0, True)


def test_a_cluster_s_one_thread_keeps_as_many_calls_in_flight_as_asked(server):
    distributed = pytest.importorskip("distributed")
    together = threading.Barrier(4, timeout=20)

    def respond(request):
        if 1 <= request.number <= 4:
            together.wait()
        return answer(request)

    server.respond = respond
    shape = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "host": "127.0.0.1"}
    with distributed.LocalCluster(**shape, protocol="tcp://", dashboard_address=None) as cluster:
        run(scheduler=cluster.scheduler_address, concurrency=4)
    assert not together.broken and len(server.requests) > 4


def test_waiting_is_off_the_decision_s_clock(server):
    def respond(request):
        time.sleep(0.4 * (0 < request.number < 4))
        return error(503, Retry_After="0.4") if 0 < request.number < 4 else answer(request)

    server.respond = respond
    run(**ONE)
    (decision,) = run(**ONE, overrides={"limits": {"max_seconds": 1}}).runs
    assert (decision.status, decision.wall_ms < 1000) == ("completed", True)
    assert server.requests[4].at - server.requests[1].at >= 2.4


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "2"}, 2),
        ({"retry-after": "2", "retry-after-ms": "1500.0"}, 1.5),
        ({"retry-after": formatdate(1007, usegmt=True), "date": formatdate(1000, usegmt=True)}, 7),
        ({"retry-after": "Sun Nov  6 08:49:39 1994", "date": "Sun, 06 Nov 1994 08:49:37 GMT"}, 2),
        ({"retry-after": formatdate(0, usegmt=True)}, 0),
        ({"retry-after": "-1"}, None),
        ({"retry-after": "nan"}, None),
    ],
)
def test_each_spelling_of_retry_after(headers, seconds):
    assert retry_after(headers) == seconds


def test_a_date_in_retry_after_is_obeyed(server):
    def respond(request):
        until = formatdate(time.time() + 2, usegmt=True)
        return answer(request) if request.number else error(503, Retry_After=until)

    server.respond = respond
    run(**ONE)
    assert server.requests[1].at - server.requests[0].at >= 1


def test_a_refused_connection_is_tried_again(server):
    run(**ONE)  # So that importing the SDK does not use up the outage.
    with StandIn() as gone:
        pass
    back = []
    timer = threading.Timer(0.7, lambda: back.append(StandIn(port=gone.server_port)))
    timer.start()
    result = run(base_url=gone.url)
    timer.join()
    with back[0]:
        assert {decision.status for decision in result.runs} == {"completed"}


def test_an_address_that_never_answers_is_given_up_sooner(monkeypatch):
    monkeypatch.setattr(pacing, "NEVER_REACHED_SECONDS", 0.2)
    with StandIn() as gone:
        pass
    result = run(base_url=gone.url)
    assert (len(result.runs), "cannot reach" in result.stopped) == (0, True)


@pytest.mark.parametrize("concurrency", [1, 4])
@pytest.mark.parametrize(
    "refusal",
    [
        error(503, "Gone fishing"),
        error(429, "Gone fishing", Retry_After="3600"),
        error(429, "Gone fishing", "insufficient_quota"),
        error(402, "Gone fishing"),
        error(400, "Gone fishing. Your credit balance is too low."),
        within_200(402, "Gone fishing"),
    ],
)
def test_a_lasting_outage_leaves_decisions_for_a_resume(server, monkeypatch, refusal, concurrency):
    monkeypatch.setattr(pacing, "OUTAGE_SECONDS", 0.4)
    server.respond = considered
    calm, calls = run(), len(server.requests)
    served = calls // 2
    server.respond = lambda r: considered(r) if r.number < calls + served else refusal
    stopped = run(concurrency=concurrency)
    assert "Gone fishing" in stopped.stopped
    assert all(decision.status != "failed" for decision in stopped.runs)
    server.requests.clear()
    server.respond = considered
    assert figures(Experiment.resume().run().report()) == figures(calm.report())
    assert len(server.requests) == calls - served


def test_a_run_has_stopped_when_two_minutes_are_up():
    from satisfice.providers.calls import Unserved

    pace, now = pacing.Pace(4, single_decision=False), 0.0
    while not pace.turned_away(Unserved("busy"), now, now + 0.01):
        now += 0.01 + pace.pause(now + 0.01)
    assert 110 < now < 120


@pytest.mark.parametrize("workers", [1, 2])
def test_the_command_exits_3_when_credit_runs_out(slow, server, cli, workers):
    server.respond = lambda r: answer(r) if r.number < 25 else error(402, "Over your budget")
    flags = ("--provider", "openai-chat", "--model", "m", "--cases", 6, "--workers", workers)
    said = cli("experiment", *flags, expect=3).stderr
    assert "credit has run out" in said and "--resume" in said and "--budget" not in said
    server.respond = answer
    assert {decision.status for decision in Experiment.resume().run().runs} == {"completed"}


@every_api
def test_a_live_decision_waits_and_then_falls_back(server, monkeypatch, provider):
    server.respond = lambda request: answer(request) if request.number == 2 else error(429)
    assert live(provider=provider).status == "completed"
    monkeypatch.setattr(pacing, "SINGLE_DECISION_SECONDS", 0.2)
    failed = live(provider=provider)
    assert (failed.stop_reason, failed.costs.model) == ("provider_rate_limit", 0)


def test_an_adapter_s_own_sdk_error_is_waited_out(server):
    from openai import OpenAI

    server.respond = lambda r: {} if r.number > 1 else error(529, retry_after_ms="300")

    class Adapter:
        def classify(self, obs):
            client.post("/responses", body={}, cast_to=object)
            return {"action": "approve"}, {"cost_usd": 0.5}

    with OpenAI(base_url=server.url, max_retries=0) as client:
        (decision,) = Experiment(adapter_factory=Adapter, **ONE).run().runs
    assert (decision.status, decision.costs.model, len(server.requests)) == ("completed", 0.5, 3)
    assert server.requests[1].at - server.requests[0].at >= 0.3


@pytest.mark.parametrize(
    "refusal",
    [
        error(403, "Your input was flagged for violence in this region."),
        error(403, "Forbidden"),
        error(400, "Failed to generate JSON. See 'failed_generation'.", "json_validate_failed"),
        Reply({"error": {"message": "No.", "failed_generation": "insufficient balance"}}, 400),
        error(429, "Request too large for m on tokens per min"),
        within_200(403, "Flagged."),
    ],
)
def test_calls_that_are_rejected_for_their_case_fail_and_the_run_goes_on(server, refusal):
    server.respond = lambda request: refusal if request.number < 5 else answer(request)
    result = run(cases=8, strategies=["fetch_all"])
    ended = [(decision.stop_reason, decision.costs.model == 0) for decision in result.runs]
    assert ended == [("provider_rejected", True)] * 5 + [("classifier_decided", False)] * 3


@every_api
def test_an_error_within_a_200_keeps_its_message_and_any_usage(server, provider):
    server.respond = lambda request: within_200(500, "The upstream fell over.")
    failed = live(provider=provider)
    assert (failed.stop_reason, failed.costs.model) == ("provider_error", None)
    assert "HTTP 500: The upstream fell over." in failed.terminal.summary
    server.respond = lambda request: answer(request, tokens_out=100) | within_200(429)
    assert live(provider=provider).costs.model == pytest.approx(0.002)
    assert len(server.requests) == 2


@every_api
@pytest.mark.parametrize("status", [200, 500])
def test_a_dripping_reply_ends_at_the_time_limit(server, provider, status):
    server.respond = lambda request: Reply(answer(request), status, drip=(0.35,) * 30)
    failed = live(provider=provider, overrides={"provider": {"openai_timeout_s": 0.5}})
    assert (failed.stop_reason, failed.costs.model) == ("provider_timeout", None)
    assert 500 <= failed.steps[0].call.elapsed_ms < 5000


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_has_connections_of_its_own(server):
    def decided():
        return live(provider="openai-chat", save=False).status == "completed"

    assert decided()
    if not (child := os.fork()):
        try:
            os._exit(not decided())
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert decided()
    before, in_child, after = (request.client_port for request in server.requests)
    assert before == after != in_child
