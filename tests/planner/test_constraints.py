"""Plans that keep within constraints."""

import csv
import json
import os
from dataclasses import replace

import numpy as np
import planning_tasks as tasks
import pytest
import satisfice
import yaml
from satisfice import Experiment
from satisfice.cli import main
from satisfice.domains.cases.datasets import find_cases
from satisfice.experiments.settings import resolve_settings
from satisfice.planner.constraints.fit import fit_on
from satisfice.planner.constraints.limits import NEVER, last_steps, sweep
from satisfice.planner.constraints.prices import cheapest_mixture
from satisfice.planner.constraints.sample import Candidate
from satisfice.planner.exports.plan_file import plan_from_dict, plan_to_dict
from satisfice.planner.replay import replay
from satisfice.planner.replay_scores import score_replays
from satisfice.planner.training_set import training_set


def fitted(domain, constraints, kind="any", **overrides):
    settings = resolve_settings(domain, None, {"constraints": constraints, **overrides})
    cases = find_cases(settings.domain, settings.cfg, "dev")
    training = replace(training_set(settings, cases, own_labels=True), kind=kind)
    return fit_on(training), training


def exactly(task, domain, plan):
    """Each possible case's chance, and the plan's run on it."""
    runs = Experiment(domain, "test", [plan], save=False).run().runs
    assert {run.status for run in runs} == {"completed"}
    chances = [*task.states.values()]
    return [(chances[int(run.case_id.removeprefix("test-")) - 1], run) for run in runs]


def bought(run):
    return tuple(record.source_id for record in run.evidence)


