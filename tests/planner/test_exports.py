"""`--output plan.sql` and `--output plan.py`, as a user meets them."""

import ast
import csv
import json
import math
import random
import runpy
from pathlib import Path

import pyarrow as pa
import pytest
import satisfice
from databases import ENGINES, connection, run_on
from satisfice import Experiment, InputError
from satisfice.cli import main
from satisfice.planner.exports.sql_cells import number


@pytest.fixture(scope="module", params=ENGINES)
def database(request):
    with connection(request.param) as opened:
        yield opened


def domain_of(rows, **keys):
    keys = {"label": "y", "sources": {"x": 1}, "loss": {"a": 50, "b": 50}} | keys
    return satisfice.table_domain(pa.Table.from_pylist(rows), **keys)


def two_ways(a, b, **keys):
    return domain_of([{"x": a, "y": "a"}, {"x": b, "y": "b"}] * 20, **keys)


def decisions(database, cells, kind="TEXT"):
    rows = [{"n": n, "x": cell} for n, cell in enumerate(cells)]
    found = run_on(database, Path("p.sql").read_text("utf-8"), {"n": "INTEGER", "x": kind}, rows)
    return "".join(row["decision"] for row in sorted(found, key=lambda row: row["n"]))


def test_the_command_writes_code_with_its_json_plan(capsys):
    Path("t.csv").write_text("x,y\n" + "1,a\n2,b\n" * 20)
    Path("t.yaml").write_text("{data: t.csv, label: y, sources: {x: 1}, loss: {a: 50, b: 50}}")
    outputs = ["--output", "out/p.SQL", "--output", "q.py"]
    assert main(["plan", "--domain", "t.yaml", "--json", *outputs]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["kind"] == "tree"
    assert all(
        f"Wrote {Path(name)}" in printed.err for name in ("out/p.SQL", "out/p.json", "q.json")
    )
    assert Path("out/p.json").read_text() == Path("q.json").read_text()
    nodes = ast.walk(ast.parse(Path("q.py").read_text("utf-8")))
    assert not any(isinstance(node, ast.Import | ast.ImportFrom) for node in nodes)
    assert runpy.run_path("q.py")["decide"](fetch=lambda source: {"X": 2}) == "b"


@pytest.mark.parametrize(
    ("domain", "options", "said"),
    [
        ("returns", {"output": "p.sql"}, "is not a table"),
        (None, {"output": "p.py", "kind": "any"}, "only a tree"),
        (None, {"output": "orders.sql"}, "orders.json, which is not a plan"),
    ],
)
def test_what_cannot_be_written_is_refused_before_the_search(domain, options, said):
    Path("orders.json").write_text("[1]")
    with pytest.raises(InputError, match=said):
        satisfice.plan(domain or two_ways(1, 2), progress=pytest.fail, **options)
    assert Path("orders.json").read_text() == "[1]"


def test_code_from_a_plan_of_any_kind_is_a_tree_and_says_so():
    result = satisfice.plan(domain := two_ways(1, 2))
    satisfice.plan(domain, output="tree.sql")
    for name in ("p.sql", "p.json"):
        with pytest.warns(UserWarning, match="holds a tree, which is not this plan.*As a tree"):
            result.save(name)
    for end in ("sql", "json"):
        assert Path(f"p.{end}").read_bytes() == Path(f"tree.{end}").read_bytes()


def test_the_module_refuses_what_it_would_take_for_missing():
    rows = [{"k": k, "x": x, "y": "ab"[k and x]} for k in (0, 1) for x in (0, 1)] * 20
    satisfice.plan(domain_of(rows, known="k"), output="p.py")
    decide = runpy.run_path("p.py")["decide"]
    assert decide(pytest.fail, k=False) == "a"
    assert decide(lambda _: None, k=1) == decide(lambda _: {"x": math.nan}, k=1)
    with pytest.raises(TypeError, match="needs 'k'"):
        decide(pytest.fail, kk=1)
    with pytest.raises(KeyError, match="score"):
        decide(lambda _: {"score": 1}, k=1)


def test_a_column_named_decision_is_not_mistaken_for_the_plans(database):
    rows = [{"id": n, "checks": n % 2, "decision": "ab"[n % 2]} for n in range(40)]
    domain = domain_of(rows, id="id", label="decision", sources={"checks": 1})
    satisfice.plan(domain, output="p.sql")
    types = {"id": "INTEGER", "checks": "INTEGER", "decision": "TEXT"}
    found = run_on(database, Path("p.sql").read_text("utf-8"), types, [rows[1] | {"decision": "a"}])
    assert found == [{"id": 1, "cases_checks": 1, "decision": "b", "checks": "checks"}]


def test_a_plan_that_buys_nothing(database):
    satisfice.plan(two_ways(1, 2, sources={"x": 999}, loss={"a": 9, "b": 1}), output="p.sql")
    found = run_on(database, Path("p.sql").read_text("utf-8"), {"x": "TEXT"}, [{"x": None}])
    assert found == [{"x": None, "decision": "b", "checks": ""}]


def test_a_whole_alphabet_in_another_case(database):
    a, b = "абвгдеёжзийклмнопрстуфхцчшщ", "ыэюя àáâãäåçèéêëìíîïñòóôõöùúûü"
    satisfice.plan(two_ways(a, b), output="p.sql")
    assert decisions(database, [a, b, a.upper(), b.upper(), a.title(), b.title()]) == "ababab"


def test_not_a_number_is_missing(database):
    domain = domain_of([{"x": x, "y": y} for x, y in [(1.5, "a"), (2.5, "b"), (None, "a")]] * 20)
    satisfice.plan(domain, output="p.sql")
    assert decisions(database, [math.nan, math.inf, -math.inf, None], "FLOAT8") == "abaa"


def test_thousands_that_look_like_decimals_are_warned_of():
    satisfice.plan(two_ways("999,5", "1.500"), output="p.sql")
    assert '-- Load "x" as numbers' in Path("p.sql").read_text("utf-8")


def test_every_limit_is_read_to_the_last_bit(database):
    rng = random.Random(0)
    limits = [round(rng.uniform(-99, 99), rng.randrange(1, 17)) for _ in range(300)]
    limits += [0.0, 0.1 + 0.2, 2.0**53, 1e22, 1e100, -1e-100, 1.2345678901234e-7]
    listed = ", ".join(f"CAST({number(limit)} AS DOUBLE PRECISION)" for limit in limits)
    assert list(database.execute(f"SELECT {listed}").fetchone()) == limits


def test_a_tree_does_not_look_inside_prose():
    rows = [{"x": f"note {n} {'ok' if n % 2 else 'late'}", "y": "ab"[n % 2]} for n in range(80)]
    found = satisfice.plan(domain_of(rows), output="p.sql").to_dict()
    assert [step["step"] for step in found["steps"]] == ["decide"]
    assert found["best_of_any_kind"]["mean_total_cost"] == 1


def test_a_check_that_was_never_run_is_one_that_gave_nothing(database):
    rows = [{"x": x, "y": y, "was": "a"} for x, y in [("no", "a"), ("yes", "b")] * 30]
    domain = domain_of([*rows, {"x": None, "y": "a", "was": "a"}], today="was")
    result = satisfice.plan(domain, output="p.sql")
    live = satisfice.decide(domain, "Decide.", {"x": lambda _: None}, strategy=result, save=False)
    assert decisions(database, [False, True, None], "BOOLEAN") == "ab" + live.terminal.action


@pytest.mark.parametrize("name", ["thyroid/thyroid.yaml", "heart/heart.yaml"])
def test_on_a_real_table_imported_as_text(slow, shared, database, name):
    domain = satisfice.get_domain(shared / "data" / name)
    result = satisfice.plan(domain, output="p.sql")
    split, file = list(domain._source.splits().items())[-1]
    with Path(file).open(encoding="utf-8") as lines:
        rows = [row | {"n": str(n)} for n, row in enumerate(csv.DictReader(lines))][:1000]
    found = run_on(database, Path("p.sql").read_text("utf-8"), dict.fromkeys(rows[0], "TEXT"), rows)
    runs = Experiment(domain, split, [result], limit=1000, save=False).run().runs
    assert [row["decision"] for row in sorted(found, key=lambda row: int(row["n"]))] == [
        run.terminal.action for run in runs
    ]
