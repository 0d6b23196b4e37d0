"""The result of scoring a batch."""

from __future__ import annotations

from satisfice.scoring.report_data import ReportData


class Report(ReportData):
    """What `evaluate` found. Every row is a plain dict, and what is unknown is `None`."""

    def to_text(self) -> str:
        from satisfice.render.terminal import to_text
        from satisfice.scoring.wording.layout import lay_out

        return to_text(lay_out(self))

    def to_html(self) -> str:
        """One self-contained page."""
        from satisfice.render.page import to_html
        from satisfice.scoring.wording.layout import lay_out

        return to_html(lay_out(self, as_page=True))

    def _repr_html_(self) -> str:
        from satisfice.render.page import to_fragment
        from satisfice.scoring.wording.layout import lay_out

        return to_fragment(lay_out(self, as_page=True))

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"Report(batch_id={self.batch_id!r}, headline={self.headline!r})"
