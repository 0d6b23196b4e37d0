"""Limits on the share of cases that get a label, buy a source, or miss the label they deserve."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from satisfice.inputs.errors import InputError, not_one_of
from satisfice.inputs.tables.spelling import Vocabulary
from satisfice.inputs.validation import share

LABEL_SHARE, SOURCE_SHARE, MISS_RATE = KINDS = ("label_share", "source_share", "miss_rate")
ROUNDING = 1e-9
"""A share that passes its limit by no more than this meets it."""

Constraints = dict[str, dict[str, float]]
"""As a domain file has them: by kind, and then by the name of a label or a source."""


class Constraint(NamedTuple):
    kind: str
    name: str
    limit: float

    @property
    def key(self) -> str:
        """As `--set` names it, after `constraints.`."""
        return f"{self.kind}.{self.name}"


def listed(constraints: Mapping[str, Mapping[str, float]]) -> list[Constraint]:
    return [Constraint(kind, *entry) for kind, own in constraints.items() for entry in own.items()]


def checked_constraints(
    *layers: Any, labels: Collection[str], sources: Collection[str], place: str = ""
) -> Constraints:
    """Those of all layers, in the domain's spelling. A later limit replaces an earlier one."""
    at, found = f"{place}: " if place else "", Constraints()
    for layer in layers:
        if not isinstance(layer, Mapping | None):
            raise InputError(
                f"{at}constraints needs a kind for each, like {{label_share: {{review: 0.05}}}}."
            )
        for kind, given in (layer or {}).items():
            if kind not in KINDS:
                raise InputError(f"{at}under constraints, {not_one_of('kind', kind, KINDS)}")
            what, known = ("source", sources) if kind == SOURCE_SHARE else ("label", labels)
            if not isinstance(given, Mapping | None):
                raise InputError(
                    f"{at}constraints.{kind} needs a {what} for each share, like "
                    f"constraints.{kind}.{next(iter(known), 'NAME')}=0.05."
                )
            find = Vocabulary(known).find
            for name, value in (given or {}).items():
                if (own := find(str(name))) is None:
                    cause = not_one_of(what, name, known) if known else "no source is known here."
                    raise InputError(f"{at}under constraints.{kind}, {cause}")
                found.setdefault(kind, {})[own] = share(value, f"{at}constraints.{kind}.{name}")
    return {kind: dict(sorted(found[kind].items())) for kind in KINDS if kind in found}
