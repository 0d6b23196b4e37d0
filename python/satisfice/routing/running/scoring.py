"""Which scorer a run uses, and the name by which a baseline recognises it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from satisfice.inputs.errors import InputError, not_one_of
from satisfice.inputs.loading import load_object
from satisfice.routing._values import digest
from satisfice.routing.scorers import contains, exact, normalized

Scorer = Callable[[Any, Any], Any]

BUILT_IN: dict[str, Scorer] = {"normalized": normalized, "exact": exact, "contains": contains}
BUILT_IN_VERSION = "1"


def find_scorer(scorer: Scorer | str) -> Scorer:
    if isinstance(scorer, str):
        if ":" not in scorer and scorer not in BUILT_IN:
            raise InputError(f"{not_one_of('scorer', scorer, BUILT_IN)} Or give file.py:NAME.")
        scorer = BUILT_IN.get(scorer) or load_object(scorer)
    if not callable(scorer):
        raise InputError("The scorer must be a function of (expected, answer), or a name.")
    return scorer


def identify(scorer: Scorer, name: str | None, version: str | None) -> dict[str, str]:
    """Without a stated version, a user's scorer is known by its code and its plain settings."""
    for known, function in BUILT_IN.items():
        if scorer is function:
            return {"id": name or known, "version": version or BUILT_IN_VERSION}
    settings: list[Any] = []
    while isinstance(scorer, partial):
        settings += [*scorer.args, *sorted(scorer.keywords.items())]
        scorer = scorer.func
    named = scorer if hasattr(scorer, "__name__") else type(scorer)
    owner = getattr(scorer, "__self__", scorer)
    settings += sorted(getattr(owner, "__dict__", {}).items())
    settings += getattr(scorer, "__defaults__", None) or ()
    settings += [cell.cell_contents for cell in getattr(scorer, "__closure__", None) or ()]
    plain = [repr(value) for value in settings if _is_plain(value)]
    return {
        "id": name or named.__name__,
        "version": version or f"code-{digest([_code(named), plain])[:12]}",
    }


def same_scorer(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return _key(one) == _key(other)


def _key(scorer: dict[str, Any]) -> tuple[Any, Any]:
    name = str(scorer.get("id")).removeprefix("routeval.scorers.")
    return name, BUILT_IN_VERSION if name != scorer.get("id") else scorer.get("version")


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | None)


def _code(function: Any) -> str:
    """Source where there is some, as bytecode changes with Python; but a lambda's is its line."""
    if function.__name__ != "<lambda>":
        try:
            return " ".join(inspect.getsource(function).split())
        except (OSError, TypeError):
            pass
    if (code := getattr(function, "__code__", None)) is None:
        return ""
    return repr([code.co_code, code.co_names, list(filter(_is_plain, code.co_consts))])
