"""The process that runs a prepared folder's batches. `study.execution.driver_process` starts it; users do not.

It reads its task from standard input, and writes events to standard output and all else to the log.
When its input closes, because the command was interrupted or killed, it ends at once, and so do its workers and a Ray
that it started.
"""

import contextlib
import functools
import gc
import importlib
import json
import logging
import os
import shutil
import sys
import threading
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from study.config.address import LOCAL
from study.errors import GO_ON, StudyError
from study.execution.checkpoints import CheckpointFolder
from study.execution.dispatch import BrokenNode
from study.execution.engines import local_executor, local_workers, working_gpus
from study.execution.events import Event
from study.execution.executor import MAX_REASON_LENGTH, Executor, Job, JobSource, Work
from study.execution.gpus import models_for_gpu, wants_gpu
from study.execution.local_processes import in_another_process
from study.execution.processes import end_descendants
from study.search.embedding import EmbeddingSource, embed
from study.search.orders import carry_out
from study.search.scheduler import Scheduler
from study.storage.folder import CHECKPOINTS, LOG, PARTIAL, StudyFolder
from study.storage.folder_copy import FolderCopy

logger = logging.getLogger(__name__)

STDIN = 0
STDOUT = 1
STDERR = 2
INTERRUPTED_STATUS = 130


class Driver:
    """This process: its line to the command, and the ways in which it ends."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        # Standard output is kept for the events. What a library or a worker prints goes to the log.
        self._events = os.fdopen(os.dup(STDOUT), "w", buffering=1)
        os.dup2(STDERR, STDOUT)

    def log_to(self, path: Path) -> None:
        with path.open("ab") as log:
            os.dup2(log.fileno(), STDOUT)
            os.dup2(log.fileno(), STDERR)

    def send(self, event: Event) -> None:
        self._events.write(event.to_line() + "\n")

    def say(self, text: str) -> None:
        self.send(Event(text=text))

    def report_progress(self, done: int, total: int) -> None:
        self.send(Event(done, total))

    def fail(self, message: str) -> NoReturn:
        """End with an error for the user. Any thread may call this."""
        with contextlib.suppress(OSError):  # the command may be gone
            self.send(Event(error=message))
        self.exit(1)

    def exit_when_input_closes(self) -> NoReturn:
        os.read(STDIN, 1)
        self.exit(INTERRUPTED_STATUS)

    def exit(self, status: int) -> NoReturn:
        """End now, with all workers. They hold nothing worth saving, and Ray's orderly shutdown takes seconds."""
        with contextlib.suppress(OSError):  # the log's disk may be full
            sys.stdout.flush()
        # Ray may end this process as soon as its object store is killed, so the files go first.
        shutil.rmtree(self.scratch, ignore_errors=True)
        end_descendants()
        shutil.rmtree(self.scratch, ignore_errors=True)  # what the workers have written meanwhile
        os._exit(status)


def run_batches(folder: StudyFolder, engine: str, address: str, driver: Driver) -> None:
    """Run every batch that has no files yet. The engine starts only if there is one."""
    scheduler = Scheduler(folder, driver.report_progress, driver.say)
    if not scheduler.ready():
        return
    on_cluster = address != LOCAL
    gpus = [] if on_cluster else working_gpus(folder, driver.say)
    if folder.manifest.kind.long_fits and not on_cluster:
        driver.say(_forecast(folder, scheduler.left(), len(gpus)))

    executor, on_gpu = _start_executor(folder, engine, address, gpus, driver)
    scheduler.workers = executor.n_workers
    copy = FolderCopy(folder, folder.data.in_memory() if on_cluster else folder.data)
    work = functools.partial(carry_out, copy, gpu_models=models_for_gpu(folder) if on_gpu else ())
    try:
        _run(executor, scheduler, work, folder, driver, tell_nodes=on_cluster)
    finally:
        scheduler.flush()
    scheduler.check()


def _forecast(folder: StudyFolder, left: Counter[str], n_gpus: int) -> str:
    from study.search.time_estimate import forecast  # it needs torch, which a table's driver is spared

    if n_gpus == 0:
        return forecast(folder, left, local_workers(folder.spec))
    # A step is timed with a GPU to itself, so those who share one count as one. The driver must not keep its memory.
    on_gpu = functools.partial(forecast, FolderCopy(folder), left, n_gpus, models_for_gpu(folder))
    return in_another_process(on_gpu)


