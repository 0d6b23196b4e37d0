import json
import pickle
import random
import runpy
import tracemalloc
from pathlib import Path

import pytest
from satisfice import Experiment
from satisfice.domains.domain import declared_cost_model
from satisfice.domains.tables import load_table_domain
from satisfice.inputs.errors import InputError
from workbooks import typed_rows, write_workbook

TABLE = """\
ref,customer,age,zone,glucose,salt,amount,verdict,part,secret
1.10,ann,30,01,5.5,140,200,yes,0,a
1.1,bob,41,1,?,NA,50,no,1,b
2,ann,52,02,,138,10,Yes ,1,c
"""
SPEC = {
    "data": "t.csv",
    "label": "verdict",
    "sources": "{zone: 1, lab: {cost: 5, group: blood, columns: [glucose, salt]}}",
    "groups": "{blood: 2}",
    "loss": "{yes: 10, no: 20}",
}


def domain(table=TABLE, **keys):
    if table is not None:
        Path("t.csv").write_text(table, encoding="utf-8")
    lines = [f"{key}: {value}\n" for key, value in (SPEC | keys).items()]
    Path("d.yaml").write_text("".join(lines), encoding="utf-8")
    return load_table_domain(Path("d.yaml"))


def cases(table=TABLE, split="dev", **keys):
    return list(domain(table, **keys)._source.cases(split)[0])


def payloads(case):
    held = case.hidden_evidence
    return {name: source.records[0].payload for name, source in held.items() if source.available}


def caveats(built, **overrides):
    return " ".join(built._source.caveats(declared_cost_model(built).with_overrides(overrides)))


def test_a_row_becomes_a_case():
    found = cases(
        id="ref",
        cluster="customer",
        stake="amount",
        known="age",
        folds="part",
        categorical="[zone]",
    )
    by_id = {case.case_id: case for case in found}
    first = by_id["1.10"]
    assert (first.oracle_action, first.stake, first.cluster, first.fold) == ("yes", 200, "ann", "0")
    assert first.initial_facts == {"age": 30}
    assert payloads(first) == {"zone": {"zone": "01"}, "lab": {"glucose": 5.5, "salt": 140}}
    assert payloads(by_id["1.1"]) == {"zone": {"zone": "1"}}
    assert payloads(by_id["2"])["lab"] == {"glucose": None, "salt": 138}
    assert by_id["2"].oracle_action == "yes"
    assert "secret" not in str(found)


def test_with_ids_the_order_of_rows_changes_nothing():
    header, *rows = TABLE.splitlines()
    assert cases("\n".join([header, *reversed(rows)]), id="ref") == cases(id="ref")


def test_the_domain_holds_no_rows_and_needs_no_table():
    built = domain(id="ref", cluster="customer")
    before = pickle.dumps(built)
    built._source.cases("dev")[0]
    caveats(built)
    assert pickle.dumps(built) == before
    Path("t.csv").unlink()
    assert domain(None).source_ids == pickle.loads(before).source_ids == ("zone", "lab")
    assert caveats(built) == ""
    with pytest.raises(InputError, match="no such file"):
        built._source.cases("dev")[0]


def test_a_changed_table_is_read_again():
    assert cases()[1].oracle_action == "no"
    assert cases(TABLE.replace(",no,", ",yes,").replace("Yes ", "Yes"))[1].oracle_action == "yes"


@pytest.mark.parametrize(
    ("loss", "cells", "expected"),
    [
        ("{0: 1, 1: 1}", [1.0, "0.0"], ["1", "0"]),
        ("{true: 1, false: 1}", [True, "FALSE"], ["true", "false"]),
        ("{yes: 1, no: 1}", ["YES", " No"], ["yes", "no"]),
        ("{01: 1, 1: 1}", ["01", 1], ["01", "1"]),
        ("{A: 1, a: 1}", ["a", "A"], ["a", "A"]),
        ("{NA: 1, EU: 1}", ["NA", "eu"], ["NA", "EU"]),
    ],
)
def test_labels_match_the_keys_of_loss(loss, cells, expected):
    write_workbook("t.xlsx", [["x", "verdict"], *([1, cell] for cell in cells)])
    found = cases(None, data="t.xlsx", sources="{x: 1}", loss=loss)
    assert [case.oracle_action for case in found] == expected


