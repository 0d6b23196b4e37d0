"""How often Python looks for garbage while a run is under way."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""At Python's own few hundred, an agent spends a seventh of its time on its framework's modules."""


@contextmanager
def collecting_every(objects: int = OBJECTS_BETWEEN_COLLECTIONS) -> Iterator[None]:
    """Or more rarely, if the program has asked for that."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < objects:
        yield
        return
    gc.set_threshold(objects)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
