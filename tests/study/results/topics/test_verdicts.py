"""Verdicts and orderings on data with a known answer."""

import numpy as np
import pytest

from analysis.explanations.verdicts import ALWAYS, NEVER
from study.results.topics.base import Reason
from tests.helpers.studies import FIXED, planted, run_here
from tests.study.results.helpers import THREE_TRIALS


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    """x2 is nearly the marker x0, and x10 and x11 repeat the noise x9."""
    table = planted(2, 1.5)
    table = table.assign(x2=table["x0"] + 0.1 * table["x2"], x10=table["x9"], x11=-table["x9"])
    return run_here(tmp_path_factory.mktemp("copies"), data=table, **THREE_TRIALS)


def test_the_three_markers_and_no_other_feature_are_always_important(three_markers):
    finding = three_markers.findings["features"]
    assert sorted(finding.always) == ["x0", "x1", "x2"]
    assert len(finding.never) == 9


def test_the_verdicts_rest_on_every_fit_of_the_close_trials(three_markers):
    finding = three_markers.findings["features"]
    assert (finding.n_trials, finding.n_solutions) == (3, 9)


def test_the_three_markers_are_the_top_three_of_every_solution(three_markers):
    assert three_markers.verdicts["top_share"].tolist() == [1] * 3 + [0] * 9


def test_independent_features_form_no_cluster(three_markers):
    assert three_markers.clusters.empty


def test_a_marker_outranks_noise_in_every_solution(three_markers):
    pair = three_markers.orderings.query("profile == 'pfi' and feature == 'x0' and other == 'x5'")
    assert pair[["share", "ordered", "statement"]].to_numpy().tolist() == [
        [1, True, "x0 outranks x5 in 100% of solutions"]
    ]


def test_most_pairs_of_noise_cannot_be_ordered(three_markers):
    of_noise = three_markers.orderings.query("profile == 'pfi' and feature not in ['x0', 'x1', 'x2']")
    assert of_noise["ordered"].mean() < 0.5


def test_none_of_nine_markers_is_never_important(tmp_path):
    finding = run_here(tmp_path, data=planted(9, 1.5), **THREE_TRIALS).findings["features"]
    assert set(finding.never) <= {"x9", "x10", "x11"}
    assert not set(finding.always) & {"x9", "x10", "x11"}


def test_noise_gets_no_verdict(noise):
    assert noise.findings["features"].withheld is Reason.NO_SIGNAL
    assert noise.verdicts["verdict"].isna().tolist() == [True] * 12
    assert noise.features["verdict"].isna().all()


def test_noise_gets_no_ordering(noise):
    assert noise.orderings.empty
    assert noise.summary["verdicts"]["orderings"] == []


def test_copies_of_a_marker_are_an_important_cluster_and_copies_of_noise_are_not(copies):
    found = copies.clusters[["features", "verdict"]].to_numpy().tolist()
    assert found == [["x0 + x2", ALWAYS], ["x9 + x10 + x11", NEVER]]


def test_a_cluster_stands_in_for_its_members_among_the_important(copies):
    always = copies.findings["features"].always_important
    assert {feature_set.features for feature_set in always} == {("x0", "x2"), ("x1",)}


def test_a_cluster_matters_much_more_than_either_of_its_members(copies):
    members = copies.verdicts.query("cluster == 1")
    assert set(members["feature"]) == {"x0", "x2"}
    assert copies.clusters["pfi"][0] > 1.5 * members["pfi"].max()


def test_features_that_only_one_close_trial_uses_are_important_in_some_solutions(two_strategies):
    assert {"x1", "x2"} <= set(two_strategies.findings["features"].sometimes)
    assert {"x1", "x2"} <= set(two_strategies.at(0).findings["features"].always)


@pytest.mark.slow
def test_folds_of_one_subject_give_no_verdict(tmp_path):
    table = planted(2, 4, 90)[["x0", "x5", "y"]].assign(who=np.arange(90) // 3)
    results = run_here(tmp_path, data=table, target="y", group="who", folds=30, space={**FIXED, "max_steps": 40})
    assert results.findings["features"].withheld is Reason.SMALL_FOLDS
