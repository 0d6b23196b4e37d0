"""History with holes is scored against the complete table that it was cut from."""

import json
from pathlib import Path

import numpy as np
import pytest
from batches import comparison, metrics_of
from histories import (
    RIVALS,
    TODAY,
    approve_all,
    complete,
    cost,
    history,
    lender,
    look,
    no_survey,
    policy,
    visit_all,
    write_table,
)
from satisfice import Experiment, InputError, compare_to_baseline, evaluate

ROWS = complete(3000)


def run(rows, strategies=RIVALS, **keys):
    """No strategy here asks the decision-maker, so none is fitted."""
    return Experiment(lender(rows, **keys), strategies=strategies, adapter_factory=object).run()


def truth(rows=ROWS, **keys):
    return run(
        history(rows, checks=False, answers=False), name="whole", today=TODAY, **keys
    ).report()


def test_today_costs_what_it_bought_and_got_wrong():
    report = truth()
    assert (report.reference, report.strategies[0]) == ("today", "today")
    expected = np.mean([cost(row, *policy(row)) for row in ROWS])
    assert metrics_of(report, "today")["mean_total_cost"] == pytest.approx(expected)
    assert all(row["open_share"] == 0 for row in report.paired_comparisons)


@pytest.mark.parametrize("today", ["decided", TODAY])
def test_every_range_holds_the_truth_and_only_what_is_proved_is_better(today):
    report, whole = run(history(ROWS), today=today, volume=1000).report(), truth()
    for row, true in zip(report.paired_comparisons, whole.paired_comparisons, strict=True):
        low, high = row["mean_diff_range"]
        assert row["safe_ci95"][0] <= low <= true["mean_diff"] + 1e-9
        assert true["mean_diff"] - 1e-9 <= high <= row["safe_ci95"][1]
        assert (row["mean_diff"] is None) == (low < high) == (row["open_share"] > 0)
    for row, true in zip(report.metrics, whole.metrics, strict=True):
        assert row["mean_total_cost"] is row["accuracy"] is None
        assert row["known_total_cost"] <= true["mean_total_cost"] <= row["max_total_cost"]
        assert row["known_accuracy"] <= true["accuracy"] <= row["max_accuracy"]
        assert row["failed"] == 0
    costs = [row for row in report.paired_comparisons if row["metric"] == "total_cost"]
    assert [row["verdict"] for row in costs] == ["better", "unclear", "unclear", "unclear"]
    assert costs[0]["mean_diff"] == -3
    least = -costs[0]["verdict_interval"][1]
    assert f"at least {least:.2f} a case, or {int(1000 * least):,} a year" in report.headline
    assert "<svg" in report.to_html()
    json.dumps(report.to_dict(), allow_nan=False)


def test_the_bounds_are_those_of_the_table_of_open_cases():
    report = run(history(ROWS), today=TODAY).report()
    declined = np.mean([policy(row)[0] == "decline" for row in ROWS])
    saved = np.mean([cost({"outcome": "approve"}, "approve", policy(row)[1]) for row in ROWS])
    row = comparison(report, "approve_all")
    assert row["mean_diff_range"] == pytest.approx(
        [-saved - 60 * declined, -saved + 200 * declined]
    )
    assert row["open_share"] == pytest.approx(declined)

    def ends(case):
        label, bought = policy(case)
        if case["score"] == 1:  # It was visited, and both decide by the visit.
            return [4 - 9] * 2
        answers = ["approve", "decline"] if label == "decline" else [case["outcome"]]
        then = [cost({"outcome": answer}, label, bought) for answer in answers]
        worst = [9 + {"approve": 60, "decline": 200}[answer] for answer in answers]
        return 4 - max(then), max(np.subtract(worst, then))

    expected = np.mean(list(map(ends, ROWS)), axis=0)
    assert comparison(report, "visit_all")["mean_diff_range"] == pytest.approx(expected)


def test_a_check_that_was_not_run_leaves_the_decision_open_and_one_that_failed_does_not():
    rows = history(ROWS[:3], answers=False)
    rows[0]["visit"], rows[1]["visit"], rows[2]["visit"] = "", "?", "NA"
    runs = [r for r in run(rows, [visit_all], today="decided").runs if r.strategy == "visit_all"]
    assert [r.status for r in runs] == ["open", "completed", "completed"]
    assert (runs[0].correct, runs[0].costs.total, runs[0].stop_reason) == (
        None,
        None,
        "check_not_run",
    )
    sources = {"score": 2, "survey": 3, "visit": {"cost": 4, "empty": "unavailable"}}
    assert run(rows, [visit_all], today="decided", sources=sources).runs[1].status == "completed"


