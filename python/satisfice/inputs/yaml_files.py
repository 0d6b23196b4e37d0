"""YAML files, with every scalar kept as the text that was typed.

YAML would turn the labels `yes`, `no` and `01` into booleans and numbers. Here they stay text,
and validation converts the values that are meant to be numbers.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import yaml

from satisfice.inputs.documents import MAX_NESTING, MIB, read_text, too_deep
from satisfice.inputs.errors import InputError, quote

MAX_YAML_BYTES = MIB
MAX_VALUES = 500_000
_COLON_WITHOUT_SPACE = re.compile(r"^ *\w+:[^ \r\n]", re.MULTILINE)
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


def read_yaml(path: Path | str) -> dict[str, Any]:
    """The file's top-level mapping, whose leaves are text or None."""
    text = read_text(path, MAX_YAML_BYTES)
    try:
        _check_nesting(text, str(path))
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        way_out = _slip(text, error.problem_mark.index) if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML ({error.problem}).{way_out}") from None
    except yaml.YAMLError:
        raise InputError(f"{path}: not valid YAML (it holds a control character).") from None
    value = None if root is None else _Builder(str(path)).build(root, 0)
    if not isinstance(value, dict | None):
        raise InputError(f"{path}: expected lines of the form `key: value`.")
    return value or {}


def _slip(text: str, at: int) -> str:
    """The way out of a mistake that hand-edited files often have."""
    if text.startswith("\t", at):
        return " Use spaces, not tabs."
    if text.startswith("```", at):
        return " Delete the code fence."
    if found := _COLON_WITHOUT_SPACE.search(text):
        line = text.count("\n", 0, found.start()) + 1
        return f" Put an ordinary space after the colon on line {line}."
    if text.startswith(":", at):
        return ' Check the indenting, and put text that holds ": " in quotes.'
    indent = text[text.rfind("\n", 0, at) + 1 : at]
    return " Indent this line as far as the others of its level." if indent.isspace() else ""


def _check_nesting(text: str, place: str) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            raise too_deep(place)


class _Builder:
    """Counts values as it builds them, since aliases can make a small file huge."""

    def __init__(self, place: str) -> None:
        self.place = place
        self.values = 0

    def build(self, node: yaml.Node, depth: int) -> Any:
        self.values += 1
        if self.values > MAX_VALUES:
            raise InputError(f"{self.place}: more than the limit of {MAX_VALUES:,} values.")
        if depth > MAX_NESTING:
            raise too_deep(self.place)
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in _NULLS else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self.build(child, depth + 1) for child in node.value]
        return self._mapping(node, depth)

    def _mapping(self, node: yaml.Node, depth: int) -> dict[str, Any]:
        built: dict[str, Any] = {}
        for key, value in node.value:
            place = f"{self.place}, line {key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{place}: a key must be plain text.")
            if key.value in built:
                raise InputError(f"{place}: {quote(key.value)} is given twice. Keep one.")
            built[key.value] = self.build(value, depth + 1)
        merged = built.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise InputError(f"{self.place}: `<<` must refer to a mapping.")
            built = defaults | built
        return built
