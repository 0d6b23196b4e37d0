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
    """Scores a batch, and compares its strategies' total costs. Nothing is decided again.

    Args:
        runs: An experiment's or an import's result, a batch's id, a list of `RunResult`s, or
            `"live"` for the saved live decisions. By default, the latest batch.
        cfg: Settings, which only say where the store is. A batch is scored under its own.
        reference: The strategy that the others are compared with, in place of the batch's own.
        domain: Makes it the latest batch of this domain. A batch of another is refused.
        overrides: Prices and penalties to score it under, like `{"loss": {"approve": 80}}`.
        strategies: The only ones to score.
        multipliers: The factors on the penalties that the sweep tries.

    Example:
        >>> result = Experiment(strategies=["initial_only", "fetch_all"], cases=10).run()
        >>> report = evaluate(result, overrides={"costs": {"get_inspection": 1.0}})
        >>> {row["strategy"]: round(row["mean_total_cost"], 2) for row in report.metrics}
        {'initial_only': ..., 'fetch_all': 1.03}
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
        baseline: The same, or the path of a file that `export_log` wrote.
        cfg: Settings, which only say where the store is.
        overrides: Changes to the candidate's prices and penalties, under which both are scored.

    Example:
        >>> experiment = Experiment(strategies=["selective"], cases=10)
        >>> before, after = experiment.run(), experiment.run()
        >>> [(row["metric"], row["verdict"]) for row in compare_to_baseline(after, before)]
        [('total_cost', 'unclear'), ('error', 'unclear')]
    """
    import warnings

    from satisfice.experiments.evaluation import compare_runs

    found = compare_runs(candidate, baseline, cfg, overrides)
    if not found.measured:
        warnings.warn(found.headline, stacklevel=2)
    return found.comparisons
