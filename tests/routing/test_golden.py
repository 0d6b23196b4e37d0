import json
from pathlib import Path

import pytest
from satisfice.inputs.errors import InputError
from satisfice.routing import Decision
from workbooks import write_workbook

ROWS = [
    {"id": "1", "input": "a\u2028b\u0085c", "expected": "1234.5", "expected_route": "cheap"},
    {"id": "2", "input": "x, y; z", "expected": "42", "expected_route": "strong"},
    {"id": "3", "input": "x, y; z", "expected": "café"},
]
LINES = [json.dumps({**row, "other": 1}, ensure_ascii=False) for row in ROWS]
HEADER = ["id", "input", "expected", "expected_route"]
FILES = {
    "windows.jsonl": "\ufeff" + "\r\n\r\n".join(LINES),
    "list.json": json.dumps(ROWS, indent=2),
    "plain.csv": "id,input,expected,expected_route\n1,a\u2028b\u0085c,1234.5,cheap\n"
    '2,"x, y; z",42,strong\n3,"x, y; z",café,\n',
    "german.csv": "\ufeffGolden set;;;\r\n\r\nID;Input;Expected;Expected route\r\n"
    '1;a\u2028b\u0085c;1.234,5;Cheap \r\n2;"x, y; z";42;STRONG\r\n3;"x, y; z";café;\r\n',
}


def pipeline(text):
    return Decision(42, "strong", 0.1) if "x" in text else Decision(1234.5, "cheap", 0.1)


@pytest.mark.parametrize("name", [*FILES, "book.xlsx"])
def test_every_form_of_a_golden_set_matches_the_same_baseline(harness, name):
    if name in FILES:
        Path(name).write_bytes(FILES[name].encode())
    else:
        typed = [[1, ROWS[0]["input"], 1234.5, "cheap"], [2, "x, y; z", 42, "strong"]]
        write_workbook(name, [HEADER, *typed, [3, "x, y; z", "café"]])
    clean = harness(pipeline).run(ROWS)
    run = harness(pipeline).run(name, clean)
    assert [item["correct"] for item in run["items"]] == [True, True, False]
    assert run["manifest"]["golden_set"]["sha256"] == clean["manifest"]["golden_set"]["sha256"]
    assert run["baseline"]["exit_code"] == 0


def test_a_semicolon_file_with_decimal_points_keeps_them(harness):
    Path("g.csv").write_text("input;expected\na;1234.5\nb;1,234\nc;1, 2\n")
    found = [
        item["expected"] for item in harness(pipeline, escalation_routes=[]).run("g.csv")["items"]
    ]
    assert found == ["1234.5", "1,234", "1, 2"]


GOOD = '{"id": "a", "input": 1, "expected": 1}\n'


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.jsonl", GOOD + "\n" + GOOD, 'line 3: id "a" repeats line 1'),
        ("g.jsonl", GOOD + '{"input": 1', "line 2: not valid JSON"),
        ("g.jsonl", GOOD + '{"input": 1, "expect": 1}', 'line 2: "expected" is missing'),
        ("g.jsonl", GOOD + "[1]", "line 2: not a JSON object"),
        ("g.jsonl", GOOD + '{"input": NaN, "expected": 1}', "line 2: NaN"),
        ("g.jsonl", GOOD + '{"input": 1, "expected": [1e999]}', "line 2: NaN and Infinity"),
        ("g.jsonl", GOOD + '{"input": 1, "expected": 1, "id": []}', "line 2: id is"),
        ("g.jsonl", '{"input": 1, "expected": 1, "expected_route": ["a"]}', "expected_route is"),
        ("g.jsonl", GOOD + '{"input": ' + "[" * 5000, "line 2: nested deeper"),
        ("g.jsonl", "\n", "it is empty"),
        ("g.jsonl", GOOD.encode("utf-16"), "not UTF-8"),
        ("g.jsonl", None, "no such file"),
        ("g.csv", "id,input,expected\n1,a,b\n1,c,d\n", 'row 3: id "1" repeats row 2'),
        ("g.csv", "input,expected\na,b\nc,\n", "row 3: expected is empty"),
        ("g.csv", "input,answer\na,b\n", '"expected"'),
        ("g.xlsx", "not a workbook", "g.xlsx"),
    ],
)
def test_a_bad_file_is_refused_before_the_first_call(route, project, name, content, cause):
    project()
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    assert cause in route("run", "--golden", name, expect=2).text
    assert project.calls() == []


@pytest.mark.parametrize(
    ("golden", "cause"),
    [
        ([], "it is empty"),
        (ROWS[0], "a list of dicts"),
        ([ROWS[0], "text"], "item 2: not an object"),
        ([{"input": {1, 2}, "expected": 1}], "item 1: input is not a JSON value"),
        ([{**ROWS[0], "id": 1.0}, ROWS[0]], 'item 2: id "1" repeats item 1'),
    ],
)
def test_a_bad_list_is_refused(harness, golden, cause):
    with pytest.raises(InputError, match=cause):
        harness(pipeline).run(golden)
