"""Panels of the search."""

import numpy as np
import pytest

from study.errors import StudyError
from study.reporting.panels import search
from study.reporting.panels.base import NotAvailable


def test_the_front_lists_its_trials_with_their_parameters(view):
    table = search.front(view).table
    assert table["trial"].tolist() == [trial["trial"] for trial in view.summary["pareto"]]
    assert {"volume_scale", "prototypes_per_class"} <= set(table.columns)


def test_the_fronts_error_of_diversity_is_that_of_nadeau_and_bengio(view):
    table = search.front(view).table
    variances = view.results.fits.query("purpose == 'search'").groupby("trial")["diversity"].var()
    expected = np.sqrt((1 / 6 + 1 / 2) * variances[table["trial"]])
    np.testing.assert_allclose(table["diversity_error"], expected)


@pytest.mark.parametrize(
    ("axes", "drawn"),
    [
        (["log_volume"], ["log_volume", "diversity"]),
        (["diversity"], ["diversity", "accuracy"]),
        (["log_volume", "accuracy"], ["log_volume", "accuracy"]),
    ],
)
def test_a_single_axis_gets_a_partner(view, axes, drawn):
    assert search.drawn_axes(view, axes) == drawn


def test_a_misspelt_axis_is_refused_with_a_hint(view):
    with pytest.raises(StudyError, match="'diversity'"):
        search.front(view, ["accuracy", "diversty"])


def test_an_axis_that_no_trial_has_is_not_available(begun):
    with pytest.raises(NotAvailable):
        search.front(begun, ["accuracy", "cip_stability"])


def test_the_map_places_each_trial_at_its_settings(view):
    table = search.space_map(view).table
    for row in table.to_dict("records"):
        params = view.snapshot.trials[row["trial"]].params
        assert row["prototypes_per_class"] == params["prototypes_per_class"]
        assert row["volume_scale"] == params["volume_scale"]
    assert len(table) == 6


@pytest.mark.parametrize(("measure", "better"), [("diversity", np.maximum), ("davies_bouldin", np.minimum)])
def test_the_best_so_far_follows_the_direction_of_the_measure(view, measure, better):
    table = search.history(view, measure).table
    np.testing.assert_array_equal(table["best_so_far"], better.accumulate(table[measure]))


def test_three_trials_of_a_model_are_too_few_for_importances(view):
    with pytest.raises(NotAvailable):
        search.parameter_importance(view)


def test_a_failed_trial_is_listed_with_its_reason(all_failed):
    table = search.failed(all_failed).table
    assert table["trial"].tolist() == [0]
    assert table["reason"].notna().all()


def test_without_a_failed_trial_there_is_no_list(view):
    with pytest.raises(NotAvailable):
        search.failed(view)


@pytest.mark.parametrize(("measure", "is_lower_better"), [("accuracy", False), ("davies_bouldin", True)])
def test_a_measure_says_if_lower_is_better_and_the_best_is_always_yellow(view, measure, is_lower_better):
    fill = search.space_map(view, measure).spec["encoding"]["fill"]
    assert fill["title"].endswith("(lower is better)") == is_lower_better
    assert fill["scale"]["reverse"] == is_lower_better


def test_a_role_keeps_its_colour_whichever_trial_is_selected(view):
    def colours(chosen):
        return search.front(view, chosen=chosen).spec["layer"][0]["encoding"]["color"]["scale"]

    assert colours(None) == colours(view.snapshot.complete[-1])


def test_trials_whose_matrix_says_little_are_faint_on_an_axis_of_its_stability(view):
    points = search.front(view, ["accuracy", "cip_stability"]).chart.data.set_index("trial")
    rank_shares = view.results.trials.set_index("trial")["rank_share"][points.index]
    assert points["faint"].tolist() == (rank_shares > 0.75).tolist()
