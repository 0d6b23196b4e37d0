"""Writes a first domain file for a table."""

from __future__ import annotations

import os
from pathlib import Path

from satisfice.domains.tables import load_table_domain
from satisfice.domains.tables.cases import MAX_CASES
from satisfice.domains.tables.guess import Guess, guess_columns
from satisfice.domains.tables.template import render
from satisfice.inputs.errors import InputError
from satisfice.inputs.tables import read_table


def write_starter(table: Path, label: str, target: Path, today: str | None = None) -> Guess:
    """`target` is left behind only if it runs as it is, and is never overwritten."""
    if os.path.lexists(target):
        raise InputError(
            f"{target} already exists, and is left as it is. Rename or delete it to start again."
        )
    named = [label, *filter(None, [today])]
    guess = guess_columns(read_table(table, named, others=True, max_rows=MAX_CASES), label, today)
    text = render(guess, table.stem, _from_folder(table, target.parent))
    try:
        with target.open("x", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
    except OSError as error:
        raise InputError(
            f"{target}: cannot be written ({error.strerror}). Run this in a folder of your own."
        ) from None
    try:
        load_table_domain(target)._source.cases("dev")
    except InputError:
        target.unlink()
        raise
    return guess


def _from_folder(table: Path, folder: Path) -> str:
    """As it was typed, but relative where the two files can be moved together."""
    inside = table.is_absolute() and table.is_relative_to(folder.absolute())
    return (table.relative_to(folder.absolute()) if inside else table).as_posix()
