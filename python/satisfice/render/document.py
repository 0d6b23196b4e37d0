"""What a report says, apart from how it is shown. All text in it is plain and may be a user's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


@dataclass(frozen=True, slots=True)
class Heading:
    text: str


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    tone: Literal["plain", "verdict", "warning", "note"] = "plain"


@dataclass(frozen=True, slots=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True, slots=True)
class Facts:
    """Names and their values, one pair a line."""

    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Code:
    """Lines whose layout matters, such as a command or a tree. They are never wrapped."""

    text: str


@dataclass(frozen=True, slots=True)
class TextTable:
    """Cells are already formatted. The first column names the row."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int] = (0,)
    """These are set to the left and may wrap; the others are numbers, set to the right."""


@dataclass(frozen=True, slots=True)
class Figure:
    """An SVG drawing, such as one from `charts`. The terminal leaves it out."""

    svg: Element
    caption: str


@dataclass(frozen=True, slots=True)
class Box:
    """One step of a flowchart: the answer that leads to it, and what is then done."""

    condition: str
    action: str
    share: float
    cost: float | None
    """The mean total cost of the cases that come this way. A fit flatters it, so none is drawn."""
    branches: Sequence[int] = ()
    """The boxes that follow, by their place in the chart. The first that fits is taken."""
    goes_on: bool = False
    """It is the next stage of a cascade, and is not indented."""
    loops: bool = False
    """It leads back to the box that it came from."""


@dataclass(frozen=True, slots=True)
class Flowchart:
    boxes: Sequence[Box]
    """It starts at the first, and each stands after the one that leads to it."""


@dataclass(frozen=True, slots=True)
class Details:
    """Parts that a page folds away under `summary`."""

    summary: str
    parts: Sequence[Part]


@dataclass(frozen=True, slots=True)
class KeyFigure:
    name: str
    value: str
    note: str = ""


@dataclass(frozen=True, slots=True)
class Answer:
    """A page's first screen. The terminal leaves it out."""

    action: str
    tone: Literal["go", "wait", "keep"]
    headline: str
    figures: Sequence[KeyFigure] = ()
    chart: Sequence[Part] = ()
    beside: Sequence[Part] = ()
    """What stands next to the chart, or under it on a phone."""


@dataclass(frozen=True, slots=True)
class Sliders:
    """Penalties that a page's reader can move. `sliders.js` says what `data` holds."""

    data: Mapping[str, Any]


Part = (
    Heading
    | Paragraph
    | Bullets
    | Facts
    | Code
    | TextTable
    | Figure
    | Flowchart
    | Details
    | Answer
    | Sliders
)


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    """Heads a page. The terminal starts with the first part, so that the verdict comes first."""
    parts: Sequence[Part]
    folded: bool = False
    """Whether a page folds what follows each heading away under it."""
