"""The base of the public record classes."""

from __future__ import annotations

import copy
import dataclasses
import json
from collections.abc import Mapping
from typing import Any, Self


class Record:
    """Gives a dataclass the pydantic-style methods that scripts call, at no cost to build."""

    __slots__ = ()

    def model_dump(self, *, mode: str = "python") -> dict[str, Any]:
        """The record as a dict.

        Args:
            mode: `"json"` for one that holds only JSON's types.
        """
        dumped = {name: _plain(getattr(self, name)) for name in self._dumped_names()}
        return json.loads(json.dumps(dumped, default=str)) if mode == "json" else dumped

    def model_dump_json(self, *, indent: int | None = None) -> str:
        """The record as JSON text.

        Args:
            indent: Spaces for each level; by default it is all on one line.
        """
        return json.dumps(self.model_dump(), indent=indent, default=str)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy of the record.

        Args:
            update: New values for some of its fields.
            deep: Whether to copy what its fields hold too.
        """
        source: Any = copy.deepcopy(self) if deep else self
        copied: Self = dataclasses.replace(source, **(update or {}))
        return copied

    def _dumped_names(self) -> list[str]:
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return [field.name for field in fields if not field.name.startswith("_")]


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.model_dump()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
