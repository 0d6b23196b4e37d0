"""`import_log`: a log of decisions, or an agent's traces, as a batch."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from satisfice.inputs.config import (
    PRICE_KEYS,
    Config,
    ConfigLike,
    check_override_keys,
    load_config,
    with_overrides,
)
from satisfice.inputs.errors import InputError
from satisfice.inputs.tables import read_table
from satisfice.ledger.agent_traces.files import holds_traces
from satisfice.ledger.decision_logs.importing import Imported
from satisfice.ledger.decision_logs.importing import import_log as store_log
from satisfice.ledger.decision_logs.log import LOG, Log
from satisfice.ledger.decision_logs.prices import cost_model_from
from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.outcome import TODAY
from satisfice.ledger.store import Store

_SCORING = {
    "seed": "seed",
    "bootstrap_samples": "bootstrap_samples",
    "reference_strategy": "reference",
}
"""The settings that bear on a log, and where a batch keeps each."""
_SHARES = ("volume", "prevalence")
_KEYS = (*PRICE_KEYS, "fallback", *_SCORING, *_SHARES, "constraints", "db_path")


@dataclass(frozen=True, slots=True)
class ImportResult:
    """The batch that `import_log` made. `evaluate` takes it as it takes a batch's id."""

    batch_id: str
    domain: str
    strategies: list[str]
    n_cases: int
    n_shared_cases: int
    n_decisions: int
    notes: list[str]
    _store: Store = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """What `satisfice import --json` prints."""
        return {name: getattr(self, name) for name in self.__slots__ if name != "_store"}


def import_log(
    log: str | os.PathLike[str],
    domain: Any = None,
    *,
    answers: str | os.PathLike[str] | None = None,
    case_id: str | None = None,
    strategy: str | None = None,
    randomized: bool = False,
    overrides: Mapping[str, Any] | None = None,
    config: ConfigLike = None,
) -> ImportResult:
    """Saves a log of decisions, or an agent's OpenTelemetry traces, as a batch to evaluate.

    Args:
        log: A table with one decision a row, or a file of traces.
        domain: A domain, its name or its file, for the prices and penalties.
        answers: For traces, a table of `case_id` and `answer`. A case that it lacks is open.
        case_id: For traces, the attribute that names a case: by default `case.id`, else the
            trace's id.
        strategy: For traces, the name of their arm: by default `today`.
        randomized: Whether each case was given one strategy at random.
        overrides: Prices and settings, as `--set` gives them, like `{"costs": {"order": 0.1}}`.
        config: A settings file.

    Returns:
        The batch, which `evaluate` takes, with its `batch_id`, `n_cases` and `notes` on the log.

    Example:
        >>> import pathlib, satisfice
        >>> rows = "case_id,strategy,decision,answer\\n1,today,approve,reject\\n"
        >>> _ = pathlib.Path("log.csv").write_text(rows)
        >>> loss = {"approve": 20, "reject": 5}
        >>> batch = satisfice.import_log("log.csv", overrides={"loss": loss})
        >>> satisfice.evaluate(batch).metrics[0]["mean_total_cost"]
        20.0
    """
    path = Path(log)
    is_traces = holds_traces(path)
    if not is_traces and (answers, case_id, strategy) != (None, None, None):
        if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet"):
            raise InputError(
                f"{path}: --answers, --case-id and --strategy are for traces. A log of decisions "
                "has columns for these."
            )
        is_traces = True
    if is_traces and randomized:
        raise InputError(f"{path}: traces are of one strategy, so --randomized means nothing here.")
    check_override_keys(overrides, [*_KEYS, *(["pricing_file"] if is_traces else [])])
    given = dict(overrides or {})
    cfg = with_overrides(load_config(config), {k: v for k, v in given.items() if k != "fallback"})
    priced = None if domain is None else _domain_prices(domain, cfg)
    with Store(cfg.db_path) as store:
        if is_traces:
            table = None if answers is None else Path(answers)
            done = _traces(path, table, case_id, strategy, priced, cfg, given, store)
        else:
            done = _decisions(Log(path), randomized, priced, cfg, given, store)
    notes = [*filter(None, [store.note]), *done.notes, *_about_sharing(done)]
    sizes = done.batch.done_cases, done.n_shared, done.n_decisions
    return ImportResult(
        done.batch.id, done.batch.info["domain"], done.strategies, *sizes, notes, store
    )


