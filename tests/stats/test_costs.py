import math

import numpy as np
import pytest
from satisfice import stats


@pytest.mark.parametrize("seed", range(20))
def test_costs_equal_a_plain_numpy_calculation(seed):
    rng = np.random.default_rng(seed)
    rows, sources, labels = rng.integers([0, 0, 1], [500, 80, 6])
    fetched = rng.random((rows, sources)) < rng.random()
    prices, fees, groups = rng.random(sources), rng.random(4), rng.integers(-1, 4, sources)
    chosen, truth = rng.integers(labels, size=(2, rows))
    loss, stake = 20 * rng.random((labels, labels)), rng.lognormal(size=rows)
    model = np.where(rng.random(rows) < 0.1, np.nan, rng.random(rows))

    touched = np.array([fetched[:, groups == group].any(1) for group in range(4)])
    checks = stats.check_costs(fetched, prices, groups, fees)
    penalties = stats.penalties(chosen, truth, loss, stake)
    np.testing.assert_allclose(checks, fetched @ prices + fees @ touched, rtol=1e-13)
    np.testing.assert_allclose(stats.check_costs(fetched, prices), fetched @ prices, rtol=1e-13)
    np.testing.assert_array_equal(
        stats.check_costs(np.asfortranarray(fetched), prices, groups, fees), checks
    )
    np.testing.assert_array_equal(penalties, loss[chosen, truth] * stake)
    np.testing.assert_array_equal(stats.penalties(chosen, truth, loss.T), loss[truth, chosen])
    total = stats.total_costs(checks, model, penalties)
    np.testing.assert_array_equal(total, checks + model + penalties)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (stats.check_costs, ([[1, 0]], [1, -2]), r"prices\[1\] is -2"),
        (stats.check_costs, ([[1, 0]], [math.nan, 2]), r"prices\[0\] is NaN"),
        (stats.check_costs, ([[1, 0]], [1]), "prices has length 1"),
        (stats.check_costs, ([[2, 0]], [1, 1]), "true or false"),
        (stats.check_costs, ([1, 0], [1, 1]), "dimension"),
        (stats.check_costs, ([[1, 0]], [1, 1], [0, 1], [5]), r"groups\[1\]"),
        (stats.check_costs, ([[1, 0]], [1, 1], [0], [5]), "groups has length 1"),
        (stats.check_costs, ([[1, 0]], [1, 1], None, [5]), "fees needs groups"),
        (stats.penalties, ([2], [0], np.ones((2, 2))), r"chosen\[0\]"),
        (stats.penalties, ([0], [-1], np.ones((2, 2))), r"truth\[0\]"),
        (stats.penalties, ([0.5], [0], np.ones((2, 2))), "whole number"),
        (stats.penalties, ([0], [0, 1], np.ones((2, 2))), "truth has length 2"),
        (stats.penalties, ([0], [0], np.ones((2, 3))), "loss has shape"),
        (stats.penalties, ([0], [0], [[0, -1], [1, 0]]), r"loss\[0, 1\]"),
        (stats.penalties, ([0], [0], [[0]], [math.nan]), r"stake\[0\]"),
        (stats.total_costs, ([1], [1, 2], [1]), "model_costs has length 2"),
        (stats.total_costs, ([1], [-1], [1]), r"model_costs\[0\]"),
    ],
)
def test_bad_input_is_refused_with_its_place(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
