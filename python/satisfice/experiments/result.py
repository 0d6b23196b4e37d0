"""What an experiment gives back, and the files that it leaves."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satisfice.experiments.evaluation import score_runs
from satisfice.experiments.stored import MAX_EXPORTED_TRACES, StoredRuns

if TYPE_CHECKING:
    from satisfice.scoring.report import Report


@dataclass(eq=False)
class ExperimentResult:
    """What `Experiment.run` gives: a batch's decisions, and the way to its report.

    Attributes:
        batch_id: The batch's id, which `evaluate` and `Experiment.resume` take.
        domain: The domain's name.
        split: The split that was decided.
        provider: The decision-maker's name.
        strategies: The arms' names: `STRATEGY`, or with several models `STRATEGY@MODEL`.
        runs: A `RunResult` for each decision, by case, then strategy, then trial. They are read
            from the store as they are asked for.
        export_dir: The folder of its metrics, summary and traces; None if nothing was written.
        stopped: Why the run ended before its last case, such as its budget; otherwise None.

    Example:
        >>> result = Experiment(strategies=["initial_only", "fetch_all"], cases=10).run()
        >>> [(run.strategy, run.fetch_count) for run in result.runs[:2]]
        [('initial_only', 0), ('fetch_all', 3)]
    """

    batch_id: str
    domain: str
    split: str
    provider: str
    strategies: list[str]
    runs: StoredRuns
    export_dir: Path | None
    stopped: str | None

    def report(self, reference: str | None = None) -> Report:
        """Scores the batch. To score it under other prices or penalties, use `evaluate`.

        Args:
            reference: The strategy that the others are compared with, in place of the batch's own.
        """
        return self._report if reference is None else score_runs(self, reference=reference)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What was run, with the report's own keys."""
        info = self.runs.batch.info
        keys = ("split", "provider", "trials", "seed", "config_hash", "generator_version",
                "prompt_version")  # fmt: skip
        maker = {"decision_maker": f"{self.provider} {info['model']}".strip()}
        return {key: info[key] for key in keys} | maker | self.report().to_dict()

    @cached_property
    def _report(self) -> Report:
        return score_runs(self)


def export_result(result: ExperimentResult, folder: Path) -> None:
    from satisfice.scoring.files import write_summary

    try:
        folder.mkdir(parents=True, exist_ok=True)
        write_summary(result.report(), folder)
        if len(result.runs) <= MAX_EXPORTED_TRACES:
            result.runs.write_traces(folder / "traces.jsonl")
        else:  # An earlier, shorter part of the run may have left one.
            (folder / "traces.jsonl").unlink(missing_ok=True)
    except OSError as error:
        error.add_note(f"The results are saved; `satisfice evaluate {result.batch_id}` shows them.")
        raise
