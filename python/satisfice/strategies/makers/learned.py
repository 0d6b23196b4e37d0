"""The `learned` decision-maker."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from operator import mul

from satisfice.domains.observation import STOP, UNQUERIED, Decision, Observation, Selection
from satisfice.ledger.cost_model import CostModel
from satisfice.stats._learning import Model
from satisfice.strategies.makers.features import Schema

_ROUNDING = 1e-9


@dataclass(frozen=True, slots=True)
class Learned:
    schema: Schema
    classes: tuple[str, ...]
    model: Model
    cost_model: CostModel
    switched_off: frozenset[str] = frozenset()
    charges: tuple[tuple[float, ...], ...] | None = None
    """By label and class, what constraints add to a penalty. Stakes do not multiply it."""
    _rows: list[list[float]] = field(init=False, repr=False)
    flat_loss: list[float] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        rows = self.cost_model.loss_matrix(self.classes)
        object.__setattr__(self, "_rows", rows)
        object.__setattr__(self, "flat_loss", [penalty for row in rows for penalty in row])

    def classify(self, obs: Observation) -> Decision:
        """The label of least expected loss."""
        return self.weigh(obs)[0]

    def weigh(self, obs: Observation) -> tuple[Decision, float]:
        """The decision, and its expected penalty at the case's stake."""
        chances = self.model.chances(*self.schema.read(obs))
        risks = [sum(map(mul, row, chances)) for row in self._rows]
        stake = obs.stake
        if self.charges:
            pairs = zip(risks, self.charges, strict=True)
            risks, stake = [own * stake + sum(map(mul, row, chances)) for own, row in pairs], 1.0
        risk = min(risks)
        label = self.cost_model.labels[risks.index(risk)]
        odds = dict.fromkeys(self.cost_model.labels, 0.0)
        odds.update(zip(self.classes, chances, strict=True))
        cited = [record.evidence_id for record in obs.evidence]
        summary = f"Expected penalty {risk * stake:.4g}."
        return Decision(label, "least_expected_loss", summary, cited, odds), risk * stake

    def select(self, obs: Observation) -> Selection:
        """The source whose expected drop in loss most exceeds its price, or `stop`."""
        bits, cost_model = self.schema.bits, self.cost_model
        fetched = [source for source, status in obs.source_status.items() if status != UNQUERIED]
        prices = {
            source: price
            for source in obs.legal_actions
            if source in bits
            and source not in self.switched_off
            and (price := cost_model.next_price(source, fetched)) <= obs.remaining.spend_usd
        }
        stake = obs.stake or math.nan
        per_stake = [prices.get(source, math.inf) / stake for source in self.schema.sources]
        savings = self.model.savings(*self.schema.read(obs), per_stake, self.flat_loss)
        best, surplus, summary = STOP, 0.0, "No check is expected to save more than its price."
        for source, saving in zip(self.schema.sources, savings, strict=True):
            if source in prices and (saved := saving * obs.stake) - prices[source] > surplus:
                best, surplus = source, saved - prices[source] + _ROUNDING * saved
                summary = f"Expected to save {saved:.4g}, for {prices[source]:.4g}."
        return Selection(best, "not_worth_it" if best == STOP else "worth_its_price", summary)
