import itertools

import numpy as np
import pytest
from numpy.random import default_rng
from scipy.stats import spearmanr

from analysis.explanations import stability
from analysis.explanations.stability import Chance


def keys_of_one_repeat(n_folds):
    return np.array([(0, fold, 0) for fold in range(n_folds)])


@pytest.fixture
def tied_profiles():
    return default_rng(0).integers(0, 4, (6, 12)).astype(float)


def test_spearman_equals_scipys_with_ties(tied_profiles):
    expected = spearmanr(tied_profiles.T).statistic
    np.testing.assert_allclose(stability.spearman(tied_profiles), expected, atol=1e-12)


def test_pairs_with_a_constant_profile_are_counted_and_left_out(tied_profiles):
    profiles = tied_profiles[:3]
    profiles[0] = 0.3
    measured = stability.between_folds(stability.spearman(profiles), keys_of_one_repeat(3))
    assert measured.pairs == 1
    assert measured.undefined == 2
    assert measured.mean == pytest.approx(spearmanr(profiles[1], profiles[2]).statistic)


def test_agreement_with_constant_profiles_is_undefined(tied_profiles):
    assert np.isnan(stability.agreement(np.zeros((2, 5)), tied_profiles[1:3, :5]).mean)


def test_stability_pairs_different_folds_of_one_repeat():
    keys = np.array(list(itertools.product(range(2), range(3), range(2))))
    profiles = default_rng(0).random((len(keys), 8))
    repeats, folds, _ = keys.T
    expected = []
    for first, second in itertools.combinations(range(len(keys)), 2):
        if repeats[first] == repeats[second] and folds[first] != folds[second]:
            expected.append(spearmanr(profiles[first], profiles[second]).statistic)

    measured = stability.between_folds(stability.spearman(profiles), keys)
    assert measured.pairs == 24
    assert measured.mean == pytest.approx(np.mean(expected))


def test_ranks_start_at_the_most_important_and_rounding_error_is_a_tie():
    assert stability.ranks(np.array([[0.3, 0.1 + 0.2, 0.9, 0.0]])).tolist() == [[2.5, 2.5, 1, 4]]


def test_the_range_of_ranks_has_the_median_and_both_ends():
    profiles = np.array([[0.3, 0.1 + 0.2, 0.9, 0.0], [0.5, 0.4, 0.9, 0.0], [0.2, 0.4, 0.9, 0.0]])
    assert stability.rank_range(profiles).tolist() == [[2.5, 2.5, 1, 4], [2, 2, 1, 4], [3, 3, 1, 4]]


def test_nogueiras_index_equals_its_definition():
    profiles = default_rng(0).random((6, 10)) + np.linspace(0, 1, 10)
    third_largest = np.sort(profiles, axis=1)[:, [-3]]
    chosen = profiles >= third_largest
    expected = 1 - chosen.var(axis=0, ddof=1).mean() / (0.3 * 0.7)
    measured = stability.between_folds(stability.nogueira(profiles, 3), keys_of_one_repeat(6))
    assert measured.mean == pytest.approx(expected)


def test_nogueiras_index_is_undefined_for_a_constant_profile():
    assert np.isnan(stability.nogueira(np.array([[1.0, 1, 1], [3, 2, 1]]), 1)[0, 1])


def test_ccm_cosine_sees_the_matrix_not_its_factor():
    omega = default_rng(0).normal(size=(3, 5))
    other = default_rng(1).normal(size=(2, 5))
    rotation, _ = np.linalg.qr(default_rng(2).normal(size=(3, 3)))
    ccm = (omega.T @ omega).ravel()
    other_ccm = (other.T @ other).ravel()
    expected = ccm @ other_ccm / np.linalg.norm(ccm) / np.linalg.norm(other_ccm)
    assert stability.ccm_cosine([omega, rotation @ omega, other])[0] == pytest.approx([1, 1, expected])


def test_the_tied_share_is_that_of_the_median_fit():
    assert stability.tied_share(np.array([[0, 0, 0, 1.0], [0, 0, 2, 1], [0, 0, 0, 0]])) == 0.75


def test_a_shuffle_that_equals_the_observed_figure_reaches_it():
    assert Chance.from_shuffles(0.5, [0.0, 0.25, 0.5]) == Chance(mean=0.25, high=0.5, p_value=0.5)


def test_mostly_undefined_shuffles_give_a_p_value_but_no_level():
    chance = Chance.from_shuffles(0.5, [np.nan, np.nan, 0.25])
    assert chance.p_value == 0.25
    assert np.isnan([chance.mean, chance.high]).all()
