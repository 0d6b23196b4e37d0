"""One case's records, served a source at a time. Nothing else of the case leaves here."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

from satisfice.domains.cases.case import Case, SourceRecord
from satisfice.domains.domain import was_not_run
from satisfice.domains.observation import LINK_REJECTED, NOT_RUN, OK, UNAVAILABLE, Evidence
from satisfice.domains.settings import RunSettings
from satisfice.engine.meter import Meter
from satisfice.strategies.trace import FETCH, TraceStep

_SCALARS = frozenset((str, int, float, bool, type(None)))


class Served(NamedTuple):
    step: TraceStep
    records: list[SourceRecord]
    copiers: list[Callable[[], dict[str, Any]]]

    def evidence(self) -> list[Evidence]:
        """Fresh copies, so that no decision can alter what another sees."""
        source = self.step.action
        return [
            Evidence(
                name, source, copy(), r.captured_at, r.effective_from, r.effective_to, r.version
            )
            for name, r, copy in zip(self.step.evidence_ids, self.records, self.copiers)  # noqa: B905
        ]


class CaseRecords:
    __slots__ = ("_case", "_served", "_settings")

    def __init__(self, case: Case, settings: RunSettings) -> None:
        self._case, self._settings = case, settings
        self._served: dict[str, Served] = {}

    def serve(self, source: str, meter: Meter) -> Served:
        """The same records for every strategy that asks."""
        if (served := self._served.get(source)) is None:
            served = self._served[source] = self._look_up(source, meter)
        return served

    def detail(self) -> list[Any]:
        """The subject, the request, and each record that some strategy fetched."""
        fetched = {source: served.records for source, served in list(self._served.items())}
        return case_detail(self._case, fetched)

    def _look_up(self, source: str, meter: Meter) -> Served:
        if source in self._settings.switched_off:
            return to_serve(source, None, summary="It is switched off in the settings.")
        records, rejected = self._settings.domain.admissible(self._case, source)
        if not (records or rejected) and was_not_run(self._settings.domain, self._case, source):
            return Served(
                TraceStep(FETCH, source, NOT_RUN, "", "It was not run on this case."), [], []
            )
        return to_serve(source, records, len(rejected))


def case_detail(case: Case, fetched: dict[str, list[SourceRecord]]) -> list[Any]:
    rows = {
        source: [
            (r.payload, r.captured_at, r.effective_from, r.effective_to, r.version) for r in own
        ]
        for source, own in fetched.items()
    }
    return [case.subject_id, case.request, rows]


def to_serve(
    source: str, records: list[SourceRecord] | None, rejected: int = 0, summary: str = ""
) -> Served:
    if rejected:
        summary = f"{rejected} record(s) of another case or subject were rejected."
    if not records:
        status = LINK_REJECTED if rejected else UNAVAILABLE
        return Served(TraceStep(FETCH, source, status, "", summary), [], [])
    names = tuple([f"ev_{source}_{index + 1}" for index in range(len(records))])
    copiers = [copier(record.payload) for record in records]
    return Served(TraceStep(FETCH, source, OK, "", summary, names), list(records), copiers)


def copier(values: dict[str, Any]) -> Callable[[], dict[str, Any]]:
    """A deep copy is fifty times dearer, and most payloads are flat."""
    flat = _SCALARS.issuperset(map(type, values.values()))
    return values.copy if flat else partial(deepcopy, values)
