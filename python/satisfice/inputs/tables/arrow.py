"""Parquet, and the quick way through large text files that have exactly one row on each line.

A text file with anything irregular is left to the plain readers, which can say what and where.
"""

from __future__ import annotations

import codecs
import csv
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from satisfice.inputs.documents import MIB, read_json_lines
from satisfice.inputs.errors import InputError
from satisfice.inputs.tables import cells
from satisfice.inputs.tables.arrow_types import plain
from satisfice.inputs.tables.cells import Chunk, Grid, cell_text
from satisfice.inputs.tables.header import Header, Wanted
from satisfice.inputs.tables.spelling import name_key

BLOCK_BYTES = 4 * MIB
BLOCK_ROWS = 65_536
SAMPLE_ROWS = 5000


def read_parquet(path: Path, wanted: Wanted) -> Grid:
    from pyarrow import parquet

    try:
        with path.open("rb") as stream, parquet.ParquetFile(stream) as file:
            names, count = file.schema_arrow.names, file.metadata.num_rows
            wanted.check_rows(count, path)
            read = {name: names[at] for name, at in wanted.locate(names, str(path)).items()}
            batches = file.iter_batches(BLOCK_ROWS, columns=list(dict.fromkeys(read.values())))
            columns, _ = read_batches(batches, read, path, wanted)
            return Grid(str(path), names, columns, rows=range(1, count + 1))
    except InputError:
        raise
    except (pa.ArrowException, KeyError, OverflowError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as Parquet ({error}). Export it again.") from None


def read_regular_csv(
    path: Path, separator: str, header: Header, located: dict[str, int], wanted: Wanted
) -> Grid | None:
    from pyarrow import csv as arrow_csv

    n_lines, last_line = _scan(path, spaced_quote=f'{separator} "')
    last_row = next(csv.reader([last_line], delimiter=separator), [])
    if not n_lines or last_line.count('"') % 2 or cells.is_total(last_row[: header.width]):
        return None
    read = {name: str(index) for name, index in located.items()}
    try:
        batches = arrow_csv.open_csv(
            path,
            arrow_csv.ReadOptions(
                column_names=[str(index) for index in range(len(header.names))],
                skip_rows_after_names=header.index + 1,
                block_size=BLOCK_BYTES,
            ),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                include_columns=list(dict.fromkeys(read.values())),
                column_types=dict.fromkeys(read.values(), pa.string()),
            ),
        )
        columns, count = read_batches(batches, read, path, wanted)
    except pa.ArrowException:
        return None
    numbers = range(header.index + 2, header.index + 2 + count)
    if numbers.stop - 1 != n_lines:
        return None
    return Grid(str(path), header.names, columns, numbers, numbers, separator)


def read_regular_json(path: Path, wanted: Wanted) -> Grid | None:
    from pyarrow import json as arrow_json

    n_lines, _ = _scan(path)
    sample = [row for _, row in islice(read_json_lines(path), SAMPLE_ROWS)]
    names = list(dict.fromkeys(key for row in sample for key in row))
    try:
        if len(set(map(name_key, names))) < len(names):
            return None
        located = wanted.locate(names, str(path))
        schema = pa.schema([(name, _type([row.get(name) for row in sample])) for name in names])
        batches = arrow_json.open_json(
            path,
            arrow_json.ReadOptions(block_size=BLOCK_BYTES),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        read = {name: names[at] for name, at in located.items()}
        columns, count = read_batches(batches, read, path, wanted)
    except (pa.ArrowException, ValueError, OverflowError):
        return None
    return Grid(str(path), names, columns, lines=range(1, count + 1)) if count == n_lines else None


def merged(chunks: list[Chunk]) -> tuple[list[str], NDArray[np.uint32]]:
    """Packed chunks as one: each value once, and every row's code."""
    coded = pa.chunked_array(
        [chunk.packed.cast(pa.large_string()) for chunk in chunks]
    ).dictionary_encode()
    codes = np.concatenate(
        [
            np.asarray(part.indices).view(np.uint32)[chunk.codes]
            for part, chunk in zip(coded.chunks, chunks, strict=True)
        ]
    )
    values = coded.chunks[-1].dictionary.to_pylist()
    del coded
    pa.default_memory_pool().release_unused()
    return values, codes


def plain_numbers(packed: Any) -> NDArray[np.float64] | None:
    """The values, if each is empty or a finite number as programs write them."""
    from pyarrow import compute

    try:
        numbers = compute.if_else(compute.equal(packed, ""), None, packed).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    values: NDArray[np.float64] = numbers.to_numpy(zero_copy_only=False)
    return values if np.isfinite(values).sum() == len(values) - numbers.null_count else None


def _type(sample: list[Any]) -> Any:
    """The type of a key's values, if pyarrow would give them back exactly as JSON has them."""
    found = pa.array(sample).type
    inner = found.value_type if pa.types.is_list(found) else found
    if pa.types.is_nested(inner):
        raise ValueError("nested values")
    return pa.float64() if pa.types.is_null(found) else found  # A wrong guess only costs time.


def read_batches(
    batches: Iterable[Any], read: dict[str, str], path: Path | str, wanted: Wanted
) -> tuple[dict[str, list[Chunk]], int]:
    columns: dict[str, list[Chunk]] = {name: [] for name in read}
    count = 0
    for batch in batches:
        count += batch.num_rows
        wanted.check_rows(count, path)
        for name, key in read.items() if batch.num_rows else ():
            columns[name].append(_chunk(plain(batch.column(key), batch.schema.field(key))))
    return columns, count


def _chunk(column: Any) -> Chunk:
    is_narrow_decimal = pa.types.is_decimal(column.type) and column.type.bit_width < 128
    if pa.types.is_nested(column.type) or pa.types.is_null(column.type) or is_narrow_decimal:
        return Chunk.of(list(map(cell_text, column.to_pylist())))
    coded = column.dictionary_encode(null_encoding="encode")
    values = coded.dictionary
    codes = cells.narrow(np.asarray(coded.indices), len(values))
    kinds = (pa.types.is_floating, pa.types.is_temporal, pa.types.is_large_string)
    if any(is_kind(values.type) for is_kind in kinds):
        values = values.cast(pa.string())  # The shortest digits, also for 32-bit floats.
    if pa.types.is_string(values.type):
        values = values.fill_null("")
        return Chunk(values.to_pylist, codes, values)
    return Chunk(lambda: list(map(cell_text, values.to_pylist())), codes)


def _scan(path: Path, spaced_quote: str = "") -> tuple[int, str]:
    """The count of lines and the last that is not blank; 0 lines if pyarrow would misread the file.

    The text is decoded on the way, since pyarrow checks only the columns that it is asked for.
    """
    decode = codecs.getincrementaldecoder("utf-8-sig")().decode
    breaks, tail = 0, ""
    with path.open("rb") as file:
        while data := file.read(BLOCK_BYTES):
            text = decode(data)
            if spaced_quote and '"' in text and spaced_quote in tail[-2:] + text:
                return 0, ""
            breaks += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
            tail = (tail + text[-MIB:])[-MIB:]
    last_line = tail.rstrip().rpartition("\n")[2]
    return (0, "") if "\r" in last_line else (breaks + (not tail.endswith("\n")), last_line)
