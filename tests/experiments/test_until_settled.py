"""Runs that stop once every comparison is settled."""

import json
import re
import sys
import time
from collections import Counter
from pathlib import Path

import cloudpickle
import pytest
from batches import comparison, finished_cases, frugal, metrics_of, save_cases, thorough
from satisfice import (
    CallRecord,
    Case,
    Domain,
    Experiment,
    InputError,
    Source,
    decide,
    evaluate,
    stats,
)
from satisfice.ledger.sequential import Sequential
from stand_in import figures


class Orders(Domain):
    name, task, fallback = "orders", "Ship it?", "hold"
    sources = (Source("stock", "In stock?", cost=0.1), Source("credit", "Dear.", cost=0.6))
    actions = {"ship": "Send it.", "hold": "Keep it."}  # noqa: RUF012
    loss = {"ship": 6, "hold": 6}  # noqa: RUF012


def orders(n=2000, facts=lambda i: {}):
    """The first half are to be shipped, so that a run in the order given would be misled."""
    answers = ["ship" if i < n // 2 else "hold" for i in range(n)]
    return [
        Case(case_id=f"c{i}", request=answer, oracle_action=answer, initial_facts={"i": i},
             hidden_evidence={"stock": {"n": 1}, "credit": {"n": 1}}, **facts(i))
        for i, answer in enumerate(answers)
    ]  # fmt: skip


def careful(session):
    session.fetch("stock"), session.fetch("credit")
    return session.observation().request


def lean(session):
    session.fetch("stock")
    return session.observation().request


def rash(session):
    return "ship"


def experiment(strategies=(careful, lean, rash), cases=None, **given):
    given = {"until_settled": True, "adapter_factory": object, **given}
    return Experiment(Orders(), strategies=list(strategies), cases=cases or orders(), **given)


def resume(cases=None, strategies=(careful, lean, rash), **given):
    given = {"adapter_factory": object, **given}
    return Experiment.resume(
        domain=Orders(), cases=cases or orders(), strategies=list(strategies), **given
    ).run()


def decided(result):
    return [(run.case_id, run.strategy, run.terminal.action) for run in result.runs]


def cases_of(result):
    return Counter(run.strategy for run in result.runs)


def test_it_stops_once_every_arm_is_settled_and_a_worse_one_stops_sooner():
    result = experiment().run()
    report, ran = result.report(), cases_of(result)
    assert ran["rash"] < ran["lean"] == ran["careful"] == report.n_cases < 100
    assert [comparison(report, name)["verdict"] for name in ("lean", "rash")] == ["better", "worse"]
    for name in ("lean", "rash"):
        assert comparison(report, name)["n_cases"] == metrics_of(report, name)["n"] == ran[name]
    low, high = comparison(report, "rash")["safe_ci95"]
    assert low < 3 - 0.7 < high
    assert {row["strategy"] for row in report.mistakes} == {"rash"}
    assert report.cases_saved == 2000 - report.n_cases
    assert report.headline.startswith("lean had the lowest")
    assert f"rash stopped after {ran['rash']} cases" in report.headline
    assert re.search(r"^rash +worse", report.to_text(), re.MULTILINE)
    assert "unfinished" not in report.to_text() and "<table" in report.to_html()
    assert [run.run_id for run in result.runs] == [
        result.runs[i].run_id for i in range(len(result.runs))
    ]
    assert evaluate(list(result.runs)).paired_comparisons == report.paired_comparisons


def test_a_reference_that_is_not_in_the_run_is_warned_of():
    report = experiment(overrides={"reference_strategy": "selective"}).run().report()
    assert report.reference == "careful" and "stands in for it" in " ".join(report.caveats)


def test_a_tie_is_never_settled():
    def twin(session):
        return careful(session)

    result = experiment([careful, twin], orders(100)).run()
    assert (result.stopped, result.report().cases_saved) == (None, 0)
    assert comparison(result.report(), "twin")["verdict"] == "unclear"


def test_the_order_follows_the_seed_alone_and_keeps_clusters_whole():
    cases = orders(facts=lambda i: {"cluster": f"k{i % 500}"})
    result = experiment(cases=cases).run()
    for name in ("lean", "rash"):
        ids = [int(run.case_id[1:]) for run in result.runs if run.strategy == name]
        assert set(Counter(i % 500 for i in ids).values()) == {4}
    assert sorted(decided(experiment(cases=cases[::-1]).run())) == sorted(decided(result))
    assert decided(experiment(cases=cases, overrides={"seed": 1}).run()) != decided(result)


def test_slow_cases_and_workers_change_nothing(request):
    cloudpickle.register_pickle_by_value(module := sys.modules[__name__])
    request.addfinalizer(lambda: cloudpickle.unregister_pickle_by_value(module))

    def rash(session):
        time.sleep(0.03 * (session.observation().request == "hold"))
        return "ship"

    plain = experiment().run()
    for options in ({"concurrency": 32}, {"workers": 2, "concurrency": 8}):
        result = experiment([careful, lean, rash], **options).run()
        assert decided(result) == decided(plain)
        assert figures(result.report()) == figures(plain.report())


@pytest.mark.parametrize(
    "facts",
    [
        lambda i: {"stake": 50 if i == 7 else 1},
        lambda i: {"weight": 50 if i == 7 else 1},
        lambda i: {"cluster": "large" if i % 40 == 7 else None},
    ],
)
def test_a_large_case_that_has_not_come_up_yet_is_allowed_for(facts):
    needed = experiment([careful, lean]).run().report().n_cases
    with pytest.raises(KeyboardInterrupt):
        experiment([careful, lean], orders(facts=facts)).run(interrupt_at(needed))
    found = comparison(evaluate(), "lean")
    assert needed <= found["n_cases"] < 2 * needed
    assert found["verdict"] == "unclear" and found["cases_needed"] > 20 * needed


def interrupt_at(cases):
    def progress(fraction):
        if round(fraction * 2000) >= cases:
            raise KeyboardInterrupt

    return progress


def test_rare_answers_keep_their_weights_from_the_start():
    overrides = {"prevalence": {"hold": 0.02}}
    report = experiment([careful, rash], overrides=overrides).run().report()
    found = comparison(report, "rash")
    assert found["verdict"] == "better"
    assert found["safe_ci95"][0] < 0.02 * 6 - 0.7 < found["safe_ci95"][1]


class Paid:
    """Each call costs a cent, and gives the right answer."""

    def classify(self, obs):
        return {"action": obs.request}, CallRecord("classifier", "ours", "m", 1, 1, 0.01)


PAID = ["fetch_all", "initial_only", rash]


def test_a_resume_ends_where_an_unbroken_run_does_and_the_cash_saved_is_told():
    whole = experiment(PAID, adapter_factory=Paid).run()
    result = experiment(PAID, adapter_factory=Paid, budget=0.13).run()
    assert "unfinished" in result.report().to_text() and result.report().cash_saved is None
    for budget in (0.45, 0.7, 9, 9):
        result = resume(strategies=PAID, adapter_factory=Paid, budget=budget)
    assert decided(result) == decided(whole)
    assert result.runs.batch.cash == pytest.approx(0.02 * result.report().n_cases)
    assert result.report().cash_saved == pytest.approx(40 - result.runs.batch.cash)


def test_an_unfinished_batch_is_judged_on_a_whole_prefix_of_whole_clusters():
    cases = finished_cases(40, {"a": thorough, "b": frugal}, lambda i: {"cluster": f"k{i // 4}"})
    for missing, judged in ((18, 16), (16, 16), (23, 20)):
        stored = [case for case in cases if case.position != missing]
        facts = Sequential(1, 4, looks=[16, 32, 48])
        batch = save_cases(stored[::-1], "ab", planned=48, sequential=facts)
        assert evaluate(batch).n_cases == judged


def test_an_arm_that_was_worse_only_for_an_outage_goes_on_once_it_is_made_again():
    down = [True]

    def flaky(session):
        if down[0] and session.observation().request == "ship":
            raise ConnectionError("down")
        return lean(session)

    strategies = [careful, flaky, rash]
    first = experiment(strategies).run()
    assert comparison(first.report(), "flaky")["verdict"] == "worse"
    down[0] = False
    result = resume(strategies=strategies, redo_failed=True)
    assert comparison(result.report(), "flaky")["verdict"] == "better"
    assert not result.report().failures
    assert cases_of(result)["rash"] == cases_of(first)["rash"]


def test_other_prices_and_references_keep_the_cases_that_each_arm_ran():
    result = experiment().run()
    ran = cases_of(result)
    cheap = evaluate(result, overrides={"loss": {"ship": 0.01, "hold": 0.01}})
    assert cheap.headline.startswith("rash had the lowest")
    assert [comparison(cheap, name)["n_cases"] for name in ("lean", "rash")] == [
        ran["lean"],
        ran["rash"],
    ]
    dear = comparison(evaluate(result, overrides={"loss": {"ship": 600}}), "lean")
    assert dear["verdict"] == "unclear" and dear["cases_needed"] > 50 * ran["lean"]
    assert comparison(evaluate(result, reference="rash"), "lean")["n_cases"] == ran["rash"]
    assert resume(until_settled=False).report().n_cases == 2000


def test_what_could_never_be_settled_is_refused():
    with pytest.raises(InputError, match="something to compare"):
        experiment([careful]).run()
    with pytest.raises(InputError, match="has no price"):
        Experiment(provider="openai-chat", model="x", base_url="http://127.0.0.1:9/v1",
                   until_settled=True).run()  # fmt: skip
    with pytest.raises(KeyboardInterrupt):
        experiment(until_settled=False).run(interrupt_at(1))
    with pytest.raises(InputError, match="in the order given"):
        resume(until_settled=True)


def test_the_command_stops_and_its_export_gives_the_same_verdicts(cli):
    flags = ("--strategies", "initial_only,selective", "--reference", "selective", "--json")
    done = cli("experiment", "--cases", 100_000, "--until-settled", *flags)
    found = json.loads(done.stdout)
    assert found["cases_saved"] > 99_000 and "resume" not in done.stderr
    assert comparison(found["paired_comparisons"], "initial_only")["verdict"] == "worse"
    assert "unfinished" not in cli("export", "-o", "all.csv").stderr
    header, *rows = Path("all.csv").read_text("utf-8").splitlines(keepends=True)
    Path("all.csv").write_text("".join([header, *sorted(rows)]), "utf-8")
    cli("import", "all.csv")
    assert evaluate().paired_comparisons == found["paired_comparisons"]


def test_live_decisions_get_a_confidence_sequence(cli):
    connectors = dict.fromkeys(("stock", "credit"), lambda _: {"n": 1})
    for i in range(80):
        for strategy in (careful, lean):
            decide(Orders(), "ship", connectors, strategy=strategy, case_id=f"c{i}",
                   adapter_factory=object)  # fmt: skip
    Path("a.csv").write_text("case_id,answer\n" + "".join(f"c{i},ship\n" for i in range(80)))
    cli("answers", "a.csv")
    report = evaluate("live")
    found = comparison(report, "lean")
    assert (found["n_cases"], found["verdict"]) == (80, "better")
    fixed = stats.paired_bootstrap([0.1] * 80, [0.7] * 80, bounds=(-6.7, 6.7)).safe_ci
    assert fixed[1] < found["safe_ci95"][1] < 0
    low, high = metrics_of(report, "careful")["safe_ci95"]
    assert low < 0.7 < high < 2 and "however often you look" in report.to_text().replace("\n", " ")
    assert "unfinished" not in report.to_text()
