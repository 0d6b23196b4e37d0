"""All that a strategy can do with a case, under the limits that every strategy shares."""

from __future__ import annotations

import math
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple, NoReturn, Protocol

from satisfice.engine.job import TIMED_OUT, Paused
from satisfice.engine.meter import Meter
from satisfice.strategies import state as why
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
from satisfice.strategies.serving import Served
from satisfice.domains.settings import Rules
from satisfice.strategies.state import Tab
from satisfice.strategies.trace import CLASSIFY, FAILED, FORCED, SELECT, Move
from satisfice.inputs.errors import not_one_of, quote
from satisfice.ledger.database import StoreError
from satisfice.ledger.outcome import OPEN, UNAVAILABLE
from satisfice.ledger.cost_model import Tariff

_FORCED_STOP = Move(SELECT, STOP, FORCED, "no_choice", "No check is left, so no call is made.")
_ROUNDING = 1 + 1e-9


class Voice(Protocol):
    """The decision-maker, for the length of one decision."""

    def ask(self, kind: str, obs: Observation, meter: Meter, room: float) -> Move:
        """A checked answer, or a failed move. No call is made that is expected to exceed `room`."""


class Brief(NamedTuple):
    """What is known of a case from the start."""

    request: str
    initial_facts: Callable[[], dict[str, Any]]
    stake: float
    serve: Callable[[str, Meter], Served]


