import json
import random
from pathlib import Path

import pytest
from batches import comparison, metrics_of
from satisfice import evaluate
from satisfice.cli import main
from satisfice.inputs.tables import cells
from satisfice.ledger import store
from satisfice.ledger.decision_logs import decisions
from workbooks import typed_rows, write_workbook

LOG = """\
case_id,strategy,decision,answer,sources,model_cost,stake
c1,thorough,approve,approve,get_order|get_inspection,0.5,2
c1,quick,reject,approve,get_order,0.25,2
c2,thorough,reject,reject,get_order|get_inspection,0.5,1
c2,quick,approve,reject,,0.25,1
"""
DOMAIN = ("--domain", "returns")
LOSS = ("--set=loss.approve=20", "--set=loss.reject=5")
COSTS = ("--set=costs.get_order=0.01", "--set=costs.get_inspection=0.1")
TOTALS = {"thorough": 0.61, "quick": (0.01 + 0.5 + 2 * 5 + 20) / 2}


def run_import(text, *flags, name="log.csv"):
    if text is not None:
        Path(name).write_bytes(text.encode())
    return main(["import", name, *flags])


def report_of(text, *flags, **options):
    assert run_import(text, *flags, **options) == 0
    return evaluate()


def totals(report):
    return pytest.approx({row["strategy"]: row["mean_total_cost"] for row in report.metrics})


def with_column(name, *values, text=LOG):
    lines = zip(text.splitlines(), [name, *values], strict=True)
    return "".join(f"{line},{value}\n" for line, value in lines)


@pytest.mark.parametrize("flags", [DOMAIN, LOSS + COSTS])
def test_a_log_is_priced_by_its_domain_or_by_set(flags):
    report = report_of(LOG, *flags)
    assert totals(report) == TOTALS
    assert (report.reference, report.n_cases) == ("thorough", 2)
    assert metrics_of(report, "quick")["mean_retrievals"] == 0.5
    dearer = evaluate(overrides={"costs": {"get_inspection": 1.1}, "loss": {"approve": 40}})
    assert totals(dearer) == {"thorough": 1.61, "quick": TOTALS["quick"] + 10}


def test_prices_may_come_from_a_configuration_file():
    Path("c.yaml").write_text(
        "loss: {approve: 20, reject: 9}\n"
        "sources: {get_order: {cost: 0.01}, get_inspection: {cost: 0.1}}"
    )
    assert totals(report_of(LOG, "--config", "c.yaml", "--set=loss.reject.approve=5")) == TOTALS
    Path("c.yaml").write_text("domain: returns\n")
    assert totals(report_of(LOG, "--config", "c.yaml")) == TOTALS


def test_a_log_as_people_save_it_gives_the_clean_result():
    saved = LOG.replace(",", ";").replace(".", ",").replace("|", " | ").replace("\n", "\r\n\r\n")
    saved = saved.replace("case_id", "Case ID").replace("c2;quick;approve", "c2;Quick ;Approve ")
    report = report_of("\ufeffDecisions, March\r\n" + saved, *DOMAIN)
    assert [row["mean_total_cost"] for row in report.metrics] == pytest.approx([*TOTALS.values()])
    Path("log.csv").write_text(LOG)
    header, *rows = typed_rows("log.csv")
    write_workbook("log.xlsx", [header, *rows])
    assert totals(report_of(None, *DOMAIN, name="log.xlsx")) == TOTALS
    objects = [dict(zip(header, row, strict=True)) for row in rows]
    lines = [json.dumps(o | {"sources": o["sources"] and o["sources"].split("|")}) for o in objects]
    assert totals(report_of("\n".join(lines), *DOMAIN, name="log.jsonl")) == TOTALS


