import math

import numpy as np
import pytest
from satisfice.stats import _planning, paired_bootstrap

RUNS = 1200
# 2.5%, and three standard errors of the simulation.
MOST_FALSE_CLAIMS = 0.025 + 3 * math.sqrt(0.025 * 0.975 / RUNS)


def cases_needed(result, *level):
    return _planning.cases_needed(result._resamples, *level)


def compare(differences, bounds=(-20, 20), **options):
    return paired_bootstrap(differences, np.zeros(len(differences)), bounds=bounds, **options)


def claims(draw, bounds):
    """How often the percentile interval, and the safe one, claim a saving."""
    rng = np.random.default_rng(0)
    found = []
    for seed in range(RUNS):
        differences, clusters = draw(rng)
        result = compare(differences, bounds, clusters=clusters, seed=seed, resamples=600)
        found.append((result.ci[1] < 0, result.safe_ci[1] < 0))
    return np.mean(found, axis=0)


@pytest.mark.parametrize(
    ("cases", "mistakes"),
    [(1, 0.9), (3, 1.7), (6, 2.5), (10, 3), (40, 0.4), (40, 3.6), (120, 1), (500, 5), (3000, 30)],
)
def test_a_saving_that_is_not_there_is_rarely_claimed(cases, mistakes):
    rate = mistakes / cases

    def draw(rng):
        return 20 * ((rng.random(cases) < rate) - rate), None

    plain, safe = claims(draw, (-20, 20 * (1 - rate)))
    assert safe <= MOST_FALSE_CLAIMS
    assert mistakes > 1 or plain > 0.3 or cases == 1


@pytest.mark.parametrize("mistakes", [1, 4, 20])
def test_nor_is_it_claimed_when_stakes_make_every_row_distinct(mistakes):
    rate = mistakes / 300

    def draw(rng):
        penalty = 20 * rng.uniform(0, 2, 300) * (rng.random(300) < rate)
        return penalty - 20 * rate * rng.uniform(0.5, 1.5, 300), None

    assert claims(draw, (-40, 40))[1] <= MOST_FALSE_CLAIMS


@pytest.mark.parametrize("uneven", [False, True])
@pytest.mark.parametrize(("customers", "mistakes"), [(8, 2.5), (40, 0.4), (40, 3.6), (150, 15)])
def test_nor_when_a_mistake_hits_a_whole_cluster(customers, mistakes, uneven):
    rate = mistakes / customers

    def draw(rng):
        sizes = rng.geometric(1 / 12, customers) if uneven else 12
        clusters = np.arange(customers).repeat(sizes)
        return 20 * ((rng.random(customers) < rate) - rate)[clusters], clusters

    plain, safe = claims(draw, (-20, 20 * (1 - rate)))
    assert safe <= MOST_FALSE_CLAIMS
    assert mistakes > 1 or plain > 0.5


def test_a_real_saving_is_found():
    def draw(rng):
        return 20 * (rng.random(2000) < 0.002) - 0.2, None

    assert claims(draw, (-20, 20))[1] > 0.9


@pytest.mark.parametrize("clustered", [False, True])
def test_it_agrees_with_the_formula_written_in_numpy(clustered):
    rng = np.random.default_rng(0)
    clusters = np.arange(60).repeat(rng.integers(1, 9, 60) if clustered else 1)
    differences = rng.normal(size=len(clusters)) + 15 * (clusters == 0)
    sums, sizes = np.bincount(clusters, differences), np.bincount(clusters)
    drawn = rng.integers(60, size=(100_000, 60))
    unseen = rng.exponential(size=100_000) * sizes.max()
    expected = [
        np.quantile((sums[drawn].sum(1) + unseen * bound) / (sizes[drawn].sum(1) + unseen), level)
        for bound, level in [(-30, 0.025), (20, 0.975)]
    ]
    result = compare(
        differences, (-30, 20), clusters=clusters if clustered else None, resamples=100_000
    )
    assert result.safe_ci == pytest.approx(expected, rel=0.02)


