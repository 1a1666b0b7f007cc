import numpy as np
import pytest
from numpy.random import default_rng

from analysis.fairness.rates import Members, differences
from analysis.intervals import wilson


@pytest.mark.parametrize("moment", ["rates", "squares"])
def test_drawn_tables_vary_as_shuffles_do(moment):
    values = default_rng(0).integers(0, 4, 235) / 3
    group_of_row = np.arange(4).repeat([100, 100, 20, 15])
    members = Members.from_rows(group_of_row, 5, people=np.arange(235))  # the fifth group is empty
    drawn = getattr(members.shuffled_moments(values, 3000, default_rng(0)), moment)
    rng = default_rng(1)
    shuffled = np.array([getattr(members.moments(rng.permutation(values)), moment) for _ in range(3000)])
    np.testing.assert_allclose(drawn.mean(axis=0), shuffled.mean(axis=0), rtol=0.02)
    np.testing.assert_allclose(drawn.std(axis=0), shuffled.std(axis=0), rtol=0.06)


def test_a_difference_has_the_interval_of_newcombes_first_example():
    rates = np.array([56 / 70, 48 / 80])
    found = differences(rates, wilson(rates, np.array([70, 80])), np.array([0]), np.array([1]))
    assert np.ravel(found) == pytest.approx([0.2, 0.0524, 0.3339], abs=1e-4)
