import pytest
from stand_in import KEY, StandIn


@pytest.fixture
def server(monkeypatch):
    """A stand-in that takes OpenAI's place, with a key for it."""
    with StandIn() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield running
