"""A tree as a Python module that imports nothing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from satisfice.domains.cases.cells import LARGEST
from satisfice.inputs.tables.spelling import MISSING, QUOTES, STOPS
from satisfice.planner.exports.columns import AskedColumn, TableTree
from satisfice.planner.exports.spellings import OTHER, Categories
from satisfice.planner.questions import Among, AtMost
from satisfice.planner.steps import Ask, Check, Decide, sources_of

_LINE = 88

_HEADING = '''"""A plan of checks, written by Satisfice. It needs nothing but Python.

`decide(fetch, **known)` returns the label. It calls `fetch(source_id)` only for the checks that
it needs. That gives a dict of the source's columns, or None if the check gave nothing.
`known` holds the columns that need no check. A value that is missing is None.
"""
'''

_READER = f'''
NAN = float("nan")
LARGEST = {LARGEST!r}
QUOTES = {QUOTES!a}
MISSING = {" ".join(sorted(MISSING))!r}.split(" ")


class Case(dict):
    """What is known so far, as the plan's numbers and categories."""

    def __init__(self, fetch, known):
        self.fetch = fetch
        self.take(None, known)

    def check(self, source):
        found = self.fetch(source)
        found = {{}} if found is None else dict(found)
        if found and not any(spelt_in(found, column) for column in SOURCES[source]):
            raise KeyError(f"{{source}} gave {{list(found)}} in place of {{SOURCES[source]}}.")
        self.take(source, found)

    def take(self, source, cells):
        for name, how in COLUMNS.items():
            if how["source"] == source:
                keys = spelt_in(cells, how["column"])
                if not keys and source is None:
                    raise TypeError(f"decide needs {{how['column']!r}}. None is missing.")
                text = as_text(cells[keys[0]] if keys else None)
                self[name] = (category if "bare" in how else number)(text, how)


def spelt_in(cells, column):
    """A column's name matches in any letter case, and with a space for an underscore."""
    if column in cells:
        return [column]
    words = column.replace("_", " ").casefold().split()
    return [key for key in cells if str(key).replace("_", " ").casefold().split() == words]


def as_text(cell):
    if isinstance(cell, str):
        return cell
    is_missing = cell is None or str(cell).lower() in ("nan", "nat", "<na>")
    return "" if is_missing else str(cell)


def replaced(text, how):
    for old, new in how.get("replace", ()):
        text = text.replace(old, new)
    return text


def category(text, how):
    """None if it is missing, and "" for any that the plan does not ask about."""
    key = " ".join(replaced(text, how).casefold().split())
    bare = key.lstrip(QUOTES).rstrip(QUOTES + {STOPS!r})
    if key in how["exact"]:
        return how["exact"][key]
    return None if key in MISSING else how["bare"].get(bare, {OTHER!r})


def number(text, how):
    """NAN if it is missing, which is neither above nor within any limit."""
    text = text.strip()
    if text.lower() in how["named"]:
        return how["named"][text.lower()]
    for spelling in (text, replaced(text, how)):
        try:
            return min(max(float(spelling), -LARGEST), LARGEST)
        except ValueError:
            pass
    return NAN


def ratio(value, other):
    return value / other if other > 0 else NAN


def missing(value):
    return value is None or value != value
'''


def as_python(tree: TableTree) -> str:
    names, layout = _names(tree), tree.layout
    only = "/, " if "fetch" in (layout.stake, *layout.fields) else ""
    body = ["case = Case(fetch, known)", *_statements(tree, names, 0)]
    checked = sources_of(tree.plan.steps)
    lines = [
        _HEADING,
        f"DOMAIN = {tree.plan.domain!r}",
        *(
            f"# Give {name!a} as a number: as text, 1.500 is one and a half."
            for name in tree.doubtful
        ),
        f"\n\ndef decide(fetch, {only}**known):",
        *(f"    {line}" for line in body),
        "\n\n# The rest reads cells as they were read when the plan was made.\n",
        f"SOURCES = {_literal({s: list(c) for s, c in layout.sources if s in checked})}",
        f"COLUMNS = {_literal({names[f]: _how(column) for f, column in tree.columns.items()})}",
    ]
    return "\n".join(lines) + _READER


def _names(tree: TableTree) -> dict[int, str]:
    """With its source only where two give the same column."""
    names: dict[int, str] = {}
    for feature, column in tree.columns.items():
        name = column.name
        while name in names.values():
            name = f"{column.source or 'known'}.{name}"
        names[feature] = name
    return names


def _statements(tree: TableTree, names: Mapping[int, str], at: int) -> Iterator[str]:
    while not isinstance(step := tree.plan.steps[at], Decide):
        at += 1
        if isinstance(step, Check):
            yield f"case.check({step.source!r})"
            continue
        assert isinstance(step, Ask) and isinstance(step.question, Among | AtMost)
        yield f"if {_condition(tree, names, step.question)}:"
        yield from (f"    {line}" for line in _statements(tree, names, at))
        at += step.skip
    assert step.label is not None
    yield f"return {step.label!r}"


def _condition(tree: TableTree, names: Mapping[int, str], question: Among | AtMost) -> str:
    value, other = (f"case[{names[question.features[at]]!r}]" for at in (0, -1))
    if isinstance(question, Among):
        listed = tree.names_in(question)
        tests = [f"== {listed[0]!r}"] if len(listed) == 1 else [f"in {listed!r}"] if listed else []
    else:
        value = {"": value, "-": f"{value} - {other}", "/": f"ratio({value}, {other})"}[
            question.sign
        ]
        tests = [] if question.limit is None else [f"<= {question.limit!r}".removesuffix(".0")]
    parts = [f"{value} {test}" for test in tests] + [f"missing({value})"] * question.if_missing
    return " or ".join(parts) or "False"


def _how(column: AskedColumn) -> dict[str, Any]:
    reading = column.reading
    how: dict[str, Any] = {"column": column.name, "source": column.source}
    changes = reading.replacements
    if isinstance(reading, Categories):
        changes = [(old, new) for old, new in changes if old.casefold() != new]
        exact = {key: reading.read(key) for key in (*sorted(MISSING), *reading.exact)}
        exact = {key: to for key, to in exact.items() if to is not None or key not in MISSING}
        how |= {"exact": exact, "bare": reading.bare}
    else:
        # `float` reads the usual words for infinity.
        how["named"] = {k: n for k, n in reading.named.items() if k.strip("+-") not in "infinity"}
    return how | ({"replace": changes} if changes else {})


def _literal(value: Any, indent: str = "") -> str:
    """A long dict takes several lines."""
    if not isinstance(value, dict) or len(indent + repr(value)) <= _LINE - 16:
        return repr(value)
    inner, lines = indent + "    ", list[str]()
    for key, held in value.items():
        item = f"{key!r}: {_literal(held, inner)},"
        if lines and not isinstance(held, dict) and len(lines[-1] + item) < _LINE:
            lines[-1] += f" {item}"
        else:
            lines.append(inner + item)
    return "\n".join(["{", *lines, indent + "}"])
