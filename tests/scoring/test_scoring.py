"""The report's figures against plain arithmetic, and the settings that they follow."""

import csv
import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from batches import (
    COST_MODEL,
    comparison,
    decision,
    failure,
    finished_cases,
    frugal,
    metrics_of,
    save,
    save_cases,
    thorough,
)
from satisfice import InputError, evaluate, stats
from satisfice.ledger.outcome import Charge
from satisfice.render.characters import width
from satisfice.scoring import mistakes
from satisfice.scoring.files import write_summary

PAIR = {"fetch_all": thorough, "frugal": frugal}
NAMES = ["a", "fetch_all", "c"]
GROUPED = replace(COST_MODEL, group_of={"order": "erp", "policy": "erp"}, fees={"erp": 0.5})


def random_cases(seed, n=150):
    draw = random.Random(seed)

    def one():
        sources = draw.sample(list(COST_MODEL.prices), draw.randrange(4))
        times = {"latency_ms": draw.choice([5.0, 80.0, 900.0]), "wall_ms": draw.randrange(500)}
        cost = draw.choice([0.001, 0.007])
        return decision(draw.choice(COST_MODEL.labels), "|".join(sources), model_cost=cost, **times)

    def trials(_index):
        return [one() for _ in range(draw.randint(1, 3) if seed % 2 else 1)]

    def facts(_index):
        known = {"answer": draw.choice(COST_MODEL.labels), "scenario": draw.choice("xyz")}
        cluster = str(draw.randrange(50)) if seed % 3 == 0 else ""
        return {**known, "stake": draw.choice([0.3, 1, 7]), "cluster": cluster}

    return finished_cases(n, dict.fromkeys(NAMES, trials), facts)


def per_case(cases, arm, value):
    own = [[value(o, c.facts) for o in c.outcomes if o.arm == arm] for c in cases]
    return np.array([np.mean(values) for values in own])


def total(outcome, facts, multiplier=1):
    sources = outcome.path.split("|") if outcome.path else []
    checks = sum(COST_MODEL.prices[s] for s in sources) + 0.5 * bool(
        {"order", "policy"} & {*sources}
    )
    scale = 1 if outcome.choice == "escalate" else multiplier
    penalty = COST_MODEL.penalty(outcome.choice, facts.answer) * facts.stake
    return checks + outcome.model_cost + scale * penalty


@pytest.mark.parametrize("seed", range(4))
def test_figures_equal_plain_arithmetic(seed):
    cases = random_cases(seed)
    report = evaluate(save_cases(cases, NAMES, tariff=GROUPED, block_size=40))
    for arm, name in enumerate(NAMES):
        row, costs = metrics_of(report, name), per_case(cases, arm, total)
        right = per_case(cases, arm, lambda o, facts: o.choice == facts.answer)
        runs = [(o, case.facts) for case in cases for o in case.outcomes if o.arm == arm]
        expected = {
            "n": len(runs),
            "accuracy": right.mean(),
            "mean_total_cost": costs.mean(),
            "cost_per_correct": costs.sum() / right.sum(),
            "wrong_approve": sum(o.choice == "approve" != f.answer for o, f in runs),
            "fallback_rate": per_case(cases, arm, lambda o, _: o.choice == "escalate").mean(),
            "mean_retrievals": per_case(
                cases, arm, lambda o, _: len(o.path.replace("|", " ").split())
            ).mean(),
            "sim_latency_p50_ms": np.percentile([o.latency_ms for o, _ in runs], 50),
            "wall_p95_ms": np.percentile([o.wall_ms for o, _ in runs], 95),
        }
        assert {key: row[key] for key in expected} == pytest.approx(expected)
        parts = ("mean_retrieval_cost", "mean_model_cost", "mean_decision_loss")
        assert sum(row[key] for key in parts) == pytest.approx(costs.mean())
        in_x = [case.facts.scenario == "x" for case in cases]
        assert report.accuracy_by_scenario[name]["x"] == pytest.approx(right[in_x].mean())
        sweep = {
            p["penalty_multiplier"]: p["mean_total_cost"] for p in report.penalty_sensitivity[name]
        }
        assert list(sweep) == [0.25, 0.5, 1, 2, 4]
        assert sweep[1] == row["mean_total_cost"]
        assert sweep[4] == pytest.approx(per_case(cases, arm, lambda o, f: total(o, f, 4)).mean())
    clusters = [case.facts.cluster or case.facts.case_id for case in cases]
    plain = stats.paired_bootstrap(
        *(per_case(cases, arm, total) for arm in (0, 1)), clusters=clusters
    )
    assert comparison(report, "a")["mean_diff"] == pytest.approx(plain.mean_diff)
    assert comparison(report, "a")["ci95"] == pytest.approx(plain.ci, abs=0.1 * np.ptp(plain.ci))


