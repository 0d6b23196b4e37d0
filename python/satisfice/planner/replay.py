"""Takes many past cases through a plan at once, as `Plan` takes one through a `Session`."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.columns import Coded
from satisfice.ledger.outcome import PATH_SEPARATOR
from satisfice.planner.examples import Floats
from satisfice.planner.policy import Plan, Traffic, within_reach
from satisfice.planner.questions import Finding, Question
from satisfice.planner.rule_table import Rows
from satisfice.planner.selection import next_checks
from satisfice.planner.steps import Check, Decide, Select, Settle, is_adaptive
from satisfice.planner.training_set import TrainingSet
from satisfice.planner.walk import Mask, Visit, walk
from satisfice.scoring.bounds import UNKNOWN
from satisfice.scoring.pricing import path_prices, split_paths
from satisfice.stats._learning import all_chances

SHOWN_ROWS = 500


@dataclass(frozen=True, slots=True)
class Replay:
    """Each array has an entry for each of the examples in `rows`."""

    rows: Rows
    checks: Floats
    labels: NDArray[np.intp]
    """`UNKNOWN` where the plan asked for a check that was not run."""
    paths: Coded
    penalties: Floats
    """NaN where the label or the answer is not known."""
    weights: Floats
    arrivals: dict[str, Rows] = field(default_factory=dict, repr=False)
    """The rows that came to each step (`"3"`), stopped at it with a label (`"3 approve"`), or had a
    source picked for them there (`"3 bureau"`)."""

    @classmethod
    def join(cls, parts: Sequence[Replay]) -> Replay:
        keys = ("rows", "checks", "labels", "penalties", "weights")
        joined = {key: np.concatenate([getattr(part, key) for part in parts]) for key in keys}
        return cls(paths=Coded.join([part.paths for part in parts]), arrivals={}, **joined)

    @property
    def totals(self) -> Floats:
        return self.checks + self.penalties

    def bought(self, sources: Collection[str]) -> NDArray[np.bool_]:
        """The rows for which any of these was bought."""
        paths = (path.split(PATH_SEPARATOR) for path in self.paths.values)
        return np.array([any(s in sources for s in path) for path in paths])[self.paths.codes]

    def share(self, rows: NDArray[Any]) -> float:
        return float(self.weights[rows].sum() / self.weights.sum())

    def traffic(self) -> Traffic:
        totals, found = self.totals, Traffic()
        for place, at in self.arrivals.items():
            if share := self.share(at):
                cost = float(np.average(totals[at], weights=self.weights[at]))
                found[place] = share, None if math.isnan(cost) else cost
        return found


def replay(training: TrainingSet, plan: Plan, rows: Rows) -> Replay:
    """Under a rule table, `rows` must be among those that it assessed."""
    examples, cost_model = training.examples, training.cost_model
    judge = _Judge(training, plan, rows)
    checks, labels = np.zeros(len(rows)), np.full(len(rows), UNKNOWN, np.intp)
    paths, path_of = {"": 0}, np.zeros(len(rows), np.uint32)
    arrivals: defaultdict[str, list[Rows]] = defaultdict(list)

    def stops(visit: Visit) -> Mask | None:
        place, step, path, at = visit
        if isinstance(step, Check):
            is_patchy = step.source in examples.not_run and step.source not in training.switched_off
            return examples.not_run[step.source][rows[at]] if is_patchy else None
        assert isinstance(step, Settle)
        chosen, risks = judge.weigh(path, at)
        limits = np.array([step.limits.get(label, -1.0) for label in cost_model.labels])
        sure: Mask = risks <= limits[chosen]
        labels[at[sure]] = chosen[sure]
        for label in step.limits:
            given = chosen == cost_model.labels.index(label)
            arrivals[f"{place} {label}"].append(at[sure & given])
        return sure

    visits = walk(plan.steps, np.arange(len(rows)), judge.answers, stops, picks=judge.picks)
    for place, step, path, at in visits:
        picked = f" {step.source}" if isinstance(step, Check) and step != plan.steps[place] else ""
        arrivals[f"{place}{picked}"].append(at)
        if isinstance(step, Check):
            checks[at] += cost_model.next_price(step.source, path)
            path_of[at] = paths.setdefault(PATH_SEPARATOR.join((*path, step.source)), len(paths))
        elif isinstance(step, Decide):
            own = step.label
            labels[at] = judge.decide(path, at) if own is None else cost_model.labels.index(own)
    came = {
        place: np.unique(np.concatenate(parts)) if len(parts) > 1 else parts[0]
        for place, parts in arrivals.items()
    }
    return _priced(training, rows, checks, labels, Coded(list(paths), path_of), came)


def replay_for_show(training: TrainingSet, plan: Plan, rows: Rows) -> Replay:
    """For the shares of a chart, which need only some of the rows where each is slow."""
    gap = len(rows) // SHOWN_ROWS + 1 if is_adaptive(plan.steps) else 1
    return replay(training, plan, rows[::gap])


def replay_today(training: TrainingSet, rows: Rows) -> Replay:
    """What was checked and decided at the time."""
    today, paths = training.examples.today, training.examples.today_paths
    assert today and paths
    checks = path_prices(split_paths(paths), training.cost_model)[paths.codes[rows]]
    labels = today.index_in(training.cost_model.labels)[rows]
    return _priced(training, rows, checks, labels, paths.take(rows), {})


def _priced(
    training: TrainingSet, rows: Rows, checks: Floats, labels: NDArray[np.intp], paths: Coded,
    arrivals: dict[str, Rows],
) -> Replay:  # fmt: skip
    examples = training.examples
    penalties = (
        examples.loss(training.cost_model)[labels, examples.answers[rows]] * examples.stakes[rows]
    )
    penalties[(labels == UNKNOWN) | ~examples.answered[rows]] = np.nan
    weights = np.ones(len(rows)) if examples.weights is None else examples.weights[rows]
    return Replay(rows, checks, labels, paths, penalties, weights, arrivals)


class _Judge:
    """Answers and labels for some of the rows, from the sources on their path."""

    def __init__(self, training: TrainingSet, plan: Plan, rows: Rows) -> None:
        self._training, self._maker, self._rows = training, plan.maker, rows
        self._book, self._schema = training.rule_table, training.examples.schema
        self._loss = training.examples.loss(training.cost_model)
        features, off = self._schema.features, training.switched_off
        self._silent = [at for at, feature in enumerate(features) if feature.source in off]
        self._heard = {f.source for f in features if f.source not in off or f.gaps}

    def answers(self, question: Question, path: tuple[str, ...], at: Rows) -> NDArray[np.bool_]:
        if isinstance(question, Finding):
            assert self._book
            return self._book.answers(question, self._set(path), self._assessed(at))
        values = self._training.examples.values
        return question.holds({f: values[f, self._rows[at]] for f in question.features})

    def decide(self, path: tuple[str, ...], at: Rows) -> NDArray[np.intp]:
        if self._book:
            return np.asarray(self._book.labels[self._set(path), self._assessed(at)])
        return self.weigh(path, at)[0]

    def weigh(self, path: tuple[str, ...], at: Rows) -> tuple[NDArray[np.intp], Floats]:
        """The model's labels, and their expected penalties."""
        values, stakes, owned = self._cases(path, at)
        chances = all_chances(self._maker.model, values, owned)
        risks = chances @ self._loss.T
        if charges := self._maker.charges:
            risks = risks * stakes[:, None] + chances @ np.transpose(charges)
            return risks.argmin(axis=1), risks.min(axis=1)
        return risks.argmin(axis=1), risks.min(axis=1) * stakes

    def picks(self, step: Select, path: tuple[str, ...], at: Rows) -> list[str | None]:
        training, cost_model = self._training, self._training.cost_model
        money = training.spend_cap - cost_model.price_of(path)
        affordable, left = within_reach(step, cost_model, path, money), training.max_fetches
        cases = self._cases(path, at)
        return next_checks(step, self._maker, cases, path, affordable, left - len(path))

    def _cases(self, path: tuple[str, ...], at: Rows) -> tuple[Floats, Floats, int]:
        examples, rows = self._training.examples, self._rows[at]
        values = np.ascontiguousarray(examples.values.T[rows])
        if self._silent:
            values[:, self._silent] = np.nan
        return values, examples.stakes[rows], self._set(tuple(self._heard.intersection(path)))

    def _set(self, path: tuple[str | None, ...]) -> int:
        return sum(self._schema.bits.get(source or "", 0) for source in path)

    def _assessed(self, at: Rows) -> Rows:
        assert self._book
        return np.searchsorted(self._book.rows, self._rows[at])
