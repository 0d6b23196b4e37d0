import random
from dataclasses import replace

import pytest
from batches import COST_MODEL, decision, metrics_of, save, thorough
from satisfice import evaluate


def agent(path, wrong_every=0, **changes):
    def decide(index):
        choice = "approve" if wrong_every and index % wrong_every == 0 else "reject"
        own = path(index) if callable(path) else path
        return decision(choice, own, stop_reason="strategy_decided", **changes)

    return decide


def text_of(report):
    return " ".join(report.to_text().split())


def wasted(report):
    return {(r["strategy"], r["tool"]): by for r in report.tools if (by := r["not_needed_by"])}


def test_each_tool_has_its_calls_its_repeats_and_its_cost():
    save(10, {"today": agent(lambda i: "order|inspection|inspection" if i < 4 else "order")})
    report = evaluate()
    keys = ("tool", "calls", "repeats", "share", "cost", "mean_cost")
    assert [tuple(row[key] for key in keys) for row in report.tools] == [
        pytest.approx(("inspection", 8, 4, 0.4, 0.8, 0.08)),
        pytest.approx(("order", 10, 0, 1.0, 0.1, 0.01)),
    ]
    assert "today inspection 8 4 0.80 0.080" in text_of(report)
    assert "again in a case" in report.to_html()
    assert evaluate(overrides={"costs": {"inspection": 1}}).tools[0]["cost"] == 8


def test_a_batch_with_no_agent_lists_no_tools():
    save(5, {"fetch_all": thorough})
    assert evaluate().tools == []
    assert "Tools" not in evaluate().to_text()


@pytest.mark.parametrize("seed", range(3))
def test_the_tools_add_up_to_the_checks_with_fees_weights_and_trials(seed):
    rng = random.Random(seed)
    tariff = replace(COST_MODEL, group_of={"order": "g", "policy": "g"}, fees={"g": 0.5})
    once = agent(lambda _: "|".join(rng.choices([*tariff.prices], k=rng.randrange(5))))
    arms = {"a": once, "b": lambda i: [once(i) for _ in range(1 + i % 3)]}
    save(40, arms, lambda _: {"weight": rng.uniform(0.1, 3)}, tariff=tariff)
    report = evaluate()
    for name in arms:
        total = sum(row["mean_cost"] for row in report.tools if row["strategy"] == name)
        assert total == pytest.approx(metrics_of(report, name)["mean_retrieval_cost"])


@pytest.mark.parametrize(("n", "sure"), [(30, "is not settled"), (5000, "is settled, though")])
def test_a_tool_that_a_cheaper_arm_does_without_is_named(n, sure):
    save(n, {"old": agent("order|inspection"), "new": agent("order")})
    report = evaluate()
    assert wasted(report) == {("old", "inspection"): "new"}
    said = "inspection looks wasted: old pays 0.10 a case for it, while new never calls it"
    assert said in text_of(report)
    assert f"That saving {sure}" in text_of(report)
    assert "make old the reference" in text_of(evaluate(reference="new"))


def test_a_tool_that_is_called_only_rarely_is_done_without():
    save(50, {"old": agent("inspection"), "new": agent(lambda i: "" if i else "inspection")})
    assert "new calls it in only 2.0% of cases" in text_of(evaluate())


@pytest.mark.parametrize(
    "others",
    [
        {"more mistakes, though cheaper": agent("", wrong_every=1000)},
        {"dearer": agent("", model_cost=1.0)},
        {"of unknown cost": agent("", model_open=float("inf"))},
        {"failing": lambda i: agent("", status="completed" if i % 5 else "failed")(i)},
        {"without": agent("", model_cost=0.15), "uses it well": agent("inspection")},
    ],
)
def test_no_tool_is_called_wasted_on_a_poor_rival(others):
    save(1000, {"old": agent("inspection", model_cost=0.1), **others})
    assert wasted(evaluate()) == {}


def test_unknown_answers_count_against_the_rival_where_it_decided_otherwise():
    def unknown(index):
        return {"answer": ""} if index == 0 else {}

    save(1000, {"old": agent("inspection"), "new": agent("")}, unknown)
    assert wasted(evaluate()) == {("old", "inspection"): "new"}
    save(1000, {"old": agent("inspection"), "new": agent("", wrong_every=1000)}, unknown)
    assert wasted(evaluate()) == {}


def test_an_arm_that_breaks_a_constraint_shows_no_tool_to_be_wasted():
    arms = {"old": agent("inspection"), "new": agent("order")}
    save(50, arms, constraints={"source_share": {"order": 0.5}})
    assert wasted(evaluate()) == {}
