import json
import random
from pathlib import Path

import pytest
from satisfice import InputError, evaluate, export_log, import_log
from spans import FLAGS, PRICES, agent, case, chat, imported, span, tool, write_traces


def one(*children, **options):
    return imported(write_traces(case("c", *children, **options)))["c"]


def answers(text):
    Path("answers.csv").write_text(f"case_id,answer\n{text}\n")
    return "answers.csv"


def test_the_command_prices_traces_and_leaves_a_case_with_no_answer_open(cli):
    traces = write_traces(
        case(7, tool("order", (1, 2)), tool("order", (3, 4)), chat((5, 6), text="approve")),
        case(8, chat((5, 6), text="reject")),
        span("GET /health", (0, 1), {"http.route": "/health"}),
    )
    flags = ("--answers", answers("7.0, Reject\n9,approve"), "--strategy", "v2", "--json")
    done = json.loads(cli("import", traces, *FLAGS, *flags).stdout)
    assert (done["strategies"], done["n_cases"]) == (["v2"], 2)
    assert "The answers lack 1 of the 2 cases, which are left open." in done["notes"]
    (row,) = evaluate().metrics
    assert (row["open_share"], row["mean_total_cost"]) == (0.5, None)
    assert (row["known_decision_loss"], row["max_decision_loss"]) == (10, 12.5)
    assert [(t["tool"], t["calls"], t["repeats"]) for t in evaluate().tools] == [("order", 2, 1)]


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"input_tokens": 100, "output_tokens": 10, "reasoning.output_tokens": 8}, 1100),
        ({"prompt_tokens": 100, "completion_tokens": 10, "cache_read_input_tokens": 60}, 1046),
        ({"input_tokens": 100, "output_tokens": 10, "cache_creation.input_tokens": 50}, 1150),
        ({"input_tokens": 4, "output_tokens": 10, "cache_read.input_tokens": 60}, 1010),
        ({"input_tokens": 100, "output_tokens": 10, "reasoning_tokens": 30}, 4100),
        ({"input_tokens": 100, "output_tokens": 10, "total_tokens": 115}, 1600),
        ({"input_tokens": "100", "output_tokens": 10.0}, 1100),
        ({"input_tokens": 100}, None),
        ({"input_tokens": -1, "output_tokens": 10}, None),
        ({"input_tokens": 0, "output_tokens": 0}, None),
    ],
)
def test_tokens_are_priced_once_and_can_be_priced_again(usage, cost):
    Path("p.yaml").write_text(
        "models: {gpt-4o-mini: {input_per_mtok: 1000000, output_per_mtok: 100000000, "
        "cached_input_per_mtok: 100000, cache_write_per_mtok: 2000000}}"
    )
    more = {f"gen_ai.usage.{key}": value for key, value in usage.items()}
    traces = write_traces(case("c", chat((1, 2), None, "reject", more=more)))
    again = evaluate(import_log(traces, overrides=PRICES), overrides={"pricing_file": "p.yaml"})
    at_once = evaluate(import_log(traces, overrides=PRICES | {"pricing_file": "p.yaml"}))
    for report in (again, at_once):
        assert report.metrics[0]["mean_model_cost"] == pytest.approx(cost)
    assert "changes nothing" not in again.to_text()


def test_a_model_with_no_price_is_named_and_its_cost_is_unknown():
    call = chat((1, 2), text="reject", more={"gen_ai.request.model": "our-own"})
    batch = import_log(write_traces(case("c", call)), overrides=PRICES)
    assert any('no price for "our-own"' in note for note in batch.notes)
    assert evaluate(batch).metrics[0]["max_model_cost"] is None


