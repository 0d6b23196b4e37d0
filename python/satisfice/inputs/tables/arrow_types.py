"""Parquet's own types as the text that CSV would hold."""

from __future__ import annotations

import json
from datetime import date, timedelta
from typing import Any
from uuid import UUID

import pyarrow as pa

_BINARY = (
    pa.types.is_binary,
    pa.types.is_large_binary,
    pa.types.is_fixed_size_binary,
    pa.types.is_binary_view,
)


def plain(column: Any, field: Any) -> Any:
    """The column in one of pyarrow's basic types, whether or not pandas has registered its own."""
    about = field.metadata or {}
    kind = about.get(b"ARROW:extension:name", b"").decode()
    settings = about.get(b"ARROW:extension:metadata", b"")
    if isinstance(column.type, pa.BaseExtensionType):
        kind = column.type.extension_name
        if kind == "pandas.period":
            settings = column.type.__arrow_ext_serialize__()
        column = column.storage
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if kind == "arrow.uuid":
        return _texts([value and str(UUID(bytes=value)) for value in column.to_pylist()])
    if kind == "arrow.bool8":
        return column.cast(pa.bool_())
    if kind == "pandas.period":
        every = json.loads(settings)["freq"]
        return _texts([None if n is None else _period(n, every) for n in column.to_pylist()])
    if any(is_kind(column.type) for is_kind in _BINARY):
        return _texts(_decoded(column.to_pylist()))
    if pa.types.is_string_view(column.type):
        return column.cast(pa.string())
    return column.cast(pa.float32()) if pa.types.is_float16(column.type) else column


def _texts(values: list[str | None]) -> Any:
    return pa.array(values, pa.string())


def _decoded(values: list[bytes | None]) -> list[str | None]:
    """Older writers store text as bytes. Other bytes, such as ids, are given in hexadecimal."""
    try:
        texts = [None if value is None else value.decode() for value in values]
        if "".join("".join(filter(None, texts)).split()).isprintable():
            return texts
    except UnicodeDecodeError:
        pass
    return [None if value is None else value.hex() for value in values]


def _period(ordinal: int, every: str) -> str:
    """As pandas prints a year, quarter, month or day. Any other period keeps its serial number."""
    unit = every.partition("-")[0]
    if unit in ("Y", "A"):
        return str(1970 + ordinal)
    if unit == "Q":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    if unit == "M":
        return f"{1970 + ordinal // 12}-{ordinal % 12 + 1:02}"
    return str(date(1970, 1, 1) + timedelta(ordinal)) if unit == "D" else str(ordinal)
