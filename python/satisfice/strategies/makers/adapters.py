"""Decision-makers other than the mock: those that are free, and those whose calls cost cash."""

from __future__ import annotations

import json
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from time import monotonic
from typing import Any

from satisfice.domains.observation import OK, Observation
from satisfice.domains.settings import RunSettings
from satisfice.engine.interrupts import Unwind
from satisfice.engine.meter import Meter, Receipt
from satisfice.ledger.outcome import Charge
from satisfice.providers.billing import as_amount, as_count, cash_for, charge_for
from satisfice.providers.calls import CallFailed, CallRecord, Signal, Unserved
from satisfice.providers.failures import error_meaning
from satisfice.providers.prices import PriceTable
from satisfice.providers.redaction import describe_error, redact
from satisfice.strategies.makers.replies import failure, read_reply, reader, too_dear
from satisfice.strategies.state import INVALID_OUTPUT, PROVIDER_ERROR
from satisfice.strategies.trace import FAILED, SELECT, Call, TraceStep, restore_step


@dataclass(frozen=True, slots=True)
class FreeMaker:
    """`learned`, which makes no call, and whose answers need no checking."""

    maker: Any
    labelled: dict[Hashable, TraceStep] | None = None
    """Its answers on this case so far, for strategies that never alter what they are shown."""

    def ask(self, kind: str, obs: Observation, meter: Meter, room: float) -> TraceStep:
        if kind == SELECT:
            picked = self.maker.select(obs)
            return TraceStep(kind, picked.next_action, OK, picked.reason_code, picked.summary)
        labelled = {} if self.labelled is None else self.labelled
        known = *obs.source_status.values(), *[record.evidence_id for record in obs.evidence]
        if known not in labelled:
            found = self.maker.classify(obs)
            labelled[known] = TraceStep(
                kind, found.action, OK, found.reason_code, found.summary,
                (*found.evidence_refs,), (*found.probabilities.items(),),
            )  # fmt: skip
        return labelled[known]


class NoMaker:
    """For an agent on a table, for which nothing is fitted unless it is asked for."""

    def ask(self, kind: str, obs: Observation, meter: Meter, room: float) -> TraceStep:
        said = f"session.{kind}() needs a decision-maker. Add --provider learned, or another"
        return failure(kind, PROVIDER_ERROR, said)


@dataclass(frozen=True, slots=True)
class PaidModel:
    """A real model or a user's adapter. Every call passes the budget and is journalled."""

    factory: Any
    provider: str
    """Who bills a call whose record does not say."""
    model: str
    settings: RunSettings
    prices: PriceTable
    built_in: bool = False

    def lost_call(self, bound: float | None) -> Call:
        """A call that never said what it used."""
        charge = Charge(self.provider, self.model, None, 0, 0, None, None, bound or None)
        return Call(charge, *self.prices.price_bill([charge]))


def question_of(source_status: Mapping[str, str]) -> str:
    """What tells one of a decision's calls from another in the journal."""
    return json.dumps(source_status)


class PaidMaker:
    """A paid decision-maker for one decision. It has its own adapter, so nothing carries over."""

    __slots__ = ("_adapter", "_paid")

    def __init__(self, paid: PaidModel) -> None:
        self._paid = paid
        self._adapter: Any = None

    def ask(self, kind: str, obs: Observation, meter: Meter, room: float) -> TraceStep:
        try:
            if self._adapter is None:
                self._adapter = self._paid.factory()
            reservation = getattr(self._adapter, "reservation", None)
            estimate = reservation(kind, obs) if callable(reservation) else None
        except (Exception, SystemExit) as error:
            return failure(kind, PROVIDER_ERROR, describe_error(error))
        if room <= 0 if estimate is None else estimate > room:
            return too_dear(kind)
        question = question_of(obs.source_status)
        request = self._paid.factory.request_digest(kind, obs) if self._paid.built_in else None
        reply = meter.pay(
            kind, question, estimate, lambda: self._call(kind, obs, meter), request=request
        )
        return repriced(restore_step(reply), self._paid.prices)

    def _call(self, kind: str, obs: Observation, meter: Meter) -> Receipt:
        settings = self._paid.settings
        options = tuple(obs.legal_actions) if kind == SELECT else settings.cost_model.labels
        shown = [record.evidence_id for record in obs.evidence]
        began = monotonic()
        signal: Signal | None = None
        call = None
        try:
            reply = self._adapter.select(obs) if kind == SELECT else self._adapter.classify(obs)
            paired = isinstance(reply, tuple) and len(reply) == 2
            reply, record = reply if paired else (reply, None)
            call = self._priced(record or CallRecord(), meter.bound, began)
            if reader(record)("ok") is not False:
                step = read_reply(kind, reply, options, shown, settings.sources, call)
            else:
                cause = reader(record)("error") or "it failed"
                step = failure(kind, PROVIDER_ERROR, redact(str(cause)), call)
        except CallFailed as error:
            call, signal = self._priced(error.record, meter.bound, began), error.signal
            step = failure(kind, error.stop_reason, redact(str(error)), call)
        except (Unwind, KeyboardInterrupt):
            raise
        except BaseException as error:
            reason = INVALID_OUTPUT if call else PROVIDER_ERROR
            if call is None and (meaning := error_meaning(error)) and meaning.free:
                call, signal = self._priced(CallRecord(cost_usd=0.0), None, began), meaning.signal
            call = call or self._paid.lost_call(meter.bound)
            step = failure(kind, reason, describe_error(error), call)
        step = step._replace(reason_code=_clean(step.reason_code), summary=_clean(step.summary))
        if isinstance(signal, Unserved):
            signal = signal._replace(message=step.summary)
        return Receipt(
            step, cash_for(call.charge, self._paid.prices), signal, step.status != FAILED
        )

    def _priced(self, record: Any, bound: float | None, began: float) -> Call:
        """Usage is taken before the answer is judged, since a useless answer is billed too."""
        paid = self._paid
        elapsed_ms = round(1000 * (monotonic() - began), 1)
        return priced_call(record, paid.provider, paid.model, bound, paid.prices, elapsed_ms)


def priced_call(
    record: Any, provider: str, model: str, bound: float | None, prices: PriceTable, ms: float
) -> Call:
    """`record` is a `CallRecord`, or anything with its fields."""
    get = reader(record)
    charge, version = charge_for(get, provider, model, bound, prices), get("model_version")
    return Call(
        charge,
        *prices.price_bill([charge]),
        as_amount(get("simulated_latency_ms")) or 0.0,
        ms,
        None if version is None else str(version),
        as_count(get("reasoning_tokens")) or 0,
    )


def repriced(step: TraceStep, prices: PriceTable) -> TraceStep:
    """A cached reply may have been bought at other prices."""
    if step.call is None:
        return step
    known, unknown = prices.price_bill([step.call.charge])
    return step._replace(call=step.call._replace(known_usd=known, open_usd=unknown))


def _clean(text: str) -> str:
    return redact(text) if len(text) >= 8 else text
