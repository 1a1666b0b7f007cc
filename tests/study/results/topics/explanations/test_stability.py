"""How far profiles hold between folds, and where their variation comes from."""

import itertools

import numpy as np
import pytest
from scipy.stats import spearmanr

import study
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder


def test_stability_is_the_mean_spearman_between_the_confirmed_folds(three_markers):
    confirmed = three_markers.profiles.query("purpose == 'confirm' and profile == 'pfi'")
    by_fold = confirmed.pivot(index="feature", columns="fold", values="value")
    by_pair = spearmanr(by_fold).statistic[np.triu_indices(3, 1)]
    assert three_markers.summary["stability"]["pfi"]["spearman"] == pytest.approx(by_pair.mean())


def test_every_fold_finds_the_same_top_three_markers(three_markers):
    assert three_markers.summary["stability"]["pfi"]["top_k"]["nogueira"] == 1


def test_the_ccm_similarity_is_the_mean_cosine_between_the_stored_matrices(small_folder, small):
    folder = StudyFolder(small_folder)
    omegas = [fit.arrays["omega"] for fit in folder.stored_fits(Snapshot(folder).batch_of("confirm")).values()]
    matrices = [(omega.T @ omega).ravel() for omega in omegas]
    units = [matrix / np.linalg.norm(matrix) for matrix in matrices]
    cosines = [first @ second for first, second in itertools.combinations(units, 2)]
    assert small.findings["stability"].ccm.mean == pytest.approx(np.mean(cosines))


def test_the_matrices_of_real_labels_are_more_alike_than_those_of_shuffled_ones(finished):
    ccm = study.load(finished).findings["stability"].ccm
    assert ccm.chance < ccm.mean


def test_the_sources_of_variation_add_up_to_one(three_markers):
    shares = three_markers.variation[["split", "seed", "settings", "sampling"]]
    assert shares.sum(axis=1).tolist() == pytest.approx([1] * 5)


def test_only_a_sampled_profile_varies_by_sampling(three_markers):
    sampling = three_markers.variation.set_index("profile")["sampling"]
    assert sampling["cip"] == 0
    assert sampling["pfi"] > 0


def test_one_prototype_a_class_does_not_vary_by_seed(three_markers):
    assert three_markers.variation["seed"].max() < 0.01


def test_two_strategies_vary_mostly_by_settings(two_strategies):
    largest = two_strategies.findings["variation"].sources[0]
    assert largest.source == "settings"
    assert largest.share > 0.8