def test_with_many_mistakes_it_is_barely_wider():
    result = compare(20.0 * (np.random.default_rng(0).random(20_000) < 0.1))
    assert 1 < np.ptp(result.safe_ci) / np.ptp(result.ci) < 1.08


@pytest.mark.parametrize("rows", [1, 2, 40, 100_003])
@pytest.mark.parametrize("value", [0.0, -0.09, 0.1])
def test_equal_differences_give_that_value_and_finite_intervals(rows, value):
    for clusters in (None, np.zeros(rows, int), np.arange(rows) % 7):
        result = compare(np.full(rows, value), clusters=clusters)
        assert (result.mean_diff, *result.ci) == (value, value, value)
        assert -20 <= result.safe_ci[0] < value < result.safe_ci[1] <= 20


@pytest.mark.parametrize("units", range(1, 6))
def test_a_handful_of_cases_or_clusters_settles_nothing(units):
    by_case = compare([-100.0] * units, (-100, 0.01))
    by_cluster = compare([-100.0] * 500, (-100, 0.01), clusters=np.arange(500) % units)
    for result, cases in [(by_case, units), (by_cluster, 500)]:
        assert result.safe_ci == (-100, 0.01)
        assert cases_needed(result) > cases


def test_forty_customers_with_no_mistake_yet_settle_nothing():
    savings = np.full(2000, -0.09)
    assert compare(savings).safe_ci[1] < 0
    assert compare(savings, clusters=np.arange(2000) % 40).safe_ci[1] > 0


def test_bounds_are_never_narrower_than_what_was_seen():
    differences = [-3.0, 9.0] + [0.0] * 40
    assert compare(differences, (0, 0)).safe_ci == compare(differences, (-3, 9)).safe_ci


def test_few_resamples_do_not_cut_the_tail_short():
    assert compare([-0.09] * 700, resamples=3).safe_ci[1] > 0


def test_another_level_is_read_from_the_same_resamples():
    differences = np.random.default_rng(0).normal(size=200)
    result, strict = compare(differences), compare(differences, confidence=1 - 0.05 / 6)
    assert result._resamples.safe(0, 0.95) == result.safe_ci
    assert result._resamples.safe(0, 1 - 0.05 / 6) == strict.safe_ci
    assert strict.safe_ci[0] < result.safe_ci[0] < result.ci[0]
    assert strict.safe_ci[1] > result.safe_ci[1] > result.ci[1]
    assert compare(differences, None).safe_ci is None


def test_with_no_mistake_seen_the_cases_needed_outweigh_one():
    needed = cases_needed(compare([-0.026] * 40), 1 - 0.05 / 4)
    assert needed == math.ceil(20 / 0.026 * -math.log(0.05 / 8))


@pytest.mark.parametrize("confidence", [0.95, 1 - 0.05 / 6])
@pytest.mark.parametrize("size", [1, 6])
@pytest.mark.parametrize(
    "sample",
    [
        [-0.09] * 40,
        [-0.3] * 99 + [19.7],
        [-0.21] * 99 + [19.79],
        [0.5] * 50 + [-7.5] * 2,
        [-0.1] * 80 + [-8.1] * 10 + [7.9] * 9,
        list(np.linspace(-3, 2, 30)),
    ],
)
def test_about_that_many_cases_at_the_same_rates_do_settle_it(sample, size, confidence):
    def observe(copies):
        differences = np.tile(sample, copies).repeat(size)
        clusters = np.arange(len(differences)) // size if size > 1 else None
        return compare(differences, clusters=clusters, confidence=confidence, resamples=20_000)

    copies = cases_needed(observe(1), confidence) / (len(sample) * size)
    fewer, more = observe(math.floor(0.8 * copies)), observe(math.ceil(1.25 * copies))
    assert fewer.safe_ci[0] < 0 < fewer.safe_ci[1]
    assert not more.safe_ci[0] < 0 < more.safe_ci[1]


@pytest.mark.parametrize("differences", [[0.0] * 9, [1.0, -1.0] * 9, [0.1 + 0.2 - 0.3] * 9])
def test_no_number_of_cases_settles_no_difference(differences):
    assert cases_needed(compare(differences)) is None
