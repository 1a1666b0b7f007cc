"""A folder as format 1 stored it, made from the synthetic `patients` table."""

import json
import shutil

import pandas as pd
import pytest

import study
from study.checks import check_same_study
from study.config.spec import Spec
from study.errors import StudyError
from study.reporting.catalogue import TABLES
from study.storage.folder import StudyFolder
from study.storage.manifest import FORMAT_VERSION
from tests.helpers.studies import FORMAT_1, contents, resume, run_here


def flat(summary):
    """The summary's figures by their dotted keys."""
    figures = pd.json_normalize(summary).iloc[0]
    return figures.drop(["format_version", "pareto", "warnings", "recommended.reason"]).to_dict()


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    folder = shutil.copytree(FORMAT_1, tmp_path_factory.mktemp("extended") / "study")
    run_here(folder, folds=2, trials=3, verdict_trials=3)
    return folder


def test_it_opens_with_the_figures_of_its_stored_summary():
    now = flat(study.load(FORMAT_1).summary)
    for key, value in flat(json.loads((FORMAT_1 / "summary.json").read_text())).items():
        if key.startswith(("stability.cip.", "stability.relevance.")):
            continue  # the table has a text column, so these are computed anew
        assert now[key] == pytest.approx(value), key


def test_it_has_every_table_whose_files_it_stored():
    results = study.load(FORMAT_1)
    empty = {name for name in TABLES if getattr(results, name).empty}
    of_later_formats = {"class_profiles", "performance", "confusion", "probabilities", "family_features"}
    of_later_formats |= {"covariates", "sites", "panels", "panel_features", "learning_curve", "instability"}
    of_later_formats |= {"maps", "near_duplicates"}
    assert empty == {"prototypes", "epochs", "verdicts", "clusters", "variation"} | of_later_formats


def test_it_keeps_the_recommendation_that_it_refitted():
    results = study.load(FORMAT_1)
    assert results.finished
    assert results.summary["recommended"]["model"] == "gmlvq"
    assert results.model().params == results.summary["recommended"]["params"]


def test_a_run_keeps_its_batches_and_recommends_the_simplest_trial(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "study")
    before = contents(folder / "batches")
    results = resume(folder)
    assert results.finished
    assert results.summary["recommended"]["model"] == "glvq"
    assert contents(folder / "batches").items() > before.items()


def test_an_extension_keeps_its_trials(extended):
    results = study.load(extended)
    assert results.finished
    assert results.trials["accuracy"][:2].tolist() == study.load(FORMAT_1).trials["accuracy"].tolist()


def test_an_extension_stores_the_new_trial_in_todays_format(extended):
    assert StudyFolder(extended).manifest.format_version == FORMAT_VERSION
    assert set(study.load(extended).prototypes.query("purpose == 'search'")["trial"]) == {2}


def test_an_extension_keeps_the_volume_loss_and_its_range(extended):
    assert study.load(extended).trials["volume_loss"].tolist() == ["unanchored"] * 3
    assert StudyFolder(extended).manifest.spaces["gmlvq"]["volume_scale"].high == 0.05


def asked_with(space):
    folder = StudyFolder(FORMAT_1)
    return folder, Spec.parse(folder.spec.model_dump() | {"space": space}), folder.data


@pytest.mark.parametrize("space", [{}, {"volume_scale": {"low": 0, "high": 0.05}}, {"volume_loss": "unanchored"}])
def test_its_space_can_be_spelled_out_when_it_is_run_again(space):
    check_same_study(*asked_with(space))


@pytest.mark.parametrize("space", [{"volume_loss": "anchored"}, {"volume_scale": {"low": 0, "high": 10}}])
def test_it_refuses_to_go_on_with_todays_loss_or_range(space):
    with pytest.raises(StudyError, match="another study"):
        check_same_study(*asked_with(space))


def test_an_extension_tells_the_two_random_baselines_apart(extended):
    results = study.load(extended)
    assert results.trials["random_baseline"].tolist() == ["single rows", "single rows", "prototypes"]
    searched = results.fits.query("purpose == 'search'")
    assert searched.groupby("trial")["random_baseline"].first().tolist() == results.trials["random_baseline"].tolist()
