"""`satisfice route run`."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from satisfice.cli._files import require_files, write_page
from satisfice.cli._shared import (
    NOT_MEASURED,
    HtmlOption,
    JsonFlag,
    progress_bar,
    resumable,
    show,
    warn,
)
from satisfice.cli.route._shared import RunsDirOption, TolerancesOption, option

Text = str | None
Number = float | None
Names = list[str] | None

_OBJECTS_WHILE_LOADING = 1_000_000


def command(
    config: Annotated[Text, option("FILE", "JSON with these options' names; flags win.")] = None,
    pipeline: Annotated[Text, option("FILE.py:NAME", "The function to evaluate.")] = None,
    golden: Annotated[Text, option("FILE", "JSON Lines or a table: input, expected.")] = None,
    scorer: Annotated[Text, option("NAME", "normalized, exact, contains or file.py:NAME.")] = None,
    pricing: Annotated[Text, option("FILE", "JSON: {model: {in_per_1m, out_per_1m}}.")] = None,
    auto_routes: Annotated[
        Names, option("ROUTE", "A route that settles an item itself. Repeatable.", "--auto-route")
    ] = None,
    escalation_routes: Annotated[
        Names, option("ROUTE", "A route that escalates. Repeatable.", "--escalation-route")
    ] = None,
    baseline: Annotated[Text, option("RUN", "Fail on a regression against this run.")] = None,
    tolerances: TolerancesOption = None,
    runs_dir: RunsDirOption = None,
    allow_errors: Annotated[
        bool | None, typer.Option(help="Failed items alone do not fail the run.")
    ] = None,
    min_accuracy: Annotated[Number, option("X", "Fail below this share.")] = None,
    min_escalation_recall: Annotated[Number, option("X", "Fail below this share.")] = None,
    max_cost_per_correct_usd: Annotated[Number, option("X", "Fail above this cost.")] = None,
    cost_basis: Annotated[Text, option("TEXT", "What the costs include.")] = None,
    note: Annotated[Text, option("TEXT", "Kept in the run file.")] = None,
    no_artifact: Annotated[
        bool | None, typer.Option("--no-artifact", help="Write no run file and no store.")
    ] = None,
    echo_inputs: Annotated[
        bool | None, typer.Option("--echo-inputs", help="Keep the inputs in the run file.")
    ] = None,
    counterfactual: Annotated[int | None, option("N", "Send N items down every route.")] = None,
    budget: Annotated[Number, option("USD", "Stop once the whole run has cost this.")] = None,
    concurrency: Annotated[int | None, option("N", "Items at once; by default 1.")] = None,
    timeout: Annotated[Number, option("SECONDS", "An item's limit; by default 300.")] = None,
    resume: Annotated[Text, option("RUN", "Go on with this run's id, or latest.")] = None,
    html: HtmlOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a pipeline over a golden set, and gate on the result.

    Exit codes: 0 pass; 1 a regression, a missed threshold or failed items; 2 bad input; 3 it
    cannot be measured.
    """
    flags = {name: value for name, value in locals().items() if name not in ("config", "as_json")}

    from satisfice.providers.keys import load_env
    from satisfice.routing.analysis.gates import Unmeasurable
    from satisfice.routing.artifact import run_lines
    from satisfice.routing.reports.run import render_terminal, run_document
    from satisfice.routing.running.settings import gather, prepare

    settings = gather(config, flags)
    require_files(settings.html)
    load_env()
    try:
        with _collecting_every(_OBJECTS_WHILE_LOADING):
            evaluation = prepare(settings)
    except Unmeasurable as error:
        warn(f"Error: {error}")
        raise typer.Exit(NOT_MEASURED) from None
    items = len(evaluation.golden.items)
    with resumable(), progress_bar(items, "items") as progress, _collecting_every(5 * items):
        run = evaluation.finish(progress, only_to_show=True)
        _leave_for_exit([evaluation, run])
    gate = run["manifest"]["gate"]
    if as_json:
        for lines in run_lines(run):
            show(lines)
        for message in (*run["manifest"]["warnings"], *gate["reasons"]):
            warn(message)
    else:
        show(render_terminal(run))
    write_page(settings.html, lambda: run_document(run, charts=True))
    raise typer.Exit(gate["exit_code"])


@contextmanager
def _collecting_every(objects: int) -> Iterator[None]:
    """Items and their records are never garbage, and looking them over costs a tenth of a run."""
    from satisfice.engine.garbage import collecting_every

    with collecting_every(objects):
        try:
            yield
        finally:
            gc.freeze()


def _leave_for_exit(objects: list[object]) -> None:
    """In a cycle that is then frozen, they go with the process rather than one by one."""
    objects.append(objects)
