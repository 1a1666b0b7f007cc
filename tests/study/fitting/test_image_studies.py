"""Whole studies of images whose class shows in two patches alone, in this process."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file

import study
from analysis.explanations.profiles import KINDS
from study import predict
from tests.helpers.problems import bars
from tests.helpers.studies import save_classes

pytestmark = pytest.mark.slow

PLANTED = {"r1c1", "r1c2"}
SIDES = ["left", "right"] * 2  # the classes of four images of `bars`


@pytest.fixture(scope="module")
def folder(pictured):
    """Of PanVAE, ProtoVAE and GMLVQ."""
    return pictured[0]


@pytest.fixture(scope="module")
def results(folder):
    return study.load(folder)


def test_every_family_classifies_every_image(results):
    assert results.finished
    assert results.trials["accuracy"].tolist() == [1, 1, 1]
    assert results.summary["test"].items() >= {"rows": 12, "accuracy": 1, "balanced_accuracy": 1}.items()


def test_gmlvq_has_a_limited_rank(results):
    assert results.trials.query("model == 'gmlvq'")["rank"].tolist() == [16]


def test_every_family_has_every_measure_of_prototypes(results):
    measures = ["coverage", "explained", "davies_bouldin", "log_volume", "live_prototypes", "group_entropy"]
    assert np.isfinite(results.trials[measures]).all(axis=None)


def test_only_gmlvq_has_the_profiles_of_a_matrix(results):
    kinds = results.stability.query("purpose == 'search'").groupby("trial")["profile"].agg(tuple)
    assert kinds.tolist() == [KINDS[2:], KINDS[2:], KINDS]


def test_every_profile_of_every_family_finds_the_planted_patches(results):
    profiles = results.profiles.query("purpose == 'search'")
    means = profiles.pivot_table("value", index=["trial", "profile"], columns="feature")
    assert [set(profile.nlargest(2).index) for _, profile in means.iterrows()] == [PLANTED] * (3 + 3 + 5)


def test_the_front_and_the_refit_get_a_picture_each(folder, results):
    names = {"recommended.png", *(f"trial-{number:04d}.png" for number in results.pareto["trial"])}
    assert {path.name for path in (folder / "pictures").iterdir()} == names


def test_a_picture_shows_the_decoded_prototypes(folder):
    page = np.asarray(Image.open(folder / "pictures/recommended.png").convert("L"), int)
    assert page[60, 94] > page[60, 119] + 50  # the first class's bright patch, and the one beside it


def test_pictures_need_no_torch(folder, tmp_path):
    program = """
import sys
from study.reporting.prototype_pictures import write_pictures
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder

write_pictures(Snapshot(StudyFolder(sys.argv[1])))
print("torch" in sys.modules)
"""
    copy = shutil.copytree(folder, tmp_path / "study")
    assert subprocess.check_output([sys.executable, "-c", program, copy], text=True) == "False\n"


@pytest.mark.parametrize("form", ["folder", "array", "table"])
def test_new_images_are_predicted_from_any_form(folder, tmp_path, form):
    larger_and_in_colour, _ = bars(4, (24, 24, 3), seed=1)
    save_classes(tmp_path / "new", larger_and_in_colour, ["any"] * 4)
    np.save(tmp_path / "new.npy", larger_and_in_colour)
    source = {"folder": tmp_path / "new", "array": tmp_path / "new.npy", "table": folder.parent / "test.csv"}[form]

    predict.main([str(folder), "--data", str(source), "--to", str(tmp_path / "predicted.json")])
    rows = json.loads((tmp_path / "predicted.json").read_text())
    assert [row["predicted"] for row in rows[:4]] == SIDES


def test_the_baselines_classify_every_image_and_only_protopnet_has_a_diversity(baselines):
    results = study.load(baselines)
    assert results.finished
    assert results.trials["accuracy"].tolist() == [1, 1]
    assert results.trials.dropna(subset="diversity")["model"].tolist() == ["protopnet"]


def test_the_baselines_find_the_planted_patches(baselines):
    ranks = study.load(baselines).features.query("profile == 'shap_cost'")
    assert set(ranks.nsmallest(2, "rank_median")["feature"]) == PLANTED


def test_the_report_shows_prototypes(folder):
    assert "The prototypes of trial" in (folder / "report.html").read_text()


@pytest.mark.parametrize("trial", [0, 1])
def test_a_saved_baseline_predicts_and_holds_no_training_image(baselines, tmp_path, trial):
    path = tmp_path / "model.safetensors"
    study.load(baselines).model(trial).save(path)
    images, _ = bars(4, seed=1)
    assert list(study.load_model(path).predict(images)) == SIDES
    assert not any(array.size for name, array in load_file(path).items() if "decoded" in name)
