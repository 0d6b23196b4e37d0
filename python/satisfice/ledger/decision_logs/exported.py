"""The columns that only an export has. In any other log, these names are the user's own."""

from __future__ import annotations

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.tables.table import Column
from satisfice.ledger.decision_logs.log import Log
from satisfice.ledger.outcome import Charge, parse_bill

_HASH = re.compile("(h[0-9a-f]{16})?")
_LARGEST = 1e15


def read_hashes(log: Log) -> NDArray[np.uint64]:
    """Each row's fingerprint of its case, or 0."""
    if not log.saved or "case_hash" not in log.table:
        return np.broadcast_to(np.uint64(0), len(log.table))
    column = log.texts("case_hash")
    for text in column.values:
        if not _HASH.fullmatch(text):
            raise _edited(log, "case_hash", column, text)
    return np.array([int(text[1:] or "0", 16) for text in column.values], np.uint64)[column.codes]


def read_bills(log: Log) -> Column:
    """Each row's model calls, as the store keeps them."""
    if not log.saved or "model_calls" not in log.table:
        return Column.constant("[]", len(log.table))
    column = log.texts("model_calls")

    def checked(text: str) -> str:
        try:
            if all(map(_is_sound, bill := parse_bill(text or "[]"))):
                return json.dumps(bill)
        except (ValueError, TypeError, RecursionError):
            pass
        raise _edited(log, "model_calls", column, text)

    return column.mapped(checked)


def _is_sound(call: Charge) -> bool:
    def is_amount(value: Any) -> bool:
        return type(value) in (int, float) and 0 <= value <= _LARGEST

    optional = call.input_tokens, call.output_tokens, call.reported_usd, call.reserved_usd
    return (
        all(isinstance(name, str) for name in (call.provider, call.model, call.service_tier or ""))
        and all(map(is_amount, (call.cached_tokens, call.cache_write_tokens)))
        and all(value is None or is_amount(value) for value in optional)
    )


def _edited(log: Log, name: str, column: Column, text: str) -> InputError:
    problem = f"{name} {quote(text)} is not what export wrote. Export again, or delete the column."
    return log.table.error(column.row_of(text), problem)
