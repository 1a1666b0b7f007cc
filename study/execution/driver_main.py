"""The process that runs a prepared folder's batches. `study.execution.driver_process` starts it; users do not.

It writes events to standard output, and all else to standard error. When its standard input closes, because the command
was interrupted or killed, it ends at once, and so do its workers and a Ray that it started.
"""

import contextlib
import functools
import logging
import os
import shutil
import sys
import threading
from collections import Counter
from pathlib import Path
from typing import NoReturn

from study.config.address import LOCAL
from study.config.spec import Spec
from study.errors import StudyError
from study.execution.checkpoints import CheckpointFolder
from study.execution.dispatch import BrokenNode
from study.execution.engines import local_executor, local_workers, uses_gpu
from study.execution.events import Event
from study.execution.executor import MAX_REASON_LENGTH, Executor, Job, JobSource, Work
from study.execution.processes import end_descendants
from study.fitting.run_job import run_job, run_on_cpu
from study.search.embedding import EmbeddingSource, embed
from study.search.scheduler import Scheduler
from study.storage.folder import CHECKPOINTS, GO_ON, LOG, PARTIAL, StudyFolder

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
        end_descendants()
        shutil.rmtree(self.scratch, ignore_errors=True)
        os._exit(status)


def run_batches(folder: StudyFolder, engine: str, address: str, driver: Driver) -> None:
    """Run every batch that has no files yet. The engine starts only if there is one."""
    scheduler = Scheduler(folder, driver.report_progress, driver.say)
    if not scheduler.ready():
        return
    on_cluster = address != LOCAL
    if folder.manifest.kind.long_fits and not on_cluster:
        from study.search.time_estimate import forecast  # it needs torch, which a table's driver is spared

        driver.say(forecast(folder, scheduler.left(), local_workers(folder.spec)))

    executor, on_gpu = _start_executor(folder.spec, engine, address, driver)
    data = folder.data.in_memory() if on_cluster else folder.data
    work = functools.partial(run_job if on_gpu else run_on_cpu, data)
    _run(executor, scheduler, work, folder, driver, tell_nodes=on_cluster)
    scheduler.check()


def embed_images(folder: StudyFolder, engine: str, address: str, driver: Driver) -> None:
    """Embed the images that are not embedded yet."""
    source = EmbeddingSource(folder, lambda done, total: driver.send(Event(done, total, units="images embedded")))
    encoder = folder.data.encoder
    assert encoder is not None
    if source.ready():
        encoder.folder()  # a fault here is one message, where in the workers it would be tried again and again
        executor, on_gpu = _start_executor(folder.spec, engine, address, driver)
        work = functools.partial(
            embed, encoder if address == LOCAL else encoder.in_memory(), "auto" if on_gpu else "cpu"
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


def _start_executor(spec: Spec, engine: str, address: str, driver: Driver) -> tuple[Executor, bool]:
    """Return the engine's executor, and whether its workers are granted a GPU."""
    if engine == "local":
        return local_executor(spec), uses_gpu(spec)

    from study.execution.ray import startup  # the local engine never imports Ray

    if address == LOCAL:
        executor = startup.start_private_ray(spec, driver.scratch)
    else:
        executor = startup.join_cluster(spec, address, driver.scratch, driver.say, driver.fail)
    return executor, executor.gpu_share > 0


def _describe_nodes(finished_by_node: Counter[str]) -> str:
    counts = [f"{node} {count}" for node, count in sorted(finished_by_node.items())]
    return f"Batches by node: {', '.join(counts)}."


def main(path: str, engine: str, address: str, scratch: str) -> NoReturn:
    """Embed the images of the study in the folder `path` if that is due, and else run it. Then end this process."""
    driver = Driver(Path(scratch))
    threading.Thread(target=driver.exit_when_input_closes, daemon=True).start()
    try:
        folder = StudyFolder(path)
        step = embed_images if folder.awaits_embedding else run_batches
        step(folder, engine, address, driver)
    except StudyError as error:
        driver.fail(str(error))
    except BaseException as error:
        logger.exception("The study stopped early.")
        cause = repr(error)[:MAX_REASON_LENGTH]
        driver.fail(f"the study stopped early ({cause}). {LOG} in its folder has the details. {GO_ON}")
    driver.exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
