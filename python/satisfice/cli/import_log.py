"""`satisfice import`"""

from __future__ import annotations

from typing import Annotated

import typer

from satisfice.cli._shared import (
    ConfigOption,
    DomainOption,
    JsonFlag,
    SetOption,
    show,
    show_json,
    warn,
)
from satisfice.inputs.config import parse_assignments


def command(
    log: Annotated[
        str,
        typer.Argument(
            metavar="LOG",
            help="One decision a row (CSV, xlsx, JSON Lines or Parquet), or OpenTelemetry traces.",
        ),
    ],
    domain: DomainOption = None,
    assignments: SetOption = None,
    answers: Annotated[
        str | None,
        typer.Option("--answers", metavar="FILE", help="For traces: a table of case_id, answer."),
    ] = None,
    case_id: Annotated[
        str | None,
        typer.Option(
            "--case-id",
            metavar="ATTRIBUTE",
            help="For traces: what names the case. By default case.id, else the trace's id.",
        ),
    ] = None,
    strategy: Annotated[
        str | None,
        typer.Option("--strategy", metavar="NAME", help="For traces: the arm. By default today."),
    ] = None,
    randomized: Annotated[
        bool, typer.Option("--randomized", help="Each case was given one strategy at random.")
    ] = False,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Turn a log of past decisions, or an agent's traces, into a batch for `satisfice evaluate`.

    A log has the columns case_id, strategy, decision and answer, and may have sources (ids
    joined by |), check_cost, model_cost, trial, scenario, stake, cluster, weight and time. An
    answer that was never found out is left empty.

    Traces are OTLP JSON or the Python SDK's console output. Each is one decision, and its tools
    are its checks.

    Prices and penalties come from --domain, or from --set loss.LABEL=COST and
    --set costs.SOURCE=PRICE. A file that `satisfice export` wrote brings its own.
    """
    from satisfice.experiments.decision_logs.importing import import_log

    done = import_log(
        log,
        domain or None,
        answers=answers,
        case_id=case_id,
        strategy=strategy,
        randomized=randomized,
        overrides=parse_assignments(assignments),
        config=config,
    )
    for note in done.notes:
        warn(f"Note: {note}")
    if as_json:
        show_json(done.to_dict())
    else:
        show(
            f"Imported {done.n_decisions:,} decisions on {done.n_cases:,} cases, by "
            f"{', '.join(done.strategies)}.\nTo score them, run:\n\n"
            f"  satisfice evaluate {done.batch_id}"
        )
