"""How each group of cases fares."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from satisfice.render.characters import shorten
from satisfice.render.document import (
    Heading,
    Part,
    TextTable,
)
from satisfice.render.formats import count, percent
from satisfice.scoring.wording.cells import (
    LONGEST_NAME,
    scored_rows,
)

if TYPE_CHECKING:
    from satisfice.scoring.report_data import ReportData

_MOST_SCENARIOS = 20


def accuracy_parts(report: ReportData) -> Iterator[Part]:
    names = [row["strategy"] for row in scored_rows(report)]
    by_strategy = {name: report.accuracy_by_scenario[name] for name in names}
    scenarios = sorted({scenario for own in by_strategy.values() for scenario in own})
    if len(scenarios) < 2 or not any(any(own.values()) for own in by_strategy.values()):
        return
    title = "Accuracy by scenario"
    if len(scenarios) > _MOST_SCENARIOS:
        title += f": the {_MOST_SCENARIOS} hardest of {count(len(scenarios))}"
        scenarios.sort(
            key=lambda scenario: sum(own.get(scenario) or 0 for own in by_strategy.values())
        )
    rows = [
        [
            shorten(s, LONGEST_NAME) or "(none)",
            *(percent(own.get(s)) for own in by_strategy.values()),
        ]
        for s in scenarios[:_MOST_SCENARIOS]
    ]
    yield Heading(title)
    yield TextTable(["scenario", *(shorten(name, LONGEST_NAME) for name in by_strategy)], rows)