def test_the_audit_that_the_report_asks_for_settles_the_verdict():
    report = run(history(ROWS), [approve_all], today=TODAY).report()
    (audit,) = report.audits_needed
    assert f"audit {audit['cases']:,} of the" in report.headline
    assert audit["decided"] == ["decline"]
    assert 70 < audit["cost"] / audit["cases"] < 74  # Half of 200 less 60, and some visits.
    declined = [row["id"] for row in ROWS if policy(row)[0] == "decline"]
    picked = set(np.random.default_rng(50).choice(declined, audit["cases"], replace=False))
    rows = history(ROWS, audited=lambda row: row["id"] in picked)
    after = run(rows, [approve_all], today=TODAY, audit="audited").report()
    found, true = comparison(after, "approve_all"), comparison(truth(), "approve_all")["mean_diff"]
    assert found["verdict"] == "worse"
    assert found["safe_ci95"][0] < true < found["safe_ci95"][1]
    assert any("do not look like the others in their decisions" in c for c in after.caveats)


@pytest.mark.usefixtures("slow")
def test_an_audit_estimates_open_cases_without_bias():
    whole, found = truth(), []
    for seed in range(8):
        rng = np.random.default_rng(100 + seed)
        rows = history(ROWS, audited=lambda _: rng.random() < 0.3)  # noqa: B023
        report = run(rows, today=TODAY, audit="audited").report()
        assert comparison(report, "no_survey")["mean_diff"] == -3
        found.append([row["mean_total_cost"] for row in report.metrics])
    true = [row["mean_total_cost"] for row in whole.metrics]
    assert np.mean(found, axis=0) == pytest.approx(true, abs=1.6)
    assert comparison(report, "bolder")["verdict"] == "better"


def test_an_audit_of_hand_picked_cases_speaks_for_nobody():
    rows = history(ROWS, audited=lambda row: row["score"] == 2)
    report = run(rows, today=TODAY, audit="audited").report()
    assert "do not look like the others: they differ in" in report.to_text()
    row = comparison(report, "approve_all")
    assert (row["verdict"], row["mean_diff"]) == ("unclear", None)


def test_empty_cells_that_follow_the_case_settle_nothing_until_they_are_explained():
    rows = [row | {"score": row["score"] if row["size"] > 60 else ""} for row in ROWS]
    pair = [no_survey, approve_all]
    report = run(rows, pair).report()
    assert {row["verdict"] for row in report.paired_comparisons} == {"unclear"}
    assert all(
        word in report.headline for word in ("score", "empty: not_run", "empty: unavailable")
    )
    assert comparison(run(rows, pair, empty="not_run").report(), "approve_all")["open_share"] > 0.5
    assert (
        comparison(run(rows, pair, empty="unavailable").report(), "approve_all")["verdict"]
        == "worse"
    )
    by_chance = [row | {"score": row["score"] if row["id"] % 3 else ""} for row in ROWS]
    assert comparison(run(by_chance, pair).report(), "approve_all")["verdict"] == "worse"


def test_a_weight_counts_as_so_many_rows():
    rows = [
        row | {"w": 1 + row["id"] % 3, "group": row["score"] > 0} for row in history(ROWS[:600])
    ]
    copies = [row | {"id": f"{row['id']}-{n}"} for row in rows for n in range(row["w"])]
    weighted = run(rows, today=TODAY, weight="w", scenario="group").report()
    repeated = run(copies, today=TODAY, scenario="group").report()
    for ours, theirs in zip(weighted.metrics, repeated.metrics, strict=True):
        keys = [key for key in ours if key.startswith(("mean_", "known_", "max_", "open_"))]
        assert [ours[key] for key in keys] == pytest.approx([theirs[key] for key in keys])
    for ours, theirs in zip(weighted.paired_comparisons, repeated.paired_comparisons, strict=True):
        assert ours["mean_diff_range"] == pytest.approx(theirs["mean_diff_range"])
        assert np.ptp(ours["safe_ci95"]) > np.ptp(theirs["safe_ci95"])
    assert weighted.accuracy_by_scenario["today"] == pytest.approx(
        repeated.accuracy_by_scenario["today"]
    )


