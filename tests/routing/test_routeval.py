"""Against routeval 0.1.1 as a black box, in an environment of its own."""

import json
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def routeval(peer_python):
    command = peer_python("routeval==0.1.1").with_name("routeval")
    return lambda *arguments: subprocess.run([command, *arguments], check=True, capture_output=True)


def flat(figures, prefix=""):
    found = {}
    for key, value in figures.items():
        if isinstance(value, dict):
            found |= flat(value, f"{prefix}{key}.")
        elif "latency" not in key:
            found[prefix + key] = value
    return found


@pytest.mark.parametrize("recipe", [None, "cascade", "handoff", "cache"])
def test_a_scaffold_gives_the_same_aggregates_with_only_its_import_changed(routeval, cli, recipe):
    routeval("init", *(["--recipe", recipe, "demo"] if recipe else []))
    config = ["--config", "demo/routeval.json"] if recipe else []
    routeval("run", *config)
    [baseline] = Path().rglob("run-*.json")
    for file in Path().glob("*/*.py"):
        file.write_text(file.read_text().replace("from routeval", "from satisfice.routing"))
    run = json.loads(cli("route", "run", *config, "--baseline", baseline, "--json").stdout)
    theirs, ours = flat(json.loads(baseline.read_text())["aggregates"]), flat(run["aggregates"])
    if lucky := theirs.get("routing.grid.route_wrong_verdict_right"):
        wins = lucky + theirs["routing.grid.route_right_verdict_right"]
        theirs["routing.lucky_hit_rate"] = lucky / wins
    for key, value in theirs.items():
        assert ours[key] == pytest.approx(value), key
    assert {change["delta"] for change in run["baseline"]["deltas"].values()} == {0}


def test_an_edited_hash_and_a_run_with_nothing_right_exit_with_3(routeval, cli):
    routeval("init")
    routeval("run")
    [baseline] = Path().rglob("run-*.json")
    edited = json.loads(baseline.read_text())
    edited["manifest"]["golden_set"]["sha256"] = "0" * 64
    Path("edited.json").write_text(json.dumps(edited))
    Path("routeval_example/pipeline.py").write_text(
        "from satisfice.routing import Decision\npipeline = lambda _: Decision('?', 'cheap', 1)"
    )
    assert "sha256" in cli("route", "compare", baseline, "edited.json", expect=3).stdout
    assert "sha256" in cli("route", "run", "--baseline", "edited.json", expect=3).stderr
    assert "no item is correct" in " ".join(
        cli("route", "run", "--baseline", baseline, expect=3).stdout.split()
    )
