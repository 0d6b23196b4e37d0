"""Finds the batch that a caller means."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from satisfice.inputs.config import ConfigLike, load_config
from satisfice.inputs.errors import InputError
from satisfice.ledger.info import EVIDENCE
from satisfice.ledger.store import Batch, Store


def open_batch(runs: Any, cfg: ConfigLike = None) -> tuple[Store, Batch]:
    """`runs` is a batch's id, None or `latest`, an `ExperimentResult`, or some `RunResult`s."""
    if runs is None or isinstance(runs, str):
        store = Store(load_config(cfg).db_path)
        if runs is not None and runs.startswith("live"):
            from satisfice.ledger.live import live_history

            if live := live_history(store, runs):
                return store, live
        return store, store.batch(runs, EVIDENCE)
    from satisfice.experiments.decision_logs.importing import ImportResult
    from satisfice.experiments.runs import RunResult
    from satisfice.experiments.stored import StoredRuns, as_batch

    if isinstance(runs, ImportResult):
        return runs._store, runs._store.batch(runs.batch_id, EVIDENCE)
    runs = getattr(runs, "runs", runs)
    if isinstance(runs, StoredRuns):
        return runs.store, runs.store.batch(runs.batch.id, EVIDENCE)
    given: list[Any] = [
        getattr(part, "runs", part) for part in (runs if isinstance(runs, Iterable) else [runs])
    ]
    listed = [run for part in given for run in (part if isinstance(part, StoredRuns) else [part])]
    if not listed or not all(isinstance(run, RunResult) for run in listed):
        raise InputError("Give a batch's id, an experiment's result, or a list of its runs.")
    if all(run.split == "live" for run in listed):
        raise InputError(
            "Live decisions have no right answers to be scored against. Join theirs with "
            '`satisfice answers FILE`, and evaluate "live".'
        )
    return as_batch(listed)
