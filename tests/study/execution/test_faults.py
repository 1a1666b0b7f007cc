"""Failing jobs, the time budget, a full disk and checkpoints, without Ray. tests/cluster kills real processes."""

import errno
from dataclasses import replace

import numpy as np
import pytest

import study
from study.fitting.run_job import run_job
from study.prepare import prepared
from study.reporting.outputs import conclude
from study.search.scheduler import Scheduler
from tests.helpers.problems import fit, pictures
from tests.helpers.studies import QUICK, patients, run_here

FIELDS = {"data": patients(), "target": "diagnosis", "trials": 3, "space": {"max_steps": 40}, "verdict_trials": 0}


def run_failing(out, fails):
    with prepared({**QUICK, **FIELDS, "out": out}) as folder:
        schedule = Scheduler(folder, lambda done, total: None)
        while job := schedule.take():
            if fails(job.batch):
                schedule.give_up(job, "MemoryError()")
            else:
                schedule.deliver(job, run_job(folder.data, job))
        schedule.check()
    return conclude(folder)


def test_a_trial_that_keeps_failing_is_recorded_and_the_study_goes_on(tmp_path):
    results = run_failing(tmp_path, lambda batch: batch.name == "search-0000")
    assert results.finished and results.summary["trials"] == {"complete": 2, "failed": 1}
    assert results.trials["reason"][0] == "the fits kept failing: MemoryError()."
    assert set(results.fits.query("trial == 0 and purpose == 'search'")["status"]) == {"failed"}


@pytest.mark.parametrize("purpose", ["search", "confirm"])
def test_other_lasting_failures_stop_the_run_and_are_not_stored(tmp_path, purpose):
    with pytest.raises(study.StudyError, match=f"{purpose}-.* keeps failing: MemoryError"):
        run_failing(tmp_path, lambda batch: batch.purpose == purpose)
    assert run_here(tmp_path, **FIELDS).summary["trials"] == {"complete": 3, "failed": 0}


def test_a_time_budget_ends_a_study_with_the_results_of_a_smaller_one(tmp_path):
    cut = run_here(tmp_path / "cut", **FIELDS, time_budget=1e-9)
    assert cut.finished and cut.summary == run_here(tmp_path / "small", **FIELDS | {"trials": 1}).summary


def test_a_full_disk_is_named_and_the_folder_opens_and_goes_on(tmp_path, monkeypatch):
    run_here(tmp_path, stop_after=1, **FIELDS)

    def sync(descriptor):
        if list(tmp_path.glob(".partial/*/profiles.parquet")):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", sync)
    with pytest.raises(study.StudyError, match="search-0001 cannot be written: No space left on device"):
        run_here(tmp_path, **FIELDS)
    assert study.load(tmp_path).summary["trials"]["complete"] == 1 and not (tmp_path / ".partial").exists()
    monkeypatch.undo()
    assert run_here(tmp_path, **FIELDS).finished


class Checkpointer:
    def __init__(self, state=None):
        self.state, self.offered = state, []

    def load(self):
        return self.state

    def save_if_due(self, state):
        self.offered.append(state())


def test_a_network_resumed_from_a_checkpoint_equals_an_uninterrupted_one():
    params = {"prototypes_per_class": 3, "epochs": 8, "batch_size": 4, "latent_size": 8}
    params |= {"shift": 1, "latent": "sample", "prune": "during"}
    problem = replace(pictures(), watch=lambda model: {"kept": float(model.kept.sum())})
    whole = fit(replace(problem, checkpointer=(first := Checkpointer())), "panvae", **params)
    resumed = fit(replace(problem, checkpointer=(second := Checkpointer(first.offered[-2]))), "panvae", **params)
    assert len(second.offered) == 1 and resumed.history == whole.history
    for name, array in whole.model.arrays().items():
        np.testing.assert_array_equal(resumed.model.arrays()[name], array)
