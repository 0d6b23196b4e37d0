"""`satisfice import`"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from satisfice.cli._shared import (
    ConfigOption,
    DomainOption,
    JsonFlag,
    SetOption,
    show,
    show_json,
    warn,
)
from satisfice.inputs.config import (
    PRICE_KEYS,
    Config,
    check_override_keys,
    load_config,
    parse_assignments,
    with_overrides,
)

if TYPE_CHECKING:
    from satisfice.ledger.decision_logs.log import Log
    from satisfice.ledger.info import EvidenceInfo

_SCORING = {
    "seed": "seed",
    "bootstrap_samples": "bootstrap_samples",
    "reference_strategy": "reference",
}
"""The settings that bear on a log, and where a batch keeps each."""
_SHARES = ("volume", "prevalence")


def command(
    log: Annotated[
        str,
        typer.Argument(metavar="LOG", help="One decision a row: CSV, xlsx, JSON Lines or Parquet."),
    ],
    domain: DomainOption = None,
    assignments: SetOption = None,
    randomized: Annotated[
        bool, typer.Option("--randomized", help="Each case was given one strategy at random.")
    ] = False,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Turn a log of past decisions into a batch for `satisfice evaluate`.

    The log has the columns case_id, strategy, decision and answer, and may have sources (ids
    joined by |), check_cost, model_cost, trial, scenario, stake, cluster, weight and time. An
    answer that was never found out is left empty. Prices and penalties
    come from --domain, or from --set loss.LABEL=COST and --set costs.SOURCE=PRICE. A file that
    `satisfice export` wrote brings its own.
    """
    from satisfice.ledger.decision_logs.importing import import_log
    from satisfice.ledger.decision_logs.log import Log
    from satisfice.ledger.store import Store

    overrides = parse_assignments(assignments)
    known = [*PRICE_KEYS, "fallback", *_SCORING, *_SHARES, "constraints", "db_path"]
    check_override_keys(overrides, known)
    settings = {key: value for key, value in overrides.items() if key != "fallback"}
    cfg = with_overrides(load_config(config), settings)
    priced = _domain_prices(domain, cfg) if domain else None
    opened = Log(Path(log))
    info = _info(opened, priced, cfg, overrides)
    shares = {key: getattr(cfg, key) for key in _SHARES if key in overrides}
    info = replace(info, randomized=randomized or info.randomized, **shares)
    with Store(cfg.db_path) as store:
        done = import_log(opened, info, overrides, store)
    n_cases, notes = done.batch.done_cases, [*filter(None, [store.note]), *done.notes]
    if done.n_shared < n_cases and not info.randomized:
        meaning = "strategies are compared on the cases that they share."
        if 2 * done.n_shared < n_cases:
            meaning = (
                "that is too few to compare them on. If each case was given one strategy at "
                "random, import the log with --randomized."
            )
        notes.append(
            f"Every strategy decided {done.n_shared:,} of the {n_cases:,} cases; {meaning}"
        )
    for note in notes:
        warn(f"Note: {note}")
    if as_json:
        show_json(
            {
                "batch_id": done.batch.id,
                "domain": info.domain,
                "strategies": done.strategies,
                "n_cases": n_cases,
                "n_shared_cases": done.n_shared,
                "n_decisions": done.n_decisions,
                "notes": notes,
            }
        )
    else:
        show(
            f"Imported {done.n_decisions:,} decisions on {n_cases:,} cases, by "
            f"{', '.join(done.strategies)}.\nTo score them, run:\n\n"
            f"  satisfice evaluate {done.batch.id}"
        )


def _info(
    log: Log, priced: dict[str, Any] | None, cfg: Config, overrides: Mapping[str, Any]
) -> EvidenceInfo:
    """Prices come from --domain; else from the export, the configuration, or --set alone."""
    from satisfice.ledger.decision_logs.log import LOG
    from satisfice.ledger.decision_logs.prices import cost_model_from
    from satisfice.ledger.info import EvidenceInfo

    scoring = {kept: getattr(cfg, key) for key, kept in _SCORING.items()}
    if log.saved:
        changed = {kept: scoring[kept] for key, kept in _SCORING.items() if key in overrides}
        return replace(log.saved, **changed, **(priced or {}))
    if priced is None and cfg.domain and "loss" not in overrides:
        priced = _domain_prices(cfg.domain, cfg)
    if priced is None:
        configured = {} if cfg.domain else _configured_prices(cfg)
        priced = {
            "domain": log.path.stem,
            "tariff": cost_model_from(log, configured, overrides),
            "constraints": {} if cfg.domain else cfg.constraints,
        }
    return EvidenceInfo(strategies=[], provider=LOG, **priced, **scoring)


def _domain_prices(reference: str, cfg: Config) -> dict[str, Any]:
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
