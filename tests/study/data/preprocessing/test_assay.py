"""The steps for an assay, against known answers and scikit-learn. Each is learned from the training rows alone."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import KNNImputer
from sklearn.preprocessing import StandardScaler, normalize

from study.config.table_options import Preprocess
from study.data.preprocessing import read_preprocessor
from study.data.preprocessing.assay import Assay, AssayPreprocessor

RNG = np.random.default_rng(0)
WHOLE = pd.DataFrame(RNG.lognormal(np.arange(7), 0.4, (40, 7))).add_prefix("m")
GAPPY = WHOLE.mask(RNG.random(WHOLE.shape) < 0.15)
TRAINING = list(range(30))
ALL_STEPS = [
    {"max_gaps": 0.15, "normalise": "quotient", "impute": "neighbours", "scale": "pareto"},
    {"normalise": "total", "impute": "half_minimum"},
]


def fitted(features, logged=(), **steps):
    return AssayPreprocessor.fit_assay(features, TRAINING, logged, Assay(tuple(WHOLE), Preprocess(**steps)))


def standardised(values):
    return StandardScaler().fit(values[TRAINING]).transform(values)


def test_total_normalisation_is_scikit_learns():
    expected = standardised(normalize(WHOLE.to_numpy(), "l1"))
    np.testing.assert_allclose(fitted(WHOLE, normalise="total").apply(WHOLE), expected, atol=1e-10)


def test_the_quotient_is_that_of_its_definition():
    by_total = normalize(WHOLE.to_numpy(), "l1")
    reference = np.median(by_total[TRAINING], axis=0)
    expected = by_total / np.median(by_total / reference, axis=1, keepdims=True)
    np.testing.assert_allclose(fitted(WHOLE, normalise="quotient").apply(WHOLE), standardised(expected), atol=1e-10)


@pytest.mark.parametrize("method", ["total", "quotient"])
def test_diluting_a_sample_changes_nothing(method):
    preprocessor = fitted(GAPPY, list(WHOLE), normalise=method)
    np.testing.assert_allclose(preprocessor.apply(GAPPY / 7), preprocessor.apply(GAPPY), atol=1e-10)


def test_half_the_minimum_is_that_of_the_training_rows():
    expected = np.log(GAPPY.fillna(GAPPY.iloc[TRAINING].min() / 2).to_numpy())
    np.testing.assert_allclose(fitted(GAPPY, list(WHOLE), impute="half_minimum").apply(GAPPY), standardised(expected))


def test_neighbours_are_scikit_learns_among_the_training_rows():
    scaled = standardised(np.log(GAPPY.to_numpy()))
    expected = standardised(KNNImputer(n_neighbors=3).fit(scaled[TRAINING]).transform(scaled))
    inputs = fitted(GAPPY, list(WHOLE), impute="neighbours", neighbours=3).apply(GAPPY)
    np.testing.assert_allclose(inputs, expected, atol=1e-10)


def test_pareto_scaling_divides_by_the_root_of_the_deviation_up_to_one_factor():
    training = WHOLE.iloc[TRAINING]
    expected = ((WHOLE - training.mean()) / np.sqrt(training.std(ddof=0))).to_numpy()
    inputs = fitted(WHOLE, scale="pareto").apply(WHOLE)
    np.testing.assert_allclose(inputs, expected / np.sqrt(expected[TRAINING].var(axis=0).mean()))


def test_a_feature_is_dropped_by_its_gaps_in_the_training_rows_alone():
    features = WHOLE.copy()
    features.loc[:9, "m0"] = np.nan
    features.loc[30:, "m1"] = np.nan
    inputs = fitted(features, max_gaps=0.2).apply(WHOLE)
    assert (inputs != 0).any(axis=0).tolist() == [False] + [True] * 6


@pytest.mark.parametrize("steps", ALL_STEPS)
def test_held_out_rows_change_nothing_that_is_learned(steps):
    changed = GAPPY.copy()
    changed.iloc[30:] *= RNG.uniform(0.001, 1000, (10, 7))
    original = fitted(GAPPY, list(WHOLE), **steps)
    other = fitted(changed, list(WHOLE), **steps)
    assert original.to_json() == other.to_json()
    np.testing.assert_array_equal(original.apply(GAPPY), other.apply(GAPPY))


@pytest.mark.parametrize("steps", ALL_STEPS)
def test_it_is_stored_whole(steps):
    preprocessor = fitted(GAPPY, list(WHOLE), **steps)
    np.testing.assert_array_equal(
        read_preprocessor(preprocessor.to_json(), GAPPY).apply(GAPPY), preprocessor.apply(GAPPY)
    )


def test_without_the_studys_rows_it_says_that_the_median_stood_in():
    alone = read_preprocessor(fitted(GAPPY, impute="neighbours").to_json())
    assert np.isfinite(alone.apply(GAPPY)).all()
    assert "took the median" in alone.caveats(GAPPY)[0]
    assert alone.caveats(WHOLE) == []
