"""Whole studies of the user's own models."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import study
from study import export
from study.api import run
from study.prepare import checked_request
from study.reporting.catalogue import FIGURES
from study.reporting.outputs import conclude
from study.reporting.panels import one_row, prototypes
from study.reporting.panels.base import NotAvailable
from study.storage.folder import StudyFolder
from tests.helpers.studies import assert_same_results, patients, resume, run_here
from tests.helpers.user_models import path_of
from tests.study.reporting.views import view_of

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
TABLE = {"data": patients(), "target": "diagnosis", "explain_trials": 1}
MODEL = "lab_models:linear"
SOURCE = """
from sklearn.linear_model import LogisticRegression

def linear(scale=(1,), **settings):
    return LogisticRegression(C=0.5 * sum(scale), **settings)
"""
SPACE = {MODEL: {"scale": [(1,), (1, 2)], "fit_intercept": True, "class_weight": [None, "balanced"]}}
FIELDS = {**TABLE, "model": MODEL, "space": SPACE, "sensitive": "sex", "halves": 1, "epsilon": 0.2}


def put_on_path(monkeypatch, folder, source):
    (folder / "lab_models.py").write_text(source)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setitem(sys.modules, "lab_models", None)  # so that it is forgotten when the test ends
    del sys.modules["lab_models"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A finished study, whose module is gone."""
    home = tmp_path_factory.mktemp("own")
    with pytest.MonkeyPatch.context() as monkeypatch:
        put_on_path(monkeypatch, home, SOURCE)
        run_here(home / "study", **FIELDS)
        conclude(StudyFolder(home / "study"))
    return home / "study"


@pytest.fixture
def module_is_back(monkeypatch, tmp_path):
    put_on_path(monkeypatch, tmp_path, SOURCE)


@pytest.fixture
def module_has_changed(monkeypatch, tmp_path):
    put_on_path(monkeypatch, tmp_path, SOURCE.replace("0.5", "0.005"))


def test_it_gets_all_that_needs_no_prototypes(folder):
    results = study.load(folder)
    assert results.summary["trials"] == {"complete": 4, "failed": 0}
    assert results.summary["verdicts"]["always"] == ["marker"]
    assert {"reproducibility", "fairness", "cases"} <= set(results.findings)
    assert set(results.profiles["profile"]) == {"shap_cost", "shap_out", "pfi"}
    assert results.prototypes.empty
    assert prototypes.finding(view_of(folder)).endswith(f"{MODEL} offers no prototypes.")


def test_its_tuples_and_booleans_come_back_as_they_were_given(folder):
    params = study.load(folder).model(trial=None).params
    assert params["scale"] in [(1,), (1, 2)]
    assert params["fit_intercept"] is True


def test_its_folder_holds_no_pickle(folder):
    assert {path.suffix for path in folder.rglob("*") if path.is_file()} <= {
        *(".json", ".parquet", ".safetensors", ".html", ".lock")
    }


def test_opening_it_never_imports_the_module(folder, module_is_back, tmp_path):
    view = view_of(folder)
    for make in FIGURES.values():
        try:
            make(view)
        except study.StudyError:  # those of prototypes, for instance
            continue
    unexplained = next(trial for trial in view.snapshot.complete if trial != view.trial())
    with pytest.raises(NotAvailable, match="never runs a model of your own"):
        one_row.shapley(view, unexplained, row=0, game="shap_out", compute=True)
    for what, name in (("report", "report.html"), ("trials", "trials.parquet")):
        export.main([str(folder), "--what", what, "--to", str(tmp_path / name)])
    assert "lab_models" not in sys.modules


def test_it_predicts_as_the_model_does_that_is_fitted_by_hand(folder, module_is_back):
    model = study.load(folder).model()
    data = StudyFolder(folder).data
    preprocessor = data.fit_preprocessor(np.arange(90))
    by_hand = LogisticRegression(C=0.5 * sum(model.params["scale"]), class_weight=model.params["class_weight"])
    by_hand.fit(preprocessor.transform(data), data.rows["label"])
    new = patients(200, seed=5)
    table = model.predict_table(new, on_note=print)
    assert table["predicted"].tolist() == by_hand.predict(preprocessor.apply(new)).tolist()
    assert set(table["solutions"]) == {12}


def test_predicting_without_the_module_says_so(folder):
    with pytest.raises(study.StudyError, match="No module named 'lab_models'"):
        study.load(folder).model().predict(patients())


