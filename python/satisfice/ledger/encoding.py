"""A block as bytes: the length of a JSON header, the header, then each column, little-endian."""

from __future__ import annotations

import json
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.block import Block, Cases, Kinds
from satisfice.ledger.columns import Coded, Texts

_ALIGNMENT = 8


def encode_block(block: Block) -> bytes:
    body = bytearray()

    def put(data: bytes) -> list[int]:
        span = [len(body), len(data)]
        body.extend(data + bytes(-len(data) % _ALIGNMENT))
        return span

    def describe(column: Any) -> dict[str, Any]:
        if isinstance(column, Cases | Kinds | Block):
            return {field.name: describe(getattr(column, field.name)) for field in fields(column)}
        if isinstance(column, Coded):
            return {"values": column.values, "codes": describe(column.codes)}
        if isinstance(column, Texts):
            return {"chunks": [[count, put(data)] for count, data in column.chunks]}
        stored = _smallest(column)
        types = [column.dtype.name, stored.dtype.str]
        return {"rows": len(column), "types": types, "span": put(stored.tobytes())}

    header = json.dumps(describe(block), separators=(",", ":")).encode()
    header += b" " * (-len(header) % _ALIGNMENT)
    return len(header).to_bytes(_ALIGNMENT, "little") + header + body


def decode_block(data: bytes) -> Block:
    start = _ALIGNMENT + int.from_bytes(data[:_ALIGNMENT], "little")
    header = json.loads(data[_ALIGNMENT:start])
    body = memoryview(data)[start:]

    def get(span: list[int]) -> memoryview:
        return body[span[0] : span[0] + span[1]]

    def column(entry: dict[str, Any]) -> Any:
        if "values" in entry:
            return Coded(entry["values"], column(entry["codes"]))
        if "chunks" in entry:
            return Texts([(count, bytes(get(span))) for count, span in entry["chunks"]])
        wanted, stored = entry["types"]
        values = np.frombuffer(get(entry["span"]), stored).astype(wanted, copy=False)
        return values if len(values) == entry["rows"] else np.broadcast_to(values, entry["rows"])

    def table(entries: dict[str, Any]) -> dict[str, Any]:
        return {name: column(entry) for name, entry in entries.items()}

    cases, kinds = Cases(**table(header.pop("cases"))), Kinds(**table(header.pop("kinds")))
    return Block(cases, kinds, **table(header))


def _smallest(column: NDArray[Any]) -> NDArray[Any]:
    """One value for a constant column, and the narrowest type for whole numbers."""
    bits = column.view(f"u{column.itemsize}")
    if len(column) and (bits == bits[0]).all():
        column = column[:1]
    narrow = column.dtype.kind == "u" and len(column)
    stored = np.min_scalar_type(column.max()) if narrow else column.dtype
    return column.astype(stored.newbyteorder("<"), copy=False)
