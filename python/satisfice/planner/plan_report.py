"""A plan for all past cases, with what its method and each source are worth on unseen ones."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.domains.cases.datasets import CaseSet
from satisfice.domains.domain import defines
from satisfice.domains.settings import RunSettings
from satisfice.ledger.outcome import TODAY
from satisfice.planner.ablation import Ablation, Map, ablations
from satisfice.planner.constraints import findings as constraints
from satisfice.planner.constraints.fit import fit_on
from satisfice.planner.examples import Floats
from satisfice.planner.fits import BEST_SUBSET, PLANNED
from satisfice.planner.fitting import Fit
from satisfice.planner.missing_values import as_tree
from satisfice.planner.origin import fitted_on
from satisfice.planner.policy import Plan
from satisfice.planner.replay import Replay, replay, replay_for_show, replay_today
from satisfice.planner.replay_scores import costs_at_worst, score_replays
from satisfice.planner.rule_table import Rows
from satisfice.planner.steps import checks_then_decide, is_adaptive, sources_of
from satisfice.planner.training_set import Kind, TrainingSet, training_set
from satisfice.scoring.comparisons import Contrast
from satisfice.scoring.findings import Findings, judge
from satisfice.scoring.metrics import constraint_rows
from satisfice.scoring.scores import Scores
from satisfice.scoring.wording.caveats import history_caveats, history_warnings
from satisfice.scoring.wording.constraints import breach_warnings
from satisfice.scoring.wording.standing import Standing
from satisfice.stats._comparison import Comparison, Differences, compare
from satisfice.stats._learning import PlanTerms

FETCH_ALL = "fetch_all"
ENOUGH_HELD_OUT = 15_000
"""Once the folds so far hold this many cases, the others are not fitted."""
ADAPTIVE_REPLAYS = 6000
"""Each source's worth to an adaptive plan is tried on so many of a fold's cases, in all."""
FEWEST_REPLAYED = 500
MOST_THREADS = 8
_OWN_FIGURES = ("total_cost", "retrieval_cost", "decision_loss")
_OWN_LABELS = (
    "A tree learns its labels from the answers, and does not use the domain's rule. Run it with "
    "--provider learned; under another, it only picks the checks."
)

Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class PlanReport:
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
    constraints: list[Row]
    """For each, the plan's held-out share and the shadow price."""
    shares: list[Row]
    """How the plan and each rival stand to each constraint, held out."""
    standing: Standing
    among: int
    """The first comparison is judged as one of so many."""
    any_kind: Row | None = None
    """For a tree: the held-out cost of the best plan of any kind, and how much more this costs."""


@dataclass(frozen=True, slots=True)
class _Fold:
    replays: dict[str, Replay]
    with_it: dict[Ablation, Replay]
    without: dict[Ablation, Replay]
    tried: NDArray[np.bool_]
    """The rows on which the sources' worth was tried."""
    any_kind: Replay | None = None


