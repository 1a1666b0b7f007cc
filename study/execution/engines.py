"""Choose the engine of a run, and find out what this machine has to offer it."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias

import joblib

from study.config.address import LOCAL
from study.config.data_kinds import DataKind
from study.config.spec import Spec
from study.errors import StudyError
from study.execution.local_processes import LocalProcessExecutor

Engine: TypeAlias = Literal["local", "ray"]
GPU_QUERY_SECONDS = 30


def reconcile_engine_and_address(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Complete a request that names only its engine or only its cluster, and refuse one that contradicts itself.

    What the request says wins over a cluster that is merely found, and over what an earlier run stored in the folder.
    """
    engine = fields.get("engine")
    address = fields.get("address")
    names_cluster = address not in (None, LOCAL)
    if engine == "local" and names_cluster:
        raise StudyError(
            f"--engine local runs on this machine alone, but --address {address} names a cluster. "
            "Leave out --address, or pass --engine ray."
        )
    if engine == "local":
        return {**fields, "address": LOCAL}
    if names_cluster:
        return {"engine": "auto", **fields}
    return dict(fields)


def choose_engine(spec: Spec, kind: DataKind, where: str | Path) -> Engine:
    """Return the engine that the spec names, or the one that `auto` stands for.

    Ray takes many seconds to start. That pays on a cluster, on GPUs, which it shares out, and for long fits.

    Parameters
    ----------
    spec
        The study's spec.
    kind
        The kind of its data.
    where
        Where it runs, as `study.config.address.place` gives it.
    """
    if spec.engine != "auto":
        return spec.engine
    if where != LOCAL or kind.long_fits or uses_gpu(spec):
        return "ray"
    return "local"


def local_workers(spec: Spec) -> int:
    """Return how many jobs run at once on this machine: by default one a core, up to the window."""
    return spec.workers or min(int(joblib.cpu_count()), spec.window)


def local_executor(spec: Spec) -> LocalProcessExecutor:
    """Return the executor of the engine `local`. As on Ray, no more workers use a GPU than `gpu_share` allows."""
    workers = local_workers(spec)
    gpus = visible_gpus() if uses_gpu(spec) else []
    if spec.gpu_share is not None:
        workers_per_gpu = int(1 / spec.gpu_share)
        workers = min(workers, workers_per_gpu * max(len(gpus), 1))  # only NVIDIA's GPUs are counted
    return LocalProcessExecutor(workers, tuple(gpus))


def demands_gpu(spec: Spec) -> bool:
    """Tell whether the spec refuses to run without a GPU."""
    return spec.device == "cuda" or spec.gpu_share is not None


def uses_gpu(spec: Spec) -> bool:
    """Tell whether a run on this machine gives its workers a GPU."""
    if spec.device == "cpu":
        return False
    return demands_gpu(spec) or bool(visible_gpus())


def visible_gpus() -> list[str]:
    """List the NVIDIA GPUs that this process may use, by the names that CUDA_VISIBLE_DEVICES takes.

    It asks the driver's own tool, because torch takes seconds to import and a study on CPUs may never need it.
    """
    try:
        listing = subprocess.run(
            ["nvidia-smi", "--list-gpus"], capture_output=True, text=True, check=True, timeout=GPU_QUERY_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return []
    n_installed = sum(line.startswith("GPU ") for line in listing.stdout.splitlines())
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed is None or n_installed == 0:
        return [str(number) for number in range(n_installed)]
    if allowed in ("", "-1", "NoDevFiles"):  # the last is Slurm's word for a job without a GPU
        return []
    return allowed.split(",")
