"""A plan in a file: as a strategy, in a service, and damaged."""

import json
import random
from pathlib import Path

import pytest
import yaml
from planning_tasks import TASKS, screen_then_confirm
from satisfice import Experiment, decide
from satisfice.cli import main
from satisfice.inputs.errors import InputError


def save(domain, name="saved.json", *options):
    assert main(["plan", "--domain", str(domain), "--output", name, *options]) == 0
    return name


def decisions(result, strategy):
    return [
        (run.terminal.action, [step.action for step in run.steps if step.kind == "fetch"])
        for run in result.runs
        if run.strategy == strategy
    ]


@pytest.mark.parametrize("name", ["weak signs", "stakes", "unavailable check", "free column"])
def test_a_saved_plan_decides_as_the_fitted_one(name):
    domain = TASKS[name]().write(".", 300)
    result = Experiment(domain, "test", ["planned", save(domain)]).run()
    assert decisions(result, "saved") == decisions(result, "planned")
    assert len({action for action, _ in decisions(result, "saved")}) > 1


def test_so_it_does_on_a_class_domain_and_in_workers():
    result = Experiment("returns", "test", ["planned", save("returns")], workers=2).run()
    assert decisions(result, "saved") == decisions(result, "planned")
    planned, saved = result.report().metrics
    assert saved["mean_model_cost"] == planned["mean_model_cost"] > 0


def test_a_seed_gives_the_same_plan_in_another_process(cli):
    domain = TASKS["weak signs"]().write(".", 200)
    cli("plan", "--domain", domain, "--seed", 7, "--output", "other.json")
    same, different = save(domain, "a.json", "--seed", "7"), save(domain, "b.json", "--seed", "8")
    assert Path(same).read_bytes() == Path("other.json").read_bytes()
    assert Path(same).read_bytes() != Path(different).read_bytes()


@pytest.fixture
def domain():
    path = screen_then_confirm().write(".", 600)
    save(path)
    return path


@pytest.mark.parametrize(
    ("screen", "label", "called"), [(0, "no", ["screen"]), (1, "yes", ["screen", "confirm"])]
)
def test_it_decides_live_without_the_training_data(domain, screen, label, called):
    for table in ("dev.csv", "test.csv"):
        Path(table).unlink()
    calls = []

    def connector(name, value):
        return lambda subject: calls.append(name) or {name: value}

    values = {"screen": screen, "confirm": 1, "noise": 0}
    connectors = {name: connector(name, value) for name, value in values.items()}
    run = decide(domain, "Which?", connectors, strategy="saved.json")
    assert (run.terminal.action, run.status, calls) == (label, "completed", called)


def test_where_a_check_fails_that_never_had_the_model_goes_on(domain):
    connectors = {"screen": lambda _: None, "confirm": lambda _: {"confirm": 1}}
    connectors["noise"] = lambda _: {"noise": 0}
    run = decide(domain, "Which?", connectors, strategy="saved.json")
    assert (run.terminal.action, run.status) == ("yes", "completed")


def caveats(domain, **options):
    return " ".join(Experiment(domain, strategies="saved.json", **options).run().report().caveats)


def test_running_it_on_the_rows_it_was_fitted_on_is_warned_of(domain):
    report = Experiment(domain, strategies="saved.json,fetch_all", limit=50).run().report()
    assert "was fitted on these cases" in report.to_text().partition("Cost of a case")[0]
    assert "fitted on these cases" not in caveats(domain, split="test")
    screen_then_confirm().write(".", 600, seed=1)
    assert "fitted on these cases" not in caveats(domain)


def test_so_it_is_when_the_rows_were_shuffled_and_added_to(repo):
    domain = Path("invoices.yaml")
    domain.write_text((repo / "examples/table/invoices.yaml").read_text())
    header, *rows = (repo / "examples/table/cases.csv").read_text().splitlines()

    def hold(rows):
        Path("cases.csv").write_text("\n".join([header, *random.Random(0).sample(rows, len(rows))]))

    hold(rows[:300])
    save(domain)
    for held, warned in [(rows[:600], True), (rows[:100], True), (rows[300:600], False)]:
        hold(held)
        assert ("fitted on these cases" in caveats(domain)) is warned


def test_other_prices_are_warned_of(domain):
    assert "other prices" not in caveats(domain, split="test")
    assert "other prices" in caveats(domain, split="test", overrides={"costs": {"screen": 50}})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda plan: plan.update(version=2), "version"),
        (lambda plan: plan.pop("format"), "not a saved plan"),
        (lambda plan: plan.update(domain="other"), "made for the domain"),
        (lambda plan: plan.update(model=plan["model"][:200]), "damaged"),
        (lambda plan: plan["features"].pop(), "do not match"),
        (lambda plan: plan["steps"].pop(), "ends without a decision"),
        (lambda plan: plan["steps"][1].update(no=0), "no step leads"),
        (lambda plan: plan["steps"][-1].update(label="maybe"), "unknown label"),
        (lambda plan: plan["steps"][0].update(source="noise"), "has not been checked"),
    ],
)
def test_a_damaged_plan_is_refused_before_anything_runs(domain, change, message):
    plan = json.loads(Path("saved.json").read_text())
    change(plan)
    Path("saved.json").write_text(json.dumps(plan))
    with pytest.raises(InputError, match=f"saved.json.*{message}"):
        Experiment(domain, strategies="saved.json")


def test_a_missing_plan_is_named():
    with pytest.raises(InputError, match=r"absent\.json"):
        Experiment("returns", strategies="absent.json")


def test_a_column_that_has_moved_is_not_taken_for_a_missing_value(domain):
    spec = yaml.safe_load(domain.read_text())
    spec["sources"]["screen"]["columns"] = ["noise"]
    del spec["sources"]["noise"]
    domain.write_text(yaml.safe_dump(spec))
    with pytest.raises(InputError, match='column "screen", which is no longer under the source'):
        Experiment(domain, strategies="saved.json")
