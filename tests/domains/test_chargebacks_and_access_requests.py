from itertools import combinations

import pytest
from satisfice.domains.access_requests import AccessRequestsDomain
from satisfice.domains.chargebacks import ChargebacksDomain

ANSWERS = {
    ChargebacksDomain: {
        "contest": "authenticated known_customer delivered "
        "remedy_offered already_refunded last_day",
        "accept": "one_order_short true_fraud lost wrong_address complaint_ignored too_late",
        "review": "carrier_down misfiled_review conflicting_scans",
    },
    AccessRequestsDomain: {
        "grant": "routine routine_manager_away exception_approved restricted training_last_day",
        "deny": "left_the_company suspended exception_declined training_lapsed duty_conflict "
        "manager_declined",
        "escalate": "manager_silent training_system_down misfiled_approval conflicting_status",
    },
}


@pytest.fixture(params=ANSWERS)
def domain(request):
    return request.param().validate()


def test_each_scenario_has_the_answer_that_the_rule_states(domain):
    expected = {(s, label) for label, names in ANSWERS[type(domain)].items() for s in names.split()}
    for cases in domain.generate(7).values():
        assert {(case.scenario, case.oracle_action) for case in cases} == expected


def test_cases_follow_from_the_seed_and_splits_share_no_message(domain):
    cases = domain.generate(1)
    assert cases == domain.generate(1) != domain.generate(2)
    assert len(cases["dev"]) == len(cases["test"]) == 120
    assert not {c.request for c in cases["dev"]} & {c.request for c in cases["test"]}


def test_part_of_the_evidence_never_gives_a_label_that_the_rest_overturns(domain):
    for case in domain.generate(3, n=30)["dev"]:
        served = {s: domain.admissible(case, s)[0] or [] for s in domain.source_ids}
        for size in range(len(served)):
            for some in combinations(served, size):
                part = domain.assess({s: [record.payload for record in served[s]] for s in some})
                assert part.action in (case.oracle_action, domain.fallback)
                if set(part.missing) <= set(some):
                    assert part.action == case.oracle_action