def test_test_is_read_with_the_kinds_and_spellings_of_dev():
    Path("u.csv").write_text("kind,code,n,verdict\nRED,3.0,1,no\n7,x,2,yes\n")
    dev = "kind,code,n,verdict\nRed,3,1,no\nred,4,2,no\nRed,4,3,yes\n"
    keys = {
        "data": "{dev: t.csv, test: u.csv}",
        "sources": "{s: {cost: 1, columns: [kind, code, n]}}",
    }
    assert [payloads(c)["s"]["kind"] for c in cases(dev, **keys)] == ["Red"] * 3
    assert [payloads(c)["s"] for c in cases(dev, "test", categorical="code", **keys)] == [
        {"kind": "Red", "code": 3, "n": 1},
        {"kind": "7", "code": "x", "n": 2},
    ]
    with pytest.raises(InputError, match=r'u\.csv, row 3: code is "x"'):
        cases(dev, "test", **keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"loses": "{}"}, 'Did you mean "loss"?'),
        ({"sources": "{zone: {cots: 1}}"}, 'Did you mean "cost"?'),
        ({"sources": "{zone: }"}, "sources.zone.cost is missing"),
        ({"sources": "{zone: -1}"}, "from 0 to"),
        ({"sources": "{zone: nan}"}, "finite"),
        ({"sources": "{zone: {cost: 1,50}}"}, "decimal point"),
        ({"sources": "{zoen: 1}"}, 'Did you mean "zone"?'),
        ({"sources": "{Verdict: 1}"}, "which is the label column"),
        ({"known": "[ref]", "id": "ref"}, "which is the id column"),
        ({"folds": "salt"}, "which is the folds column"),
        ({"cluster": "zone"}, "which is the cluster column"),
        ({"scenario": "zone"}, "which is the scenario column"),
        ({"stake": "verdict"}, "which is the label column"),
        ({"loss": "{yes: 1, nope: 1}"}, 'row 3: label "no" is not one of yes, nope'),
        ({"loss": "{yes: 1, no: }"}, "loss.no"),
        ({"fallback": "refer"}, '"refer" has no penalty'),
        ({"fallback": "no", "loss": "{yes: {}, no: 1}"}, '"yes" has no penalty'),
        ({"groups": "{}"}, "Add blood under groups"),
        ({"id": "customer"}, 'row 4: customer "ann" is also the id of row 2'),
        ({"stake": "glucose", "sources": "{zone: 1}"}, "row 3: glucose is missing"),
        ({"folds": "1"}, "from 2 to 100"),
        ({"categorical": "[zoen]"}, 'Did you mean "zone"?'),
        ({"data": "{train: t.csv}"}, 'split "train" is not one of dev, test'),
    ],
)
def test_a_faulty_domain_is_refused(keys, message):
    with pytest.raises(InputError) as caught:
        cases(**keys)
    assert message in str(caught.value)


def test_a_slip_among_numbers_is_not_taken_for_a_category():
    with pytest.raises(InputError, match=r'row 3: age is "4l".*under categorical'):
        cases(TABLE.replace(",41,", ",4l,"), known="age")


def test_a_split_that_is_not_there_is_refused():
    with pytest.raises(InputError, match='no split "test"'):
        cases(split="test")


def test_leaks_between_splits_and_folds_are_caveats():
    Path("u.csv").write_text(TABLE.replace("1.1", "9.1").replace("bob", "cy"))
    keys = {"data": "{dev: t.csv, test: u.csv}", "id": "ref", "cluster": "customer"}
    told = caveats(domain(folds="part", **keys))
    assert 'share 1 ids, such as "2"' in told
    assert 'share 1 clusters, such as "ann"' in told
    assert "folds column splits 1" in told
    assert "same table" in caveats(domain(data="{dev: t.csv, test: t.csv}"))
    assert caveats(domain(id="ref", cluster="customer")) == ""


