import numpy as np
import pytest
from numpy.random import default_rng

from analysis.explanations import profiles

OMEGA = np.array([[1.0, -2, 2]]) / 3


def test_profiles_of_a_known_matrix():
    feature_of = np.arange(3)
    np.testing.assert_allclose(profiles.cip(OMEGA, feature_of), [5 / 9, 10 / 9, 10 / 9])
    np.testing.assert_allclose(profiles.ccm(OMEGA, feature_of)[0], [1 / 9, -2 / 9, 2 / 9])


def test_the_inputs_of_one_feature_are_taken_together():
    feature_of = np.array([0, 1, 1])
    np.testing.assert_allclose(profiles.ccm(OMEGA, feature_of) * 9, [[1, 8**0.5], [8**0.5, 8]])
    np.testing.assert_allclose(profiles.relevance(OMEGA, feature_of), [1 / 9, 8 / 9])


@pytest.mark.parametrize(("omega", "directions"), [(OMEGA, 1), (np.eye(4) / 2, 4)])
def test_the_effective_rank_counts_equal_directions(omega, directions):
    assert profiles.effective_rank(omega) == pytest.approx(directions)


def test_blocks_of_a_wide_table_give_the_whole_cip(monkeypatch):
    omega = default_rng(0).normal(size=(3, 9))
    feature_of = np.array([0, 1, 1, 2, 3, 3, 3, 4, 5])
    whole = np.abs(profiles.ccm(omega, feature_of)).sum(axis=1)

    monkeypatch.setattr(profiles, "BLOCK_CELLS", 20)
    np.testing.assert_allclose(profiles.cip(omega, feature_of), whole)
    np.testing.assert_allclose(profiles.cip(omega, np.arange(9)), np.abs(omega.T @ omega).sum(axis=1))
