"""HTML as the text that a reader would see."""

from __future__ import annotations

import html
import re
from typing import Any

from satisfice.claims.limits import encoded

MAX_NESTING = 512
MAX_ATTRIBUTES = 2000

_BLOCKS = """address article aside blockquote br caption dd details div dl dt figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol option p pre section summary table title
    tr ul"""
_INLINE = """a abbr b body cite code del em font head html i iframe img ins mark meta noscript s
    script small span strike strong style sub sup svg td template textarea th time u"""
_TAG = re.compile(
    rf"<(?:/?(?:{'|'.join((_BLOCKS + ' ' + _INLINE).split())})(?:/?>|\s[^<>]{{0,2000}}>)"
    r"|!--|!doctype)",
    re.IGNORECASE,
)
_NOT_TEXT = "script, style, svg, iframe, object, del, s, strike"
_HIDDEN = "[hidden], [style], noscript, template, title"
_HIDING_STYLE = re.compile(
    r"display:none|visibility:hidden|(?:font-size|opacity):0(?:px|pt|em|%)?(?:;|!|$)|left:-\d{4}"
)
# A parser would swallow these as unknown tags, and leave what they enclose looking harmless.
_MODEL_TAG = re.compile(
    r"<(?=/?(?:system|assistant|user|human|im_|instruction|prompt|tool|function|invoke|<sys))",
    re.IGNORECASE,
)
_BLOCK_TAG = re.compile(rf"<(?=/?(?:{'|'.join(_BLOCKS.split())})[\s/>])", re.IGNORECASE)
_CELL_TAG = re.compile(r"</t[dh]>", re.IGNORECASE)
_NEVER_NESTED = frozenset(
    """area base br col dd dt embed hr img input li link meta option p param source tbody td th
    thead tr track wbr""".split()  # noqa: SIM905
)
_ANY_TAG = re.compile(r"<(/?)([a-z][a-z0-9]*)([^<>]*)")
_QUOTED = re.compile('"[^"]*"')
# The parser takes quadratic time over the options of a list.
_SELECT = re.compile(r"(?<=[</])select\b", re.IGNORECASE)
_SCRIPT = re.compile(r"(?s)<script\b.*?(?:</script>|\Z)")
_COMMENT = re.compile(r"(?s)<!--(.*?)(?:-->|\Z)")
_TITLE = re.compile(r"<title\b[^<>]{0,200}>([^<]{1,300})<", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});")
_MARKDOWN_LINK = re.compile(
    r"\[([^][\n]{0,200})\]\((?:https?:|[/#])[^()\[\s]{0,2000}(?:\([\w%-]{0,80}\))?\)"
)


class MarkupLimitError(Exception):
    """The page has tags or attributes past a limit, where parsing takes quadratic time."""


def to_text(body: str) -> tuple[str, str]:
    """The visible text and the hidden text. A body that is not HTML only has entities decoded."""
    if "](" in body:
        body = _MARKDOWN_LINK.sub(r"\1", body)
    if "<" not in body or not _TAG.search(body):
        return (
            _ENTITY.sub(lambda found: html.unescape(found[0]), body) if "&" in body else body
        ), ""
    from selectolax.lexbor import LexborHTMLParser

    lowered = body.lower()
    _check_nesting(_SCRIPT.sub("", lowered))
    if "select" in lowered:
        body = _SELECT.sub("span", body)
    body = encoded(body).decode()
    hidden = _COMMENT.findall(body)
    page, blocks = _BLOCK_TAG.subn("\ue000<", _MODEL_TAG.sub("&lt;", body))
    tree = LexborHTMLParser(_with_breaks_inside(page))
    for node in reversed(tree.css(_NOT_TEXT)):
        node.decompose()
    for node in reversed(tree.css(_HIDDEN)):
        if _is_hidden(node):
            hidden.append(node.text())
            node.decompose()
    for node in tree.css("sup"):
        if (raised := node.text(deep=False)).isdigit() or node.css_first("a"):
            node.replace_with(raised.translate(_RAISED) if raised.isdigit() else " ")
    text = tree.root.text() if tree.root else ""
    if blocks:
        text = text.replace("\r", " ").replace("\n", " ").replace("\ue000", "\n\n")
    return text, "\n\n".join(hidden).replace("\ue000", "\n")


_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def page_title(body: str) -> str:
    """What an HTML page's `<title>` holds, still to be cleaned."""
    found = _TITLE.search(body) if "<" in body else None
    return found[1] if found else ""


def _with_breaks_inside(page: str) -> str:
    """Cells keep a space between them, and a row's break moves into its last cell."""
    return _CELL_TAG.sub(" </td>", page).replace("</td>\ue000", "\ue000</td>")


def _is_hidden(node: Any) -> bool:
    if node.tag in ("noscript", "template", "title") or "hidden" in node.attributes:
        return True
    style = (node.attributes.get("style") or "").lower().replace(" ", "")
    return _HIDING_STYLE.search(style) is not None


def _check_nesting(lowered: str) -> None:
    open_tags: dict[str, int] = {}
    depth = 0
    for closing, name, rest in _ANY_TAG.findall(lowered):
        if rest:
            if len(rest) > MAX_ATTRIBUTES and len(_QUOTED.sub("", rest).split()) > MAX_ATTRIBUTES:
                raise MarkupLimitError
            if rest[-1] == "/" and open_tags.get("svg"):
                continue
        if name in _NEVER_NESTED:
            continue
        count = open_tags.get(name, 0)
        if not closing:
            open_tags[name], depth = count + 1, depth + 1
            if depth > MAX_NESTING:
                raise MarkupLimitError
        elif count:
            open_tags[name], depth = count - 1, depth - 1
