"""`satisfice experiment`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from satisfice.cli._files import require_files, write_text
from satisfice.cli._shared import (
    NOT_MEASURED,
    ConfigOption,
    DomainOption,
    HtmlOption,
    JsonFlag,
    SetOption,
    progress_bar,
    resumable,
    show,
    show_json,
    warn,
)
from satisfice.inputs.errors import InputError

if TYPE_CHECKING:
    from satisfice.experiments.experiment import Experiment
    from satisfice.experiments.result import ExperimentResult

UNASKED_CASH = 5.0
"""Dollars that a run may put at stake without a yes or a budget."""


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def command(
    domain: DomainOption = None,
    split: Annotated[str | None, _option("S", "Which cases: dev (the default) or test.")] = None,
    strategies: Annotated[
        str | None, _option("A,B", "Names, file.py:NAME or saved plans; by default the built-ins.")
    ] = None,
    provider: Annotated[
        str | None,
        _option("P", "mock, learned, openai, openai-responses, openai-chat or file.py:FACTORY."),
    ] = None,
    limit: Annotated[int | None, _option("N", "Use only the first N cases.")] = None,
    trials: Annotated[int | None, _option("N", "Decide each case N times.")] = None,
    seed: Annotated[int | None, _option("N", "For generated cases, folds and intervals.")] = None,
    cases: Annotated[int | None, _option("N", "Generate N cases as the run goes.")] = None,
    generate: Annotated[
        bool, typer.Option("--generate", help="Write the generated case files, and stop.")
    ] = False,
    estimate_only: Annotated[
        bool, typer.Option("--estimate-only", help="Show the most that it could cost, and stop.")
    ] = False,
    case: Annotated[str | None, _option("INDEX_OR_ID", "Show one case step by step.")] = None,
    assignments: SetOption = None,
    model: Annotated[
        str | None, _option("M[,M]", "The model to call. With a,b each strategy runs with each.")
    ] = None,
    base_url: Annotated[str | None, _option("URL", "An OpenAI-compatible server.")] = None,
    budget: Annotated[float | None, _option("USD", "Stop at this much cash in all.")] = None,
    cache: Annotated[
        bool, typer.Option("--cache", help="Answer a repeated model request from the store.")
    ] = False,
    concurrency: Annotated[int | None, _option("N", "Paid calls to keep in flight.")] = None,
    workers: Annotated[int | None, _option("N", "Spread the cases over N processes.")] = None,
    scheduler: Annotated[str | None, _option("ADDRESS", "Run on a Dask cluster.")] = None,
    until_settled: Annotated[
        bool, typer.Option("--until-settled", help="Stop once every comparison is settled.")
    ] = False,
    reference: Annotated[
        str | None, _option("STRATEGY", "What the others are compared with.")
    ] = None,
    resume: Annotated[str | None, _option("BATCH|latest", "Finish an interrupted run.")] = None,
    redo_failed: Annotated[
        bool, typer.Option("--redo-failed", help="With --resume: make failed decisions again.")
    ] = False,
    html: HtmlOption = None,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Run strategies on the same cases, and compare checks + model calls + mistakes."""
    from satisfice.experiments.experiment import Experiment
    from satisfice.inputs.config import parse_assignments

    overrides = parse_assignments(assignments) | ({} if seed is None else {"seed": seed})
    overrides |= {} if reference is None else {"reference_strategy": reference}
    arguments = {
        "until_settled": until_settled or None,
        "domain": domain, "split": split, "strategies": strategies, "provider": provider,
        "limit": limit, "trials": trials, "cases": cases, "overrides": overrides or None,
        "model": model, "base_url": base_url, "budget": budget, "concurrency": concurrency,
        "workers": workers, "scheduler": scheduler, "config": config,
        "cache": cache or None,
    }  # fmt: skip
    given: dict[str, Any] = {name: value for name, value in arguments.items() if value is not None}
    if resume and (generate or case is not None):
        raise InputError("--resume cannot go with --generate or --case.")
    if redo_failed and not resume:
        raise InputError("--redo-failed needs a batch. Add --resume latest, or --resume BATCH.")
    if resume:
        experiment = Experiment.resume(resume, redo_failed=redo_failed, **given)
    else:
        experiment = Experiment(**given)
    if generate:
        _generate(experiment, cases, as_json)
    elif estimate_only:
        _estimate(experiment, as_json)
    elif case is not None:
        _one_case(experiment, case, strategies or "selective", as_json)
    else:
        _run(experiment, html, as_json)


