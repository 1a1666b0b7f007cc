import numpy as np
import pytest
from numpy.random import default_rng
from scipy import stats

from analysis.explanations.reliance import Reliance
from analysis.explanations.verdicts import (
    ALWAYS,
    FOLD_DEPENDENCE,
    NEVER,
    SOMETIMES,
    class_shares,
    detectable_shift,
    important_share,
    judge,
    judge_by_fold,
    top_share,
)

# Ten solutions, and one with a constant profile.
PROFILES = np.repeat([[1.0, 3, 2], [2, 3, 1], [3, 1, 1], [0, 0, 0]], [6, 3, 1, 1], axis=0)
N_PEOPLE = 100


def losses(*means, seed=0):
    """(features, people), with exactly these means and a standard deviation of 1."""
    scatter = stats.zscore(default_rng(seed).normal(size=(len(means), N_PEOPLE)), axis=1, ddof=1)
    return scatter + np.array(means)[:, None]


def trial(plain, conditional=None):
    conditional = np.empty((0, N_PEOPLE)) if conditional is None else conditional
    return Reliance(np.ones(N_PEOPLE), plain.sum(axis=0), plain, conditional)


def test_a_set_must_pass_both_its_own_test_and_that_of_its_association():
    table = judge([trial(losses(1, 1, 0))], association=np.array([1e-4, 0.3, 1e-4]))
    assert table["p_value"].tolist() == pytest.approx([1e-4, 0.3, 0.5])
    assert table["verdict"].tolist() == [ALWAYS, NEVER, NEVER]


def test_the_p_value_is_that_of_a_t_test_with_a_wider_error():
    lost = losses(0.3, 0.1)
    t_statistics = stats.ttest_1samp(lost, 0, axis=1).statistic
    expected = stats.t.sf(t_statistics / FOLD_DEPENDENCE, N_PEOPLE - 1)
    assert judge([trial(lost)])["p_value"].tolist() == pytest.approx(expected)


def test_more_trials_of_the_same_people_are_no_more_evidence():
    one = trial(losses(0.3, 0.1))
    assert judge([one] * 5)["p_value"].tolist() == pytest.approx(judge([one])["p_value"].tolist())


def test_a_feature_that_would_pass_alone_is_not_shown_among_many():
    assert judge([trial(losses(0.3, 0))])["verdict"][0] == ALWAYS
    assert judge([trial(losses(0.3, *[0] * 30))])["verdict"][0] == NEVER


def test_many_modest_features_have_low_false_discovery_rates_though_none_passes_holm():
    table = judge([trial(losses(*[0.3] * 20, *[0] * 20))])
    assert set(table["verdict"]) == {NEVER}
    assert table["q_value"][:20].tolist() == pytest.approx(2 * table["p_value"][:20])


def test_effects_are_shares_whose_intervals_are_those_of_a_bootstrap():
    lost = losses(3, 1)
    table = judge([trial(lost)])
    assert table["effect"].tolist() == pytest.approx([0.75, 0.25])
    drawn = lost[:, default_rng(1).integers(N_PEOPLE, size=(5000, N_PEOPLE))].mean(axis=2)
    error = (drawn[0] / drawn.sum(axis=0)).std()
    assert table["effect_high"][0] - 0.75 == pytest.approx(1.984 * FOLD_DEPENDENCE * error, rel=0.04)


def test_models_that_separate_nothing_have_no_effects():
    assert judge([trial(losses(0.1, -0.2))])["effect"].isna().all()


def test_a_feature_that_no_model_touches_is_not_shown_to_matter():
    table = judge([trial(np.vstack([losses(1), np.zeros(N_PEOPLE)]))] * 2)
    assert table.loc[1, ["verdict", "effect", "p_value"]].tolist() == [NEVER, 0, 0.5]


def test_a_verdict_depends_on_the_model_only_where_one_trial_hardly_uses_the_feature():
    lost = losses(1, 1, 0)
    other = lost * np.array([[0.5], [0.05], [0.05]])
    assert judge([trial(lost), trial(other)])["verdict"].tolist() == [ALWAYS, SOMETIMES, NEVER]


def test_trials_that_may_differ_only_by_luck_do_not_make_a_verdict_depend_on_the_model():
    assert judge([trial(losses(0.7)), trial(losses(0.1, seed=1))])["verdict"].tolist() == [ALWAYS]


def test_a_feature_that_only_corrects_another_matters_by_its_conditional_test():
    table = judge([trial(losses(1, 0, 1), conditional=losses(1, 1, 0))])
    assert table["verdict"].tolist() == [ALWAYS] * 3
    assert table["adds_to_others"].tolist() == [True, True, False]


def test_without_conditional_evidence_it_is_unknown_what_a_feature_adds():
    assert judge([trial(losses(1, 0))])["adds_to_others"].isna().all()


def test_a_person_with_rows_in_two_classes_is_shared_between_them():
    assert class_shares(np.array([0, 0, 0, 1]), people=np.array([0, 0, 1, 1])).tolist() == [0.75, 0.25]


def test_the_detectable_shift_grows_with_fewer_people_more_tests_and_unequal_classes():
    equal = np.array([0.5, 0.5])
    usual = detectable_shift(equal, n_people=200, n_tests=24, n_shuffles=30)
    assert detectable_shift(equal, 50, 24, 30) == pytest.approx(2 * usual, abs=0.11)
    assert detectable_shift(equal, 200, 5000, 30) > usual
    assert detectable_shift(np.array([0.9, 0.1]), 200, 24, 30) > 2 * usual


def test_importance_in_a_solution_needs_both_size_and_significance():
    pfi = np.array([[1, 0.5, 0.05, -1, 20]])  # the last is a cluster's, which does not set the scale
    p_values = np.array([[0.01, 0.2, 0.01, 0.01, 0.01]])
    assert important_share(pfi, p_values, n_features=4).tolist() == [1, 0, 0, 0, 1]


def test_by_fold_a_feature_must_pass_nearly_every_fold_and_holm_too():
    p_values = np.full((2, 100), 0.5)
    p_values[:, :3] = [[1e-4, 0.04, 1e-12], [1e-4, 0.04, 0.2]]
    assert judge_by_fold(np.ones((2, 100)), p_values, n_features=100, n_folds=2)[:3] == [ALWAYS, NEVER, NEVER]


def test_top_shares_of_known_profiles():
    assert top_share(PROFILES, 1) == pytest.approx([0.1, 0.9, 0])