def test_prevalence_undoes_oversampling():
    bad = [row for row in ROWS if row["outcome"] == "decline"]
    padded = ROWS + [row | {"id": f"{row['id']}-{n}"} for row in bad for n in range(3)]
    shares = {"decline": len(bad) / len(ROWS)}
    report, whole = truth(padded, prevalence=shares), truth()
    for key in ("mean_total_cost", "accuracy", "mean_retrievals"):
        assert [row[key] for row in report.metrics] == pytest.approx(
            [row[key] for row in whole.metrics]
        )
    assert [p["penalty_multiplier"] for p in report.break_even] == pytest.approx(
        [p["penalty_multiplier"] for p in whole.break_even]
    )
    later = evaluate(truth(padded).batch_id, overrides={"prevalence": shares})
    assert later.metrics[0]["mean_total_cost"] == report.metrics[0]["mean_total_cost"]
    with pytest.raises(InputError, match="Give each case a weight instead"):
        run(history(ROWS), today=TODAY, prevalence=shares)


def dated(rows):
    return [
        row | {"day": f"{np.datetime64('2025-01-01') + at // 10}"} for at, row in enumerate(rows)
    ]


def test_a_saving_that_has_vanished_is_shown_by_period_and_not_called_better():
    def trusting(session):
        return "approve" if look(session, "score") < 3 else "decline"

    early = [
        row | {"visit": 0, "outcome": "approve"} if row["score"] < 3 else row for row in ROWS[:2400]
    ]
    late = [
        row | {"outcome": "decline"} if row["score"] == 2 and row["id"] % 3 == 0 else row
        for row in ROWS[2400:]
    ]
    rows = dated(history(early + late, answers=False))
    assert (
        comparison(run(rows, [trusting], today=TODAY).report(), "trusting")["verdict"] == "better"
    )
    report = run(rows, [trusting], today=TODAY, time="day").report()
    assert comparison(report, "trusting")["verdict"] == "unclear"
    first, *_, last = report.saving_by_period
    assert (first["from"], last["to"]) == ("2025-01-01", "2025-10-27")
    assert first["saving"] > 0 > last["saving"]
    assert all(
        text in report.to_text()
        for text in ("move over time", "labels' shares", "Saving by period")
    )
    steady = run(dated(history(ROWS)), [no_survey], today=TODAY, time="day").report()
    assert "move over time" not in steady.to_text()
    assert comparison(steady, "no_survey")["verdict"] == "better"


def test_history_comes_back_whole_from_an_export(cli):
    rng = np.random.default_rng(50)
    rows = [
        row | {"w": 1 + row["id"] % 2}
        for row in dated(history(ROWS[:900], audited=lambda _: rng.random() < 0.3))
    ]
    before = run(rows, today=TODAY, audit="audited", weight="w", time="day", volume=10).report()
    cli("export", "-o", "log.csv")
    cli("import", "log.csv")
    after = evaluate()
    assert after.batch_id != before.batch_id
    for key in ("headline", "paired_comparisons", "saving_by_period"):
        assert getattr(after, key) == getattr(before, key)
    assert {row["verdict"] for row in compare_to_baseline(after.batch_id, before.batch_id)} == {
        "unclear"
    }


def test_case_files_take_the_same_facts():
    rows = [
        row | {"w": 1 + row["id"] % 2}
        for row in dated(history(ROWS[:400], audited=lambda r: r["id"] % 3 == 0))
    ]
    table = run(rows, today=TODAY, audit="audited", weight="w", time="day").report()
    cases = [
        {"case_id": row["id"], "request": "", "oracle_action": row["outcome"] or None,
         "hidden_evidence": {s: {s: row[s]} for s in ("score", "survey", "visit") if row[s] != ""},
         "today": {"decision": row["decided"], "checks": row["bought"].split("|")},
         "audit": bool(row["audited"]), "weight": row["w"], "time": row["day"], "item": "own key"}
        for row in rows
    ]  # fmt: skip
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    plain = lender(ROWS[:9], "plain")
    files = (
        Experiment(plain, strategies=RIVALS, cases="cases.jsonl", adapter_factory=object)
        .run()
        .report()
    )
    assert files.paired_comparisons == table.paired_comparisons
    for change, said in [
        ({"weight": -1}, "weight is"), ({"time": "soon"}, "not a date"),
        ({"audit": True, "oracle_action": None}, "audited, but has no answer"),
        ({"today": {"decision": "approve", "checks": ["scor"]}}, 'Did you mean "score"'),
        ({"today": None, "oracle_action": "approve", "audit": False}, "only some cases have today"),
    ]:  # fmt: skip
        Path("bad.jsonl").write_text("\n".join(map(json.dumps, [cases[0], cases[1] | change])))
        with pytest.raises(InputError, match=f"line 2.*{said}"):
            Experiment(plain, cases="bad.jsonl").run()


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"w": -2}, "w is -2"), ({"w": ""}, "w is missing"), ({"day": "31/02/2025"}, "not a date"),
        ({"day": "7"}, "unlike the others"), ({"day": "01/02/2025"}, "day first or month first"),
        ({"audited": "yes", "outcome": ""}, "audited, but outcome is empty"),
        ({"audited": "maybe"}, "Write yes or no"),
        ({"bought": "score|vist"}, 'Did you mean "visit"'),
        ({"decided": ""}, "decided is empty"), ({"decided": "aprove"}, 'Did you mean "approve"'),
    ],
)  # fmt: skip
def test_a_contradictory_row_is_refused_by_its_line(change, said):
    rows = [row | {"w": 1} for row in dated(history(ROWS[:20]))]
    rows[6] |= change
    with pytest.raises(InputError, match=f"row 8: .*{said}"):
        run(rows, today=TODAY, audit="audited", weight="w", time="day")
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"today": "decided", "audit": "audited"}, "audit needs to know which checks"),
        ({"today": "decided", "known": ["decided"]}, "must stay hidden"),
        ({"today": "decided", "empty": "notrun"}, 'Did you mean "not_run"'),
        ({"today": "decided", "prevalence": {"decline": 2}}, "a share from 0 to 1"),
        ({}, "today: COLUMN"),
    ],
)
def test_a_domain_file_that_cannot_mean_what_it_says_is_refused(keys, said):
    with pytest.raises(InputError, match=said):
        run(history(ROWS[:50]), **keys)


