"""Whole studies with networks, and with images, without Ray."""

import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file
from scipy.stats import entropy

import study
from analysis.explanations.profiles import KINDS
from study import predict
from study.errors import StudyError
from study.prepare import prepared
from study.reporting.console.account import print_opening
from study.reporting.console.summary import print_summary
from study.reporting.outputs import conclude
from study.search.time_estimate import forecast
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from tests.helpers.problems import bars
from tests.helpers.studies import BRIEF_EXPLAIN, contents, patients, run_here, save_classes
from trainables.core.images import Pixels
from trainables.registry import FAMILIES


def test_every_family_finds_the_planted_patches(pictured):
    results = study.load(pictured[0])
    assert results.finished
    assert results.trials["accuracy"].tolist() == [1, 1, 1]
    assert results.trials["rank"].iloc[2] == 16
    measures = ["coverage", "explained", "davies_bouldin", "log_volume", "live_prototypes", "group_entropy"]
    assert np.isfinite(results.trials[measures]).all().all()
    means = results.profiles.query("purpose == 'search'").groupby(["trial", "profile", "feature"])["value"].mean()
    for (trial, kind), profile in means.groupby(["trial", "profile"]):
        assert set(profile[trial, kind].nlargest(2).index) == {"r1c1", "r1c2"}, (trial, kind)
    assert results.stability.query("purpose == 'search'")["profile"].tolist() == [*KINDS[2:], *KINDS[2:], *KINDS]
    assert results.summary["test"].items() >= {"rows": 12, "accuracy": 1, "balanced_accuracy": 1}.items()


def test_the_tables_of_prototypes_and_epochs_follow_from_the_stored_models(pictured):
    folder, results = StudyFolder(pictured[0]), study.load(pictured[0])
    trial, rows = folder.trials()[0], Pixels.from_images(folder.data.images)[:36]
    folds = folder.splits.query("purpose == 'search'")["fold"].to_numpy()
    models = [
        FAMILIES["panvae"].restore(fit.arrays, trial.params) for fit in folder.stored_fits(Batch("search", 0)).values()
    ]
    distances = [np.linalg.norm(m.embed(rows)[:, None] - m.prototypes, axis=2) for m in models]
    winners = [np.where(m.kept, d, np.inf).argmin(axis=1) for m, d in zip(models, distances, strict=True)]
    table = results.prototypes.query("purpose == 'search' and trial == 0 and fold == 0 and not pruned")
    for row in table.itertuples():
        own = winners[0] == row.prototype
        rivals = [winners[1] == j for j in np.flatnonzero(models[1].prototype_labels == (row.label == "right"))]
        overlap = max((own & other).sum() / (own | other).sum() for other in rivals)
        assert (row.rows, row.overlap, row.recurrence) == ((own & (folds != 0)).sum(), overlap, overlap > 0.5)
        assert (
            row.nearest_id == f"scans/{np.where(folds != 0, distances[0][:, row.prototype], np.inf).argmin():02d}.png"
        )
    fit = results.fits.query("purpose == 'search' and trial == 0 and fold == 0").iloc[0]
    nearest = np.where(folds[:, None] == 0, distances[0], np.inf).argmin(axis=0)[table["prototype"]]
    assert fit["group_entropy"] == pytest.approx(entropy(np.bincount(nearest % 3)))
    last = results.epochs.query("purpose == 'search' and trial == 0 and fold == 0").iloc[-1]
    assert last["epoch"] == 12
    for name in ("accuracy", "davies_bouldin", "loss"):
        assert last[name] == pytest.approx(fit[name], rel=1e-4)
    assert results.epochs.query("purpose == 'refit'")["accuracy"].isna().all()
    confirmed = results.prototypes.query("purpose == 'confirm'")
    assert results.summary["prototypes"]["recurrence"] == pytest.approx(confirmed["recurrence"].mean())


def test_an_image_study_resumes_fit_by_fit_and_refuses_other_images(pictured, tmp_path):
    folder = shutil.copytree(pictured[0], tmp_path / "study")
    before = contents(folder / "batches")
    for name in ("search-0001-fit1", *(path.name for path in folder.glob("batches/explain-0000-*-fit0"))):
        shutil.rmtree(folder / "batches" / name)
    assert study.load(folder).trials["trial"].tolist() == [0, 2]
    assert run_here(folder, stop_after=3, folds=2, explain=BRIEF_EXPLAIN).finished
    assert contents(folder / "batches") == before
    images = np.load(folder / "data/images.npy")
    images[3, 0, :2] = images[3, 0, 1::-1]  # leaves the patch's mean as it was
    np.save(folder / "data/images.npy", images)
    with pytest.raises(StudyError, match="its images differ"):
        run_here(folder, **pictured[1])