TOTAL = {"gen_ai.usage.input_tokens": 300, "gen_ai.usage.output_tokens": 30}
CALLS = {
    "a parent sums them up": [chat((1, 9), (300, 30), None, chat((2, 3)), chat((4, 5), (200, 20)))],
    "an agent sums them up": [agent((1, 9), TOTAL, chat((2, 3)), chat((4, 5), (200, 20)))],
    "only the sum has one's tokens": [agent((1, 9), TOTAL, chat((2, 3)), chat((4, 5), None))],
    "at once, by one library": [chat((1, 9), (150, 15)), chat((2, 3), (150, 15))],
    "at once, by two": [chat((1, 9)), chat((2, 3), (200, 20), scope="two")],
    "in turn, by two": [chat((1, 2), (150, 15)), chat((3, 4), (150, 15), scope="two")],
    "within a tool": [
        chat((1, 9), (100, 10), None, tool("order", (2, 5), chat((3, 4), (200, 20))))
    ],
    "twice, once with no tokens": [
        *(chat((1, 4)), chat((2, 3), None, scope="two")),
        *(chat((5, 8), None), chat((6, 7), (200, 20), scope="two")),
    ],
    "twice, by libraries with no name": [
        span("node", (1, 4), {}, chat((1, 4), more={"gen_ai.response.id": "r"})),
        *(chat((2, 3), more={"gen_ai.response.id": "r"}), chat((5, 6), (200, 20))),
    ],
}


@pytest.mark.parametrize("name", CALLS)
def test_two_calls_count_as_two(name):
    assert one(*CALLS[name])[2:] == (2, 300, 0, 30)


def test_an_agents_total_counts_where_no_call_was_traced():
    assert one(agent((1, 9), TOTAL | {"final_result": "reject"})) == ("reject", "", 1, 300, 0, 30)


@pytest.mark.parametrize("seed", range(5))
def test_calls_at_once_that_up_to_three_libraries_saw_count_once(seed):
    rng, spans, sizes = random.Random(seed), [], []
    scopes = rng.sample("abc", rng.randint(1, 3))
    for _ in range(30):
        start, length = rng.randrange(300), rng.randrange(10, 60)
        sizes.append(rng.choice([100, 200, rng.randrange(1, 999)]))
        for at, scope in enumerate(scopes):
            times = (start + at, start + length - at)
            spans += [chat(times, (sizes[-1], 1), scope=scope), tool("order", times, scope=scope)]
    rng.shuffle(spans)
    assert one(*spans)[1:4] == ("|".join(["order"] * 30), 30, sum(sizes))


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (" Reject.\n", "reject"),
        ("**Approve**", "approve"),
        ('"reject"', "reject"),
        ('```json\n{"decision": "reject", "instead_of": "approve"}\n```', "reject"),
        ('{"outcome": "approve", "why": "It is new."}', "approve"),
        ('{"response": {"label": "reject"}}', "reject"),
        ('{"decision": "unsure", "last_time": "approve"}', None),
        ('{"first": "approve", "second": "reject"}', None),
        ("I would not approve", None),
        ("", None),
    ],
)
def test_a_reply_is_a_label_or_a_failed_run(text, label):
    assert one(chat((1, 2), text=text))[0] == label


def chain(times, state, *children):
    said = {"openinference.span.kind": "CHAIN", "output.value": json.dumps(state)}
    return span("graph", times, said, *children)


def approves(start=2):
    return chat((start, start + 1), text="approve")


CHOICE = {"message": json.dumps({"role": "assistant", "content": "reject"})}
DECISIONS = {
    "the result overrules": ("reject", [agent((1, 9), {"final_result": "reject"}, approves())]),
    "though its span failed": ("reject", [agent((1, 9), {"final_result": "reject"}, failed=True)]),
    "even if no label": (None, [agent((1, 9), {"final_result": "ask Bo"}, approves())]),
    "and a later call": ("reject", [agent((1, 5), {"final_result": "reject"}), approves(6)]),
    "a graph's state": ("reject", [chain((1, 9), {"decision": "reject"}, approves())]),
    "but not its input": ("approve", [chain((1, 9), {"asked_for": "reject"}, approves())]),
    "nor an early node": ("approve", [chain((0, 1), {"decision": "reject"}), approves()]),
    "the last call failed": (None, [approves(), chat((4, 5), None, failed=True)]),
    "a tool failed": ("approve", [tool("order", (0, 1), failed=True), approves()]),
    "a tool's own model": ("reject", [
        chat((1, 2), text="reject"), tool("order", (3, 6), approves(4)),
    ]),
    "a later agent failed": (None, [
        agent((1, 4), {"final_result": "approve"}, approves()),
        agent((5, 9), {}, chat((6, 7), None, failed=True), failed=True),
    ]),
    "an event": ("reject", [chat((1, 2), events=[("gen_ai.choice", CHOICE)])]),
    "an older event": ("reject", [
        chat((1, 2), events=[("gen_ai.content.completion", {"gen_ai.completion": "reject"})]),
    ]),
}  # fmt: skip


