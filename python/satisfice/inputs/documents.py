"""JSON and JSON Lines files, within stated limits of size and nesting."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from satisfice.inputs.errors import InputError

MIB = 1 << 20
MAX_DOCUMENT_BYTES = 64 * MIB
MAX_LINE_CHARACTERS = 16 * MIB
MAX_NESTING = 64


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Turns a failure to open or decode `path` into an error that says what to do."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error}).") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it again as UTF-8.") from None


def read_text(path: Path | str, max_bytes: int = MAX_DOCUMENT_BYTES) -> str:
    with reading(path):
        if Path(path).stat().st_size > max_bytes:
            raise InputError(f"{path}: larger than the limit of {max_bytes / MIB:g} MiB.")
        return Path(path).read_text(encoding="utf-8-sig")


def read_json(path: Path | str, max_bytes: int = MAX_DOCUMENT_BYTES) -> Any:
    return parse_json(read_text(path, max_bytes), str(path))


def numbered_lines(
    path: Path | str, longest: int = MAX_LINE_CHARACTERS
) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Only CR and LF end one, so U+2028 stays in its string."""
    with reading(path), Path(path).open(encoding="utf-8-sig", buffering=MIB) as file:
        number = 0
        while line := file.readline(longest + 1):
            number += 1
            if len(line) > longest:
                limit = f"the limit of {longest // MIB} MiB"
                raise InputError(f"{path}, line {number}: longer than {limit}.")
            if not line.isspace():
                yield number, line


def read_json_lines(path: Path | str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and object."""
    from pydantic_core import from_json

    for number, line in numbered_lines(path):
        try:  # A plain line takes a third of the time this way; any other is read with more care.
            value = from_json(line)
        except (ValueError, TypeError):
            value = None
        is_short = len(line) <= 2 * MAX_NESTING
        if type(value) is dict and (is_short or line.count("{") + line.count("[") <= MAX_NESTING):
            yield number, value
            continue
        place = f"{path}, line {number}"
        value = parse_json(line.rstrip("\n"), place)
        if not isinstance(value, dict):
            raise InputError(f"{place}: not a JSON object. Write one {{...}} on each line.")
        yield number, value


def parse_json(text: str, place: str) -> Any:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise InputError(
            f"{place}: not valid JSON ({error.msg}: {line}column {error.colno}).{_slip(error)}"
        ) from None
    except RecursionError:
        raise too_deep(place) from None
    except ValueError:
        raise InputError(f"{place}: a number has too many digits. Put it in quotes.") from None
    if text.count("{") + text.count("[") > MAX_NESTING:
        check_nesting(value, place)
    return value


def _slip(error: json.JSONDecodeError) -> str:
    """The way out of a mistake that hand-edited files often have."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("#", "//", "/*", "```")):
        return " Delete the comment or code fence; JSON has none."
    if before == "[" and not after:
        return " Write one {...} on each line, with no list around them."
    if (before.endswith(",") and after[:1] in "}]") or after.strip() == ",":
        return " Delete the comma that has nothing after it."
    return ""


def check_nesting(value: object, place: str) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        # By identity, so that a structure that holds itself twice does not double each round.
        nested = {id(item): item for item in level if isinstance(item, dict | list | tuple)}
        if not nested:
            return
        level = [
            child
            for item in nested.values()
            for child in (item.values() if isinstance(item, dict) else item)
        ]
    raise too_deep(place)


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: nested deeper than the limit of {MAX_NESTING} levels.")
