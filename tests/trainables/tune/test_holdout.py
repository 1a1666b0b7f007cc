import numpy as np
import pandas as pd
import pytest

from trainables.tune.holdout import Holdout

X = np.random.default_rng(0).normal(5, 3, (53, 2))
Y = np.array(["common"] * 50 + ["rare"] * 2 + ["single"])


def test_a_fifth_of_each_class_is_held_out_but_never_its_only_row():
    holdout = Holdout.from_data(X, Y, None, None)
    assert np.bincount(holdout.held_out_labels).tolist() == [10, 1]
    assert np.bincount(holdout.labels).tolist() == [40, 1, 1]
    assert len(np.unique(np.vstack([holdout.rows, holdout.held_out]), axis=0)) == 53


def test_a_table_is_standardised_by_its_training_rows_alone():
    holdout = Holdout.from_data(X, Y, X[:1] + 100, ["rare"])
    np.testing.assert_allclose(holdout.held_out, (X[:1] + 100 - X.mean(axis=0)) / X.std(axis=0))
    assert holdout.held_out_labels.tolist() == [1]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((X, Y, X, None), "both X_val and y_val"),
        ((X, Y, X[:, :1], Y), r"shape \(2,\), those of X_val \(1,\)"),
        ((X, Y, X[:1], ["new"]), "the class 'new', which y lacks"),
        ((pd.DataFrame(X, columns=["a", "b"]), Y, pd.DataFrame(X, columns=["b", "a"]), Y), "same names of columns"),
        ((X[:50], Y[:50], None, None), "at least two classes"),
        ((X[-2:], Y[-2:], None, None), "no row can be held out"),
        ((X * np.nan, Y, None, None), "NaN"),
        ((X, X[:, 0], None, None), "continuous"),
    ],
)
def test_unusable_data_are_refused_with_the_cause(data, message):
    with pytest.raises(ValueError, match=message):
        Holdout.from_data(*data)
