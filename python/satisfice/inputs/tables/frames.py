"""A pandas, Polars or Arrow table, read as the same table saved as CSV would be."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from satisfice.inputs.errors import InputError
from satisfice.inputs.tables.cells import Grid, cell_text
from satisfice.inputs.tables.header import Wanted
from satisfice.inputs.tables.spelling import name_key


@dataclass(frozen=True, slots=True)
class Frame:
    """A packed copy of some of a table's columns, which later changes to it do not reach."""

    name: str
    header: tuple[str, ...]
    digest: str
    packed: bytes = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.name

    def read(self, wanted: Wanted) -> Grid:
        import pyarrow as pa

        from satisfice.inputs.tables.arrow import read_batches

        read = {name: str(at) for name, at in wanted.locate(self.header, self.name).items()}
        columns, count = read_batches(pa.ipc.open_stream(self.packed), read, self.name, wanted)
        return Grid(self.name, self.header, columns, rows=range(count), separator=",")


def copy_frame(table: Any, name: str, columns: Collection[str]) -> Frame:
    """Only these columns are kept, in any spelling."""
    import pyarrow as pa

    from satisfice.inputs.tables.arrow import BLOCK_ROWS

    keys, sink = set(map(name_key, columns)), pa.BufferOutputStream()
    try:
        header, convert = _columns(table, name)
        names = tuple(str(column).strip() for column in header)
        kept = pa.table({str(at): convert(at) for at, n in enumerate(names) if name_key(n) in keys})
        options = pa.ipc.IpcWriteOptions(compression="zstd")
        with pa.ipc.new_stream(sink, kept.schema, options=options) as stream:
            stream.write_table(kept.combine_chunks(), BLOCK_ROWS)
    except InputError:
        raise
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise InputError(
            f"{name} cannot be read ({error}). Save it as CSV, and give that."
        ) from None
    packed = sink.getvalue().to_pybytes()
    return Frame(name, names, hashlib.sha256(packed).hexdigest(), packed)


def _columns(table: Any, name: str) -> tuple[list[Any], Any]:
    """The columns' names, and a function that gives the one at a place as Arrow's."""
    import pyarrow as pa

    if hasattr(table, "iloc") and hasattr(table, "columns"):
        levels = [n for n in table.index.names if n is not None and n not in table.columns]
        frame = table.reset_index(levels) if levels else table
        return list(frame.columns), lambda at: _from_pandas(frame.iloc[:, at])
    if hasattr(table, "get_columns") and hasattr(table, "write_csv"):
        return table.columns, lambda at: _from_polars(table.to_series(at))
    if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "dtype"):
        whole = pa.table(table)
        return whole.column_names, lambda at: _from_arrow(whole.column(at), whole.field(at))
    way_out = "Call .collect() on it." if hasattr(table, "collect") else (
        "Give a file's path, or a pandas, Polars or Arrow table."
    )  # fmt: skip
    raise InputError(f"{name} is a {type(table).__name__}. {way_out}")


def _from_pandas(series: Any) -> Any:
    """All but numbers are spelt by pandas itself, whose columns may mix any objects."""
    import pyarrow as pa

    series = series.sparse.to_dense() if hasattr(series, "sparse") else series
    if hasattr(series, "cat"):
        codes = pa.array(series.cat.codes.to_numpy(), mask=series.isna().to_numpy(bool))
        return _from_pandas(series.cat.categories.to_series()).take(codes)
    if series.dtype.kind in "iuf":
        return _from_arrow(pa.array(series, from_pandas=True))
    texts = series.astype(str).to_numpy(object)
    return pa.array(texts, pa.large_string(), mask=series.isna().to_numpy(bool))


def _from_polars(series: Any) -> Any:
    import pyarrow as pa

    if str(series.dtype).startswith(("Object", "Int128", "UInt128")):
        return pa.array(map(cell_text, series.to_list()), pa.large_string())
    return _from_arrow(series.to_arrow())


def _from_arrow(column: Any, about: Any = None) -> Any:
    """NaN is an empty cell, and times are no finer than they need be."""
    import pyarrow as pa
    from pyarrow import compute

    from satisfice.inputs.tables.arrow_types import plain

    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    column = plain(column, about or pa.field("", column.type))
    if pa.types.is_floating(column.type):
        return compute.if_else(compute.is_nan(column), None, column)
    if pa.types.is_timestamp(column.type):
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.timestamp("s", column.type.tz))
        if not column.type.tz and compute.floor_temporal(column, unit="day").equals(column):
            return column.cast(pa.date32())
    return column
