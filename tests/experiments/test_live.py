import json
import runpy
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from satisfice import Experiment, InputError, decide, evaluate
from satisfice.experiments.stored import StoredRuns
from satisfice.ledger.store import Store
from stand_in import StandIn, answer

RECORDS = {
    "get_order": {"order_status": "delivered", "purchase_age_days": 3},
    "get_policy": {"return_window_days": 30},
    "get_inspection": {"damage_status": "confirmed_damaged"},
}


def recording(calls, **changed):
    def connector(source, payload):
        return lambda subject: calls.append((source, subject)) or payload

    return {source: connector(source, payload) for source, payload in (RECORDS | changed).items()}


def fetches(run):
    return {step.action: step for step in run.steps if step.kind == "fetch"}


def test_a_skipped_source_is_never_called():
    calls, late = [], {"order_status": "delivered", "purchase_age_days": 99}
    run = decide("returns", "It broke.", recording(calls, get_order=late), {"id": 7})
    assert calls == [("get_policy", {"id": 7}), ("get_order", {"id": 7})]
    assert (run.terminal.action, run.correct, run.costs.total) == ("reject", None, None)
    assert run.costs.retrieval == pytest.approx(0.03)


@pytest.mark.parametrize(
    ("connector", "reason"),
    [
        (lambda _: None, "found nothing"),
        (lambda _: 1 / 0, "ZeroDivisionError"),
        (lambda _: __import__("sys").exit(0), "SystemExit"),
        (lambda _: "damaged", "not a payload"),
        (lambda _: threading.Event().wait(), "timed out"),
    ],
)
def test_a_connector_that_fails_gives_an_unavailable_source(connector, reason):
    connectors = recording([]) | {"get_inspection": connector}
    run = decide("returns", "It broke.", connectors, overrides={"limits": {"max_seconds": 2}})
    step = fetches(run)["get_inspection"]
    assert (run.status, run.terminal.action, step.status) == (
        "completed",
        "escalate",
        "unavailable",
    )
    assert reason in step.summary


def test_a_payload_arrives_as_a_case_file_would_hold_it():
    async def order(subject):
        return [{"purchase_age_days": Decimal(3), "on": date(2026, 1, 2), "available": False}]

    run = decide("returns", "It broke.", {"get_order": order}, strategy="fetch_all")
    assert run.evidence[0].payload == {
        "purchase_age_days": 3,
        "on": "2026-01-02",
        "available": False,
    }
    assert "no connector" in fetches(run)["get_policy"].summary


def test_limits_are_checked_before_a_connector_is_called():
    calls, capped = [], {"limits": {"spend_cap_usd": 0.05}}
    run = decide("returns", "It broke.", recording(calls), strategy="fetch_all", overrides=capped)
    assert (len(calls), run.stop_reason) == (2, "budget_spend")


def test_bad_input_is_refused_before_any_call():
    calls = []
    with pytest.raises(InputError, match='Did you mean "get_order"'):
        decide("returns", "It broke.", recording(calls, get_ordr={}))
    with pytest.raises(InputError, match="stake"):
        decide("returns", "It broke.", recording(calls), stake=-1)
    Path("runs").write_text("a file, so no folder can be made")
    with pytest.raises(InputError, match="runs"):
        decide("returns", "It broke.", recording(calls))
    assert not calls


def test_decisions_are_saved_side_by_side_and_are_never_the_latest_experiment():
    latest = Experiment(limit=5).run().batch_id
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda n: decide("returns", "?", recording([]), {"n": n}), range(24)))
    assert evaluate("latest").batch_id == latest
    with Store("runs/satisfice.db") as store:
        saved = StoredRuns(store, store.batch(runs[0].batch_id, "live"))
        assert {run.run_id: run.steps for run in saved} == {run.run_id: run.steps for run in runs}
        assert len(saved) == 24


def test_an_unsaved_decision_writes_nothing():
    assert decide("returns", "It broke.", recording([]), save=False).terminal.action == "approve"
    assert not list(Path().iterdir())


def test_a_model_is_not_sent_the_subject():
    with StandIn(answer) as server:
        given = {"provider": "openai-chat", "model": "m", "base_url": server.url}
        decide("returns", "It broke.", recording([]), {"email": "ann@shop"}, **given)
    assert len(server.requests[-1].case["evidence"]) == 3
    assert "ann@shop" not in json.dumps([request.body for request in server.requests])


