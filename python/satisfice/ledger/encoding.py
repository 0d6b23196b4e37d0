"""A block as bytes: the length of a JSON header, the header, each column, then a checksum.

Numbers are little-endian, and all before the checksum is padded to a multiple of eight bytes. A
block of format 1 has no checksum. Two signs must agree on that, so that no damage can feign it:
its length is such a multiple, and its header does not end with a newline.
"""

from __future__ import annotations

import json
import zlib
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.block import Block, Cases, Kinds, columns_of
from satisfice.ledger.checksums import DamagedError, has_checksum, with_checksum
from satisfice.ledger.columns import Coded, Texts
from satisfice.ledger.outcome import parse_bill

_ALIGNMENT = 8
_TYPES = {dtype.name: dtype for dtype in map(np.dtype, "?bhiqBHIQefd")}
_STORED_TYPES = {dtype.newbyteorder("<").str for dtype in _TYPES.values()}


def encode_block(block: Block) -> bytes:
    body = bytearray()

    def put(data: bytes) -> list[int]:
        span = [len(body), len(data)]
        body.extend(data + bytes(-len(data) % _ALIGNMENT))
        return span

    def describe(column: Any) -> dict[str, Any]:
        if isinstance(column, Cases | Kinds | Block):
            return {name: describe(part) for name, part in columns_of(column).items()}
        if isinstance(column, Coded):
            return {"values": column.values, "codes": describe(column.codes)}
        if isinstance(column, Texts):
            return {"chunks": [[count, put(data)] for count, data in column.chunks]}
        stored = _smallest(column)
        types = [column.dtype.name, stored.dtype.str]
        return {"rows": len(column), "types": types, "span": put(stored.tobytes())}

    header = json.dumps(describe(block), separators=(",", ":")).encode()
    header += b" " * (-(len(header) + 1) % _ALIGNMENT) + b"\n"
    return with_checksum(len(header).to_bytes(_ALIGNMENT, "little") + header + body)


def decode_block(data: bytes) -> Block:
    """Raises `DamagedError` unless the bytes are a whole block."""
    start = _ALIGNMENT + int.from_bytes(data[:_ALIGNMENT], "little")
    unchecked = len(data) % _ALIGNMENT == 0 and data[start - 1 : start] != b"\n"
    if not unchecked and not has_checksum(data):
        raise DamagedError("a block of outcomes fails its checksum")
    try:
        block = _decode(data, start)
        if not unchecked or _is_consistent(block):
            return block
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError,
            RecursionError, zlib.error):  # fmt: skip
        pass
    raise DamagedError("a block of outcomes is malformed")


def _decode(data: bytes, start: int) -> Block:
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
        if stored not in _STORED_TYPES or np.dtype(stored).kind != _TYPES[wanted].kind:
            raise ValueError(stored)
        values = np.frombuffer(get(entry["span"]), stored).astype(wanted, copy=False)
        return values if len(values) == entry["rows"] else np.broadcast_to(values, entry["rows"])

    def table(entries: dict[str, Any]) -> dict[str, Any]:
        return {name: column(entry) for name, entry in entries.items()}

    cases, kinds = Cases(**table(header.pop("cases"))), Kinds(**table(header.pop("kinds")))
    return Block(cases, kinds, **table(header))


def _is_consistent(block: Block) -> bool:
    """Whether columns agree in length and every index finds its row. It reads all of the block."""

    def has_rows(column: Any, rows: int) -> bool:
        if isinstance(column, Coded):
            known = len(column.values)
            return _are_texts(column.values, known) and _are_indices(column.codes, rows, known)
        if isinstance(column, Texts):
            return sum(count for count, _ in column.chunks) == rows and all(
                _are_texts(json.loads(zlib.decompress(data)), n) for n, data in column.chunks
            )
        return column is None or column.shape == (rows,)

    cases, kinds, decisions = block.n_cases, len(block.kinds.arm), len(block.kind)
    for bill in block.kinds.bill.values:
        parse_bill(bill)
    return (
        all(has_rows(getattr(block.cases, field.name), cases) for field in fields(Cases))
        and all(has_rows(getattr(block.kinds, field.name), kinds) for field in fields(Kinds))
        and has_rows(block.wall_ms, decisions)
        and _are_indices(block.case, decisions, cases)
        and _are_indices(block.kind, decisions, kinds)
        and bool((block.case[1:] >= block.case[:-1]).all())
    )


def _are_texts(values: Any, count: int) -> bool:
    return isinstance(values, list) and len(values) == count and set(map(type, values)) <= {str}


def _are_indices(column: NDArray[Any], rows: int, size: int) -> bool:
    return column.shape == (rows,) and column.dtype == np.uint32 and bool((column < size).all())


def _smallest(column: NDArray[Any]) -> NDArray[Any]:
    """One value for a constant column, and the narrowest type for whole numbers."""
    bits = column.view(f"u{column.itemsize}")
    if len(column) and (bits == bits[0]).all():
        column = column[:1]
    narrow = column.dtype.kind == "u" and len(column)
    stored = np.min_scalar_type(column.max()) if narrow else column.dtype
    return column.astype(stored.newbyteorder("<"), copy=False)
