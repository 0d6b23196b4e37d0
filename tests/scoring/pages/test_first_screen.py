"""What a reader meets first, on a desk, on a phone and on paper."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from batches import COST_MODEL, comparison, decision, failure, frugal, save, thorough
from browsing import HEIGHT, NARROW, WIDE, open_page  # noqa: F401
from planning_tasks import TASKS
from satisfice import Experiment, evaluate, plan
from satisfice.cli import main
from satisfice.render.formats import money

PAIR = {"fetch_all": thorough, "frugal": frugal}
LEAK = 'The column "note" gives the answer away: by itself it tells nearly every label.'


def mixed(index):
    return {"answer": "reject" if index % 50 else "escalate"}


def rash(_index):
    return decision("approve")


@pytest.fixture
def show(open_page):  # noqa: F811
    def opened(result, width=WIDE):
        Path("first.html").write_text(result.to_html(), "utf-8")
        page = open_page("first.html", width, folded=True)
        box = page.locator(".answer").bounding_box()
        assert width == NARROW or box["y"] + box["height"] <= HEIGHT
        assert page.locator("figure:visible").count() <= 1
        assert page.locator("table:visible").count() == 0
        return page

    return opened


def key_figures(page):
    return dict(zip(*(page.locator(f".figures .{c}").all_inner_texts() for c in ("name", "value")),
                    strict=True))  # fmt: skip


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_a_clear_win_says_what_to_do_what_it_saves_and_how_sure_that_is(show, width):
    report = evaluate(save(3000, PAIR | {"rash": rash}, mixed, volume=200_000))
    page = show(report, width)
    assert page.inner_text(".action") == "Use frugal instead of fetch_all"
    assert key_figures(page) == {
        "Saving per case": "0.12",
        "Saving per year": "24,000",
        "How sure": "Settled, with 95% confidence",
    }
    high, low = (money(-end) for end in comparison(report, "frugal")["verdict_interval"])
    assert f"at least {low} a case" in page.inner_text(".figures")
    for text in (page.inner_text(".figures"), report.to_text()):
        assert f"{low} to {high}" in text
    beside = page.inner_text(".columns")
    assert "frugal drops inspection and policy" in beside
    assert (
        "What could make it wrong" in beside
        and "(approve 20.00, reject 5.00, escalate 1.00)" in beside
    )
    assert page.locator("figure:visible").count() == 1


@pytest.mark.parametrize(
    ("n", "arms", "info", "action"),
    [
        (40, PAIR, {}, "Keep fetch_all for now, and try frugal on about 620 cases"),
        (200, {"fetch_all": thorough, "rash": rash}, {}, "Keep fetch_all"),
        (3000, PAIR, {"caveats": [LEAK]}, "Look into the warning before you use frugal"),
        (3000, PAIR, {"description": {"placeholders": {"cost": 0.01}}},
         "Put in your real prices and penalties first"),
        (3000, PAIR, {"constraints": {"source_share": {"order": 0.5}}},
         "Look for a strategy that keeps within the constraints"),
        (90, PAIR, {"constraints": {"source_share": {"policy": 0.5}}},
         "To keep within the constraints, use frugal instead of fetch_all"),
        (90, {"fetch_all": lambda _: failure(), "frugal": frugal}, {}, "Mend the failures first"),
        (90, PAIR | {"frugal": lambda _: decision(model_open=float("inf"))}, {},
         "Give each model a price before choosing"),
        (90, {"frugal": frugal}, {}, "Compare frugal with another strategy"),
    ],
)  # fmt: skip
def test_nothing_less_than_a_sound_settled_saving_says_to_go_ahead(
    slow, show, n, arms, info, action
):
    page = show(evaluate(save(n, arms, mixed, **info)))
    assert page.inner_text(".action") == action
    assert page.locator(".answer.go").count() == 0


def test_open_cases_give_a_range_and_the_audit_that_would_close_it(show):
    def facts(i):
        return {"answer": "approve" if i % 4 else "", "today": "approve" if i % 4 else "reject"}

    arms = {"today": lambda i: decision(facts(i)["today"], "order"), "rash": rash}
    report = evaluate(save(2000, arms, facts, volume=1000))
    page, audit = show(report), report.audits_needed[0]["cases"]
    assert page.inner_text(".action") == f"Keep today's policy for now, and audit {audit} cases"
    assert [*key_figures(page).values()] == ["-4.99 to 1.26", "-4,990 to 1,260", "Not settled"]
    assert "25.0% of the cases are open" in page.inner_text(".columns")


def test_the_penalty_that_is_said_to_tip_the_balance_does(show):
    arms = PAIR | {"frugal": lambda i: decision("reject" if i % 500 else "approve", "order")}
    batch = save(5000, arms)
    said = "If a wrong approve costs over 60.00, fetch_all is cheaper"
    assert said in show(evaluate(batch)).inner_text(".columns")
    limit = {"constraints": {"source_share": {"policy": 0.5}}}
    assert said in evaluate(batch, overrides=limit).to_html()
    below, above = (evaluate(batch, overrides={"loss": {"approve": n}}) for n in (59.9, 60.1))
    assert comparison(below, "frugal")["mean_diff"] < 0 < comparison(above, "frugal")["mean_diff"]


def test_with_open_cases_the_page_says_when_the_saving_itself_would_vanish():
    def slipping(every, checks):
        return lambda i: decision("reject" if i % every else "approve", checks)

    arms = {"fetch_all": thorough, "frugal": slipping(1000, "order")}
    arms["careful"] = slipping(2500, "order|policy")
    batch = save(5000, arms, lambda i: {"answer": "" if i == 0 else "reject"})
    said = re.findall(r"over ([0-9.]+) times as much, (\w+) may do", evaluate(batch).to_html())
    assert [name for _, name in said] == ["careful", "fetch_all"]

    def worst(times):
        loss = {"approve": 20 * times, "reject": 5 * times}
        return comparison(evaluate(batch, overrides={"loss": loss}), "frugal")["mean_diff_range"][1]

    assert worst(0.99 * float(said[1][0])) < 0 < worst(1.01 * float(said[1][0]))


def test_answers_that_have_yet_to_arrive_are_no_drift_and_no_range_of_everything():
    def answered_until(last):
        def facts(i):
            return {"time": 1e9 + i, "answer": ("reject", "approve")[i % 2] if i < last else ""}

        return evaluate(save(600, {"frugal": frugal}, facts))

    assert answered_until(0).headline.startswith("frugal spent 0.010 a case on checks and model")
    assert "move over time" not in answered_until(400).to_text()
    assert "Find out more answers" in answered_until(400).to_html()


def test_a_page_against_a_baseline_opens_on_the_regression(open_page):  # noqa: F811
    old, _ = save(300, {"ours": frugal}), save(300, {"ours": rash})
    assert main(["evaluate", "--against", old, "--html", "gate.html"]) == 1
    page = open_page("gate.html", folded=True)
    assert page.locator(".action:visible").all_inner_texts() == ["Hold this change back"]
    assert page.locator("figure:visible").count() == 1


def test_many_long_names_and_warnings_still_fit_and_no_warning_is_lost(slow, show):
    def flaky(i):
        return frugal(i) if i % 9 else failure()

    arms = {f"{'a_long_name_' * 4}{n}@model": flaky if n % 2 else frugal for n in range(14)}
    report = evaluate(save(900, {"fetch_all": thorough} | arms, caveats=[LEAK], volume=1e9))
    page = show(report)
    assert page.locator(".answer .warning").first.inner_text() == LEAK
    listed = page.locator(".section", has_text="Warnings").locator(".warning").all_text_contents()
    assert f"Read all {len(listed)} warnings below" in page.inner_text(".answer")
    assert sum(" failed 100 of 900 runs" in text for text in listed) == 7
    show(report, NARROW)


def test_a_page_prints_unfolded_and_folds_again(show):
    page = show(evaluate(save(60, PAIR | {"rash": rash}, mixed)))
    tables = page.locator("table").count()
    page.emulate_media(media="print")
    assert page.evaluate(
        "[...document.querySelectorAll('table')].filter(t => t.checkVisibility()).length"
    ) == tables > 3  # fmt: skip
    page.emulate_media(media="screen")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("table:visible").count() == tables
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("table:visible").count() == 0


def test_no_verdict_stands_beside_an_interval_that_would_give_another():
    arms = PAIR | {f"copy{n}": thorough for n in range(5)}
    arms["flaky"] = lambda i: decision() if i % 10 else failure()
    tariff = replace(COST_MODEL, loss=COST_MODEL.loss | {"escalate": {"reject": 0}})
    near, far = (evaluate(save(n, arms, tariff=tariff)) for n in (700, 3000))
    assert comparison(near, "frugal")["safe_ci95"][1] < 0
    low, high = re.search(r"frugal +unclear +0.12 +(\S+) to (\S+)", near.to_text()).groups()
    assert float(low) < 0 < float(high)
    assert re.search(r"flaky +unclear +0.13 +withheld", far.to_text())


def test_a_plan_and_its_experiment_show_one_flowchart_and_the_same_figures(slow, show):
    domain = TASKS["screen, then confirm"]().write(".", 200)
    given = {"overrides": {"volume": 5000}}
    report = Experiment(domain, **given).run().report()
    pages = [show(plan(domain, **given)), show(report)]
    ours, theirs = (page.locator(".flowchart").text_content() for page in pages)
    assert ours == theirs and "check screen" in ours
    row = comparison(report, "planned")
    high, low = (money(-end) for end in row["verdict_interval"])
    for page in pages:
        cells = page.locator("td").all_text_contents()
        at = cells.index(f"{low} to {high}")
        assert cells[at - 2 : at] == [row["verdict"], money(-row["mean_diff"])]
        assert page.locator(".sliders [type=range]").count() == 2
