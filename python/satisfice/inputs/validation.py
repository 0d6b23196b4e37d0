"""Checks plain data against a dataclass, and words pydantic's findings as ours."""

from __future__ import annotations

import dataclasses
import math
import typing
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

from satisfice.inputs.errors import InputError, not_one_of, quote

T = TypeVar("T")

MAX_AMOUNT = 1e15


class Checked:
    """Base of the dataclasses that `validate` fills: unknown keys and NaN are refused."""

    __slots__ = ()
    __pydantic_config__: typing.ClassVar[dict[str, Any]] = {
        "extra": "forbid",
        "allow_inf_nan": False,
    }


def validate(shape: type[T], data: object, place: str) -> T:
    """`data` as a `shape`, with text converted to the numbers and booleans that it declares."""
    from pydantic import ValidationError

    try:
        return typing.cast(T, _adapter(shape).validate_python(data))  # type: ignore[arg-type]
    except ValidationError as error:
        # A misspelt key also shows up as a missing one; the misspelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] == "missing")
    where = [str(part) for part in first["loc"]]
    if first["type"] in ("unexpected_keyword_argument", "extra_forbidden"):
        inside = f" under {'.'.join(where[:-1])}," if where[:-1] else ""
        known = _keys_at(shape, where[:-1])
        raise InputError(f"{place}:{inside} {not_one_of('key', where[-1], known)}")
    key = ".".join(where)
    if first["type"] == "missing":
        raise InputError(f"{place}: {key} is missing. Add it.")
    cause = "should hold `key: value` pairs" if first["type"] == "dataclass_type" else first["msg"]
    cause = cause.removeprefix("Value error, ").removeprefix("Input ").partition(", unable")[0]
    raise InputError(f"{place}: {key} is {quote(first['input'])}; it {cause}.")


def amount(value: object, place: str) -> float:
    """A price, a penalty or a stake: a finite number that is not negative."""
    try:
        number = math.nan if isinstance(value, bool) else float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not 0 <= number <= MAX_AMOUNT:
        raise InputError(
            f"{place} is {quote(value)}; it must be a number from 0 to {MAX_AMOUNT:g}, like 0.25."
        )
    return number


def share(value: object, place: str) -> float:
    """A number from 0 to 1, which may be written as a percentage."""
    is_percent = isinstance(value, str) and value.rstrip().endswith("%")
    try:
        number = amount(str(value).rstrip("% ") if is_percent else value, place)
    except InputError:
        number = math.nan
    if not (number := number / 100 if is_percent else number) <= 1:
        raise InputError(f"{place} is {quote(value)}; it must be a share from 0 to 1, like 0.05.")
    return number


def whole_number(value: object, place: str, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, typing.SupportsIndex):
        raise InputError(f"{place} is {quote(value)}; it must be a whole number.")
    if not least <= value.__index__() <= most:
        raise InputError(f"{place} is {value}; it must be from {least:,} to {most:,}.")
    return value.__index__()


@cache
def _adapter(shape: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(shape)


def _keys_at(shape: Any, where: Sequence[str]) -> list[str]:
    """The keys that `shape` accepts at a place inside it."""
    if dataclasses.is_dataclass(shape):
        if not where:
            return [field.name for field in dataclasses.fields(shape)]
        return _keys_at(typing.get_type_hints(shape).get(where[0]), where[1:])
    inside = where[1:] if typing.get_origin(shape) in (dict, list) else where
    return [key for option in typing.get_args(shape) for key in _keys_at(option, inside)]
