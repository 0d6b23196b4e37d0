"""`--resume BATCH --redo-failed`."""

import json
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing

import pytest
from processes import wait_until
from satisfice import Experiment, InputError, evaluate
from satisfice.ledger.writer import BatchWriter
from stand_in import Reply, considered, error, figures

pytestmark = pytest.mark.usefixtures("rates")


def run(**given):
    return Experiment(**{"provider": "openai-chat", "model": "m", "cases": 6} | given).run()


def redo(**given):
    return Experiment.resume(redo_failed=True, **given).run()


def steps(result):
    return [
        (r.case_id, r.strategy, r.trial, r.evidence, [(s.kind, s.action) for s in r.steps])
        for r in result.runs
    ]


class Flaky:
    """Gives `fault` for the calls that `when` picks, and counts those that it answers."""

    def __init__(self, server, fault=None, when=lambda number: False):
        self.fault, self.when, self.answered = fault, when, Counter()
        self._lock = threading.Lock()
        server.requests.clear()
        server.respond = self

    def __call__(self, request):
        if self.when(request.number):
            return self.fault
        with self._lock:
            self.answered[json.dumps(request.body)] += 1
        return considered(request)

    def mend(self):
        self.when = lambda number: False


@pytest.mark.parametrize(
    ("fault", "first", "then"),
    [
        (error(500), {}, {}),
        (error(504), {"trials": 2, "concurrency": 4}, {"workers": 2}),
        (error(401), {"provider": "openai"}, {}),
        (Reply(b"<html>Bad gateway</html>"), {"provider": "openai-responses"}, {}),
    ],
)
def test_failed_decisions_are_made_again_and_no_answer_is_bought_twice(server, fault, first, then):
    steady = Flaky(server)
    calm = run(**first, save=False)
    flaky = Flaky(server, fault, lambda number: number % 7 == 3)
    spoilt = run(**first)
    assert any(decision.status == "failed" for decision in spoilt.runs)
    lost = sum(decision._outcome.model_open for decision in spoilt.runs)
    assert Experiment.resume().estimate()["max_cash_usd"] == 0
    assert Experiment.resume(redo_failed=True).estimate()["max_cash_usd"] > 0
    flaky.mend()
    result = redo(**then)
    assert (result.batch_id, flaky.answered) == (spoilt.batch_id, steady.answered)
    assert figures(result.report()) == figures(evaluate()) == figures(calm.report())
    assert steps(result) == steps(calm)
    assert result.runs.batch.cash == pytest.approx(calm.runs.batch.cash + lost)
    assert (redo().runs.batch.cash, flaky.answered) == (result.runs.batch.cash, steady.answered)
    with closing(sqlite3.connect("runs/satisfice.db")) as connection:
        assert connection.execute("SELECT * FROM paid_calls").fetchall() == []


def test_a_decision_that_ran_out_of_time_is_made_again(server):
    run(cases=1, save=False)
    flaky = Flaky(server, Reply({}, drip=(0.2,) * 20), lambda number: number == 2)
    spoilt = run(cases=2, overrides={"limits": {"max_seconds": 1.5}})
    assert "budget_time" in {decision.stop_reason for decision in spoilt.runs}
    flaky.mend()
    assert {decision.status for decision in redo().runs} == {"completed"}


@pytest.mark.parametrize(
    "reply",
    [
        {"choices": [{"message": {"content": "Hmm."}}]},
        {"choices": [{"message": {"refusal": "No."}}]},
        error(400, "Failed to generate JSON.", "json_validate_failed"),
    ],
)
def test_a_model_gets_no_second_try_at_an_answer_that_it_got_wrong(server, reply):
    server.respond = lambda r: {0: reply, 1: error(500)}.get(r.number) or considered(r)
    run(cases=1, strategies=["fetch_all", "initial_only"])
    assert [decision.status for decision in redo().runs] == ["failed", "completed"]
    assert len(server.requests) == 3


def test_sound_decisions_of_a_redone_case_are_kept_as_they_were(server):
    made = []

    def own(session):
        made.append(1)
        return "approve"

    Flaky(server, error(500), lambda number: number == 0)
    before = run(cases=1, strategies=[own, "fetch_all"]).runs[0].model_dump()
    after = redo(strategies=[own, "fetch_all"]).runs
    assert (after[0].model_dump(), after[1].status, len(made)) == (before, "completed", 1)


def test_a_connector_is_not_paid_again(server):
    asked = []
    live = {"get_order": lambda subject: asked.append(1) or {"order_status": "delivered"}}
    cases = [c.model_copy(update={"hidden_evidence": {}}) for c in Experiment(cases=2).load_cases()]
    Flaky(server, error(500), lambda number: number == 0)
    run(cases=cases, strategies=["fetch_all"], connectors=live)
    first, _ = redo(cases=cases, connectors=live).runs
    assert (first.status, len(asked)) == ("completed", 2)
    assert [record.payload for record in first.evidence] == [{"order_status": "delivered"}]


def test_a_failed_call_of_an_unfinished_case_is_made_again(server):
    server.respond = lambda r: {0: error(500), 2: error(402)}.get(r.number) or considered(r)
    assert len(run().runs) == 0
    assert {decision.status for decision in redo().runs} == {"completed"}


def test_a_redo_that_is_refused_or_breaks_off_changes_nothing(server, monkeypatch):
    Flaky(server, error(500), lambda number: number == 3)
    before = figures(run().report())
    with pytest.raises(InputError, match="cannot be resumed"):
        redo(model="other")

    def die(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(BatchWriter, "_journal", die)
    with pytest.raises(KeyboardInterrupt):
        redo()
    assert figures(evaluate()) == before


def test_a_redo_that_is_killed_is_finished_by_any_resume(slow, server, cli):
    steady = Flaky(server)
    calm = run(save=False)
    flaky = Flaky(server, error(500), lambda number: number % 5 == 3)
    flags = ("--provider", "openai-chat", "--model", "m", "--cases", 6)
    assert "--redo-failed" in cli("experiment", *flags, expect=None).stderr
    released, hangs = threading.Event(), len(server.requests) + 3
    flaky.when = lambda number: number == hangs and released.wait(60)
    command = [sys.executable, "-m", "satisfice", "experiment", "--resume", "latest"]
    with subprocess.Popen([*command, "--redo-failed"]) as process:
        wait_until(lambda: len(server.requests) > hangs or process.poll() is not None)
        process.kill()
    released.set()
    assert figures(Experiment.resume().run().report()) == figures(calm.report())
    assert flaky.answered == steady.answered


def test_the_flag_needs_a_batch(cli):
    assert "--resume" in cli("experiment", "--redo-failed", expect=2).stderr
