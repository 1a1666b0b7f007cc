"""Panels of which features matter."""

import pytest

from analysis.explanations.verdicts import EFFECT, MATTERS
from study.errors import StudyError
from study.reporting.panels import features
from study.reporting.panels.base import NotAvailable


def test_the_telling_feature_is_drawn_first_with_its_verdict(view):
    first = features.ranks(view).chart.data.iloc[0]
    assert (first["name"], first["value"], first["series"]) == ("marker", 1, MATTERS)


def test_effects_are_drawn_in_per_cent_with_their_intervals(view):
    first = features.reliance(view).chart.data.iloc[0]
    marker = view.results.verdicts.set_index("feature").loc["marker"]
    assert (first["name"], first["series"]) == ("marker", MATTERS)
    assert first[["value", "low", "high"]].tolist() == pytest.approx(100 * marker[EFFECT].astype(float))


def test_each_range_holds_its_median(view):
    lines = features.ranks(view, "cip").chart.data
    assert lines["value"].between(lines["low"], lines["high"]).all()
    assert (lines["low"] < lines["high"]).any()


def test_a_misspelt_profile_is_refused_with_a_hint(view):
    with pytest.raises(StudyError, match="'pfi'"):
        features.ranks(view, "pfy")


@pytest.mark.parametrize("make", [features.reliance, features.ranks, features.clusters])
def test_a_study_without_explanations_has_no_panel_of_features(begun, make):
    with pytest.raises(NotAvailable):
        make(begun)
