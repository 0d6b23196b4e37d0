"""The summary files that each batch exports."""

from __future__ import annotations

import csv
import json
from pathlib import Path

from satisfice.inputs.formulas import guard
from satisfice.scoring.report import Report


def write_summary(report: Report, folder: Path | str) -> None:
    """Writes `metrics.csv`, and `summary.json` with the provenance at its top level too."""
    folder, content = Path(folder), report.to_dict() | report.provenance
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "summary.json").write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    path = folder / "metrics.csv"
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        rows = [list(report.metrics[0]), *(list(row.values()) for row in report.metrics)]
        csv.writer(file).writerows(
            [guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )
