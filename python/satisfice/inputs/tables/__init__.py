"""The one reader of tables: CSV, TSV, Excel, JSON Lines and Parquet, as people save them."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from pathlib import Path

from satisfice.inputs.documents import MIB, reading
from satisfice.inputs.errors import InputError
from satisfice.inputs.tables.cells import MAX_ROWS, Grid
from satisfice.inputs.tables.frames import Frame
from satisfice.inputs.tables.header import Wanted
from satisfice.inputs.tables.table import Table

MAX_TABLE_BYTES = 16_384 * MIB


def read_table(
    path: Path | str | Frame,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    others: bool = False,
    max_rows: int = MAX_ROWS,
    by_line: bool = False,
) -> Table:
    """The named columns of a table that has at least one row.

    Names match in any letter case and spacing, and the table answers to them as they are given
    here. Other columns are read only with `others`. With `by_line`, a text file's rows are named
    by line in messages, rather than as a spreadsheet would number them.
    """
    wanted = Wanted(tuple(required), tuple(optional), others, max_rows)
    if isinstance(path, Frame):
        grid = path.read(wanted)
    else:
        with reading(path):
            _check_size(Path(path))
            grid = _read(Path(path), wanted)
    table = Table(grid, by_line)
    if not len(table):
        raise InputError(f"{path}: there are no rows under the header. Add some.")
    return table


def table_digest(path: Path | Frame) -> str:
    if isinstance(path, Frame):
        return path.digest
    with reading(path):
        _check_size(path)
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: larger than the limit of 16 GiB. Split it.")
    if not path.is_file():
        raise InputError(f"{path}: this is a folder or a pipe. Name the table's own file.")


def _read(path: Path, wanted: Wanted) -> Grid:
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        from satisfice.inputs.tables.workbook import read_workbook

        return read_workbook(path, wanted)
    if suffix in (".jsonl", ".ndjson"):
        from satisfice.inputs.tables.json_lines import read_objects

        return read_objects(path, wanted)
    if suffix in (".parquet", ".pq"):
        from satisfice.inputs.tables.arrow import read_parquet

        return read_parquet(path, wanted)
    if suffix in (".xls", ".xlsb", ".ods", ".numbers", ".json", ".gz", ".zip", ".yaml", ".yml"):
        raise InputError(
            f"{path}: a {suffix} file is not read as a table. "
            "Save it as .csv, .tsv, .xlsx, .jsonl (one object a line) or .parquet."
        )
    from satisfice.inputs.tables.delimited import read_delimited

    return read_delimited(path, wanted)
