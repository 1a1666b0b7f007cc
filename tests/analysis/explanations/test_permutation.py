import numpy as np
import pytest
from numpy.random import default_rng
from scipy.stats import ttest_1samp

from analysis.explanations.permutation import make_loss_increase, permutation_importance

N_ROWS = 4000


@pytest.fixture(scope="module")
def result():
    """Of the squared error of a perfect linear model: for its first input, its first two, and one that it ignores."""
    rows = default_rng(0).normal(size=(N_ROWS, 3))
    weights = np.array([2, 1, 0])
    target = rows @ weights

    def squared_error(changed):
        return (changed @ weights - target) ** 2

    sets = [np.array([0]), np.array([0, 1]), np.array([2])]
    return permutation_importance(make_loss_increase(squared_error, rows, sets), N_ROWS, rows, 5, default_rng(0))


def test_the_importance_of_a_linear_models_inputs_is_twice_their_squared_weights(result):
    assert result.by_repeat.mean(axis=1) == pytest.approx([2 * 4, 2 * 5, 0], rel=0.05)


def test_the_p_value_is_that_of_a_t_test_over_people(result):
    four_people = np.arange(4).repeat(N_ROWS // 4)
    by_person = result.by_row[0].reshape(4, -1).mean(axis=1)
    expected = ttest_1samp(by_person, 0, alternative="greater").pvalue
    assert result.p_values(four_people)[0] == pytest.approx(expected)


def test_an_ignored_input_has_a_p_value_of_a_half(result):
    four_people = np.arange(4).repeat(N_ROWS // 4)
    assert result.p_values(four_people)[2] == pytest.approx(0.5)


def test_two_people_are_too_few_for_a_test(result):
    two_people = np.arange(2).repeat(N_ROWS // 2)
    assert np.isnan(result.p_values(two_people)).all()
