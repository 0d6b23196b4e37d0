import gc
import json
import math
import sys
import time
from types import FunctionType, MethodType, ModuleType

import pytest
from satisfice import (
    Assessment,
    CallRecord,
    Case,
    Domain,
    Experiment,
    InputError,
    Source,
    evaluate,
    register_strategy,
    run_case,
)

SECRETS = ("CASE-ID-7", "SCENARIO-7", "UNFETCHED-7", "CLUSTER-7")


class Loans(Domain):
    name = "loans"
    task = "Lend or not."
    sources = (
        Source("income", cost=1, latency_ms=10, group="bureau"),
        Source("debts", cost=2, latency_ms=20, group="bureau"),
        Source("visit", cost=10),
    )
    groups = {"bureau": 0.5}  # noqa: RUF012
    actions = {"lend": "", "refuse": "", "ask": ""}  # noqa: RUF012
    fallback = "ask"
    loss = {"lend": 100, "refuse": 10, "ask": 3}  # noqa: RUF012

    def assess(self, evidence):
        if "debts" not in evidence:
            return Assessment("ask")
        return Assessment("refuse" if evidence["debts"][0]["owed"] else "lend")


def loan(case_id="CASE-ID-7", **changes):
    held = {"income": {"jobs": ["cook"]}, "debts": {"owed": 0}, "visit": {"note": "UNFETCHED-7"}}
    given = {"request": "A loan, please.", "oracle_action": "lend", "hidden_evidence": held}
    given |= {"scenario": "SCENARIO-7", "cluster": "CLUSTER-7", "initial_facts": {"age": 30}}
    return Case(case_id=case_id, **given | changes)


def one(strategy, case=None, **options):
    return Experiment(Loans, cases=[case or loan()], save=False, **options).run_case(0, strategy)


def answering(reply, record=None):
    class Adapter:
        def classify(self, obs):
            return reply, record or CallRecord(cost_usd=0.25)

        select = classify

    return Adapter


def reachable(root):
    """All data that attributes and containers lead to; code is not followed."""
    seen, queue = {}, [root]
    while queue:
        if id(item := queue.pop()) not in seen:
            seen[id(item)] = item
            if not isinstance(item, type | ModuleType | FunctionType | MethodType):
                queue += gc.get_referents(item)
    return list(seen.values())


def test_neither_strategy_nor_adapter_can_reach_the_answer_or_an_unfetched_record():
    found = []

    def nosy(session):
        session.fetch("income")
        found.extend(reachable(session))
        return session.classify()

    class Adapter:
        def classify(self, obs):
            found.extend(reachable(obs))
            return {"action": "ask"}

    assert one(nosy, adapter_factory=Adapter).status == "completed"
    texts = [item for item in found if isinstance(item, str)]
    assert "cook" in texts
    assert not [text for text in texts for secret in SECRETS if secret in text]
    assert not [item for item in found if isinstance(item, Case)]


def test_strategies_cannot_alter_each_others_evidence_or_settings():
    def vandal(session):
        session.fetch("income")
        session.fetch("debts")
        obs = session.observation()
        obs.evidence[0].payload["jobs"].append("thief")
        obs.evidence[1].payload["owed"] = 5
        obs.initial_facts["age"] = 0
        return session.classify()

    def meddler(session):
        session.cfg.sources["visit"].cost = 0

    def witness(session):
        session.fetch("income")
        session.fetch("debts")
        obs = session.observation()
        assert (obs.evidence[0].payload, obs.initial_facts) == ({"jobs": ["cook"]}, {"age": 30})
        assert session.cfg.sources["visit"].cost == 10
        return session.classify()

    case = loan()
    runs = Experiment(Loans, strategies=[vandal, meddler, witness], cases=[case]).run().runs
    assert [(run.terminal.action, run.status) for run in runs] == [
        ("refuse", "completed"),
        ("ask", "failed"),
        ("lend", "completed"),
    ]
    assert case == loan()


