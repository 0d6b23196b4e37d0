"""The summary files that each batch exports."""

from __future__ import annotations

import csv
import json
from pathlib import Path
from typing import Any

from satisfice.inputs.formulas import guard
from satisfice.report.report import Report


def summary(report: Report) -> dict[str, Any]:
    """The report's dict, with its provenance at the top level too."""
    known = report.provenance
    decision_maker = known["provider"] + (f" ({known['model']})" if known["model"] else "")
    return {**report.to_dict(), **known, "decision_maker": decision_maker}


def write_summary(report: Report, folder: Path | str) -> dict[str, Any]:
    """Writes `metrics.csv` and `summary.json`, and gives the latter's content."""
    folder, content = Path(folder), summary(report)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "summary.json").write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    path = folder / "metrics.csv"
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        rows = [report.metrics[0].keys(), *(row.values() for row in report.metrics)]
        csv.writer(file).writerows(
            [guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )
    return content
