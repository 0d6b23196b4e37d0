"""The page's sliders, in a real browser, against `evaluate --set`."""

import json
import random
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from batches import COST_MODEL, comparison, decision, failure, frugal, metrics_of, save, thorough
from browsing import NARROW, open_page  # noqa: F401
from satisfice import Case, Experiment, evaluate
from satisfice.cli import main
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.outcome import OPEN
from satisfice.render.formats import money

BY_CELL = COST_MODEL.with_overrides({"loss": {"approve": {"escalate": 3}}})
MARKUP = "</script><!--<script>alert(1)</script>'$(x)"
SET_ALL = """loss => Object.entries(loss).forEach(([key, amount]) => {
    const box = document.querySelector(`[name='loss.${key}']`).nextSibling;
    box.value = amount;
    box.dispatchEvent(new Event("input"));
})"""


@pytest.fixture
def show(open_page):  # noqa: F811
    def opened(report, *width):
        Path("sliders.html").write_text(report.to_html(), "utf-8")
        return open_page("sliders.html", *width)

    return opened


def set_penalty(page, key, amount):
    page.locator("label", has=page.locator(f"[name='{key}']")).locator("[type=number]").fill(
        str(amount)
    )


def table(page):
    rows = page.locator(".sliders tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.children].map(cell => cell.textContent))"
    )
    return {name: cells for name, *cells in rows}


def numbers(text):
    return [float(found.replace(",", "")) for found in re.findall(r"-?[\d,]+\.\d+", text)]


def as_shown(ends):
    """Within the rounding of what is shown."""
    texts = dict.fromkeys(map(money, ends))
    return [
        pytest.approx(end, abs=0.501 * 10 ** -len(text.partition(".")[2]))
        for end, text in zip(ends, texts, strict=False)
    ]


def mixed_batch(*features, n=600):
    """Three strategies that err at different rates, with each of the features that is named."""
    draw, has = random.Random(0), features.__contains__
    labels = ["approve", "reject"]
    truth, today = (draw.choices(labels, k=n) for _ in range(2))
    today = [t if draw.random() < 0.9 else d for t, d in zip(truth, today, strict=True)]
    audited = [has("audit") and draw.random() < 0.3 for _ in range(n)]

    def facts(i):
        is_hidden = has("unanswered") and today[i] == "reject" and not audited[i]
        known = {
            "answer": "" if is_hidden else truth[i],
            "stake": draw.choice([0, 0.5, 7 * draw.random()]) if has("stakes") else 1,
            "weight": draw.choice([0.5, 1, 6]) if has("weights") else 1,
        }
        history = {"today": today[i], "today_path": "order|policy", "audited": audited[i]}
        return known | (history if has("audit") else {})

    def strategy(number, path, slips):
        def once(i):
            luck = draw.random()
            if has("failures") and luck < (0.02, 0.03, 0.2)[number]:
                return failure(model_open=0.5 * has("time-outs"))
            if has("unrun checks") and number == 2 and luck > 0.9:
                made = decision(truth[i], "order|inspection")
                return made if audited[i] else replace(made, choice="", status=OPEN)
            label = draw.choice([*labels, "escalate"]) if draw.random() < slips else today[i]
            return decision(label, path, model_cost=draw.random() / 50 * has("bills"))

        def decide(i):
            if has("randomized") and i % 3 != number:
                return None
            return [once(i) for _ in range(3 if has("trials") else 1)]

        return decide

    arms = {"today": strategy(0, "order|policy", 0), "lean": strategy(1, "order", 0.02)}
    arms["rash"] = strategy(2, "", 0.3)
    return save(n, arms, facts, tariff=BY_CELL, volume=50_000, randomized=has("randomized"))


@pytest.mark.parametrize(
    "features",
    [
        "plain",
        "stakes, weights, trials, bills",
        "failures, time-outs, stakes",
        "unanswered",
        "unanswered, unrun checks, stakes, weights, trials, failures, time-outs",
        "unanswered, audit",
        "unanswered, unrun checks, audit, stakes, weights, bills",
        "randomized, stakes, weights",
        "randomized, unanswered, unrun checks, stakes",
    ],
)
def test_savings_and_the_cheapest_are_those_of_evaluate(slow, show, features):
    batch, draw = mixed_batch(*features.split(", ")), random.Random(1)
    page, cheapest = show(evaluate(batch)), set()
    keys = ["approve.reject", "approve.escalate", "reject", "escalate"]
    for scale in (0, 0.02, 30, 3000):
        loss = {key: round(scale * draw.random(), 4) for key in keys}
        page.evaluate(SET_ALL, loss)
        report, shown = evaluate(batch, overrides={"loss": loss}), table(page)
        shown = {name.removesuffix(" (fails too often)"): cells for name, cells in shown.items()}
        savings = {"today": (0, 0)}
        for arm, name in enumerate(("lean", "rash"), start=1):
            row, savings[name] = comparison(report, name), report._standing.saving(arm)
            if "audit" not in features:
                ends = (
                    row["mean_diff_range"] if "unanswered" in features else [row["mean_diff"]] * 2
                )
                assert savings[name] == pytest.approx((-ends[1], -ends[0]))
            assert numbers(shown[name][-1]) == as_shown(savings[name])
            if "unanswered" not in features:
                totals = [metrics_of(report, name)[f"{end}_total_cost"] for end in ("known", "max")]
                assert numbers(shown[name][0]) == as_shown(totals)
        allowed = [name for name in savings if metrics_of(report, name)["failed"] < 90]
        best = max(allowed, key=lambda name: savings[name][0])
        assert f"cheapest is {best}" in page.inner_text("output")
        cheapest.add(best)
    assert len(cheapest) > 1


