"""The items of a run file, each put together from a golden item and its reply."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from json.encoder import encode_basestring_ascii as quoted
from operator import attrgetter, itemgetter
from typing import Any, overload

from satisfice.routing.running.golden import Item
from satisfice.routing.running.replies import Reply

Record = dict[str, Any]

NULL = "null"
_NO_ITEM = Item("", None, "", None, None, None, None)


def as_record(reply: Reply, correct: bool, item: Item | None = None) -> Record:
    """An item of the run file; without the golden item, just what concerns the call."""
    (latency_ms, answer, is_json, route, cost, source, model, sent, received, stages, score, error,
     error_stage) = reply  # fmt: skip
    about = item or _NO_ITEM
    record = {
        "id": about.id,
        "input_hash": about.input_hash,
        "expected": about.expected,
        "expected_route": about.expected_route,
        "cluster": about.cluster,
        "tier": about.tier,
        "answer": json.loads(answer or "") if is_json else answer,
        "correct": correct,
        "route": route,
        "cost_usd": cost,
        "cost_source": source,
        "model": model,
        "tokens": {"in": sent or 0, "out": received or 0},
        "latency_ms": latency_ms,
        "stages": stages and json.loads(stages),
        "score": score,
        "error": error,
        "error_stage": error_stage,
    }
    return record if item else {k: v for k, v in record.items() if k not in Item.__slots__}


def _as_json(reply: Reply, correct: bool, item: Item, latency: str, cost: str, score: str) -> str:
    """What `as_record` gives, in half the time that it takes to make that and write it."""
    _, answer, is_json, route, _, source, model, sent, received, stages, _, error, stage = reply
    expected, label, cluster, tier = item.expected, item.expected_route, item.cluster, item.tier
    return (
        f'{{"id":{quoted(item.id)},"input_hash":"{item.input_hash}",'
        f'"expected":{quoted(expected) if type(expected) is str else json.dumps(expected)},'
        f'"expected_route":{NULL if label is None else quoted(label)},'
        f'"cluster":{NULL if cluster is None else quoted(cluster)},'
        f'"tier":{NULL if tier is None else json.dumps(tier)},'
        f'"answer":{NULL if answer is None else answer if is_json else quoted(answer)},'
        f'"correct":{"true" if correct else "false"},'
        f'"route":{NULL if route is None else quoted(route)},'
        f'"cost_usd":{cost},"cost_source":"{source}",'
        f'"model":{NULL if model is None else quoted(model)},'
        f'"tokens":{{"in":{sent or "0"},"out":{received or "0"}}},"latency_ms":{latency},'
        f'"stages":{stages or NULL},"score":{score},'
        f'"error":{NULL if error is None else quoted(error)},'
        f'"error_stage":{NULL if stage is None else quoted(stage)}}}'
    )


@dataclass(frozen=True, slots=True)
class Records(Sequence[Record]):
    """A run's items, each made as it is read. As dicts they would double the run's memory."""

    items: Sequence[Item]
    replies: Sequence[Reply]
    correct: Sequence[bool]

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Record]:
        return map(as_record, self.replies, self.correct, self.items)

    @overload
    def __getitem__(self, rows: int) -> Record: ...
    @overload
    def __getitem__(self, rows: slice) -> Records: ...
    def __getitem__(self, rows: int | slice) -> Record | Records:
        if isinstance(rows, slice):
            return Records(self.items[rows], self.replies[rows], self.correct[rows])
        return as_record(self.replies[rows], self.correct[rows], self.items[rows])

    def column(self, key: str) -> Sequence[Any]:
        """What each record holds under `key`."""
        if key == "correct":
            return self.correct
        if key in Item.__slots__:
            return list(map(attrgetter(key), self.items))
        if key == "tokens" or (key == "answer" and any(self.column("answer_is_json"))):
            return [record[key] for record in self]
        values = list(map(itemgetter(Reply._fields.index(key)), self.replies))
        if key == "stages" and any(values):
            return [text and json.loads(text) for text in values]
        return values

    def json_lines(self) -> Iterator[str]:
        """Each record as JSON, in ASCII."""
        from pydantic_core import to_json  # It writes floats five times as quickly as Python.

        columns = (self.column(key) for key in ("latency_ms", "cost_usd", "score"))
        numbers = (to_json(c, inf_nan_mode="null").decode()[1:-1].split(",") for c in columns)
        return map(_as_json, self.replies, self.correct, self.items, *numbers)
