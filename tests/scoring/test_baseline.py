import json
from dataclasses import replace
from pathlib import Path

import pytest
from batches import (
    COST_MODEL,
    comparison,
    decision,
    failure,
    finished_cases,
    frugal,
    save,
    save_cases,
    thorough,
)
from satisfice import compare_to_baseline
from satisfice.ledger.outcome import Charge


def against(cli, baseline, *flags, expect=0):
    done = cli("evaluate", "--against", baseline, "--json", *flags, expect=expect)
    return json.loads(done.stdout)["against"]


def sometimes_rash(i):
    return decision("approve" if i % 7 == 0 else "reject")


def test_cases_are_paired_by_id_and_strategies_by_name():
    old = save(100, {"other": frugal, "ours": sometimes_rash})
    cases = finished_cases(130, {"ours": sometimes_rash, "new": frugal})[:20:-1]
    rows = compare_to_baseline(save_cases(cases, ["ours", "new"], block_size=9), old)
    assert [(row["strategy"], row["metric"]) for row in rows] == [
        ("ours", "total_cost"),
        ("ours", "error"),
    ]
    assert all((r["n_cases"], r["mean_diff"], r["ci95"]) == (79, 0, [0, 0]) for r in rows)


def test_a_clear_regression_exits_1_with_the_report(cli):
    old, new = save(400, {"ours": frugal}), save(400, {"ours": sometimes_rash})
    done = cli("evaluate", "--against", old, "--html", "page.html", expect=1)
    assert done.stdout.startswith(f"A clear regression against {old}")
    assert "Cost of a case" in done.stdout
    assert "A clear regression" in Path("page.html").read_text(encoding="utf-8")
    assert "ours costs 2.89 less a case" in against(cli, new, old)["headline"]


def test_an_unsettled_rise_passes_and_is_named(cli):
    old, _ = save(20, {"ours": frugal}), save(20, {"ours": thorough})
    assert "ours cost 0.12 more a case" in against(cli, old)["headline"]


def test_new_failures_pass_no_gate(cli):
    old, _ = (
        save(20, {"ours": thorough}),
        save(20, {"ours": lambda i: frugal(i) if i > 1 else failure()}),
    )
    assert "ours fails 10.0% of its runs" in against(cli, old, expect=1)["headline"]


def test_a_baseline_that_mostly_failed_measures_nothing(cli):
    old, _ = save(20, {"ours": lambda _: failure()}), save(20, {"ours": frugal})
    assert "in the baseline" in against(cli, old, expect=3)["headline"]


def test_both_are_scored_under_one_stated_set(cli):
    dear = COST_MODEL.with_overrides({"loss": {"approve": 500}, "costs": {"order": 9}})
    old = save(400, {"ours": sometimes_rash})
    new = save(400, {"ours": sometimes_rash}, tariff=dear)
    found = against(cli, old)
    assert comparison(found["comparisons"], "ours")["mean_diff"] == 0
    assert new in found["notes"][0] and "loss.approve from 20.00 to 500.00" in found["notes"][0]
    rows = compare_to_baseline(new, save(400, {"ours": frugal}), overrides={"loss": {"approve": 4}})
    assert comparison(rows, "ours")["mean_diff"] == pytest.approx(58 * 4 / 400 - 9)


def test_model_calls_are_priced_alike():
    bill = (Charge("mock", "rules", 1000, 0, 0, 0, None, None),)
    old, new = (
        save(
            9, {"ours": lambda _, cost=cost: decision(bill=bill, model_cost=cost)}, provider="mock"
        )
        for cost in (0.0004, 5.0)
    )
    assert comparison(compare_to_baseline(new, old), "ours")["mean_diff"] == 0


def test_a_source_that_was_dropped_keeps_its_old_price():
    fewer = replace(COST_MODEL, prices={"order": 0.01})
    rows = compare_to_baseline(save(9, {"ours": frugal}, tariff=fewer), save(9, {"ours": thorough}))
    assert comparison(rows, "ours")["mean_diff"] == pytest.approx(-0.12)


@pytest.mark.parametrize(
    ("strategy", "facts", "message"),
    [
        ("ours", lambda i: {"case_id": f"other{i}"}, "share no case id"),
        ("ours", lambda i: {"fingerprint": 2 if i == 3 else 1}, 'different cases.*"c3"'),
        ("ours", lambda i: {"answer": "approve"}, "9 of the 9 shared ids hold different cases"),
        ("ours", lambda i: {"stake": 2}, "different cases"),
        ("theirs", None, "share no strategy"),
    ],
)
def test_batches_that_cannot_be_compared_say_so(cli, strategy, facts, message):
    old = save(9, {strategy: frugal}, facts)
    new = save(9, {"ours": frugal}, lambda _: {"fingerprint": 1})
    with pytest.warns(UserWarning, match=message):
        assert all(row["mean_diff"] is None for row in compare_to_baseline(new, old))
    done = cli("evaluate", "--against", old, expect=3)
    assert done.stdout.startswith("Nothing could be measured against")


def test_a_batch_against_itself_says_so(cli):
    older, _ = save(5, {"fetch_all": thorough}), save(5, {"fetch_all": thorough})
    assert "this very batch" in cli("evaluate", "--against", "latest").stdout
    assert "this very batch" not in cli("evaluate", "--against", older).stdout
