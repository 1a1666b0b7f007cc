import numpy as np
import pytest
from scipy import stats

from analysis.explanations import orderings as module
from analysis.explanations.orderings import compare, orderings

# Ten fits, and one with a constant profile.
PROFILES = np.repeat([[1.0, 3, 2], [2, 3, 1], [3, 1, 1], [0, 0, 0]], [6, 3, 1, 1], axis=0)


def ordered(profiles):
    table = orderings(profiles)
    return set(table.loc[table["ordered"], ["feature", "other"]].itertuples(index=False, name=None))


def halves_around(shares, error, n_pairs):
    """Each pair's halves lie `error` above and below those shares."""
    return np.tile(np.array(shares) + np.outer([1, -1], error), (n_pairs, 1, 1))


def test_shares_of_known_profiles():
    found = set(compare(PROFILES).itertuples(index=False, name=None))
    assert found == {(1, 0, 0.9, False), (1, 2, 0.9, False), (2, 0, 0.6, False)}


def test_constant_profiles_order_nothing():
    assert orderings(np.zeros((10, 2, 3))).empty


def test_one_feature_has_no_pairs():
    assert orderings(np.ones((10, 2, 1))).empty


@pytest.mark.parametrize(("factor", "expected"), [(1.01, {(0, 1)}), (0.99, set())])
def test_two_features_are_ordered_from_the_threshold_of_a_t_test(factor, expected):
    lead = factor * 0.02 * stats.t.isf(0.025 / 15, 10)
    assert ordered(halves_around([0.5 + lead / 2, 0.5 - lead / 2], [0.01, -0.01], 10)) == expected


def test_an_error_that_is_small_by_luck_orders_nothing():
    assert ordered(halves_around([0.26, 0.24, 0.25, 0.25], [0, 0, 0.1, -0.1], 10)) == set()


def test_copies_of_a_column_are_not_ordered_by_rounding():
    assert ordered(halves_around([0.1 + 0.2, 0.3, 0.4], [0, 0, 0], 10)) == {(2, 0), (2, 1)}


def test_too_few_pairs_order_nothing():
    assert ordered(halves_around([0.9, 0.1], [1e-3, -1e-3], 5)) == {(0, 1)}
    assert ordered(halves_around([0.9, 0.1], [1e-3, -1e-3], 4)) == set()


def test_features_beyond_the_list_still_count_in_the_adjustment(monkeypatch):
    monkeypatch.setattr(module, "MAX_FEATURES", 2)
    error = np.zeros(100)
    error[:2] = [0.001, -0.001]
    shares = np.full(100, 0.008)
    shares[:2] = [0.112, 0.104]  # t = 4, which is enough among 15 comparisons but not among 4,950
    assert ordered(halves_around(shares, error, 10)) == set()


@pytest.mark.parametrize("spreads", [[1] * 2, [1] * 12, [1] * 6 + [0.1] * 6], ids=["two", "alike", "unalike"])
def test_equal_features_with_normal_errors_are_seldom_ordered(spreads):
    rng = np.random.default_rng(0)
    wrong = []
    for _ in range(150):
        sample_error, *of_pairs = rng.normal(size=(11, len(spreads))) * spreads
        profiles = 100 + sample_error + np.stack([of_pairs, np.negative(of_pairs)], axis=1)
        wrong.append(orderings(profiles)["ordered"].any())
    assert np.mean(wrong) <= 0.05
