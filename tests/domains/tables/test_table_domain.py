"""`satisfice.table_domain`: a table in memory gives what the same table saved as CSV does."""

import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import satisfice
from satisfice import Experiment, InputError, table_domain

pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")

SMALL = {"label": "y", "sources": {"x": 1}, "loss": {"a": 9, "b": 9}}


def small():
    return pd.DataFrame({"x": [1.0, 2.0] * 20, "y": ["a", "b"] * 20})


def cases(domain, split="dev"):
    return Experiment(domain, split, ["fetch_all"]).load_cases()


def in_lower_case(listed):
    """Each library has its own way to spell a boolean, and the planner minds neither."""
    return [case.model_dump_json().lower() for case in listed]


@pytest.fixture
def frame():
    columns = {
        "Case ID": [4, 3, 2, 1],
        "real": [0.1 + 0.2, np.nan, -np.inf, 1e-7],
        "narrow": np.array([0.1, 0.7, np.nan, 3], np.float32),
        "whole": pd.array([1, pd.NA, 3, 2**40], "Int64"),
        "code": [1.0, 2.0, np.nan, 2.0],
        "kind": pd.Categorical(["low", None, " High", "high"], ["unused", "high", " High", "low"]),
        "text": pd.array(['a,"b"\nc', pd.NA, "NA", ""], "string"),
        "flag": [True, False, True, True],
        "maybe": pd.array([True, pd.NA, False, True], "boolean"),
        "day": pd.to_datetime(["2026-01-02", None, "2026-01-03", "2026-01-02"]),
        "born": [date(2020, 1, 2), None, date(2021, 5, 6), date(2020, 1, 2)],
        "moment": [datetime(2026, 1, 2, 3, 4, 5), None, datetime(2026, 1, 3), None],
        "money": [Decimal("1.50"), None, Decimal("20.25"), Decimal("0.00")],
        "nothing": [None] * 4,
        "when": pd.date_range("2026-01-01 10:00", periods=4, freq="h", tz="Europe/Paris"),
        "decided": [True, True, False, False],
        "bad": pd.array([True, pd.NA, False, True], "boolean"),
    }
    return pd.DataFrame(columns)


def keys_for(frame):
    sources = dict.fromkeys(frame.columns[1:-3], np.float64(0.5))
    return {
        "name": "t", "label": "bad", "today": "decided", "time": "when", "id": "case_id",
        "sources": sources, "categorical": ("code",), "loss": {True: 5, False: 20},
    }  # fmt: skip


def test_a_dataframe_is_read_as_its_csv(frame):
    frame.insert(1, "mixed", [1, "two", None, "three"])
    frame.insert(1, "band", pd.cut([1, 5, np.nan, 9], [0, 4, 10]))
    frame.insert(1, "month", pd.PeriodIndex(["2026-01", None, "2026-02", "2026-02"], freq="M"))
    frame.insert(1, 7, pd.arrays.SparseArray([1.0, np.nan, np.nan, 2.0]))
    frame.to_csv("t.csv", index=False)
    expected = cases(table_domain("t.csv", **keys_for(frame)))
    assert {case.oracle_action for case in expected} == {"True", "False", ""}
    assert cases(table_domain(frame, **keys_for(frame))) == expected
    assert cases(table_domain(frame.set_index("Case ID"), **keys_for(frame))) == expected


@pytest.mark.parametrize("library", ["arrow", "polars", "batches", "nan"])
def test_other_tables_are_read_alike(frame, library):
    frame.to_csv("t.csv", index=False)
    table = pa.Table.from_pandas(frame)
    other = {
        "arrow": lambda: table,
        "polars": lambda: pl.from_arrow(table),
        "batches": lambda: pa.concat_tables([table[:1], table[1:]]).to_reader(),
        "nan": lambda: pl.from_arrow(table).with_columns(pl.col("real").fill_null(np.nan)),
    }[library]()
    found, expected = (cases(table_domain(t, **keys_for(frame))) for t in (other, Path("t.csv")))
    assert in_lower_case(found) == in_lower_case(expected)


def test_it_plans_as_its_domain_file_does():
    small().to_csv("t.csv", index=False)
    Path("table.yaml").write_text(json.dumps(SMALL | {"data": "t.csv"}))
    held = satisfice.plan(table_domain(small(), **SMALL)).to_dict()
    assert held == satisfice.plan("table.yaml").to_dict()
    assert held["metrics"][0]["mean_total_cost"] == 1


def test_later_changes_reach_only_a_new_domain():
    frame = small()
    before = table_domain(frame, **SMALL)
    frame["x"] = 3 - frame["x"]
    after = table_domain(frame, **SMALL)
    ask = {"connectors": {"x": lambda _: {"x": 1}}, "strategy": "planned", "save": False}
    found = [
        satisfice.decide(domain, "Decide.", **ask).terminal.action for domain in (before, after)
    ]
    assert found == ["a", "b"]


def test_it_takes_a_test_table_and_goes_to_workers():
    domain = table_domain({"dev": small(), "test": pl.from_pandas(small()[:6])}, **SMALL)
    runs = Experiment(domain, "test", ["planned"], workers=2).run().runs
    assert [run.terminal.action for run in runs] == ["a", "b"] * 3
    assert satisfice.overview(domain=domain)["data"]["splits"] == {"dev": 40, "test": 6}


@pytest.mark.parametrize(
    ("data", "keys", "said"),
    [
        (small, {"label": "yy"}, 'the dev table: column "yy".*Did you mean "y"'),
        (small, {"lable": "y"}, 'table_domain: key "lable".*Did you mean "label"'),
        (small, {"sources": {"x": -1}}, "table_domain.*from 0"),
        (small, {"sources": {"x": np.nan}}, "table_domain: sources.x.cost"),
        (small, {"sources": ["x"]}, "table_domain: sources"),
        (small, {"loss": {"a": 1, "c": 1}}, 'the dev table, row 1: label "b"'),
        (small, {"known": "y"}, "must stay hidden"),
        (lambda: small()[:0], {}, "no rows"),
        (lambda: small()[["x", "x", "y"]], {}, "both named"),
        (lambda: small()["x"], {}, "is a Series"),
        (lambda: small().to_dict("list"), {}, "DataFrame"),
        (lambda: pl.from_pandas(small()).lazy(), {}, "collect"),
        (lambda: None, {}, "NoneType"),
        (lambda: "absent.csv", {}, "absent.csv"),
    ],
)
def test_a_fault_is_named_at_once(data, keys, said):
    with pytest.raises(InputError, match=said):
        table_domain(data(), **SMALL | keys)
