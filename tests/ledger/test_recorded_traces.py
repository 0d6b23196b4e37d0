"""Traces that real libraries wrote. recorded/record.py made them, from one script of four cases."""

import csv
import gzip
import random
from pathlib import Path

import pytest
from satisfice import InputError, evaluate, import_log
from satisfice.ledger.store import Store
from spans import PRICES, imported

RECORDED = Path(__file__).with_name("recorded")
TRUTH = {
    "k1": ("approve", "order", 2, 2001, 1024, 40),
    "k2": ("reject", "history|history|order", 3, 3033, 1536, 60),
    "k3": (None, "order", 2, 1020, 512, 20),
    "k4": ("reject", "", 1, 1030, 512, 20),
}


def lines_of(name):
    return gzip.decompress((RECORDED / f"{name}.json.gz").read_bytes()).decode().splitlines()


def saved(lines, end="\n", encoding="utf-8"):
    Path("traces.json").write_bytes((end.join(lines) + end).encode(encoding))
    return "traces.json"


@pytest.mark.parametrize("name", sorted(f.name.split(".")[0] for f in RECORDED.glob("*.gz")))
def test_a_recording_gives_what_the_server_and_the_tools_saw(name):
    found, truth = imported(saved(lines_of(name))), dict(TRUTH)
    if all(one.startswith("otel") for one in name.split("-")[1].split("+")):
        # These instrumentations do not record the tokens that were cached.
        truth = {key: (*row[:4], 0, row[5]) for key, row in truth.items()}
    assert list(found.values()) == list(truth.values())
    assert list(found) == list(truth) or ("bare" in name and {*map(len, found)} == {32})


@pytest.mark.parametrize("name", ["pydantic_ai", "openinference_langchain"])
def test_the_shared_samples_match_their_truth(shared, name):
    truth = shared / f"data/traces/{name}.truth.csv"
    rows = list(csv.DictReader(truth.read_text().splitlines()))
    counts = ("model_calls", "input_tokens", "cached_tokens", "output_tokens")
    assert imported(truth.with_name(f"{name}.jsonl"), answers=truth) == {
        row["case_id"]: (row["decision"] or None, row["checks"], *(int(row[k]) for k in counts))
        for row in rows
    }
    assert evaluate().metrics[0]["mean_decision_loss"] == pytest.approx((20 + 1) / 6)


def test_order_repeats_line_ends_and_other_signals_change_nothing():
    lines = [*lines_of("chat-otel_openai-old") * 2, "", '{"resourceMetrics":[]}', "{}"]
    random.Random(0).shuffle(lines)
    found = imported(saved(lines, "\r\n", "utf-8-sig"), case_id="case.id")
    assert {key: row[:4] for key, row in found.items()} == {k: row[:4] for k, row in TRUTH.items()}


def test_what_the_program_printed_between_the_consoles_spans_is_left_out():
    lines = ["Starting up", *lines_of("pydantic-own-console"), "[done] 4 cases"]
    assert imported(saved(lines)) == TRUTH
    assert any("such as line 1," in caveat for caveat in evaluate().caveats)


@pytest.mark.parametrize(
    ("name", "at", "broken"),
    [
        ("agents-otel_agents", 2, '{"resourceSpans":[{"scopeSp'),
        ("agents-otel_agents", 2, "garbage"),
        ("agents-otel_agents", 0, "garbage"),
        ("agents-otel_agents", 1, '{"case_id": 1}'),
        ("agents-otel_agents", 1, '{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"a"}]}]}]}'),
        ("agents-otel_agents", 1, '{"resourceSpans":[7]}'),
        ("agents-otel_agents", 1, '{"a":' * 100_000),
        ("pydantic-own-console", 7, "garbage"),
    ],
    ids=range(8),
)
def test_a_broken_line_is_named_and_leaves_nothing(name, at, broken):
    lines = lines_of(name)
    lines.insert(at, broken)
    with pytest.raises(InputError, match=f"traces.json, line {at + 1}: "):
        import_log(saved(lines), overrides=PRICES)
    with pytest.raises(InputError, match="holds no results"):
        evaluate()


def test_console_output_that_was_cut_short_at_either_end_is_refused():
    lines = lines_of("pydantic-own-console")
    for kept, line in ((lines[:-3], len(lines) - 3), (lines[1:], 1)):
        with pytest.raises(InputError, match=f"line {line}: not valid JSON"):
            import_log(saved(kept), overrides=PRICES)


def test_prompts_tool_results_and_reasons_are_not_stored():
    import_log(saved(lines_of("pydantic_typed-own")), overrides=PRICES)
    with Store("runs/satisfice.db") as store:
        batch = store.batch(None, "evidence")
        assert store.query("SELECT count(*) FROM traces") == [(0,)]
        assert "SECRET" not in repr((batch, store.read(batch)))
    assert "SECRET" in Path("traces.json").read_text()
