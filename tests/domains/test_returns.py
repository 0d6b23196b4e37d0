from collections import Counter

import pytest
from satisfice import Experiment, get_domain

RETURNS = get_domain("returns")
POLICY = {"return_window_days": 30, "requires_delivery": True, "requires_damage": True}


def evidence(status="delivered", age=30, findings=("confirmed_damaged",), **policy):
    return {
        "get_order": [{"order_status": status, "purchase_age_days": age}],
        "get_policy": [POLICY | policy],
        "get_inspection": [{"damage_status": finding} for finding in findings],
    }


@pytest.mark.parametrize(
    ("given", "label"),
    [
        (evidence(), "approve"),
        (evidence(age=31), "reject"),
        (evidence(status="shipped"), "reject"),
        (evidence(status="shipped", requires_delivery=False), "approve"),
        (evidence(findings=["no_damage"]), "reject"),
        (evidence(findings=["no_damage"], requires_damage=False), "approve"),
        (evidence(findings=["inconclusive"]), "escalate"),
        (evidence(findings=["no_damage", "confirmed_damaged"]), "escalate"),
        (evidence(findings=["no_damage", "confirmed_damaged"], age=31), "reject"),
        (evidence(findings=["no_damage"]) | {"get_policy": []}, "escalate"),
    ],
)
def test_the_rule(given, label):
    assert RETURNS.assess(given).action == label


def test_each_scenario_has_the_answer_that_its_name_promises():
    answers = {}
    for case in RETURNS.generate(3, n=1500)["dev"]:
        answers.setdefault(case.scenario, set()).add(case.oracle_action)
    by_answers = {}
    for scenario, labels in answers.items():
        by_answers.setdefault(" or ".join(sorted(labels)), set()).add(scenario)
    assert by_answers["approve"] == {"clean", "older_policy", "damage_not_required"}
    assert by_answers["reject"] == {"outside_window", "no_damage", "not_delivered"}
    assert by_answers["approve or reject"] == {"window_edge", "misleading_request"}
    assert len(by_answers["escalate"]) == 7


def test_splits_are_seeded_and_share_no_template():
    splits = RETURNS.generate(1)
    assert splits == RETURNS.generate(1) != RETURNS.generate(2)
    dev, test = ({case.template_id for case in splits[name]} for name in ("dev", "test"))
    assert dev and test and not dev & test
    assert min(Counter(case.oracle_action for case in splits["test"]).values()) >= 25


def test_the_policy_in_force_is_served_even_when_the_order_source_is_down():
    for case in RETURNS.generate(5, n=600)["dev"]:
        if case.scenario == "order_unavailable":
            (policy,), _ = RETURNS.admissible(case, "get_policy")
            bought = case.hidden_evidence["get_order"].records[0].payload["purchase_date"]
            assert policy.version == ("RP-1" if bought < "2026-03-01" else "RP-2")


def test_the_mock_is_right_under_every_strategy_that_checks():
    report = Experiment(save=False).run().report()
    accuracy = {row["strategy"]: row["accuracy"] for row in report.metrics}
    assert accuracy.pop("initial_only") < 0.3
    assert set(accuracy.values()) == {1.0}
