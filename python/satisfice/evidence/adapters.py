"""Decision-makers other than the mock: those that are free, and those whose calls cost cash."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from numbers import Real
from time import monotonic
from typing import Any

from satisfice.engine.job import Unwind
from satisfice.engine.meter import Meter, Receipt
from satisfice.evidence.observation import Observation
from satisfice.evidence.replies import failure, read_reply, reader, too_dear
from satisfice.evidence.settings import Rules
from satisfice.evidence.tab import INVALID_OUTPUT, PROVIDER_ERROR
from satisfice.evidence.trace import SELECT, Call, Move, restore_move
from satisfice.ledger.outcome import Charge
from satisfice.providers.calls import CallFailed, CallRecord, Signal
from satisfice.providers.prices import PriceTable
from satisfice.providers.redaction import describe_error, redact

_TURNED_AWAY: dict[int | None, Signal] = {400: "failed", 401: "fatal", 429: "throttled"}
"""What it means when a user's adapter lets its SDK's error through. These calls are not billed."""


@dataclass(frozen=True, slots=True)
class FreeVoice:
    """One of ours that makes no call, such as `learned`."""

    maker: Any
    rules: Rules

    def ask(self, kind: str, obs: Observation, meter: Meter, room: float) -> Move:
        shown = [record.evidence_id for record in obs.evidence]
        if kind == SELECT:
            reply, options = self.maker.select(obs), tuple(obs.legal_actions)
        else:
            reply, options = self.maker.classify(obs), self.rules.tariff.labels
        return read_reply(kind, reply, options, shown, self.rules.sources)


@dataclass(frozen=True, slots=True)
class PaidModel:
    """A real model or a user's adapter. Every call passes the cashier and is journalled."""

    factory: Any
    provider: str
    """Who bills a call whose record does not say."""
    model: str
    rules: Rules
    prices: PriceTable
    built_in: bool = False

    def lost_call(self, bound: float | None) -> Call:
        """A call that never said what it used."""
        charge = Charge(self.provider, self.model, None, 0, 0, None, None, bound or None)
        return Call(charge, *self.prices.price_bill([charge]))


class PaidVoice:
    """Each decision has an adapter of its own, so none carries anything over from another."""

    __slots__ = ("_adapter", "_paid")

    def __init__(self, paid: PaidModel) -> None:
        self._paid = paid
        self._adapter: Any = None

    def ask(self, kind: str, obs: Observation, meter: Meter, room: float) -> Move:
        try:
            if self._adapter is None:
                self._adapter = self._paid.factory()
            reservation = getattr(self._adapter, "reservation", None)
            estimate = reservation(kind, obs) if callable(reservation) else None
        except (Exception, SystemExit) as error:
            return failure(kind, PROVIDER_ERROR, describe_error(error))
        if room <= 0 if estimate is None else estimate > room:
            return too_dear(kind)
        question = json.dumps(obs.source_status)
        return restore_move(
            meter.pay(kind, question, estimate, lambda: self._call(kind, obs, meter))
        )

    def _call(self, kind: str, obs: Observation, meter: Meter) -> Receipt:
        rules = self._paid.rules
        options = tuple(obs.legal_actions) if kind == SELECT else rules.tariff.labels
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
                move = read_reply(kind, reply, options, shown, rules.sources, call)
            else:
                cause = reader(record)("error") or "it failed"
                move = failure(kind, PROVIDER_ERROR, redact(str(cause)), call)
        except CallFailed as error:
            call, signal = self._priced(error.record, meter.bound, began), error.signal
            move = failure(kind, error.stop_reason, redact(str(error)), call)
        except (Unwind, KeyboardInterrupt):
            raise
        except BaseException as error:
            reason = INVALID_OUTPUT if call else PROVIDER_ERROR
            if call is None and (signal := _TURNED_AWAY.get(_status(error))):
                call = self._priced(CallRecord(cost_usd=0.0), None, began)
            call = call or self._paid.lost_call(meter.bound)
            move = failure(kind, reason, describe_error(error), call)
        move = move._replace(reason_code=_clean(move.reason_code), summary=_clean(move.summary))
        return Receipt(move, None if call.open_usd else call.known_usd, signal)

    def _priced(self, record: Any, bound: float | None, began: float) -> Call:
        """Usage is taken before the answer is judged, since a useless answer is billed too."""
        paid = self._paid
        get = reader(record)
        provider, model = str(get("provider") or paid.provider), str(get("model") or paid.model)
        counts = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")
        tokens_in, cached, written, tokens_out = (_count(get(name)) for name in counts)
        charge = Charge(provider, model, tokens_in, cached or 0, written or 0, tokens_out,
                        _amount(get("cost_usd")), None)  # fmt: skip
        # Other calls' costs bound this one's only if it has a price at all.
        if paid.prices.price_charge(charge) is None and paid.prices.has_price(provider, model):
            charge = charge._replace(reserved_usd=bound)
        version = get("model_version")
        return Call(
            charge,
            *paid.prices.price_bill([charge]),
            _amount(get("simulated_latency_ms")) or 0.0,
            round(1000 * (monotonic() - began), 1),
            None if version is None else str(version),
            _count(get("reasoning_tokens")) or 0,
        )


def _status(error: BaseException) -> int | None:
    status = getattr(error, "status_code", None)
    return status if isinstance(status, int) else None


def _amount(value: Any) -> float | None:
    """A negative or absurd figure is unknown, never a refund."""
    number = float(value) if isinstance(value, Real) or hasattr(value, "as_tuple") else math.nan
    return number if 0 <= number < math.inf else None


def _count(value: Any) -> int | None:
    number = _amount(value)
    return None if number is None else int(number)


def _clean(text: str) -> str:
    return redact(text) if len(text) >= 8 else text
