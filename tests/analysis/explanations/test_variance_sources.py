from dataclasses import astuple

import numpy as np
import pytest
from numpy.random import default_rng

from analysis.explanations.variance_sources import most_dissimilar, shares, variances

N_FEATURES = 4000


def planted(split, seed, settings, sampling):
    """The arguments of `variances`, with noise of these standard deviations from each source."""
    rng = default_rng(0)
    shape = (15, N_FEATURES)
    split_effects = rng.normal(0, split, shape)
    sampled, sampled_again = rng.normal(0, sampling, (2, *shape))
    trained = split_effects + rng.normal(0, seed, shape)
    trained_again = split_effects + rng.normal(0, seed, shape)
    trial_effects = rng.normal(0, settings, (4, 1, N_FEATURES))
    fit_noise = rng.normal(0, np.hypot(seed, sampling), (4, *shape))
    return {
        "by_split": trained + sampled,
        "reseeded": (trained_again + sampled)[:5],
        "resampled": (trained_again + sampled_again)[:5],
        "by_trial": split_effects + trial_effects + fit_noise,
    }


@pytest.mark.parametrize("deviations", [(3, 2, 1.5, 1), (2, 0, 0, 1), (0, 2, 3, 0)])
def test_planted_variances_are_recovered(deviations):
    found = variances(**planted(*deviations))
    per_feature = np.array(astuple(found)) / N_FEATURES
    assert per_feature == pytest.approx(np.square(deviations), rel=0.05, abs=0.12)


def test_one_trial_tells_nothing_about_settings():
    arguments = planted(3, 2, 1.5, 1)
    arguments["by_trial"] = arguments["by_trial"][:1]
    assert np.isnan(variances(**arguments).settings)


def test_shares_keep_their_signs_and_zeros_stay_zeros():
    assert shares(np.array([[1.0, -3], [0, 0]])).tolist() == [[0.25, -0.75], [0, 0]]


def test_the_most_dissimilar_profiles_share_the_least():
    assert most_dissimilar(np.array([[0.5, 0.5], [1, 0], [0.1, 0.9]])) == (1, 2)


def test_the_most_dissimilar_of_equal_profiles_are_still_two():
    assert most_dissimilar(np.full((3, 2), 0.5)) == (0, 1)
