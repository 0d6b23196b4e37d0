"""Scores saved decisions: which strategy costs least in total, and whether that is settled."""

from __future__ import annotations

# The package imports this module at start-up, so all else is imported where it is used.
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from satisfice.inputs.config import ConfigLike
    from satisfice.ledger.store import Batch, Store
    from satisfice.scoring.report import Report

__all__ = ["compare_to_baseline", "evaluate"]


def evaluate(
    runs: Any = None,
    cfg: ConfigLike = None,
    reference: str | None = None,
    domain: Any = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    strategies: Iterable[str] | None = None,
    multipliers: Iterable[float] | None = None,
) -> Report:
    """Scores a batch under the settings that it was run with. Nothing is decided again.

    `runs` is an experiment's result, a batch's id, a list of runs, or None for the latest batch
    (of `domain`, if one is given). `cfg` says where the store is. `overrides` re-score it, as in
    `{"loss": {"approve": 80}}`. `strategies` keeps only those, and `multipliers` is the grid of
    the penalty sweep.
    """
    from functools import partial

    from satisfice.experiments.batches import open_batch
    from satisfice.scoring.batch import score_batch

    store, batch = open_batch(runs, cfg) if domain is None else _of_domain(runs, cfg, domain)
    with store:
        return score_batch(
            store,
            batch,
            reference=reference,
            overrides=overrides,
            strategies=strategies,
            multipliers=multipliers,
            runs_at=None
            if batch.info["provider"] == "log" or batch.job == "live"
            else partial(_runs_at, store, batch),
        )


def compare_to_baseline(
    candidate: Any,
    baseline: Any,
    cfg: ConfigLike = None,
    *,
    overrides: Mapping[str, Any] | None = None,
) -> list[dict[str, Any]]:
    """Candidate minus baseline: a row for each shared strategy and metric, paired by case.

    Both are scored under the candidate's prices and penalties, with any `overrides`. Where they
    cannot be compared, a warning says why and each row's `mean_diff` is None.
    """
    import warnings

    from satisfice.experiments.batches import open_batch
    from satisfice.scoring.baseline import compare_batches

    new, old = open_batch(candidate, cfg), open_batch(baseline, cfg)
    with new[0], old[0]:
        found = compare_batches(new, old, overrides)
    if not found.measured:
        warnings.warn(found.headline, stacklevel=2)
    return found.comparisons


def _of_domain(runs: Any, cfg: ConfigLike, domain: Any) -> tuple[Store, Batch]:
    """A batch holds all that scoring needs, so a domain only says which batch is meant."""
    from satisfice.experiments.batches import open_batch
    from satisfice.domains.registry import get_domain
    from satisfice.inputs.errors import InputError, quote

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
