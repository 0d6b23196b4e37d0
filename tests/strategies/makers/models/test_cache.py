import json
import sqlite3
from contextlib import closing

import pytest
from satisfice import Experiment
from stand_in import StandIn, considered, error, figures


def run(server, **options):
    """The result, and the calls that reached the server."""
    before = len(server.requests)
    given = {"provider": "openai-chat", "model": "m", "cases": 6, "cache": True}
    result = Experiment(**given | {"strategies": "fetch_all,fixed_order"} | options).run()
    return result, len(server.requests) - before


@pytest.fixture(autouse=True)
def considered_replies(server, rates):
    server.respond = considered


@pytest.mark.parametrize("provider", ["openai", "openai-responses", "openai-chat"])
def test_a_later_batch_pays_nothing_and_reports_the_same(server, provider):
    plain, _ = run(server, provider=provider, cache=False)
    first, paid = run(server, provider=provider)
    second, paid_again = run(server, provider=provider, budget=0)
    assert paid > 0 == paid_again
    assert first.runs.batch.cash > 0 == second.runs.batch.cash
    assert figures(plain.report()) == figures(first.report()) == figures(second.report())


@pytest.mark.parametrize("workers", [1, 2])
def test_equal_requests_that_would_go_side_by_side_are_sent_once(server, workers):
    server.delay = 0.05
    result, sent = run(server, strategies="initial_only,confidence_threshold", concurrency=16,
                       workers=workers)  # fmt: skip
    assert sent == len({json.dumps(request.body) for request in server.requests}) <= 6
    assert all(one.costs.model > 0 for one in result.runs)


def test_another_trial_model_or_server_is_another_request(server):
    _, one_trial = run(server, strategies="fetch_all")
    assert run(server, strategies="fetch_all", trials=2)[1] == one_trial
    assert run(server, strategies="fetch_all", model="other")[1] == one_trial
    with StandIn(considered) as other:
        assert run(other, strategies="fetch_all", base_url=other.url)[1] == one_trial


@pytest.mark.parametrize("failure", [error(500), {"choices": []}, error(400)])
def test_a_failure_is_asked_again(server, failure):
    server.respond = lambda request: failure
    run(server, strategies="fetch_all", cases=2)
    server.respond = considered
    result, sent = run(server, strategies="fetch_all", cases=2)
    assert sent == 2
    assert {one.status for one in result.runs} == {"completed"}


def test_a_cached_reply_is_charged_at_the_prices_of_the_day(server, rates):
    first, _ = run(server)
    rates.write_text("models: {m: {input_per_mtok: 2, output_per_mtok: 20}}")
    second, sent = run(server)
    assert sent == 0
    assert [r.costs.model for r in second.runs] == pytest.approx(
        [2 * r.costs.model for r in first.runs]
    )


def test_a_damaged_reply_is_bought_again(server):
    _, paid = run(server)
    with closing(sqlite3.connect("runs/satisfice.db")) as store, store:
        store.execute("UPDATE cached_replies SET reply = substr(reply, 2)")
    assert run(server)[1] == paid
    assert run(server)[1] == 0


def test_a_resumed_batch_keeps_its_cache(server, cli):
    flags = ["--provider", "openai-chat", "--model", "m", "--strategies", "fetch_all", "--cases", 6]
    cli("experiment", *flags, "--cache", "--budget", 0.008, expect=None)
    assert 0 < len(server.requests) < 6
    Experiment.resume(budget=1).run()
    assert run(server, strategies="fetch_all")[1] == 0


def test_looking_at_one_case_of_a_cached_batch_is_free(server):
    result, sent = run(server, strategies="fetch_all")
    one = Experiment(provider="openai-chat", model="m", cases=6, cache=True).run_case(
        0, "fetch_all"
    )
    assert (one.costs, len(server.requests)) == (result.runs[0].costs, sent)
