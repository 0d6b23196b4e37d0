"""A decision log that has been opened, and the batch settings that an export put in it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from satisfice.inputs.documents import parse_json
from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.tables import read_table
from satisfice.inputs.tables.spelling import name_key
from satisfice.inputs.tables.table import Column
from satisfice.inputs.validation import amount, validate, whole_number
from satisfice.ledger.cost_model import USUAL_LOSS, CostModel
from satisfice.ledger.info import EvidenceInfo

LOG = "log"
"""The provider of an imported batch."""
REQUIRED = ("case_id", "strategy", "decision", "answer")
SETTINGS = "batch_settings"
_WEIGHTY = (
    "sources",
    "check_cost",
    "model_cost",
    "trial",
    "scenario",
    "stake",
    "cluster",
    "weight",
)
OPTIONAL = (
    *_WEIGHTY,
    *("run_status", "stop_reason", "model_cost_known", "model_cost_open"),
    *("sim_latency_ms", "wall_ms", SETTINGS),
    *("time", "today_decision", "today_sources", "audit"),
    *("case_hash", "model_calls"),
)


class Log:
    """A table with a row for each decision, as `import` reads it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.table = read_table(path, REQUIRED, OPTIONAL, by_line=True)
        self.notes = [*self.table.notes, *self._near_misses()]
        self.saved = self._saved()
        """What the batch that was exported knew of itself; None in any other log."""

    def texts(self, name: str) -> Column:
        """A column that the log lacks is empty in every row."""
        if name not in self.table:
            return Column.constant("", len(self.table))
        may_be_empty = name in ("decision", "answer") or name in OPTIONAL
        return self.table.texts(name) if may_be_empty else self.table.filled(name)

    def names(self, name: str) -> Column:
        """As `texts`, with slips of case and spacing merged. An export has none."""
        return self.texts(name) if self.saved else self.texts(name).unified()

    def labels_used(self) -> list[str]:
        return list(dict.fromkeys([*self.texts("answer").values, *self.texts("decision").values]))

    def _near_misses(self) -> Iterator[str]:
        """A misspelt cost column would otherwise count as free, with nothing to show for it."""
        absent = {name_key(name): name for name in _WEIGHTY if name not in self.table}
        for unread in self.table.unread:
            key = name_key(unread[:100])
            starts = [name for name in absent if key.startswith(f"{name} ")]
            for near in get_close_matches(key, absent, 1, 0.85) or starts[:1]:
                yield f"The log's column {quote(unread)} is not read. Did you mean {absent[near]}?"

    def _saved(self) -> EvidenceInfo | None:
        if SETTINGS not in self.table:
            return None
        column = self.table.texts(SETTINGS)
        found = None
        for text in filter(None, column.values):
            place = f"{self.table.source}, {self.table.row_name(column.row_of(text))}: {SETTINGS}"
            if found:
                raise InputError(
                    f"{place} differs from an earlier row's. Clear one of them, or delete the "
                    "column and give --domain."
                )
            try:
                found = _checked(parse_json(text, place), place)
            except InputError as error:
                raise InputError(f"{error} Delete the column, and give --domain.") from None
        return found


def settings_cell(info: EvidenceInfo) -> str:
    """All that scoring needs. Paths, addresses and prompts stay behind, as the file travels."""
    saved = replace(info, provider=LOG, origin=info.origin or info.provider)
    return json.dumps(_bare(saved).to_dict(), separators=(",", ":"))


def _bare(info: EvidenceInfo) -> EvidenceInfo:
    stand_ins = info.description.get("placeholders")
    if not isinstance(stand_ins, dict):
        stand_ins = {}
    kept = {key: value for key, value in stand_ins.items() if isinstance(value, float)}
    return replace(info, description={"placeholders": kept}, settings={}, recipe={}, flowcharts=[])


def _checked(cell: Any, place: str) -> EvidenceInfo:
    """The cell may have been edited, so it gets the checks of any other input."""
    tariff = cell.get("tariff") if isinstance(cell, dict) else None
    usual = tariff.pop(USUAL_LOSS, None) if isinstance(tariff, dict) else None
    saved = validate(EvidenceInfo, cell, place)
    whole_number(saved.seed, f"{place}: seed", 0, 2**63 - 1)
    whole_number(saved.bootstrap_samples, f"{place}: bootstrap_samples", 100, 1_000_000)
    given = saved.tariff
    if (
        len(set(given.labels)) < len(given.labels)
        or given.fallback not in (None, *given.labels)
        or not set(given.group_of.values()) <= given.fees.keys()
    ):
        raise InputError(f"{place}: its labels or groups do not fit together.")
    blank = CostModel(given.labels, given.fallback, given.prices, given.group_of, given.fees)
    blank = blank.with_overrides({"loss": usual}, place)
    prices = {"costs": given.prices, "groups": given.fees, "loss": given.loss}
    if facts := saved.sequential:
        for size in (facts.largest_stake, facts.heaviest, *facts.answers.values()):
            amount(size, f"{place}: sequential")
    if saved.volume is not None:
        amount(saved.volume, f"{place}: volume")
    return replace(_bare(saved), provider=LOG, tariff=blank.with_overrides(prices, place))
