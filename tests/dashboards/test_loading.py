"""Finding studies, and keeping what was read of them."""

import os

import pytest

from dashboards import loading
from study.storage.folder import MANIFEST
from tests.helpers.studies import patients, run_here


@pytest.fixture
def running(tmp_path):
    """A study with the first of two trials done."""
    run_here(tmp_path, stop_after=1, data=patients(), target="diagnosis", model="glvq", trials=2)
    return tmp_path


def leave_manifest(folder, changed_at):
    folder.mkdir(parents=True)
    (folder / MANIFEST).touch()
    os.utime(folder / MANIFEST, (changed_at, changed_at))


def test_studies_are_found_two_folders_deep_and_the_latest_comes_first(tmp_path):
    leave_manifest(tmp_path / "old", changed_at=1)
    leave_manifest(tmp_path / "a/new", changed_at=2)
    leave_manifest(tmp_path / "a/b/too deep", changed_at=3)
    assert loading.find_studies(tmp_path) == [tmp_path / "a/new", tmp_path / "old"]


def test_an_unchanged_study_is_not_read_again(running):
    assert loading.open_study(running) is loading.open_study(running)


def test_a_study_that_went_on_is_read_again(running):
    assert loading.open_study(running).snapshot.complete == [0]
    run_here(running, stop_after=1, data=patients(), target="diagnosis", model="glvq", trials=2)
    assert loading.open_study(running).snapshot.complete == [0, 1]


def test_within_one_run_a_trial_is_read_only_once(running):
    before = loading.open_study(running)
    os.utime(running / "batches", (1, 1))
    after = loading.open_study(running)
    assert after is not before
    assert after.snapshot.records[0] is before.snapshot.records[0]
