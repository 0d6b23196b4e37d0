"""An evidence experiment, as the run loop sees it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from satisfice.domains.cases.case import Case
from satisfice.domains.observation import OK
from satisfice.domains.settings import RunSettings
from satisfice.engine.interrupts import Abandoned, Paused
from satisfice.engine.job import TIMED_OUT
from satisfice.engine.meter import Meter
from satisfice.experiments.arms import Arm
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
from satisfice.providers.prices import PriceTable
from satisfice.providers.redaction import describe_error
from satisfice.strategies import state as why
from satisfice.strategies.agents.own_calls import OwnCalls, deciding
from satisfice.strategies.built_in import Recorded, Strategy, is_built_in, is_own
from satisfice.strategies.live_records import Connector, LiveCase, LiveRecords
from satisfice.strategies.makers.adapters import FreeMaker, NoMaker, PaidMaker, PaidModel
from satisfice.strategies.makers.repeats import Repeats
from satisfice.strategies.makers.replies import read_reply
from satisfice.strategies.serving import CaseRecords, copier, to_serve
from satisfice.strategies.session import CaseView, DecisionMaker, Session
from satisfice.strategies.state import DecisionState, Stopped
from satisfice.strategies.trace import CALL, CLASSIFY, DECIDE, FALLBACK, SELECT, TraceStep

if TYPE_CHECKING:
    from satisfice.planner import Fits, Plan


@dataclass(frozen=True, slots=True)
class EvidenceJob:
    """The run loop's `Job` for an experiment or a live decision."""

    settings: RunSettings
    members: Sequence[Arm]
    prices: PriceTable
    base_url: str | None
    fits: Fits | None
    read: Callable[[Any], tuple[Case, CaseFacts]]
    """The case for an item of the input."""
    safe_label: str
    """What a failed decision answers."""
    trials: int = 1
    first_trial: int = 0
    connectors: Mapping[str, Connector] | None = None
    repeats: Repeats | None = None

    @property
    def arms(self) -> list[str]:
        return [arm.name for arm in self.members]

    @property
    def max_seconds(self) -> float:
        return self.settings.max_seconds

    def open(self, item: Any) -> OpenedCase:
        return OpenedCase(self, *self.read(item))


class OpenedCase:
    __slots__ = (
        "_records",
        "_situation",
        "case",
        "facts",
        "fitted",
        "job",
        "known",
        "labelled",
        "seed",
        "view",
    )

    def __init__(self, job: EvidenceJob, case: Case, facts: CaseFacts) -> None:
        self.job, self.case, self.facts = job, case, facts
        self.known, self._situation = None, None
        self.labelled: dict[Hashable, TraceStep] = {}
        if job.connectors or type(case) is LiveCase:
            records: CaseRecords = LiveRecords(case, job.settings, job.connectors or {})
        else:
            records = CaseRecords(case, job.settings)
            if job.repeats and (situation := job.repeats.situation(case)):
                self._situation, self.known = situation, job.repeats.recall(case, situation)
        self._records = records
        self.view = CaseView(case.request, copier(case.initial_facts), case.stake, records.serve)
        self.fitted: Any = job.fits.for_case(case) if job.fits else None
        self.seed = digest(f"{job.settings.cfg.seed}/{case.case_id}")

    def detail(self, outcomes: list[Outcome]) -> Any:
        found = self._records.detail()
        if self.job.repeats and self._situation:
            self.job.repeats.remember(self._situation, outcomes, list(found[2]))
        return found

    def attempt(self, arm: int, trial: int, meter: Meter) -> StrategyAttempt:
        return StrategyAttempt(self, arm, trial + self.job.first_trial, meter)


