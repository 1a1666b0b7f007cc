import numpy as np
import pytest
from numpy.random import default_rng
from sklearn.linear_model import LinearRegression

from analysis.explanations.conditional import RegressionOnOthers

FEATURE_OF = np.array([0, 1, 2, 2, 2, 3])


def draw_rows(n_rows, seed):
    """Two correlated numbers, the indicators of a text column that goes with the first, and a constant."""
    numbers = default_rng(seed).normal(size=(n_rows, 3)) @ np.triu(np.ones((3, 3)))
    indicators = np.eye(3)[np.digitize(numbers[:, 2], [-1, 1])]
    return np.column_stack([numbers[:, :2], indicators, np.zeros(n_rows)])


@pytest.mark.parametrize("feature", range(4))
def test_the_residuals_of_new_rows_are_those_of_least_squares_on_the_other_features(feature):
    training = draw_rows(200, seed=0)
    new = draw_rows(20, seed=1)
    is_target = feature == FEATURE_OF
    reference = LinearRegression().fit(training[:, ~is_target], training[:, is_target])
    expected = new[:, is_target] - reference.predict(new[:, ~is_target])
    residuals = RegressionOnOthers.fit(training, FEATURE_OF).residuals(new)
    np.testing.assert_allclose(residuals[:, is_target], expected, atol=1e-3)
