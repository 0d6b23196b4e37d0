"""From live decisions, through their answers, to a new plan."""

import json
from pathlib import Path

import numpy as np
import pytest
from histories import approve_all, complete, cost, lender, no_survey, policy, write_table
from satisfice import Experiment, InputError, decide, evaluate

ROWS = complete(500)


def serve(rows, strategy=no_survey, calls=None, **options):
    def connector(source):
        return lambda row: (
            (calls is not None and calls.append((row["id"], source))) or {source: row[source]}
        )

    connectors = {source: connector(source) for source in ("score", "survey", "visit")}
    domain = lender(ROWS[:50])
    return [
        decide(domain, "", connectors, row, {"size": row["size"]}, strategy=strategy,
               adapter_factory=object, case_id=f"c{row['id']}", **options)
        for row in rows
    ]  # fmt: skip


def answer(cli, rows, **options):
    table = [{"case_id": f"c{row['id']}", "answer": row["outcome"]} for row in rows]
    return cli("answers", write_table("answers.csv", table), "--json", **options)


def test_an_audit_buys_every_check_after_deciding_and_changes_nothing_else(slow):
    calls = []
    runs, plain = serve(ROWS, calls=calls, audit=0.2, save=False), serve(ROWS, save=False)
    audited = [row["id"] for row, run in zip(ROWS, runs, strict=True) if run.audited]
    assert 70 < len(audited) < 130
    assert [case for case, source in calls if source == "survey"] == audited
    assert len(set(calls)) == len(calls)
    assert [(r.terminal.action, r.costs) for r in runs] == [
        (r.terminal.action, r.costs) for r in plain
    ]
    assert [run.audited for run in serve(ROWS[:40], approve_all, audit=0.2, save=False)] == [
        r.audited for r in runs[:40]
    ]
    with pytest.raises(InputError, match="a share from 0 to 1"):
        serve(ROWS[:1], audit=2)


def test_answers_arrive_in_parts_and_lead_to_a_new_plan(slow, cli):
    runs = serve(ROWS, audit=0.3)
    assert "satisfice answers" in cli("evaluate", "live").stdout
    known = [
        row
        for row, run in zip(ROWS, runs, strict=True)
        if run.audited or run.terminal.action == "approve"
    ]
    assert json.loads(answer(cli, known[:100]).stdout)["n_answered"] == 100
    done = answer(cli, [*known[90:], {"id": "x", "outcome": "approve"}])
    assert json.loads(done.stdout)["n_answered"] == len(known)
    assert '"cx"' in done.stderr
    true = np.mean([cost(row, *policy(row)) - 3 for row in ROWS])
    (row,) = evaluate("live").metrics
    assert row["known_total_cost"] < true < row["max_total_cost"]
    assert row["mean_total_cost"] == pytest.approx(true, abs=4)

    written = json.loads(cli("export", "live", "--table", "--json").stdout)
    cases = Experiment(written["domain"]).load_cases()
    by_id = {case.case_id: case for case in cases}
    for given, run in zip(ROWS, runs, strict=True):
        case = by_id[run.case_id]
        assert (case.audit, "survey" in case.hidden_evidence) == (run.audited, run.audited)
        assert (case.today["decision"], case.initial_facts) == (
            run.terminal.action,
            {"size": given["size"]},
        )
        assert "survey" not in case.today["checks"]
    found = json.loads(cli("plan", "--domain", written["domain"], "--json").stdout)
    assert found["paired_comparisons"][0]["reference"] == "today"

    answer(cli, ROWS)
    assert evaluate("live").metrics[0]["mean_total_cost"] == pytest.approx(true)


def test_strategies_that_served_different_cases_are_not_compared(cli):
    serve(ROWS[:30]), serve(ROWS[30:50], approve_all)
    answer(cli, ROWS[:50])
    report = evaluate("live")
    assert [(row["strategy"], row["n"]) for row in report.metrics] == [
        ("no_survey", 30),
        ("approve_all", 20),
    ]
    assert "not compared" in report.headline


def test_bad_answers_are_refused_whole_and_no_file_of_the_user_s_is_replaced(cli):
    serve(ROWS[:3])
    slip, twice = (
        ROWS[1] | {"outcome": "aprove"},
        [ROWS[1] | {"outcome": o} for o in ("approve", "decline")],
    )
    assert "row 3" in answer(cli, [ROWS[0], slip], expect=2).stderr
    assert "Keep one" in answer(cli, twice, expect=2).stderr
    assert "such as" in answer(cli, ROWS[5:6], expect=2).stderr
    assert evaluate("live").metrics[0]["open_share"] == 1
    before = Path("lender.csv").read_text()
    assert "your own" in cli("export", "live", "--table", "-o", "lender.csv", expect=2).stderr
    assert Path("lender.csv").read_text() == before


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_cells_that_look_like_formulas_come_back_as_they_were(cli, suffix):
    notes = ["=1+1", "'=1+1", "@home", "-", "o'clock", "+44 20"]
    sent = {
        f"-{at}": {"=note": note, "balance": [-1.234, 2.5, -300.0][at % 3]}
        for at, note in enumerate(notes)
    }
    for case_id, facts in sent.items():
        decide("returns", "", {}, {}, facts, strategy="initial_only", case_id=case_id)
    Path("answers.csv").write_text("case_id,answer\n'-0,approve\n-1,reject\n")
    assert json.loads(cli("answers", "answers.csv", "--json").stdout)["n_matched"] == 2
    written = json.loads(cli("export", "live", "--table", "--format", suffix, "--json").stdout)
    if suffix == "csv":
        assert ",'=1+1," in Path(written["path"]).read_text()
    cases = Experiment(written["domain"]).load_cases()
    assert {case.case_id: case.initial_facts for case in cases} == sent
