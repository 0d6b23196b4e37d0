"""Tables as R, pandas and databases export them."""

import uuid
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet
from satisfice.inputs.errors import InputError
from satisfice.inputs.tables import cells, read_table


def columns(path):
    table = read_table(path, ["label"], others=True)
    return {name: table.texts(name).tolist() for name in table.names}


@pytest.mark.parametrize("large_bytes", [0, 1 << 20])
@pytest.mark.parametrize(
    "text",
    [
        '"a","b","label"\n"7",3,4,"yes"\n"2",5,NA,"no"\n',
        '"a" "b" "label"\n"1" 3 4 "yes"\n"2" 5 NA "no"\n',
        "a\tb\tlabel\nMazda RX4\t3\t4\tyes\nFiat\t5\tNA\tno\n",
        "a;b;label\r\n7;3;4;yes\r\n2;5;NA;no\r\n\r\n",
        "a,b,label\n1,3,4,yes\n2,5,NA,no\n",
        "a,b,label\nx,3,4,yes\ny,5,NA,no\n",
        '"","a","b","label"\n"1",3,4,"yes"\n"2",5,NA,"no"\n',
        "Unnamed: 0,a,b,label\n0,3,4,yes\n1,5,NA,no\n",
        "a,b,label\n3,4,yes,\n5,NA,no,\n",
    ],
)
def test_row_names_are_no_column(text, large_bytes, monkeypatch):
    monkeypatch.setattr(cells, "LARGE_BYTES", large_bytes)
    Path("t.csv").write_bytes(text.encode())
    assert columns("t.csv") == {"a": ["3", "5"], "b": ["4", "NA"], "label": ["yes", "no"]}


def test_a_short_header_is_noted():
    Path("t.csv").write_text("a\tlabel\nx\t3\tyes\n")
    assert "one cell short" in read_table("t.csv", ["label"]).notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "id,amount,label\n1,12,5,yes\n2,3,25,no\n",
        "amount,label\n12,5,yes\n13,25,no\n",
        "id,amount,label\nc1,$1,200.50,yes\nc2,$3,250,no\n",
        "id,name,label\nc1,Smith, Ann,yes\nc2,Li, Bo,no\n",
        "kind;label\nx;3;yes\nx;4;no\n",
    ],
)
def test_a_split_cell_in_every_row_is_not_taken_for_row_names(text):
    Path("t.csv").write_text(text)
    with pytest.raises(InputError, match=r"line 2: it has \d cells"):
        columns("t.csv")


def period(every):
    return {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": every}


def test_parquets_own_types_are_read():
    key = uuid.UUID(int=2**127 + 5)
    typed = {
        "uuid": (pa.array([key.bytes, None], pa.uuid()), str(key)),
        "json": (pa.array(['{"a": 1}', None], pa.json_()), '{"a": 1}'),
        "binary": (pa.array([b"\xff\x00", None]), "ff00"),
        "counter": (pa.array([b"\x00\x20", None], pa.binary(2)), "0020"),
        "old_text": (pa.array(["é ".encode(), None], pa.large_binary()), "é"),
        "half": (pa.array([0.5, None]).cast(pa.float16()), "0.5"),
        "view": (pa.array(["x", None], pa.string_view()), "x"),
        "month": (pa.array([648, None]), "2024-01"),
        "quarter": (pa.array([217, None]), "2024Q2"),
        "day": (pa.array([19724, None]), "2024-01-02"),
        "label": (pa.array(["yes", None]), "yes"),
        "__index_level_0__": (pa.array([4, 9]), None),
    }
    periods = {"month": "M", "quarter": "Q-DEC", "day": "D"}
    schema = pa.schema(
        pa.field(name, array.type, metadata=period(f'{{"freq": "{periods[name]}"}}'))
        if name in periods
        else pa.field(name, array.type)
        for name, (array, _) in typed.items()
    )
    parquet.write_table(pa.table([array for array, _ in typed.values()], schema), "t.parquet")
    assert columns("t.parquet") == {name: [text] for name, (_, text) in typed.items() if text}
