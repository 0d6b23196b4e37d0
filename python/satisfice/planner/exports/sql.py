"""A tree as one SELECT that runs unchanged on SQLite, DuckDB and PostgreSQL."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from satisfice.inputs.errors import InputError, quote
from satisfice.ledger.outcome import PATH_SEPARATOR
from satisfice.planner.exports.columns import TableTree
from satisfice.planner.exports.spellings import Categories
from satisfice.planner.exports.sql_cells import (
    cells,
    indented,
    marks,
    name,
    number,
    string,
    strings,
)
from satisfice.planner.questions import Among, AtMost
from satisfice.planner.steps import Ask, Check, Decide, Step

_ADDED = ("decision", "checks")
_LONGEST_ALIAS = 40
_READING = [
    "-- Reading: each cell becomes a number or a category, in any letter case and column type.",
    "-- A category that the plan does not ask about becomes empty text.",
]


class _Fork(NamedTuple):
    """The side that nests less comes first, since SQLite's parser bounds the nesting."""

    question: Among | AtMost
    answer: bool
    then: _Fork | str
    otherwise: _Fork | str
    depth: int
    features: frozenset[int]


def as_sql(tree: TableTree) -> str:
    _refuse_nul(tree)
    steps, aliases = tree.plan.steps, _aliases(tree)
    decision = _column(tree, aliases, _branches(steps, 0, (), lambda label, path: label))
    checks = _column(tree, aliases, _branches(steps, 0, (), lambda _, p: PATH_SEPARATOR.join(p)))
    decision[-1] += " AS decision,"
    checks[-1] += " AS checks"
    query = ["SELECT", *indented([*_kept(tree), *decision, *checks]), "FROM cases"]
    return "\n".join([*_heading(tree), *query, *(marks() if tree.columns else ()), ""])


def _heading(tree: TableTree) -> list[str]:
    lines = [
        f"The plan for {json.dumps(tree.plan.domain)}, written by Satisfice.",
        "It adds two columns to the table cases: decision, and the checks that were needed for it,",
        "in order. For each, see under `The plan`, and take the first WHEN that fits.",
        "NULL is a value that is missing, or a check that gave nothing.",
    ]
    lines += [
        f"Load {json.dumps(column)} as numbers: as text, 1.500 would be one and a half."
        for column in tree.doubtful
    ]
    return [f"-- {line}" for line in lines]


def _kept(tree: TableTree) -> list[str]:
    """All of the table's columns, unless one would be mistaken for one of those that are added."""
    layout = tree.layout
    given = list(dict.fromkeys(filter(None, [layout.id, layout.stake, *layout.fields])))
    if not any(column.lower() in _ADDED for column in (*given, *layout.hidden.values())):
        return ["cases.*,"]
    return [
        "-- The table has its own decision or checks, so only what a new case has is kept.",
        *(
            f"cases.{name(c)} AS {name(f'cases_{c}')},"
            if c.lower() in _ADDED
            else f"cases.{name(c)},"
            for c in given
        ),
    ]


def _aliases(tree: TableTree) -> dict[int, str]:
    """A column keeps its name, if no database could cut it short or take it for another."""
    taken, found = {"cases", "marks", "cell", *_ADDED}, {}
    for feature, column in tree.columns.items():
        fits = len(column.name.encode()) <= _LONGEST_ALIAS and column.name.isprintable()
        alias = column.name if fits else f"column_{feature}"
        while alias.casefold() in taken:
            alias += f"_{feature}"
        taken.add(alias.casefold())
        found[feature] = name(alias)
    return found


def _branches(
    steps: Sequence[Step],
    at: int,
    path: tuple[str, ...],
    end: Callable[[str, tuple[str, ...]], str],
) -> _Fork | str:
    """Without the questions whose answer does not change what `end` gives."""
    while isinstance(step := steps[at], Check):
        at, path = at + 1, (*path, step.source)
    if isinstance(step, Decide) and step.label is not None:
        return end(step.label, path)
    assert isinstance(step, Ask) and isinstance(step.question, Among | AtMost)
    sides = [_branches(steps, start, path, end) for start in (at + 1, at + 1 + step.skip)]
    if sides[0] == sides[1]:
        return sides[0]
    depths = [side.depth if isinstance(side, _Fork) else 0 for side in sides]
    below = [side.features for side in sides if isinstance(side, _Fork)]
    answer, read = depths[0] <= depths[1], frozenset(step.question.features).union(*below)
    then, otherwise = sides if answer else sides[::-1]
    return _Fork(step.question, answer, then, otherwise, max(min(depths) + 1, *depths), read)


def _column(tree: TableTree, aliases: dict[int, str], root: _Fork | str) -> list[str]:
    def case(node: _Fork | str) -> list[str]:
        if isinstance(node, str):
            return [string(node)]
        lines = []
        while isinstance(node, _Fork):
            first, *rest = case(node.then)
            lines += [f"WHEN {_condition(tree, aliases, node)} THEN {first}", *rest]
            node = node.otherwise
        return ["CASE", *indented([*lines, f"ELSE {string(node)}"]), "END"]

    if isinstance(root, str):
        return case(root)
    read = cells({alias: tree.columns[f] for f, alias in aliases.items() if f in root.features})
    first, *rest = case(root)
    return [
        "(",
        *indented([*_READING, *read, "-- The plan", f"SELECT {first}", *rest, "FROM cell"]),
        ")",
    ]


def _condition(tree: TableTree, aliases: dict[int, str], fork: _Fork) -> str:
    question, yes = fork.question, fork.answer
    value, other = (aliases[question.features[at]] for at in (0, -1))
    test = None
    if isinstance(question, Among):
        if question.categories:
            test = f"{'IN' if yes else 'NOT IN'} {strings(tree.names_in(question))}"
    else:
        ratio = f"({value} / CASE WHEN {other} > 0 THEN {other} END)"
        value = {"": value, "-": f"({value} - {other})", "/": ratio}[question.sign]
        if question.limit is not None:
            test = f"{'<=' if yes else '>'} {number(question.limit)}"
    tests = [test] if test else [] if yes else ["IS NOT NULL"]
    tests += ["IS NULL"] if question.if_missing == yes else []
    return " OR ".join(f"{value} {test}" for test in tests) or "1 = 0"


def _refuse_nul(tree: TableTree) -> None:
    texts = [*tree.layout.labels, *tree.layout.fields, *dict(tree.layout.sources)]
    for column in tree.columns.values():
        texts += (
            [*column.reading.exact, *column.reading.bare]
            if isinstance(column.reading, Categories)
            else []
        )
    for text in texts:
        if "\0" in text:
            raise InputError(f"{quote(text)} holds a NUL character, which SQL cannot. Remove it.")
