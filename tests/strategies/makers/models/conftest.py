from pathlib import Path

import pytest
from stand_in import KEY, StandIn


@pytest.fixture
def server(monkeypatch):
    """A stand-in that takes OpenAI's place, with a key for it."""
    with StandIn() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield running


@pytest.fixture
def rates(empty_working_folder):
    """Prices model `m`. A call of 1,000 tokens in and 100 out costs 0.002."""
    given = "input_per_mtok: 1, cached_input_per_mtok: 0.1, cache_write_per_mtok: 1.25"
    lines = [f"  {name}: {{{given}, output_per_mtok: 10}}\n" for name in ("m", "decisions:m")]
    path = Path("config/pricing.yaml")
    path.parent.mkdir()
    path.write_text("".join(["models:\n", *lines]))
    return path