def test_costs_count_a_group_fee_once_and_scale_the_penalty_by_the_stake():
    run = one("fetch_all", loan(oracle_action="refuse", stake=2))
    assert (run.costs.retrieval, run.costs.decision_loss, run.correct) == (13.5, 200, False)
    assert run.costs.total == pytest.approx(213.5 + run.costs.model)
    assert [step.retrieval_cost for step in run.steps] == [1.5, 2, 10, 0]
    assert run.simulated_latency_ms == 280


def relabel(session):
    session.fetch("income")
    return session.classify().model_copy(update={"action": "aprove"})


def swallow(session):
    session.fetch("income")
    try:
        session.fetch("income")
    except BaseException:
        return "lend"


def after_income(step):
    def strategy(session):
        session.fetch("income")
        return step(session)

    return strategy


@pytest.mark.parametrize(
    ("strategy", "stop_reason"),
    [
        (relabel, "invalid_output"),
        (swallow, "illegal_action"),
        (after_income(lambda session: "aprove"), "invalid_output"),
        (after_income(lambda session: None), "invalid_output"),
        (after_income(lambda session: session.fetch("incom")), "illegal_action"),
        (after_income(lambda session: 1 / 0), "strategy_error"),
        (after_income(lambda session: sys.exit(0)), "strategy_error"),
        (after_income(lambda session: [session.classify() for _ in range(9)]), "budget_classifier"),
        (after_income(lambda session: [session.select() for _ in range(9)]), "budget_selector"),
    ],
)
def test_a_failure_gives_the_fallback_and_keeps_what_was_spent(strategy, stop_reason):
    run = one(strategy)
    assert (run.status, run.stop_reason, run.terminal.action) == ("failed", stop_reason, "ask")
    assert (run.costs.retrieval, run.costs.decision_loss) == (1.5, 3)


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "lend",
        {"action": "Lend"},
        {"action": "lend", "evidence_refs": ["ev_visit_1"]},
        {"action": "lend", "probabilities": {"lend": 7}},
        {"action": "lend", "probabilities": {"lend": math.nan}},
        {"action": "lend", "probabilities": {"maybe": 1}},
        {"action": "lend", "probabilities": [1, 0]},
    ],
)
def test_a_malformed_answer_fails_and_is_still_billed(reply):
    run = one("initial_only", adapter_factory=answering(reply))
    assert (run.stop_reason, run.terminal.action, run.costs.model) == (
        "invalid_output",
        "ask",
        0.25,
    )


def test_an_answer_with_no_record_has_an_unknown_cost():
    class Adapter:
        def classify(self, obs):
            return {"action": "lend"}

    run = one("fetch_all", adapter_factory=Adapter)
    assert (run.correct, run.costs.model, run.costs.total) == (True, None, None)


def test_a_threshold_without_probabilities_is_unavailable_not_failed():
    run = one("confidence_threshold", adapter_factory=answering({"action": "lend"}))
    assert (run.status, run.stop_reason) == ("unavailable", "no_probabilities")


@pytest.mark.parametrize(
    ("limits", "strategy", "stop_reason", "fetched"),
    [
        ({"max_fetches": 1}, "fetch_all", "budget_fetches", 1),
        ({"max_fetches": 1}, "selective", "classifier_decided", 1),
        ({"max_fetches": 0}, "confidence_threshold", "classifier_decided", 0),
        ({"spend_cap_usd": 5}, "fetch_all", "budget_spend", 2),
        ({"spend_cap_usd": 0}, "initial_only", "budget_spend", 0),
    ],
)
def test_limits_are_checked_before_each_call(limits, strategy, stop_reason, fetched):
    run = one(strategy, overrides={"limits": limits})
    assert (run.stop_reason, run.fetch_count) == (stop_reason, fetched)
    assert run.costs.retrieval + run.costs.model <= limits.get("spend_cap_usd", math.inf)


def test_a_late_answer_is_not_taken():
    def slow(session):
        time.sleep(0.02)
        return "lend"

    assert one(slow, overrides={"limits": {"max_seconds": 0.01}}).stop_reason == "budget_time"


