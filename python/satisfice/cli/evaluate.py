"""`satisfice evaluate`"""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

import typer

from satisfice.cli._files import require_files, write_page
from satisfice.cli._shared import (
    GATE_FAILED,
    NOT_MEASURED,
    ConfigOption,
    DomainOption,
    HtmlOption,
    JsonFlag,
    SetOption,
    show,
    show_json,
)
from satisfice.evaluate import evaluate
from satisfice.experiments.evaluation import compare_runs
from satisfice.inputs.config import Config, load_config, parse_assignments
from satisfice.inputs.errors import InputError
from satisfice.inputs.validation import amount
from satisfice.ledger.info import EVIDENCE
from satisfice.ledger.store import Store
from satisfice.render.document import Document, Heading, TextTable
from satisfice.render.formats import count
from satisfice.render.terminal import to_text


def command(
    batch: Annotated[
        str | None,
        typer.Argument(metavar="[BATCH]", help="A batch's id, or live; by default the latest."),
    ] = None,
    list_batches: Annotated[bool, typer.Option("--list", help="List the saved batches.")] = False,
    reference: Annotated[
        str | None, typer.Option(metavar="STRATEGY", help="What the others are compared with.")
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="BATCH|FILE",
            help="Compare with a batch, or a file that export wrote; exit 1 on a regression.",
        ),
    ] = None,
    assignments: SetOption = None,
    strategies: Annotated[
        str | None, typer.Option(metavar="A,B", help="Score only these strategies.")
    ] = None,
    multipliers: Annotated[
        str | None, typer.Option(metavar="X,Y", help="Scale the penalties by each of these.")
    ] = None,
    html: HtmlOption = None,
    config: ConfigOption = None,
    domain: DomainOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Score a saved batch again, under any prices or penalties. Nothing is run or paid for."""
    cfg = load_config(config)
    if list_batches:
        if any((batch, reference, against, assignments, strategies, multipliers, html, domain)):
            raise InputError("--list only lists the batches. Leave it out to score one.")
        _list(cfg, as_json)
        return
    from satisfice.scoring.wording.layout import lay_out

    require_files(html)
    overrides, names = parse_assignments(assignments), _split(strategies)
    grid = (
        None
        if multipliers is None
        else [amount(text, "--multipliers") for text in multipliers.split(",")]
    )
    report = evaluate(
        batch, cfg, reference, domain, overrides=overrides, strategies=names, multipliers=grid
    )
    baseline = None
    if against is not None:
        candidate = batch if batch == "live" else report.batch_id
        baseline = compare_runs(candidate, against, cfg, overrides, names)

    def document(as_page: bool) -> Document:
        lead = [*baseline.parts(as_page), Heading("This batch alone")] if baseline else []
        return lay_out(report, as_page=as_page, lead=lead)

    if as_json:
        show_json(report.to_dict() | ({"against": asdict(baseline)} if baseline else {}))
    else:
        show(to_text(document(as_page=False)))
    write_page(html, lambda: document(as_page=True))
    if not (baseline or report).measured:
        raise typer.Exit(NOT_MEASURED)
    if baseline and baseline.regression:
        raise typer.Exit(GATE_FAILED)


def _split(names: str | None) -> list[str] | None:
    return None if names is None else [name.strip() for name in names.split(",") if name.strip()]


def _list(cfg: Config, as_json: bool) -> None:
    with Store(cfg.db_path) as store:
        batches = store.batches(EVIDENCE)
    if as_json:
        keys = ("domain", "provider", "model", "split", "strategies")
        show_json(
            [
                {"batch_id": batch.id, "created_at": batch.created_at}
                | {key: batch.info[key] for key in keys}
                | {"n_cases": batch.done_cases, "planned_cases": batch.planned_cases}
                for batch in batches
            ]
        )
    elif not batches:
        show(f"{store.path} holds no results yet. Run `satisfice experiment` first.")
    else:
        rows = [
            [
                batch.id,
                *(batch.info[key] for key in ("domain", "split", "provider")),
                count(batch.done_cases)
                + ("" if batch.finished else f" of {count(batch.planned_cases)}"),
                ", ".join(batch.info["strategies"]),
            ]
            for batch in batches
        ]
        header = ["batch, newest first", "domain", "split", "provider", "cases", "strategies"]
        show(to_text(Document("", [TextTable(header, rows, (0, 1, 2, 3, 5))])))
