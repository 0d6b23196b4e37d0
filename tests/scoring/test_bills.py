"""Keeping model costs apart from the kinds of decision changes no figure."""

import numpy as np
import pytest
from batches import EVERYTHING, decision, failure, save
from satisfice import evaluate
from satisfice.ledger.outcome import OPEN, Charge
from satisfice.scoring import bills

CASES = 600
DRAWS = np.random.default_rng(0).random((8, CASES))


def arm(number, path, trials=1, skips=lambda case: False, odd=None):
    def decide(case):
        if skips(case):
            return None
        if odd and case % 37 == 0:
            return odd(case)
        choice = "approve" if DRAWS[number, case] < 0.02 else "reject"
        costs = DRAWS[number + 2, case] + np.arange(1 + case % trials)
        bill = (Charge("openai", "m", 100 + case, 0, 0, 5, None, None),)
        return [decision(choice, path, model_cost=float(cost), bill=bill) for cost in costs]

    return decide


def unbilled(case):
    return failure(model_cost=DRAWS[5, case], model_open=3.0)


def undecided(case):
    return decision("", "order", status=OPEN, model_cost=DRAWS[5, case])


SITUATIONS = {
    "plain": {},
    "trials": {"trials": 3},
    "cases skipped": {"skips": lambda case: case % 50 == 7},
    "bills unknown": {"odd": unbilled},
    "choices unknown": {"odd": undecided},
    "stakes": {"facts": lambda case: {"stake": 1 + DRAWS[6, case]}},
    "weights": {"facts": lambda case: {"weight": 1.0 + case % 3}},
    "clusters": {"facts": lambda case: {"cluster": f"k{case // 4}"}},
    "answers unknown": {"facts": lambda case: {"answer": "" if case % 9 == 0 else "reject"}},
    "times": {"facts": lambda case: {"time": 1.7e9 + 86_400 * case, "scenario": f"s{case % 2}"}},
}


def leaves(found, path=""):
    if isinstance(found, dict | list):
        pairs = found.items() if isinstance(found, dict) else enumerate(found)
        return {k: v for key, part in pairs for k, v in leaves(part, f"{path}/{key}").items()}
    return {path: found}


def assert_the_same_either_way(monkeypatch, **options):
    whole = evaluate(**options)
    monkeypatch.setattr(bills, "FEWEST_CASES", 1)
    apart = evaluate(**options)
    assert whole._mistakes._scores.bills is None and apart._mistakes._scores.bills is not None
    ours, theirs = leaves(apart.to_dict()), leaves(whole.to_dict())
    assert ours.keys() == theirs.keys()
    for key, value in theirs.items():
        # Rounding may put rows in another order, and so give other draws.
        is_drawn = any(word in key for word in ("ci95", "interval", "win_shares"))
        if isinstance(value, float):
            assert ours[key] == pytest.approx(value, abs=0.08 if is_drawn else 1e-10), key
        elif not any(word in key for word in ("headline", "needed", "caveats")):
            assert ours[key] == value, key


@pytest.mark.parametrize("situation", SITUATIONS)
def test_every_figure_is_the_same(situation, monkeypatch):
    options = dict(SITUATIONS[situation])
    facts = options.pop("facts", None)
    strategies = {"fetch_all": arm(0, EVERYTHING), "frugal": arm(1, "order", **options)}
    save(CASES, strategies, facts, block_size=250, provider="mock")
    assert_the_same_either_way(monkeypatch)


def test_arms_that_were_given_their_own_cases(monkeypatch):
    first, second = (lambda case, side=side: case % 2 == side for side in (0, 1))
    strategies = {"fetch_all": arm(0, EVERYTHING, skips=first), "frugal": arm(1, "", skips=second)}
    save(CASES, strategies, block_size=250, randomized=True)
    assert evaluate().break_even == []  # Both make as many mistakes, so their lines never cross.
    assert_the_same_either_way(monkeypatch)


def test_the_interval_reads_each_cases_own_bill(monkeypatch):
    def paying(number):
        return lambda case: decision(model_cost=100 * DRAWS[number, case])

    save(CASES, {"fetch_all": paying(0), "other": paying(1)})
    monkeypatch.setattr(bills, "FEWEST_CASES", 1)
    low, high = evaluate().paired_comparisons[0]["ci95"]
    error = 100 * (DRAWS[1] - DRAWS[0]).std() / CASES**0.5
    assert high - low == pytest.approx(2 * 1.96 * error, rel=0.08)
