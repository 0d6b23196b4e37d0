"""A table as the source of a domain's cases."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satisfice.domains.cases.source import BASIC_STRATEGIES, CaseSource
from satisfice.domains.cases.survey import Survey
from satisfice.domains.tables.spec import Layout
from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.tables import read_table, table_digest
from satisfice.inputs.tables.spelling import name_key
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.outcome import TODAY
from satisfice.ledger.placeholders import placeholder_caveats

if TYPE_CHECKING:
    from satisfice.domains.tables.cases import TableCases


class TableSource(CaseSource):
    """A table domain's cases, by file and column. It holds a copy only of a table in memory."""

    def __init__(
        self, layout: Layout, placeholders: Mapping[str, float], cost_model: Callable[[], CostModel]
    ) -> None:
        self.default_provider = "learned"
        today = [TODAY] if layout.today else []
        self.default_strategies = (*today, *BASIC_STRATEGIES, "planned", "best_subset")
        self.layout, self._placeholders, self._cost_model = layout, placeholders, cost_model

    def cases(self, split: str) -> tuple[TableCases, Survey]:
        files = self.splits()
        if split not in files:
            raise InputError(
                f"{quote(self.layout.domain)} has no split {quote(split)}; it has "
                f"{', '.join(files)}. Its YAML file can name two tables: "
                "`data: {dev: old.csv, test: new.csv}`."
            )
        cases = _cases(self.layout, split)
        self._cost_model().require_penalties(cases.answers.values, files[split])
        return cases, replace(cases.survey, data_hash=_digest(self.layout, split)[:16])

    def splits(self) -> Mapping[str, str]:
        return {split: str(file) for split, file in self.layout.files}

    def answers(self, split: str) -> Mapping[str, float]:
        file = dict(self.layout.files)[split]
        if isinstance(file, Path) and not file.exists():  # A service may have a plan and no table.
            return {}
        return _cases(self.layout, split).answer_weights()

    def held_digest(self, split: str) -> str | None:
        file = dict(self.layout.files)[split]
        return None if isinstance(file, Path) else file.digest

    def as_written(self, columns: Collection[str]) -> dict[str, tuple[set[str], set[float]]]:
        """For each column, every cell as it is spelt, and every number that was made of them."""
        import numpy as np

        found: dict[str, tuple[set[str], set[float]]] = {name: (set(), set()) for name in columns}
        for split, file in self.layout.files if columns else ():
            try:
                cases = _cases(self.layout, split)
                # With the label, the header is found where it was before.
                table = read_table(file, [self.layout.label, *sorted(columns)])
            except InputError:
                if split == "dev":
                    raise
                continue  # A plan needs no test table.
            for name, (texts, numbers) in found.items():
                texts.update(table.texts(name).values)
                field = cases.fields.get(name)
                cells = cases.stakes if field is None else None if field.categories else field.cells
                if cells is not None:
                    numbers.update(np.unique(cells[~np.isnan(cells)]).tolist())
        return found

    def caveats(self, cost_model: CostModel) -> list[str]:
        from satisfice.domains.tables import overlap

        notes = placeholder_caveats(self._placeholders, cost_model)
        notes += overlap.known_and_sold(self.layout)
        # A table that is absent or broken is reported when its cases are asked for.
        with suppress(InputError):
            dev = _cases(self.layout, "dev")
            notes += dev.notes + ([] if dev.clusters else overlap.repeated_rows(dev))
            if dev.clusters and dev.folds:
                notes += overlap.clusters_across_folds(dev.clusters, dev.folds)
            if "test" in self.splits():
                test = _cases(self.layout, "test")
                notes += test.notes + overlap.shared_by_splits(dev, test)
                notes += overlap.out_of_order(dev, test)
                if _digest(self.layout, "dev") == _digest(self.layout, "test"):
                    notes.append("dev and test are the same table, so test proves nothing.")
        return notes

    def live_payloads(self, source: str, found: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Under other names, a check would count as made while its finding went unread."""
        columns = dict(self.layout.sources)[source]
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

    def live_gaps(self, facts: Mapping[str, Any], stake: float) -> list[str]:
        gaps = [f"initial_facts[{quote(c)}]" for c in self.layout.known if c not in facts]
        if self.layout.stake and stake == 1:
            gaps.append(f"stake (the column {quote(self.layout.stake)})")
        return gaps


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
