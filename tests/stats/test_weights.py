import numpy as np
import pytest
from satisfice import InputError
from satisfice.stats import paired_bootstrap, penalty_sweep

RNG = np.random.default_rng(0)
VALUES, WEIGHTS, ZEROS = RNG.exponential(size=800), RNG.choice([0.5, 1, 6], 800), np.zeros(800)


@pytest.mark.parametrize("clusters", [None, np.arange(800) // 3])
def test_the_weighted_bootstrap_matches_one_done_by_hand(clusters):
    found = paired_bootstrap(VALUES, ZEROS, 4000, clusters=clusters, weights=WEIGHTS)
    units = np.arange(800) if clusters is None else clusters
    sums, sizes = np.bincount(units, VALUES * WEIGHTS), np.bincount(units, WEIGHTS)
    drawn = np.random.default_rng(1).integers(len(sums), size=(4000, len(sums)))
    by_hand = sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1)
    assert found.mean_diff == pytest.approx(np.average(VALUES, weights=WEIGHTS))
    assert found.ci == pytest.approx(np.quantile(by_hand, [0.025, 0.975]), abs=0.012)


def test_only_the_ratios_of_weights_count_and_not_the_order_of_rows():
    def ends(order=slice(None), weights=None):
        given = None if weights is None else weights[order]
        return paired_bootstrap(VALUES[order], ZEROS, bounds=(0, 20), weights=given).safe_ci

    assert ends(weights=WEIGHTS) == ends(RNG.permutation(800), 1024 * WEIGHTS)
    assert ends(weights=np.full(800, 7)) == ends()


def test_the_case_not_yet_seen_is_as_heavy_as_the_heaviest():
    weights = np.r_[50, np.ones(999)]
    found = paired_bootstrap(np.full(1000, -0.5), np.zeros(1000), bounds=(-20, 20), weights=weights)
    assert (
        found.safe_ci[1]
        > 0
        > paired_bootstrap([-0.5] * 1000, [0] * 1000, bounds=(-20, 20)).safe_ci[1]
    )


@pytest.mark.parametrize("weights", [[1, -1], [0, 0], [1], [1, float("nan")]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="weights"):
        paired_bootstrap([1, 2], [0, 0], weights=weights)


def test_a_weighted_sweep_is_that_of_the_rows_repeated():
    fixed, scaled, times = RNG.random((300, 3)), RNG.random((300, 3)), RNG.integers(4, size=300)
    found = penalty_sweep(fixed, scaled, weights=times)
    repeated = penalty_sweep(fixed.repeat(times, axis=0), scaled.repeat(times, axis=0))
    assert found.mean_costs == pytest.approx(repeated.mean_costs)
    assert np.array(found.break_even) == pytest.approx(np.array(repeated.break_even))
    assert found.win_shares.sum(axis=1) == pytest.approx(1)
