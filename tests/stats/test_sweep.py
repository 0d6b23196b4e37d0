import math

import numpy as np
import pytest
from satisfice.stats import penalty_sweep


def arms(rng, rows, count):
    """Dearer arms make fewer mistakes."""
    fixed = rng.random((rows, count)) * 0.1 + np.linspace(0, 1.5, count)
    return fixed, 10.0 * (rng.random((rows, count)) < np.geomspace(0.3, 0.03, count))


@pytest.mark.parametrize("seed", range(30))
def test_break_even_points_are_exactly_where_the_winner_changes(seed):
    rng = np.random.default_rng(seed)
    fixed, scaled = arms(rng, 50, rng.integers(1, 9))
    grid = np.geomspace(1e-3, 1e3, 400)
    result = penalty_sweep(fixed, scaled, grid, resamples=1)
    costs = fixed.mean(0) + grid[:, None] * scaled.mean(0)
    np.testing.assert_allclose(result.mean_costs, costs, rtol=1e-13)

    points = result.break_even
    winners = np.array([fixed.mean(0).argmin(), *(point.above for point in points)])
    passed = np.searchsorted([point.multiplier for point in points], grid)
    np.testing.assert_array_equal(winners[passed], costs.argmin(1))
    for point, below in zip(points, winners, strict=False):
        at = fixed.mean(0) + point.multiplier * scaled.mean(0)
        assert point.below == below
        assert at[point.below] == pytest.approx(at[point.above], rel=1e-12)


@pytest.mark.parametrize(
    ("fixed", "scaled", "expected"),
    [
        ([0, 1, 2], [2, 1, 0], [(1, 0, 2)]),
        ([1, 1], [2, 1], []),
        ([1, 2], [3, 3], []),
        ([1, 2], [0.1 + 0.2, 0.3], []),
        ([0.3, 0.1 + 0.2], [2, 1], []),
        ([0, 0, 300], [3, 3, 0], [(100, 0, 2)]),
    ],
)
def test_ties_and_rounding_make_no_break_even_point(fixed, scaled, expected):
    assert list(penalty_sweep([fixed], [scaled]).break_even) == expected


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("grid", [[1], [0.4, 2], [0, 0.25, 0.5, 1, 2, 4], np.linspace(0, 4, 25)])
@pytest.mark.parametrize("rows", [60, 1500])
def test_win_shares_agree_with_a_plain_numpy_bootstrap(rows, grid, clustered):
    rng = np.random.default_rng(rows)
    fixed, scaled = arms(rng, rows, 4)
    labels = rng.integers(25, size=rows) if clustered else np.arange(rows)
    units = np.unique(labels, return_inverse=True)[1]
    count = units.max() + 1
    weights = rng.multinomial(count, np.full(count, 1 / count), 3000)[:, units].astype(float)
    sums = weights @ fixed, weights @ scaled
    expected = [np.bincount((sums[0] + at * sums[1]).argmin(1), minlength=4) / 3000 for at in grid]
    result = penalty_sweep(fixed, scaled, grid, 8000, clusters=labels if clustered else None)
    np.testing.assert_allclose(result.win_shares, expected, atol=0.04)
    np.testing.assert_allclose(result.win_shares.sum(1), 1)


def test_an_arm_that_wins_only_when_its_one_mistake_is_missed_is_not_ruled_out():
    fixed, scaled = np.tile([0.0, 1e-3], (50_000, 1)), np.zeros((50_000, 2))
    scaled[0, 0] = 1e6
    shares = penalty_sweep(fixed, scaled, [1], 20_000).win_shares
    assert shares[0, 0] == pytest.approx(1 / math.e, abs=0.015)


@pytest.mark.parametrize("grid", [[1], [0.25, 0.5, 1, 2, 4]])
def test_ties_split_evenly(grid):
    rng = np.random.default_rng(0)
    base, mistakes = rng.random((200, 1)), rng.random((200, 1)) < 0.1
    fixed = np.hstack([base + 0.3, base + 1, base + 0.1 + 0.2, base + 0.3])
    shares = penalty_sweep(fixed, mistakes.repeat(4, 1), grid).win_shares
    np.testing.assert_allclose(shares, [[1 / 3, 0, 1 / 3, 1 / 3]] * len(grid))
    np.testing.assert_array_equal(penalty_sweep([[0, 0]], [[0, 0]], grid).win_shares, 0.5)


@pytest.mark.parametrize("clustered", [False, True])
def test_row_order_threads_and_cluster_names_change_no_bit(clustered):
    rng = np.random.default_rng(0)
    fixed, scaled = rng.random((2, 270_000, 3))
    labels, order = rng.integers(900, size=270_000), rng.permutation(270_000)
    first = penalty_sweep(
        fixed, scaled, resamples=50, clusters=labels if clustered else None, threads=1
    )
    second = penalty_sweep(
        fixed[order], scaled[order], resamples=50, clusters=-labels[order] if clustered else None
    )
    assert first.mean_costs.tobytes() == second.mean_costs.tobytes()
    assert first.win_shares.tobytes() == second.win_shares.tobytes()
    assert first.break_even == second.break_even


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scaled": [[1, math.nan]]}, r"scaled\[0, 1\] is NaN"),
        ({"scaled": [[1, 2, 3]]}, "shape"),
        ({"multipliers": []}, "multipliers"),
        ({"multipliers": [1, -1]}, r"multipliers\[1\]"),
        ({"resamples": 10**9}, "resamples"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        penalty_sweep(**{"fixed": [[1, 2]], "scaled": [[1, 2]], **change})
