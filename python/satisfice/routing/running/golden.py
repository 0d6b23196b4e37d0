"""A golden set, from JSON Lines, a table or a list. All of it is checked before the first call."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satisfice.inputs.documents import MIB, read_json, read_json_lines, read_text, reading
from satisfice.inputs.errors import InputError, did_you_mean, quote
from satisfice.routing._values import canonical, described, digest, to_json

if TYPE_CHECKING:
    from satisfice.inputs.tables.table import Column

MAX_ITEMS = 2_000_000
MAX_GOLDEN_BYTES = 2048 * MIB
HASHED = ("id", "input_hash", "expected", "expected_route")

GoldenLike = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
Rows = Iterable[tuple[int, Mapping[str, Any]]]

_REQUIRED = ("input", "expected")
_OPTIONAL = ("id", "expected_route", "cluster", "tier")
_TABLES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq")
_MARKED_NUMBER = re.compile(r"-?[0-9]+(?:[.,\s][0-9]+)+")


@dataclass(slots=True)
class Item:
    id: str
    input: Any
    input_hash: str
    expected: Any
    expected_route: str | None
    cluster: str | None
    tier: Any


@dataclass(frozen=True, slots=True)
class Golden:
    items: list[Item]
    path: str | None
    notes: Sequence[str] = ()

    def describe(self) -> dict[str, Any]:
        columns = (list(map(attrgetter(name), self.items)) for name in HASHED)
        return {"path": self.path, "sha256": content_hash(*columns), "n": len(self.items)}


def content_hash(ids: list[str], inputs: list[str], answers: list[Any], routes: list[Any]) -> str:
    """Of the columns `HASHED`, so that saving the file another way does not change it."""
    return digest([ids, hashlib.sha256("".join(inputs).encode()).hexdigest(), answers, routes])


def load_golden(golden: GoldenLike, routes: Sequence[str] = ()) -> Golden:
    """`routes` are the declared ones, whose spelling a table's labels take."""
    if not isinstance(golden, str | os.PathLike):
        if isinstance(golden, Mapping | bytes) or not isinstance(golden, Iterable):
            raise InputError("The golden set must be a file's path, or a list of dicts.")
        return Golden(_items(_listed(golden, "golden"), "golden", "item {}".format), None)
    path, source = Path(golden), str(golden)
    with reading(path):
        if path.stat().st_size > MAX_GOLDEN_BYTES:
            raise InputError(f"{path}: larger than the limit of 2 GiB. Split it.")
    if path.suffix.lower() in _TABLES:
        return _from_table(path, routes)
    if path.suffix.lower() == ".json" and read_text(path).lstrip().startswith("["):
        items = _items(_listed(read_json(path), source), source, "item {}".format)
    else:
        items = _items(read_json_lines(path), source, "line {}".format)
    return Golden(items, str(path.resolve()))


def _listed(rows: Iterable[Any], source: str) -> Iterator[tuple[int, Mapping[str, Any]]]:
    for number, row in enumerate(rows, start=1):
        place = f"{source}, item {number}"
        if not isinstance(row, Mapping):
            raise InputError(f"{place}: not an object. Give each item an input and an expected.")
        plain = dict(row)
        for key in (*_REQUIRED, *_OPTIONAL):
            if isinstance(value := row.get(key), float) and key in _OPTIONAL:
                continue  # NaN is how a data frame leaves a cell empty.
            if value is not None and type(value) is not str:
                try:
                    plain[key] = json.loads(to_json(value, key))
                except ValueError as error:
                    raise InputError(f"{place}: {str(error).rstrip('.')}.") from None
        yield number, plain


def _from_table(path: Path, routes: Sequence[str]) -> Golden:
    from satisfice.inputs.tables import read_table

    table = read_table(path, _REQUIRED, _OPTIONAL, max_rows=MAX_ITEMS)
    columns = {name: table.texts(name) for name in _OPTIONAL if name in table}
    columns |= {name: table.filled(name) for name in _REQUIRED}
    if "expected_route" in columns:
        columns["expected_route"] = columns["expected_route"].unified(routes)
    if table.separator == ";":  # A spreadsheet saves this way where the comma is the decimal mark.
        columns["expected"] = _with_decimal_points(columns["expected"])
    rows = (
        {name: cell for name, cell in zip(columns, cells, strict=True) if cell}
        for cells in zip(*(column.tolist() for column in columns.values()), strict=True)
    )
    items = _items(enumerate(rows), table.source, table.row_name)
    return Golden(items, str(path.resolve()), table.notes)


def _with_decimal_points(column: Column) -> Column:
    """Numbers such as 1.234,5 as the scorers read them. Any other answer stays as it is."""
    from satisfice.inputs.tables.numbers import COMMA, POINT, read_number

    read = {text: read_number(text) for text in column.values if _MARKED_NUMBER.fullmatch(text)}
    marks = {written.shows for written in read.values() if written}
    if POINT in marks:
        return column
    plain = {
        text: "".join(text.replace(POINT, "").split()).replace(COMMA, POINT)
        for text, written in read.items()
        if written and (COMMA in text or COMMA in marks)
    }
    return column.mapped(lambda text: plain.get(text, text))


def _items(rows: Rows, source: str, where: Callable[[int], str]) -> list[Item]:
    items: list[Item] = []
    first_use: dict[str, int] = {}
    for index, (number, row) in enumerate(rows):
        if index == MAX_ITEMS:
            raise InputError(f"{source}: more than the limit of {MAX_ITEMS:,} items. Split it.")
        try:
            item = _item(row, index)
            if (first := first_use.setdefault(item.id, number)) != number:
                raise InputError(f"id {quote(item.id)} repeats {where(first)}. Change one.")
        except InputError as error:
            raise InputError(f"{source}, {where(number)}: {error}") from None
        items.append(item)
    if not items:
        raise InputError(f"{source}: it is empty. Add items, each with an input and an expected.")
    return items


def _item(row: Mapping[str, Any], index: int) -> Item:
    try:
        given, expected = row["input"], row["expected"]
    except KeyError as error:
        key = error.args[0]
        others = [str(name) for name in row if name not in (*_REQUIRED, *_OPTIONAL)]
        near = did_you_mean(key, others).replace("Did you mean", "Is it spelt")
        raise InputError(f"{quote(key)} is missing. Add it.{near}") from None
    name, route, cluster = row.get("id"), row.get("expected_route"), row.get("cluster")
    if type(name) is not str or not name:
        name = _name(name, "id") or f"g-{index:04}"
    if type(route) is not str or not route:
        route = _name(route, "expected_route")
    route = route and sys.intern(route)
    if cluster is not None:
        cluster = _name(cluster, "cluster")
    if (tier := row.get("tier")) is not None and type(tier) not in (str, int):
        tier = None
    try:
        if type(expected) is not str:
            canonical(expected)
        return Item(name, given, digest(given), expected, route, cluster, tier)
    except ValueError:
        raise InputError("NaN and Infinity are not JSON. Write null, or use quotes.") from None


def _name(value: Any, key: str) -> str | None:
    if value is None or value == "" or value != value:
        return None
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"{key} is {described(value)}; it must be text or a number.")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