@pytest.mark.parametrize("name", DECISIONS)
@pytest.mark.parametrize("failed", [False, True])
def test_the_decision_whatever_the_top_spans_status(name, failed):
    label, spans = DECISIONS[name]
    assert one(*spans, failed=failed)[0] == label


def test_all_tools_with_no_price_are_named_and_may_be_priced_beside_a_domain():
    tools = [tool(name, (0, 1)) for name in ("get_order", "web search", "maps")]
    traces = write_traces(case("c", *tools, approves()))
    with pytest.raises(InputError, match=r"tools \"web search\" and \"maps\".*costs.maps=PRICE"):
        import_log(traces, "returns")
    costs = {"web search": 1, "maps": 2}
    with pytest.raises(InputError, match='Did you mean "get_order"'):
        import_log(traces, "returns", overrides={"costs": costs | {"get_ordr": 4}})
    batch = import_log(traces, "returns", overrides={"costs": costs})
    assert evaluate(batch).metrics[0]["mean_retrieval_cost"] == pytest.approx(3.01)


def test_a_case_is_named_by_any_attribute_and_its_traces_are_trials():
    def ticket(attributes, text):
        return span("request", (0, 9), {}, chat((1, 2), text=text, more=attributes))

    traces = write_traces(
        ticket({"ticket.id": "t"}, "approve"), ticket({"metadata": '{"ticket.id": "t"}'}, "reject")
    )
    assert list(imported(traces)) == [f"{1:032x}", f"{2:032x}"]
    batch = import_log(traces, answers=answers("t,reject"), case_id="ticket.id", overrides=PRICES)
    assert (batch.n_cases, batch.n_decisions) == (1, 2)
    assert evaluate(batch).metrics[0]["accuracy"] == 0.5
    with pytest.raises(InputError, match=r'Did you mean "ticket\.id"'):
        import_log(traces, case_id="ticket_id", overrides=PRICES)


def test_what_cannot_be_one_decision_is_refused():
    circle = case("c", approves())
    circle[-1][1]["parentSpanId"] = circle[0][1]["spanId"]
    for trace, message in (
        (span("all", (0, 9), {}, case("a", approves()), case("b", approves())), "names two cases"),
        (circle, "in a circle"),
        (span("GET /", (0, 1)), "no trace in it has a model's or a tool's span"),
    ):
        with pytest.raises(InputError, match=message):
            import_log(write_traces(trace), overrides=PRICES)
    Path("log.csv").write_text("case_id,strategy,decision,answer\n1,a,reject,reject\n")
    with pytest.raises(InputError, match="are for traces"):
        import_log("log.csv", answers=answers("1,reject"), overrides=PRICES)


def test_an_export_of_traces_reads_back_to_the_same_figures():
    traces = write_traces(
        case("a", tool("history", (0, 1)), tool("history", (0, 1)), approves()),
        case("b", chat((1, 2), None, failed=True)),
    )
    first = import_log(traces, answers=answers("a,approve\nb,reject"), overrides=PRICES)
    before, after = evaluate(first), evaluate(import_log(export_log(first, "copy.parquet")))
    assert (after.metrics, after.tools) == (before.metrics, before.tools)
    assert after.failures == {"today": {"no_decision": 1}}
