import csv
import json
import random
import shlex
from pathlib import Path

import pytest
import yaml
from satisfice.domains.domain import declared_cost_model
from satisfice.domains.tables import load_table_domain
from satisfice.domains.tables.starter import write_starter
from satisfice.inputs.errors import InputError
from workbooks import typed_rows, write_workbook

ROWS = 200
LABELS = random.Random(0).choices(["approve", "reject"], [3, 1], k=ROWS)


def noise(seed, *values):
    rng = random.Random(seed)
    return [rng.choice(values) if values else round(rng.gauss(50, 9), 2) for _ in range(ROWS)]


def guessed(**columns):
    columns = {"score": noise(1), **columns, "outcome": LABELS}
    with Path("t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return write_starter(Path("t.csv"), "outcome", Path("t.yaml"))


def test_each_column_gets_its_part():
    guess = guessed(
        CaseID=range(1000, 1000 + ROWS),
        customer=noise(2, *(f"C{i}" for i in range(150))),
        region=noise(3, "north", "North ", "south"),
        grade=noise(4, 1, 2, 3, 4),
        zip=noise(5, "01", "02", "10"),
        flag=noise(6, 0, 1, None),
        opened=noise(7, "2026-01-02", "2026-02-03"),
        country=["NL"] * ROWS,
        fold=noise(8, 0, 1, 2),
        age=[*noise(9)[:-1], "4l"],
    )
    assert guess.roles == {"id": "CaseID", "folds": "fold"}
    assert guess.sources == ["score", "region", "grade", "zip", "flag"]
    assert guess.categorical == ["region", "grade", "zip"]
    assert set(guess.left_out) == {"customer", "opened", "country", "age"}
    assert "# cluster: customer" in Path("t.yaml").read_text()
    assert [warning.split(", which")[0] for warning in guess.warnings] == [
        't.csv, row 201: age is "4l"'
    ]


@pytest.mark.parametrize(
    "leak",
    [
        lambda label, rng: label.upper(),
        lambda label, rng: int(label == "reject"),
        lambda label, rng: rng.choice(["late", "worn", "fake"]) if label == "reject" else None,
        lambda label, rng: rng.uniform(1, 99) if label == "approve" else 0,
        lambda label, rng: rng.uniform(1, 99) if label == "reject" else None,
        lambda label, rng: rng.random() + (label == "reject"),
        lambda label, rng: "paid" if label == "approve" and rng.random() > 0.005 else "unpaid",
    ],
)
def test_a_column_that_gives_the_answer_away_is_named(leak):
    rng = random.Random(1)
    guess = guessed(later=[leak(label, rng) for label in LABELS])
    assert guess.leaking == ["later"]
    assert '"later" gives the answer away' in guess.warnings[0]
    assert "later: {cost: 1.11}  # placeholder; WARNING" in Path("t.yaml").read_text()


def test_a_good_check_or_a_column_of_rare_values_is_no_leak():
    rng = random.Random(2)
    guess = guessed(
        good=[rng.gauss(3 * (label == "reject"), 1) for label in LABELS],
        rare=noise(3, *(f"kind {i}" for i in range(55))),
    )
    assert guess.sources == ["score", "good", "rare"]
    assert guess.warnings == []


@pytest.mark.parametrize(
    "name", ["yes", "1", "a: b", "#x", "stop", "a|b", "<<", "=1+1", "a\nb", "größe, cm", "~", "[x]"]
)
def test_any_column_name_gives_a_file_that_runs(name):
    guessed(**{name: noise(2)})
    case = load_table_domain(Path("t.yaml"))._source.cases("dev")[0][0]
    payloads = [held.records[0].payload for held in case.hidden_evidence.values()]
    assert payloads[1] == {name: noise(2)[0]}
    assert all(
        isinstance(key, str) for key in yaml.safe_load(Path("t.yaml").read_bytes())["sources"]
    )


@pytest.mark.parametrize(
    ("table", "label", "message"),
    [
        ("x,outcome\n1,a\n2,b\n", "outcom", 'Did you mean "outcome"?'),
        ("x,outcome\n1,a\n2,a\n", "outcome", "has one value"),
        ("x,outcome\n1,a\n2,\n", "outcome", "row 3: outcome is empty"),
        ("id,outcome\n1,a\n2,b\n", "outcome", "no column can serve as a check"),
    ],
)
def test_a_table_that_cannot_run_leaves_no_file(table, label, message):
    Path("t.csv").write_text(table)
    with pytest.raises(InputError) as caught:
        write_starter(Path("t.csv"), label, Path("t.yaml"))
    assert message in str(caught.value)
    assert not Path("t.yaml").exists()


def test_a_slip_among_the_labels_is_pointed_out():
    Path("t.csv").write_text("x,y\n" + "1,approve\n2,reject\n1,reject\n" * 5 + "2,aprove\n")
    (warning,) = write_starter(Path("t.csv"), "y", Path("t.yaml")).warnings
    assert 'row 17: "aprove" is taken for a label of its own. Did you mean "approve"?' in warning


def test_the_printed_command_runs_and_repeats_the_placeholders_until_they_change(slow, cli, repo):
    Path("my cases.csv").write_bytes((repo / "examples/table/cases.csv").read_bytes())
    printed = cli("init", "my cases.csv", "--label", "Outcome").stdout
    command = [*shlex.split(printed.splitlines()[-1])[1:], "--limit", 50, "--json"]
    caveats = " ".join(json.loads(cli(*command).stdout)["caveats"])
    assert "Placeholder prices" in caveats
    assert "Placeholder penalties" in caveats

    file = Path("my cases.yaml")
    edited = file.read_text().replace("{cost: 1.11}", "{cost: 2}")
    file.write_text(edited)
    caveats = " ".join(json.loads(cli(*command).stdout)["caveats"])
    assert "Placeholder prices" not in caveats
    assert "Placeholder penalties" in caveats
    assert (
        "Placeholder" not in cli("evaluate", "--set=loss.approve=9", "--set=loss.reject=3").stdout
    )

    assert "already exists" in cli("init", "my cases.csv", "--label", "outcome", expect=2).stderr
    assert file.read_text() == edited


def test_the_heart_workbook_is_guessed_as_its_authors_describe_it(cli, shared):
    write_workbook("heart.xlsx", typed_rows(shared / "data/heart/cleveland.csv"))
    found = json.loads(cli("init", "heart.xlsx", "--label", "diagnosis", "--json").stdout)
    described = load_table_domain(shared / "data/heart/heart.yaml")
    assert (found["n_cases"], found["folds"], found["warnings"]) == (303, "fold", [])
    assert found["sources"] == list(declared_cost_model(described).prices)
    assert set(found["categorical"]) >= described.categorical


def test_history_leads_to_today_without_being_asked(cli):
    from histories import complete, history, write_table

    rows = [
        {"when": f"2025-{1 + at % 12:02}-15", "result": row.pop("decided")} | row
        for at, row in enumerate(history(complete(400)))
    ]
    said = cli("init", write_table("t.csv", rows), "--label", "outcome").stdout
    text = Path("t.yaml").read_text()
    assert "today's policy" in said
    assert all(line in text for line in ("\ntoday: result", "\nempty: not_run", "\ntime: when"))
    assert load_table_domain(Path("t.yaml")).source_ids == ("size", "score", "survey", "visit")
    assert (
        "against today"
        in cli("experiment", "--domain", "t.yaml", "--strategies", "planned").stdout.lower()
    )
    write_table("u.csv", [row | {"copy": row["result"]} for row in rows])
    assert "--today result" in cli("init", "u.csv", "--label", "outcome", expect=2).stderr
    cli("init", "u.csv", "--label", "outcome", "--today", "Copy")
    assert "\ntoday: Copy" in Path("u.yaml").read_text()
