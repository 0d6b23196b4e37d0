"""Builds HTML and SVG as a tree, so that text is escaped by construction and never by hand."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from satisfice.render.characters import harmless


def element(tag: str, *content: Element | str, **attributes: str | float) -> Element:
    """`class_` is written `class`, and `font_size` is written `font-size`."""
    node = Element(tag)
    for name, value in attributes.items():
        text = harmless(value) if isinstance(value, str) else f"{value:g}"
        node.set(name.rstrip("_").replace("_", "-"), text)
    for item in content:
        if not isinstance(item, str):
            node.append(item)
        elif len(node):
            node[-1].tail = (node[-1].tail or "") + harmless(item)
        else:
            node.text = (node.text or "") + harmless(item)
    return node
