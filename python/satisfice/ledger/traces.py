"""Traces, compressed in blocks of their own so that scoring never reads them."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from satisfice.ledger.checksums import DamagedError, has_checksum, with_checksum
from satisfice.ledger.outcome import FinishedCase

# Records have been through JSON before they get here, so the slow search for circles finds none.
_to_json = json.JSONEncoder(
    separators=(",", ":"), default=str, skipkeys=True, check_circular=False
).encode


@dataclass(frozen=True, slots=True)
class CaseTrace:
    position: int
    detail: Any
    traces: list[Any]
    """One a decision, by arm and then by trial, with lists in place of tuples."""


class TraceBuilder:
    """Takes finished cases a few at a time, and keeps each distinct trace once."""

    def __init__(self) -> None:
        self._seen: dict[Hashable, int] = {}
        self._cases: list[tuple[int, Any, list[int]]] = []

    def add(self, finished: Iterable[FinishedCase]) -> None:
        seen = self._seen
        for case in finished:
            indices = []
            for outcome in case.outcomes:  # A comprehension is a call, which costs as much again.
                indices.append(seen.setdefault(outcome.trace, len(seen)))
            self._cases.append((case.position, case.detail, indices))

    def encoded(self) -> bytes:
        return _packed(list(self._seen), self._cases)


def encode_traces(finished: Iterable[FinishedCase]) -> bytes:
    builder = TraceBuilder()
    builder.add(finished)
    return builder.encoded()


def traces_without(data: bytes, positions: Collection[int]) -> bytes | None:
    """The same block less these cases; None if it holds no other."""
    seen: dict[str, int] = {}
    cases = [
        (position, case.detail, [seen.setdefault(json.dumps(t), len(seen)) for t in case.traces])
        for position, case in decode_traces(data).items()
        if position not in positions
    ]
    return _packed([json.loads(trace) for trace in seen], cases) if cases else None


def _packed(traces: list[Any], cases: Sequence[tuple[int, Any, list[int]]]) -> bytes:
    # A detail may hold a user's values, which pydantic would not all spell as `str` does.
    is_plain = all(case[1] is None for case in cases)
    listed = quick_json(cases, _to_json) if is_plain else _to_json(cases).encode()
    text = b"[%b,%b]" % (quick_json(traces, _to_json), listed)
    return with_checksum(zlib.compress(text, 1))


def _from_json(text: bytes) -> Any:
    """pydantic reads twice as quickly as `json`, but not half of a surrogate pair."""
    import pydantic_core

    try:
        return pydantic_core.from_json(text)
    except ValueError:
        return json.loads(text)


def quick_json(value: Any, slowly: Callable[[Any], str]) -> bytes:
    """pydantic writes floats several times as quickly as `json`, but not all that `slowly` can."""
    import pydantic_core

    try:
        quick = pydantic_core.to_json(value)
    except (ValueError, pydantic_core.PydanticSerializationError):
        return slowly(value).encode()
    return quick if quick.isascii() else slowly(value).encode()


def decode_traces(data: bytes) -> dict[int, CaseTrace]:
    """By the case's position. Raises `DamagedError` unless the bytes are whole."""
    stream = zlib.decompressobj()
    with suppress(zlib.error, ValueError, TypeError, LookupError):
        text = stream.decompress(data)
        # In format 1 nothing follows the stream, and zlib's own weaker check is the only one.
        if stream.eof and (not stream.unused_data or has_checksum(data)):
            traces, cases = _from_json(text)
            return {
                position: CaseTrace(position, detail, [traces[index] for index in indices])
                for position, detail, indices in cases
            }
    raise DamagedError("a block of traces fails its checksum")
