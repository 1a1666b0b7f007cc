"""Run named jobs on Ray Tune. This is the only module of the package that imports Ray.

A Tune trial is a worker, and each of its steps one job. With a trial a job, Tune would end workers between jobs, and
cancel those that are starting whenever another falls free, so short jobs would all run on one.

Jobs and their outcomes pass through an actor on the driver's node, so Tune's own state stays small and
workers need no access to the study folder.
"""

import contextlib
import time
import traceback
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import ray
from ray import cloudpickle, tune
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from trainables.core.protocols import Checkpointer

Job = TypeVar("Job")
Files = Mapping[str, bytes]
Outcome = Files | str  # or why there are none
ATTEMPTS = 5
BROKEN_JOBS = 3  # that fail on a node before any succeeds there
CHECKPOINT_SECONDS = 30
IDLE_SECONDS = 60  # after which a worker ends, so that an autoscaled node can go
LOST = "its worker died, as when memory runs out"


class Source(Protocol, Generic[Job]):
    """Where jobs come from, and where their files go."""

    def take(self) -> Job | None:
        """A job that can start now, if there is one."""

    def name(self, job: Job) -> str:
        """The same in every run, and fit to name a file."""

    def deliver(self, job: Job, files: Files) -> None:
        """Accept a job's outcome, which may make further jobs possible."""

    def give_up(self, job: Job, reason: str) -> None:
        """Accept that every attempt at a job has failed."""


class BrokenNode(Exception):
    """The fault lies with a machine, not with the jobs that fail there."""


class _Stop(BaseException):
    """Ends Tune at once, with any error of the source as its cause. Tune would take an Exception for a trial's."""


class JobQueue:
    """Holds jobs and outcomes, and writes checkpoints. It unpickles neither, so it imports little."""

    def __init__(self, checkpoints: Path) -> None:
        self._queued = deque[tuple[str, bytes]]()
        self._held: dict[str, tuple[str, Outcome]] = {}
        self._gone: set[str] = set()
        self._checkpoints = checkpoints

    def queue(self, name: str, job: bytes) -> None:
        self._queued.append((name, job))

    def take(self, worker: str) -> tuple[str, bytes] | None:
        if not self._queued or worker in self._gone:
            return None
        self._held[worker] = self._queued[0][0], LOST
        return self._queued.popleft()

    def answer(self, worker: str, outcome: Outcome) -> None:
        if worker in self._held:
            self._held[worker] = self._held[worker][0], outcome

    def collect(self, worker: str, last: bool = False) -> tuple[str, Outcome] | None:
        """The name and outcome of the worker's job, if it took one. After the `last` call it gets no more."""
        self._gone.update([worker] * last)
        return self._held.pop(worker, None)

    def load(self, name: str) -> bytes | None:
        return path.read_bytes() if (path := self._checkpoints / name).exists() else None

    def save(self, name: str, state: bytes) -> None:
        """An empty state is none. A checkpoint that cannot be written is no reason to fail its fit."""
        staged = self._checkpoints / ".staged"
        with contextlib.suppress(OSError):
            self._checkpoints.mkdir(exist_ok=True)
            staged.write_bytes(state)
            staged.replace(self._checkpoints / name)
        staged.unlink(missing_ok=True)


class _RayCheckpointer:
    def __init__(self, desk: Any, name: str) -> None:
        self._desk, self._name, self._last, self._resumed = desk, name, time.monotonic(), False

    def load(self) -> bytes | None:
        state: bytes | None = ray.get(self._desk.load.remote(self._name))
        self._resumed = bool(state)
        return state

    def save_if_due(self, state: Callable[[], bytes]) -> None:
        if time.monotonic() - self._last > CHECKPOINT_SECONDS:
            ray.get(self._desk.save.remote(self._name, state()))
            self._last = time.monotonic()

    def distrust(self) -> None:
        """After an error, of which the checkpoint may be the cause."""
        if self._resumed:
            ray.get(self._desk.save.remote(self._name, b""))


class _Worker(tune.Trainable):
    def setup(self, config: dict[str, Any], work: Any = None, desk: Any = None) -> None:
        self._work, self._desk = work, desk

    def step(self) -> dict[str, Any]:
        """One job. Its outcome is the files, or else the reason: an exception would cost the worker."""
        worker, since = self.config["worker"], time.monotonic()
        while (taken := ray.get(self._desk.take.remote(worker))) is None:
            if (idle := time.monotonic() - since) > IDLE_SECONDS:
                return {"done": True}
            time.sleep(0.02 + idle / 50)
        name, job = taken
        checkpointer = _RayCheckpointer(self._desk, name)
        try:
            outcome = self._work(cloudpickle.loads(job), checkpointer)
        except Exception as error:
            traceback.print_exc()
            checkpointer.distrust()
            outcome = repr(error)[:300]
        ray.get(self._desk.answer.remote(worker, outcome))
        return {"done": False}


