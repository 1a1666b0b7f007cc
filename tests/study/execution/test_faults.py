"""What a study makes of failing jobs, a time budget and a full disk. tests/cluster kills real processes."""

import errno
from pathlib import Path

import pytest

import study
from study.execution.in_process import InProcessExecutor
from study.prepare import prepared
from study.reporting.outputs import conclude
from study.search.orders import carry_out
from study.search.scheduler import Scheduler
from tests.helpers.studies import QUICK, checkpoints_of, patients, run_here

pytestmark = pytest.mark.slow

FIELDS = {"data": patients(), "target": "diagnosis", "trials": 3, "space": {"max_steps": 40}, "verdict_trials": 0}


def run_failing(out, fails, **fields):
    """Run a study in which each batch that `fails` accepts runs out of memory at every attempt."""
    with prepared({**QUICK, **FIELDS, "out": out, **fields}) as folder:

        def work(job, checkpointer):
            if fails(job.batch):
                raise MemoryError
            return carry_out(folder, job)

        scheduler = Scheduler(folder, lambda done, total: None)
        InProcessExecutor().run(scheduler, work, checkpoints_of(folder))
        scheduler.check()
    return folder


def test_a_trial_that_keeps_failing_is_recorded_and_the_study_goes_on(tmp_path):
    results = conclude(run_failing(tmp_path, lambda batch: batch.name == "search-0000"))
    assert results.finished
    assert results.summary["trials"] == {"complete": 2, "failed": 1}
    assert results.trials["reason"][0] == "the fits kept failing: MemoryError()."
    assert set(results.fits.query("trial == 0 and purpose == 'search'")["status"]) == {"failed"}


@pytest.mark.parametrize("purpose", ["search", "confirm"])
def test_other_lasting_failures_stop_the_run_and_are_not_stored(tmp_path, purpose):
    # With three failing trials, the node would be blamed before any job is given up.
    with pytest.raises(study.StudyError, match=f"{purpose}-.*MemoryError"):
        run_failing(tmp_path, lambda batch: batch.purpose == purpose, trials=2)
    assert run_here(tmp_path, **FIELDS | {"trials": 2}).summary["trials"] == {"complete": 2, "failed": 0}


def test_a_time_budget_ends_a_study_with_the_results_of_a_smaller_one(tmp_path):
    cut = run_here(tmp_path / "cut", **FIELDS, time_budget=1e-9)
    small = run_here(tmp_path / "small", **FIELDS | {"trials": 1})
    assert cut.finished
    assert cut.summary == small.summary


def test_a_full_disk_is_named_and_the_folder_opens_and_goes_on(tmp_path, monkeypatch):
    def fail_within_a_batch(descriptor):
        if Path(f"/proc/self/fd/{descriptor}").readlink().name == "profiles.parquet":
            raise OSError(errno.ENOSPC, "No space left on device")

    run_here(tmp_path, stop_after=1, **FIELDS)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", fail_within_a_batch)
        with pytest.raises(study.StudyError, match=r"search-0001.*No space left on device"):
            run_here(tmp_path, **FIELDS)

    assert study.load(tmp_path).summary["trials"]["complete"] == 1
    assert not (tmp_path / ".partial").exists()
    assert run_here(tmp_path, **FIELDS).finished
