"""The profiles of fits find what was planted."""

import numpy as np
import pytest

import study
from analysis.explanations.profiles import KINDS
from tests.helpers.studies import FIXED, patients, run_here

FIELDS = {"target": "diagnosis", "space": FIXED, "verdict_trials": 0}


def test_a_planted_feature_ranks_first_in_every_profile(finished):
    marker = study.load(finished).features.query("feature == 'marker'")
    assert marker["profile"].tolist() == list(KINDS)
    assert (marker[["rank_median", "rank_low", "rank_high"]] == 1).all(axis=None)


@pytest.mark.slow
def test_pfi_finds_a_planted_feature_when_each_fold_is_one_subject(tmp_path):
    results = run_here(tmp_path, data=patients(60).assign(who=np.arange(60) % 6), group="who", folds=6, **FIELDS)
    assert results.summary["stability"]["pfi"]["top_features"][0] == "marker"


@pytest.mark.slow
def test_the_pfi_of_accuracy_counts_whole_mistakes(tmp_path):
    results = run_here(tmp_path, data=patients(), explain={"pfi_score": "accuracy", "pfi_repeats": 3}, **FIELDS)
    n_answers = 30 * 3  # held-out rows, and shuffles of a column
    mistakes = results.profiles.query("profile == 'pfi'")["value"] * n_answers
    assert mistakes.max() > 10
    np.testing.assert_allclose(mistakes, mistakes.round(), atol=1e-9)
