import numpy as np
import pytest
from satisfice.stats._rates import UNMEASURED, mean, proportion, ratio


def coverage(estimate, truth, runs=500):
    rng = np.random.default_rng(0)
    found = [estimate(rng) for _ in range(runs)]
    return np.mean([low <= truth and (high is None or truth <= high) for _, low, high in found])


@pytest.mark.parametrize(
    ("hits", "items", "low", "high"),
    [(0, 20, 0, 0.1611), (20, 20, 0.8389, 1), (81, 263, 0.2553, 0.3662), (1, 29, 0.0061, 0.1718)],
)
def test_a_proportion_has_wilsons_interval(hits, items, low, high):
    flags = np.arange(items) < hits
    assert proportion(flags) == pytest.approx((hits / items, low, high), abs=1e-4)
    assert proportion(flags, range(items)) == proportion(flags)


def test_with_no_miss_seen_each_cluster_counts_as_one_item():
    assert proportion([1] * 2000, np.arange(2000) % 40) == pytest.approx(proportion([1] * 40))


@pytest.mark.parametrize("likeness", [0.01, 0.3, 0.99])
@pytest.mark.parametrize(("groups", "rate"), [(5, 0.5), (20, 0.9), (40, 0.98), (200, 0.7)])
def test_a_clustered_proportion_covers_the_truth(groups, rate, likeness):
    def estimate(rng):
        clusters = np.arange(groups).repeat(rng.geometric(0.1, groups))
        rates = rng.beta(*(np.array([rate, 1 - rate]) * (1 / likeness - 1)), groups)
        return proportion(rng.random(len(clusters)) < rates[clusters], clusters)

    assert coverage(estimate, rate) > 0.92


def test_many_clusters_of_unrelated_items_cost_little_width():
    flags = np.random.default_rng(0).random(5000) < 0.7
    plain, clustered = proportion(flags), proportion(flags, np.arange(5000) // 5)
    assert 1 <= (clustered.high - clustered.low) / (plain.high - plain.low) < 1.1


@pytest.mark.parametrize("size", [1, 5])
def test_a_mean_of_twenty_skewed_values_covers_the_truth(size):
    clusters = np.arange(20).repeat(size)
    assert coverage(lambda rng: mean(rng.exponential(size=20)[clusters], clusters), 1) > 0.92


@pytest.mark.parametrize("size", [1, 5])
@pytest.mark.parametrize("accuracy", [0.2, 0.7, 0.97])
def test_cost_per_correct_answer_on_twenty_items_covers_the_truth(accuracy, size):
    clusters = np.arange(20).repeat(size)

    def estimate(rng):
        correct = rng.random(20) < accuracy
        correct[0] |= not correct.any()
        return ratio(rng.choice([1.0, 3.0], 20)[clusters], correct[clusters], clusters)

    assert coverage(estimate, 2 / accuracy) > 0.93


def test_a_ratio_stays_sensible_at_the_extremes():
    assert ratio([2] * 20, [0] * 20) == UNMEASURED
    assert ratio([2] * 20, [1] + [0] * 19).high is None
    assert ratio([0] * 20, [1] * 20) == (0, 0, 0)
    assert ratio([2] * 20, [1] * 20) == pytest.approx((2, 2, 2.37), abs=0.01)


def test_no_items_measure_nothing():
    assert proportion([]) == mean([]) == ratio([], []) == UNMEASURED


def test_order_changes_no_bit():
    rng = np.random.default_rng(0)
    costs, hits, labels = rng.random(300), rng.random(300) < 0.8, rng.integers(40, size=300)

    def figures(order):
        names = labels[order].tolist()
        return (
            proportion(hits[order], names),
            mean(costs[order], names),
            ratio(costs[order], hits[order], names),
        )

    assert figures(rng.permutation(300)) == figures(slice(None))
