"""`satisfice.plan`: the command's work, from Python."""

import json
import random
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
        ({"kind": "tre"}, 'Did you mean "tree"'),
    ],
)
def test_a_wrong_option_is_refused_before_the_search(domain, options, said):
    with pytest.raises(InputError, match=said):
        satisfice.plan(domain, progress=pytest.fail, **options)


def test_a_tree_says_what_it_costs_against_any_kind():
    draw, lines = random.Random(1), ["a,b,y"]
    for _ in range(200):
        a, b = draw.gauss(0, 1), draw.gauss(0, 3)
        lines.append(f"{a:.2f},{b:.2f},{'yes' if a + b / 3 > 0 else 'no'}")
    Path("t.csv").write_text("\n".join(lines))
    domain = Path("t.yaml")
    domain.write_text("{data: t.csv, label: y, sources: {a: 1, b: 1}, loss: {yes: 90, no: 90}}")
    tree, best = (satisfice.plan(domain, kind=kind).to_dict() for kind in ("tree", "any"))
    assert (tree["kind"], best["kind"], best["best_of_any_kind"]) == ("tree", "any", None)
    assert all(step["step"] in ("check", "ask") or step["label"] for step in tree["steps"])
    own, least = (found["metrics"][0]["mean_total_cost"] for found in (tree, best))
    against = tree["best_of_any_kind"]
    assert against["mean_total_cost"] == pytest.approx(least) != own
    assert against["tree_costs_more"] == pytest.approx(own - least)
    assert f"As a tree, it costs {abs(against['tree_costs_more']):.2f} a case" in tree["headline"]


@pytest.mark.parametrize("dear", ["high", "low"])
@pytest.mark.parametrize("values", [("1", "2"), ("a", "b")])
def test_in_a_tree_a_value_that_was_never_missing_takes_the_safer_branch(dear, values):
    rows = [f"{values[0]},low", f"{values[1]},high"] * 60
    Path("t.csv").write_text("\n".join(["x,y", *rows]))
    loss = {"high": 10, "low": 10} | {dear: 100}
    spec = {"data": "t.csv", "label": "y", "sources": {"x": 1}, "loss": loss}
    Path("t.yaml").write_text(json.dumps(spec))
    tree = satisfice.plan("t.yaml", kind="tree")
    run = decide("t.yaml", "Decide.", {"x": lambda _: None}, strategy=tree, save=False)
    assert (run.terminal.action != dear, run.terminal.reason_code) == (True, "flowchart")
    asked = tree.to_dict()["steps"][1]
    assert asked["text"].endswith("or missing") == asked["if_missing"]