def without(source, count):
    cases = Experiment(cases=count).load_cases()
    for case in cases:
        del case.hidden_evidence[source]
    return cases


def test_an_experiment_calls_a_connector_once_a_case_and_only_for_what_it_lacks():
    calls, cases = [], without("get_inspection", 10)
    planned = Experiment(cases=cases, connectors=recording(calls), trials=2, concurrency=8)
    assert planned.estimate()["max_cash_usd"] == pytest.approx(1.0)
    assert planned.run().runs.batch.cash == pytest.approx(1.0)
    seen = sorted((source, subject["case_id"], subject["subject_id"]) for source, subject in calls)
    assert seen == [("get_inspection", case.case_id, case.subject_id) for case in cases]


def test_connectors_count_against_the_budget_and_a_resume_pays_for_none_twice():
    calls, empty = [], {"hidden_evidence": {}}
    cases = [case.model_copy(update=empty) for case in Experiment(cases=10).load_cases()]
    given = {"cases": cases, "connectors": recording(calls)}
    first = Experiment(**given, budget=0.45, concurrency=4).run()
    assert "budget" in first.stopped and first.runs.batch.cash <= 0.45
    assert len(Experiment.resume(**given, budget=5).run().runs) == 50
    assert len(calls) == 30


def test_live_decisions_can_be_exported(cli):
    def saved(row):
        Path("live.jsonl").write_text(json.dumps(row))
        return "live.jsonl"

    decide("returns", "It broke.", recording([]), case_id="order-7")
    (row,) = map(json.loads, cli("export", "live", "--format", "jsonl").stdout.splitlines())
    assert (row["case_id"], row["decision"], row["answer"] or None) == ("order-7", "approve", None)
    assert (row["check_cost"], row["penalty"], row["total_cost"]) == (0.13, None, None)
    cli("import", saved(row))
    assert evaluate().metrics[0]["mean_decision_loss"] is None
    cli("import", saved(row | {"answer": "reject"}))
    assert evaluate().metrics[0]["mean_decision_loss"] == 20


def test_the_example_ships_the_winner_and_skips_an_inspection(repo, capsys):
    pytest.importorskip("sqlalchemy")
    example = runpy.run_path(str(repo / "examples/live_decisions.py"))
    example["service"].shutdown()
    example["service"].server_close()
    assert (example["strategy"], example["inspected"]) == ("selective", ["/inspections/1"])
    printed = capsys.readouterr().out
    assert "Order 1: approve" in printed and "Order 2: reject" in printed


@pytest.fixture
def table():
    rows = [f"{'yes' if i % 4 == 0 else 'no'},{i % 7},{50 + i},{i % 4 == 0}" for i in range(200)]
    Path("t.csv").write_text("\n".join(["Is Stolen,age,amount,refuse", *rows]))
    Path("t.yaml").write_text(
        "data: t.csv\nlabel: refuse\nstake: amount\nknown: age\nloss: {True: 1, False: 1}\n"
        "sources: {card: {cost: 1, columns: Is Stolen}}"
    )

    def decided(payload, **options):
        given = {"initial_facts": {"age": 3}, "stake": 100} | options
        return decide("t.yaml", "Pay?", {"card": lambda _: payload}, save=False, **given)

    return decided


@pytest.mark.parametrize("strategy", ["selective", "planned"])
def test_a_table_s_connector_may_spell_a_column_and_a_yes_its_own_way(table, strategy):
    assert table({"is_stolen": True}, strategy=strategy).terminal.action == "True"
    assert table({"is_stolen": 0}, strategy=strategy).terminal.action == "False"


@pytest.mark.parametrize(
    ("payload", "reason"), [({"flag": "yes"}, '"Is Stolen"'), ({"Is Stolen": None}, "nothing")]
)
def test_a_payload_without_the_table_s_columns_is_no_evidence(table, payload, reason):
    (fetch,) = [step for step in table(payload).steps if step.kind == "fetch"]
    assert fetch.status == "unavailable" and reason in fetch.summary


def test_leaving_out_what_the_table_knew_is_warned_of(table):
    with pytest.warns(RuntimeWarning, match=r'initial_facts\["age"\], stake'):
        table(None, initial_facts=None, stake=1)
