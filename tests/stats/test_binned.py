"""Resampling by bins, against the exact bootstrap and against theory."""

import numpy as np
import pytest
from satisfice.stats._arrays import as_columns
from satisfice.stats._bootstrap import resample

ROWS = 140_000


def differences(shape):
    rng = np.random.default_rng(0)
    bills = rng.lognormal(-7, 1, ROWS) - rng.lognormal(-7, 1, ROWS)
    return {
        "bills alone": bills,
        "three dear mistakes": bills + 500 * (np.arange(ROWS) < 3),
        "common mistakes": bills + 20 * rng.choice([-1, 0, 1], ROWS, p=[0.01, 0.97, 0.02]),
        "heavy stakes": rng.pareto(1.2, ROWS),
        "far from zero": 1e6 + bills,
    }[shape]


def drawn(values, may_bin, resamples=3000, weights=None):
    columns = as_columns("values", values)
    return resample(columns, None, resamples, 0, (-1e3, 1e3), None, 1, weights, None, may_bin)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "shape",
    ["bills alone", "three dear mistakes", "common mistakes", "heavy stakes", "far from zero"],
)
def test_bins_give_the_exact_bootstraps_intervals(shape, weighted):
    values = differences(shape)
    weights = np.random.default_rng(1).uniform(0.5, 3, ROWS) if weighted else None
    exact, binned = (drawn(values, may_bin, weights=weights) for may_bin in (False, True))
    # There the weighted values all but follow from the weights, and only exact draws will do.
    stays_exact = weighted and shape == "far from zero"
    assert np.array_equal(exact.distribution, binned.distribution) == stays_exact
    spread = exact.distribution.std()
    assert binned.means == pytest.approx(exact.means, abs=1e-3 * spread)
    assert binned.bounds == exact.bounds
    assert binned.distribution.std() == pytest.approx(spread, rel=0.06)
    for interval in ("percentile", "safe"):
        ours, theirs = (getattr(found, interval)(0, 0.95) for found in (binned, exact))
        assert ours == pytest.approx(theirs, abs=0.1 * (theirs[1] - theirs[0]))


def test_the_spread_of_resamples_is_the_standard_error():
    values = differences("common mistakes")
    found = drawn(values, True, resamples=200_000).distribution
    assert found.std() == pytest.approx(values.std() / ROWS**0.5, rel=0.006)
    assert found.mean() == pytest.approx(values.mean(), abs=0.01 * found.std())


def test_the_order_of_rows_changes_no_bit():
    values = differences("common mistakes")
    assert np.array_equal(drawn(values, True).distribution, drawn(values[::-1], True).distribution)


@pytest.mark.parametrize("value", [0.0, -0.09])
def test_a_constant_has_no_spread(value):
    found = drawn(np.full(ROWS, value), True)
    assert found.percentile(0, 0.95) == pytest.approx((value, value), abs=1e-15)
