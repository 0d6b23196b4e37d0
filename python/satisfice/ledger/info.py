"""What an evidence batch records about itself, so that it can be scored without its domain."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.sequential import Sequential

EVIDENCE = "evidence"
"""The `job` of experiments and imported logs."""

_ONLY_IF_SET = (
    "volume", "prevalence", "randomized", "doubtful_sources", "audit_doubt", "models",
    "constraints",
)  # fmt: skip


def arm_name(strategy: str, model: str) -> str:
    """What a strategy is called among several models."""
    return f"{strategy}@{model}" if model else strategy


@dataclass(frozen=True, slots=True)
class EvidenceInfo:
    """What an experiment's batch saves about itself, so that scoring needs no code or data."""

    domain: str
    strategies: list[str]
    """In the order of the ledger's arms."""
    tariff: CostModel
    """The cost model. These fields' names are stored keys."""
    provider: str
    """A provider's name, a custom adapter's, or `log` for an import."""
    split: str = ""
    model: str = ""
    trials: int = 1
    seed: int = 42
    bootstrap_samples: int = 2000
    reference: str | None = None
    """The configured reference strategy, if any."""
    description: dict[str, Any] = field(default_factory=dict)
    """The domain's `describe()`."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The full effective configuration."""
    config_hash: str = ""
    data_hash: str = ""
    generator_version: str = ""
    """Empty unless the cases are synthetic."""
    prompt_version: str = ""
    pricing_version: str = ""
    caveats: list[str] = field(default_factory=list)
    """Those known when the batch began, such as a fit's warnings."""
    recipe: dict[str, Any] = field(default_factory=dict)
    """What a resume needs to set the run up again."""
    flowcharts: list[dict[str, Any]] = field(default_factory=list)
    """For each strategy that is a plan: its name, a note, and the boxes of its flowchart."""
    origin: str = ""
    """In an imported export, the provider that made the decisions."""
    volume: float | None = None
    """Cases a year."""
    prevalence: dict[str, float] = field(default_factory=dict)
    """The real shares of labels that were oversampled."""
    randomized: bool = False
    """Whether each case was given one strategy at random."""
    doubtful_sources: dict[str, str] = field(default_factory=dict)
    """Sources whose empty cells may not mean what they were taken to, and the sign of it."""
    audit_doubt: str = ""
    """How the audited cases differ from the others, if they do."""
    models: dict[str, str] = field(default_factory=dict)
    """The model of each arm whose model is not `model`."""
    constraints: dict[str, dict[str, float]] = field(default_factory=dict)
    """The limits that a winner must keep within, by kind and name."""
    sequential: Sequential | None = None
    """Set where the cases were shuffled, so that the run could stop once it was settled."""

    def model_of(self, arm: str) -> str:
        return self.models.get(arm, self.model)

    def to_dict(self) -> dict[str, Any]:
        saved = asdict(replace(self, tariff=CostModel(())))
        saved["tariff"] = self.tariff.to_dict(short=True)
        if not self.sequential:
            del saved["sequential"]
        return {key: value for key, value in saved.items() if value or key not in _ONLY_IF_SET}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> EvidenceInfo:
        parts: dict[str, Any] = {"tariff": CostModel.from_dict(saved["tariff"])}
        if saved.get("sequential"):
            parts["sequential"] = Sequential(**saved["sequential"])
        return cls(**{**saved, **parts})
