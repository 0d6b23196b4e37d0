import itertools
import math
import multiprocessing
import subprocess
import sys
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from satisfice.stats import paired_bootstrap

PATHS = ["distinct", "grouped", "mixed"]


def skewed(path, rows, width, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(0, 1.5, (rows, width))
    values[0] = 40 * math.sqrt(rows)  # Keeps the skew of the mean plain to see.
    if path == "grouped":
        return values[np.repeat(range(4), [64, rows - 64 - 300, 100, 200])]
    if path == "mixed":
        values[rows // 2 :] = values[rng.integers(1, 4, rows - rows // 2)]
    return values


def same_bits(first, second):
    return all(
        np.asarray(getattr(first, name)).tobytes() == np.asarray(getattr(second, name)).tobytes()
        for name in ("mean_diff", "ci", "safe_ci", "distribution")
    )


def assert_exact_moments(means, rows):
    """A resample's mean has the rows' mean, 1/n of their variance and 1/n² of their skewness."""
    centred, off = rows - rows.mean(0), means - rows.mean(0)
    for power in (1, 2, 3):
        exact = (centred**power).mean(0) / len(rows) ** (power - 1)
        error = (off**power).std(0) / math.sqrt(len(means))
        assert np.all(np.abs((off**power).mean(0) - exact) < 4.5 * error), power
    assert np.all(exact > 9 * error), "a symmetric distribution would have passed"


@pytest.mark.parametrize("width", [1, 2, 3, 8, 11])
@pytest.mark.parametrize(
    ("path", "rows"),
    [("distinct", 37), ("distinct", 9001), ("grouped", 900), ("mixed", 9001)],
)
def test_resamples_have_the_exact_mean_spread_and_skew(path, rows, width):
    values = skewed(path, rows, width)
    resamples = 200_000 if path == "grouped" else 20_000
    result = paired_bootstrap(values, np.zeros(rows), resamples)
    assert_exact_moments(result.distribution, values)


@pytest.mark.parametrize("width", [1, 2, 4, 8])
@pytest.mark.parametrize("rows", [256, 5000, 20_000])
def test_mean_and_spread_are_exact_where_no_row_dominates(rows, width):
    values = np.random.default_rng(rows).normal(size=(rows, width))
    means = paired_bootstrap(values, np.zeros(rows), 20_000).distribution
    scores = (means - values.mean(0)) / values.std(0) * math.sqrt(rows)
    assert scores.mean(0) == pytest.approx(0, abs=4 / math.sqrt(20_000))
    assert scores.var(0) == pytest.approx(1, abs=4 * math.sqrt(2 / 20_000))
    assert (scores[1:] * scores[:-1]).mean(0) == pytest.approx(0, abs=4 / math.sqrt(20_000))


def test_many_groups_have_the_exact_mean_spread_and_skew():
    rng = np.random.default_rng(0)
    values = rng.lognormal(0, 1, 150).repeat(rng.integers(50, 200, 150))
    values[:64] = 500
    means = paired_bootstrap(values, np.zeros(len(values)), 200_000).distribution
    assert_exact_moments(means, values)


@pytest.mark.parametrize("path", PATHS)
def test_clusters_of_one_size_have_the_exact_moments_of_their_means(path):
    means = skewed(path, 900, 2)
    rows = np.concatenate([means - 1, means, means + 1])
    result = paired_bootstrap(rows, np.zeros(2700), 200_000, clusters=np.tile(range(900), 3))
    assert_exact_moments(result.distribution, means)


@pytest.mark.parametrize("clusters", [None, [0, 1, 1, 2, 2]])
def test_a_tiny_sample_follows_the_enumerated_distribution(clusters):
    values = np.array([1.0, 10, 100, 1000, 10_000])
    labels = np.array(clusters or range(5))
    units = [values[labels == label] for label in set(labels)]
    ways = Counter(
        round(np.concatenate(draw).mean(), 6)
        for draw in itertools.product(units, repeat=len(units))
    )
    means = paired_bootstrap(values, np.zeros(5), 200_000, clusters=clusters).distribution
    seen = dict(zip(*np.unique(means.round(6), return_counts=True), strict=True))
    assert seen.keys() == ways.keys()
    expected = {mean: 200_000 * count / ways.total() for mean, count in ways.items()}
    pearson = sum((seen[mean] - count) ** 2 / count for mean, count in expected.items())
    assert pearson < len(ways) + 4 * math.sqrt(2 * len(ways))


@pytest.mark.parametrize("path", PATHS)
def test_all_columns_share_each_draw(path):
    scales = 2.0 ** np.arange(19)
    result = paired_bootstrap(skewed(path, 2000, 1) * scales, np.zeros(2000), 200)
    assert np.array_equal(result.distribution, result.distribution[:, :1] * scales)


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("clustered", [False, True])
def test_row_order_threads_and_cluster_names_change_no_bit(path, width, clustered):
    rng = np.random.default_rng(1)
    rows = 270_000
    a, b = skewed(path, rows, width), np.full(rows, 0.1)
    labels = rng.integers(9000, size=rows)

    def run(order, names, threads):
        clusters = names[labels][order] if clustered else None
        return paired_bootstrap(
            a[order], b[order], 40, bounds=(-9, 9), clusters=clusters, threads=threads
        )

    expected = run(slice(None), np.arange(9000), 1)
    assert same_bits(run(rng.permutation(rows), rng.permutation(9000) * 3, 2), expected)
    assert same_bits(run(np.argsort(a[:, 0]), rng.random(9000), 5), expected)


def test_the_sign_of_zero_changes_no_bit():
    a = np.array([-0.0, 0.0, 1.0] * 40)
    zeros = np.zeros(120)
    assert same_bits(paired_bootstrap(a, zeros), paired_bootstrap(np.abs(a), zeros))


@pytest.mark.parametrize(
    "name",
    [
        str,
        lambda code: (code, "x"),
        lambda code: -(10**12) * code,
        [1, "1", "", 2.5, b"1"].__getitem__,
    ],
)
def test_any_hashable_value_labels_a_cluster(name):
    codes = [row % 5 for row in range(23)]
    a, b = np.sqrt(np.arange(23)), np.ones(23)
    named = paired_bootstrap(a, b, clusters=[name(code) for code in codes])
    assert same_bits(named, paired_bootstrap(a, b, clusters=np.array(codes)))


def test_clusters_of_one_row_are_no_clusters():
    a, b = np.arange(50.0) ** 2, np.zeros(50)
    assert same_bits(paired_bootstrap(a, b, clusters=range(50)), paired_bootstrap(a, b))


def test_seeds_give_unrelated_resamples():
    a, b = np.sqrt(np.arange(300)), np.zeros(300)
    means = [paired_bootstrap(a, b, seed=seed).distribution for seed in (0, 1, 2, -1, 2**63)]
    assert len(np.unique(means)) == 5 * 2000
    assert np.abs(np.corrcoef(means) - np.eye(5)).max() < 4 / math.sqrt(2000)


def test_shapes_and_the_percentile_interval():
    a = np.random.default_rng(0).normal(size=(30, 3))
    one = paired_bootstrap(a[:, 0], a[:, 1], 500, confidence=0.8)
    assert type(one.mean_diff) is float
    assert one.mean_diff == pytest.approx((a[:, 0] - a[:, 1]).mean(), rel=1e-14)
    assert one.distribution.shape == (500,)
    assert one.ci == pytest.approx(tuple(np.quantile(one.distribution, [0.1, 0.9])))
    assert one.safe_ci is None

    for b in (a[:, 0], a[::-1]):
        many = paired_bootstrap(a, b, 500, bounds=(-9, [9, 9, 90]))
        assert many.mean_diff == pytest.approx(a.mean(0) - b.mean(0))
        assert many.distribution.shape == (500, 3)
        assert many.ci == pytest.approx(np.quantile(many.distribution, [0.025, 0.975], axis=0).T)
        assert many.safe_ci.shape == (3, 2)
        assert many.safe_ci[2, 1] > 3 * many.safe_ci[1, 1]


@pytest.mark.parametrize("width", [1, 2, 3, 5, 8, 11])
@pytest.mark.parametrize("rows", [1, 3, 8, 1001])
def test_means_and_observed_bounds_equal_those_of_plain_python(rows, width):
    values = np.random.default_rng(rows).normal(50, 1, (rows, width))
    result = paired_bootstrap(values, np.zeros(rows), 5)
    assert result.mean_diff.tolist() == [math.fsum(column) / rows for column in values.T]
    assert result._resamples.bounds == [(min(column), max(column)) for column in values.T]


def test_the_mean_survives_cancellation():
    assert paired_bootstrap([1e16, 1.0, -1e16, 1.0], [0] * 4).mean_diff == 0.5


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda array: array.astype(np.uint8),
        lambda array: array.astype(">f8"),
        lambda array: array.astype(object),
        lambda array: array.repeat(2, axis=0)[::2],
        lambda array: array[::-1],
        lambda array: np.frombuffer(b"-" + array.tobytes(), offset=1).reshape(array.shape),
        lambda array: pa.array(array) if array.ndim == 1 else array,
    ],
)
def test_any_form_of_array_gives_the_same_result(form):
    rng = np.random.default_rng(0)
    a, b = rng.integers(200, size=(60, 3)).astype(float), rng.integers(200, size=60).astype(float)
    assert same_bits(paired_bootstrap(form(a), form(b)), paired_bootstrap(a, b))


