"""The rows of a fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from study.fitting.run_job import plan_job
from study.fitting.split import make_split, splits_in_chunks
from study.prepare import prepared
from study.storage.folder import StudyFolder
from study.storage.keys import Batch, Trial
from tests.helpers.studies import FIXED, patients, run_here

TWO_SPLITS = 1300  # cells, with 60 training rows of 9 inputs
FIELDS = {"data": patients(), "target": "diagnosis", "space": FIXED, "verdict_trials": 0}


@pytest.mark.slow
def test_fits_in_chunks_equal_fits_together(tmp_path, monkeypatch):
    together = run_here(tmp_path / "together", **FIELDS)
    monkeypatch.setattr("study.fitting.split.CHUNK_CELLS", TWO_SPLITS)
    in_chunks = run_here(tmp_path / "in chunks", **FIELDS)

    folder = StudyFolder(tmp_path / "in chunks")
    job = plan_job(folder, Batch("search", 0), folder.trials()[0])
    assert [len(chunk) for chunk in splits_in_chunks(folder.data, job)] == [2, 1]
    key = ["purpose", "profile", "fold", "feature"]
    expected = together.profiles.sort_values(key, ignore_index=True)
    pd.testing.assert_frame_equal(in_chunks.profiles.sort_values(key, ignore_index=True), expected, atol=1e-6)


@pytest.mark.slow
def test_logged_columns_give_the_study_of_their_logarithms(tmp_path):
    labels = np.arange(30) % 2
    rows = np.random.default_rng(0).normal(size=(30, 40))
    rows[:, :5] += 3 * labels[:, None]
    logarithms = pd.DataFrame(rows).add_prefix("x").assign(y=labels)
    table = pd.DataFrame(np.exp(rows)).add_prefix("x").assign(y=labels)

    fields = {"target": "y", "trials": 1, "verdict_trials": 0}
    logged = run_here(tmp_path / "logged", data=table, log="all", **fields)
    plain = run_here(tmp_path / "plain", data=logarithms, **fields)
    assert logged.trials["rank"].tolist() == [16]  # the table is wide
    np.testing.assert_allclose(logged.profiles["value"], plain.profiles["value"], atol=1e-6)
    assert logged.model().predict(table).tolist() == labels.astype(str).tolist()


@pytest.fixture
def searching(tmp_path):
    """The data and the job of a first trial."""
    with prepared({**FIELDS, "out": tmp_path}) as folder:
        return folder.data, plan_job(folder, Batch("search", 0), Trial(0, "gmlvq", FIXED))


def test_a_kept_split_is_preprocessed_once_and_no_model_can_change_it(searching):
    data, job = searching
    first = make_split(data, job, job.fits[0])
    first.training.rows[:] = 0
    again = make_split(data, job, job.fits[0])
    assert again.preprocessor is first.preprocessor
    afresh = make_split(data, job, replace(job.fits[0], recurs=False))
    np.testing.assert_array_equal(again.training.rows, afresh.training.rows)


def test_splits_are_kept_only_while_there_is_room(searching, monkeypatch):
    data, job = searching
    monkeypatch.setattr("study.fitting.split.KEPT_CELLS", 2 * 90 * 9)
    for plan in job.fits:
        make_split(data, job, plan)
    assert len(data.prepared_splits) == 2
