"""The result of scoring a batch."""

from __future__ import annotations

from satisfice.scoring.report_data import ReportData


class Report(ReportData):
    """What `evaluate` found: each strategy's total cost, and which differences are settled.

    Every row is a plain dict, and what is unknown is None. In a notebook it shows itself.

    Attributes:
        batch_id: The batch that was scored.
        domain: Its domain's name.
        reference: The strategy that the others are compared with.
        strategies: Those that were scored.
        n_cases: How many cases they all share.
        headline: The conclusion, in words.
        measured: False where over half of the runs failed, or too few cases are shared.
        metrics: A row for each strategy, with its accuracy and costs, such as `mean_total_cost`.
        paired_comparisons: A row for each strategy and metric, less the reference: `mean_diff`,
            `ci95`, `safe_ci95` and the `verdict`. A saving is negative.
        penalty_sensitivity: Each strategy's mean total cost at each multiplier of the penalties.
        break_even: The multipliers at which the cheapest strategy changes.
        win_shares: At each multiplier, the share of resamples in which a strategy is the cheapest.
        accuracy_by_scenario: Each strategy's accuracy in each scenario.
        failures: Each strategy's failed decisions, counted by reason.
        caveats: What to know before acting on it.
        audits_needed: For each strategy whose verdict open cases block, the audit to settle it.
        saving_by_period: Where cases have a time, each strategy's saving in each period.
        tools: Where there is an agent, each strategy's use of each tool: `calls`, `repeats`, the
            `share` of cases, `cost`, `mean_cost`, and a cheaper strategy it is `not_needed_by`.
        constraints: For each strategy and constraint, its `share` or `share_range`, and whether it
            is `broken`.
        provenance: Where the batch came from, and the prices and penalties it was scored under.
        cases_saved: In a run that went on until it was settled, the cases that it did not need.
        cash_saved: About what the decisions that such a run left out would have cost.

    Example:
        >>> report = evaluate(Experiment(strategies=["selective", "fetch_all"], cases=10).run())
        >>> row = report.paired_comparisons[0]
        >>> row["strategy"], row["metric"], row["mean_diff"] < 0, row["verdict"]
        ('selective', 'total_cost', True, 'unclear')
    """

    def to_text(self) -> str:
        """The report as plain text, for a terminal."""
        from satisfice.render.terminal import to_text
        from satisfice.scoring.wording.layout import lay_out

        return to_text(lay_out(self))

    def to_html(self) -> str:
        """The report as one self-contained page."""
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
