"""Sources that are fetched from the user's own systems, at the moment that they are bought."""

from __future__ import annotations

import json
import queue
import threading
from collections.abc import Awaitable, Callable, Mapping
from copy import copy
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from typing import Any

from satisfice.domains.cases.case import Case, SourceRecord
from satisfice.domains.domain import was_not_run
from satisfice.domains.settings import RunSettings
from satisfice.engine.awaiting import Awaiter
from satisfice.engine.budget import LIVE_CHECK
from satisfice.engine.meter import Meter, Receipt
from satisfice.engine.threads import note_time_out, start_thread
from satisfice.inputs.documents import MAX_LINE_CHARACTERS, check_nesting
from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.providers.redaction import describe_error
from satisfice.strategies.serving import CaseRecords, Served, to_serve

Connector = Callable[[Any], Any]
"""From the subject to a payload, a list of them, or None for unavailable."""

SHARE_OF_TIME_LEFT = 0.5
"""What a connector may take, so that one that hangs still leaves time to decide."""


def checked_connectors(
    given: Mapping[str, Connector] | None, settings: RunSettings
) -> dict[str, Connector]:
    if not isinstance(given, Mapping | None):
        raise InputError("connectors must map each source's id to a function of the subject.")
    for source, connector in (given or {}).items():
        if source not in settings.sources:
            raise InputError(f"under connectors, {not_one_of('source', source, settings.sources)}")
        if not callable(connector):
            raise InputError(
                f"The connector for {quote(source)} must be a function of the subject."
            )
    return dict(given or {})


@dataclass(slots=True, kw_only=True)
class LiveCase(Case):
    """A request that is being decided now. It holds no records, and its answer is not known."""

    subject: Any


def _subject_of(case: Case) -> Any:
    if isinstance(case, LiveCase):
        return case.subject
    return {"case_id": case.case_id, "subject_id": case.subject_id, **case.initial_facts}


class LiveRecords(CaseRecords):
    """Calls a connector at most once, and only for a source that the case does not hold."""

    __slots__ = ("_bought", "_connectors", "_subject", "_turn")

    def __init__(
        self, case: Case, settings: RunSettings, connectors: Mapping[str, Connector]
    ) -> None:
        super().__init__(case, settings)
        self._connectors, self._subject = connectors, _subject_of(case)
        self._bought: list[str] = []
        self._turn = threading.Lock()

    def _look_up(self, source: str, meter: Meter) -> Served:
        if source in self._case.hidden_evidence or source in self._settings.switched_off:
            return super()._look_up(source, meter)
        if source not in self._connectors:
            if not isinstance(self._case, LiveCase) and was_not_run(
                self._settings.domain, self._case, source
            ):
                return super()._look_up(source, meter)
            return to_serve(source, None, summary="It has no connector.")
        meter.off_the_clock(self._turn.acquire)
        try:
            if source not in self._served:
                self._served[source] = self._buy(source, meter)
            return self._served[source]
        finally:
            self._turn.release()

    def _buy(self, source: str, meter: Meter) -> Served:
        price = self._settings.cost_model.next_price(source, self._bought)

        awaiter = Awaiter()
        if awaiter.in_doubt:
            meter.off_the_clock(awaiter.recover)

        def look_up() -> list[Any]:
            found = self._connectors[source](copy(self._subject))
            found = awaiter.wait(found) if isinstance(found, Awaitable) else found
            return self._settings.domain._source.live_payloads(source, _payloads(found))

        def call() -> Receipt:
            seconds = SHARE_OF_TIME_LEFT * max(0.0, self._settings.max_seconds - meter.elapsed())
            try:
                return Receipt(_within(seconds, look_up), price)
            finally:
                awaiter.cancel()

        payloads, problem = meter.pay(LIVE_CHECK + source, "", price, call, once_a_case=True)
        self._bought.append(source)
        return to_serve(source, [SourceRecord(payload=p) for p in payloads], summary=problem)


def _within(seconds: float, look_up: Callable[[], list[Any]]) -> tuple[list[Any], str]:
    """The payloads, or why there are none. A connector that hangs is left behind."""
    answer: queue.SimpleQueue[tuple[list[Any], str]] = queue.SimpleQueue()

    def ask() -> None:
        try:
            payloads = look_up()
            answer.put((payloads, "" if payloads else "The connector found nothing."))
        except BaseException as error:
            answer.put(([], f"The connector failed. {describe_error(error)}"))

    start_thread(ask, "connector")
    try:
        return answer.get(timeout=min(seconds, threading.TIMEOUT_MAX))
    except queue.Empty:
        note_time_out()
        return [], f"The connector timed out after {seconds:.3g} s."


def _payloads(found: Any) -> list[Any]:
    """As a case file would hold them, so that a rule sees the same live as in an experiment."""
    listed = [] if found is None else found if isinstance(found, list | tuple) else [found]
    check_nesting(listed, "its answer")
    text = json.dumps(listed, default=_as_json)
    if len(text) > MAX_LINE_CHARACTERS:
        raise InputError("its answer is larger than the limit of 16 MiB.")
    payloads: list[Any] = json.loads(text)
    for payload in payloads:
        if not isinstance(payload, dict):
            raise InputError(f'{quote(payload)} is not a payload. Return {{"name": value}}.')
    return payloads


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes | memoryview):
        return value.hex()
    return value.tolist() if hasattr(value, "tolist") else str(value)
