"""The files that end a study."""

import json
import shutil

import pandas as pd
import pytest

import study
from study.reporting.outputs import conclude
from study.storage.folder import INDEX, PICTURES, REPORT, SUMMARY, StudyFolder

pytestmark = pytest.mark.slow


def test_the_stored_summary_is_that_of_the_results(finished):
    assert json.loads((finished / SUMMARY).read_text()) == study.load(finished).summary


def test_a_table_study_gets_no_pictures(finished):
    assert not (finished / PICTURES).exists()


def test_a_study_whose_trials_all_failed_gets_a_summary_but_no_report(all_failed, tmp_path):
    folder = shutil.copytree(all_failed.folder.path, tmp_path / "study")
    conclude(StudyFolder(folder))
    assert json.loads((folder / SUMMARY).read_text())["trials"] == {"complete": 0, "failed": 1}
    assert not (folder / REPORT).exists()


def test_the_index_only_repeats_the_batches(finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "study")
    (folder / INDEX).write_text("cut short")
    assert study.load(folder).summary == study.load(finished).summary
    pd.testing.assert_frame_equal(study.load(folder).trials, study.load(finished).trials, check_exact=True)
