"""The table of differences, against SciPy's tests and known answers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.effects import differences as module
from analysis.effects.differences import EFFECT, FOLD_CHANGE, differences

LABELS = np.repeat([0, 1], [15, 25])
PEOPLE = np.arange(40)


def shifted(n_features=6):
    """Class 1 lies higher, and is more spread out."""
    values = np.random.default_rng(0).normal(size=(40, n_features))
    values[LABELS == 1] = 1.5 * values[LABELS == 1] + 1.5
    return pd.DataFrame(values + 20).add_prefix("x")


def only_row(column, labels=LABELS, people=PEOPLE, **options):
    return differences(pd.DataFrame({"x": column}), labels, people, **options).iloc[0]


def test_the_p_value_is_the_larger_of_welchs_and_the_rank_sum_tests():
    features = shifted(30)
    low, high = features[LABELS == 0], features[LABELS == 1]
    welch = stats.ttest_ind(low, high, equal_var=False).pvalue
    ranks = stats.mannwhitneyu(low, high, method="asymptotic", use_continuity=False).pvalue
    table = differences(features, LABELS, PEOPLE)
    assert (welch > ranks).any() and (welch < ranks).any()
    assert table["p_value"].tolist() == pytest.approx(np.maximum(welch, ranks))
    assert table["q_value"].tolist() == pytest.approx(stats.false_discovery_control(np.maximum(welch, ranks)))


def test_the_effect_is_cohens_d_and_the_fold_change_a_ratio_of_means():
    features = shifted()
    low, high = features[LABELS == 0], features[LABELS == 1]
    table = differences(features, LABELS, PEOPLE)
    cohens_d = (high.mean() - low.mean()) / np.sqrt((high.var() + low.var()) / 2)
    assert table["direction"].tolist() == [1] * 6
    assert table["effect"].tolist() == pytest.approx(cohens_d.tolist())
    assert table["fold_change"].tolist() == pytest.approx((high.mean() / low.mean()).tolist())


def test_a_logged_fold_change_has_welchs_interval_of_the_logarithms():
    logarithms = shifted()["x0"] / 10
    row = only_row(np.exp(logarithms), logged=["x"])
    interval = stats.ttest_ind(logarithms[LABELS == 1], logarithms[LABELS == 0], equal_var=False).confidence_interval()
    assert row["statistic"] == "geometric mean"
    assert row[FOLD_CHANGE[1:]].tolist() == pytest.approx(np.exp(interval))


def test_people_in_both_classes_get_the_paired_interval():
    rng = np.random.default_rng(0)
    before = rng.normal(size=20)
    after = before + rng.normal(0.2, 0.1, 20)
    row = only_row(np.exp([*before, *after]), np.repeat([0, 1], 20), np.tile(np.arange(20), 2), logged=["x"])
    assert row[FOLD_CHANGE[1:]].tolist() == pytest.approx(np.exp(stats.ttest_rel(after, before).confidence_interval()))
    assert row["p_value"] < 0.001 < stats.ttest_ind(after, before).pvalue
    assert row["people"] == 20


def test_copies_of_a_persons_row_change_nothing():
    features = shifted()
    rows = PEOPLE.repeat(np.random.default_rng(0).integers(1, 9, 40))
    copied = differences(features.iloc[rows], LABELS[rows], rows)
    pd.testing.assert_frame_equal(copied, differences(features, LABELS, PEOPLE))


def test_gaps_are_left_out():
    column = shifted()["x0"].mask(PEOPLE % 4 == 0)
    known = column.notna().to_numpy()
    pd.testing.assert_series_equal(only_row(column), only_row(column[known], LABELS[known], PEOPLE[known]))


def test_a_long_upper_tail_is_compared_by_logarithms_unasked():
    column = np.exp(shifted()["x0"] - 20)
    pd.testing.assert_series_equal(only_row(column), only_row(column, logged=["x"]))


def test_negative_values_have_no_fold_change():
    row = only_row(shifted()["x0"] - 20)
    assert row[FOLD_CHANGE].isna().all()
    assert row[EFFECT].notna().all()


def test_of_three_classes_the_highest_is_set_against_the_lowest_with_a_wider_interval():
    labels = np.repeat([0, 1, 2], 20)
    column = np.random.default_rng(0).normal(np.array([21, 23, 20])[labels])
    row = only_row(column, labels, np.arange(60))
    of_pair = only_row(column[20:], labels[20:] - 1, np.arange(40))
    assert row[["direction", "against"]].tolist() == [1, 2]
    assert row["effect"] == pytest.approx(of_pair["effect"])
    assert row["effect_low"] < of_pair["effect_low"]


def test_a_class_of_two_people_is_not_compared():
    row = only_row([*shifted()["x0"], 25, 25], np.array([*LABELS, 2, 2]), np.arange(42), logged=["x"])
    pd.testing.assert_series_equal(row, only_row(shifted()["x0"], logged=["x"]))


def test_text_is_represented_by_its_clearest_category():
    column = pd.Series(["a"] * 12 + ["b", "b", "c"] + ["a"] * 5 + ["b", "c"] * 10)
    row = only_row(column)
    assert row[["category", "direction", "statistic"]].tolist() == ["a", 0, "share"]
    assert row[["in_direction", "in_against", "fold_change"]].tolist() == pytest.approx([0.8, 0.2, 4])
    assert row["effect"] == pytest.approx(1.287, abs=0.001)  # Cohen's h of 0.8 and 0.2
    assert row["p_value"] == pytest.approx(3 * only_row((column == "a").astype(float))["p_value"])


def test_of_no_and_yes_the_row_is_about_yes():
    assert only_row(np.where(PEOPLE % 20 > 12, "yes", "no"))["category"] == "yes"


def test_a_category_that_a_small_class_lacks_by_luck_is_no_find():
    labels = np.repeat([0, 1], [10, 200])
    row = only_row((np.arange(210) >= 190).astype(float), labels, np.arange(210))
    assert row["p_value"] > 0.2
    assert row["effect_low"] < 0.01


@pytest.mark.parametrize("column", [[0.1] * 40, ["same"] * 40, [np.nan] * 15 + list(range(25))])
def test_a_feature_that_cannot_be_compared_has_no_direction_and_no_test(column):
    row = only_row(column)
    assert row["direction"] == -1
    assert row[[*EFFECT, "p_value", "q_value"]].isna().all()


def test_a_feature_that_is_constant_within_classes_differs_without_an_effect():
    row = only_row(LABELS * 0.1 + 0.2)
    assert row["direction"] == 1
    assert row["p_value"] < 1e-6
    assert row[EFFECT].isna().all()


def test_the_size_of_the_blocks_changes_nothing(monkeypatch):
    features = shifted().assign(ward=list("abcde") * 8)
    whole = differences(features, LABELS, PEOPLE)
    monkeypatch.setattr(module, "BLOCK_CELLS", 80)
    pd.testing.assert_frame_equal(differences(features, LABELS, PEOPLE), whole)
