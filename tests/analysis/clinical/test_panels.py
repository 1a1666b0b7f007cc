"""The choice of a panel's features, and of the smallest panel."""

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency
from sklearn.feature_selection import f_classif

from analysis.clinical.held_out import Measure
from analysis.clinical.panels import ScoredModel, choose_features, sizes_for, smallest_not_worse
from study.data.preprocessing.table import TablePreprocessor


def choose(frame, labels, count):
    preprocessor = TablePreprocessor.fit(frame)
    chosen = choose_features(preprocessor.apply(frame), preprocessor.feature_of, labels, len(labels), count)
    return frame.columns[chosen].tolist()


def test_the_first_feature_has_the_largest_f_statistic():
    labels = np.arange(90) % 3
    for seed in range(5):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(90, 30))).add_prefix("x")
        assert choose(frame, labels, 1) == [frame.columns[f_classif(frame, labels)[0].argmax()]]


def test_text_columns_are_ranked_by_their_p_values_and_not_by_their_categories():
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 2
    few = np.where(rng.random(200) < 0.4 + 0.2 * labels, "a", "b")
    frame = pd.DataFrame({"many": rng.integers(30, size=200), "few": few}).astype("str")
    many, few = (chi2_contingency(pd.crosstab(frame[name], labels), correction=False) for name in frame)
    assert many.statistic > few.statistic
    assert many.pvalue > few.pvalue
    assert choose(frame, labels, 1) == ["few"]


def test_constant_features_come_last_and_none_comes_twice():
    frame = pd.DataFrame({"flat": 1.0, "same": "a", "noise": np.random.default_rng(0).normal(size=20)})
    assert choose(frame, np.arange(20) % 2, 3) == ["noise", "flat", "same"]


def test_a_panel_leaves_some_feature_out():
    assert sizes_for(5) == [1, 2, 3]
    assert sizes_for(1) == []


def test_the_smallest_panel_beats_guessing_and_is_not_shown_to_be_worse():
    guessing = ScoredModel(Measure(0.6, 0.45, 0.7), Measure(-0.1, -0.3, 0.1))
    worse = ScoredModel(Measure(0.7, 0.6, 0.8), Measure(-0.1, -0.2, -0.01))
    enough = ScoredModel(Measure(0.7, 0.6, 0.8), Measure(-0.1, -0.2, 0.01))
    assert smallest_not_worse({1: guessing, 2: worse, 3: enough, 5: enough}) == 3
    assert smallest_not_worse({1: guessing, 2: worse}) is None
