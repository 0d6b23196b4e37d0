import hashlib
import json
from pathlib import Path

import pytest
from satisfice.cli.route import compare as compare_command
from satisfice.cli.route import summary
from satisfice.inputs.errors import InputError
from satisfice.routing import Decision
from satisfice.routing.artifact import write_run
from satisfice.routing.baseline import compare
from satisfice.routing.metrics import aggregate
from typer import Exit

pytestmark = pytest.mark.filterwarnings("ignore:Route ")

GOOD = [("cheap", True, "cheap")] * 80 + [("strong", True, "strong")] * 20


def changed(start, count, row):
    return [*GOOD[:start], *[row] * count, *GOOD[start + count :]]


@pytest.mark.parametrize(
    ("rows", "scale", "regressions"),
    [
        (GOOD, 1.25, []),
        (GOOD, 1.26, ["cost_per_correct_usd"]),
        (changed(0, 2, ("cheap", False, "cheap")), 1, []),
        (changed(0, 3, ("cheap", False, "cheap")), 1, ["accuracy_attempted"]),
        (changed(80, 1, ("cheap", True, "strong")), 1, []),
        (changed(80, 2, ("cheap", True, "strong")), 1, ["escalation_recall"]),
        (changed(0, 5, ("strong", True, "cheap")), 1, []),
        (
            changed(0, 6, ("strong", True, "cheap")),
            1,
            ["correct_answer_wrong_route_rate", "routing_accuracy"],
        ),
    ],
)
def test_each_tolerance_at_its_edge(play, rows, scale, regressions):
    block = play(rows, scale, baseline=play(GOOD))["baseline"]
    assert (block["regressions"], block["exit_code"]) == (regressions, int(bool(regressions)))


def test_any_cost_is_a_regression_from_zero(play):
    free = play(GOOD, 0)
    assert compare(free, free)["exit_code"] == 0
    assert compare(play(GOOD, 1e-6), free)["regressions"] == ["cost_per_correct_usd"]


def test_an_unknown_cost_never_passes_unless_its_gate_is_off(play):
    run, baseline = play(changed(0, 1, ("crash", False, "cheap"))), play(GOOD)
    block = compare(run, baseline)
    assert (block["exit_code"], block["regressions"]) == (3, ["errors"])
    assert "the cost of 1 item is unknown" in block["issues"][0]
    assert compare(run, baseline, {"cost_per_correct_usd": None})["exit_code"] == 1
    assert compare(run, baseline, {"cost_per_correct_usd": None, "errors": 1})["exit_code"] == 0


def test_a_run_with_nothing_right_has_no_cost_per_correct_answer_to_compare(play):
    run, baseline = play([(route, False, label) for route, _, label in GOOD]), play(GOOD)
    block = compare(run, baseline)
    assert (block["exit_code"], block["regressions"]) == (3, ["accuracy_attempted"])
    assert "no item is correct" in block["issues"][0]
    assert compare(run, baseline, {"cost_per_correct_usd": None})["exit_code"] == 1


def saved_baseline(route, name, *, by_routeval, sha256=None):
    """routeval's differs in its id, and in that it hashes the golden file's bytes."""
    run = route("run", "--json").json
    golden = run["manifest"]["golden_set"]
    if by_routeval:
        run["manifest"]["run_id"] = "6efe379dc2d1477584f72e565d62acfa"  # pragma: allowlist secret
        golden["sha256"] = hashlib.sha256(Path("golden.jsonl").read_bytes()).hexdigest()
    golden["sha256"] = sha256 or golden["sha256"]
    write_run(run, name)


@pytest.mark.parametrize("by_routeval", [False, True])
def test_an_edited_golden_hash_cannot_be_gated_on(route, project, by_routeval):
    project()
    saved_baseline(route, "edited.json", by_routeval=by_routeval, sha256="0" * 64)
    saved_baseline(route, "whole.json", by_routeval=by_routeval)
    assert "sha256" in route("run", "--baseline", "edited.json", expect=3).text
    assert len(project.calls()) == 20
    for other in ("latest", "whole.json"):
        assert "sha256" in route("compare", other, "edited.json", expect=3).text
        assert "sha256" in route("compare", "edited.json", other, expect=3).text
        route("compare", other, "whole.json")


@pytest.mark.parametrize("by_routeval", [False, True])
def test_a_golden_file_saved_again_keeps_its_baseline(route, project, by_routeval):
    project()
    saved_baseline(route, "baseline.json", by_routeval=by_routeval)
    golden = Path("golden.jsonl")
    text = golden.read_bytes().replace(b"\r", b"")
    for saved in (text.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + text, text[:-1], text + b"\n"):
        golden.write_bytes(saved)
        route("run", "--baseline", "baseline.json")
    golden.write_text('{"input": 1, "expected": 2}')
    route("compare", "latest", "baseline.json")


