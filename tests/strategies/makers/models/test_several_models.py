"""One run with two models. A call to `big` costs 0.01, and one to `small` 0.001."""

import json
from collections import Counter
from pathlib import Path

import pytest
from batches import comparison, metrics_of
from satisfice import Experiment, InputError, evaluate
from stand_in import answer, considered, figures

ARMS = ["fetch_all@big", "fetch_all@small", "initial_only@big", "initial_only@small"]


@pytest.fixture(autouse=True)
def priced():
    write_prices("config/pricing.yaml", big=10, small=1)


def write_prices(path, **dollars):
    Path(path).parent.mkdir(exist_ok=True)
    rates = {name: {"input_per_mtok": n, "output_per_mtok": 0} for name, n in dollars.items()}
    Path(path).write_text(json.dumps({"models": rates}))


def experiment(model=("big", "small"), strategies="fetch_all,initial_only", **given):
    given = {"provider": "openai-chat", "cases": 6, **given}
    return Experiment(strategies=strategies, model=model, **given)


def test_each_strategy_runs_with_each_model_at_its_own_price(server):
    estimate, result = experiment().estimate(), experiment().run()
    report = result.report()
    assert (result.strategies, report.reference) == (ARMS, "fetch_all@big")
    assert Counter(request.body["model"] for request in server.requests) == {"big": 12, "small": 12}
    assert all(run.strategy.endswith(f"@{run.model}") for run in result.runs)
    assert [row["mean_model_cost"] for row in report.metrics] == pytest.approx([0.01, 0.001] * 2)
    assert result.runs.batch.cash == pytest.approx(12 * 0.011)
    each = [experiment(model).estimate() for model in ("big", "small")]
    for key in ("max_model_calls", "max_cash_usd", "max_retrieval_usd"):
        assert estimate[key] == pytest.approx(each[0][key] + each[1][key])
    write_prices("other/prices.yaml", big=10, small=50)
    again = evaluate(result, overrides={"pricing_file": "other/prices.yaml"})
    assert comparison(again, "fetch_all@small")["mean_diff"] == pytest.approx(0.04)


def test_the_command_takes_a_list_and_an_arm_as_the_reference(server, cli):
    flags = ("--provider", "openai-chat", "--strategies", "initial_only,fetch_all", "--cases", 3)
    done = cli("experiment", *flags, "--model", "big, small", "--reference", ARMS[3], "--json")
    assert json.loads(done.stdout)["reference"] == ARMS[3]
    assert evaluate(reference=ARMS[1]).reference == ARMS[1]
    assert evaluate(reference="fetch_all").reference == ARMS[0]
    with pytest.raises(InputError, match="fetch_all@small"):
        evaluate(reference="fetch_all@smal")


def test_names_stay_with_one_model_and_fetch_all_stays_the_reference(server):
    assert experiment(["small"]).run().strategies == ["fetch_all", "initial_only"]
    assert experiment(strategies="initial_only,fetch_all").run().report().reference == ARMS[0]


def test_a_resume_keeps_the_models_and_pays_for_no_call_twice(server):
    server.respond = considered
    whole = experiment().run()
    assert experiment(budget=0.05).run().stopped
    with pytest.raises(InputError, match="changed since it began"):
        Experiment.resume(model="small,big", budget=1).run()
    assert figures(Experiment.resume(budget=1).run().report()) == figures(whole.report())
    assert len(server.requests) == 2 * 24


def test_one_model_with_no_price_is_named_before_any_spend(server):
    assert experiment("big,tiny").estimate()["max_cash_usd"] is None
    with pytest.raises(InputError, match='"tiny" has no price'):
        experiment("big,tiny", budget=1).run()
    for slip in ("big,big", [], ["big", 3]):
        with pytest.raises(InputError):
            experiment(slip)
    assert not server.requests


def test_runs_of_different_models_are_arms_and_of_one_model_trials(server):
    server.respond = lambda r: answer(r, "approve" if r.body["model"] == "big" else "reject")
    big, small, again, both = (
        experiment(model, "fetch_all").run() for model in ("big", "small", "small", "big,small")
    )
    report = evaluate([*big.runs, *small.runs, *again.runs])
    assert [(row["strategy"], row["n"]) for row in report.metrics] == [(ARMS[0], 6), (ARMS[1], 12)]
    assert report.paired_comparisons == both.report().paired_comparisons
    assert evaluate([small, again]).strategies == ["fetch_all"]
    assert metrics_of(evaluate([both, small]), ARMS[1])["n"] == 12
    other_api = experiment("small", "fetch_all", provider="openai-responses").run()
    assert len(evaluate([small, other_api]).strategies) == 2


def test_a_strategy_that_calls_no_model_runs_once(server):
    cases = [
        case.model_copy(update={"today": {"decision": "reject", "checks": []}})
        for case in experiment().load_cases()
    ]
    result = experiment(strategies="fetch_all", cases=cases).run()
    assert (result.strategies, result.report().reference) == (["today", *ARMS[:2]], "today")
    parts = [experiment(model, "fetch_all", cases=cases).run() for model in ("big", "small")]
    assert evaluate(parts).strategies == result.strategies
