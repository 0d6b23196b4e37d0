"""The confidence sequence, against its formula and against looking after every case."""

import numpy as np
import pytest
from satisfice.stats._betting import steady_bound, upper_ends
from satisfice.stats._comparison import Differences, compare

BETS = 2 ** (-np.arange(32) / 2)
SHARES = 1 / (np.arange(32) + 3) ** 2 / (1 / (np.arange(32) + 3) ** 2).sum()


def capital(values, weights, mean, most):
    """After each unit, as docs/statistics.md gives it."""
    payoffs = weights * (mean - values) / (most - mean)
    return np.cumprod(1 + np.outer(payoffs, BETS), axis=0) @ SHARES


def judged(values, among=1, reach=20, **design):
    values = np.asarray(values, float)
    return compare(Differences(values, values, (-reach, reach), heaviest=1, **design), among, 100)


@pytest.mark.parametrize("seed", range(5))
def test_the_end_is_where_the_capital_reaches_forty_in_any_order(seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.exponential(size=300).round(seed), rng.random(300)
    clusters = rng.integers(90, size=300)
    (end,) = upper_ends(values, [0.95], 20, 9, clusters=clusters, weights=weights)
    sizes = np.bincount(clusters, weights)
    means = np.bincount(clusters, weights * values)[sizes > 0] / sizes[sizes > 0]
    assert capital(means, sizes[sizes > 0] / 9, end.value, 20)[-1] == pytest.approx(40)
    rows = rng.permutation(300)
    design = {"clusters": 100 - clusters[rows], "weights": weights[rows]}
    assert upper_ends(values[rows], [0.95], 20, 9, **design) == [end]


def test_merged_rows_count_as_often_as_they_occur():
    merged = judged([-1, 19], counts=np.array([990, 10], np.uint32))
    assert merged.safe_ci95 == judged([-1] * 990 + [19] * 10).safe_ci95
    assert merged.verdict == "better"


def test_looking_after_every_case_claims_few_false_savings():
    rng = np.random.default_rng(0)
    runs = (20.0 * (rng.random(1000) < 0.02) - 0.4 for _ in range(1000))
    assert 0 < np.mean([capital(run, 1, 0, 19.6).max() >= 40 for run in runs]) <= 0.025


@pytest.mark.parametrize("sign", [-1, 1])
def test_the_cases_needed_just_settle_it_and_more_arms_need_more(sign):
    needed = judged([sign * 0.2] * 10, among=3).cases_needed
    assert judged([sign * 0.2] * needed, among=3).verdict == ("better" if sign < 0 else "worse")
    assert judged([sign * 0.2] * (needed - 1), among=3).verdict == "unclear"
    assert judged([sign * 0.2] * 10).cases_needed < needed


def test_a_verdict_holds_with_open_cases_at_their_worst():
    least = np.full(1000, -1.0)
    most = np.where(np.arange(1000) < 60, 19.0, least)
    found = compare(Differences(least, most, (-20, 20), heaviest=1), 1, 100)
    assert found.safe_ci95 == (judged(least).safe_ci95[0], judged(most).safe_ci95[1])
    assert found.verdict == "unclear"


def test_nothing_at_stake_is_no_difference():
    assert judged([0, 0], reach=0).safe_ci95 == (0, 0)


def test_the_bound_stays_put_while_bills_grow_a_little():
    assert steady_bound(20, 20) == 20
    assert steady_bound(20, 20.001) == steady_bound(20, 20.9) == 21
    assert 300 <= steady_bound(20, 300) < 315 and 0.01 <= steady_bound(0, 0.01) < 0.0105
