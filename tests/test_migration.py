"""The values that the migration page promises to a Yantraa program are those that it gets."""

import pytest
from satisfice import Experiment
from stand_in import StandIn, answer


@pytest.fixture
def maps(repo):
    lines = (repo / "docs/migration.md").read_text("utf-8").splitlines()
    rows = [line.split("|")[1:-1] for line in lines if line.startswith("| ")]
    return lambda theirs, ours: any(
        f"`{theirs}`" in what + there and f"`{ours}`" in here for what, there, here in rows
    )


def refuse(request):
    said = {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}
    return answer(request) | {"output": [said]}


@pytest.mark.parametrize(
    ("theirs", "respond"), [("probabilities_unavailable", answer), ("refusal", refuse)]
)
def test_stop_reasons(maps, monkeypatch, theirs, respond):
    with StandIn(respond) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "test")
        experiment = Experiment(provider="openai-responses", save=False)
        run = experiment.run_case(0, "confidence_threshold")
    assert maps(theirs, run.stop_reason)
    assert run.terminal.reason_code == run.stop_reason


def test_reason_codes_and_links(maps):
    runs = Experiment(strategies=["fetch_all", "initial_only"], save=False).run().runs
    open_runs = [run for run in runs if run.terminal.action == "escalate"]
    codes = {run.terminal.reason_code for run in open_runs}
    assert codes == {"settled", "unresolved"}
    assert all(maps(old, new) for old in ("conflicting_evidence", "unresolved") for new in codes)
    for name in ("run_id", "created_at"):
        assert maps(name, f"run.{name}")
        assert getattr(open_runs[0], name)