def test_pandas_columns_are_accepted():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"a": [1, 5, 2, 8], "b": [0.5, 1, 1, 2], "who": list("xyxz")})
    assert same_bits(
        paired_bootstrap(frame.a, frame.b, clusters=frame.who),
        paired_bootstrap([1, 5, 2, 8], [0.5, 1, 1, 2], clusters=list("xyxz")),
    )
    with pytest.raises(ValueError, match="a"):
        paired_bootstrap(pandas.Series([1, None], dtype="Int64"), [0, 0])
    with pytest.raises(ValueError, match=r"clusters\[1\]"):
        paired_bootstrap([1, 2], [0, 0], clusters=pandas.Series(["x", None], dtype="string"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": [1, math.nan, 3]}, r"a\[1\] is NaN"),
        ({"a": [1, None, 3]}, r"a\[1\] is NaN"),
        ({"a": np.ma.array([1, 2, 3], mask=[0, 0, 1])}, r"a\[2\] is NaN"),
        ({"a": [[1, 2], [3, math.nan], [5, 6]]}, r"a\[1, 1\] is NaN"),
        ({"b": [1, 2, math.inf], "clusters": [1, 1, 2]}, r"b\[2\] is inf"),
        ({"a": [1e308] * 3}, "within 1e100"),
        ({"a": [], "b": []}, "a is empty"),
        ({"a": np.zeros((3, 0))}, "a is empty"),
        ({"b": [1, 2]}, "same length"),
        ({"b": [1]}, "same length"),
        ({"b": np.zeros((3, 2))}, "shape"),
        ({"b": 0}, "dimension"),
        ({"a": ["1", "2", "3"]}, "text"),
        ({"a": [1j, 2, 3]}, "complex"),
        ({"a": [[1], [1, 2], [3]]}, "array of numbers"),
        ({"resamples": 0}, "resamples"),
        ({"resamples": 10**12}, "resamples"),
        ({"resamples": 2.5}, "resamples"),
        ({"confidence": 95}, "confidence"),
        ({"confidence": math.nan}, "confidence"),
        ({"seed": "x"}, "seed"),
        ({"threads": 0}, "threads"),
        ({"bounds": (1, -1)}, "no greater than hi"),
        ({"bounds": (-1, math.inf)}, "finite"),
        ({"bounds": 20}, "pair"),
        ({"bounds": ([0, 0], 1)}, "pair"),
        ({"clusters": [1, 2]}, "clusters has length 2"),
        ({"clusters": "abc"}, "one label a row"),
        ({"clusters": [1, math.nan, 2]}, r"clusters\[1\] is NaN"),
        ({"clusters": np.array([1, math.nan, 2])}, r"clusters\[1\] is NaN"),
        ({"clusters": ["x", "y", None]}, r"clusters\[2\] is None"),
        ({"clusters": [[1], [2], [3]]}, "must hold labels"),
    ],
)
def test_bad_input_is_refused_with_its_place(change, message):
    with pytest.raises(ValueError, match=message):
        paired_bootstrap(**{"a": [1, 2, 3], "b": [0, 0, 0], **change})


