"""The past cases to learn from, and the terms on which checks are to be had."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from satisfice.domains.cases.datasets import CaseSet
from satisfice.domains.domain import Domain, defines
from satisfice.planner import rule_table as rulebook
from satisfice.planner.cautions import cautions
from satisfice.planner.examples import Examples, read_examples
from satisfice.planner.policy import ROUNDING
from satisfice.planner.rule_table import Rows, Rulebook
from satisfice.domains.settings import Rules
from satisfice.ledger.cost_model import Tariff
from satisfice.scoring import terms as scoring
from satisfice.stats._learning import Terms


@dataclass(frozen=True, slots=True)
class Problem:
    """The past cases, and the terms on which checks are to be had."""

    domain: Domain
    tariff: Tariff
    examples: Examples
    seed: int
    switched_off: frozenset[str]
    max_fetches: int
    spend_cap: float
    own_labels: bool
    rulebook: Rulebook | None
    """Where plans are to serve a decision-maker that follows the domain's rule."""
    warnings: list[str]
    scoring: scoring.Terms
    """How replays are scored."""

    @property
    def terms(self) -> Terms:
        tariff, bits = self.tariff, self.examples.schema.bits
        groups = [
            (sum(bit for s, bit in bits.items() if tariff.group_of.get(s) == group), fee)
            for group, fee in tariff.fees.items()
        ]
        allowed = sum(bit for source, bit in bits.items() if source not in self.switched_off)
        prices = [tariff.prices[source] for source in bits]
        most = min(self.max_fetches, len(bits))
        return Terms(prices, groups, allowed, most, self.spend_cap * ROUNDING)

    @property
    def scored_rows(self) -> Rows:
        """The examples that a plan can be replayed on."""
        return self.rulebook.rows if self.rulebook else np.arange(len(self.examples))


def pose(rules: Rules, dev: CaseSet, *, own_labels: bool) -> Problem:
    domain, tariff, seed, off = rules.domain, rules.tariff, rules.cfg.seed, rules.switched_off
    cases, survey = dev.as_sequence(), dev.survey
    examples = read_examples(rules, cases, survey.times)
    warnings, book = cautions(domain, examples, len(cases)), None
    if not own_labels and defines(domain, "assess"):
        if examples.has_holes:
            warnings.append(
                "With checks that were not run or answers never found out, plans are not fitted to "
                "the domain's rule, and may stop before a decision-maker that follows it is sure."
            )
        elif len(domain.sources) <= rulebook.MAX_SOURCES:
            book = rulebook.assess_all(domain, tariff, cases, examples, off)
        else:
            warnings.append(
                f"With over {rulebook.MAX_SOURCES} sources, plans are not fitted to the domain's "
                "rule, and may stop before a decision-maker that follows it is sure."
            )
    limits = rules.max_fetches, rules.spend_cap
    terms = scoring.Terms(
        tariff, None, seed, rules.cfg.bootstrap_samples, None, rules.cfg.volume,
        doubtful_sources=survey.doubtful_sources, audit_doubt=survey.audit_doubt,
    )  # fmt: skip
    return Problem(domain, tariff, examples, seed, off, *limits, own_labels, book, warnings, terms)
