"""Panels that explain one row."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from study.reporting.panels import one_row
from study.reporting.panels.base import NotAvailable
from study.storage.keys import Batch, FitKey
from tests.study.reporting.views import view_of

ROW = 41  # well, with a low marker


@pytest.mark.parametrize("name", ["P0-41", " P0-41 ", "43"])
def test_a_row_is_found_by_its_id_or_its_line(view, name):
    assert one_row.find_row(view, name) == ROW


def test_a_test_row_is_not_found(view):
    assert "P1-3" in view.data.names.tolist()
    with pytest.raises(NotAvailable):
        one_row.find_row(view, "P1-3")


def test_the_nearest_prototypes_are_those_of_the_fit_that_held_the_row_out(view):
    key = FitKey(repeat=0, fold=int(view.folder.folds("search")[0, ROW]), seed=0)
    fit = view.folder.stored_fits(Batch("search", view.trial()))[key]
    embedded = fit.preprocessor.transform(view.data, np.array([ROW])) @ fit.arrays["omega"].T
    [distances] = cdist(embedded, fit.arrays["prototypes"])

    panel = one_row.nearest_prototypes(view, view.trial(), ROW)

    assert panel.chart.data["value"].tolist() == pytest.approx(np.sort(distances)[:3])
    assert panel.table.columns[:3].tolist() == ["feature", "this row", f"well #{distances.argmin()}"]


def test_stored_shapley_values_are_those_of_one_fit(view):
    table = one_row.shapley(view, view.trial(), ROW, "shap_cost").table
    assert sorted(table["feature"]) == sorted(view.snapshot.features)
    assert table["feature"][0] == "marker"
    assert table["value"][0] < 0  # it lowers the cost


def test_values_that_are_not_stored_are_not_computed_unasked(begun):
    with pytest.raises(one_row.Unexplained):
        one_row.shapley(begun, 0, ROW, "shap_cost")


def test_computed_values_name_the_telling_feature(begun):
    table = one_row.shapley(begun, 0, ROW, "shap_cost", compute=True).table
    assert table.set_index("feature")["value"].idxmin() == "marker"


@pytest.mark.slow
def test_an_image_stands_in_a_picture_beside_its_prototypes_nearest_first(pictured):
    panel = one_row.nearest_prototypes(view_of(pictured[0]), 0, 5)
    assert panel.picture.startswith(b"\x89PNG")
    assert panel.table["label"].unique().tolist() == ["right", "left"]  # the image is of the class `right`
    assert panel.table["distance"].is_monotonic_increasing
