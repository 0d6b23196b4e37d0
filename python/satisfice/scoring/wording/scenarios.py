"""How each group of cases fares."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from satisfice.render.characters import shorten
from satisfice.render.document import (
    Details,
    Heading,
    Paragraph,
    Part,
    TextTable,
)
from satisfice.render.formats import count, percent
from satisfice.scoring.bounds import UNKNOWN
from satisfice.scoring.wording.cells import (
    LONGEST_NAME,
    scored_rows,
)
from satisfice.scoring.wording.phrases import span

if TYPE_CHECKING:
    from satisfice.scoring.breakdowns.by_group import Groups
    from satisfice.scoring.report_data import ReportData
    from satisfice.scoring.wording.standing import Standing

_MOST_SCENARIOS = 20
_MOST_LABELS = 5
_MOST_STRATEGIES = 8


def group_warnings(standing: Standing) -> list[str]:
    """Where the strategy that may be chosen saves at one group's expense."""
    if not (groups := standing.groups) or (rival := standing.rival) is None:
        return []
    rise, shift = standing.harms
    name, reference, found = standing.name(rival), standing.name(standing.reference), []
    if rise and rise.is_beyond_chance:
        found.append(f"The saving comes at one group's expense: {_dearer(standing, rise.group)}.")
    if shift:
        labels, where = standing.scores.terms.cost_model.labels, _called(groups, shift.group)
        deed = "is wrong on" if shift.label is None else f"gives {_short(labels[shift.label])} to"
        found.append(
            f"One group is treated differently: in {where}, {name} {deed} {percent(shift.ours)} "
            f"of cases, against {percent(shift.theirs)} under {reference}. Elsewhere that share "
            f"moves by {abs(100 * shift.elsewhere):.1f} points."
        )
    return found


def group_doubts(standing: Standing) -> list[str]:
    rise = standing.harms[0]
    if rise is None or rise.is_beyond_chance:
        return []
    return [f"One group may lose by it: {_dearer(standing, rise.group)}. That could be chance."]


def _dearer(standing: Standing, group: int) -> str:
    assert standing.groups and standing.rival is not None
    least, most = (-end[group] for end in standing.groups.saving(standing.rival)[::-1])
    return (
        f"in {_called(standing.groups, group)}, {standing.name(standing.rival)} costs "
        f"{span(least, most)} a case more than {standing.name(standing.reference)}"
    )


def _short(name: str) -> str:
    return shorten(name, LONGEST_NAME // 2)


def _called(groups: Groups, group: int) -> str:
    return _short(groups.names[group]) or "(none)"


def group_parts(standing: Standing, as_page: bool) -> Iterator[Part]:
    """The strategy that the advice is about. A page folds the others away below it."""
    if not (groups := standing.groups):
        return
    arms = [arm for arm, found in standing.costs.items() if found.ends]
    first, *others = sorted(arms, key=lambda arm: (arm != standing.rival, -standing.saving(arm)[0]))
    reference = standing.name(standing.reference)
    yield Heading(f"By scenario: {standing.name(first)} beside {reference}")
    yield _group_table(standing, groups, first)
    note = f"A label's column is its share of the decisions. In brackets is {reference}."
    if groups.total > _MOST_SCENARIOS:
        note += f" Of {count(groups.total, 'scenario')}, these are the ones that save least."
    yield Paragraph(note, "note")
    for arm in others[: _MOST_STRATEGIES - 1] if as_page else ():
        table = _group_table(standing, groups, arm)
        yield Details(f"{standing.name(arm)} beside {reference}", [table])


def _group_table(standing: Standing, groups: Groups, arm: int) -> TextTable:
    names, sides = standing.scores.terms.cost_model.labels, (arm, standing.reference)
    labels, harms = groups.labels(arm), standing.harms if arm == standing.rival else (None, None)
    flagged = harms[1] and harms[1].label
    labels = sorted(labels, key=lambda label: label not in (UNKNOWN, flagged))[:_MOST_LABELS]
    labels.sort(key=lambda label: label % (len(names) + 1))
    shares = [[groups.share(side, label) for side in sides] for label in labels]
    costs, (least, most), cases = [*map(groups.cost, sides)], groups.saving(arm), groups.cases(arm)
    named = [harm.group for harm in harms if harm]
    shown = sorted(range(len(cases)), key=lambda at: (at not in named, cases[at] * least[at]))
    rows = [
        [
            _called(groups, at),
            count(cases[at]),
            *(f"{percent(ours[at])} ({percent(theirs[at])})" for ours, theirs in shares),
            "{} ({})".format(*(span(low[at], high[at]) for low, high in costs)),
            span(least[at], most[at]),
        ]
        for at in sorted(shown[:_MOST_SCENARIOS], key=groups.names.__getitem__)
    ]
    columns = ["open" if label == UNKNOWN else _short(names[label]) for label in labels]
    return TextTable(["scenario", "cases", *columns, "total cost", "saving"], rows)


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
