"""The command writes a run's items straight from the replies. They must be `Harness.run`'s."""

import json
from random import Random

import pytest
from satisfice.providers.prices import PriceTable
from satisfice.routing import Decision
from satisfice.routing.artifact import run_lines
from satisfice.routing.metrics import accuracy_attempted, aggregate
from satisfice.routing.running.golden import load_golden
from satisfice.routing.running.records import Records
from satisfice.routing.running.replies import failure, read_decision

TEXTS = ["a", "null", 'say "hi",\n\\', "é😀\u2028", "\ud83d", "{0} %s", "\x00\x7f"]
VALUES = [*TEXTS, "", None, 0, 1e-7, 10**30, True, [], [1, {"id": "x"}], {"é": [None]}]


def any_records(rng, count):
    def maybe(values):
        return rng.choice([None, *values])

    rows = [
        {
            "id": f"{n}{rng.choice(TEXTS)}",
            "input": rng.choice(VALUES),
            "expected": rng.choice(VALUES),
            "expected_route": maybe(TEXTS),
            "cluster": maybe([*TEXTS, 7]),
            "tier": maybe([*TEXTS, 0, 2]),
        }
        for n in range(count)
    ]
    replies = []
    for _ in rows:
        decision = Decision(
            rng.choice([*VALUES, {1, 2}]),
            maybe(TEXTS),
            maybe([0, 1e-9, 0.1 + 0.2, 3, -1]),
            maybe(TEXTS),
            maybe([0, 12]),
            maybe([0, 7.0]),
            maybe([{}, {"é": {"correct": rng.random() < 0.5}}]),
            maybe([None, None, *TEXTS[:4]]),
            maybe([0, -2.5, 1e12]),
        )
        made = read_decision(decision, rng.random(), PriceTable())
        replies.append(failure("timeout", rng.choice(TEXTS), 5.0) if rng.random() < 0.1 else made)
    return Records(load_golden(rows).items, replies, [rng.random() < 0.5 for _ in rows])


@pytest.mark.parametrize("seed", range(4))
def test_lines_columns_and_figures_are_those_of_the_dicts(seed):
    records = any_records(Random(seed), 450)
    dicts = list(records)
    text = "\n".join(run_lines({"items": records}))
    assert text.isascii() and text.count("\n") == len(dicts) + 3
    # Dumped again, so that the order of keys counts, and 1 is neither 1.0 nor true.
    assert json.dumps(json.loads(text)["items"]) == json.dumps(dicts)
    for key in dicts[0]:
        assert list(records.column(key)) == [record[key] for record in dicts], key
    policy = {"auto_routes": ["a"], "escalation_routes": ["null"]}
    assert aggregate(records, policy) == aggregate(dicts, policy)
    assert records[-1] == dicts[-1]


def test_items_without_a_verdict_are_not_counted_as_wrong():
    with pytest.raises(KeyError, match="correct"):
        accuracy_attempted([{"Correct": True}])
