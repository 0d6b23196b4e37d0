import asyncio
import contextvars
import enum
import json
import sqlite3
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from satisfice.inputs.errors import InputError
from satisfice.routing import Decision, Harness
from satisfice.routing.artifact import load_run

GOLDEN = [{"input": n, "expected": n} for n in range(3)]


def echo(n):
    return Decision(n, cost_usd=0.5)


def items(pipeline, golden=GOLDEN, **options):
    return Harness(pipeline, runs_dir=None, **options).run(golden)["items"]


def one(decision, **options):
    return items(lambda _: decision, GOLDEN[:1], **options)[0]


def test_a_bare_answer_takes_the_default_route_at_an_unknown_cost():
    item = one(Decision(0))
    assert (item["correct"], item["route"], item["cost_usd"]) == (True, "default", None)


def test_the_pipeline_gets_a_copy_of_the_input_and_nothing_else():
    seen = []

    def pipeline(*arguments, **keywords):
        seen.append((json.dumps(arguments), keywords))
        arguments[0]["q"].clear()
        return Decision(1)

    golden = [{"input": {"q": [1]}, "expected": 1, "expected_route": "default", "hint": 1}] * 2
    found = items(pipeline, golden, echo_inputs=True)
    assert seen == [('[{"q": [1]}]', {})] * 2
    assert [item["input_echo"] for item in found] == [{"q": [1]}] * 2


def test_an_answer_is_kept_as_it_was_returned():
    answer = []

    def pipeline(n):
        answer.append(n)
        return Decision(answer)

    def scorer(expected, given):
        given.clear()
        return True

    assert [item["answer"] for item in items(pipeline, scorer=scorer)] == [[0], [0, 1], [0, 1, 2]]


@pytest.mark.parametrize("concurrency", [1, 3])
@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    "error", [ValueError("no"), SystemExit(0), asyncio.CancelledError(), RecursionError()]
)
def test_whatever_is_raised_fails_that_item_alone(error, is_async, concurrency):
    def pipeline(n):
        if n == 1:
            raise error
        return echo(n)

    async def later(n):
        await asyncio.sleep(0)
        return pipeline(n)

    found = items(later if is_async else pipeline, concurrency=concurrency)
    assert [item["correct"] for item in found] == [True, False, True]
    assert type(error).__name__ in found[1]["error"]
    assert (found[1]["error_stage"], found[1]["cost_usd"]) == ("pipeline", None)


@pytest.mark.parametrize(
    ("returned", "cause", "cost"),
    [
        ("0", "returned str", None),
        (None, "returned NoneType", None),
        ({"answer": 0}, "returned dict", None),
        (Decision(0, cost_usd=-1), "cost_usd is -1", None),
        (Decision(0, cost_usd=float("nan")), "cost_usd is", None),
        (Decision(0, cost_usd="0.1"), "cost_usd is", None),
        (Decision(0, cost_usd=True), "cost_usd is", None),
        (Decision(0, cost_usd=10**400), "cost_usd is", None),
        (Decision({0}, cost_usd=2), "answer is not a JSON value", 2),
        (Decision(float("inf"), cost_usd=2), "answer is not a JSON value", 2),
        (Decision(json.loads("[" * 99 + "]" * 99), cost_usd=2), "nested deeper", 2),
        (Decision(0, route=None, cost_usd=2), "route is None", 2),
        (Decision(0, route=3, cost_usd=2), "route is 3", 2),
        (Decision(0, cost_usd=2, tokens_in=1.5), "whole number", 2),
        (Decision(0, cost_usd=2, stages={"a": True}), "stages must map", 2),
        (Decision(0, cost_usd=2, score="high"), "score is", 2),
        (Decision(0, cost_usd=2, score=10**400), "score is", 2),
        (Decision(0, cost_usd=2, error=""), "error is", 2),
    ],
)
def test_a_bad_decision_fails_and_keeps_a_good_cost(returned, cause, cost):
    item = one(returned)
    assert (item["correct"], item["error_stage"], item["cost_usd"]) == (False, "validation", cost)
    assert cause in item["error"]


def test_an_error_keeps_its_route_and_cost_and_is_never_correct():
    item = one(Decision(0, "strong", 0.25, error="cut off"))
    assert (item["correct"], item["route"], item["cost_usd"]) == (False, "strong", 0.25)


def test_numpy_decimal_and_enum_values_are_taken():
    class Route(enum.StrEnum):
        CHEAP = "cheap"

    item = one(Decision(np.int64(0), Route.CHEAP, Decimal("0.5"), score=np.float32(0.25)))
    wanted = {"correct": True, "answer": 0, "route": "cheap", "cost_usd": 0.5, "score": 0.25}
    assert wanted.items() <= item.items()


