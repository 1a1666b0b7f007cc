"""Choose the engine of a run, and find out what this machine has to offer it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

import joblib

from study.config.address import LOCAL
from study.config.data_kinds import DataKind
from study.config.spec import USUAL_WINDOW, Spec
from study.errors import StudyError
from study.execution.gpus import CPU_IS_FASTER, accept, demands_gpu, probe, wants_gpu
from study.execution.local_processes import LocalProcessExecutor, in_another_process
from study.storage.folder import StudyFolder
from trainables.core.devices import visible_gpus

Engine: TypeAlias = Literal["local", "ray"]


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


def choose_engine(spec: Spec, kind: DataKind, where: str | Path, gpu_pays: bool = True) -> Engine:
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
    gpu_pays
        Whether the study has a use for a GPU.
    """
    if spec.engine != "auto":
        return spec.engine
    uses_gpu = demands_gpu(spec) or (spec.device == "auto" and gpu_pays and bool(visible_gpus()))
    if where != LOCAL or kind.long_fits or uses_gpu:
        return "ray"
    return "local"


def local_workers(spec: Spec, n_gpus: int = 0) -> int:
    """Return how many jobs run at once on this machine: by default one a core, up to the window or the GPUs."""
    return spec.workers or min(int(joblib.cpu_count()), max(spec.window or USUAL_WINDOW, n_gpus))


def working_gpus(folder: StudyFolder, say: Callable[[str], None]) -> list[str]:
    """List the GPUs of this machine that the study's next step will use, once they have been tried."""
    spec = folder.spec
    listed = visible_gpus() if spec.device != "cpu" else []
    if not listed and not demands_gpu(spec):
        return []
    if not wants_gpu(folder):
        say(CPU_IS_FASTER)
        return []
    found = in_another_process(probe)  # so that the driver holds no GPU memory
    if not accept(found, spec, say):
        return []
    return listed or [str(number) for number in range(len(found.names))]  # only NVIDIA's GPUs are listed


def local_executor(spec: Spec, gpus: Sequence[str] = ()) -> LocalProcessExecutor:
    """Return the executor of the engine `local`. As on Ray, no more workers use a GPU than `gpu_share` allows."""
    workers = local_workers(spec, len(gpus))
    if spec.gpu_share is not None:
        workers = min(workers, int(1 / spec.gpu_share) * len(gpus))
    return LocalProcessExecutor(workers, tuple(gpus))
