"""What every executor must do. To add one, give it a function that runs stages of toy jobs, and list that in RUNNERS.

Starting workers is what takes the time here, so several tests read the report of one run.
"""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from study.execution.dispatch import MAX_ATTEMPTS, BrokenNode
from study.execution.executor import THIS_NODE, WORKER_DIED
from study.execution.in_process import InProcessExecutor
from study.execution.local_processes import LocalProcessExecutor
from study.execution.ray.environment import quiet_environment
from tests.study.execution.scenarios import run_stages
from trainables.quiet_ray import scratch_folder

pytestmark = pytest.mark.slow

WORKERS = 2
AFTER_THE_FAULT = [f"sound {number}" for number in range(8)]


def run_in_process(stages, home):
    return run_stages(InProcessExecutor(WORKERS), stages, home)


def run_in_local_processes(stages, home):
    return run_stages(LocalProcessExecutor(WORKERS), stages, home)


def run_on_ray(stages, home):
    (home / "request").write_bytes(pickle.dumps((WORKERS, stages)))
    program = "import os; from tests.study.execution.scenarios import serve_on_ray; serve_on_ray(); os._exit(0)"
    with scratch_folder() as scratch:
        environment = quiet_environment(Path(scratch))
        subprocess.run([sys.executable, "-c", program, home], cwd=scratch, env=environment, timeout=600, check=True)
    return pickle.loads((home / "report").read_bytes())


ON_RAY = pytest.param(run_on_ray, marks=pytest.mark.slow)
RUNNERS = [run_in_process, run_in_local_processes, ON_RAY]
RUNNERS_WITH_WORKERS = [run_in_local_processes, ON_RAY]


@pytest.fixture(scope="module", params=RUNNERS)
def mixed(request, tmp_path_factory):
    """The report of a run with sound and failing jobs, in which each stage waits for the one before."""
    stages = [["sound 1", "sound 2", "sound 3"], ["raises", "raises-once", "saves-a-bad-state"], ["sound 4"]]
    return request.param(stages, tmp_path_factory.mktemp("mixed"))


@pytest.fixture(scope="module", params=RUNNERS_WITH_WORKERS)
def deadly(request, tmp_path_factory):
    """The report of a run in which workers die."""
    stages = [["outlasts-the-deaths", "dies"], ["dies-once", "reads OMP_NUM_THREADS", "reads CUDA_VISIBLE_DEVICES"]]
    stages += [["breaks-the-gpu-once", *AFTER_THE_FAULT]]
    return request.param(stages, tmp_path_factory.mktemp("deadly"))


@pytest.mark.parametrize("job", ["sound 1", "sound 2", "sound 3"])
def test_a_sound_job_runs_once_and_is_delivered(mixed, job):
    assert mixed.delivered[job] == "from the start"
    assert mixed.attempts[job] == 1


def test_a_job_that_becomes_possible_only_at_the_end_still_runs(mixed):
    assert "sound 4" in mixed.delivered
    assert mixed.error is None


def test_the_finished_jobs_are_counted_by_node(mixed):
    assert mixed.finished_by_node == {THIS_NODE: 6}


def test_a_job_that_always_raises_is_given_up_with_its_error(mixed):
    assert mixed.given_up == {"raises": "MemoryError('too large')"}
    assert mixed.attempts["raises"] == MAX_ATTEMPTS


def test_a_job_that_raised_goes_on_from_its_checkpoint(mixed):
    assert mixed.delivered["raises-once"] == "epoch 3"
    assert mixed.attempts["raises-once"] == 2


def test_a_checkpoint_from_which_a_job_fails_is_discarded(mixed):
    assert mixed.delivered["saves-a-bad-state"] == "from the start"
    assert mixed.attempts["saves-a-bad-state"] == 3


def test_a_job_whose_worker_died_goes_on_from_its_checkpoint(deadly):
    assert deadly.delivered["dies-once"] == "epoch 3"


def test_a_job_that_kills_every_worker_is_given_up(deadly):
    assert deadly.given_up == {"dies": WORKER_DIED.reason}
    assert deadly.attempts["dies"] == MAX_ATTEMPTS


def test_dying_workers_cost_the_job_beside_them_no_attempt(deadly):
    assert "outlasts-the-deaths" in deadly.delivered
    assert deadly.attempts["outlasts-the-deaths"] == 1


def test_one_cuda_fault_costs_one_attempt_and_no_other_job_any(deadly):
    assert "breaks-the-gpu-once" in deadly.delivered
    assert deadly.attempts["breaks-the-gpu-once"] == 2
    assert [deadly.attempts[job] for job in AFTER_THE_FAULT] == [1] * len(AFTER_THE_FAULT)


def test_a_worker_that_was_granted_no_gpu_sees_none(deadly):
    assert deadly.delivered["reads CUDA_VISIBLE_DEVICES"] == ""


def test_a_worker_has_one_thread(deadly):
    assert deadly.delivered["reads OMP_NUM_THREADS"] == "1"


@pytest.mark.parametrize("run", RUNNERS)
def test_an_error_of_the_source_ends_the_run(run, tmp_path):
    report = run([["fills-the-disk"], ["sound"]], tmp_path)
    assert repr(report.error) == "OSError('full')"
    assert report.attempts == {"fills-the-disk": 1}


@pytest.mark.parametrize("run", RUNNERS)
def test_a_node_on_which_every_job_fails_ends_the_run_and_no_job_is_blamed(run, tmp_path):
    report = run([[f"raises {number}" for number in range(10)]], tmp_path)
    assert isinstance(report.error, BrokenNode)
    assert "MemoryError" in str(report.error)
    assert report.given_up == {}