def test_a_placeholder_is_mentioned_until_it_changes():
    built = domain(placeholders="{cost: 5, loss: 10}")
    assert "prices are still in use for lab." in caveats(built)
    assert "penalties are still in use for yes." in caveats(built, costs={"lab": 6})
    assert caveats(built, costs={"lab": 6}, loss={"yes": 11}) == ""


def test_cases_take_little_more_memory_than_their_numbers():
    rng, names = random.Random(0), [f"c{i}" for i in range(30)]
    rows = [",".join([*(f"{rng.random():.4f}" for _ in names), "no"]) for _ in range(3000)]
    cases()
    built = domain(
        "\n".join([",".join([*names, "verdict"]), *rows]),
        sources=json.dumps(dict.fromkeys(names, 1)),
    )
    tracemalloc.start()
    held = built._source.cases("dev")[0]
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert size < 1.5 * 8 * len(names) * len(held)


def test_the_heart_table_is_the_same_as_a_workbook(shared):
    heart = shared / "data/heart"
    write_workbook("heart.xlsx", [["Cleveland"], [], *typed_rows(heart / "cleveland.csv")])
    spec = (heart / "heart.yaml").read_text().replace("cleveland.csv", "heart.xlsx")
    Path("heart.yaml").write_text(spec)
    clean = load_table_domain(heart / "heart.yaml")
    found = list(clean._source.cases("dev")[0])
    assert list(load_table_domain(Path("heart.yaml"))._source.cases("dev")[0]) == found
    assert len(found) == 303
    assert sum(13 - len(payloads(case)) for case in found) == 6
    assert declared_cost_model(clean).price_of_all() == pytest.approx(323.97)


def test_the_example_is_what_its_script_writes(repo):
    example = repo / "examples/table"
    runpy.run_path(str(example / "make_cases.py"))["main"](Path("cases.csv"))
    assert Path("cases.csv").read_text() == (example / "cases.csv").read_text()
    assert len(load_table_domain(example / "invoices.yaml")._source.cases("dev")[0]) == 1500


@pytest.mark.parametrize(
    ("values", "copies", "flagged"), [(1000, 2, True), (1000, 1, False), (3, 2, False)]
)
def test_a_table_that_was_pasted_twice_is_flagged(values, copies, flagged):
    draw = random.Random(0)
    rows = [f"{draw.randrange(values)},{draw.randrange(values)},{i % 2}" for i in range(150)]
    Path("twice.csv").write_text("\n".join(["a,b,right", *rows * copies]))
    Path("twice.yaml").write_text(
        "data: twice.csv\nlabel: right\nsources: {a: 1, b: 1}\nloss: {0: 9, 1: 9}"
    )
    report = Experiment("twice.yaml", strategies=["fetch_all"]).run().report()
    above_the_tables = report.to_text().partition("Cost of a case")[0]
    assert ("50% of the rows repeat another" in above_the_tables) == flagged
    assert any("repeat another" in caveat for caveat in report.caveats) == flagged


SMALL = "data: t.csv\nlabel: right\nsources: {a: {cost: 1}, b: {cost: 2}}\nloss: {x: 9, y: 9}\n"


@pytest.mark.parametrize(
    ("right", "typed", "said"),
    [
        ("cost: 1", "cost:1", '"cost:1" needs a space after its colon'),
        ("cost: 1", "cost: ", "sources.a, cost is empty"),
        (", y: 9", "", "loss needs a line for each label"),
        ("\nloss", "\n loss", "line 4: .* Indent this line"),
    ],
)
def test_a_slip_in_editing_is_named(right, typed, said):
    Path("t.yaml").write_text(SMALL.replace(right, typed))
    with pytest.raises(InputError, match=said):
        load_table_domain(Path("t.yaml"))


def test_a_known_column_that_is_also_sold_is_flagged():
    Path("t.yaml").write_text(SMALL + "known: [A]")
    domain = load_table_domain(Path("t.yaml"))
    (note,) = domain._source.caveats(declared_cost_model(domain))
    assert note.startswith('The source "a" holds only what is known')
