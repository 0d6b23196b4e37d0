import json
from pathlib import Path

import jsonschema
import pytest
from satisfice.routing.artifact import load_run

ONE_FAILS = "return Decision(n, 'cheap', 0.01, error='down' if n == 3 else None)"
NO_COST = "return Decision(n, 'cheap')"


def test_init_then_run_prints_a_full_report(cli):
    cli("route", "init")
    text = cli("route", "run").stdout
    assert text.startswith("17 of 20 items right (85.0%)")
    for words in ("Cost per correct", "Deflection quality", "Lucky hits", "Escalation recall"):
        assert words in text
    assert max(map(len, text.splitlines())) <= 100


def test_init_replaces_nothing_unasked(route):
    route("init", "mine")
    Path("mine/pipeline.py").write_text("# my work")
    assert "exists" in route("init", "mine", expect=2).text
    assert Path("mine/pipeline.py").read_text() == "# my work"


def test_paths_in_a_config_are_relative_to_it_and_flags_win(route):
    route("init", "a/b")
    run = route("run", "--config", "a/b/satisfice-route.json", "--auto-route", "x", "--json").json
    assert run["manifest"]["route_policy"] == {
        "auto_routes": ["x"],
        "escalation_routes": ["strong"],
    }


@pytest.mark.parametrize(
    ("body", "flags", "code", "words"),
    [
        (ONE_FAILS, "", 1, "1 item failed, and --allow-errors is not set"),
        (ONE_FAILS, "--allow-errors --min-accuracy 0.9", 0, "9 of 10"),
        (ONE_FAILS, "--allow-errors --min-accuracy 0.91", 1, "accuracy_attempted is 0.9"),
        (ONE_FAILS, "--allow-errors --max-cost-per-correct-usd 0.012", 0, "$0.0111"),
        (ONE_FAILS, "--allow-errors --max-cost-per-correct-usd 0.011", 1, "cost_per_correct_usd"),
        (ONE_FAILS, "--allow-errors --scorer pipeline.py:os.path.join", 3, "the scorer failed"),
        (NO_COST, "", 0, "at an unknown cost"),
        (NO_COST, "--max-cost-per-correct-usd 100", 3, "which is unknown"),
        ("return Decision(-1, 'cheap', 0)", "--max-cost-per-correct-usd 100", 3, "is unknown"),
        ("sys.exit(0)", "", 1, "10 items failed with: SystemExit"),
        ("sys.exit(0)", "--allow-errors --min-accuracy 0.5", 1, "accuracy_attempted is 0"),
    ],
)
def test_exit_codes(route, project, body, flags, code, words):
    project(body)
    assert words in route("run", *flags.split(), expect=code).text


def test_the_recall_gate(route):
    route("init")
    route("run", "--min-escalation-recall", 0.7)
    route("run", "--min-escalation-recall", 0.72, expect=1)


def test_a_gate_that_could_never_be_measured_spends_nothing(route, project):
    project(NO_COST, escalation_routes=["strong"])
    assert "expected_route" in route("run", "--min-escalation-recall", 0, expect=3).text
    assert project.calls() == []
    route("run")
    assert "cannot be gated on" in route("run", "--baseline", "latest", expect=3).text
    assert len(project.calls()) == 10


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"auto_route": ["a"]}, 'Did you mean "auto_routes"'),
        ({"auto_routes": "cheap"}, "must be a list of names"),
        ({"auto_routes": [1]}, "a list of route names"),
        ({"allow_errors": "false"}, "must be true or false"),
        ({"min_accuracy": False}, "must be a number"),
        ({"min_accuracy": 90}, "a share from 0 to 1"),
        ({"min_accuracy": float("nan")}, "min_accuracy"),
        ({"budget": -1}, "budget"),
        ({"counterfactual": -1}, "counterfactual"),
        ({"tolerances": {"accuracy_attempt": 0.1}}, 'Did you mean "accuracy_attempted"'),
        ({"tolerances": {"errors": -1}}, "errors"),
        ({"tolerances": {"accuracy_attempted": 2}}, "a share from 0 to 1"),
        ({"pipeline": "pipeline.py:pipelin"}, 'Did you mean "pipeline"'),
        ({"pipeline": "pipeline.py"}, "file.py:NAME"),
        ({"pricing": "negative.json"}, "model m: in_per_1m"),
        ({"pricing": "misspelt.json"}, "out_per_1m"),
        ({"baseline": "golden.jsonl"}, "not valid JSON"),
        ({"baseline": "latest"}, "holds no run"),
        ({"baseline": ""}, "baseline"),
        ({"resume": "latest"}, "holds no results"),
        ({"runs_dir": "golden.jsonl/runs"}, "cannot be written"),
        ({"html": "golden.jsonl/page.html"}, "cannot be written"),
    ],
)
def test_bad_settings_are_refused_before_the_first_call(route, project, config, cause):
    project(**config)
    Path("negative.json").write_text('{"m": {"in_per_1m": -1, "out_per_1m": 1}}')
    Path("misspelt.json").write_text('{"m": {"in_per_1m": 1, "out_per_m": 1}}')
    assert cause in route("run", expect=2).text
    assert project.calls() == []


