"""A plan for all past cases, with what its method and each source are worth on unseen ones."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from satisfice.domains.cases.datasets import CaseSet
from satisfice.domains.domain import defines
from satisfice.planner.examples import Floats
from satisfice.planner.fits import BEST_SUBSET, PLANNED
from satisfice.planner.fitting import Fit
from satisfice.planner.origin import fitted_on
from satisfice.planner.policy import Plan
from satisfice.planner.training_set import Problem, pose
from satisfice.planner.replay import Replay, replay, replay_today
from satisfice.planner.replay_scores import costs_at_worst, score_replays
from satisfice.planner.rule_table import Rows
from satisfice.planner.steps import checks_then_decide, sources_of
from satisfice.planner.ablation import Map, Offer, offers
from satisfice.domains.settings import Rules
from satisfice.ledger.outcome import TODAY
from satisfice.scoring.wording.caveats import history_caveats, history_warnings
from satisfice.scoring.comparisons import Contrast
from satisfice.scoring.findings import Findings, judge
from satisfice.scoring.scores import Scores
from satisfice.stats._comparison import Comparison, Differences, compare
from satisfice.stats._learning import Terms

FETCH_ALL = "fetch_all"
ENOUGH_HELD_OUT = 15_000
"""Once the folds so far hold this many cases, the others are not fitted."""
MOST_THREADS = 8
_OWN_FIGURES = ("total_cost", "retrieval_cost", "decision_loss")

Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Study:
    plan: Plan
    subset: list[str]
    """The best fixed set, on all the cases."""
    n_cases: int
    n_held_out: int
    n_folds: int
    in_time_order: bool
    costs: list[Row]
    comparisons: dict[str, Comparison]
    """The plan against each rival; today's policy comes first, where it is known."""
    audit: Row | None
    """What would settle the first comparison, where open cases block it."""
    periods: list[Row]
    doubts: dict[str, str]
    volume: float | None
    worth: list[Row]
    warnings: list[str]
    caveats: list[str]


@dataclass(frozen=True, slots=True)
class _Fold:
    replays: dict[str, Replay]
    with_it: dict[Offer, Replay]
    without: dict[Offer, Replay]


def study(
    rules: Rules, cases: CaseSet, own_labels: bool, progress: Callable[[float], object]
) -> Study:
    domain, cases = rules.domain, replace(cases, lazy=cases.as_sequence())
    problem = pose(rules, cases, own_labels=own_labels or not defines(domain, "assess"))
    problem = replace(problem, own_labels=problem.rulebook is None)
    problem.examples.folds.require_two()
    folds = _held_out_rows(problem)
    whole = Fit(problem)
    seen = replay(problem, whole.plan, problem.scored_rows)
    origin = fitted_on(cases.survey.data_hash, cases.as_sequence(), problem.examples)
    plan = replace(whole.plan, traffic=seen.traffic(), fitted_on=origin)
    subset, tried = sources_of(whole.best_subset.steps), list[_Fold]()
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        listed = offers(problem, whole, seen, pool.map)
        del whole
        for number, rows in folds.items():
            progress((len(tried) + 1) / (len(folds) + 1))
            tried.append(_try(problem, Fit(problem, number), rows, listed, pool.map))
    scorer = _Scorer(problem, tried)
    found, scores = scorer.findings, scorer.scores
    warnings = [*domain._source.caveats(rules.tariff), *cases.notes, *problem.warnings]
    return Study(
        plan=plan,
        subset=subset,
        n_cases=cases.survey.count,
        n_held_out=sum(map(len, folds.values())),
        n_folds=problem.examples.folds.count,
        in_time_order=bool(problem.examples.folds.starts),
        costs=scorer.costs(),
        comparisons=scorer.comparisons(),
        audit=found.audits.get(0),
        periods=found.periods.rows,
        doubts=cases.survey.doubtful_sources,
        volume=rules.cfg.volume,
        worth=[scorer.worth(offer) for offer in listed],
        warnings=[*warnings, *_limits(rules), *history_warnings(scores), *found.periods.warnings],
        caveats=history_caveats(scores),
    )


def _held_out_rows(problem: Problem) -> dict[int, Rows]:
    rows, chosen, folds = problem.scored_rows, {}, problem.examples.folds
    # The latest periods say most about what is to come.
    for fold in range(folds.count)[:: -1 if folds.starts else 1]:
        if len(own := rows[problem.examples.fold_of[rows] == fold]):
            chosen[fold] = own
        if sum(map(len, chosen.values())) >= ENOUGH_HELD_OUT:
            break
    return chosen


