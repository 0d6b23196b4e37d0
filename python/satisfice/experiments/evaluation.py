"""Finds saved batches and scores them, alone or against a baseline."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from satisfice.experiments.batches import open_batch
from satisfice.inputs.config import ConfigLike
from satisfice.inputs.errors import InputError, quote
from satisfice.ledger.store import Batch, Store
from satisfice.scoring.baseline import BaselineComparison, compare_batches
from satisfice.scoring.batch import score_batch
from satisfice.scoring.report import Report
from satisfice.scoring.sequential.report import score_sequential

_BATCH_NAME = re.compile(r"latest|live|(b|live)_\w+")


def score_runs(runs: Any, cfg: ConfigLike = None, domain: Any = None, **options: Any) -> Report:
    """The report of the batch that `runs` names. `options` are those of `score_batch`."""
    store, batch = open_batch(runs, cfg) if domain is None else _of_domain(runs, cfg, domain)
    has_traces = batch.info["provider"] != "log" and batch.job != "live"
    with store:
        runs_at = partial(_runs_at, store, batch) if has_traces else None
        score = score_sequential if batch.info.get("sequential") else score_batch
        return score(store, batch, runs_at=runs_at, **options)


def compare_runs(
    candidate: Any,
    baseline: Any,
    cfg: ConfigLike,
    overrides: Mapping[str, Any] | None,
    strategies: Sequence[str] | None = None,
) -> BaselineComparison:
    """A candidate batch against a baseline, under the candidate's prices."""
    new, old = open_batch(candidate, cfg), _open_baseline(baseline, cfg)
    with new[0], old[0]:
        return compare_batches(new, old, overrides, strategies)


def _open_baseline(baseline: Any, cfg: ConfigLike) -> tuple[Store, Batch]:
    """A batch, or a file that `export` wrote, which is read into memory and not saved."""
    is_file = isinstance(baseline, str) and not _BATCH_NAME.fullmatch(baseline)
    is_file = is_file and (Path(baseline).stem != baseline or os.path.isfile(baseline))  # noqa: PTH113
    if not (is_file or isinstance(baseline, os.PathLike)):
        return open_batch(baseline, cfg)
    from satisfice.ledger.decision_logs.importing import import_log
    from satisfice.ledger.decision_logs.log import SETTINGS, Log

    log, store = Log(Path(baseline)), Store(None)
    if log.saved is None:
        raise InputError(
            f"{log.path} has no {SETTINGS}, so `satisfice export` did not write it. Import it "
            "with `satisfice import`, and name that batch."
        )
    return store, replace(import_log(log, log.saved, {}, store).batch, id=str(log.path))


def _of_domain(runs: Any, cfg: ConfigLike, domain: Any) -> tuple[Store, Batch]:
    """A batch holds all that scoring needs, so a domain only says which batch is meant."""
    from satisfice.domains.registry import get_domain

    store, batch = open_batch(runs, cfg)
    with store:
        is_latest = runs is None or (isinstance(runs, str) and runs == "latest")
        batches = store.batches(batch.job) if is_latest else [batch]
    saved = [other.info["domain"] for other in batches]
    name = domain if domain in saved else get_domain(domain).name
    if name not in saved:
        where = f"{store.path} holds no batch" if is_latest else f"{batch.id} is not a batch"
        raise InputError(f"{where} of the domain {quote(name)}. Leave the domain out, or run it.")
    return store, batches[saved.index(name)]


def _runs_at(store: Store, batch: Batch, positions: Sequence[int]) -> list[Any]:
    from satisfice.experiments.stored import StoredRuns

    with store:
        stored = StoredRuns(store, batch)
        return [run for position in positions for run in stored.at(position)]
