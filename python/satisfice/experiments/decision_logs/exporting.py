"""`export_log`: a batch as a log of decisions, or live decisions as a table to plan from."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

from satisfice.experiments.batches import open_batch
from satisfice.inputs.config import Config, ConfigLike, load_config
from satisfice.inputs.errors import InputError, not_one_of
from satisfice.inputs.folders import save_text, write_whole
from satisfice.ledger.decision_logs.writing import WRITERS
from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.live import LIVE, live_batch, live_history, read_answered
from satisfice.ledger.sequential import SETTLED
from satisfice.ledger.store import Store
from satisfice.render.formats import count
from satisfice.scoring.log_rows import log_rows

_READ_AS = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}


@dataclass(frozen=True, slots=True)
class ExportResult:
    """What `export_log` wrote. It can stand for the file's path."""

    batch_id: str
    format: str
    path: Path | None
    """None where the rows went to an open file."""
    n_cases: int
    n_decisions: int | None = None
    domain: Path | None = None
    """The domain file beside a table."""
    n_answered: int | None = None
    notes: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """What `satisfice export --json` prints."""
        found = {name: getattr(self, name) for name in self.__slots__ if name != "notes"}
        return {k: str(v) if isinstance(v, Path) else v for k, v in found.items() if v is not None}

    def __fspath__(self) -> str:
        return str(self.path)


def export_log(
    batch: Any = None,
    output: str | os.PathLike[str] | BinaryIO | None = None,
    *,
    format: str | None = None,
    table: bool = False,
    config: ConfigLike = None,
) -> ExportResult:
    """Writes a batch with one row a decision, which `import_log` reads back to the same report.

    Args:
        batch: A batch's id, `live`, or the result of an experiment or an import. By default, the
            latest batch.
        output: The file to write, or one that is open for bytes. By default, `decisions.FORMAT`
            in the batch's folder under `runs/exports`.
        format: `csv`, `jsonl` or `parquet`. By default, the file's suffix, or `csv`.
        table: For live decisions, write a table and a domain file to plan from.
        config: A settings file.

    Returns:
        What was written, with its `path`, `n_cases` and `notes`. It can stand for the path.

    Example:
        >>> import satisfice
        >>> result = satisfice.Experiment("returns", strategies=["fetch_all"], limit=5).run()
        >>> satisfice.export_log(result, "decisions.csv").n_decisions
        5
    """
    name = os.fspath(output) if isinstance(output, str | os.PathLike) else None
    cfg = load_config(config)
    if table:
        if output is not None and name is None:
            raise InputError("A table and its domain file need a path, not an open file.")
        return _export_table(batch, format, name, cfg)
    kind = _format(format, name)
    store = Store(cfg.db_path)
    live = live_batch(store, batch) if isinstance(batch, str) else None
    store, found = (store, live) if live else open_batch(batch, cfg)
    with store:
        block = read_answered(store, found)
    if not block.n_cases:
        raise InputError(f"{found.id} holds no decisions. Name another batch, or resume it.")
    info, notes = EvidenceInfo.from_dict(found.info), []
    if block.n_cases < found.planned_cases and found.stopped != SETTLED:
        notes.append(
            f"The exported batch was unfinished: it held {count(block.n_cases)} of "
            f"{count(found.planned_cases, 'case')}."
        )
        info = replace(info, caveats=[*info.caveats, *notes])

    def write(file: BinaryIO) -> None:
        WRITERS[kind](log_rows(block, info), file)

    path = None
    if output is None or isinstance(output, str | os.PathLike):
        path = Path(name) if name else Path(cfg.exports_dir, found.id, f"decisions.{kind}")
        write_whole(path, write)
    else:
        write(output)
        output.flush()
    return ExportResult(found.id, kind, path, block.n_cases, block.n_decisions, notes=notes)


def _export_table(batch: Any, chosen: str | None, output: str | None, cfg: Config) -> ExportResult:
    from satisfice.experiments.live_table import HEADING, live_table

    with Store(cfg.db_path) as store:
        if (found := live_history(store, str(batch or LIVE))) is None:
            raise InputError("--table is for live decisions: `satisfice export live --table`.")
        made = live_table(store, found)
    path = Path(output) if output else Path(cfg.exports_dir, LIVE)
    if path.is_dir() or not path.suffix:
        path /= f"{LIVE}.{chosen or 'csv'}"
    spec = path if path.suffix.lower() in (".yaml", ".yml") else path.with_suffix(".yaml")
    path = path.with_suffix(f".{chosen or 'csv'}") if path == spec else path
    kind = _format(chosen, str(path))
    if spec.exists() and not spec.read_bytes().startswith(HEADING.encode()):
        raise InputError(
            f"{spec} is a file of your own, and is left as it is. Choose another --output."
        )
    write_whole(path, lambda file: WRITERS[kind]([made.rows], file))
    save_text(spec, made.domain_file(path.name))
    return ExportResult(found.id, kind, path, made.n_cases, domain=spec, n_answered=made.n_answered)


def _format(chosen: str | None, output: str | None) -> str:
    """`import` goes by the suffix, so a file is not given one that would mislead it."""
    if chosen is not None and (chosen := chosen.lower()) not in WRITERS:
        raise InputError(not_one_of("--format", chosen, WRITERS))
    if output is None:
        return chosen or "csv"
    suffix = Path(output).suffix.lower()
    kind = chosen or _READ_AS.get(suffix, "csv")
    if _READ_AS.get(suffix, kind) != kind or suffix in (".xlsx", ".xls", ".db", ".gz", ".zip"):
        raise InputError(f"{output}: this would hold {kind}. End its name in .{kind}.")
    return kind
