"""The fits of one run: for each case, one that never saw it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from satisfice.domains.cases.case import Case
from satisfice.domains.cases.datasets import CaseSet
from satisfice.domains.settings import RunSettings
from satisfice.planner.constraints.findings import clash_in, clash_text, constraint_warnings
from satisfice.planner.constraints.fit import fit_on
from satisfice.planner.fitting import Fit
from satisfice.planner.folds import Folds
from satisfice.planner.policy import Plan, own_labels_note
from satisfice.planner.training_set import training_set
from satisfice.strategies.makers.learned import Learned

PLANNED, BEST_SUBSET = "planned", "best_subset"


@dataclass(frozen=True, slots=True)
class Fitted:
    decision_maker: Learned
    plans: dict[str, Plan]

    def strategy(self, name: str) -> Plan:
        return self.plans[name]


@dataclass(frozen=True, slots=True)
class Fits:
    fitted: list[Fitted]
    folds: Folds | None
    """None where one fit on all of `dev` decides other cases."""
    warnings: list[str]
    whole_plan: Plan | None = None
    """`planned` as fitted on all of `dev`, which is what `plan` shows and saves."""

    def for_case(self, case: Case) -> Fitted:
        return self.fitted[self.folds.of(case) if self.folds else 0]


def fit_for_run(
    settings: RunSettings,
    dev: CaseSet,
    needs: Collection[str],
    *,
    cross_fit: bool,
    own_labels: bool,
) -> Fits:
    """The decision-maker, and those of `planned` and `best_subset` that are among `needs`."""
    training = training_set(settings, dev, own_labels=own_labels)
    notes = training.warnings + (
        [own_labels_note(PLANNED)] if own_labels and PLANNED in needs else []
    )
    notes += constraint_warnings(training) if PLANNED in needs else []

    def fit_without(fold: int | None) -> Fit:
        fit = fit_on(training, fold)
        if PLANNED in needs and (clash := clash_in(fit)):
            note = f"{clash_text(clash, training)} For now, {PLANNED} comes as near as it can."
            notes.extend({note}.difference(notes))
        return fit

    if not cross_fit:
        fit = fit_without(None)
        whole = fit.with_traffic() if PLANNED in needs else None
        return Fits([_kept(fit, needs)], None, notes, whole)
    folds = training.examples.folds
    folds.require_two()
    fitted = [_kept(fit_without(fold), needs) for fold in range(folds.count)]
    whole = fit_without(None).with_traffic() if PLANNED in needs else None
    return Fits(fitted, folds, notes, whole)


def _kept(fit: Fit, needs: Collection[str]) -> Fitted:
    """Without the training rows."""
    plans = {PLANNED: fit.plan} if PLANNED in needs else {}
    if BEST_SUBSET in needs:
        plans[BEST_SUBSET] = fit.best_subset
    return Fitted(fit.maker, plans)
