"""The columns of a table that a tree reads, for the code that runs it elsewhere."""

from __future__ import annotations

from dataclasses import dataclass

from satisfice.domains.cases.cells import STAKE
from satisfice.domains.tables.source import TableSource
from satisfice.domains.tables.spec import Layout
from satisfice.planner.exports.spellings import Categories, Numbers, categories, numbers
from satisfice.planner.policy import Plan
from satisfice.planner.questions import Among
from satisfice.planner.steps import Ask


@dataclass(frozen=True, slots=True)
class AskedColumn:
    name: str
    source: str | None
    """None for what is known from the start."""
    reading: Categories | Numbers


@dataclass(frozen=True, slots=True)
class TableTree:
    """A plan of plain questions, with how to read each column that it asks about."""

    plan: Plan
    layout: Layout
    columns: dict[int, AskedColumn]
    """By the number of their feature."""

    def names_in(self, question: Among) -> list[str]:
        known = self.plan.maker.schema.features[question.features[0]].categories or ()
        return [known[code] for code in question.categories]

    @property
    def doubtful(self) -> list[str]:
        """Columns whose text, such as `1.500`, would be taken for another number."""
        readings = {column.name: column.reading for column in self.columns.values()}
        return [name for name, r in readings.items() if isinstance(r, Numbers) and r.is_doubtful]


def table_tree(plan: Plan, table: TableSource) -> TableTree:
    asked: dict[int, set[int]] = {}
    for question in (step.question for step in plan.steps if isinstance(step, Ask)):
        for number in question.features:
            codes = question.categories if isinstance(question, Among) else ()
            asked.setdefault(number, set()).update(codes)
    features, layout = plan.maker.schema.features, table.layout
    names = {
        n: (layout.stake or "") if features[n].name == STAKE else features[n].name for n in asked
    }
    written, columns = table.as_written(set(names.values())), {}
    for number, name in names.items():
        feature, (texts, values) = features[number], written[name]
        reading: Categories | Numbers = (
            numbers(texts, values)
            if feature.categories is None
            else categories(feature, asked[number], texts)
        )
        columns[number] = AskedColumn(name, feature.source, reading)
    return TableTree(plan, layout, columns)