class JobSearcher(tune.search.Searcher):
    """Queues the source's jobs, and failed ones again, and asks Tune for a worker for each, up to a number.

    It keeps no state worth saving: a study has its folder.
    """

    def __init__(self, source: Source[Any], desk: Any, workers: int) -> None:
        super().__init__(metric="done", mode="max")
        self._source, self._desk, self._most = source, desk, workers
        self._workers = self._failed_starts = 0
        self._open: dict[str, tuple[Any, int]] = {}  # queued or running, with the number of the attempt
        self._again: list[tuple[Any, int]] = []
        self._failed: dict[str, set[str]] = defaultdict(set)
        self.by_node = Counter[str]()

    def suggest(self, trial_id: str) -> Any:
        with self._noting():
            self._fill()
        if self._workers >= len(self._open):
            return None
        self._workers += 1
        return {"worker": trial_id}

    def on_trial_result(self, trial_id: str, result: dict[str, Any]) -> None:
        with self._noting():
            self._settle(ray.get(self._desk.collect.remote(trial_id)), result["node_ip"])

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        self._workers -= 1
        with self._noting():
            held = ray.get(self._desk.collect.remote(trial_id, last=True))
            self._failed_starts += error and held is None
            if self._failed_starts > ATTEMPTS * self._most:
                raise BrokenNode("workers keep dying before they take a batch")
            self._settle(held, None)

    def _settle(self, held: tuple[str, Outcome] | None, node: str | None) -> None:
        if held is not None:
            (name, outcome), self._failed_starts = held, 0
            job, attempt = self._open.pop(name)
            if isinstance(outcome, str) and node and not self.by_node[node]:
                self._failed[node].add(name)
                if len(self._failed[node]) == BROKEN_JOBS:
                    raise BrokenNode(f"every batch fails on the node {node}: {outcome}")
            if not isinstance(outcome, str):
                self._source.deliver(job, outcome)
                self.by_node.update([node] if node else [])
            elif attempt < ATTEMPTS:
                self._again.append((job, attempt + 1))
            else:
                self._source.give_up(job, outcome)
        self._fill()

    def _fill(self) -> None:
        while len(self._open) < self._most:
            job, attempt = self._source.take(), 1
            if job is None and self._again:  # after new jobs, so that a broken node shows before it uses up attempts
                job, attempt = self._again.pop(0)
            if job is None:
                break
            name, pickled = self._source.name(job), cloudpickle.dumps(job)  # type: ignore[no-untyped-call]
            self._open[name] = job, attempt
            ray.get(self._desk.queue.remote(name, pickled))
        if not self._open:
            raise _Stop

    @contextlib.contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise _Stop from error

    def __getstate__(self) -> dict[str, Any]:
        return {}

    def get_state(self) -> dict[str, Any]:
        return {}

    def save(self, checkpoint_path: str) -> None:
        pass


def run_jobs(
    source: Source[Job],
    work: Callable[[Job, Checkpointer], Files],
    workers: int,
    share: float,
    scratch: Path,
    checkpoints: Path,
) -> Counter[str]:
    """Run `work` on every job of `source`, on a Ray that is already started. Returns the jobs done, by node.

    Each worker asks for one CPU and that share of a GPU. An error of the source ends the run.
    """
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    desk = ray.remote(JobQueue).options(num_cpus=0, scheduling_strategy=here).remote(checkpoints)
    trainable, feeder = tune.with_parameters(_Worker, work=work, desk=desk), JobSearcher(source, desk, workers)
    try:
        tune.Tuner(
            tune.with_resources(trainable, {"cpu": 1, "gpu": share}),
            tune_config=tune.TuneConfig(search_alg=feeder, num_samples=-1, max_concurrent_trials=workers),
            run_config=tune.RunConfig(
                name="tune",
                storage_path=str(scratch),
                verbose=0,
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            ),
        ).fit()
    except _Stop as stop:
        if stop.__cause__:
            raise stop.__cause__ from None
    return feeder.by_node
