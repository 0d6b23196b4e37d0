"""Takes finished cases out of a batch again, so that they can be decided anew."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.block import Block, take_rows
from satisfice.ledger.encoding import decode_block, encode_block
from satisfice.ledger.traces import traces_without


def remove_cases(connection: sqlite3.Connection, batch: int, positions: Collection[int]) -> None:
    """Rewrites just the blocks and traces that hold these cases, in the caller's transaction."""
    leaving = np.array(sorted(positions), np.int64)
    numbers = connection.execute("SELECT number FROM blocks WHERE batch = ?", (batch,)).fetchall()
    for (number,) in numbers:
        _remove_from_block(connection, number, leaving)
    spans = connection.execute("SELECT rowid, first, last FROM traces WHERE batch = ?", (batch,))
    for row, first, last in spans.fetchall():
        within = leaving[leaving.searchsorted(first) : leaving.searchsorted(last, "right")]
        if len(within):
            _remove_from_traces(connection, row, set(within.tolist()))


def whole_prefix(block: Block, looks: Collection[int]) -> Block:
    """The cases before the first that is missing, clusters whole. The others are the quick ones."""
    positions = block.cases.position
    rows = np.argsort(positions)
    count = int(np.count_nonzero(positions[rows] == np.arange(len(rows))))
    if count and count not in looks and (last := block.cases.cluster_key[rows[count - 1]]):
        count = int(np.argmax(block.cases.cluster_key[rows] == last))
    return block if count == block.n_cases else only_cases(block, positions < count)


def _remove_from_block(connection: sqlite3.Connection, number: int, leaving: NDArray[Any]) -> None:
    (data,) = connection.execute("SELECT data FROM blocks WHERE number = ?", (number,)).fetchone()
    block = decode_block(data)
    stays = ~np.isin(block.cases.position, leaving)
    if not stays.any():
        connection.execute("DELETE FROM blocks WHERE number = ?", (number,))
    elif not stays.all():
        block = only_cases(block, stays)
        connection.execute(
            "UPDATE blocks SET decisions = ?, data = ? WHERE number = ?",
            (block.n_decisions, encode_block(block), number),
        )


def _remove_from_traces(connection: sqlite3.Connection, row: int, leaving: set[int]) -> None:
    (data,) = connection.execute("SELECT data FROM traces WHERE rowid = ?", (row,)).fetchone()
    if (rest := traces_without(data, leaving)) is None:
        connection.execute("DELETE FROM traces WHERE rowid = ?", (row,))
    else:
        connection.execute("UPDATE traces SET data = ? WHERE rowid = ?", (rest, row))


def only_cases(block: Block, cases: NDArray[np.bool_]) -> Block:
    """Kinds that no decision uses any more go too, since a report would still see them."""
    decisions = cases[block.case]
    kinds = np.zeros(len(block.kinds.arm), np.bool_)
    kinds[block.kind[decisions]] = True
    return Block(
        take_rows(block.cases, np.flatnonzero(cases)),
        take_rows(block.kinds, np.flatnonzero(kinds)),
        case=(np.cumsum(cases) - 1).astype(np.uint32)[block.case[decisions]],
        kind=(np.cumsum(kinds) - 1).astype(np.uint32)[block.kind[decisions]],
        wall_ms=block.wall_ms[decisions],
    )
