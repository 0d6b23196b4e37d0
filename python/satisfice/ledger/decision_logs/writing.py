"""Writes a decision log as CSV, JSON Lines or Parquet. Each distinct cell is encoded once."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from satisfice.inputs.formulas import guard
from satisfice.ledger.columns import Coded

Rows = dict[str, Coded | NDArray[Any]]
"""Columns of text or of numbers. NaN is an empty cell."""

# Some spreadsheets split at all three separators at once, which could lay a formula bare.
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]')
_json_text = json.JSONEncoder(ensure_ascii=False).encode


def write_csv(chunks: Iterable[Rows], file: BinaryIO) -> None:
    for index, rows in enumerate(chunks):
        columns = [_cells(column, _csv_text, "") for column in rows.values()]
        header = [",".join(map(_csv_text, rows))] if index == 0 else []
        _write_lines(chain(header, map(",".join, zip(*columns, strict=True))), "\n", file)


def write_jsonl(chunks: Iterable[Rows], file: BinaryIO) -> None:
    for rows in chunks:
        columns = [
            _cells(column, _json_text, "null", f'{"," if index else "{"}"{name}":')
            for index, (name, column) in enumerate(rows.items())
        ]
        _write_lines(map("".join, zip(*columns, strict=True)), "}\n", file)


def write_parquet(chunks: Iterable[Rows], file: BinaryIO) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    def tables() -> Iterator[Any]:
        for rows in chunks:
            yield pa.table(
                {
                    name: pa.array(list(map(_utf8, column.values)), pa.string()).take(column.codes)
                    if isinstance(column, Coded)
                    else pa.array(column, mask=np.isnan(column))
                    for name, column in rows.items()
                }
            )

    rest = tables()
    first = next(rest)
    with parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], rest):
            writer.write_table(table)


WRITERS = {"csv": write_csv, "jsonl": write_jsonl, "parquet": write_parquet}


def _cells(
    column: Coded | NDArray[Any], encode: Callable[[str], str], empty: str, before: str = ""
) -> list[str]:
    codes: NDArray[np.integer[Any]]
    if isinstance(column, Coded):
        texts, codes = list(map(encode, column.values)), column.codes
    else:
        numbers, codes = np.unique(column, return_inverse=True)
        # NumPy gives the shortest digits of a 32-bit number; Python is quicker for the rest.
        digits = map(str, numbers if column.dtype == np.float32 else numbers.tolist())
        texts = [empty if text == "nan" else text for text in digits]
    cells: list[str] = np.array([before + text for text in texts], object)[codes].tolist()
    return cells


def _csv_text(text: str) -> str:
    text = guard(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _write_lines(lines: Iterable[str], end: str, file: BinaryIO) -> None:
    file.write(_utf8(end.join(chain(lines, [""]))))


def _utf8(text: str) -> bytes:
    """Half an emoji becomes its escape, which JSON reads back."""
    return text.encode("utf-8", "backslashreplace")
