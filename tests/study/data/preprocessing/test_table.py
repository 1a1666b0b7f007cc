"""What becomes of a table's numbers, categories and gaps."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from study.data.preprocessing import TablePreprocessor

# The last row is held out.
ODD = pd.DataFrame({"ward": ["a", "b", "b", None, "new"], "same": [0.1] * 4 + [7], "none": [np.nan] * 4 + [1]})


@pytest.fixture
def odd_inputs():
    return TablePreprocessor.fit(ODD[:4]).apply(ODD)


def test_numbers_are_filled_and_scaled_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(size=(40, 3)), columns=list("abc")).mask(rng.random((40, 3)) < 0.2)
    reference = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(table[:30])
    np.testing.assert_allclose(TablePreprocessor.fit(table[:30]).apply(table[30:]), reference.transform(table[30:]))


def test_zero_in_a_logged_column_counts_as_half_its_least_value():
    table = pd.DataFrame({"dose": [0.0, 2.0, 8.0]})
    inputs = TablePreprocessor.fit(table, logged=["dose"]).apply(table)
    np.testing.assert_allclose(inputs, StandardScaler().fit_transform(np.log([[1], [2], [8]])))


def test_text_makes_an_input_for_each_category_and_for_gaps():
    assert TablePreprocessor.fit(ODD[:4]).feature_of.tolist() == [0, 0, 0, 1, 2]


def test_text_has_total_variance_one(odd_inputs):
    assert odd_inputs[:4, :3].var(axis=0).sum() == pytest.approx(1)


def test_a_new_category_has_every_indicator_off(odd_inputs):
    assert odd_inputs[4, :3].tolist() == odd_inputs[:4, :3].min(axis=0).tolist()
    assert (odd_inputs[4, :3] < 0).all()


def test_a_column_that_is_constant_or_empty_in_training_is_always_zero(odd_inputs):
    assert not odd_inputs[:, 3:].any()
