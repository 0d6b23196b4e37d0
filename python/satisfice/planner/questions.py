"""What a plan can ask about a case."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.domains.cases.cells import RECORDS, STAKE
from satisfice.domains.domain import Domain
from satisfice.strategies.makers.features import Feature, Schema

OTHERWISE = "otherwise"


@dataclass(frozen=True, slots=True)
class AtMost:
    """Whether a measure, or the difference or ratio of two, is within a limit."""

    features: tuple[int, ...]
    sign: str
    limit: float | None
    """None if only a missing value answers yes."""
    if_missing: bool

    def value(self, values: Any) -> NDArray[np.float64]:
        """`values[feature]` is one case's value, or an array with one for each case."""
        value, other = (np.asarray(values[self.features[at]]) for at in (0, -1))
        if self.sign == "-":
            value = value - other
        elif self.sign == "/":
            with np.errstate(over="ignore"):
                value = value / np.where(other > 0, other, np.nan)
        return value

    def holds(self, values: Any) -> NDArray[np.bool_]:
        value = self.value(values)
        within = False if self.limit is None else value <= self.limit
        return np.where(np.isnan(value), self.if_missing, within)

    def text(self, schema: Schema, answer: bool = True) -> str:
        features = [schema.features[index] for index in self.features]
        subject = f" {self.sign} ".join(name_of(feature, schema) for feature in features)
        first, limit = features[0], self.limit
        if limit is None:
            return f"{subject} is {'missing' if answer else 'given'}"
        gaps = self.if_missing == answer and any(feature.gaps for feature in features)
        or_missing = " or missing" if gaps else ""
        if first.word is not None:
            return f'{subject} {"lacks" if answer else "has"} "{first.word}"{or_missing}'
        if self.sign != "/" and all(feature.least is not None for feature in features):
            limit = math.floor(limit)
        relation = ("=" if limit == first.least and not self.sign else "<=") if answer else ">"
        return f"{subject} {relation} {limit:.12g}{or_missing}"


@dataclass(frozen=True, slots=True)
class Among:
    """Whether a category is one of these. One that was never seen is not."""

    features: tuple[int]
    categories: tuple[int, ...]
    if_missing: bool

    def holds(self, values: Any) -> NDArray[np.bool_]:
        value = np.asarray(values[self.features[0]])
        among = (value[..., None] == self.categories).any(axis=-1)
        return np.where(np.isnan(value), self.if_missing, among)

    def where(self, other: Among, answer: bool) -> Among:
        """Those of these categories for which the other question has this answer."""
        kept = tuple(code for code in self.categories if (code in other.categories) == answer)
        return Among(self.features, kept, self.if_missing and other.if_missing == answer)

    def text(self, schema: Schema, answer: bool = True) -> str:
        if not answer:
            return OTHERWISE
        feature = schema.features[self.features[0]]
        names = [(feature.categories or ())[code] for code in self.categories]
        if self.if_missing and (feature.gaps or not names):
            names.append("missing")
        listed = " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
        return f"{name_of(feature, schema)} {'=' if self.categories else 'is'} {listed}"


@dataclass(frozen=True, slots=True)
class Finding:
    """Whether the domain's own rule finds this in the evidence so far."""

    finding: str
    features: tuple[()] = ()

    def text(self, schema: Schema, answer: bool = True) -> str:
        return self.finding if answer else OTHERWISE


Question = AtMost | Among | Finding


def name_of(feature: Feature, schema: Schema) -> str:
    """With its source only where the name alone would not tell."""
    if feature.name == STAKE:
        return "the stake"
    owners = {other.source for other in schema.features if other.name == feature.name}
    if feature.source and (len(owners) > 1 or feature.name == RECORDS):
        return f"{feature.source}.{feature.name}"
    return feature.name


def findings(
    domain: Domain, evidence: Mapping[str, Sequence[dict[str, Any]]], fetched: Collection[str]
) -> tuple[str | None, frozenset[str]]:
    """The rule's label (None if it fails on so little), and all else that can be asked."""
    silent = [f"{source} gave nothing" for source in fetched if source not in evidence]
    try:
        found = domain.assess({s: list(evidence[s]) for s in fetched if s in evidence})
        known = [(name, value) for name, value in found.conditions.items() if value is not None]
        return found.action, frozenset(
            [
                label_finding(found.action),
                *silent,
                *(f"{name} is {'true' if value else 'false'}" for name, value in known),
                *(f"{name} is still needed" for name in found.missing),
                *(f"{name} is in conflict" for name in found.conflicts),
            ]
        )
    except Exception:
        return None, frozenset(silent)


def label_finding(label: str) -> str:
    return f"the evidence so far says {label}"
