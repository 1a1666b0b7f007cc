"""Format 1 stored CIP and relevance with text columns overrated."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import study
from study.config.defaults import ON_IMAGES
from study.storage.batch_files import CONTENTS
from study.storage.folder import INDEX, StudyFolder
from study.storage.format_1_profiles import STORED_CIP_STABILITY
from study.storage.keys import Batch
from study.storage.manifest import Manifest
from study.storage.trial_records import read_trial
from tests.helpers.studies import FORMAT_1


def test_profiles_without_a_list_of_contents_are_computed_as_a_fit_of_today_stores_them(finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "study")
    (folder / INDEX).unlink()
    for file in folder.glob("batches/search-*/profiles.parquet"):
        pd.read_parquet(file).assign(value=np.nan).to_parquet(file)
        (file.parent / CONTENTS).unlink()
    today = study.load(finished)
    older = study.load(folder)
    pd.testing.assert_frame_equal(older.profiles, today.profiles)
    pd.testing.assert_series_equal(older.trials["cip_stability"], today.trials["cip_stability"])


def test_a_text_column_of_a_released_folder_loses_relevance():
    stored = pd.read_parquet(FORMAT_1 / "batches/refit-0000/profiles.parquet").query("profile == 'relevance'")
    read = study.load(FORMAT_1).profiles.query("purpose == 'refit' and profile == 'relevance'")
    [text] = StudyFolder(FORMAT_1).data.features.select_dtypes("str")
    ratios = read.set_index("feature")["value"] / stored.set_index("feature")["value"]
    assert ratios.pop(text) < 1
    assert ratios.tolist() == pytest.approx([ratios.iloc[0]] * len(ratios))


def test_a_trial_keeps_the_stability_by_which_it_was_recommended():
    folder = StudyFolder(FORMAT_1)
    stored = folder.table(Batch("search", 0), "profiles").query("profile == 'cip'")
    by_fold = stored.pivot(index="feature", columns="fold", values="value")
    expected = by_fold.corr("spearman").loc[0, 1]
    assert read_trial(folder, folder.trials()[0]).row[STORED_CIP_STABILITY] == pytest.approx(expected)


def test_a_study_of_images_from_before_the_halves_gets_the_default_of_images():
    stored = json.loads((FORMAT_1 / "study.json").read_text())
    assert Manifest.model_validate(stored | {"image_shape": [8, 8, 1]}).spec.halves == ON_IMAGES["halves"]