def test_a_stated_check_cost_wins_unless_it_follows_from_the_prices():
    dearer = {"costs": {"get_inspection": 1.1}}
    assert totals(report_of(with_column("check_cost", 0.11, 0.01, 0.11, ""), *DOMAIN)) == TOTALS
    assert metrics_of(evaluate(overrides=dearer), "thorough")["mean_retrieval_cost"] == 1.11
    report = report_of(with_column("check_cost", 3, "", 0.11, 1), *DOMAIN)
    assert [row["mean_retrieval_cost"] for row in report.metrics] == pytest.approx([1.555, 0.505])
    assert any("check_cost differs" in caveat for caveat in report.caveats)
    report = report_of(with_column("check_cost", 3, 1, 3, 0), *LOSS)
    assert [row["mean_retrieval_cost"] for row in report.metrics] == [3, 0.5]


def test_an_empty_model_cost_is_unknown_and_no_column_is_no_model():
    report = report_of(LOG.replace(",,0.25", ",,"), *DOMAIN)
    assert metrics_of(report, "quick")["mean_total_cost"] is None
    assert metrics_of(report, "thorough")["mean_model_cost"] == 0.5
    report = report_of(LOG.replace("model_cost", "remark"), *DOMAIN)
    assert [row["mean_model_cost"] for row in report.metrics] == [0, 0]


@pytest.mark.parametrize("name", ["model_costs", "Model cost (USD)", "modelcost"])
def test_a_misspelt_column_is_not_silently_free(name, capsys):
    report = report_of(LOG.replace("model_cost", name), *DOMAIN)
    note = f'column "{name}" is not read. Did you mean model_cost?'
    assert note in capsys.readouterr().err
    assert note in " ".join(report.caveats)


def test_strategies_are_compared_on_the_cases_that_they_share(capsys):
    report = report_of(LOG + "c3,quick,reject,approve,,0,900\n", *DOMAIN, "--json")
    told = json.loads(capsys.readouterr().out)
    assert (told["batch_id"], told["n_cases"], told["n_shared_cases"]) == (report.batch_id, 3, 2)
    assert totals(report) == TOTALS
    assert comparison(report, "quick")["n_cases"] == 2


def test_trials_are_averaged_within_a_case():
    text = with_column("trial", 1, 1, 1, 1) + "c2,quick,reject,reject,,0.25,1,2\n"
    report = report_of(text, *DOMAIN)
    assert totals(report) == {"thorough": 0.61, "quick": TOTALS["quick"] - 5}
    assert comparison(report, "quick")["n_cases"] == 2


def test_a_failed_run_may_have_no_decision():
    text = with_column("run_status", "", "", "", "failed", text=LOG.replace("k,approve", "k,"))
    report = report_of(text, *LOSS, *COSTS, "--set=loss.refer=3", "--set=fallback=refer")
    assert report.failures == {"quick": {"logged": 1}}
    assert metrics_of(report, "quick")["mean_decision_loss"] == (10 + 3) / 2


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (LOG, (), "--set loss.approve=COST --set loss.reject=COST"),
        (LOG, (LOSS[0], *COSTS), 'line 3: decision "reject" is not one of approve'),
        (LOG, LOSS, 'line 2: source "get_order" has no price'),
        (LOG, (*DOMAIN, "--set=cost.x=1"), 'Did you mean "costs"?'),
        (LOG, (*DOMAIN, "--set=loss.approve=-1"), "loss.approve"),
        (LOG, (*DOMAIN, "--set=fallback=refer"), 'fallback "refer" is not one of'),
        (LOG, (*DOMAIN, "--set=fallback.x=refer"), "is not one of"),
        (LOG, (*COSTS, "--set=loss=3"), "no penalties"),
        (LOG.replace("k,approve", "k,aprove"), DOMAIN, 'line 5: decision "aprove"'),
        (LOG.replace("k,approve", "k,"), DOMAIN, "line 5: decision is empty"),
        (LOG.replace("reject,reject", "reject,no"), DOMAIN, 'line 4: answer "no"'),
        (LOG.replace("c2,quick", ",quick"), DOMAIN, "line 5: case_id is empty"),
        (LOG.replace("c2,quick", "c1,quick"), DOMAIN, 'decided case "c1" on line 3'),
        (LOG.replace("reject,approve", "reject,reject"), DOMAIN, 'but "approve" on line 2'),
        (LOG.replace("0.25,2", "0.25,3"), DOMAIN, 'line 3: the stake of case "c1" is "3"'),
        (LOG.replace("0.25,2", "0.25,"), DOMAIN, "line 3: stake is missing"),
        (LOG.replace("0.25,2", "-1,2"), DOMAIN, "line 3: model_cost is -1"),
        (LOG.replace("0.25,2", "inf,2"), DOMAIN, 'line 3: model_cost is "inf"'),
        (LOG.replace("get_order,", "get_ordre,"), DOMAIN, 'Did you mean "get_order"?'),
        (LOG.replace("r|g", "r;g"), DOMAIN, 'Join several sources with "|"'),
        (LOG.replace("answer", "answr"), DOMAIN, 'Did you mean "answr"?'),
        (with_column("cluster", "a", "b", "", ""), DOMAIN, "line 3: the cluster of case"),
        (with_column("run_status", "", "", "", "ok?"), DOMAIN, 'line 5: run_status "ok?"'),
        (with_column("batch_settings", "", "{", "", ""), DOMAIN, "line 3: batch_settings"),
        (with_column("batch_settings", "", "[]", "", ""), DOMAIN, "Delete the column"),
        (
            with_column("check_cost", 1, 1, "", 1, text=LOG.replace("sources", "remark")),
            DOMAIN,
            "line 4: check_cost is empty",
        ),
    ],
)
@pytest.mark.parametrize("large", [False, True])
def test_a_bad_log_is_refused_by_its_line(text, flags, message, large, capsys, monkeypatch):
    if large:
        monkeypatch.setattr(cells, "LARGE_BYTES", 0)
    assert run_import(text, *flags) == 2
    assert message in capsys.readouterr().err
    assert not Path("runs").exists()


