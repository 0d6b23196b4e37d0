"""A document as plain text that fits 100 columns."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from satisfice.render.characters import harmless, width, wrap
from satisfice.render.document import (
    Answer,
    Bullets,
    Code,
    Details,
    Document,
    Facts,
    Figure,
    Flowchart,
    Heading,
    Paragraph,
    Part,
    Sliders,
    TextTable,
)

COLUMNS = 100
_GAP = "  "
_NARROWEST_TEXT = 24
_WIDEST_NUMBER = 48


def to_text(document: Document) -> str:
    return "\n".join(line.rstrip() for line in _parts(document.parts, COLUMNS))


def _parts(parts: Sequence[Part], columns: int) -> list[str]:
    lines: list[str] = []
    after_heading = False
    for part in parts:
        if own := _lines(part, columns):
            lines += own if after_heading or not lines else ["", *own]
            after_heading = isinstance(part, Heading)
    return lines


def _lines(part: Part, columns: int) -> list[str]:
    match part:
        case Heading(text) | Paragraph(text):
            return wrap(harmless(text), columns)
        case Bullets(items):
            return [line for item in items for line in _hanging("- ", item, columns)]
        case Facts(pairs):
            names = [harmless(name) for name, _ in pairs]
            widths = [min(max(map(width, names), default=0), columns // 2)]
            widths.append(columns - widths[0] - len(_GAP))
            rows = zip(names, (harmless(value) for _, value in pairs), strict=True)
            return [line for row in rows for line in _row(row, widths, [True, True])]
        case Code(text):
            return [harmless(line) for line in text.split("\n")]
        case TextTable():
            return _table(part, columns)
        case Flowchart():
            from satisfice.render.flowchart import as_lines

            return as_lines(part, columns)
        case Details(summary, parts):
            inner = _parts(parts, columns - len(_GAP))
            return [*wrap(harmless(summary), columns), *(_GAP + line for line in inner)]
        case Figure() | Answer() | Sliders():
            return []


def _hanging(mark: str, text: str, columns: int) -> list[str]:
    first, *rest = wrap(harmless(text), columns - len(mark))
    return [mark + first, *(" " * len(mark) + line for line in rest)]


def _table(table: TextTable, columns: int) -> list[str]:
    header = [harmless(cell) for cell in table.header]
    rows = [[harmless(cell) for cell in row] for row in table.rows]
    is_text = [index in table.text_columns for index in range(len(header))]
    widths = _widths(header, rows, is_text, columns)
    lines: list[str] = []
    for panel in _panels(widths, columns):
        sizes, sides = [widths[i] for i in panel], [is_text[i] for i in panel]
        lines += [""] if lines else []
        lines += _row([header[i] for i in panel], sizes, sides, at_foot=True)
        lines.append(_GAP.join("-" * size for size in sizes))
        for row in rows:
            lines += _row([row[i] for i in panel], sizes, sides)
    return lines


def _widths(
    header: list[str], rows: list[list[str]], is_text: list[bool], columns: int
) -> list[int]:
    """Headings wrap first, and then the widest text. Numbers stay whole."""
    cells = [max((width(row[i]) for row in rows), default=0) for i in range(len(header))]
    widths = [min(max(c, width(h), 1), columns) for c, h in zip(cells, header, strict=True)]
    words = [max(map(width, heading.split(" "))) for heading in header]
    whole = [max(cell, word, 1) for cell, word in zip(cells, words, strict=True)]
    least = [
        min(size, _NARROWEST_TEXT if text else _WIDEST_NUMBER)
        for size, text in zip(whole, is_text, strict=True)
    ]
    for floors in (whole, least):
        while sum(widths) + len(_GAP) * (len(widths) - 1) > columns:
            spare = [i for i, floor in enumerate(floors) if widths[i] > floor]
            if not spare:
                break
            widths[max(spare, key=widths.__getitem__)] -= 1
    return widths


def _panels(widths: list[int], columns: int) -> list[list[int]]:
    """A table that is still too wide goes on below, with its first column again."""
    panels, used = [[0]], widths[0]
    for index, size in enumerate(widths[1:], start=1):
        if used + len(_GAP) + size > columns and len(panels[-1]) > 1:
            panels.append([0])
            used = widths[0]
        panels[-1].append(index)
        used += len(_GAP) + size
    return panels


def _row(
    cells: Sequence[str], widths: Sequence[int], is_text: Sequence[bool], at_foot: bool = False
) -> list[str]:
    step = -1 if at_foot else 1
    stacks = [wrap(cell, size)[::step] for cell, size in zip(cells, widths, strict=True)]
    lines = zip_longest(*stacks, fillvalue="")
    return [_GAP.join(map(_pad, line, widths, is_text)) for line in lines][::step]


def _pad(text: str, columns: int, is_text: bool) -> str:
    space = " " * (columns - width(text))
    return text + space if is_text else space + text
