"""One scenario for each warning. Those of diverged fits are in test_divergence.py."""

import numpy as np
import pandas as pd
import pytest

import study
from study.config.space import Range
from study.results.warnings import data, explanations, prototypes, run, scores
from study.results.warnings.search_space import BestAtEdge, Edge, edge_at
from tests.helpers.studies import BRIEF_EXPLAIN, FIXED, patients, planted, run_here
from tests.study.results.helpers import run_small, small_table, warnings_of_kind, with_manifest, with_stored_fits

pytestmark = pytest.mark.slow


def confirmed_with(path, **figures):
    """Open the study as if each fit of its confirmation had those figures."""
    return with_stored_fits(path, "confirm", lambda fits: fits.assign(**figures))


@pytest.fixture(scope="module")
def one_huge_marker(tmp_path_factory):
    """45 rows that one feature separates, so that changing any other changes no prediction."""
    explain = {"pfi_score": "accuracy", "pfi_repeats": 2, "background": 5}
    space = {**FIXED, "logdet_weight": 0}
    return run_here(tmp_path_factory.mktemp("huge"), data=planted(1, 8, 45), target="y", space=space, explain=explain)


def test_a_sound_study_has_no_warning(small):
    assert small.warnings == []


def test_profiles_that_do_not_beat_their_shuffles_are_named(finished):
    results = study.load(finished)
    weak = results.stability.query("purpose == 'confirm' and p_value > 0.05")["profile"]
    assert warnings_of_kind(results, explanations.StabilityAtChance) == [explanations.StabilityAtChance(tuple(weak))]


def test_a_study_that_was_stopped_is_unfinished(tmp_path):
    assert run_small(tmp_path, stop_after=1).warnings == [run.Unfinished()]


def test_noise_is_no_better_than_chance(noise):
    assert warnings_of_kind(noise, scores.NoBetterThanChance) == [scores.NoBetterThanChance()]


def test_noise_is_no_better_than_the_majority_class(noise):
    expected = scores.NoBetterThanMajority(accuracy=noise.summary["confirmation"]["accuracy"], majority=0.5)
    assert warnings_of_kind(noise, scores.NoBetterThanMajority) == [expected]


def test_a_class_that_is_hardly_found_is_named(small_copy):
    results = confirmed_with(small_copy, recalls=[[1.0, 0.1]] * 3)
    assert warnings_of_kind(results, scores.MissedClasses) == [scores.MissedClasses(("1",))]


def test_housekeeping_comes_after_what_bears_on_the_conclusion(tmp_path):
    table = patients().assign(site=["here"] * 80 + ["there"] * 10, constant=1.0)
    table["outcome code"] = table["diagnosis"].str.upper()
    results = run_here(tmp_path, data=table, target="diagnosis", sensitive="site", space=FIXED)

    codes = [warning.code for warning in results.warnings]
    assert (
        codes.index("possible_leak") < codes.index("small_groups") < codes.index("data") < codes.index("reading_note")
    )
    severities = [warning.severity for warning in results.warnings]
    assert severities == sorted(severities, key=["critical", "major", "minor"].index)


def test_warnings_that_were_stored_without_their_kind_count_as_doubts(small_copy):
    results = with_manifest(small_copy, warnings=("Two rows are alike.", "A column is empty."), warning_kinds=None)
    found = warnings_of_kind(results, data.AboutTheData)
    assert [warning.to_dict()["sentence"] for warning in found] == ["Two rows are alike.", "A column is empty."]


def test_a_small_sensitive_group_is_named(tmp_path):
    table = small_table().assign(sex=np.repeat(["f", "m", "x"], [60, 61, 29]))
    results = run_small(tmp_path, data=table)
    assert warnings_of_kind(results, data.SmallGroups) == [data.SmallGroups(("x",))]


def test_a_matrix_of_nearly_full_rank_is_near_the_identity(small_copy):
    found = warnings_of_kind(confirmed_with(small_copy, rank_share=0.875), explanations.MatrixNearIdentity)
    assert found == [explanations.MatrixNearIdentity(rank_share=0.875, has_penalty=True)]


def test_a_matrix_without_a_penalty_collapses_on_one_marker(one_huge_marker):
    [warning] = warnings_of_kind(one_huge_marker, explanations.MatrixCollapsed)
    confirmed = one_huge_marker.fits.query("purpose == 'confirm'")
    assert warning.effective_rank == pytest.approx(confirmed["effective_rank"].mean())


@pytest.mark.parametrize(("n_categories", "expected"), [(4, []), (15, [("band",)])])
def test_a_leading_text_column_is_doubted_if_its_categories_are_small(tmp_path, n_categories, expected):
    table = planted(2, 3, 150)
    table["band"] = "band " + pd.qcut(table.pop("x0"), n_categories, labels=False).astype(str)
    results = run_here(tmp_path, data=table, target="y", space=FIXED)
    assert [found.columns for found in warnings_of_kind(results, explanations.DoubtfulTextColumns)] == expected