def embed_images(folder: StudyFolder, engine: str, address: str, driver: Driver) -> None:
    """Embed the images that are not embedded yet."""
    source = EmbeddingSource(folder, lambda done, total: driver.send(Event(done, total, units="images embedded")))
    encoder = folder.data.encoder
    assert encoder is not None
    if source.ready():
        encoder.folder()  # a fault here is one message, where in the workers it would be tried again and again
        gpus = working_gpus(folder, driver.say) if address == LOCAL else []
        executor, on_gpu = _start_executor(folder, engine, address, gpus, driver)
        work = functools.partial(
            embed, encoder if address == LOCAL else encoder.in_memory(), "cuda" if on_gpu else "cpu"
        )
        _run(executor, source, work, folder, driver, tell_nodes=address != LOCAL)
    remark = source.finish()
    if remark is not None:
        driver.say(remark)


def _run(
    executor: Executor, source: JobSource[Job], work: Work[Job], folder: StudyFolder, driver: Driver, tell_nodes: bool
) -> None:
    checkpoints = CheckpointFolder(folder.path / CHECKPOINTS, staging=folder.path / PARTIAL)
    try:
        finished_by_node = executor.run(source, work, checkpoints)
    except BrokenNode as error:
        raise StudyError(f"{error}. {GO_ON}") from None
    if tell_nodes:
        driver.say(_describe_nodes(finished_by_node))


def _start_executor(
    folder: StudyFolder, engine: str, address: str, gpus: list[str], driver: Driver
) -> tuple[Executor, bool]:
    """Return the engine's executor, and whether its workers are granted a GPU. `gpus` are this machine's."""
    spec = folder.spec
    if engine == "local":
        # A fork of a process that has used torch can hang, and on macOS any fork can.
        forks = sys.platform == "linux" and "torch" not in sys.modules
        return replace(local_executor(spec, gpus), forks=forks), bool(gpus)

    from study.execution.ray import startup  # the local engine never imports Ray

    if address == LOCAL:
        executor = startup.start_private_ray(spec, len(gpus), driver.scratch)
    else:
        executor = startup.join_cluster(spec, wants_gpu(folder), address, driver.scratch, driver.say, driver.fail)
    return executor, executor.gpu_share > 0


def _describe_nodes(finished_by_node: Counter[str]) -> str:
    counts = [f"{node} {count}" for node, count in sorted(finished_by_node.items())]
    return f"Batches by node: {', '.join(counts)}."


def _load_for_workers() -> None:
    """Load once what each forked worker would load again: numba takes a second to set itself up."""
    from numba.core.registry import cpu_target

    importlib.import_module("trainables.lvq.trainer")
    cpu_target.target_context.refresh()
    gc.freeze()  # a fork that collected among all this would have to copy it


def _await_task() -> dict[str, Any] | None:
    """Return the one line that the command sends, or None if it has ended without."""
    line = sys.stdin.buffer.readline()
    return dict(json.loads(line)) if line else None


def main(engine: str, scratch: str) -> NoReturn:
    """Wait to be told of a study. Embed its images if that is due, and else run it. Then end this process."""
    driver = Driver(Path(scratch))
    try:
        if engine == "local":
            _load_for_workers()
        task = _await_task()
        if task is None:
            driver.exit(INTERRUPTED_STATUS)
        threading.Thread(target=driver.exit_when_input_closes, daemon=True).start()
        sys.path[:] = task["import_path"]  # it may have gained the folder of a user's model
        os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
        folder = StudyFolder(task["path"])
        driver.log_to(folder.path / LOG)
        step = embed_images if folder.awaits_embedding else run_batches
        step(folder, engine, task["address"], driver)
    except StudyError as error:
        driver.fail(str(error))
    except BaseException as error:
        logger.exception("The study stopped early.")
        cause = repr(error)[:MAX_REASON_LENGTH]
        driver.fail(f"the study stopped early ({cause}). {LOG} in its folder has the details. {GO_ON}")
    driver.exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
