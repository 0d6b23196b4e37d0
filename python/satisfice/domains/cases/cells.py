"""A case's facts and records as flat rows of named cells."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from satisfice.inputs.tables.numbers import read_infinity

STAKE = "(stake)"
RECORDS = "(records)"
MAX_DEPTH = 6
MAX_ITEMS = 100
"""Of a longer list or run of records, only the first are read."""

_SCALARS = frozenset((str, int, float, bool, type(None)))
LARGEST = 1e100


def known_cells(facts: dict[str, Any], stake: float) -> Mapping[str, Any]:
    return {**cells_of([facts]), STAKE: stake}


def cells_of(payloads: Sequence[dict[str, Any]]) -> Mapping[str, Any]:
    """A source's records as one flat row. Where they differ, the row says how."""
    if len(payloads) == 1 and _SCALARS.issuperset(map(type, payloads[0].values())):
        return payloads[0]
    found: dict[str, list[Any]] = {}
    for payload in payloads[:MAX_ITEMS]:
        _gather(payload, "", found, 0)
    cells: dict[str, Any] = {RECORDS: len(payloads)} if len(payloads) > 1 else {}
    for name, values in found.items():
        cells[name] = values[0]
        if len(values) == 1:
            continue
        if all(type(value) in (int, float) for value in values):
            cells[f"{name} (lowest)"], cells[f"{name} (highest)"] = min(values), max(values)
        elif len(texts := sorted({text_of(value) for value in values})) > 1:
            cells[name] = " & ".join(texts)
    return cells


def _gather(value: Any, path: str, found: dict[str, list[Any]], depth: int) -> None:
    if isinstance(value, Mapping):
        for key, inner in value.items() if depth < MAX_DEPTH else ():
            _gather(inner, f"{path}.{key}" if path else str(key), found, depth + 1)
    elif isinstance(value, list | tuple):
        found.setdefault(f"{path} (count)", []).append(len(value))
        for inner in value[:MAX_ITEMS] if depth < MAX_DEPTH else ():
            _gather(inner, path, found, depth + 1)
    elif value is not None:
        found.setdefault(path, []).append(value)


def as_number(cell: Any) -> float:
    """NaN unless it is a number, or text that spells one. Infinity is beyond all others."""
    try:
        number = math.nan if cell is None else float(cell)
    except (TypeError, ValueError, OverflowError):
        number = (isinstance(cell, str) and read_infinity(cell.strip())) or math.nan
    return number if math.isnan(number) else min(max(number, -LARGEST), LARGEST)


def text_of(cell: Any) -> str:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def is_measure(cells: Sequence[Any]) -> bool:
    """Whether nine in ten of the cells that hold anything are numbers."""
    present = [cell for cell in cells if cell is not None]
    numbers = sum(type(cell) is not bool and as_number(cell) == as_number(cell) for cell in present)
    return 10 * numbers > 9 * len(present)