def _try(problem: Problem, fit: Fit, rows: Rows, listed: Sequence[Offer], run: Map) -> _Fold:
    plan = fit.plan
    everything = replace(plan, steps=tuple(checks_then_decide(problem.domain.source_ids)))
    planned = replay(problem, plan, rows)
    replays = {
        PLANNED: planned,
        BEST_SUBSET: replay(problem, fit.best_subset, rows),
        FETCH_ALL: replay(problem, everything, rows),
        **({TODAY: replay_today(problem, rows)} if problem.examples.today else {}),
    }

    def under(terms: Terms | None) -> Replay:
        return planned if terms is None else replay(problem, fit.plan_again(terms), rows)

    used = sources_of(plan.steps)
    with_it = run(under, [offer.free(problem) if offer.wanted_free else None for offer in listed])
    without = run(
        under, [o.without(problem, used) if o.share or o.wanted_free else None for o in listed]
    )
    return _Fold(replays, *(dict(zip(listed, r, strict=True)) for r in (with_it, without)))


def _limits(rules: Rules) -> list[str]:
    if rules.spend_cap < rules.tariff.price_of_all() or rules.max_fetches < len(rules.sources):
        return [f"{FETCH_ALL} is shown as if there were no limits; under them it would fail."]
    return []


class _Scorer:
    """Figures over the held-out rows of all folds. The plan is arm 0."""

    def __init__(self, problem: Problem, folds: list[_Fold]) -> None:
        self._problem, self._folds, self._names = problem, folds, list(folds[0].replays)
        replays = [Replay.join([fold.replays[name] for fold in folds]) for name in self._names]
        self._planned = replays[0]
        self.scores: Scores = score_replays(problem, replays)
        rivals = [name for name in (TODAY, FETCH_ALL, BEST_SUBSET) if name in self._names]
        self._rivals = {name: self._names.index(name) for name in rivals}
        base = self._rivals[rivals[0]]
        self.findings: Findings = judge(self.scores, self._names, base, [0], len(rivals))

    def costs(self) -> list[Row]:
        keys = [f"{end}_{figure}" for figure in _OWN_FIGURES for end in ("mean", "known", "max")]
        keys += ["accuracy", "known_accuracy", "max_accuracy"]
        return [
            {"strategy": row["strategy"], **{key: row[key] for key in keys}}
            | _intervals(Contrast(self.scores, arm, None).costs())
            for arm, row in enumerate(self.findings.rows)
        ]

    def comparisons(self) -> dict[str, Comparison]:
        first, *others = self._rivals
        contrasts = {
            n: Contrast(self.scores, 0, self._rivals[n], len(self._rivals)) for n in others
        }
        return {first: self.findings.costs[0]} | {
            name: contrast.costs().withheld() if contrast.doubtful_sources() else contrast.costs()
            for name, contrast in contrasts.items()
        }

    def worth(self, offer: Offer) -> Row:
        row: Row = {"kind": offer.kind, "name": offer.name, "price": offer.price}
        row |= {"bought_share": offer.share, "rise_without": 0.0, "ci95": None, "safe_ci95": None}
        without = self._costs(Replay.join([fold.without[offer] for fold in self._folds]))
        if offer.share:
            found = self._compared(without - self._costs(self._planned))
            row |= {"rise_without": found.mean_diff, **_intervals(found)}
        return row | self._break_even(offer, without)

    def _break_even(self, offer: Offer, without: Floats) -> Row:
        """The price at which the plans that buy it would cost as much as those that do not."""
        with_it = Replay.join([fold.with_it[offer] for fold in self._folds])
        bought = with_it.bought(offer.sources)
        # Where a check was mostly not run, the cases cannot say that it is worth nothing.
        is_patchy = any(source in self._problem.examples.not_run for source in offer.sources)
        if not (offer.share or offer.wanted_free) or not (share := with_it.share(bought)):
            price = 0.0 if offer.wanted_free is False and not is_patchy else None
            return {"break_even_price": price, "break_even_ci95": None}
        saved = self._compared(without - (self._costs(with_it) - offer.price * bought))
        price, *ends = (max(x / share, 0.0) for x in (saved.mean_diff or 0.0, *(saved.ci95 or ())))
        return {"break_even_price": price, "break_even_ci95": ends}

    def _costs(self, replayed: Replay) -> Floats:
        return costs_at_worst(self._problem, replayed)

    def _compared(self, differences: Floats) -> Comparison:
        scores = self.scores
        given = Differences.known(differences, scores.worst_case, scores.clusters)
        weighted = replace(given, weights=self._planned.weights)
        return compare(weighted, 1, scores.terms.resamples, scores.terms.seed)


def _intervals(found: Comparison) -> Row:
    return {key: found.row("")[key] for key in ("ci95", "safe_ci95")}