PEAK_MEMORY = """
import pathlib, sys, numpy as np
from satisfice import stats

def kilobytes(field):
    return int(pathlib.Path("/proc/self/status").read_text().split(field)[1].split()[0])

width, size = map(int, sys.argv[1:])
a, b = np.random.default_rng(0).random((400_000, width)), np.zeros(400_000)
clusters = np.arange(400_000) // size if size else None
before = kilobytes("VmRSS:")
stats.paired_bootstrap(a, b, 500, bounds=(0, 1), clusters=clusters, threads=2)
print((kilobytes("VmHWM:") - before) * 1024 / (a.nbytes + b.nbytes))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's account of peak memory")
@pytest.mark.parametrize(("width", "size"), [(1, 0), (9, 0), (1, 3)])
def test_memory_is_a_small_multiple_of_the_input(width, size):
    command = [sys.executable, "-c", PEAK_MEMORY, str(width), str(size)]
    assert 0 < float(subprocess.check_output(command)) < 5


def threaded_interval():
    return paired_bootstrap(np.arange(5000), np.zeros(5000), threads=2).ci


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_forked_process_can_resample_after_its_parent_has():
    expected = threaded_interval()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(threaded_interval).get(timeout=60) == expected


def test_importing_stats_loads_nothing_heavy_but_numpy():
    code = (
        "import sys, numpy; before = set(sys.modules); import satisfice.stats; "
        "print(*{name.split('.')[0] for name in set(sys.modules) - before} "
        "- sys.stdlib_module_names - {'numpy'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["satisfice"]
