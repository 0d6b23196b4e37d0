"""A document as one self-contained HTML page, which makes no request."""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from satisfice.render.characters import harmless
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
from satisfice.render.flowchart import as_element
from satisfice.render.markup import element

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_JSON_AS_TEXT = {ord(mark): f"\\u{ord(mark):04x}" for mark in "<>&"}
"""Nothing in a script's data can then end the script, or open a comment."""


def to_html(document: Document) -> str:
    scripts, policy = _scripts(document), _POLICY
    if scripts:
        digests = (b64encode(sha256((s.text or "").encode()).digest()).decode() for s in scripts)
        policy += "; script-src " + " ".join(f"'sha256-{digest}'" for digest in digests)
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("meta", http_equiv="Content-Security-Policy", content=policy),
        element("link", rel="icon", href="data:,"),
        element("title", document.title),
        _style(),
    )
    body = element("body", _article(document), *scripts, style="margin:0")
    page = element("html", head, body, lang="en")
    return f"<!doctype html>\n{tostring(page, 'unicode', method='html')}\n"


def to_fragment(document: Document) -> str:
    """For a notebook's `_repr_html_`. Its style reaches nothing outside it."""
    whole = element("div", _style(), _article(document), *_scripts(document))
    return tostring(whole, "unicode", method="html")


def _style() -> Element:
    return _from_file("style", "page.css")


def _scripts(document: Document) -> list[Element]:
    names = ["print.js"] * document.folded
    names += ["sliders.js"] * any(isinstance(part, Sliders) for part in document.parts)
    return [_from_file("script", name) for name in names]


def _from_file(tag: str, name: str) -> Element:
    node = Element(tag)
    node.text = files("satisfice.render").joinpath(name).read_text(encoding="utf-8")
    return node


def _article(document: Document) -> Element:
    parts = _folded(document.parts) if document.folded else map(_part, document.parts)
    # The second and third classes keep a notebook from reading dollar signs as mathematics.
    classes = "satisfice tex2jax_ignore mathjax_ignore"
    classes += " folded" * document.folded
    return element("article", element("h1", document.title), *parts, class_=classes)


def _folded(parts: Sequence[Part]) -> list[Element]:
    nodes: list[Element] = []
    section = None
    for part in parts:
        if isinstance(part, Heading):
            section = element("details", element("summary", _part(part)), class_="section")
            nodes.append(section)
        else:
            (nodes if section is None else section).append(_part(part))
    return nodes


def _part(part: Part) -> Element:
    match part:
        case Heading(text):
            return element("h2", text)
        case Paragraph(text, tone):
            return element("p", text, class_=tone)
        case Bullets(items):
            return element("ul", *(element("li", item) for item in items))
        case Facts(pairs):
            terms = [(element("dt", name), element("dd", value)) for name, value in pairs]
            return element("dl", *(node for pair in terms for node in pair))
        case Code(text):
            block = Element("pre")
            block.text = "\n".join(map(harmless, text.split("\n")))
            return block
        case TextTable():
            return _table(part)
        case Figure(svg, caption):
            return element("figure", svg, element("figcaption", caption))
        case Flowchart():
            return as_element(part)
        case Details(summary, parts):
            return element("details", element("summary", summary), *map(_part, parts))
        case Answer():
            return _answer(part)
        case Sliders(data):
            held = element("script", type="application/json")
            held.text = json.dumps(data, separators=(",", ":")).translate(_JSON_AS_TEXT)
            unless = "The sliders need JavaScript. `--set loss.LABEL=AMOUNT` does the same."
            return element("div", held, element("p", unless, class_="note"), class_="sliders")


def _answer(answer: Answer) -> Element:
    figures = [
        element(
            "div",
            element("div", figure.name, class_="name"),
            element("div", figure.value, class_="value"),
            element("div", figure.note, class_="note"),
        )
        for figure in answer.figures
    ]
    columns = [element("div", *map(_part, own)) for own in (answer.chart, answer.beside) if own]
    return element(
        "section",
        element("h2", answer.action, class_="action"),
        element("div", *figures, class_="figures"),
        element("p", answer.headline, class_="verdict"),
        element("div", *columns, class_="columns"),
        class_=f"answer {answer.tone}",
    )


def _table(table: TextTable) -> Element:
    def cell(tag: str, column: int, text: str, **attributes: str) -> Element:
        kind = "text" if column in table.text_columns else "number"
        return element(tag, text, class_=kind, **attributes)

    head = element("tr", *(cell("th", *pair, scope="col") for pair in enumerate(table.header)))
    body = element("tbody")
    for name, *others in table.rows:
        cells = (cell("td", column, text) for column, text in enumerate(others, start=1))
        body.append(element("tr", cell("th", 0, name, scope="row"), *cells))
    grid = element("table", element("thead", head), body)
    return element("div", grid, class_="scroll", tabindex="0")
