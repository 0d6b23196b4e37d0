"""Users' JSON values: writing, copying and hashing them."""

from __future__ import annotations

import hashlib
import json
import marshal
import reprlib
from json.encoder import encode_basestring
from typing import Any

import numpy as np

from satisfice.inputs.documents import MAX_NESTING, check_nesting
from satisfice.inputs.errors import quote


def _from_numpy(value: object) -> Any:
    if isinstance(value, np.bool_ | np.integer | np.floating | np.ndarray):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


_encode = json.JSONEncoder(allow_nan=False, default=_from_numpy).encode
canonical = json.JSONEncoder(allow_nan=False, ensure_ascii=False, sort_keys=True).encode


def to_json(value: object, what: str) -> str:
    """Raises ValueError, naming `what`, for a value that JSON cannot hold."""
    try:
        text = _encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"{what} is not a JSON value ({error})") from None
    if text.count("{") + text.count("[") > MAX_NESTING:
        check_nesting(value, what)
    return text


def described(value: object) -> str:
    """For an error about a type, in which 3 must not look like "3"."""
    return quote(value) if isinstance(value, str) else reprlib.repr(value)


def fresh(value: Any) -> Any:
    """A plain JSON value that users' code may change freely. `deepcopy` is ten times slower."""
    kind = type(value)
    return marshal.loads(marshal.dumps(value)) if kind is dict or kind is list else value


def digest(value: Any) -> str:
    """The SHA-256 of a JSON value, in hexadecimal, whatever the order of its keys.

    Args:
        value: Any JSON value.

    Example:
        >>> digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1})
        True
    """
    text = encode_basestring(value) if type(value) is str else canonical(value)
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()
