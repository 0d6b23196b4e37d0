"""An evidence experiment, as the run loop sees it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from satisfice.engine.job import TIMED_OUT, Abandoned
from satisfice.engine.meter import Meter
from satisfice.strategies import state as why
from satisfice.strategies.makers.adapters import FreeVoice, PaidModel, PaidVoice
from satisfice.domains.cases.case import Case
from satisfice.strategies.live_records import Connector, LiveCase, LiveRecords
from satisfice.strategies.makers.mock import Mock
from satisfice.domains.observation import OK
from satisfice.strategies.makers.replies import read_reply
from satisfice.strategies.serving import CaseRecords, copier, to_serve
from satisfice.strategies.session import Brief, Session, Voice
from satisfice.domains.settings import Rules
from satisfice.strategies.built_in import Recorded, Strategy
from satisfice.strategies.state import Stopped, Tab
from satisfice.strategies.trace import CLASSIFY, DECIDE, FALLBACK, SELECT, Move
from satisfice.ledger.outcome import (
    COMPLETED,
    FAILED,
    OPEN,
    PATH_SEPARATOR,
    TODAY,
    CaseFacts,
    Outcome,
    digest,
)
from satisfice.providers.redaction import describe_error

if TYPE_CHECKING:
    from satisfice.planner import Fits, Plan


@dataclass(frozen=True, slots=True)
class EvidenceJob:
    rules: Rules
    arms: Sequence[str]
    strategies: Sequence[Strategy | None]
    """None for one that `fits` supplies."""
    maker: Mock | PaidModel | None
    """None for `learned`, which `fits` supplies."""
    fits: Fits | None
    read: Callable[[Any], tuple[Case, CaseFacts]]
    """The case for an item of the input."""
    safe_label: str
    """What a failed decision answers."""
    trials: int = 1
    first_trial: int = 0
    connectors: Mapping[str, Connector] | None = None

    @property
    def max_seconds(self) -> float:
        return self.rules.max_seconds

    def open(self, item: Any) -> OpenedCase:
        return OpenedCase(self, *self.read(item))


class OpenedCase:
    __slots__ = ("brief", "case", "detail", "facts", "fitted", "job", "seed")

    def __init__(self, job: EvidenceJob, case: Case, facts: CaseFacts) -> None:
        if job.connectors or type(case) is LiveCase:
            records: CaseRecords = LiveRecords(case, job.rules, job.connectors or {})
        else:
            records = CaseRecords(case, job.rules)
        self.job, self.case, self.facts, self.detail = job, case, facts, records.detail
        self.brief = Brief(case.request, copier(case.initial_facts), case.stake, records.serve)
        self.fitted: Any = job.fits.for_case(case) if job.fits else None
        self.seed = digest(f"{job.rules.cfg.seed}/{case.case_id}")

    def attempt(self, arm: int, trial: int, meter: Meter) -> Attempt:
        return Attempt(self, arm, trial + self.job.first_trial, meter)


class Attempt:
    __slots__ = ("_arm", "_case", "_meter", "_tab", "_trial")

    def __init__(self, case: OpenedCase, arm: int, trial: int, meter: Meter) -> None:
        self._case, self._arm, self._trial, self._meter = case, arm, trial, meter
        self._tab = Tab()

    def run(self) -> Outcome:
        case, tab, job = self._case, self._tab, self._case.job
        try:
            strategy = job.strategies[self._arm] or case.fitted.strategy(job.arms[self._arm])
            if isinstance(strategy, Recorded):
                return self._as_recorded(strategy)
            seed = case.seed + self._trial
            session = Session(job.rules, case.brief, self._voice(), self._meter, tab, seed)
            result = strategy(session)
            if self._meter.elapsed() > job.rules.max_seconds:
                tab.stop(TIMED_OUT, f"no answer within {job.rules.max_seconds:g} s")
            if not tab.ended:
                return self._completed(result)
        except Stopped:
            pass
        except (Abandoned, KeyboardInterrupt):
            raise
        except BaseException as error:
            tab.ended = tab.ended or (FAILED, why.STRATEGY_ERROR, describe_error(error))
        if tab.interrupt:
            raise tab.interrupt
        return self._fallback(tab, *tab.ended or (FAILED, why.STRATEGY_ERROR, "it was stopped"))

    def abandon(self, stop_reason: str, message: str) -> Outcome:
        tab, maker = self._tab.snapshot(), self._case.job.maker
        if (kind := self._meter.in_call or "") in (SELECT, CLASSIFY) and isinstance(
            maker, PaidModel
        ):
            call = maker.lost_call(self._meter.bound)
            tab.add_answer(Move(kind, "", FAILED, stop_reason, message, call=call))
        return self._fallback(tab, FAILED, stop_reason, message)

    def _voice(self) -> Voice:
        job = self._case.job
        if job.maker is None:
            fitted, saved_plan = self._case.fitted, cast("Plan", job.strategies[self._arm])
            return FreeVoice(fitted.decision_maker if fitted else saved_plan.maker, job.rules)
        return PaidVoice(job.maker) if isinstance(job.maker, PaidModel) else job.maker

    def _as_recorded(self, strategy: Recorded) -> Outcome:
        """Today's checks and label, under no limit. An audit buys all that has a connector."""
        opened, tab = self._case, self._tab
        rules, case = opened.job.rules, opened.case
        if strategy.__name__ == TODAY:
            # A connector must not be paid for what the case says was bought long ago.
            sources, label = case.today["checks"], case.today["decision"]
        else:
            sources, label = list(opened.job.connectors or ()), opened.job.safe_label
        for source in sources:
            is_held = source in case.hidden_evidence or strategy.__name__ != TODAY
            served = opened.brief.serve(source, self._meter) if is_held else to_serve(source, None)
            tab.path.append(source)
            tab.moves.append(served.move)
            tab.latency_ms += rules.latency_ms[source]
        tab.moves.append(Move(DECIDE, label, OK, why.AS_RECORDED, "As it was decided at the time."))
        return self._outcome(tab, label, COMPLETED, why.AS_RECORDED)

    def _completed(self, result: Any) -> Outcome:
        tab, rules = self._tab, self._case.job.rules
        last = tab.moves[-1] if tab.moves else None
        if last and last.kind == CLASSIFY and getattr(result, "action", None) is last.action:
            return self._outcome(tab, last.action, COMPLETED, why.DECIDED)
        reply = {"action": result} if isinstance(result, str) else result
        shown = [name for move in tab.moves for name in move.evidence_ids]
        move = read_reply(DECIDE, reply, rules.tariff.labels, shown, rules.sources)
        if move.status != OK:
            tab.stop(move.reason_code, f"the strategy's answer is no label: {move.summary}")
        tab.moves.append(move)
        return self._outcome(tab, move.action, COMPLETED, why.OWN_LABEL)

    def _fallback(self, tab: Tab, status: str, stop_reason: str, message: str) -> Outcome:
        if status == OPEN:
            tab.moves.append(Move(DECIDE, "", status, stop_reason, message))
            return self._outcome(tab, "", status, stop_reason)
        label = self._case.job.safe_label
        tab.moves.append(Move(FALLBACK, label, status, stop_reason, message))
        return self._outcome(tab, label, status, stop_reason, message)

    def _outcome(
        self, tab: Tab, label: str, status: str, stop_reason: str, problem: str | None = None
    ) -> Outcome:
        return Outcome(
            self._arm,
            self._trial,
            label,
            PATH_SEPARATOR.join(tab.path),
            status,
            stop_reason,
            (*tab.bill,),
            tab.known,
            tab.open,
            tab.latency_ms,
            1000 * self._meter.elapsed(),
            (*tab.moves,),
            problem,
        )
