"""Bars, intervals and lines as SVG.

Widths are percentages and heights are pixels, so a chart fills a phone or a page while its text
keeps its size. Colour never carries meaning alone: fills are hatched and lines have their marks.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from xml.etree.ElementTree import Element, tostring

from satisfice.render import formats
from satisfice.render.axes import Axis
from satisfice.render.characters import harmless, shorten_name, width
from satisfice.render.markup import element

Label = Callable[[float], str]

_INK, _MUTED, _GRID, _TRACK = "#1b1f24", "#555e68", "#e1e5ea", "#f2f4f6"
# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#000000")
_HATCHES = ("", "M0 3h6", "M-1 1l2-2M0 6l6-6M5 7l2-2", "M3 0v6")
_DASHES = ("none", "7 3", "2 3", "10 3 2 3")
_MARKS = (
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "M-4-4h8v8h-8z",
    "M0-5l5 9h-10z",
    "M0-5l5 5l-5 5l-5-5z",
    "M0 5l5-9h-10z",
    "M-5-2h3v-3h4v3h3v4h-3v3h-4v-3h-3z",
    "M5 0l-9 5v-10z",
    "M-5 0l9 5v-10z",
)
_ROW = 44
_MOST_MARKS = 9


def bars(
    title: str,
    parts: Sequence[str],
    rows: Sequence[tuple[str, Sequence[float], str]],
    stressed: Collection[str] = (),
) -> Element:
    """Stacked bars. A row is its name, an amount for each of `parts`, and the text at its end.

    If some rows are `stressed`, the others are paler.
    """
    top = 30 if len(parts) > 1 else 0
    svg = _canvas(title, top + _ROW * len(rows))
    svg.append(element("defs", *map(_hatch, range(len(parts)))))
    x = 0
    for index, part in enumerate(parts if top else ()):
        if any(amounts[index] for _, amounts, _ in rows):
            svg.append(element("rect", x=x, y=3, width=14, height=14, fill=_fill(index)))
            svg.append(_text(part, x + 19, 15))
            x += 36 + 7 * width(part)
    longest = max((sum(amounts) for _, amounts, _ in rows), default=0) or 1
    for row, (name, amounts, end) in enumerate(rows):
        y, start = top + _ROW * row, 0.0
        labels = _row_labels(name, end, y)
        for label in labels if stressed else ():
            label.set("font-weight", "700" if name in stressed else "400")
        svg.extend(labels)
        # The track leads the eye from a short bar to its figure.
        svg.append(_line(0, y + 28, "100%", y + 28, _TRACK, 16))
        for index, amount in enumerate(amounts):
            share = amount / longest
            bar = element("rect", x=_at(start), y=y + 20, width=_at(share), height=16)
            bar.set("fill", _fill(index))
            if stressed and name not in stressed:
                bar.set("opacity", "0.45")
            bar.append(element("title", f"{parts[index]}: {formats.money(amount)}"))
            svg.append(bar)
            start += share
    return svg


def intervals(
    title: str,
    rows: Sequence[tuple[str, float | None, Sequence[float] | None, Sequence[float] | None, str]],
    label: Label = formats.number,
    *,
    sides: tuple[str, str] | None = None,
    reach: float = math.inf,
) -> Element:
    """Differences around zero.

    A row is its name, its value if it has just one, an interval drawn as a line, a narrower one
    drawn as a band, and the text at its end. `sides` names what lies left and right of zero. What
    is further from zero than `reach` may run off the axis, and then ends in an arrow.
    """
    foot = _ROW * len(rows)
    svg = _canvas(title, foot + (42 if sides else 24))
    values = (x for _, value, ends, band, _ in rows for x in (value, *(ends or ()), *(band or ())))
    axis = Axis.linear([0.0, *(min(max(x, -reach), reach) for x in values if x is not None)])

    def at(value: float) -> str:
        return _at(0.02 + 0.96 * min(max(axis.share(value), 0), 1))

    def is_inside(value: float) -> bool:
        return -1e-6 <= axis.share(value) <= 1 + 1e-6

    def stop(value: float, y: float) -> Element:
        if is_inside(value):
            return _line(at(value), y - 5, at(value), y + 5, _COLOURS[0], 2)
        arrow = element("path", d=f"M0-6l{math.copysign(7, value):g} 6L0 6z", fill=_COLOURS[0])
        return element("svg", arrow, x=at(value), y=y, overflow="visible")

    svg.extend(_tick_labels(axis, at, label, foot + 16))
    if sides and axis.low < 0:
        svg.append(_text(f"← {sides[0]}", "2%", foot + 36, fill=_MUTED))
    if sides and axis.high > 0:
        svg.append(_text(f"{sides[1]} →", "98%", foot + 36, fill=_MUTED, text_anchor="end"))
    for row, (name, value, ends, band, end) in enumerate(rows):
        y = _ROW * row + 29
        svg.extend(_row_labels(name, end, _ROW * row))
        for tick in axis.ticks:
            svg.append(_line(at(tick), y - 11, at(tick), y + 11, _GRID if tick else _INK, 1))
        if band:
            svg.append(_line(at(band[0]), y, at(band[1]), y, "#9ccdeb", 12))
        if ends:
            svg.append(_line(at(ends[0]), y, at(ends[1]), y, _COLOURS[0], 2))
        svg.extend(stop(x, y) for x in ends or ())
        if value is None:
            svg.extend(
                _line(at(x), y - 6, at(x), y + 6, _INK, 2) for x in filter(is_inside, band or ())
            )
        elif not is_inside(value):
            svg.append(stop(value, y))
        else:
            svg.append(element("circle", cx=at(value), cy=y, r=4.5, fill=_INK))
    return svg


def lines(
    title: str,
    series: Mapping[str, Sequence[tuple[float, float]]],
    x_title: str,
    y_title: str,
    *,
    x_label: Label = formats.number,
    y_label: Label = formats.number,
    logarithmic: bool = False,
    rules: Sequence[float] = (),
    x_ticks: Sequence[float] = (),
) -> Element:
    """A line through each series' points, and a labelled upright rule at each x of `rules`.

    `logarithmic` applies to x, and to y too where its values are positive and far apart. Such an
    x axis takes its ticks from `x_ticks`, which must span the points, or else from the points.
    """
    xs = [x for points in series.values() for x, _ in points]
    ys = [y for points in series.values() for _, y in points]
    across = Axis.ratios(x_ticks or xs) if logarithmic else Axis.linear(xs)
    is_steep = logarithmic and 0 < 8 * min(ys) < max(ys)
    up = Axis.decades(ys) if is_steep else Axis.linear(ys, 5)
    top, foot = 44, 300
    keys_a_row = 2 if max(map(width, series)) <= 20 else 1
    svg = _canvas(title, foot + 56 + 20 * -(-len(series) // keys_a_row))

    def at(x: float) -> str:
        return _at(0.11 + 0.87 * across.share(x))

    def height(y: float) -> float:
        return round(foot - (foot - top) * up.share(y), 1)

    svg.append(_text(y_title + (" (log scale)" if is_steep else ""), 0, 13, fill=_MUTED))
    for tick in up.ticks:
        svg.append(_line(0, height(tick), "100%", height(tick), _GRID, 1))
        svg.append(_text(y_label(tick), 0, height(tick) - 3, fill=_MUTED, font_size=11))
    svg.extend(_tick_labels(across, at, x_label, foot + 18))
    svg.append(_text(x_title, "55%", foot + 37, fill=_MUTED, text_anchor="middle"))
    labelled = -1.0
    for x in sorted(x for x in rules if across.low <= x <= across.high):
        svg.append(_line(at(x), top - 10, at(x), foot, _MUTED, 1, "3 3"))
        if across.share(x) - labelled > 0.15:
            labelled = across.share(x)
            side = "end" if labelled > 0.9 else "middle"
            svg.append(_text(x_label(x), at(x), top - 14, text_anchor=side, font_size=12))
    for index, (name, points) in enumerate(series.items()):
        style = (_COLOURS[index % len(_COLOURS)], 2, _DASHES[index % len(_DASHES)])
        # A polyline takes no percentages, so it is drawn in a box of its own that stretches.
        path = " ".join(f"{at(x)[:-1]},{height(y):g}" for x, y in points)
        line = element("polyline", points=path, fill="none", stroke=style[0], stroke_width=2)
        line.attrib |= {"stroke-dasharray": style[2], "vector-effect": "non-scaling-stroke"}
        box = {"viewBox": f"0 0 100 {foot + 4}", "preserveAspectRatio": "none"}
        svg.append(element("svg", line, width="100%", height=foot + 4, **box))
        marked = points[:: -(-len(points) // _MOST_MARKS) or 1]
        svg.extend(_mark(index, at(x), height(y)) for x, y in marked)
        row, column = divmod(index, keys_a_row)
        key = element("svg", x=_at(column / 2), y=foot + 52 + 20 * row, width=_at(1 / keys_a_row))
        key.extend([_line(0, 9, 24, 9, *style), _mark(index, "12", 9), _text(name, 29, 13, 38)])
        svg.append(key)
    return svg


def to_svg(chart: Element, pixels: int = 720) -> str:
    """A chart as a file of its own, under its title. It is on white, to suit any background."""
    margin, top, height = 16, 48, float(chart.attrib["height"])
    font = {name: chart.attrib[name] for name in ("font-family", "fill")}
    whole = element(
        "svg",
        element("rect", width="100%", height="100%", fill="#fff"),
        _text(chart.attrib["aria-label"], margin, 30, 80, font_size=15, font_weight=600, **font),
        element("svg", chart, x=margin, y=top, width=pixels - 2 * margin, height=height),
        xmlns="http://www.w3.org/2000/svg",
        width=pixels,
        height=top + height + margin,
        viewBox=f"0 0 {pixels} {top + height + margin:g}",
    )
    return tostring(whole, "unicode") + "\n"


def _canvas(title: str, height: float) -> Element:
    font = {"font_family": "system-ui, sans-serif", "font_size": "13", "fill": _INK}
    return element("svg", width="100%", height=height, role="img", aria_label=title, **font)


def _at(share: float) -> str:
    return f"{100 * share:.2f}%"


def _text(text: str, x: str | float, y: float, most: int = 60, **style: str | float) -> Element:
    whole = harmless(text)
    shown = shorten_name(whole, most)
    tip = [] if shown == whole else [element("title", whole)]
    return element("text", shown, *tip, x=x, y=y, **style)


def _row_labels(name: str, end: str, y: float) -> list[Element]:
    return [
        _text(name, 0, y + 14, max(42 - width(end), 18)),
        _text(end, "100%", y + 14, text_anchor="end", font_weight=600),
    ]


def _tick_labels(axis: Axis, at: Label, label: Label, y: float) -> list[Element]:
    sides = {axis.low: "start", axis.high: "end"}
    style: dict[str, str | float] = {"fill": _MUTED, "font_size": 12}
    return [
        element("text", label(x), x=at(x), y=y, text_anchor=sides.get(x, "middle"), **style)
        for x in axis.ticks
    ]


def _line(
    x1: str | float,
    y1: float,
    x2: str | float,
    y2: float,
    colour: str,
    thickness: float,
    dashes: str = "none",
) -> Element:
    stroke = {"stroke": colour, "stroke_width": f"{thickness:g}", "stroke_dasharray": dashes}
    return element("line", x1=x1, y1=y1, x2=x2, y2=y2, **stroke)


def _mark(index: int, x: str, y: float) -> Element:
    shape = element("path", d=_MARKS[index % len(_MARKS)], fill=_COLOURS[index % len(_COLOURS)])
    return element("svg", shape, x=x, y=y, overflow="visible")


def _hatch(index: int) -> Element:
    return element(
        "pattern",
        element("rect", width=6, height=6, fill=_COLOURS[index % len(_COLOURS)]),
        element("path", d=_HATCHES[index % len(_HATCHES)], stroke="#fff", stroke_opacity=0.6),
        id=f"satisfice-fill-{index}",
        width=6,
        height=6,
        patternUnits="userSpaceOnUse",
    )


def _fill(index: int) -> str:
    return f"url(#satisfice-fill-{index}) {_COLOURS[index % len(_COLOURS)]}"
