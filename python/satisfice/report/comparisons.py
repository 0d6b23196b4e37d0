"""Paired comparisons of two arms, and the verdict on each."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from satisfice.report.scores import Scores
from satisfice.stats import BootstrapResult, paired_bootstrap
from satisfice.stats._arrays import Columns
from satisfice.stats._bootstrap import safe_interval
from satisfice.stats._verdict import verdict, verdict_level

BETTER, WORSE, UNCLEAR = "better", "worse", "unclear"
COST, ERROR = "total_cost", "error"

# A difference this small a share of the costs compared comes from rounding alone.
_ROUNDING = 1e-12


@dataclass(frozen=True, slots=True)
class Comparison:
    """One arm minus another, so that less is better. The default is one that could not be made."""

    n_cases: int = 0
    mean_diff: float | None = None
    ci95: tuple[float, float] | None = None
    safe_ci95: tuple[float, float] | None = None
    verdict: str = UNCLEAR
    cases_needed: int | None = None
    margin: float = 0.0
    """How far from zero a settled difference is at least, at the verdict's level."""
    hinges_on_unknown: bool = False
    """The sign of the difference depends on what the calls of unknown cost came to."""

    def row(self, metric: str) -> dict[str, Any]:
        return {
            "metric": metric,
            "n_cases": self.n_cases,
            "mean_diff": self.mean_diff,
            "ci95": self.ci95 and list(self.ci95),
            "safe_ci95": self.safe_ci95 and list(self.safe_ci95),
            "verdict": self.verdict,
            "cases_needed": self.cases_needed,
        }


def compare_costs(scores: Scores, arm: int, other: int, among: int) -> Comparison:
    """`among` is how many such comparisons are made at once."""
    if not scores.n_cases or scores.unbounded[arm] or scores.unbounded[other]:
        return Comparison()
    least = scores.tally.columns(scores.least_spend, scores.costs.penalty)
    most = scores.tally.columns(scores.most_spend, scores.costs.penalty)

    def draw(first: Columns, second: Columns) -> BootstrapResult:
        return _bootstrap(scores, first.column(arm), second.column(other), scores.worst_case)

    # Each arm's calls of unknown cost may have cost nothing, whatever the other's did.
    counted = draw(most, most)
    lowest = draw(least, most) if scores.open_runs[arm] else counted
    highest = draw(most, least) if scores.open_runs[other] else counted
    found = _judged(scores, counted, lowest, highest, among)
    if abs(counted.mean_diff) <= _ROUNDING * scores.total_cost(other)[1]:
        found = replace(found, mean_diff=0.0, cases_needed=None)
    return _unless_failing(found, scores, arm, other)


def compare_errors(scores: Scores, arm: int, other: int, among: int) -> Comparison:
    if not scores.n_cases:
        return Comparison()
    wrong = scores.tally.columns(scores.costs.wrong)
    drawn = _bootstrap(scores, wrong.column(arm), wrong.column(other), 1.0)
    return _unless_failing(_judged(scores, drawn, drawn, drawn, among), scores, arm, other)


def _bootstrap(scores: Scores, first: Columns, second: Columns, reach: float) -> BootstrapResult:
    resamples, seed = scores.terms.resamples, scores.terms.seed
    bounds = (-reach, reach)
    return paired_bootstrap(first, second, resamples, seed, bounds=bounds, clusters=scores.clusters)


def _judged(
    scores: Scores,
    counted: BootstrapResult,
    lowest: BootstrapResult,
    highest: BootstrapResult,
    among: int,
) -> Comparison:
    """The verdict comes from the end that is least kind to it, and so holds at both."""
    ends = (lowest.safe_ci[0], highest.safe_ci[1])
    found = Comparison(scores.n_cases, counted.mean_diff, counted.ci, ends)
    if lowest.mean_diff <= 0 <= highest.mean_diff:
        return replace(found, hinges_on_unknown=lowest.mean_diff < highest.mean_diff)
    nearest = highest if highest.mean_diff < 0 else lowest
    word, needed = verdict(nearest, among)
    margin = 0.0 if word == UNCLEAR else min(map(abs, safe_interval(nearest, verdict_level(among))))
    return replace(found, verdict=word, cases_needed=needed, margin=margin)


def _unless_failing(found: Comparison, scores: Scores, arm: int, other: int) -> Comparison:
    """More cases would not settle a saving that failures forbid, so none are asked for."""
    looks_better = found.mean_diff is not None and found.mean_diff < 0
    is_barred = looks_better and (scores.is_failing(arm) or scores.is_failing(other))
    if is_barred or not scores.measured:
        return replace(found, verdict=UNCLEAR, cases_needed=None, margin=0.0)
    return found
