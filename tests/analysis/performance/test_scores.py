import numpy as np
import pytest
from numpy.random import default_rng
from sklearn.metrics import balanced_accuracy_score

from analysis.performance import scores


def test_the_balanced_accuracy_of_one_fit_equals_scikit_learns():
    labels, predicted = default_rng(0).integers(0, 3, (2, 50))
    recalls = scores.recalls(labels, predicted, classes=4)  # the fourth class has no rows
    assert scores.balanced_accuracy(recalls[None]) == pytest.approx(balanced_accuracy_score(labels, predicted))


def test_balanced_accuracy_keeps_the_weight_of_a_class_that_a_fold_lacks():
    assert scores.balanced_accuracy(np.array([[1, 0], [1, np.nan], [1, np.nan]])) == 0.5


def test_corrected_error_of_known_scores():
    error = scores.corrected_error(np.array([0.8, 0.9, 1.0, 0.9, 0.9]), folds=5)
    assert error == pytest.approx(np.sqrt((1 / 5 + 1 / 4) * 0.005))
