"""Start a private Ray or join a cluster, and size an executor to what is there."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn

import ray

from study.config.address import LOCAL, head_config
from study.config.spec import Spec
from study.errors import StudyError
from study.execution.engines import demands_gpu, local_workers
from study.execution.processes import ONE_THREAD, PACKAGES
from study.execution.ray.resources import Capacity, Request
from study.execution.ray.tune_executor import TuneExecutor
from study.execution.user_code import gather_user_code

logger = logging.getLogger(__name__)

# Jobs and files pass through the object store one at a time, so Ray's default third of the memory is waste.
OBJECT_STORE_BYTES = 2**30
CONNECT_SECONDS = 60
JOIN_SECONDS = 120
GPU_JOIN_SECONDS = 1200  # the only machine with a GPU may still be installing
WATCH_SECONDS = 3


def start_private_ray(spec: Spec, scratch: Path) -> TuneExecutor:
    """Start a Ray on this machine. The process must have begun with `environment.quiet_environment(scratch)`."""
    cpus = local_workers(spec)
    ray.init(address=LOCAL, num_cpus=cpus, include_dashboard=False, object_store_memory=OBJECT_STORE_BYTES)
    request = _capacity(config={}).request(spec, sharers=cpus)
    return TuneExecutor(request.workers, request.gpu_share, scratch)


def join_cluster(
    spec: Spec, address: str, scratch: Path, say: Callable[[str], None], fail: Callable[[str], NoReturn]
) -> TuneExecutor:
    """Connect to a cluster that this machine is a node of, and wait for its machines.

    Parameters
    ----------
    spec
        The study's spec.
    address
        `auto`, or the head's HOST:PORT.
    scratch
        A folder for Tune's own files.
    say
        Tells the user of the cluster's nodes, now and whenever they change.
    fail
        Ends the process with a message. Another thread calls it if the cluster does not answer in time.
    """
    _connect(address, gather_user_code(spec.model, scratch / "code"), fail)
    config = head_config()
    threading.Thread(target=_tell_of_changes, args=(config, say), daemon=True).start()
    capacity = _wait_for_machines(config, GPU_JOIN_SECONDS if demands_gpu(spec) else JOIN_SECONDS)
    request = capacity.request(spec, sharers=spec.workers or spec.window)
    for warning in _idle_warnings(spec, capacity, request):
        say(warning)
    return TuneExecutor(request.workers, request.gpu_share, scratch)


def _connect(address: str, user_code: list[Path], fail: Callable[[str], NoReturn]) -> None:
    """Connect, and send this code and the user's to the workers."""
    no_cluster = f"no Ray cluster answers at {address}; start it with `ray up`, or pass --address local"
    timeout = threading.Timer(CONNECT_SECONDS, fail, [no_cluster])  # Ray would try for many minutes
    timeout.start()
    runtime_environment = {"py_modules": [str(path) for path in (*PACKAGES, *user_code)], "env_vars": ONE_THREAD}
    try:
        ray.init(address=address, runtime_env=runtime_environment)
    except ConnectionError:
        logger.exception("Ray did not connect.")
        raise StudyError(no_cluster) from None
    timeout.cancel()


def _capacity(config: Mapping[str, Any]) -> Capacity:
    return Capacity.from_ray(ray.nodes(), config)  # type: ignore[no-untyped-call]


def _tell_of_changes(config: Mapping[str, Any], say: Callable[[str], None]) -> NoReturn:
    last_description = None
    while True:
        description = _capacity(config).describe()
        if description != last_description:
            say(description)
            last_description = description
        time.sleep(WATCH_SECONDS)


def _wait_for_machines(config: Mapping[str, Any], seconds: float) -> Capacity:
    """Return the capacity once all listed machines have joined, or the time is up."""
    deadline = time.monotonic() + seconds
    capacity = _capacity(config)
    while capacity.n_absent and time.monotonic() < deadline:
        time.sleep(1)
        capacity = _capacity(config)
    return capacity


def _idle_warnings(spec: Spec, capacity: Capacity, request: Request) -> list[str]:
    """Name the settings that leave a part of the cluster without work."""
    warnings = []
    n_idle = sum(node.cpus >= 1 and not node.gpus for node in capacity.live)
    if request.gpu_share and n_idle:
        warnings.append(f"! Batches ask for a GPU, which leaves {n_idle} of the nodes idle; device=cpu uses all.")
    n_beyond_window = request.workers - spec.window
    if n_beyond_window > 0 and spec.search != "grid":
        warnings.append(f"! window = {spec.window} leaves {n_beyond_window} workers idle during the search.")
    return warnings
