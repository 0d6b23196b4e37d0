"""Tables as R writes them, where each row starts with a name that the header has no cell for."""

from __future__ import annotations

import re
from collections.abc import Sequence

from satisfice.inputs.tables.spelling import name_key

_ID_NAME = re.compile(r".*(id|#)|(.* )?(no|nr|number|index|row|case|ref|key)\.?")
_BEFORE_COMMA = re.compile(r"\D{0,4}\d[\d.' ]*")
_AFTER_COMMA = re.compile(r"\d[\d.]*\D{0,4}")


def has_row_names(
    names: Sequence[str], rows: Sequence[Sequence[str]], lines: Sequence[str], separator: str
) -> bool:
    """Whether the first rows' extra cell is a name, and not half of a cell that a comma split."""
    rows = [row for row in rows if "".join(row).strip()]
    firsts = [row[0].strip() for row in rows]
    if (
        any(len(row) != len(names) + 1 for row in rows)
        or not any(row[-1].strip() for row in rows)
        or len(set(firsts) - {""}) < len(rows)
    ):
        return False
    if separator != "," or sum(line.startswith('"') for line in lines) > len(rows):
        return True
    counts_rows = any(firsts == [str(n + start) for n in range(len(rows))] for start in (0, 1))
    if counts_rows and not _ID_NAME.fullmatch(name_key(names[0][:200])):
        return True
    return sum(", " in line for line in lines) < len(rows) and not all(map(_may_be_split, rows))


def _may_be_split(row: Sequence[str]) -> bool:
    return any(
        _BEFORE_COMMA.fullmatch(row[at - 1]) and _AFTER_COMMA.fullmatch(row[at])
        for at in range(1, len(row))
    )


def row_names_note(source: str) -> str:
    return (
        f"{source}: the header is one cell short, so the first column is taken for the rows' "
        "names, as R writes them. If another column lacks its name, add it."
    )
