"""Run jobs on Ray Tune.

A Tune trial is a worker, and each of its steps one job. With a trial a job, Tune would end workers between jobs, and
cancel those that are starting whenever another falls free, so short jobs would all run on one.

Jobs and their outcomes pass through an actor on the driver's node, so Tune's own state stays small and
workers need no access to the study folder.
"""

import contextlib
import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import ray
from ray import tune
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from study.execution.checkpoints import CheckpointStore
from study.execution.dispatch import Dispatcher
from study.execution.executor import WORKER_DIED, Job, JobSource, Outcome, Work, attempt_job, ends_its_worker

IDLE_SECONDS = 60  # after which a worker ends, so that an autoscaled node can go
NO_LIMIT = 10**6  # the searcher sets the limit. Given none, Tune would start one worker at a time
MIN_POLL_SECONDS = 0.02
POLL_SLOWDOWN = 50  # the pause between two looks for a job grows by the idle time over this


@dataclass(frozen=True)
class TuneExecutor:
    """An `Executor` on a Ray that is already started.

    Attributes
    ----------
    n_workers
        Tells how many jobs can run at once now.
    gpu_share
        The part of a GPU that each worker asks for beside one CPU.
    scratch
        A folder for Tune's own files.
    n_gpus
        How many the workers share.
    """

    n_workers: Callable[[], int]
    gpu_share: float
    scratch: Path
    n_gpus: int = 0

    def run(self, source: JobSource[Job], work: Work[Job], checkpoints: CheckpointStore) -> Counter[str]:
        this_node = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        queue = ray.remote(JobQueue).options(num_cpus=0, scheduling_strategy=this_node).remote(checkpoints)
        remote_checkpoints = _RemoteCheckpoints(queue, checkpoints.interval_seconds)
        trainable = tune.with_parameters(
            _Worker, work=work, queue=queue, checkpoints=remote_checkpoints, has_gpu=self.gpu_share > 0
        )
        dispatcher = Dispatcher(source, self.n_workers, self.n_gpus, _has_left)
        tuner = tune.Tuner(
            tune.with_resources(trainable, {"cpu": 1, "gpu": self.gpu_share}),
            tune_config=tune.TuneConfig(
                search_alg=JobSearcher(dispatcher, queue), num_samples=-1, max_concurrent_trials=NO_LIMIT
            ),
            run_config=tune.RunConfig(
                name="tune",
                storage_path=str(self.scratch),
                verbose=0,
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            ),
        )
        try:
            tuner.fit()
        except _StopTune as stop:
            if stop.__cause__ is not None:
                raise stop.__cause__ from None
        return dispatcher.finished_by_node


def _has_left(node_id: str) -> bool:
    """Tell whether a node is gone, as when a spot machine is taken back."""
    return not any(node["NodeID"] == node_id and node["Alive"] for node in ray.nodes())  # type: ignore[no-untyped-call]


class _StopTune(BaseException):
    """Ends Tune at once, with any error of the source as its cause. Tune would take an Exception for a trial's."""


class _QueuedJob(NamedTuple):
    """A job's name, and where it lies in Ray's object store."""

    name: str
    reference: Any


class JobQueue:
    """The actor that holds jobs and outcomes, and writes checkpoints. Of a job it has only a reference."""

    def __init__(self, checkpoints: CheckpointStore) -> None:
        self._checkpoints = checkpoints
        self._waiting: deque[_QueuedJob] = deque()
        self._outcome_by_worker: dict[str, tuple[str, Outcome]] = {}
        self._ended_workers: set[str] = set()

    def put(self, queued: _QueuedJob) -> None:
        self._waiting.append(queued)

    def take(self, worker: str, node_id: str) -> _QueuedJob | None:
        """Give the worker the next job, if there is one."""
        if not self._waiting or worker in self._ended_workers:
            return None
        queued = self._waiting.popleft()
        self._outcome_by_worker[worker] = (queued.name, replace(WORKER_DIED, died_on=node_id))  # until it answers
        return queued

    def answer(self, worker: str, outcome: Outcome) -> None:
        if worker in self._outcome_by_worker:
            name, _ = self._outcome_by_worker[worker]
            self._outcome_by_worker[worker] = (name, outcome)

    def collect(self, worker: str) -> tuple[str, Outcome] | None:
        """Return the name and the outcome of the worker's job, if it took one."""
        return self._outcome_by_worker.pop(worker, None)

    def collect_last(self, worker: str) -> tuple[str, Outcome] | None:
        """Collect from a worker that has ended. A request of its that is still on the way gets no job."""
        self._ended_workers.add(worker)
        return self.collect(worker)

    def load_checkpoint(self, name: str) -> bytes | None:
        return self._checkpoints.load(name)

    def save_checkpoint(self, name: str, state: bytes) -> None:
        self._checkpoints.save(name, state)


