"""Draws costs.svg again: python docs/images/costs.py"""

from pathlib import Path

from satisfice import Experiment
from satisfice.render.charts import to_svg
from satisfice.scoring.wording.figures import cost_figure_of

HERE = Path(__file__).resolve().parent
INVOICES = HERE.parent.parent / "examples/table/invoices.yaml"

report = Experiment(INVOICES, save=False).run().report()
(HERE / "costs.svg").write_text(to_svg(cost_figure_of(report.metrics).svg), encoding="utf-8")
