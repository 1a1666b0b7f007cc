"""Models to take away, and predictions with them."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from scipy.spatial.distance import cdist

import study
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from tests.helpers.problems import bars
from tests.helpers.studies import contents, patients, save_image
from tests.study.results.helpers import run_small

NEW = patients(30, seed=1)  # the test rows of the study `finished`


@pytest.fixture(scope="module")
def results(finished):
    return study.load(finished)


@pytest.fixture(scope="module")
def model(results):
    return results.model()


@pytest.fixture
def saved(model, tmp_path):
    path = tmp_path / "model.safetensors"
    model.save(path)
    return path


def nearest_prototypes(fit, folder):
    """Of the test rows under a stored LVQ fit, by brute force."""
    prototypes = fit.arrays["decoded"]
    omega = fit.arrays.get("omega", np.eye(prototypes.shape[1]))
    inputs = fit.preprocessor.apply(folder.data.features[90:])
    return cdist(inputs @ omega.T, prototypes @ omega.T).argmin(axis=1)


def test_the_model_predicts_the_test_rows_as_the_study_did(results, model):
    expected = results.predictions.query("purpose == 'refit'")["predicted"]
    assert model.predict(NEW).tolist() == expected.tolist()


def test_columns_are_matched_by_name_and_the_class_may_be_absent(model):
    reordered = NEW.drop(columns="diagnosis").iloc[:, ::-1]
    assert model.predict(reordered).tolist() == model.predict(NEW).tolist()


def test_the_table_has_each_rows_id_and_class(model):
    table = model.predict_table(NEW)
    assert table["id"].tolist() == NEW["code"].tolist()
    assert table["predicted"].tolist() == model.predict(NEW).tolist()


def test_the_table_has_each_rows_nearest_prototype(finished, results, model):
    folder = StudyFolder(finished)
    [refit] = folder.stored_fits(Batch("refit", results.summary["recommended"]["trial"])).values()
    assert model.predict_table(NEW)["nearest_prototype"].tolist() == nearest_prototypes(refit, folder).tolist()


def test_agreement_is_the_share_of_close_fits_that_predict_the_same(finished, results, model):
    folder = StudyFolder(finished)
    close = results.summary["close_to_optimum"]["trials"]
    fits = [fit for trial in close for fit in folder.stored_fits(Batch("search", trial)).values()]
    votes = np.array(model.classes)[[fit.arrays["prototype_labels"][nearest_prototypes(fit, folder)] for fit in fits]]

    table = model.predict_table(NEW)

    assert table["agreement"].tolist() == pytest.approx((votes == table["predicted"].to_numpy()).mean(axis=0))
    assert table["agreement"].min() < 1
    assert set(table["solutions"]) == {len(fits)}


@pytest.mark.parametrize("method", ["predict", "predict_table"])
def test_a_doubt_about_the_rows_is_a_warning_at_the_callers_line(model, method):
    with pytest.warns(UserWarning, match="categories that the study never saw") as caught:
        getattr(model, method)(NEW.assign(ward="west"))
    assert caught[0].filename == __file__


def test_a_caller_can_take_the_doubts_as_notes(model):
    notes = []
    model.predict_table(NEW.assign(ward="west"), on_note=notes.append)
    assert len(notes) == 1


def test_changing_the_params_changes_no_model(results, model):
    model.params.clear()
    assert model.params == results.summary["recommended"]["params"]


def test_a_pickled_model_gives_the_same_table(model):
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).predict_table(NEW), model.predict_table(NEW))


def test_a_saved_model_gives_the_same_table_without_the_agreement(model, saved):
    expected = model.predict_table(NEW).drop(columns=["agreement", "solutions"])
    pd.testing.assert_frame_equal(study.load_model(saved).predict_table(NEW), expected)


def test_a_saved_model_holds_nothing_of_single_rows(saved):
    assert b"P0-" not in saved.read_bytes()
    assert "assigned" not in safetensors.numpy.load_file(saved)


@pytest.mark.slow
def test_saved_models_predict_the_same_in_a_new_process(model, saved, pictured, tmp_path):
    images, _ = bars(20)
    np.save(tmp_path / "new.npy", images)
    NEW.to_csv(tmp_path / "new.csv", index=False)
    network = study.load(pictured[0]).model(0)
    network.save(tmp_path / "network.safetensors")
    program = """
