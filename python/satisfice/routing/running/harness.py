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
    """A pipeline, sync or async, with its scorer and the role of each of its routes.

    `scorer_id` and `scorer_version` name a scorer of your own to baselines. With `runs_dir=None`
    nothing is written. `timeout` is an item's limit in seconds.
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
        """The run, as its file holds it. With a baseline, see `run["baseline"]["exit_code"]`."""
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
        """As `run`. An async pipeline runs on the caller's loop, and may share its clients."""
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
