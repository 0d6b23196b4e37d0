"""SQL that reads cells alike on SQLite, DuckDB and PostgreSQL, whatever their column's type."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction

from satisfice.inputs.tables.spelling import QUOTES, STOPS
from satisfice.planner.exports.columns import AskedColumn
from satisfice.planner.exports.spellings import (
    NO_BREAK,
    OTHER,
    PLAIN,
    Categories,
    Numbers,
    Replacements,
)

HERE = "\0"
"""In a stage, where the cell as the last stage left it goes. No SQL text can hold it."""
_CALLS_A_STAGE = 8
"""SQLite's parser refuses calls that are nested much deeper."""
_LINE = 70


def name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def strings(texts: Iterable[str]) -> str:
    return f"({', '.join(map(string, texts))})"


def number(value: float) -> str:
    """In decimals where every database surely reads the same double from them; else in binary."""
    text = repr(value).removesuffix(".0")
    error = abs(Fraction(text) - Fraction(value)) / Fraction(math.ulp(value))
    if len(text.strip("-0.")) <= 15 and error < 0.499 and (not value or 1e-7 < abs(value) < 1e15):
        return text
    mantissa, exponent = math.frexp(value)
    exact, exponent = f"CAST({int(mantissa * 2**53)} AS DOUBLE PRECISION)", exponent - 53
    while exponent:
        step = max(-62, min(exponent, 62))
        exact, exponent = f"{exact} {'*' if step > 0 else '/'} {2 ** abs(step)}", exponent - step
    return f"{exact} /* {text} */"


def marks() -> list[str]:
    """One row of the characters that are trimmed. No function gives them on all three databases."""

    def control(letter: str, code: str) -> str:
        return f"(SELECT E'\\{letter}' FROM (SELECT CAST(x'{code}' AS TEXT) AS E) AS code)"

    return [
        "CROSS JOIN (",
        "  -- One row of constants. SQLite takes E for the column, and the others for an escape.",
        "  SELECT tab, line_feed, line_return, ' ' || tab || line_feed || line_return AS spaces,",
        f"    {string(QUOTES.strip())} AS quotes, {string(STOPS)} AS stops,",
        "    CAST(1 = 1 AS TEXT) = '1' AS is_sqlite",
        "  FROM (SELECT",
        f"    {control('t', '09')} AS tab,",
        f"    {control('n', '0a')} AS line_feed,",
        f"    {control('r', '0d')} AS line_return",
        "  ) AS controls",
        ") AS marks",
    ]


def cells(columns: Mapping[str, AskedColumn]) -> list[str]:
    """A WITH clause whose `cell` has each alias: a number or a category, or NULL if missing."""
    raw = {alias: f"cases.{name(column.name)}" for alias, column in columns.items()}
    stages = {alias: _tidying(column.reading) for alias, column in columns.items()}
    count, lines = max(map(len, stages.values())), list[str]()
    for at in range(count + 1):
        items = []
        for alias, column in columns.items():
            if at == count:
                made = _meaning(column.reading, alias, raw[alias])
            else:
                before = alias if at else f"CAST({raw[alias]} AS TEXT)"
                made = [[*stages[alias], *[HERE] * count][at].replace(HERE, before)]
            items += [*made[:-1], f"{made[-1]} AS {alias},"]
        title = "cell" if at == count else f"text_{at + 1}"
        lines += [f"), {title} AS (SELECT" if at else f"WITH {title} AS (SELECT"]
        lines += [f"  {line}" for line in [*items[:-1], items[-1].removesuffix(",")]]
        # Without a LIMIT, a database copies a stage into each use of it, and compiles for minutes.
        lines += [f"  FROM text_{at} LIMIT 1" if at else "  LIMIT 1"]
    return [*lines, ")"]


def _tidying(reading: Categories | Numbers) -> list[str]:
    """Stages that leave the cell as lower-case text with no space around it."""
    spaced, trimmed = _replacing([(NO_BREAK, " ")]), f"TRIM({HERE}, marks.spaces)"
    if isinstance(reading, Numbers) and not reading.replacements:
        return _nested([*spaced, trimmed, f"LOWER({HERE})"])
    if isinstance(reading, Numbers):
        changes = [(old.replace(NO_BREAK, " "), new) for old, new in reading.replacements]
        changed = _nested(_replacing(changes), len(changes))[0]
        plain = f"TRIM({HERE}, {string(PLAIN)}) = ''"
        return [
            *_nested([*spaced, trimmed]),
            f"LOWER(CASE WHEN {plain} THEN {HERE} ELSE {changed} END)",
        ]
    calls = [*spaced, *_replacing(reading.replacements), f"LOWER({HERE})", trimmed]
    if any(" " in key for key in (*reading.exact, *reading.bare)):
        calls += [f"REPLACE({HERE}, marks.{c}, ' ')" for c in ("tab", "line_feed", "line_return")]
        # No capital is left by now, so these can stand for a space while its runs are shortened.
        calls += _replacing([(" ", "AB"), ("BA", ""), ("AB", " ")])
    return _nested(calls)


def _replacing(replacements: Replacements) -> list[str]:
    return [f"REPLACE({HERE}, {string(old)}, {string(new)})" for old, new in replacements]


def _nested(calls: list[str], most: int = _CALLS_A_STAGE) -> list[str]:
    stages = [HERE] * math.ceil(len(calls) / most)
    for at, call in enumerate(calls):
        stages[at // most] = call.replace(HERE, stages[at // most])
    return stages


def _meaning(reading: Categories | Numbers, text: str, raw: str) -> list[str]:
    if isinstance(reading, Categories):
        ways = _looked_up(
            text, {k: "NULL" if v is None else string(v) for k, v in reading.exact.items()}
        )
        ways = [f"WHEN {text} IS NULL THEN NULL", *ways]
        if not reading.bare:
            return ["CASE", *indented([*ways, f"ELSE {string(OTHER)}"]), "END"]
        around = "marks.spaces || marks.quotes"
        ways += [f"ELSE CASE LTRIM(RTRIM({text}, {around} || marks.stops), {around})"]
        ways += [f"  WHEN {string(key)} THEN {string(to)}" for key, to in reading.bare.items()]
        return ["CASE", *indented([*ways, f"  ELSE {string(OTHER)}", "END"]), "END"]
    ways = _looked_up(text, {key: f"{value:g}" for key, value in reading.named.items()})
    ways += [f"WHEN TRIM({text}, '0123456789.e+-') <> '' OR TRIM({text}, '.e+-') = '' THEN NULL"]
    if not reading.is_flag:
        # Text keeps a 32-bit float's own digits, but in SQLite it keeps only 15 of a double's.
        ways += [f"WHEN marks.is_sqlite AND {text} = CAST({raw} AS TEXT)"]
        ways += [f"  THEN CAST({raw} AS DOUBLE PRECISION)"]
    return ["CASE", *indented([*ways, f"ELSE CAST({text} AS DOUBLE PRECISION)"]), "END"]


def _looked_up(text: str, results: Mapping[str, str]) -> list[str]:
    rows: dict[str, list[list[str]]] = {}
    for key, result in results.items():
        own = rows.setdefault(result, [[]])
        if len(strings(own[-1])) > _LINE:
            own.append([])
        own[-1].append(key)
    return [f"WHEN {text} IN {strings(row)} THEN {to}" for to, own in rows.items() for row in own]


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]
