"""CRC-32 checksums, by which damage to stored data is noticed before it becomes a figure.

A checksum follows its data, where readers of format 1 overlook it. Such a process may still be
writing to a store that another has migrated, so data without a checksum is read too.
"""

from __future__ import annotations

import zlib

CHECKSUM_BYTES = 4


class DamagedError(ValueError):
    """Stored bytes are not those that were written."""


def with_checksum(data: bytes, context: str = "") -> bytes:
    """`context` is covered by the checksum, but not stored."""
    return data + _checksum(data, context)


def has_checksum(data: bytes, context: str = "") -> bool:
    """Whether `data` ends with the checksum of all that comes before."""
    return data[-CHECKSUM_BYTES:] == _checksum(memoryview(data)[:-CHECKSUM_BYTES], context)


def encode_reply(position: int, call: str, reply: str) -> bytes:
    """A paid call's reply for the journal, tied to the call that it answers."""
    return with_checksum(reply.encode(), f"{position} {call}")


def decode_reply(position: int, call: str, stored: bytes | str) -> str | None:
    """None if it is damaged."""
    if isinstance(stored, str):
        return stored
    whole = isinstance(stored, bytes) and has_checksum(stored, f"{position} {call}")
    return stored[:-CHECKSUM_BYTES].decode() if whole else None


def _checksum(data: bytes | memoryview, context: str) -> bytes:
    start = zlib.crc32(context.encode(errors="surrogatepass"))
    return zlib.crc32(data, start).to_bytes(CHECKSUM_BYTES, "little")