@dataclass(frozen=True)
class _RemoteCheckpoints:
    """The driver's `CheckpointStore`, as a worker on any node reaches it."""

    queue: Any
    interval_seconds: float

    def load(self, name: str) -> bytes | None:
        state: bytes | None = ray.get(self.queue.load_checkpoint.remote(name))
        return state

    def save(self, name: str, state: bytes) -> None:
        ray.get(self.queue.save_checkpoint.remote(name, state))


class _Worker(tune.Trainable):
    """Takes one job from the queue in each step, and ends when none has come for a while."""

    def setup(
        self,
        config: dict[str, Any],
        work: Any = None,
        queue: Any = None,
        checkpoints: Any = None,
        has_gpu: bool = False,
    ) -> None:
        if not has_gpu:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""  # Ray leaves all GPUs in sight, and torch would open one
        self._node_id = ray.get_runtime_context().get_node_id()
        self._name = config["worker"]
        self._work = work
        self._queue = queue
        self._checkpoints = checkpoints

    def step(self) -> dict[str, Any]:
        taken = self._wait_for_job()
        if taken is None:
            return {"done": True}
        outcome = attempt_job(self._work, ray.get(taken.reference), taken.name, self._checkpoints)
        ray.get(self._queue.answer.remote(self._name, outcome))
        return {"done": ends_its_worker(outcome)}

    def _wait_for_job(self) -> _QueuedJob | None:
        idle_since = time.monotonic()
        while True:
            taken: _QueuedJob | None = ray.get(self._queue.take.remote(self._name, self._node_id))
            idle_seconds = time.monotonic() - idle_since
            if taken is not None or idle_seconds > IDLE_SECONDS:
                return taken
            time.sleep(MIN_POLL_SECONDS + idle_seconds / POLL_SLOWDOWN)


class JobSearcher(tune.search.Searcher):
    """Queues the dispatcher's attempts, asks Tune for a worker for each, and reports their outcomes.

    It keeps no state worth saving: a study has its folder.
    """

    def __init__(self, dispatcher: Dispatcher[Any], queue: Any) -> None:
        super().__init__(metric="done", mode="max")
        self._dispatcher = dispatcher
        self._queue = queue
        self._n_workers = 0

    def suggest(self, trial_id: str) -> Any:
        """Ask for one more worker if there are more open attempts than workers."""
        with _errors_stop_tune():
            self._queue_attempts()
        if self._n_workers >= self._dispatcher.n_open:
            return None
        self._n_workers += 1
        return {"worker": trial_id}

    def on_trial_result(self, trial_id: str, result: dict[str, Any]) -> None:
        """Take the outcome of a worker's step."""
        with _errors_stop_tune():
            collected = ray.get(self._queue.collect.remote(trial_id))
            if collected is not None:
                name, outcome = collected
                self._dispatcher.settle(name, outcome, result["node_ip"])
            self._queue_attempts()

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """Take what a worker has left that ended or died."""
        self._n_workers -= 1
        with _errors_stop_tune():
            collected = ray.get(self._queue.collect_last.remote(trial_id))
            if collected is not None:
                name, outcome = collected
                self._dispatcher.settle(name, outcome, node=None)
            elif error:
                self._dispatcher.note_failed_start()
            self._queue_attempts()

    def _queue_attempts(self) -> None:
        for attempt in self._dispatcher.open_attempts():
            ray.get(self._queue.put.remote(_QueuedJob(attempt.name, ray.put(attempt.job))))
        if self._dispatcher.n_open == 0:
            raise _StopTune

    # Tune saves its searcher in these three ways.

    def __getstate__(self) -> dict[str, Any]:
        return {}

    def get_state(self) -> dict[str, Any]:
        return {}

    def save(self, checkpoint_path: str) -> None:
        pass


@contextlib.contextmanager
def _errors_stop_tune() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise _StopTune from error
