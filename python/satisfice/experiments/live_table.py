"""The saved live decisions as a table and a domain file, from which to plan again."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import yaml

from satisfice.domains.cases.cells import cells_of, text_of
from satisfice.inputs.tables.dates import time_text
from satisfice.inputs.tables.spelling import name_key
from satisfice.ledger.block import Block
from satisfice.ledger.columns import Coded
from satisfice.ledger.decision_logs.writing import Rows
from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.live import LiveHistory, read_answered
from satisfice.ledger.store import Batch, Store

HEADING = "# Written by `satisfice export live --table`, which will replace it."
GAVE_NOTHING = "?"
MAX_COLUMNS = 2000

Cells = Mapping[str, Any]
Place = tuple[str | None, str]
"""A source, or None for what was known from the start, and a name within it."""


@dataclass(frozen=True, slots=True)
class LiveTable:
    rows: Rows
    spec: dict[str, Any]
    """The domain file's keys, but for `data`."""
    n_cases: int
    n_answered: int

    def domain_file(self, data: str) -> str:
        spec = {"name": self.spec["name"], "data": data} | self.spec
        text = yaml.safe_dump(spec, sort_keys=False, allow_unicode=True, default_flow_style=None)
        order = "# time: decided_at  # to decide each case by a fit on earlier ones alone\n"
        return f"{HEADING}\n{text}{order if 'decided_at' in self.rows else ''}"


def live_table(store: Store, batch: Batch) -> LiveTable:
    """A row a case. Where one was decided several times, the last decision stands."""
    info, block = EvidenceInfo.from_dict(batch.info), read_answered(store, batch)
    ids = list(block.cases.case_id)
    latest = {ids[row]: row for row in np.argsort(block.cases.position).tolist()}
    kept = np.array(sorted(latest.values(), key=block.cases.position.__getitem__))
    held = list(_held(store, batch))
    records = [held[position] for position in block.cases.position[kept].tolist()]
    own = _own_columns(block, kept, ids)
    places = _places(info, records)
    taken = {name_key(name) for _, name in places}
    roles = {name: _unused(name, taken) for name in own}
    names = _names(places, {name_key(name) for name in roles.values()})
    rows: Rows = {roles[name]: column for name, column in own.items()}
    for (source, name), column in names.items():
        rows[column] = Coded.of(_cell(record.get(source), name) for record in records)
    spec = _spec(info, roles, names)
    return LiveTable(rows, spec, len(kept), int((~block.kinds.answer.take(kept).where("")).sum()))


def _held(store: Store, batch: Batch) -> Iterator[dict[str | None, Cells]]:
    """For each case by position, what it knew from the start and what each check found."""
    parts = [part for part, _ in batch.parts] if isinstance(batch, LiveHistory) else [batch]
    for part in parts:
        for trace in store.traces(part, range(store.batch(part.id, part.job).done_cases)):
            _, _, fetched, *known = trace.detail if trace else (None, None, {})
            found = {s: cells_of([record[0] for record in held]) for s, held in fetched.items()}
            yield {None: cells_of(known), **found}


def _own_columns(block: Block, kept: Any, ids: list[str]) -> Rows:
    kinds, answers = block.kinds, block.kinds.answer.take(kept)
    columns: Rows = {
        "case_id": Coded.of(ids[row] for row in kept.tolist()),
        "answer": answers,
        "decided": kinds.choice.take(kept),
        "checks": kinds.path.take(kept),
    }
    if kinds.audited is not None:
        # A case counts as audited once its answer is in.
        done = kinds.audited[kept] & ~answers.where("")
        columns["audited"] = Coded(["no", "yes"], done.astype(np.uint32))
    if (block.cases.stake[kept] != 1).any():
        columns["stake"] = block.cases.stake[kept]
    if block.cases.time is not None and not np.isnan(times := block.cases.time[kept]).any():
        columns["decided_at"] = Coded.of(time_text(time, exact=True) for time in times.tolist())
    return columns


def _places(info: EvidenceInfo, records: list[dict[str | None, Cells]]) -> list[Place]:
    """A table's own columns; for any other domain, the fields that its records had."""
    described, sources = info.description, [source["id"] for source in info.description["sources"]]
    if "known" in described:
        paid = [
            (source["id"], name) for source in described["sources"] for name in source["columns"]
        ]
        return [*((None, name) for name in described["known"]), *paid]
    seen = {(s, name): None for record in records for s, cells in record.items() for name in cells}
    places = [place for place in seen if place[0] in (None, *sources)][:MAX_COLUMNS]
    silent = [(source, source) for source in sources if all(s != source for s, _ in places)]
    return sorted(places + silent, key=lambda place: [None, *sources].index(place[0]))


def _names(places: list[Place], taken: set[str]) -> dict[Place, str]:
    """Each column keeps its field's name, which a plan reads live, unless another has it."""
    return {
        (source, name): _unused(name if name_key(name) not in taken else f"{source}.{name}", taken)
        for source, name in places
    }


def _unused(name: str, taken: set[str]) -> str:
    while name_key(name) in taken:
        name += "_2"
    taken.add(name_key(name))
    return name


def _cell(cells: Cells | None, name: str) -> str:
    """Empty only for a check that was not run."""
    if cells is None:
        return ""
    text = "" if cells.get(name) is None else text_of(cells[name])
    return text if text.strip() else GAVE_NOTHING


def _spec(info: EvidenceInfo, roles: dict[str, str], names: dict[Place, str]) -> dict[str, Any]:
    described, cost_model = info.description, info.tariff
    sources = {
        source["id"]: {
            "cost": cost_model.prices[source["id"]],
            "columns": [column for (s, _), column in names.items() if s == source["id"]],
            **{key: source[key] for key in ("group", "description", "latency_ms") if source[key]},
        }
        for source in described["sources"]
    }
    categorical = described.get("categorical", ())
    spec = {
        "name": info.domain,
        "task": described["task"],
        "label": roles["answer"],
        "id": roles["case_id"],
        "today": {"decision": roles["decided"], "checks": roles["checks"]},
        "audit": roles.get("audited"),
        "stake": roles.get("stake"),
        "known": [column for (source, _), column in names.items() if source is None],
        "sources": sources,
        "groups": cost_model.fees,
        "loss": cost_model.short_loss(),
        "fallback": cost_model.fallback,
        "categorical": [column for (_, name), column in names.items() if name in categorical],
        "volume": info.volume,
        "constraints": info.constraints,
    }
    return {key: value for key, value in spec.items() if value}
