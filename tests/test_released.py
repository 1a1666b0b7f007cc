"""What users made with a release keeps working: pickled classifiers, saved models and programs."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import study

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parent / "released" / "format-1"
PICKLES = ["gmlvq", "glvq", "panvae", "protovae", "panvae-images"]
MODELS = json.loads((RELEASED / "models.json").read_text())
TOLERANCE = 1e-4  # networks compute in float32, and CPUs round differently


def released(name):
    """A classifier, with its inputs and the answers that it gave."""
    with np.load(RELEASED / f"{name}.npz") as stored:
        return pickle.loads((RELEASED / f"{name}.pickle").read_bytes()), dict(stored)


@pytest.mark.parametrize("name", PICKLES)
def test_a_pickled_classifier_predicts_as_it_did(name):
    classifier, then = released(name)
    assert classifier.predict(then["X"]).tolist() == then["predict"].tolist()
    if "predict_proba" in then:
        assert classifier.predict_proba(then["X"]) == pytest.approx(then["predict_proba"], abs=TOLERANCE)


@pytest.mark.parametrize("name", PICKLES)
def test_a_pickled_classifier_keeps_its_parameters_and_attributes(name):
    classifier, then = released(name)
    assert json.loads(then["params"].item()).items() <= classifier.get_params().items()
    for attribute in (key for key in then if key.endswith("_")):
        np.testing.assert_array_equal(getattr(classifier, attribute), then[attribute], attribute)


@pytest.mark.parametrize("name", PICKLES)
def test_a_pickled_classifier_can_be_pickled_again(name):
    classifier, then = released(name)
    assert pickle.loads(pickle.dumps(classifier)).predict(then["X"]).tolist() == then["predict"].tolist()


@pytest.mark.parametrize("name", PICKLES)
def test_a_pickled_classifier_can_be_refitted_and_pickled(name):
    classifier, then = released(name)
    refitted = pickle.loads(pickle.dumps(classifier.fit(then["X"], then["y"])))
    assert refitted.score(then["X"], then["predict"]) > 0.85  # training magnifies rounding


def test_a_pickled_vae_transforms_and_says_that_it_has_no_decoder():
    classifier, then = released("panvae")
    points = classifier.transform(then["X"])
    assert points.shape == (len(then["X"]), len(classifier.get_feature_names_out()))
    with pytest.raises(ValueError, match="has no decoder"):
        classifier.inverse_transform(points)


@pytest.mark.parametrize("name", ["gmlvq", "glvq"])
def test_a_pickled_classifier_keeps_the_volume_loss_that_it_was_trained_with(name):
    classifier, _ = released(name)
    assert classifier.get_params()["volume_loss"] == "unanchored"


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_predicts_as_it_did(name):
    model, then = study.load_model(RELEASED / f"{name}.safetensors"), MODELS[name]
    assert list(model.classes) == then["classes"]
    assert then["params"].items() <= model.params.items()
    assert model.predict(RELEASED / "patients.csv").tolist() == then["predicted"]


def test_a_saved_model_names_the_volume_loss_that_it_was_trained_with():
    assert study.load_model(RELEASED / "gmlvq.safetensors").params["volume_loss"] == "unanchored"


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_explains_as_it_did(name):
    model, rows = study.load_model(RELEASED / f"{name}.safetensors"), pd.read_csv(RELEASED / "patients.csv")
    values = model.explain(rows[:3], "shap_cost", background=rows[:8]).values
    assert values == pytest.approx(np.array(MODELS[name]["shap_cost"]), abs=TOLERANCE)


def test_a_program_that_uses_every_documented_name_still_runs():
    environment = os.environ | {"PYTHONPATH": str(Path(study.__file__).parents[1])}
    ended = subprocess.run(
        [sys.executable, RELEASED / "program.py"], env=environment, capture_output=True, text=True, timeout=600
    )
    assert ended.returncode == 0, ended.stderr