@pytest.mark.parametrize("seed", range(4))
def test_order_and_blocks_change_nothing(seed):
    def scored(cases, block_size):
        found = evaluate(save_cases(cases, NAMES, block_size=block_size)).to_dict()
        for row in found["mistakes"]:
            del row["run_id"]
        return {**found, "batch_id": None}

    cases = random_cases(seed)
    shuffled = random.Random(1).sample(cases, len(cases))
    assert scored(cases, 1000) == scored(
        [replace(c, position=i) for i, c in enumerate(shuffled)], 7
    )


def test_break_even_is_where_the_cheapest_changes():
    batch = save(
        1000,
        {"fetch_all": thorough, "rash": lambda i: frugal(i) if i else decision("approve", "order")},
    )
    (point,) = evaluate(batch).break_even
    assert point == {"penalty_multiplier": pytest.approx(6), "below": "rash", "above": "fetch_all"}
    report = evaluate(batch, multipliers=[1000, 0])
    assert report.win_shares["rash"] == pytest.approx([1, 0.37], abs=0.04)
    assert "rash up to 6 times" in " ".join(report.to_text().split())


def test_saved_settings_apply_whatever_the_config_says_now():
    dear = COST_MODEL.with_overrides({"loss": {"escalate": 50}})
    save(10, {"fetch_all": thorough, "shy": lambda _: decision("escalate")}, tariff=dear)
    Path("config").mkdir()
    Path("config/default.yaml").write_text("loss: {escalate: 3}")
    report = evaluate()
    assert metrics_of(report, "shy")["mean_total_cost"] == 50
    assert [p["mean_total_cost"] for p in report.penalty_sensitivity["shy"]] == [50] * 5


def test_overrides_re_score_and_are_stated():
    batch = save(10, {"fetch_all": thorough, "rash": lambda _: decision("approve")})
    changes = {"loss": {"approve": 80}, "costs": {"order": 1}, "sources": {"policy": {"cost": 2}}}
    report = evaluate(batch, overrides=changes)
    assert [row["mean_total_cost"] for row in report.metrics] == pytest.approx([3.1, 80])
    assert "loss.approve from 20.00 to 80.00" in report.caveats[0]
    assert "decisions are held fixed" in report.caveats[0]
    assert metrics_of(evaluate(batch), "rash")["mean_total_cost"] == 20


