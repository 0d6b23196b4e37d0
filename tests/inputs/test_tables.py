import csv
import datetime
import decimal
import json
import random
import subprocess
import sys
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet
from satisfice.inputs.errors import InputError
from satisfice.inputs.formulas import guard, unguard
from satisfice.inputs.tables import arrow, cells, read_table
from workbooks import write_workbook

NAMES = ["case_id", "amount", "label"]
CLEAN = "case_id,amount,label\n01,1234.5,yes\n02,0.25,no\n1.10,7,yes\n"
EXPECTED = (["01", "02", "1.10"], [1234.5, 0.25, 7.0], ["yes", "no", "yes"])


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    """Large files take another path, which must give the same results."""
    if request.param == "large":
        monkeypatch.setattr(cells, "LARGE_BYTES", 0)


def saved(text, name="t.csv"):
    Path(name).write_bytes(text.encode())
    return name


def content(path):
    table = read_table(path, NAMES)
    labels = table.one_of(table.filled("label"), ["yes", "no"], "label")
    return table.texts("case_id").tolist(), table.numbers("amount").tolist(), labels.tolist()


def refusal(path, **options):
    with pytest.raises(InputError) as caught:
        content(path) if not options else read_table(path, NAMES, **options)
    return str(caught.value)


AS_SAVED = {
    "clean": CLEAN,
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": "case_id;amount;label\n01;1.234,5;yes\n02;0,25;no\n1.10;7;yes\n",
    "quoted decimal commas": 'case_id,amount,label\n01,"1234,5",yes\n02,"0,25",no\n1.10,7,yes\n',
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "title": "Claims, by label\n\n" + CLEAN,
    "padded title": "label,,\n,,\n" + CLEAN,
    "title with a quote": '5" screens\n' + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "group names": "Who,What,\n" + CLEAN,
    "empty rows": CLEAN.replace("no\n", "no\n\n  \n,,\n") + "\n,,\n",
    "bare separators": CLEAN.replace("no\n", "no\n,,\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "space before quotes": CLEAN.replace(",no", ', "no"'),
    "letter case": CLEAN.replace("case_id,amount", "Case ID,AMOUNT").replace("yes", "Yes "),
    "totals": CLEAN + "Total,1241.75,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "other columns": CLEAN.replace("label\n", "label,x,x\n")
    .replace("s\n", "s,,\n")
    .replace("o\n", "o,1,2\n"),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(form, either_size):
    assert content(saved(AS_SAVED[form])) == EXPECTED


def test_every_format_gives_the_same_table(either_size):
    rows = list(zip(*EXPECTED, strict=True))
    objects = "".join(json.dumps(dict(zip(NAMES, row, strict=True))) + "\n" for row in rows)
    parquet.write_table(pa.table(dict(zip(NAMES, EXPECTED, strict=True))), "t.parquet")
    write_workbook("t.XLSX", [["Claims"], [], NAMES, *rows, [], ["Total", 1241.75]])
    for path in (
        saved(objects, "t.jsonl"),
        saved("\ufeff\n" + objects, "u.jsonl"),
        "t.parquet",
        "t.XLSX",
    ):
        assert content(path) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("case_id,amount,label\n\n", "no rows under the header"),
        (CLEAN.replace("amount", "amout"), 'Did you mean "amout"?'),
        ("case_id,Amount,AMOUNT,label\n1,2,3,no\n", "columns 2 and 3 are both named"),
        (CLEAN.replace("0.25", "0,25"), "line 3: it has 4 cells, and the header has 3"),
        (CLEAN[:-5], "line 4: it has 2 cells"),
        (CLEAN.replace(",no", ',"no'), "line 3: a quote opens"),
        (CLEAN[:-4] + '"yes\n', "line 4: a quote opens"),
        (CLEAN.replace(",no", ',"no') + '4,5,"yes"\n', "line 3: a quote opens"),
        ("Title\n\n" + CLEAN.replace(",no", ",noo"), 'row 5: label "noo" is not one of yes, no'),
        (CLEAN.replace(",no", ","), "row 3: label is empty"),
        (CLEAN.replace("01,", '"0\n1",').replace("0.25", "x"), 'row 3 (line 4): amount is "x"'),
    ],
)
def test_a_broken_file_is_refused_with_its_place(text, message, either_size):
    assert message in refusal(saved(text))


def test_files_that_are_no_table_are_refused(either_size):
    Path("latin.csv").write_bytes(CLEAN.replace("01", "é").encode("cp1252"))
    Path("wide.csv").write_bytes(CLEAN.encode("utf-16"))
    Path("folder.csv").mkdir()
    assert "not UTF-8" in refusal("latin.csv")
    assert "not UTF-8" in refusal("wide.csv")
    assert "no such file" in refusal("absent.csv")
    assert "folder" in refusal("folder.csv")
    assert "Excel workbook" in refusal(saved(CLEAN, "t.xlsx"))
    assert "Parquet" in refusal(saved(CLEAN, "t.parquet"))
    assert "Save it as" in refusal(saved(CLEAN, "t.xls"))
    assert "line 2" in refusal(
        saved('{"case_id": 1, "amount": 1, "label": "no"}\n{"case', "t.jsonl")
    )


def test_limits_are_refused(either_size):
    assert "limit of 2 rows" in refusal(saved(CLEAN), max_rows=2)
    assert "limit of 16,384 columns" in refusal(saved(",".join(NAMES + ["x"] * 20_000) + "\n1"))
    assert "limit of 16 MiB" in refusal(saved(CLEAN + "x" * (17 << 20)))
    deep = '{"case_id": 1, "amount": 1, "label": ' + "[" * 100 + "]" * 100 + "}\n"
    assert "nested deeper" in refusal(saved(deep, "t.jsonl"))