class Session:
    """One decision on one case. It holds neither the answer, nor the case's id or scenario.

    A call that breaks a limit or a rule does not return: the decision ends with the fallback label.
    """

    __slots__ = ("_brief", "_classifies", "_evidence", "_facts", "_meter", "_rng", "_rules",
                 "_seed", "_selects", "_status", "_tab", "_unfetched", "_voice")  # fmt: skip

    def __init__(
        self, rules: Rules, brief: Brief, voice: Voice, meter: Meter, tab: Tab, seed: int
    ) -> None:
        self._rules, self._brief, self._voice = rules, brief, voice
        self._meter, self._tab, self._seed = meter, tab, seed
        self._facts = brief.initial_facts()
        self._evidence: list[Evidence] = []
        self._status = dict.fromkeys(rules.sources, UNQUERIED)
        self._unfetched = list(rules.sources)
        self._selects, self._classifies = rules.max_selects, rules.max_classifies
        self._rng: Random | None = None

    @property
    def sources(self) -> tuple[str, ...]:
        """Every source's id, in declared order."""
        return self._rules.sources

    @property
    def domain(self) -> Domain:
        return self._rules.domain

    @property
    def cfg(self) -> Any:
        """The settings in force, read-only: `cfg.sources[id].cost`, `cfg.confidence_threshold`."""
        return self._rules.view

    @property
    def _tariff(self) -> Tariff:
        return self._rules.tariff

    @property
    def stake(self) -> float:
        """What this case's penalties are multiplied by."""
        return self._brief.stake

    @property
    def fetch_count(self) -> int:
        return len(self._tab.path)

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
        if len(self._tab.path) >= self._rules.max_fetches:
            return [STOP]
        return [*self._unfetched, STOP]

    def remaining(self) -> Remaining:
        rules, tab = self._rules, self._tab
        return Remaining(
            rules.max_fetches - len(tab.path),
            self._selects,
            self._classifies,
            rules.max_seconds - self._meter.elapsed(),
            rules.spend_cap - self._spent(),
        )

    def observation(self) -> Observation:
        """What the decision-maker would be shown now."""
        brief = self._brief
        return Observation(
            brief.request,
            self._facts,
            self._evidence.copy(),
            self._status.copy(),
            self.legal_actions(),
            self.remaining(),
            brief.stake,
        )

    def fetch(self, source_id: str) -> None:
        """Buys one source. It is paid for even if it turns out to be unavailable."""
        rules, tab = self._rules, self._tab
        self._check_time()
        if source_id not in self._unfetched:
            if source_id in tab.path:
                tab.stop(why.ILLEGAL_ACTION, f"{quote(source_id)} was fetched twice")
            tab.stop(why.ILLEGAL_ACTION, not_one_of("source", source_id, rules.sources))
        if len(tab.path) >= rules.max_fetches:
            tab.stop(why.OUT_OF_FETCHES, f"limits.max_fetches is {rules.max_fetches}")
        price = rules.tariff.next_price(source_id, tab.path)
        if price and self._spent() + price > rules.spend_cap * _ROUNDING:
            self._over_cap(self._spent() + price)
        self._unfetched.remove(source_id)
        tab.path.append(source_id)
        tab.checks += price
        tab.latency_ms += rules.latency_ms[source_id]
        try:
            served = self._brief.serve(source_id, self._meter)
        except (Paused, StoreError) as cause:
            tab.pause(cause)
        tab.moves.append(served.move)
        if served.move.status == NOT_RUN:
            tab.stop(why.CHECK_NOT_RUN, f"{quote(source_id)} was not run on this case", OPEN)
        self._status[source_id] = served.move.status
        self._evidence += served.evidence()

    def select(self) -> Selection:
        """Asks the decision-maker which source to fetch next, or whether to `stop`."""
        self._check_time()
        tab, rules = self._tab, self._rules
        if not self._unfetched or len(tab.path) >= rules.max_fetches:
            tab.moves.append(move := _FORCED_STOP)
        else:
            if self._selects <= 0:
                tab.stop(why.OUT_OF_SELECTS, f"limits.max_selector_calls is {rules.max_selects}")
            move = self._ask(SELECT)
            self._selects -= 1
        odds = None if move.probabilities is None else dict(move.probabilities)
        return Selection(move.action, move.reason_code, move.summary, move.evidence_ids, odds)

    def classify(self) -> Decision:
        """Asks the decision-maker for the label, on the evidence so far."""
        self._check_time()
        if self._classifies <= 0:
            limit = self._rules.max_classifies
            self._tab.stop(why.OUT_OF_CLASSIFIES, f"limits.max_classifier_calls is {limit}")
        move = self._ask(CLASSIFY)
        self._classifies -= 1
        return as_decision(move)

    def _unavailable(self, reason: str, message: str) -> NoReturn:
        """For a strategy that cannot work with this decision-maker, which is no failure."""
        self._tab.stop(reason, message, UNAVAILABLE)

    def _ask(self, kind: str) -> Move:
        tab, obs = self._tab, self.observation()
        try:
            move = self._voice.ask(kind, obs, self._meter, obs.remaining.spend_usd)
        except (Paused, StoreError) as cause:
            tab.pause(cause)
        tab.add_answer(move)
        if move.status == FAILED:
            tab.stop(move.reason_code, move.summary)
        if move.call and self._spent() > self._rules.spend_cap * _ROUNDING:
            self._over_cap(self._spent())
        return move

    def _spent(self) -> float:
        tab = self._tab
        return tab.checks + tab.known + (tab.open if tab.open < math.inf else 0.0)

    def _check_time(self) -> None:
        if self._tab.ended:
            self._tab.stop("", "")
        if self._meter.elapsed() > self._rules.max_seconds:
            self._tab.stop(TIMED_OUT, f"no answer within {self._rules.max_seconds:g} s")

    def _over_cap(self, amount: float) -> NoReturn:
        cap = self._rules.spend_cap
        self._tab.stop(why.OUT_OF_MONEY, f"{amount:g} is over limits.spend_cap_usd of {cap:g}")


def as_decision(move: Move) -> Decision:
    _, action, _, reason_code, summary, refs, odds, conditions, missing, _ = move
    return Decision(
        action,
        reason_code,
        summary,
        [*refs],
        None if odds is None else dict(odds),
        [*missing],
        None if conditions is None else dict(conditions),
    )
