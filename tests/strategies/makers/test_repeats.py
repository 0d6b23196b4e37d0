"""Deciding alike cases once changes nothing that is stored."""

import numpy as np
import pytest
from satisfice import Experiment, get_domain
from satisfice.ledger.block import columns_of
from satisfice.strategies.makers.repeats import Repeats
from satisfice.strategies.session import Session

CASES = 450


def stored(domain, **options):
    """Each case's records and traces, and each decision's kind."""
    cases = get_domain(domain).generate(seed=7, n=CASES)["dev"]
    runs = Experiment(domain, cases=cases, **options).run().runs
    block = runs.store.read(runs.batch)
    order = np.argsort(block.cases.position[block.case], kind="stable")
    columns = columns_of(block.kinds).values()
    kinds = [repr([column[kind] for column in columns]) for kind in block.kind[order]]
    return kinds, list(runs.store.traces(runs.batch, range(CASES)))


@pytest.fixture
def sessions(monkeypatch):
    made, start = [], Session.__init__
    monkeypatch.setattr(Session, "__init__", lambda *given: made.append(1) or start(*given))
    return made


@pytest.mark.parametrize(
    ("domain", "options"),
    [
        ("returns", {}),
        ("returns", {"strategies": "selective,initial_only", "trials": 2, "concurrency": 3}),
        ("chargebacks", {}),
        ("access_requests", {}),
    ],
)
def test_every_run_and_trace_is_as_if_each_case_were_decided(
    domain, options, sessions, monkeypatch
):
    recalled = stored(domain, **options)
    assert len(sessions) < len(recalled[0]) / 3
    monkeypatch.setattr(Repeats, "recall", lambda *_: None)
    assert recalled == stored(domain, **options)


def test_a_users_strategy_meets_every_case(sessions):
    def mine(session):
        return session.classify()

    assert len(stored("returns", strategies=[mine])[0]) == len(sessions) == CASES


def test_a_users_rule_meets_every_case(sessions):
    class Mine(type(get_domain("returns"))):
        name = "mine"

    Experiment(Mine(), cases=list(Mine().generate()["dev"]), strategies="fetch_all").run()
    assert len(sessions) == 120