def test_changes_are_paired_whatever_the_order_and_name_what_flipped(play, scripted, harness):
    baseline = play(changed(50, 1, ("cheap", False, "cheap")))
    pipeline, golden = scripted(changed(0, 20, ("cheap", False, "cheap")))
    deltas = harness(pipeline).run(golden[::-1], baseline)["baseline"]["deltas"]
    accuracy = deltas["accuracy_attempted"]
    assert accuracy["flipped"] == {"worse": [f"q{n}" for n in range(19, -1, -1)], "better": ["q50"]}
    assert accuracy["delta"] == pytest.approx(-0.19)
    assert -0.3 < accuracy["ci95"][0] < -0.25 < -0.13 < accuracy["ci95"][1] < -0.08
    assert all(d["ci95"][0] <= d["delta"] <= d["ci95"][1] for d in deltas.values())


def never(_):
    raise KeyboardInterrupt("the pipeline was called")


@pytest.mark.parametrize(
    ("options", "edit", "cause"),
    [
        ({"scorer": "exact"}, {}, "the scorer is exact"),
        ({"scorer_version": "2"}, {}, "the scorer is normalized 2"),
        ({"auto_routes": []}, {}, "auto_routes are none, and were cheap"),
        ({"cost_basis": "api"}, {}, "the cost basis"),
        ({}, {"expected": "no"}, 'changed, first at item "q7"'),
        ({}, {"input": "other"}, 'changed, first at item "q7"'),
        ({}, {"expected_route": "strong"}, 'changed, first at item "q7"'),
    ],
)
def test_an_incompatible_baseline_is_refused_before_any_spend(
    play, scripted, harness, options, edit, cause
):
    _, golden = scripted(GOOD)
    golden[7] |= edit
    with pytest.raises(InputError, match=cause):
        harness(never, **options).run(golden, play(GOOD))


def test_a_scorer_of_your_own_is_known_by_its_code_and_settings(harness):
    def within(margin):
        return lambda expected, answer: abs(expected - answer) <= margin

    def run(scorer, baseline=None):
        pipeline = harness(lambda n: Decision(n, "cheap", 1), scorer=scorer)
        return pipeline.run([{"input": 1, "expected": 1}], baseline)

    baseline = run(within(1))
    assert run(within(1), baseline)["baseline"]["exit_code"] == 0
    for other in (within(2), lambda expected, answer: True):
        with pytest.raises(InputError, match="the scorer is"):
            run(other, baseline)


def test_a_mistyped_baseline_is_never_passed_over(harness):
    with pytest.raises(InputError, match="no such file"):
        harness(never).run([{"input": 1, "expected": 1}], "baselines/mian")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda run: run.update(schema_version="2"), "schema_version"),
        (lambda run: run.pop("manifest"), "not a run file"),
        (lambda run: run.pop("items"), "lacks its manifest, items"),
        (lambda run: run["items"][2].pop("correct"), "item 3 has no valid correct"),
        (lambda run: run["items"][2].update(cost_usd=-1), "malformed"),
        (lambda run: run["aggregates"].update(accuracy_attempted=0.1), "does not match its items"),
        (lambda run: run["aggregates"].update(accuracy_attempted=float("nan")), "does not match"),
        (lambda run: run["manifest"].update(status="incomplete"), "it stopped after"),
    ],
)
def test_a_damaged_baseline_is_refused(route, project, edit, cause):
    project()
    baseline = route("run", "--json").json
    edit(baseline)
    Path("bad.json").write_text(json.dumps(baseline))
    assert cause in route("run", "--baseline", "bad.json", expect=2).text
    assert len(project.calls()) == 10


def paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths(value[key], (*path, key))


def test_no_damage_to_a_run_file_crashes_a_command(play):
    whole = play([("cheap", True, "cheap"), ("strong", False, "strong")])
    write_run(whole, "good.json")
    places = [
        path for path in paths(whole) if path and not any("ci95" in str(k) for k in path[:-1])
    ]
    for number, (*parents, last) in enumerate(places):
        run = part = json.loads(json.dumps(whole))
        for key in parents:
            part = part[key]
        part[last] = [None, "text", [[]], {"a": []}][number % 4]
        Path("bad.json").write_text(json.dumps(run))
        for command in (
            lambda: compare_command("bad.json", "good.json"),
            lambda: compare_command("good.json", "bad.json"),
            lambda: summary("bad.json", html="page.html"),
        ):
            try:
                command()
            except InputError as error:
                assert "bad.json" in str(error)
            except Exit as done:
                assert done.exit_code in (0, 3)


def test_a_flip_that_the_scorer_made_is_told_from_the_pipeline_s(harness, route):
    golden = [{"id": f"q{n}", "input": n, "expected": 2} for n in range(4)]
    answers = ["It is 1/2", "2", "2", "3"]
    pipeline = harness(lambda n: Decision(answers[n], "cheap", 0.01), scorer="contains")
    before = pipeline.run(golden)
    assert "scored_differently" not in compare(before, before)["deltas"]["accuracy_attempted"]
    # As the first release scored it, which found a number inside a fraction.
    before["items"][0]["correct"] = True
    before["aggregates"] = aggregate(before["items"], before["manifest"]["route_policy"])
    answers[1] = "5"
    write_run(before, "before.json")
    write_run(now := pipeline.run(golden), "now.json")
    change = compare(now, before)["deltas"]["accuracy_attempted"]
    assert (change["flipped"]["worse"], change["scored_differently"]) == (["q0", "q1"], ["q0"])
    said = route("compare", "now.json", "before.json", expect=1).text
    assert "1 item gave the baseline's answer and got another verdict: q0." in said
