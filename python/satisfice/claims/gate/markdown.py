"""Markdown as the text that a reader would see."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

from satisfice.claims.gate.markup import to_text

if TYPE_CHECKING:
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"\A---\n(?=\w+:)(?s:.{0,5000}?)\n---\n")


def markdown_blocks(source: str, wrapped: bool = True) -> Iterator[tuple[str, str]]:
    """Each block's kind (`heading`, `code` or `prose`) and text. A table's rows are prose.

    With `wrapped`, a line break inside a paragraph is a space, as Markdown has it.
    """
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    header: list[str] = []
    row: list[str] = []
    parent = ""
    for token in parser.parse(_FRONT_MATTER.sub("", source)):
        if token.type == "inline":
            text = _inline_text(token, " " if wrapped else "\n")
            if parent in ("th", "td"):
                (header if parent == "th" else row).append(text)
            else:
                yield "prose" if parent == "p" else "heading", text
        elif token.type == "tr_close" and row:
            cells = (
                f"{name}: {cell}".lstrip(": ")
                for name, cell in zip(header, row, strict=False)
                if cell
            )
            yield "prose", ", ".join(cells).rstrip(".") + "."
            row = []
        elif token.type == "table_close":
            header = []
        elif token.type == "html_block":
            yield "prose", to_text(token.content)[0]
        elif token.type in ("fence", "code_block"):
            yield "code", token.content
        parent = token.tag


def _inline_text(block: Token, line_break: str) -> str:
    """By way of HTML, so that struck or hidden text goes as it does from a page."""
    pieces = []
    for token in block.children or ():
        if token.type in ("text", "code_inline"):
            pieces.append(escape(token.content))
        elif token.type == "html_inline":
            pieces.append(token.content)
        elif token.tag == "s":
            pieces.append("<s>" if token.nesting > 0 else "</s>")
        elif token.tag == "br":
            pieces.append(line_break)
    return to_text("".join(pieces))[0]
