import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from scipy.stats import contingency, f_oneway, spearmanr

from analysis.explanations import correlated_features
from analysis.explanations.correlated_features import association, clusters


@pytest.fixture
def mixed():
    """Two related columns of numbers, two of text, and three that do not vary."""
    x = default_rng(0).normal(size=200)
    kind = default_rng(1).choice(list("abc"), 200)
    copies_kind = default_rng(2).random(200) < 0.5
    other = np.where(copies_kind, kind, default_rng(3).choice(list("abcd"), 200))
    y = default_rng(4).normal(size=200) - x + (kind == "a")
    return pd.DataFrame({"x": x, "y": y, "kind": kind, "other": other, "constant": 1.0, "empty": np.nan, "one": "a"})


@pytest.fixture
def chained():
    """`between` is close to both `a` and `far`, which are not close to each other. `copy` has the ranks of `c`."""
    a, b, c = default_rng(0).normal(size=(3, 500))
    return pd.DataFrame({"a": a, "between": a + 0.6 * b, "far": a + 1.7 * b, "c": c, "copy": -np.exp(c)})


def cluster_lists(frame, least):
    return [cluster.tolist() for cluster in clusters(frame, least)]


def test_the_association_of_numbers_is_absolute_spearman(mixed):
    assert association(mixed)[0, 1] == pytest.approx(-spearmanr(mixed["x"], mixed["y"]).statistic)


def test_the_association_of_text_is_cramers_v(mixed):
    counts = pd.crosstab(mixed["kind"], mixed["other"]).to_numpy()
    assert association(mixed)[2, 3] == pytest.approx(contingency.association(counts))


def test_the_association_of_numbers_with_text_is_the_correlation_ratio(mixed):
    ranks_by_kind = [ranks for _, ranks in mixed["y"].rank().groupby(mixed["kind"])]
    f_statistic = f_oneway(*ranks_by_kind).statistic
    assert association(mixed)[1, 2] ** 2 == pytest.approx(2 * f_statistic / (2 * f_statistic + 197))


def test_a_column_that_does_not_vary_is_associated_with_nothing(mixed):
    assert not association(mixed)[4:].any()


def test_a_cluster_needs_every_pair_to_be_correlated(chained):
    assert cluster_lists(chained, 0.8) in ([[0, 1], [3, 4]], [[1, 2], [3, 4]])


def test_columns_with_the_same_ranks_reach_a_threshold_of_one(chained):
    assert cluster_lists(chained, 1) == [[3, 4]]


def test_a_single_column_makes_no_cluster(chained):
    assert cluster_lists(chained[["a"]], 0.8) == []


def test_blocks_of_a_wide_table_give_the_whole_matrix(monkeypatch):
    sources = default_rng(0).normal(size=(50, 3))
    noise = default_rng(1).normal(size=(50, 5)) / 9
    frame = pd.DataFrame(sources[:, [0, 1, 0, 2, 1]] + noise)
    frame.insert(2, "kind", default_rng(0).choice(list("abc"), 50))
    whole = association(frame)

    monkeypatch.setattr(correlated_features, "BLOCK_CELLS", 20)
    np.testing.assert_allclose(association(frame), whole)
    assert cluster_lists(frame, 0.8) == [[0, 3], [1, 5]]
