"""What is decided: domains, their cases, and the built-in ones."""

from __future__ import annotations

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name == "claims":
        return import_module(f"{__name__}.claims")
    if name not in ("get_domain", "register_domain"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.registry"), name)
