"""Writes traces by hand, as the Collector's file exporter would."""

import json
from itertools import count
from pathlib import Path

from satisfice import export_log, import_log
from satisfice.ledger.info import EVIDENCE
from satisfice.ledger.outcome import parse_bill
from satisfice.ledger.store import Store

PRICES = {
    "costs": {"order": 0.01, "history": 0.05, "inspection": 0.1},
    "loss": {"approve": 20, "reject": 5, "escalate": 1},
    "fallback": "escalate",
}
FLAGS = [
    *(f"--set={key}.{k}={v}" for key in ("costs", "loss") for k, v in PRICES[key].items()),
    "--set=fallback=escalate",
]
_ids = count(1)


def span(name, times, attributes=(), *children, scope="one", failed=False, events=()):
    """It and all beneath it, children first."""
    own = {
        "spanId": f"{next(_ids):016x}",
        "name": name,
        "startTimeUnixNano": str(times[0]),
        "endTimeUnixNano": str(times[1]),
        "status": {"code": 2} if failed else {},
        "attributes": _typed(attributes),
        "events": [{"name": key, "attributes": _typed(held)} for key, held in events],
    }
    for child in children:
        child[-1][1]["parentSpanId"] = own["spanId"]
    return [*(item for child in children for item in child), (scope, own)]


def _typed(attributes):
    kinds = {int: "intValue", float: "doubleValue", str: "stringValue"}
    return [
        {"key": key, "value": {kinds[type(v)]: str(v) if type(v) is int else v}}
        for key, v in dict(attributes).items()
    ]


def chat(times, tokens=(100, 10), text=None, *children, more=(), **options):
    said = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o-mini"}
    if tokens:
        said |= zip(
            ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"), tokens, strict=True
        )
    if text is not None:
        message = {"role": "assistant", "parts": [{"type": "text", "content": text}]}
        said["gen_ai.output.messages"] = json.dumps([message])
    return span("chat gpt-4o-mini", times, said | dict(more), *children, **options)


def tool(name, times, *children, **options):
    said = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    return span(f"execute_tool {name}", times, said, *children, **options)


def agent(times, attributes, *children, **options):
    said = {"gen_ai.operation.name": "invoke_agent", **attributes}
    return span("invoke_agent", times, said, *children, **options)


def case(case_id, *children, **options):
    return span("case", (0, 1000), {"case.id": case_id}, *children, **options)


def write_traces(*traces):
    """A line a span."""
    lines = []
    for number, trace in enumerate(traces, 1):
        for scope, own in trace:
            spans = {"scope": {"name": scope}, "spans": [own | {"traceId": f"{number:032x}"}]}
            lines.append(json.dumps({"resourceSpans": [{"scopeSpans": [spans]}]}) + "\n")
    Path("traces.jsonl").write_text("".join(lines))
    return "traces.jsonl"


def imported(path, **options):
    """By case: the decision or None, the checks, the calls, and tokens in, cached and out."""
    batch = import_log(path, **{"overrides": PRICES, **options})
    rows = Path(export_log(batch, "rows.jsonl")).read_text().splitlines()
    with Store("runs/satisfice.db") as store:
        block = store.read(store.batch(batch.batch_id, EVIDENCE))
    found = {}
    for row, kind in zip(map(json.loads, rows), block.kind, strict=True):
        bill = parse_bill(block.kinds.bill[kind])
        keys = ("input_tokens", "cached_tokens", "output_tokens")
        tokens = (sum(getattr(call, key) or 0 for call in bill) for key in keys)
        decision = row["decision"] if row["run_status"] == "completed" else None
        found[row["case_id"]] = (decision, row["sources"], len(bill), *tokens)
    return found
