"""`satisfice export`"""

from __future__ import annotations

import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from satisfice.cli._files import write_whole
from satisfice.cli._shared import ConfigOption, JsonFlag, show, show_json, warn
from satisfice.inputs.config import Config, load_config
from satisfice.inputs.errors import InputError, not_one_of

_FORMATS = ("csv", "jsonl", "parquet")
_READ_AS = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}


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
    from satisfice.ledger.decision_logs.writing import WRITERS
    from satisfice.ledger.info import EVIDENCE, EvidenceInfo
    from satisfice.ledger.live import live_batch, read_answered
    from satisfice.ledger.sequential import SETTLED
    from satisfice.ledger.store import Store
    from satisfice.render.formats import count
    from satisfice.scoring.log_rows import log_rows

    if table:
        _export_table(batch, chosen_format, output, load_config(config), as_json)
        return
    kind, cfg = _format(chosen_format, output), load_config(config)
    with Store(cfg.db_path) as store:
        found = live_batch(store, batch) or store.batch(batch, EVIDENCE)
        block = read_answered(store, found)
    if not block.n_cases:
        raise InputError(f"{found.id} holds no decisions. Name another batch, or resume it.")
    info = EvidenceInfo.from_dict(found.info)
    if block.n_cases < found.planned_cases and found.stopped != SETTLED:
        note = (
            f"The exported batch was unfinished: it held {count(block.n_cases)} of "
            f"{count(found.planned_cases, 'case')}."
        )
        warn(f"Note: {note}")
        info = replace(info, caveats=[*info.caveats, note])

    def write(file: BinaryIO) -> None:
        WRITERS[kind](log_rows(block, info), file)

    if output is None and kind != "parquet" and not as_json and not sys.stdout.isatty():
        write(sys.stdout.buffer)
        sys.stdout.flush()
        return
    path = Path(output) if output else Path(cfg.exports_dir, found.id, f"decisions.{kind}")
    write_whole(path, write)
    if as_json:
        sizes = {"n_cases": block.n_cases, "n_decisions": block.n_decisions}
        show_json({"batch_id": found.id, "format": kind, "path": str(path), **sizes})
    else:
        show(f"Wrote {count(block.n_decisions, 'decision')} of {found.id} to {path}")


def _export_table(
    batch: str | None, chosen_format: str | None, output: str | None, cfg: Config, as_json: bool
) -> None:
    from satisfice.experiments.live_table import HEADING, live_table
    from satisfice.ledger.decision_logs.writing import WRITERS
    from satisfice.ledger.live import LIVE, live_history
    from satisfice.ledger.store import Store
    from satisfice.render.formats import count

    with Store(cfg.db_path) as store:
        if (found := live_history(store, batch or LIVE)) is None:
            raise InputError("--table is for live decisions: `satisfice export live --table`.")
        made = live_table(store, found)
    path = Path(output) if output else Path(cfg.exports_dir, LIVE)
    if path.is_dir() or not path.suffix:
        path /= f"{LIVE}.{chosen_format or 'csv'}"
    spec = path if path.suffix.lower() in (".yaml", ".yml") else path.with_suffix(".yaml")
    path = path.with_suffix(f".{chosen_format or 'csv'}") if path == spec else path
    kind = _format(chosen_format, str(path))
    if spec.exists() and not spec.read_bytes().startswith(HEADING.encode()):
        raise InputError(
            f"{spec} is a file of your own, and is left as it is. Choose another --output."
        )
    write_whole(path, lambda file: WRITERS[kind]([made.rows], file))
    text = made.domain_file(path.name).encode("utf-8", "backslashreplace")
    write_whole(spec, lambda file: file.write(text))
    if as_json:
        sizes = {"n_cases": made.n_cases, "n_answered": made.n_answered}
        show_json(
            {"batch_id": found.id, "format": kind, "path": str(path), "domain": str(spec), **sizes}
        )
    else:
        show(
            f"Wrote {count(made.n_cases, 'case')}, {count(made.n_answered)} with an answer, to "
            f"{path}. To plan from them, run:\n\n  satisfice plan --domain {shlex.quote(str(spec))}"
        )


def _format(chosen: str | None, output: str | None) -> str:
    """`import` goes by the suffix, so a file is not given one that would mislead it."""
    if chosen is not None and (chosen := chosen.lower()) not in _FORMATS:
        raise InputError(not_one_of("--format", chosen, _FORMATS))
    if output is None:
        return chosen or "csv"
    suffix = Path(output).suffix.lower()
    kind = chosen or _READ_AS.get(suffix, "csv")
    if _READ_AS.get(suffix, kind) != kind or suffix in (".xlsx", ".xls", ".db", ".gz", ".zip"):
        raise InputError(f"{output}: this would hold {kind}. End its name in .{kind}.")
    return kind
