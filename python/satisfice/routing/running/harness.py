"""Runs a pipeline over a golden set, from pytest, a notebook or the command line."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from satisfice.engine.run import MAX_CONCURRENCY
from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.validation import amount, whole_number
from satisfice.routing.analysis.advice import misnamed_routes
from satisfice.routing.artifact import Run
from satisfice.routing.reports.notebook import Shown
from satisfice.routing.reports.run import run_document
from satisfice.routing.running.evaluation import Baseline, Evaluation, Request, Setup, accepts
from satisfice.routing.running.golden import GoldenLike
from satisfice.routing.running.places import DEFAULT_RUNS_DIR, PathLike
from satisfice.routing.running.pricing import read_rates
from satisfice.routing.running.scoring import Scorer, find_scorer, identify
from satisfice.routing.scorers import normalized


class Harness:
    """Measures a pipeline's accuracy, cost and routing on a golden set.

    Args:
        pipeline: A function, sync or async, from an item's `input` to a `Decision`.
        auto_routes: The routes that answer without escalating.
        escalation_routes: The routes that escalate, to a stronger model or a person.
        scorer: A function of `(expected, answer)` that says whether the answer is right, a
            built-in scorer's name, or `file.py:NAME`.
        scorer_id: The name by which baselines know the scorer; by default the function's.
        scorer_version: Its version. By default your own scorer is known by its code.
        cost_basis: Your label for what the costs include. A baseline must have the same.
        echo_inputs: Whether the run holds each item's input.
        pricing_path: A JSON file of prices: `{"MODEL": {"in_per_1m": 1, "out_per_1m": 4}}`.
        runs_dir: Where run files are written. With None, nothing is.
        concurrency: How many items run at once.
        timeout: One item's limit in seconds; by default 300.

    Example:
        >>> def pipeline(question):
        ...     if question == "2+2":
        ...         return Decision("4", route="cheap", cost_usd=0.25)
        ...     return Decision("Paris", route="strong", cost_usd=1.0)
        >>> golden = [{"input": "2+2", "expected": 4}, {"input": "Capital?", "expected": "paris"}]
        >>> run = Harness(pipeline, auto_routes=["cheap"], escalation_routes=["strong"]).run(golden)
        >>> economics = run["aggregates"]["economics"]
        >>> economics["cost_per_correct_usd"], economics["deflection_rate"]
        (0.625, 0.5)
    """

    def __init__(
        self,
        pipeline: Callable[..., Any],
        *,
        auto_routes: Iterable[str] = (),
        escalation_routes: Iterable[str] = (),
        scorer: Scorer | str = normalized,
        scorer_id: str | None = None,
        scorer_version: str | None = None,
        cost_basis: str = "deployment",
        echo_inputs: bool = False,
        pricing_path: PathLike | None = None,
        runs_dir: PathLike | None = DEFAULT_RUNS_DIR,
        concurrency: int = 1,
        timeout: float | None = None,
    ) -> None:
        score = find_scorer(scorer)
        if not accepts(pipeline, "input"):
            raise InputError("The pipeline must be a function that takes one input.")
        if not accepts(score, "expected", "answer"):
            raise InputError("The scorer must be a function that takes (expected, answer).")
        auto = _route_names(auto_routes, "auto_routes")
        escalation = _route_names(escalation_routes, "escalation_routes")
        if both := sorted({*auto} & {*escalation}):
            raise InputError(f"Route {quote(both[0])} is both automatic and an escalation. Choose.")
        if timeout is not None and not amount(timeout, "timeout"):
            raise InputError("A timeout of 0 would fail every item. Raise it.")
        pricing = None if pricing_path is None else os.fspath(pricing_path)
        self._setup = Setup(
            pipeline=pipeline,
            scorer=score,
            scorer_name=identify(score, scorer_id, scorer_version),
            auto_routes=auto,
            escalation_routes=escalation,
            cost_basis=str(cost_basis),
            echo_inputs=bool(echo_inputs),
            pricing_path=pricing,
            rates=read_rates(pricing),
            runs_dir=runs_dir,
            concurrency=whole_number(concurrency, "concurrency", 1, MAX_CONCURRENCY),
            timeout=None if timeout is None else float(timeout),
        )

    def run(
        self,
        golden: GoldenLike,
        baseline: Baseline = None,
        *,
        note: str = "",
        tolerances: Mapping[str, Any] | None = None,
        counterfactual: int | None = None,
        budget: float | None = None,
        resume: PathLike | None = None,
    ) -> Run:
        """Runs the pipeline on each item, and returns the run as its file holds it.

        Args:
            golden: A JSON Lines, JSON or table file, or a list of dicts. An item has `input` and
                `expected`, and may have `id`, `expected_route`, `cluster` and `tier`.
            baseline: An earlier run, or its file. `run["baseline"]` then holds the comparison,
                whose `exit_code` is 0 for a pass.
            note: Text to keep in the run's manifest.
            tolerances: How far each figure may worsen, as `routing.baseline.compare` takes them.
            counterfactual: How many items also to send down the routes that they did not take,
                by calling `pipeline(input, force_route=NAME)`.
            budget: Dollars at which to stop. A call is expected to cost as much as the dearest
                so far, so a first or dearer call can pass it.
            resume: A stopped run's id, or `"latest"`, to finish that run.

        Example:
            >>> harness = Harness(lambda text: Decision(text.upper(), cost_usd=0.01), scorer=exact)
            >>> golden = [{"input": "a", "expected": "A"}]
            >>> harness.run(golden, baseline=harness.run(golden))["baseline"]["status"]
            'pass'
        """
        request = Request(golden, baseline, note, tolerances, counterfactual, budget, resume)
        return _warned(Evaluation(self._setup, request).finish())

    async def arun(
        self,
        golden: GoldenLike,
        baseline: Baseline = None,
        *,
        note: str = "",
        tolerances: Mapping[str, Any] | None = None,
        counterfactual: int | None = None,
        budget: float | None = None,
        resume: PathLike | None = None,
    ) -> Run:
        """`run`, to be awaited. An async pipeline runs on your loop, and may share its clients.

        Args:
            golden: The items, or their file.
            baseline: An earlier run to compare with, or its file.
            note: Text to keep in the run's manifest.
            tolerances: How far each figure may worsen against the baseline.
            counterfactual: How many items also to send down the routes that they did not take.
            budget: Dollars at which to stop, as in `run`.
            resume: A stopped run's id, or `"latest"`, to finish that run.

        Example:
            >>> import asyncio
            >>> async def pipeline(text):
            ...     return Decision(text.upper())
            >>> run = asyncio.run(Harness(pipeline).arun([{"input": "a", "expected": "A"}]))
            >>> run["aggregates"]["accuracy_attempted"]
            1.0
        """
        import asyncio

        from satisfice.engine.event_loop import in_background

        request = Request(golden, baseline, note, tolerances, counterfactual, budget, resume)
        evaluation = Evaluation(self._setup, request, asyncio.get_running_loop())
        done = asyncio.wrap_future(in_background(evaluation.finish))
        try:
            return _warned(await asyncio.shield(done))
        except asyncio.CancelledError:
            evaluation.driver.cancel()
            await asyncio.wait([done], timeout=2)  # So that finished items reach the store.
            done.cancel()
            raise


def _route_names(names: Iterable[str], role: str) -> list[str]:
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [None]
    if not all(isinstance(name, str) and name for name in listed):
        raise InputError(f'{role} must be a list of route names, like ["cheap"].')
    return sorted({str.__str__(name or "") for name in listed})


def _warned(run: Run) -> Run:
    for message in misnamed_routes(run):
        warnings.warn(message, stacklevel=3)
    return Shown(run, run_document)
