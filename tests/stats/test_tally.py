import numpy as np
import pytest
from satisfice import stats
from satisfice.stats._tally import LEFT_OUT, tally

ARMS, KINDS = 3, 40
KIND_ARM = np.array([0, 1, 2, LEFT_OUT] * (KINDS // 4), np.uint32)
# The chances that an arm has 0, 1, 2... decisions on a case.
LEDGERS = {
    "full": [0, 1],
    "gaps": [0.1, 0.9],
    "sparse": [0.85, 0.15],
    "trials": [0.1, 0.3, 0.3, 0.3],
    "even trials": [0, 0, 0, 1],
}


def ledger(rng, shape, cases):
    trials = rng.choice(len(LEDGERS[shape]), cases * 4, p=LEDGERS[shape])
    case, arm = np.divmod(np.arange(cases * 4).repeat(trials), 4)
    return case, arm + 4 * rng.integers(KINDS // 4, size=len(case))


@pytest.mark.parametrize("staked", [False, True])
@pytest.mark.parametrize("shape", LEDGERS)
def test_tallies_and_columns_equal_a_plain_numpy_calculation(shape, staked):
    rng = np.random.default_rng(0)
    cases = 3000
    case, kind = ledger(rng, shape, cases)
    stake = rng.lognormal(size=cases) if staked else np.ones(cases)
    flat, per_stake = rng.random((2, KINDS))
    found = tally(case, kind, KIND_ARM, ARMS, cases, stake if staked else None)

    case, kind = case[kind % 4 < ARMS], kind[kind % 4 < ARMS]
    trials, sums = np.zeros((2, cases, ARMS))
    np.add.at(trials, (case, kind % 4), 1)
    np.add.at(sums, (case, kind % 4), flat[kind] + per_stake[kind] * stake[case])
    shared = trials.all(1)
    weights = shared[case] / trials[case, kind % 4]
    means = sums[shared] / trials[shared]
    assert found.n_shared == shared.sum() > 0
    np.testing.assert_array_equal(found.shared, shared)
    np.testing.assert_array_equal(found.covered, (trials > 0).sum(0))
    np.testing.assert_array_equal(found.count, np.bincount(kind, shared[case], KINDS))
    np.testing.assert_allclose(found.weight, np.bincount(kind, weights, KINDS), rtol=1e-12)
    np.testing.assert_allclose(
        found.staked, np.bincount(kind, weights * stake[case], KINDS), rtol=1e-12
    )
    np.testing.assert_allclose(found.columns(flat, per_stake).to_numpy(), means, rtol=1e-13)
    np.testing.assert_allclose(found.means(flat, per_stake), means.mean(0), rtol=1e-13)

    cost = found.columns(flat, per_stake)
    plain = cost.to_numpy()
    np.testing.assert_array_equal(
        stats.paired_bootstrap(cost.select([2, 1]), cost.column(0), 50).distribution,
        stats.paired_bootstrap(plain[:, [2, 1]], plain[:, 0], 50).distribution,
    )
    parts = found.columns(flat), found.columns(None, per_stake)
    sweep = stats.penalty_sweep(*parts, [1], 50)
    np.testing.assert_allclose(sweep.mean_costs[0], means.mean(0), rtol=1e-13)


@pytest.mark.parametrize("shape", ["gaps", "trials"])
def test_order_numbering_and_threads_change_no_bit(shape):
    rng = np.random.default_rng(1)
    cases = 400_000
    case, kind = ledger(rng, shape, cases)
    stake, (flat, per_stake) = rng.lognormal(size=cases), rng.random((2, KINDS))

    def score(order, old_case, old_kind, threads):
        new_case, new_kind = np.argsort(old_case)[case[order]], np.argsort(old_kind)[kind[order]]
        found = tally(new_case, new_kind, KIND_ARM[old_kind], ARMS, cases, stake[old_case], threads)
        tables = flat[old_kind], per_stake[old_kind]
        cost, groups = found.columns(*tables), (old_case % 999)[found.shared]
        figures = [
            found.weight[np.argsort(old_kind)],
            found.staked[np.argsort(old_kind)],
            found.means(*tables),
            stats.paired_bootstrap(cost.column(1), cost.column(0), 20).distribution,
            stats.penalty_sweep(cost, cost, resamples=20, clusters=groups).mean_costs,
        ]
        return [figure.tobytes() for figure in figures]

    shuffled = rng.permutation(len(case)), rng.permutation(cases), rng.permutation(KINDS)
    assert score(*shuffled, 3) == score(slice(None), np.arange(cases), np.arange(KINDS), 1)


def test_equal_trials_count_as_one_case_of_that_very_cost():
    found = tally([0] * 6, [0] * 5 + [1], [0, 1], 2, 1)
    assert found.columns([0.1, 0.1]).to_numpy().tolist() == [[0.1, 0.1]]
    assert (found.count.tolist(), found.weight.tolist()) == ([5, 1], [1, 1])


def test_an_unknown_price_touches_only_the_arm_that_paid_it():
    found = tally([0, 0, 1], [0, 1, 2], [0, 1, 0], 2, 2)
    np.testing.assert_array_equal(found.means([1, np.nan, np.nan]), [1, np.nan])
    cost = found.columns([1, np.nan, np.nan])
    assert stats.penalty_sweep(cost.select([0]), cost.select([0]), [1]).mean_costs == 2
    with pytest.raises(ValueError, match="NaN"):
        stats.paired_bootstrap(cost.column(0), cost.column(1))


@pytest.mark.parametrize(("case", "kind", "cases"), [([], [], 0), ([], [], 9), ([0, 1], [0, 1], 2)])
def test_no_shared_case_gives_empty_totals(case, kind, cases):
    found = tally(case, kind, [0, 1], 2, cases, np.ones(cases))
    assert found.n_shared == 0
    assert found.count.tolist() == [0, 0]
    assert np.isnan(found.means([1, 1])).all()
    assert found.columns([1, 1]).to_numpy().shape == (0, 2)


@pytest.mark.parametrize("cases", [1, 100])
@pytest.mark.parametrize(("case", "kind", "arm"), [(100, 0, 0), (0, 1, 0), (0, 0, 1)])
def test_a_code_beyond_its_table_is_refused(case, kind, arm, cases):
    with pytest.raises(ValueError, match="beyond the end"):
        tally([case], [kind], [arm], 1, cases)
