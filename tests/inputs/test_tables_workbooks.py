import re
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from satisfice.inputs.errors import InputError
from satisfice.inputs.tables import read_table
from workbooks import write_workbook

NAMES = ["id", "amount", "label"]
NOT_CALCULATED = "row 4: amount is a formula that has not been calculated.*save it first"


def columns(names=NAMES, **options):
    table = read_table("t.xlsx", names, **options)
    return {name: table.texts(name).tolist() for name in table.names}


def edit(part, change, added=None):
    with zipfile.ZipFile("t.xlsx") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts[part] = change(parts[part].decode())
    with zipfile.ZipFile("t.xlsx", "w") as archive:
        for name, content in (parts | (added or {})).items():
            archive.writestr(name, content)


def scripted(saved=(0, 0, 0), mode="auto"):
    """A table at C3 of the second sheet, whose amounts are formulas with these saved values."""
    with xlsxwriter.Workbook("t.xlsx") as book:
        book.set_calc_mode(mode)
        book.add_worksheet("Notes").write("A1", "=1+1")
        sheet = book.add_worksheet("Data")
        sheet.write_row("C3", NAMES)
        for row, value in enumerate(saved, 3):
            sheet.write_row(row, 2, [row, None, "yes"])
            sheet.write_formula(row, 3, f"=C{row + 1}*2", None, value)


@pytest.mark.parametrize("mode", ["auto", "manual"])
def test_formulas_that_a_script_saved_as_zero_are_refused(mode):
    scripted(mode=mode)
    with pytest.raises(InputError, match=NOT_CALCULATED):
        columns()
    assert columns(["id", "label"])["id"] == ["3", "4", "5"]


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: xml.replace("</f><v>0</v>", "</f>"),
        lambda xml: xml.replace("</f><v>0</v>", "</f><v/>"),
        lambda xml: re.sub(r"<f>C[56]\*2</f>", '<f t="shared" si="0"/>', xml),
        lambda xml: re.sub(r' r="[DE]\d"', "", xml),
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
    ],
)
def test_formulas_are_found_however_they_are_written(change):
    scripted()
    edit("xl/worksheets/sheet2.xml", change)
    with pytest.raises(InputError, match=NOT_CALCULATED):
        columns()


def test_one_formula_with_no_value_is_refused_unless_it_is_a_total():
    rows = [["Title"], NAMES, [1, 5, "yes"]]
    write_workbook("t.xlsx", [*rows, [2, "=B3*2", "no"]])
    with pytest.raises(InputError, match=NOT_CALCULATED):
        columns()
    write_workbook("t.xlsx", [*rows, ["Total", "=SUM(B3:B3)"]])
    assert columns()["amount"] == ["5"]


def test_calculated_formulas_may_be_zero():
    scripted([0, 8, 0])
    assert columns()["amount"] == ["0", "8", "0"]
    scripted()
    as_excel_saves = {"xl/calcChain.xml": "<calcChain/>"}
    edit("xl/workbook.xml", lambda xml: xml.replace(' fullCalcOnLoad="1"', ""), as_excel_saves)
    assert columns()["amount"] == ["0", "0", "0"]


def merged(rows, *ranges, offset=0):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([None] * offset + row)
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save("t.xlsx")


@pytest.mark.parametrize(("offset", "column"), [(0, "B"), (2, "D")])
def test_a_merged_cell_fills_its_rows(offset, column):
    rows = [[], NAMES, *([n, 7 if n < 30 else 9, "yes"] for n in range(32)), [32, None, "no"]]
    merged(rows, f"{column}3:{column}32", f"{column}33:{column}34", offset=offset)
    assert columns()["amount"] == ["7"] * 30 + ["9", "9", ""]


def test_a_merged_block_fills_its_columns_but_a_title_or_total_does_not():
    rows = [["label"], ["id", "a", "b", "label"], [1, 5, None, "no"], [2, None, None, "no"]]
    merged([*rows, ["Total", None, 10]], "A1:D1", "B3:C4", "A5:B5")
    assert columns(["label"], others=True) == {
        "id": ["1", "2"], "a": ["5", "5"], "b": ["5", "5"], "label": ["no", "no"]
    }  # fmt: skip


def test_a_header_in_two_tiers():
    rows = [["id", "Lab", None, "label"], [None, "a", "b"], [1, 2, 3, "no"]]
    merged(rows, "A1:A2", "B1:C1", "D1:D2")
    expected = {"id": ["1"], "a": ["2"], "b": ["3"], "label": ["no"]}
    assert columns(list(expected)) == columns(["label"], others=True) == expected
    merged([NAMES, [], [1, 2, "no"]], "A1:A2", "B1:B2", "C1:C2")
    assert columns()["id"] == ["1"]


@pytest.mark.parametrize("style", ["yyyy-mm-dd", "mm-dd-yy", "hh:mm", "[h]:mm:ss"])
def test_a_date_out_of_all_range_is_never_a_crash(style, capfd):
    for serial in (-1e12, -1e300, 1e12, 1e300, 3e6, -7e5):
        book = openpyxl.Workbook()
        book.active.append(NAMES)
        book.active.append([1, serial, "no"])
        book.active["B2"].number_format = style
        book.save("t.xlsx")
        try:
            assert columns()["label"] == ["no"]
            assert (serial, style) != (-1e12, "yyyy-mm-dd")
        except InputError as error:
            assert str(error).startswith("t.xlsx")
    assert capfd.readouterr().err == ""


def test_a_large_debt_is_no_date():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", NAMES)
        sheet.write_row("A2", [1, -1e12, "no"], book.add_format({"num_format": '[Red]0 "USD"'}))
    assert columns()["amount"] == ["-1000000000000"]


def test_a_bad_date_is_named_on_the_command_line(cli):
    book = openpyxl.Workbook()
    book.active.append(NAMES)
    book.active.append([1, -1e12, "no"])
    book.active["B2"].number_format = "yyyy-mm-dd"
    book.save("t.xlsx")
    said = cli("init", "t.xlsx", "--label", "label", expect=2).stderr
    assert "t.xlsx, cell B2: it is formatted as a date" in said
    assert "panicked" not in said
    assert not Path("t.yaml").exists()
