"""The refitted model's prototypes in the data's units."""

import pandas as pd
import pytest

import study
from study.export import main as export
from tests.helpers.studies import FORMAT_1, patients


def means_by_prototype(model, rows, diagnosis):
    """The mean marker of the rows that each prototype of their own class wins, by the model's own predictions."""
    nearest = model.predict_table(rows)
    is_of_class = nearest["prototype_label"].to_numpy() == diagnosis
    return rows["marker"][is_of_class].groupby(nearest["nearest_prototype"][is_of_class]).mean().to_dict()


def markers(values):
    return values.query("feature == 'marker'").set_index("prototype")["value"].dropna().to_dict()


def test_a_value_is_the_mean_of_the_rows_that_predictions_give_to_the_prototype(finished):
    results = study.load(finished)
    expected = means_by_prototype(results.model(), patients(), patients()["diagnosis"])
    assert markers(results.prototype_values) == pytest.approx(expected)


def test_the_class_mean_leaves_out_the_test_rows(finished):
    values = study.load(finished).prototype_values.query("feature == 'a'")
    expected = patients().groupby("diagnosis")["a"].mean().to_dict()
    assert values.groupby("label")["class_mean"].first().to_dict() == pytest.approx(expected)


def test_another_trial_is_refitted_for_its_export(finished, tmp_path):
    results = study.load(finished)
    trial = results.trials.set_index("trial")["prototypes_per_class"].idxmax()
    export([str(finished), "--what", "prototype_values", "--trial", str(trial), "--to", str(tmp_path / "values.csv")])
    expected = means_by_prototype(results.model(trial), patients(), patients()["diagnosis"])
    assert len(expected) > 2
    assert markers(pd.read_csv(tmp_path / "values.csv")) == pytest.approx(expected)


def test_a_folder_that_stored_no_assignments_has_them_too():
    results = study.load(FORMAT_1)
    rows = pd.read_parquet(FORMAT_1 / "data/rows.parquet").query("not test")
    features = pd.read_parquet(FORMAT_1 / "data/features.parquet").loc[rows.index]
    expected = means_by_prototype(results.model(), features, rows["label"])
    assert markers(results.prototype_values) == pytest.approx(expected)


@pytest.mark.slow
def test_the_values_of_images_are_the_brightness_of_patches(pictured):
    values = study.load(pictured[0]).prototype_values.query("feature == 'r1c1'").dropna(subset="value")
    by_class = values.groupby("label")["value"]
    assert by_class.min()["left"] > by_class.max()["right"]
