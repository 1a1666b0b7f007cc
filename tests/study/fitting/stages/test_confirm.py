"""What a study reports comes from splits that had no part in choosing."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import study
from study.storage.folder import StudyFolder


@pytest.fixture(scope="module")
def results(finished):
    return study.load(finished)


def stability_by_repeat(results, purpose, kind):
    """The mean rank correlation between the folds of each cross-validation."""
    profiles = results.profiles.query("purpose == @purpose and profile == @kind")
    stabilities = []
    for _, of_repeat in profiles.groupby("repeat"):
        folds = [of_fold["value"] for _, of_fold in of_repeat.groupby("fold")]
        stabilities.append(np.mean([spearmanr(*pair).statistic for pair in itertools.combinations(folds, 2)]))
    return stabilities


def test_every_repeat_of_the_search_and_the_confirmation_divides_the_rows_anew(finished):
    folder = StudyFolder(finished)
    repeats = [*folder.folds("search"), *folder.folds("confirm")]
    assert len({tuple(pd.factorize(folds)[0]) for folds in repeats}) == 4


@pytest.mark.parametrize("kind", ["cip", "pfi"])
def test_the_reported_stability_is_that_of_the_confirmation(results, kind):
    confirmed = stability_by_repeat(results, "confirm", kind)
    assert results.summary["stability"][kind]["spearman"] == pytest.approx(np.mean(confirmed))


@pytest.mark.parametrize("kind", ["cip", "pfi"])
def test_its_chance_level_is_that_of_the_shuffles(results, kind):
    shuffled = stability_by_repeat(results, "shuffle", kind)
    assert len(shuffled) == 19
    assert results.summary["stability"][kind]["chance"] == pytest.approx(np.mean(shuffled))
