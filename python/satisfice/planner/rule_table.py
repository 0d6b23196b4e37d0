"""Plans for a decision-maker that follows the domain's own rule, as the mock and a model do.

A plan that buys only what *it* needs to guess the label would leave such a decision-maker unsure.
So the rule is run on every set of sources for each past case, and the cheapest way through those
sets is found by dynamic programming.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from satisfice import stats
from satisfice.domains.cases.case import Case
from satisfice.domains.cases.columns import payloads
from satisfice.domains.domain import Domain
from satisfice.ledger.cost_model import CostModel
from satisfice.planner.examples import Examples, Floats
from satisfice.planner.questions import (
    Finding,
    Question,
    findings,
    label_finding,
)
from satisfice.planner.steps import Check, Decide, Step, fork
from satisfice.planner.walk import Bought, Mask, walk
from satisfice.stats._learning import PlanTerms

MAX_SOURCES = 12
ASSESSMENTS = 200_000
LEAST_ROWS = 150
MAX_ROWS = 6000
MAX_QUESTIONS = 24
FOLDS = 5
_STOP = -1
_TIE = 1e-9

Rows = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class RuleTable:
    """What the rule makes of some examples, with a row for each set of sources."""

    examples: Examples
    rows: Rows
    """The examples that were assessed."""
    labels: NDArray[np.intp]
    penalties: Floats
    outcomes: NDArray[np.intp]
    findings: list[frozenset[str]]
    """What each number in `outcomes` stands for."""
    label_findings: frozenset[str]

    @property
    def weights(self) -> Floats:
        weights = self.examples.weights
        return np.ones(len(self.rows)) if weights is None else weights[self.rows]

    def answers(self, question: Question, owned: int, at: Rows) -> NDArray[np.bool_]:
        """`at` counts among the rows that were assessed."""
        if isinstance(question, Finding):
            holds = np.array([question.finding in found for found in self.findings])
            return np.asarray(holds[self.outcomes[owned, at]])
        return question.holds(
            {f: self.examples.values[f, self.rows[at]] for f in question.features}
        )

    def best_subset(self, terms: PlanTerms, rows: Rows) -> int:
        at = np.flatnonzero(np.isin(self.rows, rows))
        weights = self.weights[at]
        costs = _bills(terms) + (self.penalties[:, at] * weights).sum(axis=1) / (weights.sum() or 1)
        return int(costs.argmin())

    def plan(self, terms: PlanTerms, rows: Rows, extra: Iterable[Question]) -> list[Step]:
        """Cross-validation says how much to tell cases apart by; `extra` are on their payloads."""
        at = np.flatnonzero(np.isin(self.rows, rows))
        asked = [q for q in dict.fromkeys(extra) if not isinstance(q, Finding)][:MAX_QUESTIONS]
        everything = sorted(frozenset().union(*self.findings))
        by_label: list[Question] = [Finding(f) for f in everything if f in self.label_findings]
        by_all: list[Question] = [*map(Finding, everything)]
        levels = [[], by_label, by_all, *([by_label + asked, by_all + asked] if asked else [])]
        bills, fold = _bills(terms), self.examples.clusters[self.rows[at]] % FOLDS
        best: tuple[float, _Search] | None = None
        for questions in levels:
            search = _Search(self, bills, questions, self._states(questions))
            cost = sum(search.cost(at[fold != f], at[fold == f]) for f in range(FOLDS))
            if best is None or cost < 0.995 * best[0]:
                best = cost, search
        assert best
        return best[1].steps(at)

    def _states(self, questions: list[Question]) -> NDArray[np.intp]:
        """For each set and row, a number shared by rows that the questions cannot tell apart."""
        asked = frozenset(q.finding for q in questions if isinstance(q, Finding))
        kinds: dict[frozenset[str], int] = {}
        kind = np.array([kinds.setdefault(found & asked, len(kinds)) for found in self.findings])
        keys, sets = kind[self.outcomes], np.arange(len(self.outcomes))[:, None]
        for question in questions:
            if not isinstance(question, Finding):
                known = sets & (needs := self.needs(question)) == needs
                keys = 2 * keys + (known & self.answers(question, 0, np.arange(len(self.rows))))
        return np.unique(keys * len(sets) + sets, return_inverse=True)[1].reshape(keys.shape)

    def needs(self, question: Question) -> int:
        schema = self.examples.schema
        return sum({schema.bits.get(schema.features[f].source or "", 0) for f in question.features})


def assess_all(
    domain: Domain,
    cost_model: CostModel,
    cases: Sequence[Case],
    examples: Examples,
    off: frozenset[str],
) -> RuleTable:
    schema = examples.schema
    sets = [schema.names(owned) for owned in range(1 << len(schema.sources))]
    most = min(max(ASSESSMENTS // len(sets), LEAST_ROWS), MAX_ROWS)
    rows = np.sort(np.argsort(examples.clusters, kind="stable")[:most])
    number = {label: index for index, label in enumerate(cost_model.labels)}
    loss = examples.loss(cost_model)
    blind = int((loss @ np.bincount(examples.answers)).argmin())
    safe = number.get(cost_model.fallback or "", blind)
    labels, outcomes = np.empty((2, len(sets), len(rows)), np.intp)
    seen: dict[frozenset[str], int] = {}
    for at, position in enumerate(examples.positions[rows].tolist()):
        evidence = {s: p for s, p in payloads(domain, cases[position]).items() if s not in off}
        results = [findings(domain, evidence, fetched) for fetched in sets]
        labels[:, at] = [number.get(label or "", safe) for label, _ in results]
        outcomes[:, at] = [seen.setdefault(found, len(seen)) for _, found in results]
    penalties = loss[labels, examples.answers[rows]] * examples.stakes[rows]
    by_label = frozenset(map(label_finding, cost_model.labels))
    return RuleTable(examples, rows, labels, penalties, outcomes, list(seen), by_label)


def _bills(terms: PlanTerms) -> Floats:
    """The price of each set; infinite where it is not allowed."""
    sets = np.arange(1 << len(terms.prices))
    bits = 1 << np.arange(len(terms.prices))
    groups = [
        next((at for at, (members, _) in enumerate(terms.groups) if members & bit), -1)
        for bit in bits.tolist()
    ]
    fees = [fee for _, fee in terms.groups]
    bills = stats.check_costs(sets[:, None] & bits > 0, terms.prices, groups, fees)
    barred = (sets & ~terms.allowed > 0) | (np.bitwise_count(sets) > terms.most_checks)
    return np.where(barred | (bills > terms.most_spent), np.inf, bills)


@dataclass(frozen=True, slots=True)
class _Search:
    book: RuleTable
    bills: Floats
    questions: list[Question]
    states: NDArray[np.intp]

    def moves(self, at: Rows) -> NDArray[np.intp]:
        """For each set and row, the source to buy next. Fuller sets are solved first."""
        sets = np.flatnonzero(np.isfinite(self.bills))
        totals = self.bills[:, None] + self.book.penalties[:, at]
        moves = np.full(totals.shape, _STOP)
        sizes, weights = np.bitwise_count(sets), self.book.weights[at]
        for size in range(int(sizes.max()) - 1, -1, -1):
            for source in range(len(self.bills).bit_length() - 1):
                now = sets[(sizes == size) & (sets >> source & 1 == 0)]
                now = now[np.isfinite(self.bills[now | 1 << source])]
                states, then = self.states[now][:, at], totals[now | 1 << source]
                saved = (totals[now] * (1 - _TIE) - then) * weights
                better = np.bincount(states.ravel(), saved.ravel())[states] > 0
                totals[now] = np.where(better, then, totals[now])
                moves[now] = np.where(better, source, moves[now])
        return moves

    def steps(self, at: Rows) -> list[Step]:
        moves, sources = self.moves(at), self.book.examples.schema.sources

        def unroll(owned: int, here: Rows) -> list[Step]:
            wanted = moves[owned, here]
            if len(set(wanted.tolist())) > 1:
                question, yes = self._separate(owned, at[here], wanted)
                return fork(question, unroll(owned, here[yes]), unroll(owned, here[~yes]))
            if not len(wanted) or (source := int(wanted[0])) == _STOP:
                return [Decide()]
            return [Check(sources[source]), *unroll(owned | 1 << source, here)]

        return unroll(0, np.arange(len(at)))

    def cost(self, learn: Rows, test: Rows) -> float:
        book, total = self.book, 0.0

        def owned(path: Bought) -> int:
            return sum(book.examples.schema.bits[source] for source in path)

        def answers(question: Question, path: Bought, at: Rows) -> Mask:
            return book.answers(question, owned(path), at)

        for _, step, path, at in walk(self.steps(learn), test, answers):
            if isinstance(step, Decide):
                costs = self.bills[owned(path)] + book.penalties[owned(path), at]
                total += costs @ book.weights[at]
        return total

    def _separate(
        self, owned: int, at: Rows, wanted: NDArray[np.intp]
    ) -> tuple[Question, NDArray[np.bool_]]:
        """The question that best sorts these rows by their next move."""
        options = []
        for question in self.questions:
            if self.book.needs(question) & ~owned == 0:
                yes = self.book.answers(question, owned, at)
                if 0 < yes.sum() < len(yes):
                    sides = [np.bincount(wanted[side] + 1) for side in (yes, ~yes)]
                    options.append((sum((n**2).sum() / n.sum() for n in sides), question, yes))
        return max(options, key=lambda option: option[0])[1:]
