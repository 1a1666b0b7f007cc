"""What only local processes must do. test_executors.py has the rest."""

import os
import time
from pathlib import Path

import psutil
import pytest

from study.execution.checkpoints import CheckpointFolder
from study.execution.dispatch import BrokenNode
from study.execution.local_processes import LocalProcessExecutor
from tests.study.execution.scenarios import PATIENCE_SECONDS, ToySource

pytestmark = pytest.mark.slow


class DiesOnArrival:
    """Work that ends any process that unpickles it."""

    def __reduce__(self):
        return os._exit, (1,)


def run(executor, source, work, home):
    executor.run(source, work, CheckpointFolder(home / "checkpoints", home / "staging"))
    return source


def tell_process_id(job, checkpointer):
    return {"result": str(os.getpid()).encode()}


def test_one_worker_runs_job_after_job_and_ends_with_the_run(tmp_path):
    source = run(LocalProcessExecutor(4), ToySource([["a"], ["b"]]), tell_process_id, tmp_path)
    assert source.delivered["a"] == source.delivered["b"]
    assert not psutil.pid_exists(int(source.delivered["a"]))


def test_a_worker_that_is_killed_while_idle_is_replaced(tmp_path):
    class KillingSource(ToySource):
        def deliver(self, job, files):
            super().deliver(job, files)
            psutil.Process(int(files["result"])).kill()
            time.sleep(0.5)  # so that the pool has noticed

    source = run(LocalProcessExecutor(1), KillingSource([["a"], ["b"]]), tell_process_id, tmp_path)
    assert source.delivered["a"] != source.delivered["b"]


def test_workers_that_cannot_start_end_the_run_and_no_job_is_blamed(tmp_path):
    source = ToySource([["a"]])
    with pytest.raises(BrokenNode):
        run(LocalProcessExecutor(1), source, DiesOnArrival(), tmp_path)
    assert source.given_up == {}


def test_workers_that_die_before_they_read_large_data_do_not_hang_the_run(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import os, sys\nif '--process-name' in sys.orig_argv: os._exit(1)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(BrokenNode):
        run(LocalProcessExecutor(1), ToySource([["a"]]), bytes(10**7), tmp_path)


def test_each_worker_sees_a_gpu_of_its_own(tmp_path):
    def tell_gpu_once_both_run(job, checkpointer):
        Path(tmp_path, job).touch()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while len(list(tmp_path.glob("job-*"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        return {"result": os.environ["CUDA_VISIBLE_DEVICES"].encode()}

    executor = LocalProcessExecutor(2, gpus=("3", "5"))
    source = run(executor, ToySource([["job-a", "job-b"]]), tell_gpu_once_both_run, tmp_path)
    assert sorted(source.delivered.values()) == ["3", "5"]
