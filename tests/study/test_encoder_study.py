"""Studies with an encoder, from the images to predictions. The encoder is tiny, and its weights are random."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import study
from study import predict
from study.errors import StudyError
from study.prepare import prepared
from study.reporting.catalogue import FIGURES, TABLES
from study.reporting.panels.base import NotAvailable
from study.reporting.report import report
from study.results.topics.images.heat_maps import HeatMaps, stored_map
from study.search.embedding import EmbeddingSource
from study.storage.folder import StudyFolder
from tests.helpers.encoders import COPIED, N_MARKED, marked, save_encoder
from tests.helpers.studies import QUICK, assert_same_results, patients, run_here, save_classes
from tests.study.reporting.views import view_of

pytestmark = pytest.mark.slow

ONE_TRIAL = {"trials": 1, "space": {"components": 8, "prototypes_per_class": 1, "max_steps": 60}}


@pytest.fixture(scope="module")
def results(encoded):
    return study.load(encoded)


@pytest.fixture
def fields(encoded, tiny_encoder):
    return {"data": encoded.parent / "labels.csv", "target": "colour", "encoder": tiny_encoder, **ONE_TRIAL}


def test_the_number_of_components_is_searched_for_accuracy_and_maps(results):
    assert results.summary["objectives"] == ["accuracy", "map_halves"]
    assert results.trials["components"].nunique() > 1
    assert results.trials["map_halves"].between(-1, 1).all()


def test_the_maps_peak_on_the_planted_mark(encoded):
    view = view_of(encoded)
    checked = view.snapshot.topic(HeatMaps).by_image[view.trial()]
    peaks = np.array([stored_map(entry).argmax() for entry in checked.to_dict("records")])
    _, labels, patches = marked(N_MARKED)
    is_original = checked["row"] < N_MARKED
    rows = checked["row"][is_original]
    is_right = checked["predicted"][is_original].to_numpy() == np.array(["red", "green"])[labels[rows]]
    assert is_right.mean() > 0.8
    assert (peaks[is_original] == patches[rows])[is_right].mean() >= 0.9


def test_maps_of_shuffled_labels_are_not_to_be_trusted(fields, tmp_path):
    table = pd.read_csv(fields["data"])[:N_MARKED]
    table["colour"] = np.random.default_rng(0).permutation(table["colour"])
    table.to_csv(tmp_path / "shuffled.csv", index=False)
    shuffled = {"data": tmp_path / "shuffled.csv", "images": {"root": fields["data"].parent}}
    summary = run_here(tmp_path / "study", **fields | shuffled).summary
    assert "not to be trusted" in summary["findings"]["maps"]
    assert "untrusted_maps" in summary["warning_codes"]
    assert summary["maps"]["best_trusted"] is None


def test_nothing_is_said_of_the_embeddings_dimensions(results):
    assert results.verdicts.empty
    assert results.profiles.empty
    assert results.summary["data"]["features"] == []
    assert "mean nothing one by one" in results.summary["verdicts"]["reason"]
    assert not {"features", "stability", "reproducibility"} & set(results.summary["findings"])
    with pytest.raises(StudyError, match="no Shapley values"):
        results.model().explain()


def test_diversity_and_fairness_are_measured(results):
    assert results.trials["diversity"].notna().all()
    assert set(results.fairness["group"]) == {"a", "b", "c"}


@pytest.mark.parametrize("name", TABLES)
def test_every_table_can_be_asked_for(results, name):
    assert isinstance(getattr(results, name), pd.DataFrame)


@pytest.mark.parametrize("name", FIGURES)
def test_every_figure_is_drawn_or_says_why_not(encoded, name):
    try:
        panel = FIGURES[name](view_of(encoded))
    except NotAvailable as reason:
        assert "yet" not in str(reason)
    else:
        assert panel.picture or panel.spec


def test_a_prototype_is_shown_by_its_nearest_training_images(encoded):
    folder = StudyFolder(encoded)
    view = view_of(encoded)
    fit = next(iter(folder.stored_fits(view.snapshot.batch_of("refit")).values()))
    model = view.family_of(view.trial()).restore(fit.arrays, view.snapshot.trials[view.trial()].params)
    inputs = fit.preprocessor.transform(folder.data)[: folder.data.n_study_rows]
    distances = (((inputs[:, None] - model.decoded) @ model.learned.T) ** 2).sum(axis=2)
    shown = np.take_along_axis(distances.T, fit.arrays["nearest_rows"], axis=1)
    np.testing.assert_allclose(shown, np.sort(distances.T)[:, :4], rtol=1e-5)


def test_near_duplicates_are_found_and_warned_of(results):
    pairs = results.near_duplicates
    planted = {(N_MARKED + number, original) for number, original in enumerate(COPIED)}
    assert planted <= set(zip(pairs["row"], pairs["other_row"], strict=True))
    assert "near_duplicates" in results.summary["warning_codes"]


def test_grouped_near_duplicates_share_every_fold(fields, tmp_path):
    results = run_here(tmp_path / "study", **fields, images={"near_duplicates": "group"})
    pairs = results.near_duplicates
    assert len(pairs) >= len(COPIED)
    for purpose in ("search", "confirm"):
        folds = StudyFolder(tmp_path / "study").folds(purpose)
        np.testing.assert_array_equal(folds[:, pairs["row"]], folds[:, pairs["other_row"]])
    assert "near_duplicates" not in results.summary["warning_codes"]


def test_embedding_goes_on_where_it_stopped(fields, tmp_path):
    whole = run_here(tmp_path / "whole", **fields)
    with prepared({**QUICK, **fields, "out": tmp_path / "resumed"}) as folder:
        shutil.copytree(tmp_path / "whole/embedding", folder.path / "embedding")
        for name in ("0000064.safetensors", "near_duplicates.parquet"):
            (folder.path / "embedding" / name).unlink()
        source = EmbeddingSource(folder, lambda done, total: None)
        assert [job.positions.start for job in iter(source.take, None)] == [64]
    assert_same_results(run_here(tmp_path / "resumed", **fields), whole)


def test_a_study_does_not_go_on_with_other_weights(fields, tmp_path):
    fields["encoder"] = save_encoder(tmp_path / "encoder")
    run_here(tmp_path / "study", stop_after=0, **fields)
    save_encoder(tmp_path / "encoder", seed=1)
    with pytest.raises(StudyError, match="weights"):
        run_here(tmp_path / "study", **fields)


def test_predict_writes_each_images_map(encoded, tmp_path):
    images, labels, _ = marked(4, seed=1)
    save_classes(tmp_path / "new", images, labels)
    arguments = [encoded, "--data", tmp_path / "new", "--to", tmp_path / "out.csv", "--maps", tmp_path / "maps"]
    predict.main([str(argument) for argument in arguments])
    assert pd.read_csv(tmp_path / "out.csv")["heat_map"].tolist() == ["1.png", "2.png", "3.png", "4.png"]
    assert (tmp_path / "maps/4.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("ignore:The heat maps")
def test_a_saved_model_takes_its_encoder_from_another_place_but_no_other_weights(results, tiny_encoder, tmp_path):
    images = marked(6, seed=1)[0]
    results.model().save(tmp_path / "model.safetensors")
    model = study.load_model(tmp_path / "model.safetensors")
    np.testing.assert_allclose(model.heat_maps(images), results.model().heat_maps(images))

    moved = shutil.copytree(tiny_encoder, tmp_path / "moved")
    table = model.predict_table(images, settings={"encoder": moved}, on_note=len)
    assert table["predicted"].tolist() == list(results.model().predict(images))
    with pytest.raises(StudyError, match="other weights than the study used"):
        model.predict_table(images, settings={"encoder": save_encoder(tmp_path / "other", seed=1)})


def test_the_report_can_leave_the_images_out(encoded, tmp_path):
    assert "Heat maps of trial" in (encoded / "report.html").read_text()
    copy = shutil.copytree(encoded, tmp_path / "study")
    manifest = json.loads((copy / "study.json").read_text())
    manifest["spec"]["images"]["in_report"] = False
    (copy / "study.json").write_text(json.dumps(manifest))
    assert b"image/png" not in report(view_of(copy))


def test_an_encoder_is_refused_for_a_table(tiny_encoder, tmp_path):
    with pytest.raises(StudyError, match="encoder needs images"):
        run_here(tmp_path / "study", data=patients(), target="diagnosis", encoder=tiny_encoder)


def test_large_photographs_get_the_advice_to_use_an_encoder(tmp_path):
    images, labels, _ = marked(12)
    save_classes(tmp_path / "photographs", images.repeat(8, axis=1).repeat(8, axis=2), labels)
    with prepared({**QUICK, "data": tmp_path / "photographs", "out": tmp_path / "study"}) as folder:
        assert any("add --encoder" in warning for warning in folder.manifest.warnings)


@pytest.mark.parametrize(
    "model", ["glvq", "lgmlvq", "panvae", "protovae", "logistic", "plsda", "forest", "boosting", "sklearn.svm:SVC"]
)
def test_every_family_for_tables_works_on_embeddings(fields, tmp_path, model):
    results = run_here(tmp_path / "study", **fields | {"model": model, "space": {"components": 16}})
    assert results.finished
    assert results.trials["accuracy"].iloc[0] > 0.6
    assert results.maps["faithful"].iloc[0] > 0.6


@pytest.mark.filterwarnings("ignore:The heat maps")
def test_a_real_encoder_finds_the_planted_mark(tmp_path):
    """It downloads DINOv2, which is 88 MB."""
    images, labels, patches = marked(140)
    has_mark = labels == 1
    images[~has_mark] = np.random.default_rng(1).integers(60, 200, images[~has_mark].shape)
    images = images.repeat(4, axis=1).repeat(4, axis=2)
    save_classes(tmp_path / "photographs", images[:100], labels[:100])
    fields = {"data": tmp_path / "photographs", "encoder": "facebook/dinov2-small", "trials": 1}
    model = run_here(tmp_path / "study", **fields, images={"size": 112}).model()
    assert (model.predict(images[100:]).astype(int) == labels[100:]).mean() >= 0.9
    new_and_marked = np.flatnonzero(has_mark)[-20:]
    by_cell = model.heat_maps(images[new_and_marked]).reshape(20, 4, 2, 4, 2).max(axis=(2, 4))
    assert (by_cell.reshape(20, -1).argmax(axis=1) == patches[new_and_marked]).mean() >= 0.9
