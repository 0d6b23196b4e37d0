"""A plan for all past cases, with what its method and each source are worth on unseen ones."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from satisfice.evidence.datasets import CaseSet
from satisfice.evidence.domain import defines
from satisfice.evidence.learning.examples import Floats
from satisfice.evidence.learning.fits import BEST_SUBSET, PLANNED
from satisfice.evidence.learning.fitting import Fit, Problem, pose
from satisfice.evidence.learning.origin import fitted_on
from satisfice.evidence.learning.plan import Plan
from satisfice.evidence.learning.replay import Replay, replay
from satisfice.evidence.learning.rulebook import Rows
from satisfice.evidence.learning.steps import checks_then_decide, sources_of
from satisfice.evidence.learning.worth import Map, Offer, offers
from satisfice.evidence.settings import Rules
from satisfice.report.comparisons import COST
from satisfice.stats import BootstrapResult, paired_bootstrap
from satisfice.stats._learning import Terms
from satisfice.stats._verdict import verdict

FETCH_ALL = "fetch_all"
ENOUGH_HELD_OUT = 15_000
"""Once the folds so far hold this many cases, the others are not fitted."""
MOST_THREADS = 8

Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Study:
    plan: Plan
    subset: list[str]
    """The best fixed set, on all the cases."""
    n_cases: int
    n_held_out: int
    n_folds: int
    costs: list[Row]
    comparisons: list[Row]
    worth: list[Row]
    warnings: list[str]


@dataclass(frozen=True, slots=True)
class _Fold:
    rows: Rows
    replays: dict[str, Replay]
    with_it: dict[Offer, Replay]
    without: dict[Offer, Replay]


def study(
    rules: Rules, cases: CaseSet, own_labels: bool, progress: Callable[[float], object]
) -> Study:
    domain, dev = rules.domain, cases.lazy or list(cases)
    problem = pose(rules, dev, own_labels=own_labels or not defines(domain, "assess"))
    problem = replace(problem, own_labels=problem.rulebook is None)
    problem.examples.folds.require_two()
    folds = _held_out_rows(problem)
    whole = problem.fit()
    seen = replay(problem, whole.plan, problem.scored_rows)
    origin = fitted_on(cases.survey.data_hash, dev, problem.examples)
    plan = replace(whole.plan, traffic=seen.traffic(), fitted_on=origin)
    subset, tried = sources_of(whole.best_subset.steps), list[_Fold]()
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        listed = offers(problem, whole, seen, pool.map)
        del whole
        for number, rows in folds.items():
            progress((len(tried) + 1) / (len(folds) + 1))
            tried.append(_try(problem, problem.fit(number), rows, listed, pool.map))
    scorer = _Scorer(problem, tried, rules.cfg.bootstrap_samples)
    names = (PLANNED, BEST_SUBSET, FETCH_ALL)
    return Study(
        plan,
        subset,
        len(dev),
        sum(map(len, folds.values())),
        problem.examples.folds.count,
        [scorer.cost(name) for name in names],
        [scorer.comparison(name) for name in (FETCH_ALL, BEST_SUBSET)],
        [scorer.worth(offer) for offer in listed],
        [*domain._caveats(rules.tariff), *cases.notes, *problem.warnings, *_limits(rules)],
    )


def _held_out_rows(problem: Problem) -> dict[int, Rows]:
    rows, chosen = problem.scored_rows, {}
    for fold in range(problem.examples.folds.count):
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
    }

    def under(terms: Terms | None) -> Replay:
        return planned if terms is None else replay(problem, fit.plan_again(terms), rows)

    used = sources_of(plan.steps)
    with_it = run(under, [offer.free(problem) if offer.wanted_free else None for offer in listed])
    without = run(
        under, [o.without(problem, used) if o.share or o.wanted_free else None for o in listed]
    )
    return _Fold(rows, replays, *(dict(zip(listed, r, strict=True)) for r in (with_it, without)))


def _limits(rules: Rules) -> list[str]:
    if rules.spend_cap < rules.tariff.price_of_all() or rules.max_fetches < len(rules.sources):
        return [f"{FETCH_ALL} is shown as if there were no limits; under them it would fail."]
    return []


class _Scorer:
    """Figures over the held-out rows of all folds."""

    def __init__(self, problem: Problem, folds: list[_Fold], resamples: int) -> None:
        rows, tariff = np.concatenate([fold.rows for fold in folds]), problem.tariff
        worst = max(map(max, tariff.loss_matrix())) * float(problem.examples.stakes[rows].max())
        clusters = problem.examples.clusters[rows]
        self._folds, self._reach = folds, worst + tariff.price_of_all()
        self._bootstrap = partial(
            paired_bootstrap,
            resamples=resamples,
            seed=problem.seed,
            clusters=clusters if len(np.unique(clusters)) < len(rows) else None,
        )

    def cost(self, name: str) -> Row:
        totals = self._column(name)
        found = self._bootstrap(totals, np.zeros(len(totals)), bounds=(0, self._reach))
        return {
            "strategy": name,
            "mean_total_cost": found.mean_diff,
            **_intervals(found),
            "mean_retrieval_cost": float(self._column(name, "checks").mean()),
            "mean_decision_loss": float(self._column(name, "penalties").mean()),
            "accuracy": float(self._column(name, "right").mean()),
        }

    def comparison(self, reference: str) -> Row:
        found = self._difference(self._column(PLANNED), self._column(reference))
        word, needed = verdict(found, 2)
        return {
            "strategy": PLANNED,
            "reference": reference,
            "metric": COST,
            "mean_diff": found.mean_diff,
            **_intervals(found),
            "verdict": word,
            "cases_needed": needed,
        }

    def worth(self, offer: Offer) -> Row:
        row: Row = {"kind": offer.kind, "name": offer.name, "price": offer.price}
        row |= {"bought_share": offer.share, "rise_without": 0.0, "ci95": None, "safe_ci95": None}
        without = np.concatenate([fold.without[offer].totals for fold in self._folds])
        if offer.share:
            found = self._difference(without, self._column(PLANNED))
            row |= {"rise_without": found.mean_diff, **_intervals(found)}
        return row | self._break_even(offer, without)

    def _break_even(self, offer: Offer, without: Floats) -> Row:
        """The price at which the plans that buy it would cost as much as those that do not."""
        replays = [fold.with_it[offer] for fold in self._folds]
        bought = np.concatenate([offer.bought(replayed) for replayed in replays])
        if not (offer.share or offer.wanted_free) or not bought.any():
            price = 0.0 if offer.wanted_free is False else None
            return {"break_even_price": price, "break_even_ci95": None}
        unpaid = np.concatenate([replayed.totals for replayed in replays]) - offer.price * bought
        saved = self._bootstrap(without, unpaid)
        price, *ends = (max(x / float(bought.mean()), 0.0) for x in (saved.mean_diff, *saved.ci))
        return {"break_even_price": price, "break_even_ci95": ends}

    def _difference(self, first: Any, second: Any) -> BootstrapResult:
        return self._bootstrap(first, second, bounds=(-self._reach, self._reach))

    def _column(
        self, name: str, part: Literal["totals", "checks", "penalties", "right"] = "totals"
    ) -> Any:
        return np.concatenate([getattr(fold.replays[name], part) for fold in self._folds])


def _intervals(found: BootstrapResult) -> Row:
    return {"ci95": list(found.ci), "safe_ci95": list(found.safe_ci)}
