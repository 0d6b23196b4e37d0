"""The domain of a table. It names its files and columns, and holds none of their rows."""

from __future__ import annotations

from functools import partial
from typing import Any

from satisfice.domains.domain import Domain, Source, declared_cost_model
from satisfice.domains.tables.source import TableSource
from satisfice.domains.tables.spec import Layout, Spec


class TableDomain(Domain):
    subject_kind = "Row"

    def __init__(self, spec: Spec, layout: Layout) -> None:
        self.name, self.title, self.task = spec.name, spec.title, spec.task
        self.sources = tuple(
            Source(name, s.description or ", ".join(columns), s.cost, s.latency_ms, group=s.group)
            for s, (name, columns) in zip(spec.sources.values(), layout.sources, strict=True)
        )
        self.actions = {label: f"{layout.label} is {label}" for label in layout.labels}
        if spec.fallback:
            self.actions = {**self.actions, spec.fallback: "the safe choice when in doubt"}
        self.fallback, self.loss, self.groups = spec.fallback, spec.loss, spec.groups
        self.categorical = layout.categorical.intersection(layout.fields)
        if layout.fold is None:
            self.folds = int(spec.folds)
        self._layout = layout
        stand_ins = {"cost": spec.placeholders.cost, "loss": spec.placeholders.loss}
        self._placeholders = {key: value for key, value in stand_ins.items() if value is not None}
        self._source = TableSource(layout, self._placeholders, partial(declared_cost_model, self))
        self.empty, self.prevalence, self.volume = dict(layout.empty), spec.prevalence, spec.volume
        self.constraints = spec.constraints

    def describe(self) -> dict[str, Any]:
        described = super().describe()
        for source, (_, columns) in zip(described["sources"], self._layout.sources, strict=True):
            source["columns"] = list(columns)
        return described | {"known": list(self._layout.known), "placeholders": self._placeholders}
