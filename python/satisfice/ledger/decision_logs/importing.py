"""Stores a decision log as a batch, whole or not at all."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from satisfice.inputs.errors import InputError, not_one_of
from satisfice.inputs.tables import table_digest
from satisfice.ledger.constraints import checked_constraints
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.decision_logs.decisions import LoggedDecisions
from satisfice.ledger.decision_logs.log import Log
from satisfice.ledger.decision_logs.prices import read_checks
from satisfice.ledger.info import EVIDENCE, EvidenceInfo
from satisfice.ledger.outcome import PATH_SEPARATOR, TODAY
from satisfice.ledger.prevalence import NEEDS_ANSWERS, checked_prevalence
from satisfice.ledger.store import Batch, Store


@dataclass(frozen=True, slots=True)
class Imported:
    batch: Batch
    strategies: list[str]
    n_decisions: int
    n_shared: int
    """The cases that every strategy decided."""
    notes: list[str]


def import_log(
    log: Log, info: EvidenceInfo, overrides: Mapping[str, Any], store: Store
) -> Imported:
    """`info` holds what the log does not say; `overrides` may change prices and the fallback."""
    cost_model = changed_cost_model(info.tariff, overrides)
    with ThreadPoolExecutor(1) as beside:
        data_hash = beside.submit(table_digest, log.path)
        checks = read_checks(log, info.tariff, cost_model)
        decisions = LoggedDecisions(log, cost_model, checks)
    notes = [*log.notes, *checks.caveats]
    named = [source for path in checks.paths.values for source in path.split(PATH_SEPARATOR)]
    info = replace(
        checked_info(info, cost_model, overrides, named, decisions.has_unanswered, notes),
        strategies=decisions.strategies,
        reference=info.reference
        or (TODAY if TODAY in decisions.strategies and not log.saved else None),
        trials=decisions.trials,
        data_hash=info.data_hash or data_hash.result(),
    )
    n_shared = decisions.n_shared()
    batch = store.create(EVIDENCE, info.to_dict(), decisions.n_cases, decisions.blocks())
    return Imported(batch, decisions.strategies, len(log.table), n_shared, notes)


def changed_cost_model(declared: CostModel, overrides: Mapping[str, Any]) -> CostModel:
    cost_model = declared.with_overrides(overrides)
    if fallback := overrides.get("fallback"):
        if fallback not in cost_model.labels:
            raise InputError(f"{not_one_of('fallback', fallback, cost_model.labels)} Set its loss.")
        cost_model = replace(cost_model, fallback=fallback)
    return cost_model


def checked_info(
    info: EvidenceInfo, cost_model: CostModel, overrides: Mapping[str, Any],
    sources: Iterable[str], has_unanswered: bool, notes: Iterable[str],
) -> EvidenceInfo:  # fmt: skip
    """`info` under `cost_model`, checked against what a file turned out to hold."""
    if info.prevalence and has_unanswered:
        raise InputError(NEEDS_ANSWERS)
    return replace(
        info,
        tariff=cost_model,
        prevalence=checked_prevalence(info.prevalence, cost_model.labels),
        constraints=checked_constraints(
            info.constraints,
            overrides.get("constraints"),
            labels=cost_model.labels,
            sources=list(filter(None, dict.fromkeys([*cost_model.prices, *sources]))),
        ),
        caveats=list(dict.fromkeys([*info.caveats, *notes])),
    )