import json, numpy, study
of_table = study.load_model("model.safetensors").predict("new.csv")
of_images = study.load_model("network.safetensors").predict(numpy.load("new.npy"))
print(json.dumps([of_table.tolist(), of_images.tolist()]))
"""

    ended = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, check=True)

    of_table, of_images = json.loads(ended.stdout)
    assert of_table == model.predict(NEW).tolist()
    assert of_images == network.predict(images).tolist()
    assert set(of_images) == {"left", "right"}


def test_a_trial_is_refitted_on_the_spot_as_the_study_would_refit_it(small, tmp_path):
    run_small(tmp_path / "early", stop_after=1).model(0).save(tmp_path / "now.safetensors")
    small.model().save(tmp_path / "stored.safetensors")

    now = safetensors.numpy.load_file(tmp_path / "now.safetensors")
    stored = safetensors.numpy.load_file(tmp_path / "stored.safetensors")
    assert now.keys() == stored.keys()
    for name in now:
        np.testing.assert_allclose(now[name], stored[name], atol=1e-9)


def test_refitting_on_the_spot_leaves_the_folder_as_it_is(tmp_path):
    early = run_small(tmp_path, stop_after=1)
    before = contents(tmp_path)
    early.model(0)
    assert contents(tmp_path) == before


def test_an_unfinished_study_has_no_recommended_model(tmp_path):
    with pytest.raises(study.StudyError, match="no refitted model yet"):
        run_small(tmp_path, stop_after=1).model()


@pytest.mark.slow
def test_an_explanation_equals_that_of_shap(results, model):
    import shap

    rows = patients().dropna()
    names = results.summary["data"]["features"]
    values = rows[names].to_numpy()

    def explain_by_shap(row):
        predicted = model.predict(rows.iloc[[row]])[0]

        def share_that_keeps_the_class(masks):
            cells = np.where(masks[:, None], values[row], values[3:9])
            mixed = pd.DataFrame(cells.reshape(-1, len(names)), columns=names).infer_objects()
            return (model.predict(mixed) == predicted).reshape(len(masks), -1).mean(axis=1)

        return shap.ExactExplainer(share_that_keeps_the_class, lambda mask, _: mask[None])(np.ones((1, len(names))))

    ours = model.explain(rows[:3], background=rows[3:9])

    theirs = [explain_by_shap(row) for row in range(3)]
    assert ours.feature_names == names
    np.testing.assert_allclose(ours.values, np.vstack([found.values for found in theirs]), atol=1e-9)
    np.testing.assert_allclose(ours.base_values, np.ravel([found.base_values for found in theirs]), atol=1e-9)


@pytest.mark.slow
def test_the_explanation_of_the_studys_rows_leads_with_the_marker(results):
    explanation = results.explanation("shap_cost")
    assert explanation.values.shape == (90, 5)
    assert explanation.feature_names[np.abs(explanation.values).mean(axis=0).argmax()] == "marker"


@pytest.mark.slow
def test_a_loaded_model_cannot_explain_without_a_background(saved):
    with pytest.raises(study.StudyError, match="needs both rows and background"):
        study.load_model(saved).explain(NEW)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [(NEW.drop(columns="marker"), "lacks columns of the study: 'marker'"), (np.zeros((2, 5)), "matched by name")],
    ids=["absent column", "array"],
)
def test_rows_that_do_not_fit_the_model_are_refused(model, rows, cause):
    with pytest.raises(study.StudyError, match=cause):
        model.predict(rows)


@pytest.mark.slow
def test_images_of_floats_are_refused(pictured):
    with pytest.raises(study.StudyError, match="uint8 array"):
        study.load(pictured[0]).model().predict(np.zeros((2, 8, 8)))


@pytest.fixture
def one_damaged_image(tmp_path):
    """A folder with the image a.png, and a b.png that is none."""
    save_image(tmp_path / "a.png", bars(2)[0][0])
    (tmp_path / "b.png").write_text("cut short")
    return tmp_path


@pytest.mark.slow
def test_bare_predictions_are_refused_if_an_image_is_damaged(pictured, one_damaged_image):
    with pytest.raises(study.StudyError, match=r"b\.png"):
        study.load(pictured[0]).model().predict(one_damaged_image)


@pytest.mark.slow
def test_the_table_leaves_out_a_damaged_image(pictured, one_damaged_image):
    with pytest.warns(UserWarning, match=r"b\.png"):
        table = study.load(pictured[0]).model().predict_table(one_damaged_image)
    assert table["id"].tolist() == ["a.png"]


def test_a_trial_that_has_not_run_is_refused(results):
    with pytest.raises(study.StudyError, match="trial 77 has not run"):
        results.model(77)


def test_a_model_is_saved_only_as_safetensors(model, tmp_path):
    with pytest.raises(study.StudyError, match=r"must end in \.safetensors"):
        model.save(tmp_path / "model.pkl")


def test_other_tensors_are_no_model(finished):
    with pytest.raises(study.StudyError, match="not a saved model"):
        study.load_model(finished / "index.safetensors")


def test_a_model_of_a_newer_format_is_refused(tmp_path):
    safetensors.numpy.save_file({}, tmp_path / "new.safetensors", {"protostudy": '{"format_version": 9}'})
    with pytest.raises(study.StudyError, match="newer protostudy"):
        study.load_model(tmp_path / "new.safetensors")
