"""Run named jobs as Ray Tune trials. This is the only module of the package that imports Ray.

Jobs and their outcomes pass through an actor on the driver's node, so Tune's own state stays small and
workers need no access to the study folder.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import ray
from ray import cloudpickle, tune
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

Job = TypeVar("Job")
Files = Mapping[str, bytes]


class Source(Protocol, Generic[Job]):
    """Where jobs come from, and where their files go."""

    def take(self) -> Job | None:
        """A job that can start now, if there is one."""

    def deliver(self, job: Job, files: Files) -> None:
        """Accept a job's outcome, which may make further jobs possible."""


class _Desk:
    """Holds bytes only, so that its process imports nothing of the project's dependencies but Ray."""

    def __init__(self) -> None:
        self._held: dict[str, Any] = {}

    def put(self, key: str, item: Any) -> None:
        self._held[key] = item

    def pop(self, key: str) -> Any:
        return self._held.pop(key)


class _Worker(tune.Trainable):
    def setup(self, config: dict[str, Any], work: Any = None, desk: Any = None) -> None:
        self._work, self._desk = work, desk

    def step(self) -> dict[str, Any]:
        key = self.config["job"]
        job = cloudpickle.loads(ray.get(self._desk.pop.remote(key)))
        ray.get(self._desk.put.remote(key, self._work(job)))
        return {"done": True}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True


class _Feeder(tune.search.Searcher):
    """Gives Tune the source's jobs. It keeps no state worth saving: a resumed study asks its folder."""

    def __init__(self, source: Source[Any], desk: Any) -> None:
        super().__init__(metric="done", mode="max")
        self._source, self._desk = source, desk
        self._running: dict[str, Any] = {}

    def suggest(self, trial_id: str) -> Any:
        job = self._source.take()
        if job is None:
            return None if self._running else self.FINISHED
        self._running[trial_id] = job
        ray.get(self._desk.put.remote(trial_id, cloudpickle.dumps(job)))  # type: ignore[no-untyped-call]
        return {"job": trial_id}

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        job = self._running.pop(trial_id)
        if not error:
            self._source.deliver(job, ray.get(self._desk.pop.remote(trial_id)))

    def __getstate__(self) -> dict[str, Any]:
        return {}

    def get_state(self) -> dict[str, Any]:
        return {}

    def save(self, checkpoint_path: str) -> None:
        pass


def even_share(workers: int) -> float:
    """The part of a GPU that lets that many workers run at once: a whole one if there are enough, 0 without any."""
    gpus = int(ray.cluster_resources().get("GPU", 0))
    return 10_000 // -(-workers // gpus) / 10_000 if gpus else 0  # Ray keeps four decimals


def run_jobs(source: Source[Job], work: Callable[[Job], Files], workers: int, share: float, scratch: Path) -> None:
    """Run `work` on every job of `source`, on a Ray that is already started. The first error ends the run.

    Each worker asks for one CPU and that share of a GPU.
    """
    if share and not ray.cluster_resources().get("GPU"):
        raise RuntimeError("Ray finds no GPU")  # Tune would wait for one for ever
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    desk = ray.remote(_Desk).options(num_cpus=0, scheduling_strategy=here).remote()
    trainable = tune.with_parameters(_Worker, work=work, desk=desk)
    outcome = tune.Tuner(
        tune.with_resources(trainable, {"cpu": 1, "gpu": share}),
        tune_config=tune.TuneConfig(
            search_alg=_Feeder(source, desk), num_samples=-1, max_concurrent_trials=workers, reuse_actors=True
        ),
        run_config=tune.RunConfig(
            name="tune",
            storage_path=str(scratch),
            verbose=0,
            failure_config=tune.FailureConfig(fail_fast=True),
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
        ),
    ).fit()
    if outcome.errors:
        raise outcome.errors[0]
