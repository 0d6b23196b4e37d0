"""Domains made from a table of past decisions, and a short YAML file or the same keys."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from satisfice.domains.domain import Domain
from satisfice.domains.tables.domain import TableDomain
from satisfice.domains.tables.spec import Layout, Spec, make_spec
from satisfice.inputs.documents import MAX_NESTING, too_deep
from satisfice.inputs.errors import InputError
from satisfice.inputs.tables.frames import copy_frame
from satisfice.inputs.yaml_files import read_yaml

_CALL = "table_domain"


def load_table_domain(path: Path) -> Domain:
    """The domain that a YAML file describes. Its tables are not opened until cases are wanted."""
    return _checked(*make_spec(read_yaml(path), str(path), path.parent, path.stem), str(path))


def table_domain(data: Any, **keys: Any) -> Domain:
    """A domain from a table of past cases, with no domain file. The table is checked at once.

    A table in memory is copied, and read as its CSV would be: `NaN`, `NA` and `None` are empty
    cells, and a named index is a column. Errors count its rows from 0.

    Args:
        data: A file's path, or a pandas, Polars or Arrow table; or `{"dev": ..., "test": ...}`.
        **keys: Those of a domain file, of which `label`, `sources` and `loss` are needed. `name`
            is by default the file's, or `table`.

    Example:
        >>> import pyarrow, satisfice
        >>> cases = pyarrow.table({"bureau": [310, 720], "outcome": ["decline", "approve"]})
        >>> loss = {"approve": 100, "decline": 15}
        >>> satisfice.table_domain(cases, label="outcome", sources={"bureau": 2}, loss=loss).name
        'table'
    """
    tables = dict(data) if isinstance(data, Mapping) else {"dev": data}
    if any(isinstance(table, list | tuple) for table in tables.values()):
        raise InputError(f"{_CALL}: data holds lists. Give a path, or pandas.DataFrame(data).")
    paths = {s: os.fspath(t) for s, t in tables.items() if isinstance(t, str | os.PathLike)}
    given = _as_typed(keys | {"data": {split: paths.get(split, ".") for split in tables}}, 0)
    spec, layout = make_spec(given, _CALL, Path(), Path(paths.get("dev", "table")).stem)
    used = [*layout.hidden.values(), *layout.fields, *layout.categorical, layout.stake or ""]
    files = tuple(
        (split, file if split in paths else copy_frame(tables[split], f"the {split} table", used))
        for split, file in layout.files
    )
    domain = _checked(spec, replace(layout, files=files), _CALL)
    for split in tables:
        domain._source.cases(split)
    return domain


def _checked(spec: Spec, layout: Layout, place: str) -> Domain:
    domain = TableDomain(spec, layout)
    try:
        return domain.validate()
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _as_typed(value: Any, depth: int) -> Any:
    """As a YAML file gives it, with text for every key and value. So a label may be 1 or True."""
    if depth > MAX_NESTING:
        raise too_deep(_CALL)
    if hasattr(value, "items"):
        return {str(key): _as_typed(held, depth + 1) for key, held in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        listed = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [_as_typed(held, depth + 1) for held in listed]
    return None if value is None else str(value)
