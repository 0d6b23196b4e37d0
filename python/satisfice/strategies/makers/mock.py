"""A decision-maker that follows the domain's own rule. It proves mechanics, not model quality."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from satisfice.domains.domain import defines
from satisfice.domains.observation import OK, Observation
from satisfice.domains.settings import RunSettings
from satisfice.engine.meter import Meter
from satisfice.inputs.errors import InputError, quote
from satisfice.ledger.outcome import Charge
from satisfice.providers.prices import PriceTable
from satisfice.strategies.makers.replies import refusal, too_dear
from satisfice.strategies.trace import CLASSIFY, SELECT, Call, TraceStep

MOCK = "mock"

_SURENESS = {"resolved": 0.96, "settled": 0.9, "unresolved": 0.5}
_MAX_REMEMBERED = 4096


class Mock:
    """The decision-maker that follows the domain's own rule."""

    def __init__(self, settings: RunSettings, prices: PriceTable, is_needed: bool = True) -> None:
        if is_needed and not defines(settings.domain, "assess"):
            raise InputError(
                f"The mock follows a domain's assess method, and {quote(settings.domain.name)} has "
                "none. Use the provider learned, or a real model."
            )
        self.model = settings.cfg.provider.mock_model
        self._domain, self._prices = settings.domain, prices
        self._labels = settings.cost_model.labels
        self._latency_ms = settings.cfg.provider.mock_latency_ms
        # Answers repeat from case to case, and building one costs more than finding it.
        self._answers: dict[Hashable, TraceStep] = {}

    def ask(self, kind: str, obs: Observation, meter: Meter, room: float) -> TraceStep:
        domain = self._domain
        refs = tuple([record.evidence_id for record in obs.evidence])
        key: tuple[Any, ...]
        if kind == SELECT:
            key = (kind, refs, *domain.mock_select(obs))
        else:
            found = domain.assess(obs.payloads())
            if found.action != domain.fallback and domain.fallback is not None:
                code = "resolved"
            else:
                code = "settled" if domain.settled(obs, found) else "unresolved"
            key = (kind, refs, found.action, code, (*found.conditions.items(),), (*found.missing,))
        if (step := self._answers.get(key)) is None:
            if len(self._answers) >= _MAX_REMEMBERED:
                self._answers.clear()
            build: Any = self._selection if kind == SELECT else self._decision
            step = self._answers[key] = build(*key[1:])
        options = obs.legal_actions if kind == SELECT else self._labels
        if step.action not in options:
            return refusal(step, options, self._domain.source_ids)
        return too_dear(kind) if step.call and step.call.known_usd > room else step

    def call(self, kind: str, records: int) -> Call:
        """Its tokens follow from the amount of evidence, as a real prompt's roughly do."""
        tokens_in, tokens_out = 120 + 90 * records, 40 if kind == SELECT else 95
        charge = Charge(MOCK, self.model, tokens_in, 0, 0, tokens_out, None, None)
        return Call(charge, *self._prices.price_bill([charge]), self._latency_ms, 0.0, "rules-1")

    def _selection(self, refs: tuple[str, ...], action: str, code: str, summary: str) -> TraceStep:
        return TraceStep(SELECT, action, OK, code, summary, refs, call=self.call(SELECT, len(refs)))

    def _decision(
        self, refs: tuple[str, ...], action: str, code: str, found: Any, missing: tuple[str, ...]
    ) -> TraceStep:
        rest = round((1 - _SURENESS[code]) / (len(self._labels) - 1), 6)
        odds = tuple(
            (label, _SURENESS[code] if label == action else rest) for label in self._labels
        )
        words = {True: "yes", False: "no", None: "unknown"}
        truths = [(name, None if value is None else bool(value)) for name, value in found]
        summary = ", ".join(f"{name}: {words[value]}" for name, value in truths)
        conditions = tuple((name, None if v is None else float(v)) for name, v in truths)
        call = self.call(CLASSIFY, len(refs))
        return TraceStep(CLASSIFY, action, OK, code, summary, refs, odds, conditions, missing, call)