def test_a_pricing_file_prices_stored_bills_again():
    bill = (Charge("local", "tiny", 2006, 1920, 0, 300, None, None),)
    batch = save(5, {"only": lambda _: decision(bill=bill, model_open=np.inf)}, provider="local")
    assert evaluate(batch).metrics[0]["mean_model_cost"] is None
    rates = {"input_per_mtok": 2.5, "cached_input_per_mtok": 1.25, "output_per_mtok": 10}
    Path("prices.yaml").write_text(json.dumps({"version": "v9", "models": {"tiny": rates}}))
    report = evaluate(batch, overrides={"pricing_file": "prices.yaml"})
    assert report.metrics[0]["mean_model_cost"] == pytest.approx(0.005615)
    assert report.provenance["pricing_version"].startswith("v9")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"reference": "fetchall"}, 'Did you mean "fetch_all"'),
        ({"strategies": ["frugl"]}, 'Did you mean "frugal"'),
        ({"strategies": []}, "not one of"),
        ({"overrides": {"cost": {"order": 1}}}, 'Did you mean "costs"'),
        ({"overrides": {"loss": {"aprove": 1}}}, 'Did you mean "approve"'),
        ({"overrides": {"loss": {"approve": float("nan")}}}, "loss.approve"),
        ({"overrides": {"limits": {"max_fetches": 1}}}, "Run the experiment again"),
        ({"overrides": {"sources": {"order": {"available": False}}}}, "sources.order.available"),
        ({"overrides": {"pricing_file": "absent.yaml"}}, "absent.yaml"),
        ({"multipliers": [-1]}, "multipliers"),
        ({"multipliers": 2}, "a list"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(save(3, PAIR), **arguments)


def test_the_reference_is_asked_for_then_saved_then_fetch_all_then_first():
    three = {"first": frugal, **PAIR}
    assert evaluate(save(3, three, reference="frugal"), reference="first").reference == "first"
    assert evaluate().reference == "frugal"
    assert evaluate(save(3, three)).reference == "fetch_all"
    assert evaluate(strategies=["first", "frugal"]).reference == "first"


def test_the_latest_batch_is_the_later_one_even_within_a_second():
    batches = [save(1, PAIR, domain=name) for name in ("one", "two", "one", "three")]
    assert evaluate().batch_id == batches[3]
    assert evaluate(domain="one").batch_id == batches[2]
    with pytest.raises(InputError, match='not a batch of the domain "returns"'):
        evaluate(batches[0], domain="returns")


def test_mistakes_are_costliest_first_and_lazy_when_many(monkeypatch):
    monkeypatch.setattr("satisfice.scoring.report_data._MOST_IN_A_LIST", 100)
    monkeypatch.setattr(mistakes, "_ROWS_AT_ONCE", 700)
    batch = save(
        1500, {"rash": lambda _: decision("approve", "order")}, lambda i: {"stake": i % 3 + 1}
    )
    report = evaluate(batch)
    listed = report.to_dict()
    assert (len(listed["mistakes"]), listed["n_mistakes"], len(report.mistakes)) == (
        1000,
        1500,
        1500,
    )
    expected = sorted((-20 * (i % 3 + 1), f"c{i}") for i in range(1500))
    assert [(-row["penalty"], row["case_id"]) for row in report.mistakes] == expected
    assert report.mistakes[:1000] == listed["mistakes"]
    assert evaluate(batch).mistakes[-1]["case_id"] == expected[-1][1]
    first = {"strategy": "rash", "decided": "approve", "answer": "reject", "checks": 1}
    assert report.mistakes[0].items() >= first.items()


def test_caveats_are_those_that_apply():
    def said(**info):
        return " ".join(evaluate(save(2, PAIR, **info)).caveats)

    assert not any(word in said() for word in ("synthetic", "mock", "test split", "calibration"))
    assert "synthetic" in said(generator_version="1")
    assert "mock" in said(provider="mock")
    assert "used 1 time in" in said(split="test")
    assert "used 1 time in" in said(split="test", domain="another")
    assert "used 2 times in" in said(split="test")


def test_placeholders_are_repeated_until_they_are_changed():
    batch = save(2, PAIR, description={"placeholders": {"cost": 0.01, "loss": 999}})
    assert evaluate(batch).to_text().split("\n\n")[1].startswith("Placeholder prices")
    assert "Placeholder" not in evaluate(batch, overrides={"costs": {"order": 3}}).to_text()


def test_odd_names_stay_text_and_the_report_fits():
    names = [
        "=1+1",
        "[red]",
        "<b>\x1b[2J\ud83d",
        "承" * 90,
        *(f"strategy_{n}" * 3 for n in range(6)),
    ]
    arms = dict.fromkeys(names, lambda i: failure("x" * 200) if i == 0 else decision("approve"))
    report = evaluate(save(30, arms, lambda i: {"scenario": f"scenario {i} " * 20}))
    text = report.to_text()
    assert max(map(width, text.split("\n"))) <= 100
    assert "[red]" in text and "\x1b" not in text
    write_summary(report, "out")
    with Path("out/metrics.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["strategy"] for row in rows[:2]] == ["'=1+1", "[red]"]
    assert list(rows[0]) == list(report.metrics[0])
    assert json.loads(Path("out/summary.json").read_text()).items() >= report.to_dict().items()
