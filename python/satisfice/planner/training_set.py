"""The past cases to learn from, and the terms on which checks are to be had."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from satisfice.domains.cases.datasets import CaseSet
from satisfice.domains.domain import Domain, defines
from satisfice.domains.settings import RunSettings
from satisfice.ledger.constraints import listed
from satisfice.ledger.cost_model import CostModel
from satisfice.planner import rule_table as rule_table
from satisfice.planner.cautions import cautions
from satisfice.planner.examples import Examples, read_examples
from satisfice.planner.policy import ROUNDING
from satisfice.planner.rule_table import Rows, RuleTable
from satisfice.scoring import terms as scoring
from satisfice.stats._learning import PlanTerms

Kind = Literal["any", "tree"]


@dataclass(frozen=True, slots=True)
class TrainingSet:
    """The past cases, and the terms on which checks are to be had."""

    domain: Domain
    cost_model: CostModel
    examples: Examples
    seed: int
    switched_off: frozenset[str]
    max_fetches: int
    spend_cap: float
    own_labels: bool
    rule_table: RuleTable | None
    """Where plans are to serve a decision-maker that follows the domain's rule."""
    warnings: list[str]
    scoring: scoring.Terms
    """How replays are scored."""
    kind: Kind = "any"
    """A `tree` asks only about columns and names each label, whatever the provider."""

    @property
    def terms(self) -> PlanTerms:
        cost_model, bits = self.cost_model, self.examples.schema.bits
        groups = self.examples.schema.groups(cost_model)
        allowed = sum(bit for source, bit in bits.items() if source not in self.switched_off)
        prices = [cost_model.prices[source] for source in bits]
        most = min(self.max_fetches, len(bits))
        return PlanTerms(prices, groups, allowed, most, self.spend_cap * ROUNDING)

    @property
    def scored_rows(self) -> Rows:
        """The examples that a plan can be replayed on."""
        return self.rule_table.rows if self.rule_table else np.arange(len(self.examples))


def training_set(settings: RunSettings, dev: CaseSet, *, own_labels: bool) -> TrainingSet:
    domain, cost_model, seed, off = (
        settings.domain,
        settings.cost_model,
        settings.cfg.seed,
        settings.switched_off,
    )
    cases, survey = dev.as_sequence(), dev.survey
    examples = read_examples(settings, cases, survey.times)
    warnings, book = cautions(domain, examples, len(cases)), None
    if not own_labels and defines(domain, "assess"):
        if examples.has_holes:
            warnings.append(
                "With checks that were not run or answers never found out, plans are not fitted to "
                "the domain's rule, and may stop before a decision-maker that follows it is sure."
            )
        elif len(domain.sources) <= rule_table.MAX_SOURCES:
            book = rule_table.assess_all(domain, cost_model, cases, examples, off)
        else:
            warnings.append(
                f"With over {rule_table.MAX_SOURCES} sources, plans are not fitted to the domain's "
                "rule, and may stop before a decision-maker that follows it is sure."
            )
    limits = settings.max_fetches, settings.spend_cap
    terms = scoring.Terms(
        cost_model, None, seed, settings.cfg.bootstrap_samples, None, settings.cfg.volume,
        doubtful_sources=survey.doubtful_sources, audit_doubt=survey.audit_doubt,
        constraints=listed(settings.cfg.constraints),
    )  # fmt: skip
    return TrainingSet(
        domain, cost_model, examples, seed, off, *limits, own_labels, book, warnings, terms
    )
