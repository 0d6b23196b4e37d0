import json
import math
import random
from pathlib import Path

import pytest
from batches import metrics_of
from satisfice import Experiment, decide
from satisfice.domains.tables import load_table_domain
from satisfice.domains.tables.fields import read_field
from satisfice.inputs.errors import InputError
from satisfice.inputs.tables import read_table


def field(cells, categorical=False, learned=None):
    Path("t.csv").write_text("".join(f"{cell}\tk\n" for cell in ["x", *cells]), encoding="utf-8")
    table = read_table("t.csv", ["x", "k"])
    return read_field(table, "x", categorical, learned), table


def values(cells, categorical=False, learned=None):
    read, _ = field(cells, categorical, learned)
    return [read[row] for row in range(len(cells))]


def table_domain(rows, more=""):
    lines = ["x,right", *(f"{cell},{label}" for cell, label in rows)]
    Path("t.csv").write_text("\n".join(lines), encoding="utf-8")
    Path("t.yaml").write_text(
        f"data: t.csv\nlabel: right\nsources: {{x: 1}}\nloss: {{a: 100, b: 100}}\n{more}"
    )
    return load_table_domain(Path("t.yaml"))


def cost(strategy):
    report = Experiment("t.yaml", strategies=[strategy]).run().report()
    return metrics_of(report, strategy)["mean_total_cost"]


@pytest.mark.parametrize("word", ["NA", "na", "N/A", "null", "NaN"])
def test_a_word_for_missing_is_a_category_beside_empty_cells(word):
    assert values([word, "EU", "", "?", "#N/A"], True) == [word, "EU", None, None, None]
    assert values([word, "1", ""], True) == [word, 1, None]
    assert values([word, "EU"], True) == [None, "EU"]
    assert values([word, "1.5", ""]) == [None, 1.5, None]


def test_test_reads_na_as_dev_did():
    assert values(["na", "2"], True, field(["NA", "2", ""], True)[0]) == ["NA", 2]
    assert values(["NA", ""], True, field(["NA", "EU"], True)[0]) == [None, None]


def test_an_empty_cell_can_be_told_from_an_unavailable_one():
    _, table = field(["", " ", "?", "NA", "3"])
    assert table.texts("x").where("").tolist() == [True, True, False, False, False]


@pytest.mark.parametrize("strategy", ["fetch_all", "planned"])
def test_the_category_na_is_learned_from(strategy):
    table_domain([("NA", "a"), ("EU", "b"), ("", "b")] * 80, "categorical: [x]")
    assert cost(strategy) == 1


@pytest.mark.parametrize(
    "slip", ["denied.", "Denied .", "denied;", "denied...", "'denied'", "“denied”", "den\u200bied"]
)
def test_stray_punctuation_makes_no_new_category(slip):
    assert set(values([slip, "denied", "denied", "paid"])) == {"denied", "paid"}
    assert values([slip], learned=field(["denied", "paid"])[0]) == ["denied"]


def test_marks_that_mean_something_keep_categories_apart():
    cells = ["A", "A+", "A-", "C", "C#", "5", "5'", ".5", "1.5", "15", ".", "-"]
    assert values(cells, True) == cells


@pytest.mark.parametrize(
    "slip", ["deneid", "denid", "dennied", "denief", "denied!", "denied?", "de-nied", "(denied)"]
)
def test_a_rare_near_miss_is_noted_with_both_spellings(slip):
    (note,) = field(["denied", "paid"] * 20 + [slip])[1].notes
    assert f'row 42: x is "{slip}"' in note
    assert '"denied"' in note


@pytest.mark.parametrize(
    ("common", "rare"), [("A41", "A410"), ("BBB", "BBB-"), ("male", "female"), ("USD", "AUD")]
)
def test_a_rare_category_of_its_own_is_not_noted(common, rare):
    assert field([common] * 40 + [rare])[1].notes == []


@pytest.mark.parametrize("text", ["inf", "Inf", "+INF", "Infinity", "∞", ".inf", "1.#INF"])
def test_inf_is_beyond_every_number(text):
    above, below, *_ = values([text, "-" + text.lstrip("+"), text, text, "1e300"])
    assert below < -1e300 < 1e300 < above
    assert values([text, "ART", "CAV"]) == [text, "ART", "CAV"]


def test_inf_is_learned_from_and_decided_on(cli):
    draw = random.Random(0)
    rows = [(round(draw.uniform(0, 3), 2), "a") for _ in range(200)]
    built = table_domain(rows + [("inf", "b"), ("", "a"), ("-inf", "a")] * 40)
    assert cost("fetch_all") == cost("planned") == 1
    for live, label in [(math.inf, "b"), ("∞", "b"), (-math.inf, "a"), (1.0, "a")]:
        done = decide(built, "?", {"x": lambda _, x=live: {"x": x}}, strategy="fetch_all")
        assert done.terminal.action == label
    json.loads(cli("plan", "--domain", "t.yaml", "--json").stdout, parse_constant=pytest.fail)
    Path("t.yaml").unlink()
    cli("init", "t.csv", "--label", "right")
    assert load_table_domain(Path("t.yaml")).source_ids == ("x",)


def test_inf_is_no_stake():
    with pytest.raises(InputError, match='row 3: x is "inf"'):
        field(["1", "inf"])[1].stakes("x")
