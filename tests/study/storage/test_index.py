"""The index only repeats the batches, and never outlives one."""

import shutil

import numpy as np
import pandas as pd
import pytest

import study
from study.fitting.run_job import failed_files, plan_job
from study.storage.folder import INDEX, StudyFolder
from study.storage.index import read_index, write_index
from study.storage.keys import Batch
from study.storage.trial_records import read_trial
from tests.helpers.studies import FORMAT_1, resume, strip_to_format_1


def index_every_trial(folder):
    write_index(folder, {trial.number: read_trial(folder, trial) for trial in folder.trials()})


def fail_batch(folder, part):
    """Replace a batch with what is stored once every attempt at it has failed."""
    job = plan_job(folder, part, folder.trials()[part.trial])
    folder.remove_batch(part)
    folder.write_batch(part, failed_files(folder.data, job, "its worker died."))


def test_it_gives_the_records_that_the_batches_give(finished):
    folder = StudyFolder(finished)
    indexed = read_index(folder)
    assert list(indexed) == list(range(6))
    for trial in folder.trials():
        read = read_trial(folder, trial)
        np.testing.assert_equal(indexed[trial.number].row, read.row)
        np.testing.assert_equal(indexed[trial.number].scores, read.scores)
        np.testing.assert_equal(indexed[trial.number].predicted, read.predicted)
        assert indexed[trial.number].profiles.keys() == read.profiles.keys()
        for kind, profiles in read.profiles.items():
            np.testing.assert_equal(indexed[trial.number].profiles[kind].keys, profiles.keys)
            np.testing.assert_equal(indexed[trial.number].profiles[kind].values, profiles.values)


@pytest.mark.parametrize("version", [1, 2])
def test_a_failed_trial_that_is_deleted_and_run_again_is_complete(finished, tmp_path, version):
    folder = StudyFolder(shutil.copytree(FORMAT_1 if version == 1 else finished, tmp_path / "study"))
    fail_batch(folder, Batch("search", 1))
    if version == 1:
        strip_to_format_1(folder.path)
    index_every_trial(folder)
    assert read_index(folder)[1].row["status"] == "failed"

    shutil.rmtree(folder.path / "batches/search-0001")
    assert set(resume(folder.path, stop_after=1).trials["status"]) == {"complete"}


def test_a_replaced_batch_outdates_its_own_record_alone(finished, tmp_path):
    folder = StudyFolder(shutil.copytree(finished, tmp_path / "study"))
    fail_batch(folder, Batch("search", 1))
    assert list(read_index(folder)) == [0, 2, 3, 4, 5]


@pytest.mark.slow
def test_on_images_one_replaced_fit_outdates_the_record(pictured, tmp_path):
    folder = StudyFolder(shutil.copytree(pictured[0], tmp_path / "study"))
    fail_batch(folder, Batch("search", 1, part=1))
    assert list(read_index(folder)) == [0, 2]


SPOILS = {
    "cut short": lambda content: content[:100],
    "of the earlier layout": lambda content: content.replace(b"layout ", b"layout-"),
    "not JSON": lambda content: content.replace(b"[{", b"[[", 1),
    "without a key": lambda content: content.replace(b"kinds", b"kindz", 1),
}


@pytest.mark.parametrize("spoil", SPOILS.values(), ids=SPOILS)
def test_one_that_cannot_be_used_is_passed_over(finished, tmp_path, spoil):
    folder = shutil.copytree(finished, tmp_path / "study")
    (folder / INDEX).write_bytes(spoil((folder / INDEX).read_bytes()))
    assert read_index(StudyFolder(folder)) == {}
    pd.testing.assert_frame_equal(study.load(folder).trials, study.load(finished).trials)