def report_on_plan(
    settings: RunSettings,
    cases: CaseSet,
    own_labels: bool,
    progress: Callable[[float], object],
    kind: Kind = "any",
) -> PlanReport:
    domain, cases = settings.domain, replace(cases, lazy=cases.as_sequence())
    training = training_set(settings, cases, own_labels=own_labels or not defines(domain, "assess"))
    training = replace(training, own_labels=training.rule_table is None, kind=kind)
    training.examples.folds.require_two()
    folds = _held_out_rows(training)
    whole = fit_on(training)
    shadow_prices = constraints.shadow_prices(whole, training)
    seen = replay_for_show(training, whole.plan, training.scored_rows)
    origin = fitted_on(cases.survey.data_hash, cases.as_sequence(), training.examples)
    plan = replace(whole.plan, traffic=seen.traffic(), fitted_on=origin)
    plan = as_tree(training, plan) if kind == "tree" else plan
    subset, tried = sources_of(whole.best_subset.steps), list[_Fold]()
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        listed = ablations(training, whole, seen, pool.map)
        del whole
        for number, rows in folds.items():
            progress((len(tried) + 1) / (len(folds) + 1))
            tried.append(_try(training, fit_on(training, number), rows, listed, pool.map))
            if kind == "tree":
                best = fit_on(replace(training, kind="any"), number).plan
                tried[-1] = replace(tried[-1], any_kind=replay(training, best, rows))
    # So that a default experiment gives the same verdict and the same least saving.
    usual = domain._source.default_strategies
    scorer = _Scorer(training, tried, len(usual) - 1 if PLANNED in usual else 0)
    found, scores = scorer.findings, scorer.scores
    warnings = [*domain._source.caveats(settings.cost_model), *cases.notes, *training.warnings]
    worth = [scorer.worth(ablation) for ablation in listed]
    shares = constraint_rows(scores, [row["strategy"] for row in found.rows])
    warnings += breach_warnings([row for row in shares if row["strategy"] == PLANNED])
    warnings += constraints.constraint_warnings(training)
    return PlanReport(
        plan=plan,
        subset=subset,
        n_cases=cases.survey.count,
        n_held_out=sum(map(len, folds.values())),
        n_folds=training.examples.folds.count,
        in_time_order=bool(training.examples.folds.starts),
        costs=scorer.costs(),
        comparisons=scorer.comparisons(),
        audit=found.audits.get(0),
        periods=found.periods.rows,
        doubts=cases.survey.doubtful_sources,
        volume=settings.cfg.volume,
        worth=worth,
        warnings=[
            *warnings,
            *_limits(settings),
            *([_OWN_LABELS] if kind == "tree" and training.rule_table else []),
            *history_warnings(scores),
            *found.periods.warnings,
        ],
        caveats=history_caveats(scores),
        any_kind=scorer.against_any_kind(),
        standing=scorer.standing,
        among=scorer.among,
        constraints=constraints.constraint_rows(scores.shares[0], shadow_prices),
        shares=shares,
    )


def _held_out_rows(training: TrainingSet) -> dict[int, Rows]:
    rows, chosen, folds = training.scored_rows, {}, training.examples.folds
    # The latest periods say most about what is to come.
    for fold in range(folds.count)[:: -1 if folds.starts else 1]:
        if len(own := rows[training.examples.fold_of[rows] == fold]):
            chosen[fold] = own
        if sum(map(len, chosen.values())) >= ENOUGH_HELD_OUT:
            break
    return chosen


