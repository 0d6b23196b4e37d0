"""A document as one self-contained HTML page, with no script and no network."""

from __future__ import annotations

from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from satisfice.render.characters import harmless
from satisfice.render.document import (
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
    TextTable,
)
from satisfice.render.flowchart import as_element
from satisfice.render.markup import element

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def to_html(document: Document) -> str:
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        element("link", rel="icon", href="data:,"),
        element("title", document.title),
        _style(),
    )
    page = element("html", head, element("body", _article(document), style="margin:0"), lang="en")
    return f"<!doctype html>\n{tostring(page, 'unicode', method='html')}\n"


def to_fragment(document: Document) -> str:
    """For a notebook's `_repr_html_`. Its style reaches nothing outside it."""
    return tostring(element("div", _style(), _article(document)), "unicode", method="html")


def _style() -> Element:
    style = Element("style")
    style.text = files("satisfice.render").joinpath("page.css").read_text(encoding="utf-8")
    return style


def _article(document: Document) -> Element:
    parts = map(_part, document.parts)
    # The second and third classes keep a notebook from reading dollar signs as mathematics.
    classes = "satisfice tex2jax_ignore mathjax_ignore"
    return element("article", element("h1", document.title), *parts, class_=classes)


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