class StrategyAttempt:
    """One arm's decision on one case, in one trial."""

    __slots__ = ("_arm", "_calls", "_case", "_meter", "_state", "_trial")

    def __init__(self, case: OpenedCase, arm: int, trial: int, meter: Meter) -> None:
        self._case, self._arm, self._trial, self._meter = case, arm, trial, meter
        self._state = DecisionState()
        job = case.job
        model = job.members[arm].model
        self._calls = OwnCalls(job.settings, model, job.base_url, job.prices, meter, self._state)

    def run(self) -> Outcome:
        case, state, job = self._case, self._state, self._case.job
        try:
            arm = job.members[self._arm]
            strategy = arm.strategy or case.fitted.strategy(arm.strategy_name)
            if isinstance(strategy, Recorded):
                return self._as_recorded(strategy)
            seed = case.seed + self._trial
            session = Session(
                job.settings, case.view, self._maker(), self._meter, state, seed, self._calls
            )
            result = self._run_own(strategy, session) if is_own(strategy) else strategy(session)
            if self._meter.elapsed() > job.settings.max_seconds:
                state.stop(TIMED_OUT, f"no answer within {job.settings.max_seconds:g} s")
            if not state.ended:
                return self._completed(result)
        except Stopped:
            pass
        except (Abandoned, KeyboardInterrupt):
            raise
        except BaseException as error:
            state.ended = state.ended or (FAILED, *self._cause(error))
        if state.interrupt:
            raise state.interrupt
        return self._fallback(state, *state.ended or (FAILED, why.STRATEGY_ERROR, "it was stopped"))

    def abandon(self, stop_reason: str, message: str) -> Outcome:
        state = self._calls.give_up(stop_reason, message)
        maker = self._case.job.members[self._arm].maker
        for kind, bound in self._meter.in_call.items():
            if kind in (SELECT, CLASSIFY) and isinstance(maker, PaidModel):
                call = maker.lost_call(bound)
                state.add_answer(TraceStep(kind, "", FAILED, stop_reason, message, call=call))
        return self._fallback(state, FAILED, stop_reason, message)

    def _run_own(self, strategy: Strategy, session: Session) -> Any:
        """A user's code, which may be async, and may call a model by itself."""
        try:
            self._meter.require_running()
        except Paused as cause:
            self._state.pause(cause)
        deciding.set(self._calls)
        try:
            result = strategy(session)
            if hasattr(result, "__await__"):
                from satisfice.strategies.agents.awaited import await_strategy

                result = await_strategy(result, self._meter, self._state)
        except (Abandoned, KeyboardInterrupt):
            raise
        except BaseException:
            self._calls.finish()
            raise
        self._calls.finish()
        return result

    def _cause(self, error: BaseException) -> tuple[str, str]:
        """A framework's error that follows a failed call is put down to that call."""
        last = self._state.steps[-1] if self._state.steps else None
        if last and last.kind == CALL and last.status == FAILED:
            return last.reason_code, last.summary
        return why.STRATEGY_ERROR, describe_error(error)

    def _maker(self) -> DecisionMaker:
        job = self._case.job
        arm = job.members[self._arm]
        if arm.maker is None:
            fitted, saved_plan = self._case.fitted, cast("Plan", arm.strategy)
            if not fitted and is_own(arm.strategy):
                return NoMaker()
            if not fitted:
                return FreeMaker(saved_plan.maker)
            labelled = self._case.labelled if is_built_in(arm.strategy) else None
            return FreeMaker(fitted.decision_maker, labelled)
        return PaidMaker(arm.maker) if isinstance(arm.maker, PaidModel) else arm.maker

    def _as_recorded(self, strategy: Recorded) -> Outcome:
        """Today's checks and label, under no limit. An audit buys all that has a connector."""
        opened, state = self._case, self._state
        settings, case = opened.job.settings, opened.case
        if strategy.__name__ == TODAY:
            # A connector must not be paid for what the case says was bought long ago.
            sources, label = case.today["checks"], case.today["decision"]
        else:
            sources, label = list(opened.job.connectors or ()), opened.job.safe_label
        for source in sources:
            is_held = source in case.hidden_evidence or strategy.__name__ != TODAY
            served = opened.view.serve(source, self._meter) if is_held else to_serve(source, None)
            state.path.append(source)
            state.steps.append(served.step)
            state.latency_ms += settings.latency_ms[source]
        state.steps.append(
            TraceStep(DECIDE, label, OK, why.AS_RECORDED, "As it was decided at the time.")
        )
        return self._outcome(state, label, COMPLETED, why.AS_RECORDED)

    def _completed(self, result: Any) -> Outcome:
        state, settings = self._state, self._case.job.settings
        last = state.steps[-1] if state.steps else None
        if last and last.kind == CLASSIFY and getattr(result, "action", None) is last.action:
            return self._outcome(state, last.action, COMPLETED, why.DECIDED)
        reply = {"action": result} if isinstance(result, str) else result
        shown = [name for step in state.steps for name in step.evidence_ids]
        step = read_reply(DECIDE, reply, settings.cost_model.labels, shown, settings.sources)
        if step.status != OK:
            state.stop(step.reason_code, f"the strategy's answer is no label: {step.summary}")
        state.steps.append(step)
        return self._outcome(state, step.action, COMPLETED, why.OWN_LABEL)

    def _fallback(
        self, state: DecisionState, status: str, stop_reason: str, message: str
    ) -> Outcome:
        if status == OPEN:
            state.steps.append(TraceStep(DECIDE, "", status, stop_reason, message))
            return self._outcome(state, "", status, stop_reason)
        label = self._case.job.safe_label
        self._calls.keep_replies(state)
        state.steps.append(TraceStep(FALLBACK, label, status, stop_reason, message))
        return self._outcome(state, label, status, stop_reason, message)

    def _outcome(
        self,
        state: DecisionState,
        label: str,
        status: str,
        stop_reason: str,
        problem: str | None = None,
    ) -> Outcome:
        return Outcome(
            self._arm,
            self._trial,
            label,
            PATH_SEPARATOR.join(state.path),
            status,
            stop_reason,
            (*state.bill,),
            state.known,
            state.open,
            state.latency_ms,
            1000 * self._meter.elapsed(),
            (*state.steps,),
            problem,
        )
