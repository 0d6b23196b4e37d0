"""`satisfice.plan`: the command's work, from Python."""

import json
from pathlib import Path

import pytest
import satisfice
from planning_tasks import screen_then_confirm
from satisfice import Experiment, InputError, decide, run_case
from satisfice.cli import main


@pytest.fixture(scope="module")
def domain(tmp_path_factory):
    return screen_then_confirm().write(tmp_path_factory.mktemp("task"), 500)


@pytest.fixture(scope="module")
def result(domain):
    return satisfice.plan(domain, seed=3)


def decisions(runs, strategy):
    return [
        (run.terminal.action, [step.action for step in run.steps if step.kind == "fetch"])
        for run in runs
        if run.strategy == strategy
    ]


def test_it_gives_what_the_command_does(domain, result, capsys):
    arguments = ["--seed", "3", "--json", "--output", "a.json", "--html", "a.html"]
    assert main(["plan", "--domain", str(domain), *arguments]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed == json.loads(json.dumps(result.to_dict()))
    assert printed["headline"] == result.headline
    result.save(Path("b.json"))
    result.save("b.html")
    assert Path("a.json").read_bytes() == Path("b.json").read_bytes()
    assert Path("a.html").read_text("utf-8") == Path("b.html").read_text("utf-8")


def test_the_function_is_not_hidden_by_a_module(result):
    assert callable(satisfice.plan) and isinstance(result, satisfice.PlanResult)


def test_it_shows_itself(result):
    assert "<article" in result._repr_html_() and "<html" not in result._repr_html_()
    assert "check screen" in str(result) and result.headline in repr(result)


@pytest.mark.parametrize("workers", [1, 2])
def test_it_is_a_strategy_that_decides_as_its_file(domain, result, workers):
    result.save("saved.json")
    runs = Experiment(domain, "test", [result, "saved.json"], workers=workers).run().runs
    assert decisions(runs, "plan") == decisions(runs, "saved")
    assert len({label for label, _ in decisions(runs, "plan")}) == 2


def test_it_decides_one_case(domain, result):
    connectors = {"screen": lambda _: {"screen": 1}, "confirm": lambda _: {"confirm": 1}}
    live = decide(domain, "Decide.", connectors, strategy=result, save=False)
    assert decisions([live], "plan") == [("yes", ["screen", "confirm"])]
    case = Experiment(domain, "test").load_cases()[0]
    assert run_case(case, result, domain=domain).status == "completed"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"output": "plan.txt"}, "end its name in .json"),
        ({"provider": "openai"}, "learned"),
        ({"overrides": {"loss.noo": 3}}, "no"),
        ({"seed": "x"}, "seed"),
    ],
)
def test_a_wrong_option_is_refused_before_the_search(domain, options, said):
    with pytest.raises(InputError, match=said):
        satisfice.plan(domain, progress=pytest.fail, **options)