def test_default_limits_never_stop_a_built_in_strategy():
    class Clinic(Loans):
        sources = tuple(Source(f"test{i}", cost=324 / 13) for i in range(13))

    case = loan(hidden_evidence={source.id: {"value": 1} for source in Clinic.sources})
    runs = Experiment(Clinic, cases=[case], save=False).run().runs
    assert {run.stop_reason for run in runs} == {"classifier_decided"}
    assert [run.fetch_count for run in runs] == [13, 13, 13, 13, 0]


def test_misfiled_records_are_rejected_and_contradictory_ones_stay_apart():
    def records(*owners):
        return {"records": [{"payload": {"owed": i}, **owner} for i, owner in enumerate(owners)]}

    held = {
        "income": records({"case_id": "another"}, {"subject_id": "another"}),
        "debts": records({}, {"subject_id": "me"}),
        "visit": None,
    }
    run = one("fetch_all", loan(hidden_evidence=held, subject_id="me"))
    assert [step.status for step in run.steps[:3]] == ["link_rejected", "ok", "unavailable"]
    assert [record.payload for record in run.evidence] == [{"owed": 0}, {"owed": 1}]
    assert run.costs.retrieval == 13.5


def test_five_trials_are_five_calls_and_one_case():
    calls = []

    class Adapter:
        def classify(self, obs):
            calls.append(self)
            return {"action": "lend"}, CallRecord(cost_usd=0.01)

    result = Experiment(
        Loans, strategies=["fetch_all"], cases=[loan()], trials=5, adapter_factory=Adapter
    ).run()
    assert len(set(calls)) == len(calls) == 5
    assert [run.trial for run in result.runs] == [0, 1, 2, 3, 4]
    assert evaluate(result).n_cases == 1


def test_without_a_fallback_a_failure_gives_the_label_of_least_expected_loss():
    class Blunt(Loans):
        actions = {"lend": "", "refuse": ""}  # noqa: RUF012
        fallback = None
        loss = {"lend": 100, "refuse": 10}  # noqa: RUF012

    def label(lends, refusals):
        answers = ["lend"] * lends + ["refuse"] * refusals
        cases = [loan(f"c{i}", oracle_action=answer) for i, answer in enumerate(answers)]
        result = Experiment(Blunt, strategies=[lambda session: 1 / 0], cases=cases).run()
        return {run.terminal.action for run in result.runs}

    assert (label(9, 1), label(11, 1)) == ({"refuse"}, {"lend"})


def test_run_case_takes_an_experiments_settings_as_changed_and_a_price_table():
    experiment = Experiment(Loans, cases=[loan()], overrides={"costs": {"visit": 20}})
    experiment.cfg.sources["debts"].cost = 4
    adapter = answering({"action": "lend"}, CallRecord("classifier", "us", "m", 2000, 100))()
    pricing = {"models": {"m": {"input_per_mtok": 1, "output_per_mtok": 10}}}
    run = run_case(loan(), "fetch_all", experiment.cfg, adapter=adapter, pricing=pricing, trial=3)
    assert (run.costs.retrieval, run.costs.model, run.trial) == (25.5, pytest.approx(0.003), 3)


def test_the_graph_links_each_fetched_record_to_the_decision():
    result = Experiment(limit=1, strategies=["fetch_all"]).run()
    graph = result.runs[0].graph
    kinds = {node["id"]: node["kind"] for node in graph["nodes"]}
    assert sorted(kinds.values()) == sorted(
        ["Case", "Item", "Decision", "Order", "PolicyVersion", "Inspection", *["Evidence"] * 3]
    )
    into_decision = [link for link in graph["links"] if kinds[link["dst"]] == "Decision"]
    assert [(kinds[link["src"]], link["rel"]) for link in into_decision] == [
        ("Evidence", "supports")
    ] * 3
    json.dumps(result.runs[0].model_dump(), allow_nan=False)


def test_a_built_in_strategy_cannot_be_replaced():
    with pytest.raises(InputError, match="built in"):
        register_strategy(lambda session: None, name="fetch_all")
