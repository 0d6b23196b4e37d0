"""The domain of a table. It names its files and columns, and holds none of their rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from satisfice.domains.tables.spec import Layout, Spec
from satisfice.evidence.domain import BASIC_STRATEGIES, Domain, Source, declared_tariff
from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.tables import table_digest
from satisfice.inputs.tables.spelling import name_key
from satisfice.ledger.placeholders import placeholder_caveats
from satisfice.ledger.tariff import Tariff

if TYPE_CHECKING:
    from satisfice.domains.tables.cases import TableCases


class TableDomain(Domain):
    _default_provider = "learned"
    _default_strategies = (*BASIC_STRATEGIES, "planned", "best_subset")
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

    def _recorded_cases(self, split: str) -> TableCases:
        files = self._recorded_splits()
        if split not in files:
            raise InputError(
                f"{quote(self.name)} has no split {quote(split)}; it has {', '.join(files)}. "
                "Its YAML file can name two tables: `data: {dev: old.csv, test: new.csv}`."
            )
        cases = _cases(self._layout, split)
        declared_tariff(self).require_penalties(cases.answers.values, files[split])
        return cases

    def _recorded_splits(self) -> Mapping[str, str]:
        return {split: str(file) for split, file in self._layout.files}

    def _recorded_answers(self, split: str) -> Mapping[str, int]:
        return Counter(_cases(self._layout, split).answers.tolist())

    def _caveats(self, tariff: Tariff) -> list[str]:
        from satisfice.domains.tables import overlap

        notes = placeholder_caveats(self._placeholders, tariff)
        notes += overlap.known_and_sold(self._layout)
        # A table that is absent or broken is reported when its cases are asked for.
        with suppress(InputError):
            dev = _cases(self._layout, "dev")
            notes += dev.notes + ([] if dev.clusters else overlap.repeated_rows(dev))
            if dev.clusters and dev.folds:
                notes += overlap.clusters_across_folds(dev.clusters, dev.folds)
            if "test" in self._recorded_splits():
                test = _cases(self._layout, "test")
                notes += test.notes + overlap.shared_by_splits(dev, test)
                if _digest(self._layout, "dev") == _digest(self._layout, "test"):
                    notes.append("dev and test are the same table, so test proves nothing.")
        return notes

    def _live_payloads(self, source: str, found: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Under other names, a check would count as made while its finding went unread."""
        columns = dict(self._layout.sources)[source]
        spelt = {name_key(column): column for column in columns}
        rows = []
        for payload in found:
            row = {
                key if key in columns else spelt.get(name_key(key), key): value
                for key, value in payload.items()
            }
            if row and row.keys().isdisjoint(columns):
                raise InputError(
                    f"its answer holds {quote(', '.join(row))}, and the table's columns for it "
                    f"are {quote(', '.join(columns))}. Give it those names."
                )
            if any(row.get(column) is not None for column in columns):
                rows.append(row)
        return rows

    def _live_gaps(self, facts: Mapping[str, Any], stake: float) -> list[str]:
        gaps = [f"initial_facts[{quote(c)}]" for c in self._layout.known if c not in facts]
        if self._layout.stake and stake == 1:
            gaps.append(f"stake (the column {quote(self._layout.stake)})")
        return gaps

    def describe(self) -> dict[str, Any]:
        described = super().describe()
        for source, (_, columns) in zip(described["sources"], self._layout.sources, strict=True):
            source["columns"] = list(columns)
        return described | {"known": list(self._layout.known), "placeholders": self._placeholders}


def _cases(layout: Layout, split: str) -> TableCases:
    dev = None if split == "dev" else _cases(layout, "dev")
    return _read(layout, split, dev, _digest(layout, split))


def _digest(layout: Layout, split: str) -> str:
    return table_digest(dict(layout.files)[split])


@lru_cache(maxsize=2)
def _read(layout: Layout, split: str, dev: TableCases | None, content: str) -> TableCases:
    """Cached by content, as one run asks several times and a notebook sees the file change."""
    from satisfice.domains.tables.cases import read_cases

    return read_cases(layout, split, dev)
