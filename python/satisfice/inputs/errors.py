"""The error for bad input, and help with wording it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """The error for bad usage or input. Its message names the place, the cause and the way out.

    Example:
        >>> try:
        ...     get_domain("retruns")
        ... except InputError as error:
        ...     print(error)
        domain "retruns" is not one of returns, ... Did you mean "returns"? ...
    """


class ConstraintClash(InputError):
    """No plan meets these `constraints` together. Each has a `kind`, a `name` and a `limit`."""

    def __init__(self, message: str, constraints: Sequence[dict[str, object]] = ()) -> None:
        super().__init__(message)
        self.constraints = list(constraints)


def quote(value: object, limit: int = 80) -> str:
    """A user's value as it appears in a message: quoted, and cut if long."""
    text = str(value)
    return f'"{text if len(text) <= limit else text[:limit] + "..."}"'


def did_you_mean(name: object, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A closing sentence that offers the nearest known name, or nothing if none is near."""
    from difflib import get_close_matches

    by_folded = {option.casefold(): option for option in known}
    near = get_close_matches(str(name)[:200].casefold(), by_folded, n=1, cutoff=cutoff)
    return f" Did you mean {quote(by_folded[near[0]])}?" if near else ""


def not_one_of(what: str, name: object, known: Iterable[str]) -> str:
    """For example: label "aprove" is not one of approve, reject. Did you mean "approve"?"""
    options = list(known)
    listed = ", ".join(options[:25]) + (", ..." if len(options) > 25 else "")
    return f"{what} {quote(name)} is not one of {listed}.{did_you_mean(name, options)}"