def test_predicting_with_a_changed_model_is_refused(folder, module_has_changed):
    with pytest.raises(study.StudyError, match="not the model that the study scored"):
        study.load(folder).model().predict(patients())


def test_going_on_with_a_changed_model_is_refused(folder, module_has_changed):
    with pytest.raises(study.StudyError, match="has changed since"):
        checked_request({"out": folder})


def test_lost_explanations_come_back_the_same_from_the_seeds(folder, module_is_back, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    for batch in [*copy.glob("batches/explain-*"), *copy.glob("batches/reliance-*")]:
        shutil.rmtree(batch)
    assert_same_results(resume(copy), study.load(folder))


def test_it_cannot_be_saved(folder, tmp_path):
    with pytest.raises(study.StudyError, match="holds no code"):
        study.load(folder).model().save(tmp_path / "model.safetensors")


@pytest.mark.parametrize(
    ("model", "space", "cause"),
    [
        ("no_such_module:svm", {}, "No module named"),
        ("sklearn.linear_model:Ridge", {}, "is a regressor"),
        (path_of("svm"), {"svc_C": 1}, "Did you mean 'svc__C'"),
        (path_of("svm"), {"accuracy": 1}, "also a column"),
    ],
)
def test_a_faulty_model_is_refused_before_anything_is_written(tmp_path, model, space, cause):
    with pytest.raises(study.StudyError, match=cause):
        run({**TABLE, "model": model, "space": {model: space}, "out": tmp_path / "study"})
    assert not (tmp_path / "study").exists()


def test_a_fit_that_raises_is_a_failed_trial_with_its_reason(tmp_path):
    model = path_of("Fussy")
    trials = run_here(tmp_path, **TABLE, model=model, space={model: {"works": [False, True]}}).trials
    assert trials.set_index("works")["status"].to_dict() == {False: "failed", True: "complete"}
    assert trials["reason"].dropna().tolist() == ["the model raised ArithmeticError: the matrix is singular."]


def test_without_a_space_it_is_one_trial_and_what_it_offers_is_shown(tmp_path):
    results = run_here(tmp_path, **TABLE, model=path_of("Centroids"))
    conclude(StudyFolder(tmp_path))
    assert (results.finished, len(results.trials)) == (True, 1)
    assert results.summary["stability"]["cip"]["top_features"][0] == "marker"
    values = results.prototype_values.query("feature == 'marker'").set_index("label")["value"]
    assert values["ill"] - values["well"] == pytest.approx(3, abs=0.5)
    assert "2 of 2 prototypes are live" in prototypes.finding(view_of(tmp_path))


def test_a_forest_stores_only_its_last_trees_and_those_can_be_saved(tmp_path):
    space = {"n_estimators": 10, "max_features": ["sqrt", 0.5]}
    results = run_here(tmp_path / "study", **TABLE, model="forest", space=space, search="grid")
    stored = StudyFolder(tmp_path / "study")
    with_trees = [
        part.purpose
        for part in stored.stored_parts()
        if part.purpose in ("search", "refit")
        and any("left" in fit.arrays for fit in stored.stored_fits(part).values())
    ]
    assert with_trees == ["refit"]
    results.model().save(tmp_path / "model.safetensors")
    new = patients(50, seed=3)
    table = results.model().predict_table(new, on_note=print)
    loaded = study.load_model(tmp_path / "model.safetensors").predict_table(new, on_note=print)
    assert loaded["predicted"].tolist() == table["predicted"].tolist()
    export.main([str(stored.path), "--what", "trials", "--to", str(tmp_path / "trials.parquet")])
    assert pd.read_parquet(tmp_path / "trials.parquet")["max_features"].tolist() == ["sqrt", "0.5"]


def check_example(script, out):
    assert len(script.read_text().splitlines()) <= 30
    summary = study.load(out).summary
    assert summary["corrected"]["accuracy"] > 0.9
    assert "petal" in summary["verdicts"]["always_important"][0]


def test_the_example_of_a_pipeline_runs_as_a_script(tmp_path):
    script = EXAMPLES / "own_svm.py"
    environment = {**os.environ, "PYTHONPATH": str(EXAMPLES.parent), "LOKY_MAX_CPU_COUNT": "1"}
    ended = subprocess.run([sys.executable, script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    check_example(script, tmp_path / "runs/svm")


def test_the_example_of_a_network_runs(tmp_path, monkeypatch):
    script = EXAMPLES / "own_network.py"
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(study, "run_study", run_here)  # this process has torch already
    runpy.run_path(script, run_name="__main__")
    check_example(script, tmp_path / "runs/network")
