import numpy as np
import pytest
from numpy.random import default_rng
from scipy.stats import chi2_contingency, fisher_exact

from analysis.fairness.equal_rates import SHUFFLES, compare_rates
from analysis.fairness.rates import Members


def p_value(*groups):
    """Each group is given as its people's shares of correct predictions."""
    values = np.concatenate(groups).astype(float)
    group_of_row = np.arange(len(groups)).repeat([len(group) for group in groups])
    members = Members.from_rows(group_of_row, len(groups), people=np.arange(len(values)))
    variances = np.full(len(values), values.mean() * (1 - values.mean()))
    return compare_rates(members, values, variances, default_rng(0)).p_value


def right_and_wrong(n_right, n_wrong):
    return np.repeat([1, 0], [n_right, n_wrong])


def test_two_small_groups_get_fishers_p_value():
    found = p_value(right_and_wrong(27, 3), right_and_wrong(20, 10))
    assert found == pytest.approx(fisher_exact([[27, 3], [20, 10]]).pvalue, abs=0.015)


def test_large_groups_get_about_pearsons_p_value():
    counts = [[1600, 400], [2340, 660], [790, 210]]
    found = p_value(*(right_and_wrong(*group) for group in counts))
    assert found == pytest.approx(chi2_contingency(counts).pvalue, abs=0.06)


@pytest.mark.parametrize(("accuracy", "n_wrong"), [(0.9, 0), (0.9, 6), (0.97, 0)])
def test_the_ordinary_luck_of_people_with_one_row_is_no_gap_beside_people_with_ten(accuracy, n_wrong):
    with_ten_rows = default_rng(0).binomial(10, accuracy, 170) / 10
    assert p_value(right_and_wrong(30 - n_wrong, n_wrong), with_ten_rows) > 0.05


def test_many_rows_a_person_show_a_gap_that_single_rows_cannot():
    assert p_value(np.tile([0.8, 1], 50), np.tile([0.7, 0.9], 50)) < 0.001
    assert p_value(right_and_wrong(90, 10), right_and_wrong(80, 20)) > 0.05


def test_a_lucky_small_group_does_not_drown_a_gap_between_large_ones():
    assert p_value(right_and_wrong(95, 5), right_and_wrong(72, 28), right_and_wrong(15, 0)) < 0.005


def test_a_group_of_under_five_people_takes_no_part():
    assert np.isnan(p_value(right_and_wrong(99, 1), right_and_wrong(0, 4)))
    assert p_value(right_and_wrong(99, 1), right_and_wrong(0, 5)) < 0.001


def test_a_clear_gap_survives_an_adjustment_for_more_tests_than_there_are_shuffles():
    assert 0 < p_value(right_and_wrong(290, 10), right_and_wrong(200, 100)) < 0.05 / SHUFFLES
