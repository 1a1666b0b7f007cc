"""Panels that explain one row."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from study.reporting.panels import one_row
from study.reporting.table_files import TABLE_FORMATS
from study.storage.keys import Batch, FitKey
from tests.helpers.studies import patients
from tests.study.reporting.views import view_of

ROW = 41  # well, with a low marker


def test_the_votes_are_the_held_out_predictions_of_every_good_model(view):
    stored = view.results.predictions.query("purpose == 'search' and row == @ROW and trial in @view.snapshot.close")
    expected = {(entry.trial, entry.repeat + 1, entry.fold + 1, entry.predicted) for entry in stored.itertuples()}
    table = one_row.votes(view, ROW).table
    assert set(table[["trial", "repeat", "fold", "predicted"]].itertuples(index=False, name=None)) == expected


def test_every_disputed_row_shows_votes_for_two_classes(view):
    rows = view.results.cases["row"].tolist()
    assert rows
    assert {one_row.votes(view, row).table["predicted"].nunique() for row in rows} == {2}


def test_a_rows_files_name_the_row_and_hold_its_distances_as_numbers(view):
    panel = one_row.nearest_prototypes(view, view.trial(), ROW)
    workbook = io.BytesIO(TABLE_FORMATS[".xlsx"](panel.sheet))
    sheet = pd.read_excel(workbook, dtype=object, engine="openpyxl").set_index("feature")
    assert sheet.loc["(case or fit)", "this row"] == "P0-41"
    assert sheet.loc["marker", "this row"] == patients()["marker"][ROW]
    assert sheet.loc["(distance)"].iloc[1:].tolist() == pytest.approx(panel.chart.data["value"].tolist(), rel=1e-3)


def test_the_caption_of_shapley_values_names_the_class_that_they_speak_for(view):
    assert "speaks for 'well'" in one_row.shapley(view, view.trial(), ROW, "shap_out").caption


@pytest.mark.parametrize("repeat", [0, 1])
def test_the_nearest_prototypes_are_those_of_the_fit_that_held_the_row_out(view, repeat):
    key = FitKey(repeat, fold=int(view.folder.folds("search")[repeat, ROW]), seed=0)
    fit = view.folder.stored_fits(Batch("search", view.trial()))[key]
    embedded = fit.preprocessor.transform(view.data, np.array([ROW])) @ fit.arrays["omega"].T
    [distances] = cdist(embedded, fit.arrays["prototypes"])

    panel = one_row.nearest_prototypes(view, view.trial(), ROW, repeat)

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
