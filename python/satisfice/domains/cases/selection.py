"""Signs that more than chance chose which cells are empty, or which cases are audited."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satisfice.domains.cases.cells import as_number, is_measure
from satisfice.domains.cases.columns import CaseColumns
from satisfice.ledger.columns import Coded
from satisfice.ledger.outcome import PATH_SEPARATOR
from satisfice.stats._association import chance_unrelated

MOST_CASES = 50_000
"""Of more cases, an even sample is looked at."""
MOST_EMPTY = 0.1
_SURPRISING = 0.002
_MOST_COLUMNS = 100

Flags = NDArray[np.bool_]


class _Fact(NamedTuple):
    name: str
    source: str | None
    values: NDArray[np.float64]
    ordered: bool


def doubtful_sources(columns: CaseColumns, empty: Mapping[str, Flags]) -> dict[str, str]:
    """Those with many `empty` cells that follow the label or another column, and the sign of it."""
    often = {source: flags for source, flags in empty.items() if flags.mean() > MOST_EMPTY}
    facts = [_fact("the label", None, columns.answers), *_facts(columns)] if often else []
    found = {}
    for source, flags in often.items():
        others = [fact for fact in facts if fact.source != source]
        if name := _related(flags, others, None):
            found[source] = (
                f"{flags.mean():.0%} of {source} is empty, in a way that depends on {name}"
            )
    return found


def audit_doubt(columns: CaseColumns) -> str:
    """How audited cases differ from others that were decided alike; nothing if they do not."""
    if not columns.audited.any():
        return ""
    strata, paths = Coded.of(columns.today).codes.astype(np.intp), Coded.of(columns.today_paths)
    bought = [path.split(PATH_SEPARATOR) for path in paths.values]
    # Only what is known of a case whether or not it is audited can be compared.
    unanswered = np.array([not answer for answer in columns.answers])
    answers = _fact("their answers", None, columns.answers)
    answers.values[np.isin(strata, strata[unanswered])] = np.nan
    facts = [answers, _fact("the checks bought", None, columns.today_paths), *_facts(columns)]
    for fact in facts:
        if fact.source is not None:
            fact.values[~np.array([fact.source in path for path in bought])[paths.codes]] = np.nan
    name = _related(columns.audited, facts, strata)
    return f"they differ in {name}" if name else ""


def _related(flags: Flags, facts: Sequence[_Fact], strata: NDArray[np.intp] | None) -> str:
    """The name of the first fact that the flags follow, of those that they follow most clearly."""
    chances = [chance_unrelated(flags, fact.values, fact.ordered, strata) for fact in facts]
    if not chances or min(chances) > _SURPRISING / len(facts):
        return ""
    return facts[int(np.argmin(np.maximum(chances, 1e-12)))].name


def _facts(columns: CaseColumns) -> Iterator[_Fact]:
    for (source, name), cells in list(columns.cells.items())[:_MOST_COLUMNS]:
        yield _fact(name, source, cells)
    for name, values in (("the stake", columns.stakes), ("the time", columns.times)):
        if values is not None and values.min() < values.max():
            yield _fact(name, None, values)


def _fact(name: str, source: str | None, cells: Iterable[Any]) -> _Fact:
    if isinstance(cells, np.ndarray):
        return _Fact(name, source, cells.astype(np.float64), True)
    cells = list(cells)
    if is_measure(cells):
        return _Fact(name, source, np.array(list(map(as_number, cells))), True)
    codes = Coded.of(map(str, cells)).codes.astype(np.float64)
    return _Fact(name, source, np.where([cell is None for cell in cells], np.nan, codes), False)
