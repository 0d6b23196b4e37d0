"""Reads the label that a strategy gives, as a model tends to write it."""

from __future__ import annotations

from collections.abc import Collection


def as_label(given: str, labels: Collection[str]) -> str:
    """The one label that it is but for letter case, space and full stops; else `given` itself."""
    bare = _bare(given)
    for same in (str, str.casefold):
        if len(found := [label for label in labels if same(_bare(label)) == same(bare)]) == 1:
            return found[0] if bare else given
    return given


def _bare(text: str) -> str:
    return " ".join(text.split()).strip(" .。")
