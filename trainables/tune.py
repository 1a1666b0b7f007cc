"""Run named jobs as Ray Tune trials. This is the only module of the package that imports Ray.

Jobs and their outcomes pass through an actor on the driver's node, so Tune's own state stays small and
workers need no access to the study folder.
"""

import contextlib
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import ray
from ray import cloudpickle, tune
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from trainables.contract import Keeper

Job = TypeVar("Job")
Files = Mapping[str, bytes]
ATTEMPTS = 5
BROKEN_JOBS = 3  # that fail on a node before any succeeds there
CHECKPOINT_SECONDS = 30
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
    """Carries an error of the source past Tune, which would take an Exception for that of a trial."""


class _Desk:
    """Holds jobs and outcomes, and writes checkpoints. It unpickles neither, so it imports little."""

    def __init__(self, checkpoints: Path) -> None:
        self._held: dict[str, Any] = {}
        self._checkpoints = checkpoints

    def put(self, key: str, item: Any) -> None:
        self._held[key] = item

    def pop(self, key: str) -> Any:
        return self._held.pop(key, None)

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


class _Keeper:
    def __init__(self, desk: Any, name: str) -> None:
        self._desk, self._name, self._last, self._resumed = desk, name, time.monotonic(), False

    def load(self) -> bytes | None:
        state: bytes | None = ray.get(self._desk.load.remote(self._name))
        self._resumed = bool(state)
        return state

    def offer(self, state: Callable[[], bytes]) -> None:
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
        """The outcome is the files, or else the reason. An exception would cost the worker, which is slow to start."""
        key, keeper = self.config["job"], _Keeper(self._desk, self.config["name"])
        job = ray.get(self._desk.pop.remote(key))
        try:
            outcome = self._work(cloudpickle.loads(job), keeper)
        except Exception as error:
            traceback.print_exc()
            keeper.distrust()
            outcome = repr(error)[:300]
        ray.get(self._desk.put.remote(key, outcome))
        return {"done": True}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True


class _Feeder(tune.search.Searcher):
    """Gives Tune the source's jobs, and failed ones again. It keeps no state worth saving: a study has its folder."""

    def __init__(self, source: Source[Any], desk: Any) -> None:
        super().__init__(metric="done", mode="max")
        self._source, self._desk = source, desk
        self._running: dict[str, tuple[Any, int]] = {}
        self._again: list[tuple[Any, int]] = []
        self._failed: dict[str, set[str]] = defaultdict(set)
        self.by_node = Counter[str]()

    def suggest(self, trial_id: str) -> Any:
        with self._noting():
            job, attempt = self._source.take(), 1
        if job is None and self._again:  # after new jobs, so that a broken node shows before it uses up attempts
            job, attempt = self._again.pop(0)
        if job is None:
            return None if self._running else self.FINISHED
        self._running[trial_id] = job, attempt
        ray.get(self._desk.put.remote(trial_id, cloudpickle.dumps(job)))  # type: ignore[no-untyped-call]
        return {"job": trial_id, "name": self._source.name(job)}

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        (job, attempt), outcome = self._running.pop(trial_id), ray.get(self._desk.pop.remote(trial_id))
        with self._noting():
            if isinstance(outcome, str) and result and not self.by_node[node := result["node_ip"]]:
                self._failed[node].add(self._source.name(job))
                if len(self._failed[node]) == BROKEN_JOBS:
                    raise BrokenNode(f"every batch fails on the node {node}: {outcome}")
            if isinstance(outcome, Mapping):
                self._source.deliver(job, outcome)
                self.by_node.update([result["node_ip"]] if result else [])
            elif attempt < ATTEMPTS:
                self._again.append((job, attempt + 1))
            else:
                self._source.give_up(job, outcome if isinstance(outcome, str) else LOST)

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
    work: Callable[[Job, Keeper], Files],
    workers: int,
    share: float,
    scratch: Path,
    checkpoints: Path,
) -> Counter[str]:
    """Run `work` on every job of `source`, on a Ray that is already started. Returns the jobs done, by node.

    Each worker asks for one CPU and that share of a GPU. An error of the source ends the run.
    """
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    desk = ray.remote(_Desk).options(num_cpus=0, scheduling_strategy=here).remote(checkpoints)
    trainable, feeder = tune.with_parameters(_Worker, work=work, desk=desk), _Feeder(source, desk)
    try:
        tune.Tuner(
            tune.with_resources(trainable, {"cpu": 1, "gpu": share}),
            tune_config=tune.TuneConfig(
                search_alg=feeder, num_samples=-1, max_concurrent_trials=workers, reuse_actors=True
            ),
            run_config=tune.RunConfig(
                name="tune",
                storage_path=str(scratch),
                verbose=0,
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            ),
        ).fit()
    except _Stop as stop:
        raise stop.__cause__ or stop from None
    return feeder.by_node
