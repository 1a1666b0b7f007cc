"""The process that runs a prepared folder's batches on Ray. `study.driving` starts it; users do not.

It writes events to standard output, and all else to standard error. When its standard input closes, because the command
was interrupted or killed, it ends at once, and a Ray that it started ends with it.
"""

import contextlib
import functools
import os
import shutil
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from study.config.address import LOCAL, head_config
from study.errors import StudyError
from study.execution.driver_process import PACKAGES
from study.execution.events import Event, OnEvent
from study.execution.ray.environment import ONE_THREAD, end_descendants, local_workers
from study.execution.ray.resources import Capacity
from study.fitting.run_job import run_job, run_on_cpu
from study.search.scheduler import Scheduler
from study.storage.folder import CHECKPOINTS, GO_ON, LOG, StudyFolder

# Jobs and files pass through the object store one at a time, so Ray's default third of the memory is waste.
STORE_BYTES = 2**30
CONNECT_SECONDS, JOIN_SECONDS, WATCH_SECONDS = 60, 120, 3
GPU_SECONDS = 1200  # the only machine with a GPU may still be installing
NO_CLUSTER = "no Ray cluster answers at {}; start it with `ray up`, or pass --address local"


def execute(
    folder: StudyFolder, address: str, scratch: Path, on_event: OnEvent, fail: Callable[[str], NoReturn]
) -> None:
    """Run every batch that has no files yet. Ray is needed only if there is one."""
    spec, data = folder.spec, folder.data
    schedule = Scheduler(
        folder, lambda done, total: on_event(Event(done, total)), lambda text: on_event(Event(text=text))
    )
    if not schedule.ready():
        return
    if address == LOCAL and data.images is not None:
        from study.search.time_estimate import forecast  # it needs torch, which a table's driver is spared

        on_event(Event(text=forecast(folder, schedule.left(), local_workers(spec))))
    import ray

    from study.execution.ray.worker_pool import BrokenNode, run_jobs

    if address == LOCAL:
        cpus = local_workers(spec)
        ray.init(address=LOCAL, num_cpus=cpus, include_dashboard=False, object_store_memory=STORE_BYTES)
        workers, share = _capacity({}).request(spec, cpus)
    else:
        capacity = _join(
            address, GPU_SECONDS if spec.device == "cuda" or spec.gpu_share else JOIN_SECONDS, on_event, fail
        )
        workers, share = capacity.request(spec, spec.workers or spec.window)
        if share and (idle := sum(node.cpus >= 1 and not node.gpus for node in capacity.live)):
            on_event(
                Event(text=f"! Batches ask for a GPU, which leaves {idle} of the nodes idle; device=cpu uses all.")
            )
        if workers > spec.window and spec.search != "grid":
            on_event(
                Event(text=f"! window = {spec.window} leaves {workers - spec.window} workers idle during the search.")
            )
        if data.images is not None:
            data = replace(data, images=np.asarray(data.images))  # other nodes cannot map the file
    try:
        work = functools.partial(run_job if share else run_on_cpu, data)
        by_node = run_jobs(schedule, work, workers, share, scratch, folder.path / CHECKPOINTS)
    except BrokenNode as error:
        raise StudyError(f"{error}. {GO_ON}") from None
    schedule.check()
    if address != LOCAL:
        on_event(
            Event(text="Batches by node: " + ", ".join(f"{node} {n}" for node, n in sorted(by_node.items())) + ".")
        )


def _capacity(config: dict[str, Any]) -> Capacity:
    import ray

    return Capacity.of(ray.nodes(), config)  # type: ignore[no-untyped-call]


def _join(address: str, patience: float, on_event: OnEvent, fail: Callable[[str], NoReturn]) -> Capacity:
    """Connect with this code for the workers, wait for the cluster's machines, and keep telling of them."""
    import ray

    timer = threading.Timer(CONNECT_SECONDS, fail, [NO_CLUSTER.format(address)])  # Ray would try for many minutes
    timer.start()
    try:
        ray.init(address=address, runtime_env={"py_modules": list(map(str, PACKAGES)), "env_vars": ONE_THREAD})
    except ConnectionError:
        traceback.print_exc()
        raise StudyError(NO_CLUSTER.format(address)) from None
    timer.cancel()
    config, deadline = head_config(), time.monotonic() + patience

    def watch(told: str = "") -> NoReturn:
        while True:
            if (text := _capacity(config).describe()) != told:
                on_event(Event(text=(told := text)))
            time.sleep(WATCH_SECONDS)

    threading.Thread(target=watch, daemon=True).start()
    while len((found := _capacity(config)).live) < found.listed and time.monotonic() < deadline:
        time.sleep(1)
    return found


def main(path: str, address: str, scratch: str) -> NoReturn:
    events = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)

    def on_event(event: Event) -> None:
        events.write(event.line() + "\n")

    def leave(status: int) -> NoReturn:
        # Ray holds nothing worth saving, and its orderly shutdown takes seconds.
        with contextlib.suppress(OSError):  # the log's disk may be full
            sys.stdout.flush()
        end_descendants()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(status)

    def fail(message: str) -> NoReturn:
        with contextlib.suppress(OSError):
            on_event(Event(error=message))
        leave(1)

    def watch() -> None:
        os.read(0, 1)
        leave(130)

    threading.Thread(target=watch, daemon=True).start()
    try:
        execute(StudyFolder(path), address, Path(scratch), on_event, fail)
    except StudyError as error:
        fail(str(error))
    except BaseException as error:
        with contextlib.suppress(OSError):
            traceback.print_exc()
        fail(f"the study stopped early ({repr(error)[:300]}). {LOG} in its folder has the details. {GO_ON}")
    leave(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