@pytest.mark.parametrize(
    ("fields", "cost"),
    [
        ({"model": "mine", "tokens_in": 22_118, "tokens_out": 1_970}, 0.041818),
        ({"model": "mine-2026-01-31", "tokens_in": 22_118, "tokens_out": 1_970}, 0.041818),
        ({"model": "gpt-4o-mini", "tokens_in": 10**6, "tokens_out": 10**6}, 0.75),
        ({"model": "mine", "tokens_in": 9, "tokens_out": 9, "cost_usd": 0}, 0),
        ({"model": "mine", "tokens_in": 22_118, "tokens_out": 1_970, "error": "refused"}, 0.041818),
        ({"model": "embedder", "tokens_in": 10**6}, 0.5),
        ({"model": "local"}, 0),
        ({"model": "mine"}, None),
        ({"model": "mine", "tokens_in": 1000}, None),
        ({"model": "unheard-of", "tokens_in": 9, "tokens_out": 9}, None),
        ({"tokens_in": 9, "tokens_out": 9}, None),
    ],
)
def test_pricing(fields, cost):
    rates = {"mine": (1, 10), "embedder": (0.5, 0)}
    content = {name: {"in_per_1m": a, "out_per_1m": b} for name, (a, b) in rates.items()}
    Path("prices.json").write_text(json.dumps(content))
    found = one(Decision(0, **fields), pricing_path="prices.json")["cost_usd"]
    assert found == (None if cost is None else pytest.approx(cost))


@pytest.mark.parametrize("scorer", [lambda e, a: 1 / 0, lambda e, a: 0.9, lambda e, a: sys.exit()])
def test_a_broken_scorer_fails_the_measurement_and_keeps_the_answer(scorer):
    run = Harness(echo, scorer=scorer, runs_dir=None).run(GOLDEN)
    assert run["manifest"]["status"] == "measurement_failed"
    assert [(i["answer"], i["correct"]) for i in run["items"]] == [(n, False) for n in range(3)]
    assert run["aggregates"]["economics"]["total_cost_usd"] == 1.5


def test_a_scorer_may_be_async():
    async def judge(expected, answer):
        return np.bool_(answer == 1)

    assert [item["correct"] for item in items(echo, scorer=judge)] == [False, True, False]


def test_arun_uses_the_callers_loop_and_run_works_inside_one():
    loops = []

    async def pipeline(n):
        loops.append(asyncio.get_running_loop())
        return echo(n)

    async def main():
        harness = Harness(pipeline, runs_dir=None, concurrency=2)
        first = await harness.arun(GOLDEN)
        assert loops == [asyncio.get_running_loop()] * 3
        return first, Harness(pipeline, runs_dir=None).run(GOLDEN)

    assert [run["aggregates"]["accuracy_attempted"] for run in asyncio.run(main())] == [1, 1]


def test_an_async_lock_serves_one_run_after_another():
    lock = asyncio.Lock()

    async def pipeline(n):
        async with lock:
            await asyncio.sleep(0.01)
        return echo(n)

    for _ in range(2):
        assert [item["error"] for item in items(pipeline, concurrency=3)] == [None] * 3


def test_by_default_a_pipeline_may_use_what_is_tied_to_its_thread():
    database = sqlite3.connect(":memory:")
    found = items(lambda n: Decision(database.execute("SELECT ?", (n,)).fetchone()[0]))
    database.close()
    assert all(item["correct"] for item in found)


def test_context_variables_reach_other_threads():
    tenant = contextvars.ContextVar("tenant")
    tenant.set("acme")
    assert {i["answer"] for i in items(lambda n: Decision(tenant.get()), concurrency=2)} == {"acme"}


def test_half_an_emoji_is_saved_and_shown(cli, project):
    project(r"return Decision('a\ud83d', 'r\ud83d', 0, error='b\ud83d' if n else None)", items=2)
    assert r"b\ud83d" in cli("route", "run", "--allow-errors", "--html", "page.html").stdout
    again = cli("route", "run", "--resume", "latest", "--json")
    for run in (load_run(next(Path("runs").glob("b_*"))), json.loads(again.stdout)):
        assert run["items"][0]["answer"] == "a\ud83d"


def test_neither_inputs_nor_keys_reach_the_disk(monkeypatch):
    key = "sk-" + "a1B2" * 10
    monkeypatch.setenv("OPENAI_API_KEY", key)

    def pipeline(text):
        raise PermissionError(f"bad key {key}")

    run = Harness(pipeline).run([{"input": "a private question", "expected": 1}])
    stored = Harness(pipeline).run(
        [{"input": "a private question", "expected": 1}], resume="latest"
    )
    assert "bad key" in run["items"][0]["error"] == stored["items"][0]["error"]
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert key.encode() not in written
    assert b"private question" not in written


def test_with_no_runs_folder_nothing_is_written():
    items(echo)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pipeline": lambda: 1}, "takes one input"),
        ({"scorer": "normalised"}, 'Did you mean "normalized"'),
        ({"scorer": lambda answer: True}, "expected, answer"),
        ({"auto_routes": "cheap"}, "a list of route names"),
        ({"auto_routes": ["a"], "escalation_routes": ["a"]}, "both automatic and"),
        ({"concurrency": 0}, "concurrency"),
        ({"timeout": 0}, "timeout"),
        ({"timeout": float("nan")}, "timeout"),
    ],
)
def test_bad_arguments_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Harness(**{"pipeline": echo, **options})


def test_misspelt_routes_and_labels_get_a_warning():
    golden = [{"input": 1, "expected": 1, "expected_route": "Default "}]
    with pytest.warns(UserWarning) as caught:
        Harness(echo, auto_routes=["defualt"], runs_dir=None).run(golden)
    declared, labelled = (str(warning.message) for warning in caught)
    assert '"defualt" is declared in auto_routes but is never seen or labelled' in declared
    assert labelled.endswith('Did you mean "default"?')


def test_importing_decision_is_light():
    code = "import sys; from satisfice.routing import Decision; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
