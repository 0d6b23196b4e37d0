"""JSON Lines as a table: an object a row, and a column for every key that any row has."""

from __future__ import annotations

from itertools import islice
from pathlib import Path
from typing import Any

from satisfice.inputs.documents import read_json_lines
from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.tables import cells
from satisfice.inputs.tables.cells import Chunk, Grid, cell_text
from satisfice.inputs.tables.header import MAX_COLUMNS, Wanted
from satisfice.inputs.tables.spelling import name_key

CHUNK_ROWS = 8192


def read_objects(path: Path, wanted: Wanted) -> Grid:
    if path.stat().st_size >= cells.LARGE_BYTES:
        from satisfice.inputs.tables.arrow import read_regular_json

        if grid := read_regular_json(path, wanted):
            return grid
    asked = {name_key(name) for name in (*wanted.required, *wanted.optional)}
    lines = cells.numbering()
    keys: dict[str, None] = {}
    parts: list[tuple[int, dict[str, Chunk]]] = []
    numbered = read_json_lines(path)
    while batch := list(islice(numbered, CHUNK_ROWS)):
        lines.extend(line for line, _ in batch)
        wanted.check_rows(len(lines), path)
        rows = [row for _, row in batch]
        present = dict.fromkeys(key for row in rows for key in row)
        keys |= present
        if len(keys) > MAX_COLUMNS:
            raise InputError(f"{path}: more than the limit of {MAX_COLUMNS:,} different keys.")
        read = [key for key in present if wanted.others or name_key(key) in asked]
        parts.append((len(rows), {key: _chunk(rows, key) for key in read}))
    _refuse_two_spellings(path, list(keys), asked)
    names = list(keys)
    columns = {
        name: [chunks.get(names[index]) or Chunk.of([""] * size) for size, chunks in parts]
        for name, index in wanted.locate(names, str(path)).items()
    }
    return Grid(str(path), names, columns, lines=lines)


def _chunk(rows: list[dict[str, Any]], key: str) -> Chunk:
    return Chunk.of([cell_text(row.get(key)) for row in rows])


def _refuse_two_spellings(path: Path, keys: list[str], asked: set[str]) -> None:
    """Reading only one of them would make the other's rows look empty."""
    first: dict[str, str] = {}
    for key in keys:
        folded = name_key(key)
        if folded in asked and first.setdefault(folded, key) != key:
            raise InputError(
                f"{path}: a key is spelt both {quote(first[folded])} and {quote(key)}. Use one."
            )
