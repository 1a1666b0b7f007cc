import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from study.data.preprocessing import TablePreprocessor, read_preprocessor
from study.data.splits import assign_folds, shuffle_labels


@pytest.mark.parametrize("seed", range(5))
def test_folds_are_stratified_and_even(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(4), [53, 21, 7, 2]))
    counts = pd.crosstab(assign_folds(labels, np.arange(83), 5, rng), labels).to_numpy()
    assert counts.shape == (5, 4)
    assert np.ptp(counts, axis=0).max() == np.ptp(counts.sum(axis=1)) == 1


def test_groups_stay_together_and_every_seed_gives_other_folds():
    groups = np.repeat(np.arange(20), np.arange(1, 21))
    partitions = set()
    for seed in range(5):
        folds = assign_folds(groups % 2, groups, 4, np.random.default_rng(seed))
        assert pd.Series(folds).groupby(groups).nunique().max() == 1
        assert pd.crosstab(folds, groups % 2).min().min() > 0
        partitions.add(tuple(pd.factorize(folds)[0]))
    assert len(partitions) == 5


@pytest.mark.parametrize("size", [1, 4])
def test_shuffles_keep_the_make_up_of_equal_groups(size):
    rng = np.random.default_rng(0)
    groups, labels = rng.permutation(200) // size, rng.integers(0, 2, 200)
    shuffled = shuffle_labels(labels, groups, rng)
    before, after = (sorted(pd.Series(values).groupby(groups).mean()) for values in (labels, shuffled))
    assert before == after
    assert 0.4 < np.mean(shuffled == labels) < 0.6


@pytest.mark.parametrize("mixed", [0, 1])
def test_groups_of_unequal_size_lose_their_labels_too(mixed):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(20), np.arange(10, 30))
    labels = groups % 2
    labels[0] += mixed
    shuffles = [shuffle_labels(labels, groups, rng) for _ in range(50)]
    assert np.mean(shuffles == labels) == pytest.approx(0.5, abs=0.05)
    assert all((pd.Series(shuffled).groupby(groups).nunique() > 1).sum() <= mixed for shuffled in shuffles)


def test_number_coding_equals_scikit_learn():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal(size=(40, 3)), columns=list("abc")).mask(rng.random((40, 3)) < 0.2)
    reference = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(frame[:30])
    coding = read_preprocessor(TablePreprocessor.fit(frame[:30]).to_json())
    np.testing.assert_allclose(coding.apply(frame[30:]), reference.transform(frame[30:]))


def test_text_has_total_variance_one_and_constants_are_zero():
    frame = pd.DataFrame({"ward": ["a", "b", "b", None, "new"], "same": [0.1] * 4 + [7], "none": [np.nan] * 4 + [1]})
    coding = TablePreprocessor.fit(frame[:4])
    assert coding.feature_of.tolist() == [0, 0, 0, 1, 2]
    coded = coding.apply(frame)
    assert coded[:4, :3].var(axis=0).sum() == pytest.approx(1)
    assert (coded[4, :3] < 0).all()
    assert not coded[:, 3:].any()
