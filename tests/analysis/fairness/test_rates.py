import numpy as np
import pytest
from numpy.random import default_rng
from scipy.stats import chi2_contingency

from analysis.fairness.rates import Members, differences


def test_the_spread_of_zeros_and_ones_is_pearsons_chi_square():
    counts = np.array([[80, 20], [140, 60], [33, 7]])
    group_of_row = np.arange(3).repeat(counts.sum(axis=1))
    values = np.tile([1.0, 0], 3).repeat(counts.ravel())
    members = Members.from_rows(group_of_row, 3, people=np.arange(340))
    assert members.spread(members.rates(values), values) == pytest.approx(chi2_contingency(counts).statistic)


def test_drawn_tables_vary_as_shuffles_do():
    values = default_rng(0).integers(0, 4, 235) / 3
    group_of_row = np.arange(4).repeat([100, 100, 20, 15])
    members = Members.from_rows(group_of_row, 5, people=np.arange(235))  # the fifth group is empty
    drawn = members.shuffled_rates(values, 4000, default_rng(0))
    shuffled = np.array([members.rates(default_rng(seed).permutation(values)) for seed in range(4000)])
    np.testing.assert_allclose(drawn.mean(axis=0), shuffled.mean(axis=0), atol=0.006)
    np.testing.assert_allclose(drawn.std(axis=0), shuffled.std(axis=0), rtol=0.05)


def test_a_difference_has_the_interval_of_newcombes_first_example():
    found = differences(np.array([56 / 70, 48 / 80]), np.array([70, 80]), np.array([0]), np.array([1]))
    assert np.ravel(found) == pytest.approx([0.2, 0.0524, 0.3339], abs=1e-4)