def test_an_import_that_fails_while_it_is_stored_leaves_no_half_batch(monkeypatch):
    whole = decisions.LoggedDecisions.blocks

    def cut_short(self):
        yield next(whole(self))
        raise OSError("No space left on device")

    monkeypatch.setattr(decisions, "BLOCK_DECISIONS", 1)
    monkeypatch.setattr(decisions.LoggedDecisions, "blocks", cut_short)
    assert run_import(LOG, *DOMAIN) == 3
    with store.Store("runs/satisfice.db") as saved:
        assert saved.batches("evidence") == saved.query("SELECT 1 FROM blocks") == []


@pytest.mark.parametrize("seed", range(4))
def test_neither_the_order_of_rows_nor_the_size_of_blocks_changes_the_report(seed, monkeypatch):
    rng = random.Random(seed)
    rows, costs = [], {"fetch_all": {}, "other": {}}
    for case in range(150):
        answer, stake = rng.choice(["approve", "reject"]), rng.choice([1, 2.5, 7])
        for strategy, by_case in costs.items():
            for trial in range(rng.choice([0, 1, 1, 1, 3])):
                chosen, paid = rng.choice(["approve", "reject", answer]), rng.choice([0, 0.3, 2])
                penalty = 0 if chosen == answer else {"approve": 20, "reject": 5}[chosen] * stake
                by_case.setdefault(case, []).append(paid + penalty)
                rows.append(
                    f"{case},{strategy},{chosen},{answer},{paid},{trial},{stake},k{case % 40}"
                )
    header = "case_id,strategy,decision,answer,check_cost,trial,stake,cluster"
    first = report_of("\n".join([header, *rows]), *LOSS)
    shared = costs["fetch_all"].keys() & costs["other"].keys()
    assert totals(first) == {
        strategy: sum(sum(by_case[c]) / len(by_case[c]) for c in shared) / len(shared)
        for strategy, by_case in costs.items()
    }
    rng.shuffle(rows)
    monkeypatch.setattr(decisions, "BLOCK_DECISIONS", 7)
    monkeypatch.setattr(cells, "LARGE_BYTES", 0)
    second = report_of("\n".join([header, *rows]), *LOSS)
    for key in ("mean_diff", "ci95", "safe_ci95"):
        assert comparison(second, "other")[key] == pytest.approx(comparison(first, "other")[key])
