"""Each scenario beside the reference, and a saving that is made at one's expense."""

import random
import re

import pytest
from batches import EVERYTHING, decision, save
from histories import complete, lender
from satisfice import Experiment, evaluate, plan

DEAR = {"costs": {"inspection": 2}}


def facts(index):
    return {"answer": "approve" if index % 2 else "reject", "scenario": "ab"[index % 10 < 2]}


def right(index):
    return decision(facts(index)["answer"], EVERYTHING)


def harsh(index):
    """It rejects everyone in b, a fifth of the cases."""
    return decision("reject" if facts(index)["scenario"] == "b" else facts(index)["answer"])


def group_row(text, name):
    return re.split(r"  +", re.search(rf"^{name} .*", text.partition("By scenario")[2], re.M)[0])


def above_the_tables(report):
    return " ".join(report.to_text().partition("Cost of a case")[0].split())


def test_a_saving_at_one_group_s_expense_is_shown_and_said_first():
    report = evaluate(save(2000, {"fetch_all": right, "harsh": harsh}, facts), overrides=DEAR)
    assert group_row(report.to_text(), "a")[1:] == [
        "1,600", "50.0% (50.0%)", "50.0% (50.0%)", "0.00 (2.03)", "2.03",
    ]  # fmt: skip
    assert group_row(report.to_text(), "b")[1:] == [
        "400", "0.0% (50.0%)", "100.0% (50.0%)", "2.50 (2.03)", "-0.47",
    ]  # fmt: skip
    first_screen = report.to_html().partition("</section>")[0]
    for text in (above_the_tables(report), first_screen):
        assert "in b, harsh costs 0.47 a case more than fetch_all" in text
        assert "harsh gives reject to 100.0% of cases, against 50.0% under fetch_all" in text
    assert "answer go" not in first_screen


def test_a_group_is_named_where_cheap_checks_hide_its_mistakes():
    batch = save(2000, {"fetch_all": right, "harsh": harsh}, facts)
    said = above_the_tables(evaluate(batch, overrides={"costs": {"inspection": 9}}))
    assert "treated differently: in b" in said and "expense" not in said


def test_groups_add_up_to_the_whole_under_stakes_weights_and_open_cases():
    def uneven(i):
        hidden = {"answer": ""} if i % 20 == 1 else {}
        return facts(i) | {"stake": 1 + i % 3, "weight": 1 + 3 * (i % 10 < 2)} | hidden

    report = evaluate(save(600, {"fetch_all": right, "harsh": harsh}, uneven))
    ends = [group_row(report.to_text(), name)[-1].split(" to ") for name in "ab"]
    # Weighted, the two groups are the same size.
    whole = [-(float(ends[0][end]) + float(ends[1][end])) / 2 for end in (-1, 0)]
    assert whole == pytest.approx(report.paired_comparisons[0]["mean_diff_range"], abs=0.01)
    assert whole[0] < whole[1]


def test_groups_that_are_treated_alike_are_seldom_named():
    def named(seed):
        draw = random.Random(seed)

        def sloppy(i):
            return decision("reject" if draw.random() < 0.05 else facts(i)["answer"])

        def anywhere(i):
            return facts(i) | {"scenario": str(draw.randrange(8))}

        batch = save(800, {"fetch_all": right, "sloppy": sloppy}, anywhere)
        return "group" in above_the_tables(evaluate(batch, overrides={"costs": {"order": 0.03}}))

    assert sum(map(named, range(30))) <= 2


def test_a_plan_shows_the_groups_of_its_experiment():
    rows = [row | {"band": "small" if row["size"] < 30 else "large"} for row in complete(200)]
    domain = lender(rows, scenario="band")
    report = Experiment(domain, strategies="planned,fetch_all").run().report()
    assert group_row(plan(domain).to_text(), "small") == group_row(report.to_text(), "small")
