"""What a report says about the constraints."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from satisfice.ledger.constraints import LABEL_SHARE, MISS_RATE, ROUNDING, SOURCE_SHARE
from satisfice.render.characters import shorten
from satisfice.render.document import Heading, Paragraph, Part, TextTable
from satisfice.render.formats import listing, money, percent
from satisfice.scoring.wording.cells import LONGEST_NAME

Row = Mapping[str, Any]

_DEEDS = {
    LABEL_SHARE: "gives {name} to {share} of cases",
    SOURCE_SHARE: "buys {name} for {share} of cases",
    MISS_RATE: "misses {share} of the cases that deserve {name}",
}
_RIVALS = {
    "best_subset": "the fixed set",
    "fetch_all": "checking everything",
    "today": "today's policy",
}


def key_of(row: Row) -> str:
    return f"{row['kind']}.{shorten(row['name'], LONGEST_NAME)}"


def limit_text(limit: float) -> str:
    return f"{100 * limit:.6g}%"


def share_text(row: Row) -> str:
    """A share that only just breaks its limit gets the digits that show it."""
    if row["share_range"] is None:
        return "no such case"
    least, most = map(percent, row["share_range"])
    if row["broken"] and most == percent(row["limit"]):
        most = f"{row['share_range'][1]:.3%}"
    return most if row["share"] is not None or least == most else f"{least} to {most}"


def breach_warnings(rows: Sequence[Row]) -> list[str]:
    """One for each strategy that breaks a constraint."""
    broken: dict[str, list[Row]] = {}
    for row in rows:
        if row["broken"]:
            broken.setdefault(row["strategy"], []).append(row)
    return [
        f"{name} breaks {listing([key_of(row) for row in own])}"
        f"{'' if any(map(_is_sure, own)) else ' with open cases at their worst'}, so it cannot "
        f"win: it {'; it '.join(map(_deed, own))}."
        for name, own in broken.items()
    ]


def constraint_parts(rows: Sequence[Row]) -> Iterator[Part]:
    if not rows:
        return
    yield Heading("Constraints")
    yield TextTable(
        ["strategy", "constraint", "limit", "share", ""],
        [
            [
                shorten(row["strategy"], LONGEST_NAME),
                key_of(row),
                limit_text(row["limit"]),
                share_text(row),
                "broken" if row["broken"] else "met",
            ]
            for row in rows
        ],
        (0, 1, 4),
    )
    any_open = any(row["share"] is None and row["share_range"] for row in rows)
    yield Paragraph(
        f"Shares are those of these cases{', with open ones at their worst' if any_open else ''}. "
        "A strategy that breaks a constraint is never called better, whatever it costs.",
        "note",
    )


def plan_standing(constraints: Sequence[Row], arms: Sequence[Row]) -> list[str]:
    """For a plan's headline. The plan is the first of `arms`."""
    if not constraints:
        return []
    if broken := arms[0]["broken_constraints"]:
        return [f"But held out it breaks {listing(broken)}, so do not adopt it yet."]
    kept = "constraint" if len(constraints) == 1 else f"{len(constraints)} constraints"
    rivals = [_RIVALS[arm["strategy"]] for arm in arms[1:] if arm["broken_constraints"]]
    verb = "does" if len(rivals) == 1 else "do"
    others = f"; {listing(rivals)} {verb} not" if rivals else ""
    return [f"It keeps within the {kept}{others}."]


def plan_constraint_parts(constraints: Sequence[Row], shares: Sequence[Row]) -> Iterator[Part]:
    """`shares` has a row for each strategy and constraint."""
    if not constraints:
        return
    names = list(dict.fromkeys(row["strategy"] for row in shares))
    cells = {
        (row["strategy"], row["kind"], row["name"]): share_text(row) + " (broken)" * row["broken"]
        for row in shares
    }
    yield Heading("Constraints, held out")
    yield TextTable(
        ["constraint", "limit", "shadow price", *names],
        [
            [
                key_of(row),
                limit_text(row["limit"]),
                money(float(f"{row['shadow_price']:.2g}")),
                *(cells[name, row["kind"], row["name"]] for name in names),
            ]
            for row in constraints
        ],
    )
    any_open = any(row["share"] is None and row["share_range"] for row in shares)
    yield Paragraph(
        "The shadow price is about what one more point of room would save a case. The plan stays "
        "short of each limit, for the luck of the sample, and further where cases that it cannot "
        f"tell apart would not all fit.{' The top of a range counts.' * any_open}",
        "note",
    )


def _is_sure(row: Row) -> bool:
    return bool(row["share_range"][0] > row["limit"] + ROUNDING)


def _deed(row: Row) -> str:
    deed = _DEEDS[row["kind"]].format(
        name=shorten(row["name"], LONGEST_NAME), share=share_text(row)
    )
    return f"{deed}, and the limit is {limit_text(row['limit'])}"