@pytest.mark.parametrize(("shift", "n_warnings"), [(0, 1), (2, 0)])
def test_the_matrices_of_noise_are_no_more_alike_than_chance(tmp_path, shift, n_warnings):
    results = run_here(tmp_path, data=planted(3, shift, 90), target="y", space=FIXED, shuffles=19)
    assert len(warnings_of_kind(results, explanations.MatricesAtChance)) == n_warnings


def test_pfi_by_accuracy_is_mostly_ties_beside_one_marker(one_huge_marker):
    assert warnings_of_kind(one_huge_marker, explanations.TiedPfi) == [explanations.TiedPfi("accuracy")]


def test_small_folds_do_not_weaken_a_test_over_all_people(one_huge_marker):
    assert warnings_of_kind(one_huge_marker, explanations.SmallFolds) == []


def test_a_sample_of_the_held_out_images_is_few(pictured):
    found = warnings_of_kind(study.load(pictured[0]), explanations.FewExplainedImages)
    assert found == [explanations.FewExplainedImages(BRIEF_EXPLAIN["rows"])]


def test_spare_prototypes_that_cover_nothing_lie_outside_the_data(small_copy):
    results = confirmed_with(small_copy, coverage=0.0, live_prototypes=4)
    assert warnings_of_kind(results, prototypes.NoCoverage) == [prototypes.NoCoverage()]


def test_classes_on_one_feature_span_no_area(tmp_path):
    results = run_here(tmp_path, data=small_table()[["x0", "y"]], target="y", space=FIXED)
    assert warnings_of_kind(results, prototypes.NoArea) == [prototypes.NoArea()]


def test_a_best_trial_with_the_most_prototypes_is_at_the_edge(two_strategies):
    assert warnings_of_kind(two_strategies, BestAtEdge) == [BestAtEdge("prototypes_per_class", 4, "upper")]


@pytest.mark.parametrize(
    ("domain", "value", "edge"),
    [
        (Range(low=0, high=100, log=False), 96, Edge("upper", 100)),
        (Range(low=0, high=100, log=False), 90, None),
        (Range(low=1, high=100, log=False), 2, Edge("lower", 1)),
        (Range(low=1, high=100, log=True), 2, None),
        (Range(low=0, high=100, log=True), 0, Edge("lower", 0)),
        ((1, 2, 4), 1, Edge("lower", 1)),
        ((1, 2, 4), 2, None),
        ((None, 2), 2, None),
        (("a", "b"), "a", None),
    ],
)
def test_an_edge_is_judged_on_the_scale_of_the_search(domain, value, edge):
    assert edge_at(domain, value) == edge


def test_failed_trials_are_counted(tmp_path):
    run_small(tmp_path, search="grid", space={**FIXED, "logdet_weight": [0.03, 0.1]}, stop_after=2)
    results = with_stored_fits(tmp_path, "search", lambda fits: fits.assign(status="failed"))
    assert warnings_of_kind(results, run.FailedTrials) == [run.FailedTrials(n_failed=1, n_trials=2)]


def test_unconverged_fits_are_counted_among_those_of_all_stages(small_copy):
    results = confirmed_with(small_copy, converged=[True, False, False])
    # Three fits each in the search, the confirmation and the reseeding, and one refit.
    assert warnings_of_kind(results, run.UnconvergedFits) == [run.UnconvergedFits(n_unconverged=2, n_fits=10)]


def test_a_trial_that_was_stored_without_a_measure_is_older(small_copy):
    results = with_stored_fits(small_copy, "search", lambda fits: fits.drop(columns="log_volume"))
    assert warnings_of_kind(results, run.OlderTrials) == [run.OlderTrials((0,))]


def test_a_trial_whose_measure_is_undefined_is_not_older(small_copy):
    results = with_stored_fits(small_copy, "search", lambda fits: fits.assign(log_volume=np.nan))
    assert warnings_of_kind(results, run.OlderTrials) == []


def test_a_black_box_is_not_taken_for_an_older_trial(baselines):
    results = study.load(baselines)
    assert results.trials.query("model == 'blackbox'")["log_volume"].isna().tolist() == [True]
    assert warnings_of_kind(results, run.OlderTrials) == []


def test_a_study_under_two_sets_of_versions_says_so(small_copy):
    results = with_manifest(small_copy, versions=({"numpy": "2.1"}, {"numpy": "2.2"}))
    assert warnings_of_kind(results, run.ChangedVersions) == [run.ChangedVersions()]
