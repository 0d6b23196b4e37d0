"""The claims domain."""

import json

import pytest
from satisfice.domains.claims import ClaimsDomain
from satisfice.domains.registry import get_domain
from satisfice.inputs.errors import InputError

ANSWERS = {
    "conflicting": {"plainly_wrong", "corrected_by_register", "popular_error", "denied"},
    "insufficient": {"copied_story", "rumour", "nothing_found"},
}
PAGE = {"claim": "Acme has 5 shops", "url": "https://a.com", "content": "Acme has five shops."}


def test_the_rules_give_each_scenario_the_answer_it_was_written_for():
    splits = get_domain("claims").generate()
    for case in splits["dev"] + splits["test"]:
        meant = next((a for a, names in ANSWERS.items() if case.scenario in names), "supported")
        assert case.oracle_action == meant, case


def test_a_subclass_sets_the_trust_policy():
    class Trusting(ClaimsDomain):
        trust_policy = {"pin": ["a.com"]}  # noqa: RUF012

    assert ClaimsDomain().assess({"web_search": [PAGE]}).action == "insufficient"
    assert Trusting().assess({"web_search": [PAGE]}).action == "supported"


def test_records_for_different_claims_are_refused():
    with pytest.raises(InputError, match='the same "claim"'):
        ClaimsDomain().assess({"web_search": [PAGE, {**PAGE, "claim": "Acme is old"}]})


def test_an_experiment_weighs_retrieval_against_mistakes(cli):
    cli("experiment", "--domain", "claims", "--limit", 28)
    rows = json.loads(cli("evaluate", "--json").stdout)["metrics"]
    by_name = {row["strategy"]: row for row in rows}
    assert by_name["fetch_all"]["accuracy"] == 1
    assert by_name["initial_only"]["accuracy"] < by_name["selective"]["accuracy"] < 1