def table(folder, columns, **keys):
    with (folder / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    (path := folder / "t.yaml").write_text(yaml.safe_dump({"data": "t.csv", "label": "y", **keys}))
    return str(path)


@pytest.mark.parametrize("seed", range(20))
def test_the_mixture_and_its_prices_are_those_of_a_linear_programme(seed):
    linprog = pytest.importorskip("scipy.optimize").linprog
    random, size = np.random.default_rng(seed), 1 + seed % 3
    shares, targets = random.random((6, size)), random.uniform(0.1, 0.6, size)
    plans = [Candidate((), float(random.random()), own, np.ones(size)) for own in shares]
    found = cheapest_mixture(plans, targets, 1e4)
    exact = linprog([plan.cost for plan in plans], shares.T, targets, np.ones((1, 6)), [1])
    assert found.is_met == exact.success
    if exact.success:
        assert found.prices == pytest.approx(-exact.ineqlin.marginals, abs=1e-6)
        assert found.plans[0] is plans[exact.x.argmax()]


def test_a_group_that_ties_at_the_price_is_split(tmp_path):
    """The screen flags 27.7% alike, and a coin that costs 0.50 lets half of them be confirmed."""
    task = tasks.screen_then_confirm()
    domain = task.write(tmp_path, 6000)
    runs = exactly(task, domain, fitted(domain, {"source_share": {"confirm": 0.16}})[0].plan)
    assert sum(p for p, run in runs if "confirm" in bought(run)) == pytest.approx(0.277 / 2)
    assert sum(p * run.costs.total for p, run in runs) < 15.5


def test_scarce_reviews_go_to_the_highest_stakes(tmp_path):
    nodes = {"stake": tasks.one_of(1, 2, 5, 20), "y": tasks.prior(0.5), "noise": tasks.coin()}
    loss = {"no": 10, "yes": 10, "refer": 1}
    task = tasks.Task(nodes, {"noise": 50}, loss, known=("stake",), fallback="refer")
    domain = task.write(tmp_path, 2000)
    fit = fitted(domain, {"label_share": {"refer": 0.3}})[0]
    labels = [run.terminal.action for _, run in exactly(task, domain, fit.plan)]
    assert {s[0] for s, given in zip(task.states, labels, strict=True) if given == "refer"} == {20}
    # The next cases in line have a stake of 5, and each would save 25 - 5.
    assert [*fit.solution.shadow_prices.values()] == pytest.approx([0.2], rel=0.15)


def test_a_constraint_with_room_to_spare_changes_nothing(tmp_path):
    domain = tasks.screen_then_confirm().write(tmp_path, 1500)
    fit = fitted(domain, {"source_share": {"confirm": 0.6}, "miss_rate": {"yes": 0.5}})[0]
    assert fit.plan.steps == fitted(domain, {})[0].plan.steps
    assert set(fit.solution.shadow_prices.values()) == {0}


def test_a_limit_of_nothing_and_the_cap_on_spending_are_both_kept(tmp_path):
    task, limits = tasks.referral(), {"limits": {"spend_cap_usd": 4}}
    domain = task.write(tmp_path, 1000)
    constraints = {"label_share": {"refer": 0}, "source_share": {"first": 0.6}}
    runs = exactly(task, domain, fitted(domain, constraints, **limits)[0].plan)
    assert {run.terminal.action for _, run in runs} == {"no", "yes"}
    assert {bought(run) for _, run in runs} == {("second",)}


def test_a_saved_cascade_decides_as_it_was_tuned_to(tmp_path):
    random = np.random.default_rng(0)
    bad = random.random(1500) < 0.4
    columns = {name: random.normal(bad * 0.9).round(2) for name in "abcd"}
    columns["s"] = random.choice([0.5, 2], 1500)
    keys = {"sources": dict.fromkeys("abcd", 0.5), "loss": {"ok": 50, "bad": 100}, "stake": "s"}
    domain = table(tmp_path, columns | {"y": np.where(bad, "bad", "ok")}, **keys)
    fit, training = fitted(domain, {"miss_rate": {"bad": 0.2}})
    saved = plan_to_dict(fit.plan)
    assert "charges" in saved
    assert saved["tariff"] == training.cost_model.to_dict()
    (path := tmp_path / "plan.json").write_text(json.dumps(saved))
    overrides = {"constraints": {"miss_rate": {"bad": 0.2}}}
    report = Experiment(domain, "dev", [str(path)], overrides=overrides, save=False).run().report()
    assert 0.05 < report.constraints[0]["share"] < 0.2
    totals = replay(training, fit.plan, training.scored_rows).totals
    assert report.metrics[0]["mean_total_cost"] == pytest.approx(totals.mean())


def test_shares_are_weighted_and_open_cases_count_at_their_worst(tmp_path):
    random = np.random.default_rng(1)
    score = random.integers(0, 20, 3000)
    bad, declined = random.random(3000) < score / 30, score >= 18
    weights = np.where(score >= 10, 3, 1)
    columns = {"score": score, "w": weights, "was": np.where(declined, "bad", "ok")}
    columns["y"] = np.where(declined, "", np.where(bad, "bad", "ok"))
    keys = {"sources": {"score": 0.1}, "loss": {"ok": 10, "bad": 30}, "today": "was", "weight": "w"}
    fit, training = fitted(table(tmp_path, columns, **keys), {"miss_rate": {"bad": 0.5}})
    labels = replay(training, fit.plan, training.scored_rows).labels
    passed = np.empty(3000, bool)
    passed[training.examples.positions] = labels == training.cost_model.labels.index("ok")
    missed, caught = weights @ (passed & (bad | declined)), weights @ (~passed & bad & ~declined)
    assert 0.35 < missed / (missed + caught) < 0.48


def test_plan_shows_each_constraint_and_exits_with_3_on_a_clash(tmp_path, capsys):
    domain = str(tasks.referral().write(tmp_path, 500))
    limits = {"label_share": {"refer": 0.05}}
    result = satisfice.plan(domain, kind="tree", overrides={"constraints": limits})
    (row,) = result.to_dict()["constraints"]
    assert (row["kind"], row["name"], row["limit"]) == ("label_share", "refer", 0.05)
    assert row["held_out"] <= 0.05
    assert row["shadow_price"] > 0
    assert "It keeps within the constraint" in result.headline
    assert "label_share.refer" in result.to_text()
    assert "shadow price" in result.to_html()
    clashing = ["label_share.yes=0.2", "miss_rate.yes=0.1", "label_share.no=0.95"]
    sets = [word for limit in clashing for word in ("--set", f"constraints.{limit}")]
    assert main(["plan", "--domain", domain, *sets, "--json", "--output", "plan.json"]) == 3
    out, err = capsys.readouterr()
    assert [(c["kind"], c["name"]) for c in json.loads(out)["clash"]] == [
        ("label_share", "yes"),
        ("miss_rate", "yes"),
    ]
    assert "label_share.yes (at most 20%) and miss_rate.yes (at most 10%) together" in err
    assert not list(tmp_path.rglob("plan.json"))


def test_planned_keeps_to_a_share_when_a_domains_rule_gives_the_labels():
    def share(limit):
        overrides = {"constraints": {"source_share": {source: limit}}}
        run = Experiment("returns", "test", ["planned"], overrides=overrides, save=False).run()
        return run.report().constraints[0]["share"]

    source = satisfice.get_domain("returns").source_ids[1]
    assert 0 < share(0.4) <= 0.4 < share(1)


@pytest.mark.parametrize("seed", range(30 if os.environ.get("SLOW_TESTS") else 3))
def test_on_any_table_a_plan_keeps_to_its_limits_on_its_own_cases_or_says_so(tmp_path, seed):
    random = np.random.default_rng(seed)
    count, labels = int(random.choice([12, 80, 300])), np.array(["a.1", "b", "c"])
    answers = random.choice(3, count, p=[0.6, 0.3, 0.1])
    columns = {
        "near": np.where(
            random.random(count) < 0.2, "", random.normal(answers).round(1).astype(str)
        ),
        "kind": np.array([*"pqrs"])[answers + random.integers(0, 2, count)],
        "exact": np.where(random.random(count) < 0.9, answers, 0),
        "stake": random.choice([0, 1, 2.5, 40], count),
        "w": random.choice([0, 1, 5], count, p=[0.1, 0.6, 0.3]),
        "group": random.integers(0, count // 2, count),
        "y": labels[answers],
    }
    keys = {
        "sources": {
            "near": {"cost": 1, "group": "g"},
            "kind": {"cost": 0, "group": "g"},
            "exact": 4,
        },
        "groups": {"g": 1},
        "loss": {"a.1": 50, "b": 30, "c": 30, "review": 6},
        "fallback": "review",
    }
    roles = {"stake": "stake", "weight": "w", "cluster": "group"}
    keys |= {role: column for role, column in roles.items() if random.random() < 0.4}
    if random.random() < 0.4:
        columns["was"] = labels[np.minimum(columns["exact"], 1)]
        columns["y"] = np.where(
            (columns["was"] == "b") & (columns["kind"] == "r"), "", columns["y"]
        )
        keys["today"] = "was"
    options = [("label_share", "review"), ("label_share", "a.1"), ("source_share", "exact")]
    options += [("source_share", "near"), ("miss_rate", "b"), ("miss_rate", "review")]
    constraints = {}
    for at in random.choice(6, random.integers(1, 4), replace=False):
        constraints.setdefault(options[at][0], {})[options[at][1]] = random.choice([0, 0.2, 0.6])
    most = int(random.integers(1, 4))
    domain = table(tmp_path, columns, **keys)
    fit, training = fitted(domain, constraints, "tree", limits={"max_fetches": most})
    plan = plan_from_dict(json.loads(json.dumps(plan_to_dict(fit.plan))), "plan")
    seen = replay(training, plan, training.scored_rows)
    assert max(path.count("|") for path in seen.paths.values) < most
    assert fit.solution.clash or not score_replays(training, [seen]).broken(0)
    # A single limit can always be kept, by buying nothing and giving one label.
    assert len(fit.solution.clash) != 1


def test_constraints_do_not_handicap_the_reference(tmp_path):
    random = np.random.default_rng(0)
    bad = random.random(500) < 0.4
    columns = {name: (bad + random.normal(0, 0.8, len(bad))).round(3) for name in "abc"}
    keys = {"sources": {"b": 1, "c": 1}, "known": ["a"], "loss": {"bad": 60, "good": 60}}
    domain = table(tmp_path, columns | {"y": np.where(bad, "bad", "good")}, **keys, folds=2)

    def reference(**overrides):
        rows = satisfice.plan(domain, overrides=overrides).to_dict()["metrics"]
        return next(row["mean_total_cost"] for row in rows if row["strategy"] == "fetch_all")

    assert reference(constraints={"source_share": {"b": 0.3, "c": 0.3}}) == reference()


@pytest.mark.parametrize("seed", range(5))
def test_a_limit_stops_as_many_cases_as_the_constraint_needs_where_all_cost_the_same(seed):
    """Each stop loses 1 and gains 1 of room, so at a plain price all would stop, or none."""
    random = np.random.default_rng(seed)
    risks, labels, needed = random.random((2, 500)), np.zeros((2, 500), int), random.integers(500)
    values = np.array([[[1.0, 0.0]] * 500, [[0.0, 1.0]] * 500])
    one = np.ones(1)
    limits = sweep(np.array([[NEVER]]), labels, risks, values, one, one, needed * one)
    assert np.count_nonzero(last_steps(limits, labels, risks) == 0) == needed
