"""Start a private Ray or join a cluster, and size an executor to what is there."""

import functools
import logging
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from study.config.address import LOCAL, head_config
from study.config.spec import Spec
from study.errors import StudyError
from study.execution.engines import local_workers
from study.execution.gpus import CPU_IS_FASTER, Probe, accept, demands_gpu, even_share, probe
from study.execution.processes import ONE_THREAD, PACKAGES
from study.execution.ray.resources import Capacity, Node
from study.execution.ray.tune_executor import TuneExecutor
from study.execution.user_code import gather_user_code
from trainables.kernel_folder import KERNEL_FOLDER_VARIABLE

logger = logging.getLogger(__name__)

# Jobs and files pass through the object store one at a time, so Ray's default third of the memory is waste.
OBJECT_STORE_BYTES = 2**30
CONNECT_SECONDS = 60
JOIN_SECONDS = 120
GPU_JOIN_SECONDS = 1200  # the only machine with a GPU may still be installing
WATCH_SECONDS = 3
PROBE_SECONDS = 120
PROBE_SHARE = 0.01  # of a GPU
# Ray unpacks this code in a new place for each cluster, so kernels that lay beside it would be compiled every time.
ON_NODES = ONE_THREAD | {KERNEL_FOLDER_VARIABLE: "~/.cache/protostudy/kernels"}


def start_private_ray(spec: Spec, n_gpus: int, scratch: Path) -> TuneExecutor:
    """Start a Ray on this machine. The process must have begun with `environment.quiet_environment(scratch)`."""
    cpus = local_workers(spec, n_gpus)
    # Ray is told the number of GPUs, since it would also count those that torch cannot use.
    start = functools.partial(
        ray.init, LOCAL, num_cpus=cpus, num_gpus=n_gpus, include_dashboard=False, object_store_memory=OBJECT_STORE_BYTES
    )
    try:
        start()
    except Exception:  # Ray gives its node a fixed 30 s to start, which a busy machine or a cold disk can miss
        logger.exception("Ray did not start, and is tried once more.")
        ray.shutdown()
        start()
    gpu_share = (spec.gpu_share or even_share(n_gpus, cpus)) if n_gpus else 0.0
    workers = int(Node(cpus, n_gpus).room(gpu_share))
    return TuneExecutor(lambda: workers, gpu_share, scratch, n_gpus)


def join_cluster(
    spec: Spec,
    wants_gpu: bool,
    address: str,
    scratch: Path,
    say: Callable[[str], None],
    fail: Callable[[str], NoReturn],
) -> TuneExecutor:
    """Connect to a cluster that this machine is a node of, and wait for its machines.

    Parameters
    ----------
    spec
        The study's spec.
    wants_gpu
        Whether the work has a use for a GPU.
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
    watch = _Watch(head_config(), say)
    capacity = watch.wait_for_machines(GPU_JOIN_SECONDS if demands_gpu(spec) else JOIN_SECONDS)
    capacity.check(spec)
    gpu_share = capacity.gpu_share(spec) if _uses_gpus(spec, wants_gpu, capacity, say) else 0.0
    n_idle = sum(node.cpus >= 1 and not node.gpus for node in capacity.live)
    if gpu_share and n_idle:
        say(f"! Batches ask for a GPU, which leaves {n_idle} of the nodes idle; device=cpu uses all.")
    return TuneExecutor(lambda: watch.capacity.workers(spec, gpu_share), gpu_share, scratch, capacity.n_gpus)


def _connect(address: str, user_code: list[Path], fail: Callable[[str], NoReturn]) -> None:
    """Connect, and send this code and the user's to the workers."""
    no_cluster = f"no Ray cluster answers at {address}; start it with `ray up`, or pass --address local"
    timeout = threading.Timer(CONNECT_SECONDS, fail, [no_cluster])  # Ray would try for many minutes
    timeout.start()
    runtime_environment = {"py_modules": [str(path) for path in (*PACKAGES, *user_code)], "env_vars": ON_NODES}
    try:
        ray.init(address=address, runtime_env=runtime_environment)
    except ConnectionError:
        logger.exception("Ray did not connect.")
        raise StudyError(no_cluster) from None
    timeout.cancel()


class _Watch:
    """Keeps `capacity` up to date from a thread of its own, and tells the user of each change."""

    def __init__(self, config: Mapping[str, Any], say: Callable[[str], None]) -> None:
        self._config = config
        self._say = say
        self.capacity = self._look()
        say(self.capacity.describe())
        threading.Thread(target=self._follow, daemon=True).start()

    def wait_for_machines(self, seconds: float) -> Capacity:
        """Return the capacity once all listed machines have joined, or the time is up."""
        deadline = time.monotonic() + seconds
        while self.capacity.n_absent and time.monotonic() < deadline:
            time.sleep(1)
        return self.capacity

    def _look(self) -> Capacity:
        return Capacity.from_ray(ray.nodes(), self._config)  # type: ignore[no-untyped-call]

    def _follow(self) -> NoReturn:
        while True:
            time.sleep(WATCH_SECONDS)
            now = self._look()
            if now.describe() != self.capacity.describe():
                self._say(now.describe())
            self.capacity = now


def _uses_gpus(spec: Spec, wants_gpu: bool, capacity: Capacity, say: Callable[[str], None]) -> bool:
    if spec.device == "cpu" or not (capacity.n_gpus or demands_gpu(spec)):
        return False
    if not wants_gpu:
        say(CPU_IS_FASTER)
        return False
    found = _probe_nodes()
    return found is None or accept(found, spec, say)


def _probe_nodes() -> Probe | None:
    """Try a GPU of each node. None if none is there yet, or all are taken."""
    task = ray.remote(num_cpus=0, num_gpus=PROBE_SHARE, max_calls=1)(probe)
    asked = []
    for node in ray.nodes():  # type: ignore[no-untyped-call]
        if node["Alive"] and node["Resources"].get("GPU"):
            on_node = NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)
            asked.append(task.options(scheduling_strategy=on_node).remote())
    answered, _ = ray.wait(asked, num_returns=len(asked), timeout=PROBE_SECONDS) if asked else ([], [])
    probes: list[Probe] = ray.get(answered)
    if not probes:
        return None
    names = tuple(name for found in probes for name in found.names)
    return Probe(names, fault=next((found.fault for found in probes if found.fault is not None), None))
