import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def output_of(script):
    return subprocess.run(
        [sys.executable, script], capture_output=True, encoding="utf-8", check=True, timeout=300
    ).stdout


def test_the_quickstart_compares_its_own_strategy_and_scores_again(repo):
    first, second = output_of(repo / "examples/quickstart.py").split("If a wrong approval cost 80")
    assert "cheapest_first" in first
    assert "cheaper than fetch_all" in first
    assert "get_policy" in second


def test_the_insurance_domain_runs_as_a_script_and_by_reference(repo, cli):
    script = repo / "examples/insurance_claims.py"
    assert "desk_checks_only" in output_of(script)
    done = cli("experiment", "--domain", f"{script}:InsuranceClaims", "--json",
               "--strategies", "fetch_all,selective,desk_checks_only")  # fmt: skip
    every, selective, desk = json.loads(done.stdout)["metrics"]
    assert every["accuracy"] == selective["accuracy"] == 1 > desk["accuracy"]
    assert round(every["mean_retrieval_cost"], 2) == 0.05 + 0.40 + 0.25 + 1.50 + 35
    assert selective["mean_retrieval_cost"] < every["mean_retrieval_cost"]


def test_on_the_example_table_a_plan_beats_checking_everything(slow, repo, cli):
    done = cli("experiment", "--domain", repo / "examples/table/invoices.yaml", "--json")
    report = json.loads(done.stdout)
    totals = {row["strategy"]: row["mean_total_cost"] for row in report["metrics"]}
    assert len(totals) == 7
    assert not any(report["failures"].values())
    assert totals["planned"] < min(totals["fetch_all"], totals["initial_only"])


def test_the_example_table_is_what_its_script_writes(repo):
    output_of(shutil.copy(repo / "examples/table/make_cases.py", "."))
    assert Path("cases.csv").read_text() == (repo / "examples/table/cases.csv").read_text()


def test_the_agent_s_report_names_the_cheapest_arm_and_the_wasted_tool(slow, repo):
    said = " ".join(output_of(repo / "examples/agent/compare.py").split())
    assert said.startswith("better_prompt@small had the lowest total cost")
    assert said.count("looks wasted") == said.count("credit_score looks wasted") == 1
    assert "taken as zero" not in said


def test_the_notebook_goes_from_a_dataframe_to_sql(slow, repo):
    nbformat, nbclient = map(pytest.importorskip, ["nbformat", "nbclient"])
    shutil.copy(repo / "examples/table/cases.csv", ".")
    notebook = nbformat.read(repo / "examples/table/plan_to_sql.ipynb", 4)
    same = """
by_json = satisfice.Experiment(domain, "test", ["plan.json"], save=False).run().runs
by_sql = dict(zip(decided.invoice, decided.decision))
assert {run.case_id: run.terminal.action for run in by_json} == by_sql
"""
    notebook.cells.append(nbformat.v4.new_code_cell(same))
    nbclient.execute(notebook, timeout=300)
    *_, plan, counts, report = (
        cell.outputs[-1].data for cell in notebook.cells if cell.get("outputs")
    )
    assert "As a tree, it costs" in plan["text/html"]
    assert "call_supplier" in counts["text/plain"]
    assert "cheaper than fetch_all" in report["text/html"]