def _try(
    training: TrainingSet, fit: Fit, rows: Rows, listed: Sequence[Ablation], run: Map
) -> _Fold:
    plan = fit.plan
    # Not the plan's own model, which under constraints has learned from fewer cases.
    every_check = tuple(checks_then_decide(training.domain.source_ids))
    everything = replace(plan, steps=every_check, maker=fit.maker)
    planned = replay(training, plan, rows)
    replays = {
        PLANNED: planned,
        BEST_SUBSET: replay(training, fit.best_subset, rows),
        FETCH_ALL: replay(training, everything, rows),
        **({TODAY: replay_today(training, rows)} if training.examples.today else {}),
    }

    most = max(ADAPTIVE_REPLAYS // max(len(listed), 1), FEWEST_REPLAYED)
    gap = math.ceil(len(rows) / most) if is_adaptive(plan.steps) else 1
    as_it_is = planned if gap == 1 else replay(training, plan, rows[::gap])

    def under(terms: PlanTerms | None) -> Replay:
        return as_it_is if terms is None else replay(training, fit.plan_again(terms), rows[::gap])

    used = sources_of(plan.steps)
    with_it = run(
        under, [ablation.free(training) if ablation.wanted_free else None for ablation in listed]
    )
    without = run(
        under, [o.without(training, used) if o.share or o.wanted_free else None for o in listed]
    )
    first, second = (dict(zip(listed, found, strict=True)) for found in (with_it, without))
    return _Fold(replays, first, second, np.arange(len(rows)) % gap == 0)


def _limits(settings: RunSettings) -> list[str]:
    if settings.spend_cap < settings.cost_model.price_of_all() or settings.max_fetches < len(
        settings.sources
    ):
        return [f"{FETCH_ALL} is shown as if there were no limits; under them it would fail."]
    return []


class _Scorer:
    """Figures over the held-out rows of all folds. The plan is arm 0."""

    def __init__(self, training: TrainingSet, folds: list[_Fold], among: int) -> None:
        self._training, self._folds, self._names = training, folds, list(folds[0].replays)
        replays = [Replay.join([fold.replays[name] for fold in folds]) for name in self._names]
        self._planned, self._tried = replays[0], np.concatenate([fold.tried for fold in folds])
        self.scores: Scores = score_replays(training, replays)
        rivals = [name for name in (TODAY, FETCH_ALL, BEST_SUBSET) if name in self._names]
        self._rivals = {name: self._names.index(name) for name in rivals}
        base = self._rivals[rivals[0]]
        self.among = max(among, len(rivals))
        self.findings: Findings = judge(self.scores, self._names, base, [0], self.among)
        self.standing = Standing(self.scores, self._names, base, self.findings)

    def costs(self) -> list[Row]:
        keys = [f"{end}_{figure}" for figure in _OWN_FIGURES for end in ("mean", "known", "max")]
        keys += ["accuracy", "known_accuracy", "max_accuracy", "broken_constraints"]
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
            name: contrast.costs().withheld()
            if contrast.doubtful_sources() or self.scores.broken(0)
            else contrast.costs()
            for name, contrast in contrasts.items()
        }

    def against_any_kind(self) -> Row | None:
        if not (parts := [fold.any_kind for fold in self._folds if fold.any_kind]):
            return None
        best = Replay.join(parts)
        found = self._compared(self._costs(self._planned) - self._costs(best))
        total = float(best.totals @ best.weights / best.weights.sum())
        known = None if self._training.examples.has_holes else total
        return {"mean_total_cost": known, "tree_costs_more": found.mean_diff, **_intervals(found)}

    def worth(self, ablation: Ablation) -> Row:
        row: Row = {"kind": ablation.kind, "name": ablation.name, "price": ablation.price}
        row |= {
            "bought_share": ablation.share,
            "rise_without": 0.0,
            "ci95": None,
            "safe_ci95": None,
        }
        replayed = Replay.join([fold.without[ablation] for fold in self._folds])
        row["needed_for"] = self._newly_broken(replayed) if ablation.share else []
        if row["needed_for"]:
            # What a plan costs that breaks a constraint says nothing of the source's worth.
            return row | dict.fromkeys(("rise_without", "break_even_price", "break_even_ci95"))
        without = self._costs(replayed)
        if ablation.share:
            found = self._compared(without - self._costs(self._planned)[self._tried])
            row |= {"rise_without": found.mean_diff, **_intervals(found)}
        return row | self._break_even(ablation, without)

    def _newly_broken(self, replayed: Replay) -> list[str]:
        if not self.scores.terms.constraints:
            return []
        broken = score_replays(self._training, [replayed]).broken(0)
        return [key for key in broken if key not in self.scores.broken(0)]

    def _break_even(self, ablation: Ablation, without: Floats) -> Row:
        """The price at which the plans that buy it would cost as much as those that do not."""
        with_it = Replay.join([fold.with_it[ablation] for fold in self._folds])
        bought = with_it.bought(ablation.sources)
        # Where a check was mostly not run, the cases cannot say that it is worth nothing.
        is_patchy = any(source in self._training.examples.not_run for source in ablation.sources)
        if not (ablation.share or ablation.wanted_free) or not (share := with_it.share(bought)):
            price = 0.0 if ablation.wanted_free is False and not is_patchy else None
            return {"break_even_price": price, "break_even_ci95": None}
        saved = self._compared(without - (self._costs(with_it) - ablation.price * bought))
        price, *ends = (max(x / share, 0.0) for x in (saved.mean_diff or 0.0, *(saved.ci95 or ())))
        return {"break_even_price": price, "break_even_ci95": ends}

    def _costs(self, replayed: Replay) -> Floats:
        return costs_at_worst(self._training, replayed)

    def _compared(self, differences: Floats) -> Comparison:
        """There is one for each held-out row, or for each on which the sources' worth was tried."""
        scores, at = self.scores, self._tried | (len(differences) == len(self._tried))
        clusters = None if scores.clusters is None else scores.clusters[at]
        given = Differences.known(differences, scores.worst_case, clusters)
        weighted = replace(given, weights=self._planned.weights[at])
        return compare(weighted, 1, scores.terms.resamples, scores.terms.seed)


def _intervals(found: Comparison) -> Row:
    return {key: found.row("")[key] for key in ("ci95", "safe_ci95")}
