"""Traces, compressed in blocks of their own so that scoring never reads them."""

from __future__ import annotations

import json
import zlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from satisfice.ledger.outcome import FinishedCase


@dataclass(frozen=True, slots=True)
class CaseTrace:
    position: int
    detail: Any
    traces: list[Any]
    """One a decision, by arm and then by trial, with lists in place of tuples."""


def encode_traces(finished: Sequence[FinishedCase]) -> bytes:
    seen: dict[Hashable, int] = {}
    cases = [
        (case.position, case.detail, [seen.setdefault(o.trace, len(seen)) for o in case.outcomes])
        for case in finished
    ]
    text = json.dumps([list(seen), cases], separators=(",", ":"), default=str, skipkeys=True)
    return zlib.compress(text.encode(), 1)


def decode_traces(data: bytes) -> dict[int, CaseTrace]:
    """By the case's position."""
    traces, cases = json.loads(zlib.decompress(data))
    return {
        position: CaseTrace(position, detail, [traces[index] for index in indices])
        for position, detail, indices in cases
    }