def test_a_pipeline_that_exits_as_it_loads_does_not_pass(route, project):
    project()
    Path("pipeline.py").write_text("import sys\nsys.exit(0)\n")
    assert "pipeline.py, line 2: cannot be loaded" in route("run", expect=2).text


def test_json_prints_the_run_file_and_nothing_else(route, project):
    project("print('chatter')\nreturn Decision({'é': n}, 'cheap', 0.01)", items=450)
    run = route("run", "--json").json
    assert run == load_run(Path("runs", run["manifest"]["run_id"], "run.json"))
    assert run == load_run(run["manifest"]["artifact_path"])


def test_no_artifact_writes_nothing(route, project):
    project()
    route("run", "--no-artifact")
    assert not Path("runs").exists()


def test_compare(route, project):
    project()
    first = route("run", "--json").json["manifest"]["run_id"]
    project("return Decision(n if n else -1, 'cheap', 0.01)")
    route("run")
    text = route("compare", "latest", first, expect=1).text
    assert "Regression against the baseline in accuracy_attempted" in text
    assert "1 worse: q0" in text
    route("compare", first, "latest")
    Path("loose.json").write_text('{"accuracy_attempted": 0.1}')
    route("compare", "latest", first, "--tolerances", "loose.json")
    route("run", "--baseline", first, "--tolerances", "loose.json")
    route("run", "--scorer", "exact")
    assert "the scorer is exact" in route("compare", "latest", first, expect=3).text


def test_a_summary_holds_nothing_of_the_items(route, project):
    project(
        """
        if force_route or n == 3:
            raise ValueError("secret")
        return Decision("secret", "cheap", 0.01, stages={"lookup": {"text": "secret"}})
        """,
        auto_routes=["cheap"],
        escalation_routes=["strong"],
    )
    route("run", "--note", "secret", "--counterfactual", 5, "--echo-inputs", expect=1)
    route("summary", "latest", "--output", "shared.json", "--html", "shared.html")
    for text in (Path("shared.json").read_text(), Path("shared.html").read_text("utf-8")):
        assert not [word for word in ("secret", '"q3"', "golden.jsonl") if word in text]
    assert load_run("shared.json")["aggregates"]["errors"] == 1
    assert "it is a summary" in route("run", "--baseline", "shared.json", expect=2).text


def test_every_kind_of_run_fits_the_published_schema(route, project):
    schema = json.loads(route("schema").out)
    jsonschema.Draft202012Validator.check_schema(schema)
    route("init", "toy")
    toy = ["run", "--config", "toy/satisfice-route.json", "--json"]
    runs = [
        route(*toy).json,
        route(*toy, "--baseline", "latest", "--counterfactual", 20, "--echo-inputs").json,
        route(*toy, "--budget", 0, expect=3).json,
        route(*toy, "--budget", 0.09, "--counterfactual", 20).json,
    ]
    project("return [Decision(n, stages={'a': {'correct': True}}), None][n % 3]")
    runs.append(route("run", "--json", "--counterfactual", 3, expect=1).json)
    for run in runs:
        jsonschema.validate(run, schema)
    runs[0]["aggregates"]["accuracy_attempted"] = "85%"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(runs[0], schema)
