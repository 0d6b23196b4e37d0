"""A plan: a flowchart of checks that serves as a strategy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from satisfice.domains.cases.datasets import CaseSet
from satisfice.domains.observation import STOP, UNQUERIED, Decision, Observation
from satisfice.domains.settings import RunSettings
from satisfice.ledger.cost_model import CostModel
from satisfice.planner.origin import FittedOn
from satisfice.planner.questions import Finding, Question, findings
from satisfice.planner.selection import next_checks
from satisfice.planner.steps import Ask, Check, Select, Settle, Step
from satisfice.strategies.makers.learned import Learned
from satisfice.strategies.session import Session

ROUNDING = 1 + 1e-10
"""So that checks of 0.10 and 0.20 fit a cap of 0.30."""

Traffic = dict[str, tuple[float, float | None]]
"""For each place in a plan, the share of past cases that came by it, and their mean cost.

The cost is None where some of those cases are open.
"""


@dataclass(frozen=True, slots=True)
class Plan:
    """Call it with a `Session`. It holds its own model, and none of the cases it was fitted on."""

    domain: str
    steps: tuple[Step, ...] = field(repr=False)
    maker: Learned = field(repr=False)
    own_labels: bool = True
    """False where the plan only picks the checks, and the shared decision-maker the label."""
    stake: float | None = None
    """The stake of every past case, unless they differed."""
    traffic: Traffic = field(default_factory=dict, repr=False)
    fitted_on: FittedOn = field(default_factory=FittedOn, repr=False)
    identity: str = ""
    """The hash of a saved plan's content."""

    @property
    def __name__(self) -> str:
        return "plan"

    def __call__(self, session: Session) -> Decision:
        at, path = 0, []
        while True:
            step = self.steps[at]
            at += 1
            if isinstance(step, Check):
                if not _may_fetch(session, step.source):
                    return self._by_model(session)
                session.fetch(step.source)
            elif isinstance(step, Ask):
                answer = self._answer(step.question, session)
                if answer is None:
                    return self._improvise(session)
                path.append((step.question, answer))
                at += 0 if answer else step.skip
            elif isinstance(step, Settle):
                decision, risk = self.maker.weigh(session.observation())
                if risk <= step.limits.get(decision.action, -1.0):
                    return decision if self.own_labels else session.classify()
            elif isinstance(step, Select):
                while (source := self._pick(step, session)) is not None:
                    session.fetch(source)
            elif step.label is None or not self.own_labels:
                return self._by_model(session)
            else:
                return self._own_decision(step.label, path, session.observation())

    def under(self, settings: RunSettings, *, own_labels: bool) -> Plan:
        """A saved plan in a run. Only under the provider `learned` does it give the labels."""
        maker = self.maker
        if maker.switched_off != settings.switched_off:
            maker = replace(maker, switched_off=settings.switched_off)
        return replace(self, maker=maker, own_labels=own_labels)

    def caveats(self, name: str, cost_model: CostModel, cases: CaseSet) -> list[str]:
        """What a report should say of this saved plan, run on these cases at these prices."""
        notes = [own_labels_note(name)] if self.own_labels else []
        if self.fitted_on.includes(cases.survey.data_hash, cases):
            notes.append(
                f"{name} was fitted on these cases, or on many of them, so it may look too good. "
                "Run it on other cases, or use the strategy planned, which is cross-fitted."
            )
        if cost_model != self.maker.cost_model:
            notes.append(f"{name} was fitted for other prices or penalties. Plan again for these.")
        return notes

    def _answer(self, question: Question, session: Session) -> bool | None:
        """None if it turns on a value that no past case lacked."""
        obs, schema = session.observation(), self.maker.schema
        if isinstance(question, Finding):
            return question.finding in findings(session.domain, obs.payloads(), _fetched(obs))[1]
        values = schema.read(obs)[0]
        if any(math.isnan(values[f]) and not schema.features[f].gaps for f in question.features):
            return None
        return bool(question.holds(values))

    def _pick(self, step: Select, session: Session) -> str | None:
        obs = session.observation()
        (values, owned), fetched, left = self.maker.schema.read(obs), _fetched(obs), obs.remaining
        affordable = within_reach(step, session._cost_model, fetched, left.spend_usd)
        case = np.array(values), np.array([obs.stake], float), owned
        return next_checks(step, self.maker, case, fetched, affordable, left.fetches)[0]

    def _improvise(self, session: Session) -> Decision:
        """The flowchart has no branch for this, so the model picks the remaining checks."""
        while (source := self.maker.select(session.observation()).next_action) != STOP:
            session.fetch(source)
        return self._by_model(session)

    def _by_model(self, session: Session) -> Decision:
        return self.maker.classify(session.observation()) if self.own_labels else session.classify()

    def _own_decision(
        self, label: str, path: list[tuple[Question, bool]], obs: Observation
    ) -> Decision:
        schema = self.maker.schema
        answers = [f"{asked.text(schema)}: {'yes' if yes else 'no'}" for asked, yes in path]
        cited = [record.evidence_id for record in obs.evidence]
        return Decision(label, "flowchart", "; ".join(answers) or "No check pays.", cited)


def within_reach(
    step: Select, cost_model: CostModel, fetched: Sequence[str], money_left: float
) -> list[str]:
    """Those of the step's sources that can still be paid for, at the real prices."""
    if money_left == math.inf:
        return list(step.prices)
    return [s for s in step.prices if cost_model.next_price(s, fetched) <= money_left * ROUNDING]


def own_labels_note(name: str) -> str:
    return (
        f"With the learned provider, {name} gives its own labels: "
        "its flowchart is the whole policy."
    )


def _fetched(obs: Observation) -> list[str]:
    return [source for source, status in obs.source_status.items() if status != UNQUERIED]


def _may_fetch(session: Session, source: str) -> bool:
    """Limits may be tighter than they were when the plan was made."""
    left = session.remaining()
    if left.spend_usd == math.inf:
        return left.fetches > 0
    price = session._cost_model.next_price(source, _fetched(session.observation()))
    return left.fetches > 0 and price <= left.spend_usd * ROUNDING
