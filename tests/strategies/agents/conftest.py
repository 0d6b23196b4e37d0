from pathlib import Path

import pytest
from satisfice import Experiment
from stand_in import AgentModel, StandIn

RATES = {"m": (1, 10), "big": (5, 40)}


class AgentServer(StandIn):
    def __init__(self):
        self.model = AgentModel()
        super().__init__(self.model)

    @property
    def bill(self):
        return pytest.approx(self.model.bill(RATES))

    def run(self, *strategies, **options):
        given = {"cases": 4, "model": "m", "base_url": self.url} | options
        return Experiment(strategies=strategies, **given).run()

    def one(self, strategy, **options):
        return self.run(strategy, cases=1, **options).runs[0]


@pytest.fixture
def server(empty_working_folder, monkeypatch):
    """A model for agents, with prices. No framework reports to anyone."""
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    lines = [
        f"  {m}: {{input_per_mtok: {a}, output_per_mtok: {b}}}\n" for m, (a, b) in RATES.items()
    ]
    Path("config").mkdir()
    Path("config/pricing.yaml").write_text("".join(["models:\n", *lines]))
    with AgentServer() as running:
        yield running
