"""All that a strategy can do with a case, under the limits that every strategy shares."""

from __future__ import annotations

import math
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple, NoReturn, Protocol

from satisfice.domains.domain import Domain
from satisfice.domains.observation import (
    NOT_RUN,
    STOP,
    UNQUERIED,
    Decision,
    Evidence,
    Observation,
    Remaining,
    Selection,
)
from satisfice.domains.settings import RunSettings
from satisfice.engine.interrupts import Paused
from satisfice.engine.job import TIMED_OUT
from satisfice.engine.meter import Meter
from satisfice.inputs.errors import not_one_of, quote
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.database import StoreError
from satisfice.ledger.outcome import OPEN, UNAVAILABLE
from satisfice.strategies import state as why
from satisfice.strategies.serving import Served
from satisfice.strategies.state import DecisionState
from satisfice.strategies.trace import CLASSIFY, FAILED, FORCED, SELECT, TraceStep

_FORCED_STOP = TraceStep(SELECT, STOP, FORCED, "no_choice", "No check is left, so no call is made.")
_ROUNDING = 1 + 1e-9


class DecisionMaker(Protocol):
    """The decision-maker, for the length of one decision."""

    def ask(self, kind: str, obs: Observation, meter: Meter, room: float) -> TraceStep:
        """A checked answer, or a failed step. No call is made that is expected to exceed `room`."""


class CaseView(NamedTuple):
    """What is known of a case from the start."""

    request: str
    initial_facts: Callable[[], dict[str, Any]]
    stake: float
    serve: Callable[[str, Meter], Served]


