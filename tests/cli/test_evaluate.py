"""`satisfice evaluate` as a process, and its page in a real browser."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from batches import COST_MODEL, decision, frugal, metrics_of, save, thorough
from browsing import NARROW, WIDE, open_page  # noqa: F401
from satisfice import Experiment, evaluate, register_strategy
from satisfice.ledger.columns import Texts
from satisfice.ledger.info import EVIDENCE
from satisfice.ledger.store import Store

PAIR = {"fetch_all": thorough, "frugal": frugal}
MARKUP = "</svg><script>alert(1)</script><img src=x onerror=alert(1)>"


def test_flags_reach_the_report(cli):
    batch = save(9, PAIR | {"rash": lambda _: decision("approve")})
    save(1, PAIR)
    flags = ["--reference", "frugal", "--set", "loss.approve=80", "--strategies", "rash,frugal"]
    done = cli("evaluate", batch, *flags, "--multipliers", "1,10", "--json", "--html", "a/b.html")
    changes = {"overrides": {"loss": {"approve": 80}}, "multipliers": [1, 10]}
    expected = evaluate(batch, None, "frugal", strategies=["rash", "frugal"], **changes)
    assert json.loads(done.stdout) == expected.to_dict()
    assert expected.penalty_sensitivity["rash"][1]["mean_total_cost"] == 800
    assert Path("a/b.html").read_text(encoding="utf-8") == expected.to_html()


def test_listing(cli):
    assert json.loads(cli("evaluate", "--list", "--json").stdout) == []
    assert "Run `satisfice experiment` first" in cli("evaluate", expect=2).stderr
    assert not Path("runs").exists()
    first, second = save(3, PAIR), save(4, PAIR, planned=10)
    listed = json.loads(cli("evaluate", "--list", "--json").stdout)
    assert [(row["batch_id"], row["n_cases"]) for row in listed] == [(second, 4), (first, 3)]
    assert "4 of 10" in cli("evaluate", "--list").stdout


def test_bad_usage_exits_2_with_the_nearest_name(cli):
    save(3, PAIR)
    assert '"fetch_all"?' in cli("evaluate", "--reference", "fetchall", expect=2).stderr


def test_text_needs_no_heavy_import():
    save(3, PAIR)
    script = (
        "import sys, satisfice; assert 'numpy' not in sys.modules; satisfice.evaluate().to_text();"
        "print(*{'rich', 'pydantic', 'yaml', 'xml', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


def test_a_misspelt_label_is_a_failed_run_and_never_free(cli):
    register_strategy(name="misspeller")(lambda session: "aprove")
    cli("experiment", "--generate", "--estimate-only")
    result = Experiment(strategies=["fetch_all", "misspeller"], limit=20).run()
    row = metrics_of(report := evaluate(result), "misspeller")
    assert (row["failed"], row["fallback_rate"]) == (20, 1)
    assert row["mean_decision_loss"] == row["wrong_escalate"] / 20 > 0
    assert sum(report.failures["misspeller"].values()) == 20
    assert evaluate(list(result.runs)).paired_comparisons == report.paired_comparisons
    assert {m["run_id"] for m in report.mistakes} == {
        r.run_id for r in result.runs if not r.correct
    }


def test_the_page_is_drawn_wide_and_narrow(slow, cli, open_page):  # noqa: F811
    @register_strategy
    def hasty(session):
        session.fetch("get_order")
        return "approve"

    cli("experiment", "--generate", "--estimate-only")
    report = Experiment(strategies=["selective", "fetch_all", "hasty"]).run().report()
    cli("evaluate", "--html", "report.html")
    for pixels in (WIDE, NARROW):
        page = open_page("report.html", pixels)
        assert page.locator("p").first.inner_text() == report.headline
        assert page.locator("figure > svg").count() == 3
        assert page.locator("h2").all_inner_texts()[-2:] == ["Caveats", "Provenance"]
        trace = page.locator(".section", has_text="Costliest mistakes").locator("details").first
        trace.locator("summary").click()
        assert "order_status" in trace.inner_text()
    bars = page.locator("figure", has_text="cheapest first").locator("svg > rect[width$='%']")
    widths = np.reshape([bar.bounding_box()["width"] for bar in bars.all()], (3, 3)).sum(axis=1)
    totals = sorted(row["mean_total_cost"] for row in report.metrics)
    assert widths / widths[-1] == pytest.approx(np.divide(totals, totals[-1]), abs=0.005)


def test_users_text_stays_text_on_the_page(open_page):  # noqa: F811
    cost_model = replace(COST_MODEL, prices={**COST_MODEL.prices, MARKUP: 1})
    arms = {MARKUP: lambda _: decision("approve"), "<b>": frugal, "fetch_all": thorough}

    def facts(i):
        return {"case_id": f"{MARKUP}{i}", "scenario": MARKUP * (i % 2)}

    report = evaluate(save(9, arms, facts, domain=MARKUP, tariff=cost_model))
    Path("odd.html").write_text(report.to_html(), encoding="utf-8")
    page = open_page("odd.html", NARROW)
    assert page.locator("b").count() == 0
    assert "<b>" in page.locator("figure text").all_text_contents()
    assert MARKUP in page.title()


def test_a_notebook_gets_tables():
    shown = evaluate(save(3, PAIR))._repr_html_()
    assert shown.startswith("<div>") and "<table>" in shown and "<html" not in shown


def test_the_page_does_not_grow_with_the_cases():
    arms = {"fetch_all": thorough, "rash": lambda _: decision("approve")}
    batch_id = save(1000, arms, lambda i: {"scenario": f"scenario {i}"})
    with Store("runs/satisfice.db") as store:
        batch = store.batch(batch_id, EVIDENCE)
        block = store.read(batch)
        ids = (Texts.of([f"{n}-{i}" for i in range(1000)]) for n in range(100))
        copies = (replace(block, cases=replace(block.cases, case_id=own)) for own in ids)
        store.create(EVIDENCE, batch.info, 100_000, copies)
    report = evaluate()
    assert len(report.mistakes) == 100_000
    assert len(report.to_html()) < 1.1 * len(evaluate(batch_id).to_html()) < 100_000


def test_the_page_shows_the_cheapest_strategy_s_own_mistakes():
    def nearly(index):
        return decision("escalate" if index in (7, 8) else "reject")

    arms = {"fetch_all": thorough, "rash": lambda _: decision("approve"), "nearly": nearly}
    page = evaluate(save(50, arms)).to_html()
    own = page.partition("Costliest mistakes of nearly: 2 of 2")[2]
    assert ">c7<" in own and ">c8<" in own and ">rash<" not in own
    assert "nothing moves" not in page
    alone = evaluate(strategies=["nearly", "fetch_all"]).to_html()
    assert "Costliest mistakes of" not in alone and "nothing moves" in alone