def _decisions(
    log: Log, randomized: bool, priced: dict[str, Any] | None, cfg: Config,
    overrides: Mapping[str, Any], store: Store,
) -> Imported:  # fmt: skip
    if log.saved:
        changed = {kept: getattr(cfg, key) for key, kept in _SCORING.items() if key in overrides}
        info = replace(log.saved, **changed, **(priced or {}) | _shares(cfg, overrides))
    else:
        info = _info(log.path, log.labels_used, priced, cfg, overrides)
    return store_log(log, replace(info, randomized=randomized or info.randomized), overrides, store)


def _traces(
    path: Path, answers: Path | None, case_id: str | None, strategy: str | None,
    priced: dict[str, Any] | None, cfg: Config, overrides: Mapping[str, Any], store: Store,
) -> Imported:  # fmt: skip
    from satisfice.experiments.decision_logs.traces import import_traces
    from satisfice.providers.prices import load_prices

    if strategy is not None and not strategy.strip():
        raise InputError("--strategy is empty. Give the agent a name, or leave it out.")
    table = None if answers is None else read_table(answers, ["case_id", "answer"])
    info = _info(
        path, lambda: table.texts("answer").values if table else [], priced, cfg, overrides
    )
    info = replace(info, strategies=[(strategy or TODAY).strip()])
    return import_traces(
        path, table, info, overrides, load_prices(cfg.pricing_file), store, case_id
    )


def _info(
    path: Path, labels_used: Callable[[], list[str]], priced: dict[str, Any] | None, cfg: Config,
    overrides: Mapping[str, Any],
) -> EvidenceInfo:  # fmt: skip
    """Prices come from the domain; else from the configuration, or the overrides alone."""
    if priced is None and cfg.domain and "loss" not in overrides:
        priced = _domain_prices(cfg.domain, cfg)
    if priced is None:
        configured = {} if cfg.domain else _configured_prices(cfg)
        priced = {
            "domain": path.stem,
            "tariff": cost_model_from(path, labels_used(), configured, overrides),
            "constraints": {} if cfg.domain else cfg.constraints,
        }
    scoring = {kept: getattr(cfg, key) for key, kept in _SCORING.items()}
    return EvidenceInfo(strategies=[], provider=LOG, **priced | _shares(cfg, overrides), **scoring)


def _shares(cfg: Config, overrides: Mapping[str, Any]) -> dict[str, Any]:
    return {key: getattr(cfg, key) for key in _SHARES if key in overrides}


def _domain_prices(reference: Any, cfg: Config) -> dict[str, Any]:
    from satisfice.experiments.settings import resolve_settings

    settings = resolve_settings(reference, cfg)
    domain = settings.domain
    return {
        "domain": domain.name,
        "tariff": settings.cost_model,
        "description": domain.describe(),
    } | {key: value for key in (*_SHARES, "constraints") if (value := getattr(settings.cfg, key))}


def _configured_prices(cfg: Config) -> dict[str, Any]:
    costs = {name: source.cost for name, source in cfg.sources.items() if source.cost is not None}
    return {"costs": costs, "groups": cfg.groups, "loss": cfg.loss}


def _about_sharing(done: Imported) -> list[str]:
    n_cases = done.batch.done_cases
    if done.n_shared == n_cases or done.batch.info.get("randomized"):
        return []
    meaning = "strategies are compared on the cases that they share."
    if 2 * done.n_shared < n_cases:
        meaning = (
            "that is too few to compare them on. If each case was given one strategy at "
            "random, import the log with --randomized."
        )
    return [f"Every strategy decided {done.n_shared:,} of the {n_cases:,} cases; {meaning}"]
