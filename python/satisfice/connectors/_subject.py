"""What the connectors share: taking values from a subject, and saying why a source failed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from satisfice.inputs.errors import did_you_mean, quote


class ConnectorError(OSError):
    """The source is unavailable for this subject. The message holds no address and no secret."""


def values_of(subject: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    values = {}
    for name in names:
        if subject.get(name) is None:
            others = [str(key) for key in subject if key != name]
            raise ConnectorError(f"the subject has no {quote(name)}.{did_you_mean(name, others)}")
        if isinstance(subject[name], Mapping | list | tuple | set):
            raise ConnectorError(f"the subject's {quote(name)} is not a single value.")
        values[name] = subject[name]
    return values
