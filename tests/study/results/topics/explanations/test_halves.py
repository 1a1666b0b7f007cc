"""Reproducibility and orderings, from the fits to halves."""

import numpy as np
import pytest
from scipy.stats import spearmanr

import study
from analysis.explanations.profiles import KINDS
from study.results.findings.reproducibility import Outranks, agreement_text
from study.results.snapshot import Snapshot
from study.results.topics.base import Reason
from study.results.topics.explanations.halves import NoHalves
from study.results.topics.explanations.orderings import FEW_PAIRS
from study.storage.folder import StudyFolder
from tests.helpers.studies import FIXED, FORMAT_1, planted, run_here
from tests.study.results.helpers import rerun_diverging, run_small

pytestmark = pytest.mark.slow

NOISE = [f"x{number}" for number in range(1, 12)]


@pytest.fixture(scope="module")
def one_marker(tmp_path_factory):
    """x0 alone of twelve features tells the class."""
    return run_here(tmp_path_factory.mktemp("one_marker"), data=planted(1, 2), target="y", space=FIXED, halves=5)


def reasons(results):
    return {entry["reason"] for entry in results.summary["reproducibility"].values()}


@pytest.mark.parametrize("kind", KINDS)
def test_reproducibility_is_the_mean_spearman_between_the_stored_halves(one_marker, kind):
    stored = one_marker.profiles.query("purpose == 'halves' and profile == @kind")
    by_half = stored.pivot_table(index=["shuffle", "feature"], columns="repeat", values="value").round(12)
    expected = np.mean([spearmanr(pair).statistic for _, pair in by_half.groupby("shuffle")])
    entry = one_marker.summary["reproducibility"][kind]
    assert entry == pytest.approx(
        {"halves": expected, "full": 2 * expected / (1 + expected), "pairs": 5, "reason": None}
    )


def test_the_marker_outranks_all_noise_and_no_noise_is_ordered(one_marker):
    ordered = one_marker.orderings.query("ordered")
    assert set(ordered["feature"]) == {"x0"}
    assert ordered.groupby("profile")["other"].nunique().to_dict() == dict.fromkeys(KINDS, len(NOISE))
    assert one_marker.findings["orderings"].leaders == (Outranks("x0", 11),)


def test_an_ordering_counts_the_halves(one_marker):
    pair = one_marker.orderings.query("profile == 'pfi' and feature == 'x0' and other == 'x5'")
    assert pair[["share", "solutions", "statement"]].to_numpy().tolist() == [
        [1, 10, "x0 outranks x5 in 100% of halves"]
    ]


def test_without_halves_the_pairs_are_listed_but_none_is_ordered(three_markers):
    assert reasons(three_markers) == {NoHalves.NOT_ASKED}
    assert three_markers.summary["orderings"]["reason"] == NoHalves.NOT_ASKED
    assert three_markers.orderings["share"].max() == 1
    assert not three_markers.orderings["ordered"].any()


def test_a_folder_of_format_1_says_that_it_has_no_halves_and_orders_nothing():
    results = study.load(FORMAT_1)
    assert results.findings["reproducibility"].withheld is NoHalves.OLDER_FORMAT
    assert results.summary["reproducibility"]["pfi"]["halves"] is None
    assert results.orderings["ordered"].tolist() == [False] * len(results.orderings)


def test_noise_has_no_orderings(noise):
    assert noise.summary["orderings"]["reason"] == Reason.NO_SIGNAL
    assert noise.orderings.empty
    assert noise.summary["verdicts"]["orderings"] == []


def test_data_too_small_to_halve_finish_with_a_reason(tmp_path):
    results = run_here(tmp_path, data=planted(1, 8, 10), target="y", space=FIXED, halves=2)
    assert results.finished
    assert reasons(results) == {NoHalves.FEW_PEOPLE}


def test_a_model_without_a_matrix_has_the_other_profiles(tmp_path):
    results = run_small(tmp_path, model="glvq", space={"prototypes_per_class": 1}, trials=1, halves=1)
    assert results.reproducibility.dropna(subset="halves")["profile"].tolist() == ["shap_cost", "shap_out", "pfi"]
    assert results.summary["reproducibility"]["cip"]["reason"] == results.summary["stability"]["cip"]["reason"]


def test_a_pair_with_a_diverged_fit_is_left_out(small_copy, monkeypatch):
    results = rerun_diverging(small_copy, "halves", 1, monkeypatch)
    assert set(results.reproducibility["pairs"]) == {4}
    assert results.summary["orderings"]["reason"] == FEW_PAIRS


def test_halves_that_all_diverge_give_a_reason(small_copy, monkeypatch):
    run_small(small_copy, halves=1)
    assert reasons(rerun_diverging(small_copy, "halves", 6, monkeypatch)) == {NoHalves.DIVERGED}


def test_nothing_is_reported_until_every_pair_has_run(small_copy):
    folder = StudyFolder(small_copy)
    folder.remove_batch(Snapshot(folder).batches_of("halves")[-1])
    assert reasons(study.load(small_copy)) == {NoHalves.NOT_RUN}


def test_images_get_the_reproducibility_of_their_patches(pictured):
    assert study.load(pictured[0]).summary["reproducibility"]["shap_cost"]["pairs"] == 1


@pytest.mark.parametrize(
    ("halves", "full", "text"),
    [(0.28, 0.44, "0.3 to 0.4"), (0.86, 0.92, "0.9"), (-0.2, -0.2, "-0.2"), (-0.02, -0.02, "0.0")],
)
def test_a_range_is_printed_with_one_decimal(halves, full, text):
    assert agreement_text(halves, full) == text
