import numpy as np
import pytest
from scipy.stats import spearmanr

from analysis.explanations.profiles import Profiles
from analysis.explanations.reproducibility import half_profiles, reproducibility


def noisy_halves(n_pairs, noise):
    return np.arange(12) + noise * np.random.default_rng(0).normal(size=(n_pairs, 2, 12))


def test_halves_is_the_mean_spearman_correlation_within_pairs():
    profiles = noisy_halves(5, noise=3)
    expected = np.mean([spearmanr(*pair).statistic for pair in profiles])
    assert reproducibility(profiles).halves == pytest.approx(expected)


@pytest.mark.parametrize("growth", [2, 3])
def test_full_is_the_agreement_of_samples_that_many_times_the_size(growth):
    rng = np.random.default_rng(0)
    small_samples = rng.normal(size=3000) + 1.5 * rng.normal(size=(growth, 2, 3000))
    between_pooled = spearmanr(*small_samples.mean(axis=0)).statistic
    assert reproducibility(small_samples, growth).full == pytest.approx(between_pooled, abs=0.03)


def test_halves_that_disagree_are_not_projected():
    found = reproducibility(np.array([[[1.0, 2, 3], [3, 2, 1]]]))
    assert (found.halves, found.full) == pytest.approx((-1, -1))


def test_a_pair_with_a_constant_profile_does_not_count():
    found = reproducibility(np.array([[[1.0, 2, 3], [1, 2, 3]], [[1, 2, 3], [0, 0, 0]]]))
    assert (found.halves, found.pairs) == pytest.approx((1, 1))


def test_a_half_has_the_mean_profile_of_its_folds_and_a_pair_that_lost_a_fit_is_left_out():
    keys = np.array([[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]])
    values = np.array([[1.0, 2], [3, 4], [10, 20], [30, 40]])
    pairs = [Profiles(keys[1:], values[1:]), Profiles(keys, values)]
    assert half_profiles(pairs, n_folds=2).tolist() == [[[2, 3], [20, 30]]]