def _generate(experiment: Experiment, count: int | None, as_json: bool) -> None:
    from satisfice.domains.cases.datasets import data_folder
    from satisfice.domains.cases.files import write_generated

    folder = data_folder(experiment.dom, experiment.cfg)
    manifest = write_generated(experiment.dom, folder, experiment.cfg.seed, count)
    if as_json:
        return show_json(manifest)
    for split, made in manifest["splits"].items():
        show(f"Wrote {made['n']:,} cases to {folder / split}.jsonl")
    return None


def _estimate(experiment: Experiment, as_json: bool) -> None:
    from satisfice.experiments.views import estimate_document
    from satisfice.render.terminal import to_text

    estimate = experiment.estimate()
    show_json(estimate) if as_json else show(to_text(estimate_document(estimate)))


def _one_case(experiment: Experiment, case: str, strategies: str, as_json: bool) -> None:
    from satisfice.experiments.arms import split_names
    from satisfice.experiments.views import trace_document
    from satisfice.render.terminal import to_text

    runs = [run for name in split_names(strategies) for run in experiment._run_case(case, name)]
    if as_json:
        dumped = [run.model_dump() for run in runs]
        show_json(dumped[0] if len(dumped) == 1 else dumped)
    else:
        show("\n\n".join(to_text(trace_document(run)) for run in runs))


def _run(experiment: Experiment, html: str | None, as_json: bool) -> None:
    from pathlib import Path

    from satisfice.engine.budget import OVER_BUDGET
    from satisfice.ledger.database import locate
    from satisfice.ledger.sequential import SETTLED

    require_files(html)
    if experiment.budget is None:
        _confirm(experiment.estimate()["max_cash_usd"])
    if (kept := locate(experiment.cfg.db_path)) != Path(experiment.cfg.db_path):
        warn(f"{experiment.cfg.db_path} belongs to another program, so results go to {kept}.")
    cases = experiment._to_decide()
    with resumable(), progress_bar(cases.survey.count) as progress:
        result = experiment._run(cases, progress)
    batch = result.runs.batch
    if batch.done_cases:
        report = result.report()
        show_json(report.to_dict()) if as_json else show(report.to_text())
        if html:
            write_text(html, report.to_html())
    elif as_json:
        show_json({"batch_id": batch.id, "n_cases": 0, "stopped": result.stopped})
    over_budget = (result.stopped or "").startswith(OVER_BUDGET)
    if experiment._redo_failed:
        warn(f"Cash paid for this batch, first tries included: ${batch.cash:,.4f}.")
    _offer_redo(result)
    cut_short = result.stopped and result.stopped != SETTLED
    if cut_short:
        more = " --budget USD" if over_budget else ""
        warn(
            f"The run stopped after {batch.done_cases:,} of {batch.planned_cases:,} cases: "
            f"{result.stopped}.\nTo go on: satisfice experiment --resume {batch.id}{more}"
        )
    gave_up = cut_short and not over_budget
    if gave_up or not batch.done_cases or not result.report().measured:
        raise typer.Exit(NOT_MEASURED)


def _offer_redo(result: ExperimentResult) -> None:
    from satisfice.experiments.redo import failed_cases
    from satisfice.experiments.run_setup import LEARNED
    from satisfice.strategies.makers.mock import MOCK

    if result.provider not in (MOCK, LEARNED):
        with result.runs.store as store:
            if any(failed_cases(store, result.runs.batch)):
                warn(
                    "Some decisions failed in a way that may pass. To make them again: "
                    f"satisfice experiment --resume {result.batch_id} --redo-failed"
                )


def _confirm(cash: float | None) -> None:
    if cash is None:
        warn(
            "The decision-maker has no known price, or a strategy calls the model itself, so the "
            "cost of this run cannot be estimated."
        )
    elif cash > UNASKED_CASH:
        risk = f"This run could cost up to ${cash:,.2f} in cash."
        if not sys.stdin.isatty():
            raise InputError(f"{risk} Give --budget USD to let it start, or use --limit.")
        if not typer.confirm(f"{risk} Go on?", err=True):
            raise InputError("Nothing was run. --budget USD or --limit N makes it smaller.")
