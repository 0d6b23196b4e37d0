"""Scores saved decisions: which strategy costs least in total, and whether that is settled."""

from __future__ import annotations

# The package imports this module at start-up, so all else is imported where it is used.
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from satisfice.inputs.config import ConfigLike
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
    from satisfice.experiments.evaluation import score_runs

    return score_runs(
        runs,
        cfg,
        domain,
        reference=reference,
        overrides=overrides,
        strategies=strategies,
        multipliers=multipliers,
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

    from satisfice.experiments.evaluation import compare_runs

    found = compare_runs(candidate, baseline, cfg, overrides)
    if not found.measured:
        warnings.warn(found.headline, stacklevel=2)
    return found.comparisons
