"""Takes many past cases through a plan at once, as `Plan` takes one through a `Session`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from satisfice.evidence.learning.examples import Floats
from satisfice.evidence.learning.plan import Plan, Traffic
from satisfice.evidence.learning.questions import Finding, Question
from satisfice.evidence.learning.rulebook import Rows
from satisfice.evidence.learning.steps import Ask, Check, Settle
from satisfice.stats._learning import all_chances

if TYPE_CHECKING:
    from satisfice.evidence.learning.fitting import Problem


@dataclass(frozen=True, slots=True)
class Replay:
    """Each array has an entry for each row that was replayed."""

    checks: Floats
    penalties: Floats
    right: NDArray[np.bool_]
    bought: dict[str, NDArray[np.bool_]]
    arrivals: dict[str, Rows] = field(repr=False)
    """The rows that came to each step (`"3"`), or stopped at it with a label (`"3 approve"`)."""

    @property
    def totals(self) -> Floats:
        return self.checks + self.penalties

    def traffic(self) -> Traffic:
        totals = self.totals
        return {
            place: (len(at) / len(totals), float(totals[at].mean()))
            for place, at in self.arrivals.items()
            if len(at)
        }


def replay(problem: Problem, plan: Plan, rows: Rows) -> Replay:
    """Under a rulebook, `rows` must be among those that it assessed."""
    examples, tariff, judge = problem.examples, problem.tariff, _Judge(problem, plan, rows)
    checks, labels = np.zeros(len(rows)), np.zeros(len(rows), np.intp)
    bought = {source: np.zeros(len(rows), np.bool_) for source in problem.domain.source_ids}
    arrivals: dict[str, Rows] = {}
    waiting: list[tuple[int, tuple[str, ...], float, Rows]] = [(0, (), 0.0, np.arange(len(rows)))]
    while waiting:
        index, path, paid, at = waiting.pop()
        if not len(at):
            continue
        step, arrivals[str(index)], checks[at] = plan.steps[index], at, paid
        if isinstance(step, Check):
            price = tariff.next_price(step.source, path)
            bought[step.source][at] = True
            waiting.append((index + 1, (*path, step.source), paid + price, at))
        elif isinstance(step, Ask):
            yes = judge.answers(step.question, path, at)
            waiting.append((index + 1, path, paid, at[yes]))
            waiting.append((index + 1 + step.skip, path, paid, at[~yes]))
        elif isinstance(step, Settle):
            labels[at], risks = judge.weigh(path, at)
            limits = np.array([step.limits.get(label, -1.0) for label in tariff.labels])
            stops = risks <= limits[labels[at]]
            for label in step.limits:
                given = labels[at] == tariff.labels.index(label)
                arrivals[f"{index} {label}"] = at[stops & given]
            waiting.append((index + 1, path, paid, at[~stops]))
        elif step.label is None:
            labels[at] = judge.decide(path, at)
        else:
            labels[at] = tariff.labels.index(step.label)
    answers = examples.answers[rows]
    truths = np.array([tariff.labels.index(label) for label in examples.classes])[answers]
    penalties = examples.loss(tariff)[labels, answers] * examples.stakes[rows]
    return Replay(checks, penalties, labels == truths, bought, arrivals)


class _Judge:
    """Answers and labels for some of the rows, from the sources on their path."""

    def __init__(self, problem: Problem, plan: Plan, rows: Rows) -> None:
        self._problem, self._model, self._rows = problem, plan.maker.model, rows
        self._book, self._schema = problem.rulebook, problem.examples.schema

    def answers(self, question: Question, path: tuple[str, ...], at: Rows) -> NDArray[np.bool_]:
        if isinstance(question, Finding):
            assert self._book
            return self._book.answers(question, self._set(path), self._assessed(at))
        values = self._problem.examples.values
        return question.holds({f: values[f, self._rows[at]] for f in question.features})

    def decide(self, path: tuple[str, ...], at: Rows) -> NDArray[np.intp]:
        if self._book:
            return np.asarray(self._book.labels[self._set(path), self._assessed(at)])
        return self.weigh(path, at)[0]

    def weigh(self, path: tuple[str, ...], at: Rows) -> tuple[NDArray[np.intp], Floats]:
        """The model's labels, and their expected penalties."""
        examples, off = self._problem.examples, self._problem.switched_off
        features, rows = self._schema.features, self._rows[at]
        values = examples.values.T[rows]
        values[:, [feature.source in off for feature in features]] = np.nan
        heard = {f.source for f in features if f.source not in off or f.gaps}
        owned = self._set(tuple(heard.intersection(path)))
        chances = all_chances(self._model, values, owned)
        risks = chances @ examples.loss(self._problem.tariff).T
        return risks.argmin(axis=1), risks.min(axis=1) * examples.stakes[rows]

    def _set(self, path: tuple[str | None, ...]) -> int:
        return sum(self._schema.bits.get(source or "", 0) for source in path)

    def _assessed(self, at: Rows) -> Rows:
        assert self._book
        return np.searchsorted(self._book.rows, self._rows[at])