def ab_log(returning):
    """Each case met one arm, but the good ones who came back met both."""
    rng, rows = np.random.default_rng(1), []
    for row in ROWS:
        made = {"today": policy(row), "approve_all": ("approve", [])}
        both = row["outcome"] == "approve" and rng.random() < returning
        for name in made if both else [rng.choice(list(made))]:
            rows.append({"case_id": row["id"], "strategy": name, "decision": made[name][0],
                         "answer": row["outcome"], "sources": "|".join(made[name][1])})  # fmt: skip
    return write_table("log.csv", rows), "--domain", lender(ROWS[:9])


@pytest.mark.parametrize("returning", [0.2, 0.9])
def test_nothing_is_settled_from_the_cases_that_met_both_arms(cli, returning):
    cli("import", *ab_log(returning))
    report = json.loads(cli("evaluate", "--json", expect=3).stdout)
    assert "--randomized" in report["headline"]
    assert comparison(report["paired_comparisons"], "approve_all")["verdict"] == "unclear"
    assert all(row["n"] > 1500 and row["mean_total_cost"] > 0 for row in report["metrics"])
    assert "approve_all" in cli("evaluate", "--html", "r.html", expect=3).stdout


def test_a_randomized_log_is_compared_as_independent_samples(cli):
    cli("import", *ab_log(0), "--randomized")
    report, true = evaluate(), comparison(truth(), "approve_all")["mean_diff"]
    row, means = (
        comparison(report, "approve_all"),
        {r["strategy"]: r["mean_total_cost"] for r in report.metrics},
    )
    assert (report.reference, report.n_cases, row["verdict"]) == ("today", 3000, "worse")
    assert row["mean_diff"] == pytest.approx(means["approve_all"] - means["today"])
    assert row["safe_ci95"][0] < true < row["safe_ci95"][1]
    assert "<svg" in report.to_html()


def test_a_log_that_was_not_really_randomized_settles_nothing(cli):
    rows = [
        {
            "case_id": row["id"],
            "strategy": "bold" if row["score"] == 0 else "old",
            "decision": "approve",
            "answer": row["outcome"],
        }
        for row in ROWS
    ]
    cli("import", write_table("log.csv", rows), "--domain", lender(ROWS[:9]), "--randomized")
    assert evaluate().paired_comparisons[0]["verdict"] == "unclear"
    assert "do not look randomly assigned" in evaluate().caveats[0]


def test_a_log_may_leave_answers_empty(cli):
    rows = [
        {
            "case_id": row["id"],
            "strategy": name,
            "decision": row["decided"],
            "answer": row["outcome"],
            "sources": sources,
        }
        for row in history(ROWS)
        for name, sources in (("old", "score|survey"), ("new", "score"))
    ]
    cli("import", write_table("log.csv", rows), "--domain", lender(ROWS[:9]))
    row = comparison(evaluate(), "new")
    assert (row["mean_diff"], row["verdict"], evaluate().metrics[0]["mean_total_cost"]) == (
        -3,
        "better",
        None,
    )
