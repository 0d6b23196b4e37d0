"""`planned` against the best policy that there is."""

import pytest
from planning_tasks import TASKS, pure_noise, screen_then_confirm, shared_fee, weak_signs
from satisfice import Experiment


@pytest.mark.parametrize("name", TASKS)
def test_it_comes_within_five_percent_of_the_best_policy(name):
    task = TASKS[name]()
    cost = task.true_costs(task.write(".", 3000))["planned"]
    assert task.optimum() - 1e-9 <= cost <= 1.05 * task.optimum()


@pytest.mark.parametrize("name", ["xor", "parity of four", "pointer", "shared fee"])
def test_choosing_one_step_at_a_time_fails_on_these(name):
    task = TASKS[name]()
    assert task.true_costs(task.write(".", 3000), ["selective"])["selective"] > 1.1 * task.optimum()


def test_the_optimum_is_the_one_worked_out_by_hand():
    assert TASKS["xor"]().optimum() == pytest.approx(4 + 4 + 0.03 * 100)
    assert TASKS["pointer"]().optimum() == pytest.approx(1 + 15 + 0.03 * 100)


@pytest.mark.parametrize(("rows", "seed"), [(60, 0), (300, 1), (300, 2), (1500, 3)])
def test_on_pure_noise_nothing_is_bought(rows, seed):
    domain = pure_noise().write(".", rows, seed)
    report = Experiment(domain, "test", "planned,best_subset", save=False).run().report()
    assert [row["mean_retrievals"] for row in report.metrics] == [0, 0]


def test_best_subset_takes_a_whole_group_for_its_one_fee():
    run = Experiment(shared_fee().write(".", 3000), "test").run_case(0, "best_subset")
    assert run.costs.retrieval == 26 + 3 * 0.5


def test_adapting_beats_the_best_fixed_set_where_it_should():
    task = screen_then_confirm()
    costs = task.true_costs(task.write(".", 2000), ["planned", "best_subset"])
    assert costs["planned"] < 0.6 * costs["best_subset"]


def bought(domain, overrides):
    result = Experiment(domain, "test", "planned,best_subset", overrides=overrides).run()
    assert not result.report().failures
    return [[step.action for step in run.steps if step.kind == "fetch"] for run in result.runs]


def test_a_source_that_is_switched_off_is_not_bought():
    paths = bought(
        screen_then_confirm().write(".", 600), {"sources": {"screen": {"available": False}}}
    )
    assert {source for path in paths for source in path} == {"confirm"}


@pytest.mark.parametrize("limits", [{"max_fetches": 3}, {"spend_cap_usd": 7}])
def test_limits_are_kept(limits):
    assert max(map(len, bought(weak_signs().write(".", 400), {"limits": limits}))) == 3


def test_with_another_provider_the_plan_only_picks_the_checks():
    class Contrary:
        def classify(self, obs):
            return {"action": "yes"}

    domain = screen_then_confirm().write(".", 600)
    result = Experiment(domain, "test", "planned", adapter_factory=Contrary).run()
    assert {run.terminal.action for run in result.runs} == {"yes"}
    assert result.report().metrics[0]["mean_retrievals"] > 1
    assert not any("own labels" in caveat for caveat in result.report().caveats)


def test_on_a_class_domain_it_is_right_for_less_than_checking_everything():
    planned, everything = Experiment("returns", "test", "planned,fetch_all").run().report().metrics
    assert planned["accuracy"] == everything["accuracy"] == 1
    assert planned["mean_retrieval_cost"] < 0.8 * everything["mean_retrieval_cost"]
