import math
from collections import namedtuple

import numpy as np
import pytest
from satisfice.stats._comparison import Differences, compare, verdict_level

Verdict = namedtuple("Verdict", "word cases_needed")


def judge(differences, comparisons=1, bounds=(-20, 20), seed=0, **options):
    values = np.array(differences)
    found = compare(Differences(values, values, bounds, **options), comparisons, seed=seed)
    return Verdict(found.verdict, found.cases_needed)


def test_less_is_better():
    assert judge([-0.09] * 2000) == ("better", None)
    assert judge([0.09] * 2000) == ("worse", None)


@pytest.mark.parametrize(("cases", "customers"), [(1, 1), (40, 40), (2000, 40)])
def test_too_few_cases_or_customers_are_unclear_with_the_cases_needed(cases, customers):
    word, needed = judge([-0.09] * cases, clusters=np.arange(cases) % customers)
    assert word == "unclear"
    assert needed == pytest.approx(20 / 0.09 * math.log(40) * cases / customers, rel=0.01)


def test_no_difference_needs_no_cases():
    assert judge([0.0] * 500) == judge([0.0] * 500, bounds=(0, 0)) == ("unclear", None)


def test_more_comparisons_need_more_cases():
    assert verdict_level(0) == verdict_level(1) == 0.95
    assert judge([-0.09] * 1000).word == "better"
    assert judge([-0.09] * 1000, 4) == ("unclear", math.ceil(20 / 0.09 * math.log(160)))


@pytest.mark.usefixtures("slow")
def test_of_six_rivals_with_no_true_saving_rarely_is_any_called_better():
    rng = np.random.default_rng(0)
    runs, rate = 400, 0.012
    claimed = np.zeros((runs, 2), bool)
    for run in range(runs):
        for rival in 20 * ((rng.random((6, 320)) < rate) - rate):
            bounds = (-20, 20 - 20 * rate)
            claimed[run] |= [judge(rival, n, bounds, run).word == "better" for n in (1, 6)]
    uncorrected, corrected = claimed.mean(0)
    assert corrected <= 0.025
    assert uncorrected > 0.06