class Session:
    """One decision on one case. It holds neither the answer, nor the case's id or scenario.

    A call that breaks a limit or a rule does not return: the decision ends with the fallback label.
    """

    __slots__ = (
        "_classifies",
        "_evidence",
        "_facts",
        "_maker",
        "_meter",
        "_rng",
        "_seed",
        "_selects",
        "_settings",
        "_state",
        "_status",
        "_unfetched",
        "_view",
    )  # fmt: skip

    def __init__(
        self,
        settings: RunSettings,
        view: CaseView,
        maker: DecisionMaker,
        meter: Meter,
        state: DecisionState,
        seed: int,
    ) -> None:
        self._settings, self._view, self._maker = settings, view, maker
        self._meter, self._state, self._seed = meter, state, seed
        self._facts = view.initial_facts()
        self._evidence: list[Evidence] = []
        self._status = dict.fromkeys(settings.sources, UNQUERIED)
        self._unfetched = list(settings.sources)
        self._selects, self._classifies = settings.max_selects, settings.max_classifies
        self._rng: Random | None = None

    @property
    def sources(self) -> tuple[str, ...]:
        """Every source's id, in declared order."""
        return self._settings.sources

    @property
    def domain(self) -> Domain:
        return self._settings.domain

    @property
    def cfg(self) -> Any:
        """The settings in force, read-only: `cfg.sources[id].cost`, `cfg.confidence_threshold`."""
        return self._settings.view

    @property
    def _cost_model(self) -> CostModel:
        return self._settings.cost_model

    @property
    def stake(self) -> float:
        """What this case's penalties are multiplied by."""
        return self._view.stake

    @property
    def fetch_count(self) -> int:
        return len(self._state.path)

    @property
    def rng(self) -> Random:
        """Seeded by the run's seed, the case and the trial, so workers and resumes agree."""
        self._rng = self._rng or Random(self._seed)
        return self._rng

    def elapsed(self) -> float:
        """Seconds that count against `limits.max_seconds`."""
        return self._meter.elapsed()

    def legal_actions(self) -> list[str]:
        """The sources that may still be fetched, then `stop`."""
        if len(self._state.path) >= self._settings.max_fetches:
            return [STOP]
        return [*self._unfetched, STOP]

    def remaining(self) -> Remaining:
        settings, state = self._settings, self._state
        return Remaining(
            settings.max_fetches - len(state.path),
            self._selects,
            self._classifies,
            settings.max_seconds - self._meter.elapsed(),
            settings.spend_cap - self._spent(),
        )

    def observation(self) -> Observation:
        """What the decision-maker would be shown now."""
        view = self._view
        return Observation(
            view.request,
            self._facts,
            self._evidence.copy(),
            self._status.copy(),
            self.legal_actions(),
            self.remaining(),
            view.stake,
        )

    def fetch(self, source_id: str) -> None:
        """Buys one source. It is paid for even if it turns out to be unavailable."""
        settings, state = self._settings, self._state
        self._check_time()
        if source_id not in self._unfetched:
            if source_id in state.path:
                state.stop(why.ILLEGAL_ACTION, f"{quote(source_id)} was fetched twice")
            state.stop(why.ILLEGAL_ACTION, not_one_of("source", source_id, settings.sources))
        if len(state.path) >= settings.max_fetches:
            state.stop(why.OUT_OF_FETCHES, f"limits.max_fetches is {settings.max_fetches}")
        price = settings.cost_model.next_price(source_id, state.path)
        if price and self._spent() + price > settings.spend_cap * _ROUNDING:
            self._over_cap(self._spent() + price)
        self._unfetched.remove(source_id)
        state.path.append(source_id)
        state.checks += price
        state.latency_ms += settings.latency_ms[source_id]
        try:
            served = self._view.serve(source_id, self._meter)
        except (Paused, StoreError) as cause:
            state.pause(cause)
        state.steps.append(served.step)
        if served.step.status == NOT_RUN:
            state.stop(why.CHECK_NOT_RUN, f"{quote(source_id)} was not run on this case", OPEN)
        self._status[source_id] = served.step.status
        self._evidence += served.evidence()

    def select(self) -> Selection:
        """Asks the decision-maker which source to fetch next, or whether to `stop`."""
        self._check_time()
        state, settings = self._state, self._settings
        if not self._unfetched or len(state.path) >= settings.max_fetches:
            state.steps.append(step := _FORCED_STOP)
        else:
            if self._selects <= 0:
                state.stop(
                    why.OUT_OF_SELECTS, f"limits.max_selector_calls is {settings.max_selects}"
                )
            step = self._ask(SELECT)
            self._selects -= 1
        odds = None if step.probabilities is None else dict(step.probabilities)
        return Selection(step.action, step.reason_code, step.summary, step.evidence_ids, odds)

    def classify(self) -> Decision:
        """Asks the decision-maker for the label, on the evidence so far."""
        self._check_time()
        if self._classifies <= 0:
            limit = self._settings.max_classifies
            self._state.stop(why.OUT_OF_CLASSIFIES, f"limits.max_classifier_calls is {limit}")
        step = self._ask(CLASSIFY)
        self._classifies -= 1
        return as_decision(step)

    def _unavailable(self, reason: str, message: str) -> NoReturn:
        """For a strategy that cannot work with this decision-maker, which is no failure."""
        self._state.stop(reason, message, UNAVAILABLE)

    def _ask(self, kind: str) -> TraceStep:
        state, obs = self._state, self.observation()
        try:
            step = self._maker.ask(kind, obs, self._meter, obs.remaining.spend_usd)
        except (Paused, StoreError) as cause:
            state.pause(cause)
        state.add_answer(step)
        if step.status == FAILED:
            state.stop(step.reason_code, step.summary)
        if step.call and self._spent() > self._settings.spend_cap * _ROUNDING:
            self._over_cap(self._spent())
        return step

    def _spent(self) -> float:
        state = self._state
        return state.checks + state.known + (state.open if state.open < math.inf else 0.0)

    def _check_time(self) -> None:
        if self._state.ended:
            self._state.stop("", "")
        if self._meter.elapsed() > self._settings.max_seconds:
            self._state.stop(TIMED_OUT, f"no answer within {self._settings.max_seconds:g} s")

    def _over_cap(self, amount: float) -> NoReturn:
        cap = self._settings.spend_cap
        self._state.stop(why.OUT_OF_MONEY, f"{amount:g} is over limits.spend_cap_usd of {cap:g}")


def as_decision(step: TraceStep) -> Decision:
    _, action, _, reason_code, summary, refs, odds, conditions, missing, _ = step
    return Decision(
        action,
        reason_code,
        summary,
        [*refs],
        None if odds is None else dict(odds),
        [*missing],
        None if conditions is None else dict(conditions),
    )
