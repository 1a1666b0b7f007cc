"""The rows of a fit."""

import numpy as np
import pandas as pd
import pytest

from study.fitting.run_job import plan_job
from study.fitting.split import splits_in_chunks
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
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
