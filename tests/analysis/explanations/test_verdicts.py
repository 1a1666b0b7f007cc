import numpy as np
import pytest

from analysis.explanations.verdicts import ALWAYS, NEVER, SOMETIMES, important, orderings, top_share, verdicts

# Ten solutions, and one with a constant profile.
PROFILES = np.repeat([[1.0, 3, 2], [2, 3, 1], [3, 1, 1], [0, 0, 0]], [6, 3, 1, 1], axis=0)


def test_importance_needs_both_size_and_significance():
    pfi = np.array([[1, 0.5, 0.05, -1, 20]])  # the last is a cluster's, which does not set the scale
    p_values = np.array([[0.01, 0.2, 0.01, 0.01, 0.01]])
    assert important(pfi, p_values, features=4).tolist() == [[True, False, False, False, True]]


def test_always_and_never_include_their_thresholds():
    assert verdicts(np.array([27 / 30, 0.89, 0.11, 3 / 30])) == [ALWAYS, SOMETIMES, SOMETIMES, NEVER]


def test_top_shares_of_known_profiles():
    assert top_share(PROFILES, 1) == pytest.approx([0.1, 0.9, 0])


def test_orderings_of_known_profiles():
    found = set(orderings(PROFILES).itertuples(index=False, name=None))
    assert found == {(1, 0, 0.9, True), (1, 2, 0.9, True), (2, 0, 0.6, False)}


def test_constant_profiles_order_nothing():
    assert orderings(np.zeros((2, 3))).empty