def test_an_audit_narrows_the_range_here_too(show):
    report = evaluate(mixed_batch("unanswered", "audit"))
    row = comparison(report, "rash")
    assert row["mean_diff_range"][1] - row["mean_diff_range"][0] > 0.9
    assert table(show(report))["rash"] == [money(-row["mean_diff"])]


def test_a_slider_moves_the_answer_and_its_command_gives_the_same(show, capsys):
    arms = {"fetch_all": thorough, "frugal": frugal, "unused": frugal}
    arms["rash"] = lambda i: decision("reject" if i % 100 else "approve")
    batch = save(1000, arms, volume=1000)
    first = {"overrides": {"costs": {"order": 0.25}}, "strategies": ["fetch_all", "frugal", "rash"]}
    page = show(evaluate(batch, **first), NARROW)
    at_first = "The cheapest is rash: it saves 0.17 a case, or 170 a year, against fetch_all."
    assert page.inner_text("output") == at_first
    page.locator("[name='loss.approve']").fill("80")
    assert page.inner_text("output").startswith("The cheapest is frugal: it saves 0.12 a case")
    assert "not verdicts" in page.inner_text(".sliders .warning")
    assert main([*shlex.split(page.inner_text(".sliders pre"))[1:], "--json"]) == 0
    again = json.loads(capsys.readouterr().out)
    assert {row["strategy"]: money(row["mean_total_cost"]) for row in again["metrics"]} == {
        name: cells[0] for name, cells in table(page).items()
    }
    moved = table(page)
    for bad in ("-5", "", "1e99"):
        set_penalty(page, "loss.approve", bad)
        assert table(page) == moved
    page.get_by_role("button", name="Reset").click()
    assert page.inner_text("output") == at_first


def test_an_arm_that_breaks_a_constraint_is_marked_and_never_the_cheapest(show):
    arms = {"fetch_all": thorough, "frugal": frugal, "shirker": lambda _: decision("escalate")}
    limit = {"constraints": {"label_share": {"escalate": 0.05}}}
    page = show(evaluate(save(50, arms), overrides=limit))
    set_penalty(page, "loss.escalate", 0)
    assert next(iter(table(page))) == "shirker (breaks a constraint)"
    assert page.inner_text("output").startswith("The cheapest is frugal")


def test_users_text_stays_text_in_the_script_s_data(show):
    tariff = CostModel((MARKUP, "reject")).with_overrides({"loss": {MARKUP: 9, "reject": 1}})
    arms = {"careful": lambda _: decision(MARKUP), MARKUP: lambda _: decision()}
    report = evaluate(save(9, arms, tariff=tariff))
    assert "<!--" not in report.to_html()
    page = show(report, NARROW)
    page.locator("[type=number]").first.fill("4")
    assert page.inner_text("output").startswith(f"The cheapest is {MARKUP}: it saves 4.00")
    assert shlex.split(page.inner_text(".sliders pre"))[-1] == f"loss.{MARKUP}=4"


def test_any_of_a_thousand_labels_can_be_moved_in_a_small_page(show):
    labels = tuple(f"label{n}" for n in range(1000))
    tariff = CostModel(labels).with_overrides({"loss": dict.fromkeys(labels, 2)})
    arms = {"old": lambda i: decision(labels[i // 2]), "new": lambda i: decision(labels[i % 1000])}
    batch = save(2000, arms, lambda i: {"answer": labels[i % 1000]}, tariff=tariff)
    report = evaluate(batch)
    assert len(report.to_html()) < 100_000
    page = show(report)
    page.locator("select").select_option(label="Choosing label700 wrongly")
    set_penalty(page, "loss.label700", 5002)
    assert "it saves 7.00 a case" in page.inner_text("output")


def test_an_arm_that_stopped_early_keeps_its_own_cases_and_can_still_win(show):
    def careful(session):
        session.fetch("get_inspection")
        return "escalate"

    def rash(session):
        return "approve"

    def idle(session):
        return "escalate"

    cases = [
        Case(case_id=f"c{i}", request="", oracle_action="reject", hidden_evidence={})
        for i in range(1500)
    ]
    given = {
        "cases": cases,
        "adapter_factory": object,
        "overrides": {"loss": {"approve": 3, "reject": 3}},
    }
    result = Experiment(strategies=[careful, idle, rash], until_settled=True, **given).run()
    page = show(result.report())
    assert "Stopping saved" in page.inner_text(".columns > div")
    set_penalty(page, "loss.approve", 0.25)
    again = evaluate(result, overrides={"loss": {"approve": 0.25}})
    rows = [comparison(again, name) for name in ("rash", "idle")]
    assert rows[0]["n_cases"] < rows[1]["n_cases"]
    assert [(name, cells[-1]) for name, cells in table(page).items()][:2] == [
        (f"{row['strategy']} ({row['n_cases']:,} cases)", money(-row["mean_diff"])) for row in rows
    ]
    assert again.headline.startswith("rash") and "cheapest is rash" in page.inner_text("output")


def test_two_reports_in_a_notebook_each_have_their_own_sliders(open_page):  # noqa: F811
    arms = {"fetch_all": thorough, "rash": lambda _: decision("approve")}
    cell = evaluate(save(9, arms))._repr_html_()
    Path("cells.html").write_text(
        f'<meta charset="utf-8"><link rel="icon" href="data:,">{cell * 2}', "utf-8"
    )
    page = open_page("cells.html")
    page.locator("[name='loss.approve']").last.fill("0")
    first, second = page.locator("output").all_inner_texts()
    assert "cheapest is fetch_all" in first and "cheapest is rash" in second
