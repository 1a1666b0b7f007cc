"""Models to take away, and predictions with them."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import shap
from scipy.spatial.distance import cdist

import study
from study import export, predict
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from tests.helpers.problems import bars
from tests.helpers.studies import FIXED, contents, patients, run_here

NEW = patients(30, seed=1)


def test_predict_agrees_with_the_test_score_and_counts_the_agreeing_solutions(finished, tmp_path):
    NEW.drop(columns="diagnosis").iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    predict.main([str(finished), "--data", str(tmp_path / "new.csv"), "--to", str(tmp_path / "p.csv")])
    predicted, results, folder = pd.read_csv(tmp_path / "p.csv"), study.load(finished), StudyFolder(finished)
    assert predicted["id"].tolist() == NEW["code"].tolist()
    assert predicted["predicted"].tolist() == results.predictions.query("purpose == 'refit'")["predicted"].tolist()
    assert (predicted["predicted"] == NEW["diagnosis"]).mean() == results.summary["test"]["accuracy"]

    def winners(fit):
        omega = fit.arrays.get("omega", np.eye(fit.arrays["decoded"].shape[1]))
        return cdist(
            fit.preprocessor.apply(folder.data.features[90:]) @ omega.T, fit.arrays["decoded"] @ omega.T
        ).argmin(1)

    [refit] = folder.stored_fits(Batch("refit", results.summary["recommended"]["trial"])).values()
    assert predicted["nearest_prototype"].tolist() == winners(refit).tolist()
    close = results.summary["close_to_optimum"]["trials"]
    fits = [fit for trial in close for fit in folder.stored_fits(Batch("search", trial)).values()]
    votes = np.array(["ill", "well"])[[fit.arrays["prototype_labels"][winners(fit)] for fit in fits]]
    assert predicted["agreement"].tolist() == pytest.approx((votes == predicted["predicted"].to_numpy()).mean(axis=0))
    assert predicted["agreement"].min() < 1 and set(predicted["solutions"]) == {len(fits)}


def test_saved_models_predict_the_same_in_a_new_process(finished, pictured, tmp_path):
    before, images = contents(finished), bars(20)[0]
    NEW.to_csv(tmp_path / "new.csv", index=False)
    np.save(tmp_path / "new.npy", images)
    export.main([str(finished), "--what", "model", "--trial", "3", "--to", str(tmp_path / "table.safetensors")])
    network = study.load(pictured[0]).model(0)
    network.save(tmp_path / "images.safetensors")
    code = (
        "import json, numpy, study; a, b = (study.load_model(f'{n}.safetensors') for n in ('table', 'images'));"
        "print(json.dumps([a.predict('new.csv').tolist(), b.predict(numpy.load('new.npy')).tolist()]))"
    )
    found = json.loads(subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True).stdout)
    assert found == [study.load(finished).model(3).predict(NEW).tolist(), network.predict(images).tolist()]
    assert all(len(set(own)) == 2 for own in found) and contents(finished) == before
    predict.main(
        [str(tmp_path / "table.safetensors"), "--data", str(tmp_path / "new.csv"), "--to", str(tmp_path / "p.csv")]
    )
    assert pd.read_csv(tmp_path / "p.csv")["predicted"].tolist() == found[0]
    assert b"P0-" not in (tmp_path / "table.safetensors").read_bytes()


def test_another_trial_is_refitted_as_the_recommended_one_is(tmp_path):
    fields = {"data": patients(), "target": "diagnosis", "space": {**FIXED, "prototypes_per_class": 2}}
    early = run_here(tmp_path / "s", stop_after=1, **fields)
    with pytest.raises(study.StudyError, match="no refitted model yet"):
        early.model()
    early.model(0).save(tmp_path / "now.safetensors")
    run_here(tmp_path / "s", **fields).model().save(tmp_path / "stored.safetensors")
    now, stored = (safetensors.numpy.load_file(tmp_path / f"{name}.safetensors") for name in ("now", "stored"))
    assert now.keys() == stored.keys()
    assert all(np.allclose(now[name], stored[name], atol=1e-9) for name in now)


def test_an_explanation_equals_shaps_own(finished, tmp_path):
    results, rows = study.load(finished), patients().dropna()
    model, names = results.model(), results.summary["data"]["features"]
    found = model.explain(rows[:3], background=rows[3:9])
    assert isinstance(found, shap.Explanation) and found.feature_names == names

    def keeps_class(row):
        own = model.predict(rows.iloc[[row]])[0]

        def game(masks):
            cells = np.where(masks[:, None], rows[names].to_numpy()[row], rows[names].to_numpy()[3:9])
            frame = pd.DataFrame(cells.reshape(-1, 5), columns=names).infer_objects()
            return (model.predict(frame) == own).reshape(len(masks), -1).mean(axis=1)

        return shap.ExactExplainer(game, lambda mask, _: mask[None])(np.ones((1, 5)))

    theirs = [keeps_class(row) for row in range(3)]
    np.testing.assert_allclose(found.values, np.vstack([own.values for own in theirs]), atol=1e-9)
    np.testing.assert_allclose(found.base_values, np.ravel([own.base_values for own in theirs]), atol=1e-9)
    whole = results.explanation("shap_cost")
    assert whole.values.shape == (90, 5) and names[np.abs(whole.values).mean(axis=0).argmax()] == "marker"
    model.save(tmp_path / "m.safetensors")
    with pytest.raises(study.StudyError, match="needs both rows and background"):
        study.load_model(tmp_path / "m.safetensors").explain(rows)


def test_bad_models_and_rows_are_refused(finished, pictured, tmp_path):
    model = study.load(finished).model()
    safetensors.numpy.save_file({}, tmp_path / "new.safetensors", {"protostudy": '{"format_version": 9}'})
    faults = {
        "lacks columns of the study: 'marker'": lambda: model.predict(NEW.drop(columns="marker")),
        "matched by name": lambda: model.predict(np.zeros((2, 5))),
        "must end in .safetensors": lambda: model.save(tmp_path / "m.pkl"),
        "not a saved model": lambda: study.load_model(finished / "index.safetensors"),
        "newer protostudy": lambda: study.load_model(tmp_path / "new.safetensors"),
        "trial 77 has not run": lambda: study.load(finished).model(77),
        "uint8 array": lambda: study.load(pictured[0]).model().predict(np.zeros((2, 8, 8))),
    }
    for message, fault in faults.items():
        with pytest.raises(study.StudyError, match=message):
            fault()
    with pytest.warns(UserWarning, match="categories that the study never saw"):
        model.predict(NEW.assign(ward="west"))


@pytest.mark.parametrize(
    ("header", "names", "text"),
    [
        (False, (), "0.1,3.5\n"),
        (["y", "400", "402"], (), "400,402\n0.1,3.5\n"),
        (False, ("y", "b", "marker"), "marker,b\n3.5,0.1\n"),
    ],
)
def test_predict_takes_one_unlabelled_row(tmp_path, header, names, text):
    patients()[["diagnosis", "b", "marker"]].to_csv(tmp_path / "p.csv", index=False, header=header)
    run_here(tmp_path / "s", data=tmp_path / "p.csv", target=1, space=FIXED, table={"names": names}, verdict_trials=0)
    (tmp_path / "new.csv").write_text(text)
    predict.main([str(tmp_path / "s"), "--data", str(tmp_path / "new.csv"), "--to", str(tmp_path / "out.csv")])
    assert pd.read_csv(tmp_path / "out.csv")["predicted"].tolist() == ["ill"]
