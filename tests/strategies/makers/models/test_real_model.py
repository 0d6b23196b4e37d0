"""Set TEST_MODEL_URL to a Chat Completions server, and TEST_MODEL to its model's name."""

import os

import pytest
from satisfice import Experiment


@pytest.mark.skipif("TEST_MODEL_URL" not in os.environ, reason="TEST_MODEL_URL names no server")
def test_a_real_model_decides_and_its_tokens_are_counted():
    result = Experiment(
        strategies=["selective", "fetch_all"],
        provider="openai-chat",
        base_url=os.environ["TEST_MODEL_URL"],
        model=os.environ.get("TEST_MODEL", "smol"),
        limit=1,
        overrides={"provider": {"openai_timeout_s": 300}},
    ).run()
    assert [run.status for run in result.runs] == ["completed"] * 2
    calls = [step.call for run in result.runs for step in run.steps if step.call]
    assert len(calls) >= 3
    assert all(call.input_tokens > 100 and call.output_tokens > 0 for call in calls)