def test_workers_get_the_images_by_name(pictured):
    data = StudyFolder(pictured[0]).data
    assert data.images.tobytes() not in (sent := pickle.dumps(data))
    assert isinstance(pickle.loads(sent).images, np.memmap)
    assert pickle.loads(sent).difference(data) is None


def test_pictures_show_the_decoded_prototypes_and_need_no_torch(pictured, tmp_path):
    folder, results = shutil.copytree(pictured[0], tmp_path / "study"), study.load(pictured[0])
    names = {"recommended.png", *(f"trial-{number:04d}.png" for number in results.pareto["trial"])}
    assert {path.name for path in (folder / "pictures").iterdir()} == names
    page = np.asarray(Image.open(folder / "pictures/recommended.png").convert("L"))
    assert page[60, 94] > page[60, 119] + 50  # the first class's bright patch, and the one beside it
    code = (
        "import sys, study.reporting.prototype_pictures as p, study.storage.folder as s;"
        f"p.write_pictures(p.Snapshot(s.StudyFolder({str(folder)!r}))); print('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_predict_takes_a_folder_an_array_and_a_table(pictured, tmp_path):
    images, labels = bars(4, (24, 24, 3), seed=1)
    save_classes(tmp_path / "new", images, ["any"] * 4)
    np.save(tmp_path / "new.npy", images)
    for source in (tmp_path / "new", tmp_path / "new.npy", pictured[0].parent / "test.csv"):
        predict.main([str(pictured[0]), "--data", str(source), "--to", str(tmp_path / "p.json")])
        predicted = [row["predicted"] for row in json.loads((tmp_path / "p.json").read_text())]
        assert predicted[:4] == np.array(["left", "right"])[labels].tolist()


def test_image_defaults_are_told_and_yield_to_the_spec(tmp_path, capsys):
    save_classes(tmp_path / "set", *bars(12))
    with prepared({"data": tmp_path / "set", "out": tmp_path / "s", "repeats": 2}) as folder:
        spec = folder.spec
        assert (spec.model, spec.trials, spec.folds, spec.repeats, spec.shuffles) == (("panvae",), 10, 3, 2, 0)
        print_opening(folder, "local", "ray")
        few, many = (forecast(folder, {"search": fits, "refit": 1}, 1) for fits in (1, 10**7))
    assert "roughly 1 min" in few and "hours" in many
    said = capsys.readouterr().err
    assert "12 grey images of 8 × 8" in said
    assert "suit a CPU: folds=3, shuffles=0." in said


def test_panvae_on_a_table_has_all_five_profiles_and_a_diverged_trial_stops_nothing(tmp_path):
    space = {"epochs": 50, "volume_scale": [1e308, 0.02], "prototypes_per_class": [2, 17]}
    results = run_here(tmp_path, data=patients(), target="diagnosis", model="panvae", search="grid", space=space)
    assert results.trials[["prototypes_per_class", "status"]].to_numpy().tolist() == [[2, "failed"], [2, "complete"]]
    assert results.finished
    assert "leaves out part of its space: 17 prototypes" in " ".join(results.summary["warnings"])
    first = results.features.query("feature == 'marker'")
    assert first["profile"].tolist() == list(KINDS)
    assert (first["rank_median"] == 1).all()


def test_the_baselines_are_explained_and_keep_training_images_out_of_what_is_shared(baselines, tmp_path):
    results, images = study.load(baselines), bars(4, seed=1)
    assert results.finished and results.trials["accuracy"].tolist() == [1, 1]
    assert results.trials["diversity"].isna().tolist() == [False, True]
    leading = results.features.query("profile == 'shap_cost'").nsmallest(2, "rank_median")
    assert set(leading["feature"]) == {"r1c1", "r1c2"}
    assert "The prototypes of trial" not in (baselines / "report.html").read_text()
    for trial in (0, 1):
        results.model(trial).save(path := tmp_path / f"{trial}.safetensors")
        assert list(study.load_model(path).predict(images[0])) == ["left", "right"] * 2
        assert not any(array.size for name, array in load_file(path).items() if "decoded" in name)


def test_a_black_box_alone_is_judged_by_accuracy(tmp_path):
    fields = {"data": patients(), "target": "diagnosis", "model": "blackbox", "sensitive": "sex"}
    with pytest.raises(StudyError, match="diversity needs a model with prototypes"):
        run_here(tmp_path, objectives=["accuracy", "diversity"], **fields)
    results = run_here(tmp_path, space={"epochs": 30}, **fields)
    conclude(StudyFolder(tmp_path))
    print_summary(results.summary, StudyFolder(tmp_path))
    assert results.finished and results.summary["recommended"]["diversity"] is None
    assert "for its score" in results.summary["recommended"]["reason"]
    assert (results.features.query("feature == 'marker'")["rank_median"] == 1).all()
