"""Toy jobs for the executors' test suite, and a process that runs them on a private Ray.

A job is a text whose first word says what its worker does. Workers import this module, so it imports little.
"""

import functools
import os
import pickle
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from study.execution.checkpoints import CheckpointFolder
from study.execution.dispatch import MAX_ATTEMPTS

PATIENCE_SECONDS = 200
CUDA_FAULT = "CUDA error: unspecified launch failure"
_has_broken_gpu = []  # as CUDA does, a process then fails all further work


class ToySource:
    """Hands out the jobs of one stage, and those of the next once all of them have ended."""

    def __init__(self, stages):
        self.stages = [list(stage) for stage in stages]
        self.delivered = {}
        self.given_up = {}
        self.n_open = 0

    def take(self):
        if self.stages and not self.stages[0] and self.n_open == 0:
            self.stages.pop(0)
        if not self.stages or not self.stages[0]:
            return None
        self.n_open += 1
        return self.stages[0].pop(0)

    def name(self, job):
        return job

    def deliver(self, job, files):
        if job == "fills-the-disk":
            raise OSError("full")
        assert job not in self.delivered
        self.delivered[job] = files["result"].decode()
        self.n_open -= 1

    def give_up(self, job, reason):
        self.given_up[job] = reason
        self.n_open -= 1


def toy_work(home, job, checkpointer):
    """Do what the job says. Each attempt adds a line to a file, which outlives its worker."""
    with (home / "attempts").open("a") as attempts:
        attempts.write(job + "\n")
    is_first_attempt = count_attempts(home)[job] == 1
    state = checkpointer.load()
    result = state.decode() if state else "from the start"

    if _has_broken_gpu:
        raise RuntimeError(CUDA_FAULT)
    match job.split()[0]:
        case "breaks-the-gpu-once" if is_first_attempt:
            _has_broken_gpu.append(True)
            raise RuntimeError(CUDA_FAULT)
        case "raises":
            raise MemoryError("too large")
        case "dies":
            os._exit(1)
        case "raises-once" if is_first_attempt:
            checkpointer.save_if_due(lambda: b"epoch 3")
            raise MemoryError("too large")
        case "dies-once" if is_first_attempt:
            checkpointer.save_if_due(lambda: b"epoch 3")
            os._exit(1)
        case "saves-a-bad-state" if is_first_attempt or state:
            checkpointer.save_if_due(lambda: b"bad")
            raise ValueError("bad state")
        case "outlasts-the-deaths":
            deadline = time.monotonic() + PATIENCE_SECONDS
            while count_attempts(home)["dies"] < MAX_ATTEMPTS:
                assert time.monotonic() < deadline
                time.sleep(0.05)
        case "reads":
            result = os.environ.get(job.split()[1], "unset")
    return {"result": result.encode()}


def count_attempts(home):
    file = home / "attempts"
    return Counter(file.read_text().splitlines() if file.exists() else [])


@dataclass
class Report:
    """What came of a run: results and reasons by job, the attempts at each job, and what `run` returned or raised."""

    delivered: dict
    given_up: dict
    attempts: Counter
    finished_by_node: Counter = field(default_factory=Counter)
    error: Exception | None = None


def run_stages(executor, stages, home):
    """Run the jobs on the executor. Every offer of a checkpoint is taken."""
    source = ToySource(stages)
    checkpoints = CheckpointFolder(home / "checkpoints", staging=home / "staging", interval_seconds=-1)
    ending = {}
    try:
        ending["finished_by_node"] = executor.run(source, functools.partial(toy_work, home), checkpoints)
    except Exception as error:
        ending["error"] = error
    return Report(source.delivered, source.given_up, count_attempts(home), **ending)


def serve_on_ray():
    """Answer one pickled request for `run_stages` with its report. It needs the quiet environment of a private Ray."""
    import ray

    from study.execution.processes import end_descendants
    from study.execution.ray.tune_executor import TuneExecutor

    home = Path(sys.argv[1])
    workers, stages = pickle.loads((home / "request").read_bytes())
    try:
        ray.init(address="local", num_cpus=workers, include_dashboard=False, object_store_memory=2**27)
        report = run_stages(TuneExecutor(lambda: workers, gpu_share=0, scratch=Path.home()), stages, home)
        (home / "report").write_bytes(pickle.dumps(report))
    finally:
        end_descendants()
