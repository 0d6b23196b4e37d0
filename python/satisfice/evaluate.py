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

    A regression is a row whose `verdict` is `worse`. A strategy whose failed runs rose by over 5
    points gets such a row, with the metric `failure`. Where nothing could be measured, a warning
    says why. `satisfice evaluate --against` gives the same rows.

    Args:
        candidate: An experiment's result, a batch's id, or a list of runs.
        baseline: The same, or the path of a file that `satisfice export` wrote.
        cfg: Says where the store is.
        overrides: Changes to the candidate's prices and penalties, under which both are scored.

    Example:
        >>> from satisfice import Experiment
        >>> old, new = (Experiment(strategies="selective", limit=9).run() for _ in range(2))
        >>> [row["verdict"] for row in compare_to_baseline(new, old)]
        ['unclear', 'unclear']
    """
    import warnings

    from satisfice.experiments.evaluation import compare_runs

    found = compare_runs(candidate, baseline, cfg, overrides)
    if not found.measured:
        warnings.warn(found.headline, stacklevel=2)
    return found.comparisons