def test_a_far_off_cell_is_refused_before_the_sheet_is_loaded():
    book = openpyxl.Workbook()
    book.active.append(NAMES)
    book.active["XFD1048576"] = 1
    book.save("t.xlsx")
    assert "column XFD and row 1,048,576" in refusal("t.xlsx")


def test_a_workbook_names_the_real_sheet_and_row():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for number, row in ((4, NAMES), (5, ["a", 1, "yes"]), (9, ["b", 2, "maybe"])):
        for column, value in enumerate(row, 3):
            sheet.cell(number, column, value)
    book.create_sheet("Blank")
    book.save("t.xlsx")
    assert 'sheet "Data", row 9: label "maybe"' in refusal("t.xlsx")


def test_a_second_sheet_with_the_same_columns_is_mentioned():
    write_workbook("t.xlsx", old=[NAMES, ["a", 1, "no"]], new=[NAMES, ["b", 2, "no"]])
    table = read_table("t.xlsx", NAMES)
    assert table.texts("case_id").tolist() == ["a"]
    assert 'sheet "new" is not' in table.notes[0]


def test_typed_cells_read_as_their_csv_text():
    row = [7.0, 0.1 + 0.2, True, datetime.datetime(2026, 1, 2), 123456789012345]
    write_workbook("t.xlsx", [list("abcde"), row])
    table = read_table("t.xlsx", ["a"], others=True)
    assert [table.texts(name)[0] for name in table.names] == [
        "7", "0.3", "true", "2026-01-02", "123456789012345"
    ]  # fmt: skip
    columns = {
        "a": pa.array([0.1, None], pa.float32()),
        "b": pa.array([2**62 + 1, None]),
        "c": pa.array(["x", None]).dictionary_encode(),
        "d": pa.array([["p", "q"], None]),
        "e": pa.array([decimal.Decimal("1.50"), None]),
        "f": pa.array([None, None]),
        "g": pa.array([False, True]),
        "h": pa.array(["y", None], pa.large_string()),
    }
    parquet.write_table(pa.table(columns), "t.parquet")
    table = read_table("t.parquet", ["a"], others=True)
    assert [table.texts(name).tolist() for name in table.names] == [
        ["0.1", ""], [str(2**62 + 1), ""], ["x", ""], ['["p", "q"]', ""], ["1.50", ""], ["", ""],
        ["false", "true"], ["y", ""],
    ]  # fmt: skip


def test_json_keys_may_come_late_but_not_in_two_spellings(either_size, monkeypatch):
    monkeypatch.setattr(arrow, "SAMPLE_ROWS", 1)
    table = read_table(saved('{"a": 1}\n{"a": "x\u2028y", "b": [1]}\n', "t.jsonl"), ["a"], ["b"])
    assert table.texts("a").tolist() == ["1", "x\u2028y"]
    assert table.texts("b").tolist() == ["", "[1]"]
    with pytest.raises(InputError, match="spelt both"):
        read_table(saved('{"a": 1}\n{"A": 2}\n', "t.jsonl"), ["a"])


@pytest.mark.parametrize("seed", range(20))
def test_any_text_survives_any_separator(seed, either_size, monkeypatch):
    monkeypatch.setattr(arrow, "BLOCK_BYTES", 1024)
    rng = random.Random(seed)
    alphabet = "ab ,;\t|\"'é😀\u2028\x85\0" + "\n" * (seed % 2)
    rows = [
        [f"<{''.join(rng.choices(alphabet, k=rng.randrange(9)))}>" for _ in range(3)]
        for _ in range(rng.choice([1, 50, 300]))
    ]
    with Path("t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=rng.choice(",;\t|")).writerows([NAMES, *rows])
    table = read_table("t.csv", NAMES)
    assert [
        list(row) for row in zip(*(table.texts(n).tolist() for n in NAMES), strict=True)
    ] == rows


def test_rows_keep_their_place_across_chunks(either_size, monkeypatch):
    monkeypatch.setattr(cells, "CHUNK_CELLS", 1)
    monkeypatch.setattr(arrow, "BLOCK_BYTES", 4096)
    rows = [
        ",," if i % 100 == 0 else f"c{i},{i},{'oops' if i == 2999 else 'no'}" for i in range(3000)
    ]
    path = saved("\n".join([",".join(NAMES), *rows]))
    assert "row 3001: label" in refusal(path)
    assert read_table(path, NAMES).numbers("amount").tolist() == [i for i in range(3000) if i % 100]


def test_a_regular_large_file_takes_the_quick_path(monkeypatch):
    monkeypatch.setattr(cells, "LARGE_BYTES", 0)
    monkeypatch.setattr(cells.Chunk, "of", None)
    assert content(saved("\ufeffTitle\r\n\r\n" + CLEAN.replace("\n", "\r\n") + "\r\n")) == EXPECTED
    assert content(saved('{"case_id": 1, "amount": 2.5, "label": "no"}\n', "t.jsonl"))[1] == [2.5]


def test_a_small_file_does_not_import_pyarrow():
    code = (
        "import sys; from satisfice.inputs.tables import read_table;"
        "read_table('t.csv', ['amount']).numbers('amount'); assert 'pyarrow' not in sys.modules"
    )
    saved(CLEAN)
    subprocess.run([sys.executable, "-c", code], check=True)


def test_guarded_text_never_starts_a_formula_and_reads_back():
    rng = random.Random(0)
    for _ in range(3000):
        text = "".join(rng.choices("'=+-@\t\r a1", k=rng.randrange(5)))
        assert not guard(text).lstrip(" ").startswith(tuple("=+-@\t\r"))
        assert unguard(guard(text)) == text
    assert guard("o'clock") == "o'clock"
