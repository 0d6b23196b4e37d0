"""Sources as tools, async strategies, and labels as models write them."""

import asyncio
import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from processes import wait_until
from satisfice import Experiment, decide, evaluate, register_strategy
from satisfice.strategies.built_in import registered
from satisfice.strategies.labels import as_label


def run(strategy, cases=1, **options):
    return Experiment(strategies=[strategy], cases=cases, **options).run()


def test_a_tool_is_its_source_and_gives_what_fetch_would():
    seen = {}

    def using(session):
        seen["tools"] = [(t.__name__, t.__doc__, json.loads(t())) for t in session.tools()]
        payloads, request = session.observation().payloads(), session.observation().request
        seen["sources"] = [
            (s.id, s.description, payloads.get(s.id, [])) for s in session.domain.sources
        ]
        assert session.request == request
        return session.classify()

    assert {one.status for one in run(using, 30).runs} == {"completed"}
    assert seen["tools"] == seen["sources"]


def test_repeats_from_many_threads_are_each_paid_and_are_no_new_fetch():
    def hammering(session):
        tool = session.tools()[0]
        with ThreadPoolExecutor(8) as pool:
            assert len(set(pool.map(lambda _: tool(), range(40)))) == 1
        assert session.remaining().fetches == 1
        session.fetch(session.sources[1])
        return "approve"

    prices = {"costs": {"get_order": 0.25}, "limits": {"max_fetches": 2}}
    result = run(hammering, overrides=prices)
    (one,) = result.runs
    assert (one.status, one.fetch_count, one.steps[-1].remaining.fetches) == ("completed", 41, 0)
    assert len({record.evidence_id for record in one.evidence}) == len(one.evidence)
    (row,) = evaluate(result, overrides={"costs": {"get_order": 1.25}}).metrics
    assert row["mean_retrieval_cost"] == pytest.approx(one.costs.retrieval + 40)


def test_tool_calls_are_bounded():
    def looping(session):
        while True:
            session.tools()[0]()

    (one,) = run(looping).runs
    assert (one.stop_reason, one.fetch_count) == ("budget_agent_steps", 50)


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_tool_that_is_kept_never_serves_another_case(concurrency):
    kept = []

    async def careless(session):
        kept.append(session.tools()[0])
        await asyncio.sleep(0.01)
        kept[0]()
        return "approve"

    runs = run(careless, 8, concurrency=concurrency).runs
    assert sorted(one.stop_reason for one in runs) == ["illegal_action"] * 7 + ["strategy_decided"]


def test_async_strategies_share_one_loop_across_runs(monkeypatch):
    loops, lock = set(), asyncio.Lock()

    async def waiting(session):
        async with lock:
            await asyncio.sleep(0.002)
        loops.add(asyncio.get_running_loop())
        return session.classify()

    monkeypatch.setitem(registered, "waiting", None)
    register_strategy(waiting)
    for _ in range(2):
        assert {one.status for one in run("waiting", 16, concurrency=8).runs} == {"completed"}
    assert len(loops) == 1


def test_an_async_strategy_that_hangs_is_cancelled():
    cancelled = []

    async def hanging(session):
        try:
            await asyncio.sleep(60 * (not cancelled))
        except asyncio.CancelledError:
            cancelled.append(session)
            raise
        return "approve"

    run(hanging, overrides={"limits": {"max_seconds": 0.2}})
    wait_until(lambda: cancelled)
    assert run(hanging).runs[0].status == "completed"
    with pytest.raises(RuntimeError, match="has ended"):
        cancelled[0].tools()[0]()


def test_an_async_strategy_can_call_a_tool_with_an_async_connector():
    async def order(subject):
        await asyncio.sleep(0)
        return {"item": subject}

    async def direct(session):
        return "approve" if json.loads(session.tools()[0]()) == [{"item": "lamp"}] else "reject"

    made = decide("returns", "It broke.", {"get_order": order}, "lamp", strategy=direct)
    assert made.terminal.action == "approve"


def test_an_agent_on_a_table_needs_no_provider_and_no_fit():
    Path("t.csv").write_text("seen,label\na,yes\nb,no\n")
    spec = {"name": "t", "task": "Yes?", "data": "t.csv", "label": "label",
            "sources": {"seen": {"cost": 1}}, "loss": {"yes": 5, "no": 5}}  # fmt: skip
    Path("t.yaml").write_text(json.dumps(spec))

    def reading(session):
        assert session.tools()[0].__doc__
        return "Yes." if '"a"' in session.tools()[0]() else "NO"

    result = run(reading, None, domain="t.yaml", model="m")
    assert [one.correct for one in result.runs] == [True, True]
    asking = run(lambda session: session.classify(), None, domain="t.yaml", model="m")
    assert "--provider learned" in asking.runs[0].terminal.summary


@pytest.mark.parametrize(
    ("given", "label"),
    [(" Approve.\n", "approve"), ({"action": "REJECT"}, "reject"), ("do not approve", None),
     ("approve or reject", None), ("", None)],
)  # fmt: skip
def test_a_label_may_be_written_loosely_but_not_guessed(given, label):
    (one,) = run(lambda session: given).runs
    expected = ("strategy_decided", label) if label else ("invalid_output", "escalate")
    assert (one.stop_reason, one.terminal.action) == expected


def test_a_loose_label_never_picks_between_two():
    assert as_label("Us", ["US", "us"]) == "Us"
    assert as_label("US.", ["US", "us"]) == "US"
    rng, labels = random.Random(0), ["approve", "Needs review", "n.a.", "1.5", "15", "straße"]
    for label in rng.choices(labels, k=200):
        cased = "".join(rng.choice([c.upper(), c.lower()]) for c in label)
        assert (
            as_label(rng.choice(["", " "]) + cased + rng.choice(["", ".", " .\n"]), labels) == label
        )
