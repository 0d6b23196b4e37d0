"""`satisfice export`"""

from __future__ import annotations

import shlex
import sys
from typing import Annotated

import typer

from satisfice.cli._shared import ConfigOption, JsonFlag, show, show_json, warn


def command(
    batch: Annotated[
        str | None,
        typer.Argument(metavar="[BATCH]", help="A batch's id, or live; by default the latest."),
    ] = None,
    chosen_format: Annotated[
        str | None,
        typer.Option(
            "--format", metavar="csv|jsonl|parquet", help="By default the file's suffix, or csv."
        ),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="The file to write, or to replace."),
    ] = None,
    table: Annotated[
        bool, typer.Option("--table", help="For live: a table and a domain file to plan from.")
    ] = False,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a batch with one row a decision. `satisfice import` reads it back to the same report.

    Without --output, text goes to stdout if that is a pipe or a file. Otherwise the rows go to
    decisions.FORMAT in the batch's folder under runs/exports.
    """
    from satisfice.experiments.decision_logs.exporting import export_log
    from satisfice.render.formats import count

    is_text = (chosen_format or "").lower() != "parquet"
    is_piped = output is None and is_text and not (table or as_json or sys.stdout.isatty())
    target = sys.stdout.buffer if is_piped else output
    done = export_log(batch, target, format=chosen_format, table=table, config=config)
    for note in done.notes:
        warn(f"Note: {note}")
    if as_json:
        show_json(done.to_dict())
    elif table:
        show(
            f"Wrote {count(done.n_cases, 'case')}, {count(done.n_answered)} with an answer, to "
            f"{done.path}. To plan from them, run:\n\n"
            f"  satisfice plan --domain {shlex.quote(str(done.domain))}"
        )
    elif not is_piped:
        show(f"Wrote {count(done.n_decisions, 'decision')} of {done.batch_id} to {done.path}")
