"""A flowchart as lines of text, as nested HTML lists, and as Mermaid."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count
from xml.etree.ElementTree import Element

from satisfice.render.characters import harmless, width, wrap
from satisfice.render.document import Box, Flowchart
from satisfice.render.formats import percent
from satisfice.render.markup import element

HEADER = "cases"
MOST_BOXES = 36
_DEEPEST = 5
"""Below this depth, a box's last branch goes on under it instead of further to the right."""
_NARROWEST = 30
_NOT_PLAIN = re.compile(r"[^\w .,%()/+=-]")


def abridged(chart: Flowchart) -> Flowchart:
    """Keeps the busiest branches. A box whose own are left out says how many steps follow."""
    boxes, shown, waiting = list(chart.boxes), 1, [(-1.0, 0)]
    sizes = [0] * len(boxes)
    for at in reversed(range(len(boxes))):
        sizes[at] = sum(1 + sizes[branch] for branch in boxes[at].branches)
    while waiting and len(boxes) > MOST_BOXES:
        box = boxes[at := heappop(waiting)[1]]
        if at == 0 or shown + len(box.branches) <= MOST_BOXES:
            shown += len(box.branches)
            for branch in box.branches:
                heappush(waiting, (-boxes[branch].share, branch))
        elif box.branches:
            action = ", then ".join(filter(None, [box.action, f"{sizes[at]:,} more branches"]))
            boxes[at] = replace(box, action=action, branches=())
    return Flowchart(boxes)


def as_lines(chart: Flowchart, columns: int) -> list[str]:
    rows = list(_rows(chart, 0, "", "", 0))
    shares = [_share(box) for *_, box in rows]
    size = max(map(len, [HEADER, *shares]))
    longest = max(len(lead) + width(_sentence(box)) for lead, _, box in rows)
    room = min(longest, columns - size - 2)

    def line(text: str, cell: str) -> str:
        return f"{text}{' ' * (room - width(text))}  {cell:>{size}}"

    lines = [line("", HEADER)]
    for (lead, below, box), share in zip(rows, shares, strict=True):
        first, *rest = wrap(_sentence(box), max(room - len(lead), _NARROWEST))
        lines += [line(lead + first, share), *(below + text for text in rest)]
    return lines


def as_element(chart: Flowchart) -> Element:
    """Lists, not a drawing, so that it wraps on a phone and breaks across printed pages."""

    def row(box: Box) -> Element:
        words: list[Element | str] = []
        words += [element("span", box.condition, class_="if"), " "] if box.condition else []
        kind = "check" if box.branches or box.loops else "decide"
        words += [element("span", box.action, class_=kind)] if box.action else []
        share = element("span", _share(box), class_="figure")
        return element("div", element("span", *words), share, class_="row")

    def content(at: int, depth: int) -> Iterator[Element]:
        following: int | None = at
        while following is not None:
            yield row(chart.boxes[following])
            branches, following = _fork(chart, following, depth)
            items = [element("li", *content(branch, depth + 1)) for branch in branches]
            if items:
                yield element("ul", *items, class_="" if following is None else "on")

    name = element("span", HEADER, class_="figure")
    head = element("div", element("span"), name, class_="row head")
    return element("div", head, *content(0, 0), class_="flowchart")


def as_mermaid(chart: Flowchart) -> str:
    lines, numbers = ["flowchart TD"], count()
    waiting: list[tuple[int, int | None]] = [(0, None)]
    while waiting:
        at, parent = waiting.pop()
        box, number = chart.boxes[at], next(numbers)
        texts = filter(None, [box.action, f"{_share(box)} of cases"])
        label = '"' + "<br>".join(map(_quoted, texts)) + '"'
        node = f"n{number}[{label}]" if box.branches or box.loops else f"n{number}([{label}])"
        edge = "" if parent is None else f'n{parent} -->|"{_quoted(box.condition)}"| '
        lines.append(f"    {edge}{node}")
        lines += [f"    n{number} --> n{parent}"] if box.loops else []
        waiting += [(branch, number) for branch in reversed(box.branches)]
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", harmless(text))


def _share(box: Box) -> str:
    return "100%" if box.share == 1 else percent(box.share)


def _sentence(box: Box) -> str:
    return harmless(f"{box.condition}: {box.action}".strip() if box.condition else box.action)


def _fork(chart: Flowchart, at: int, depth: int) -> tuple[Sequence[int], int | None]:
    """The branches to indent, and the one that goes on below them."""
    branches = chart.boxes[at].branches
    last = chart.boxes[branches[-1]] if branches else None
    if last and last.branches and (last.goes_on or depth >= _DEEPEST):
        return branches[:-1], branches[-1]
    return branches, None


def _rows(
    chart: Flowchart, start: int, lead: str, below: str, depth: int
) -> Iterator[tuple[str, str, Box]]:
    """Each box, with what stands before its first line and before its others."""
    at: int | None = start
    while at is not None:
        box = chart.boxes[at]
        yield lead, below, box
        branches, at = _fork(chart, at, depth)
        for branch in branches:
            last = branch == box.branches[-1]
            marks = ("`- ", "   ") if last else ("|- ", "|  ")
            yield from _rows(chart, branch, below + marks[0], below + marks[1], depth + 1)
        lead = below
