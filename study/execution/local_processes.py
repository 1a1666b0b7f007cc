"""Run jobs in worker processes on this machine. They talk through pipes, so no socket is opened.

Each worker is a loky pool of one process. When a process dies, its pool fails all the jobs that it holds, so in a
shared pool a job that runs out of memory would use up the attempts of the jobs beside it.
"""

import concurrent.futures
import contextlib
import logging
import multiprocessing
import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from joblib.externals import loky

from study.execution.checkpoints import CheckpointStore
from study.execution.dispatch import Attempt, Dispatcher
from study.execution.executor import THIS_NODE, WORKER_DIED, Job, JobSource, Outcome, Work, attempt_job, ends_its_worker
from study.execution.processes import ONE_THREAD, end_with_parent

logger = logging.getLogger(__name__)

Answer = TypeVar("Answer")
HAND_OVER_SECONDS = 0.001


@dataclass(frozen=True)
class LocalProcessExecutor:
    """An `Executor` whose workers are processes of one thread each. A worker starts once there is a job for it.

    Attributes
    ----------
    workers
        How many jobs run at once, at most.
    gpus
        The GPUs to deal out to the workers in turn, by the names that CUDA_VISIBLE_DEVICES takes. Without any,
        the workers see none, so that torch leaves them alone.
    forks
        Whether workers are copies of this process, which start at once and share its data. Its libraries must then
        have been loaded with one thread.
    """

    workers: int
    gpus: tuple[str, ...] = ()
    forks: bool = False

    def n_workers(self) -> int:
        return self.workers

    def run(self, source: JobSource[Job], work: Work[Job], checkpoints: CheckpointStore) -> Counter[str]:
        dispatcher = Dispatcher(source, self.n_workers, len(self.gpus))
        waiting = deque(dispatcher.open_attempts())
        workers: list[_Worker[Job]] = []
        try:
            while dispatcher.n_open:
                while len(workers) < dispatcher.n_open:
                    workers.append(_Worker(work, checkpoints, self._least_used_gpu(workers), self.forks))
                for worker in workers:
                    if waiting and worker.is_idle:
                        worker.take_from(waiting)
                for worker in _wait_for_answers(workers):
                    worker.report_to(dispatcher)
                    if worker.has_ended:
                        workers.remove(worker)
                waiting.extend(dispatcher.open_attempts())
        finally:
            for worker in workers:
                worker.end()
        return dispatcher.finished_by_node

    def _least_used_gpu(self, workers: list["_Worker[Job]"]) -> str | None:
        n_users = Counter(worker.gpu for worker in workers)
        return min(self.gpus, key=lambda gpu: n_users[gpu], default=None)


class _Worker(Generic[Job]):
    """The parent's side of one worker process. It is starting, idle, busy with an attempt, or has ended.

    Attributes
    ----------
    answer
        What the parent waits for: the end of the start, or an attempt's outcome. None while the worker is idle.
    """

    def __init__(self, work: Work[Job], checkpoints: CheckpointStore, gpu: str | None, forks: bool) -> None:
        self._attempt: Attempt[Job] | None = None
        self.gpu = gpu
        self.has_ended = False
        self.answer: concurrent.futures.Future[Any] | None
        set_up = {"initializer": _set_up_process, "initargs": (os.getpid(), gpu)}
        if forks:
            _keep_work(work, checkpoints)  # so that the fork finds it
            self._pool = loky.ProcessPoolExecutor(1, context=multiprocessing.get_context("fork"), **set_up)
            self.answer = self._pool.submit(os.getpid)
        else:
            self._pool = loky.ProcessPoolExecutor(1, env=ONE_THREAD, **set_up)
            # The work holds the data. As an argument of the initializer it would block the parent until it was read.
            self.answer = self._pool.submit(_keep_work, work, checkpoints)

    @property
    def is_idle(self) -> bool:
        return self.answer is None

    def take_from(self, waiting: deque[Attempt[Job]]) -> None:
        """Start the first waiting attempt. If the process has died while it was idle, the attempt goes on waiting."""
        try:
            self.answer = self._pool.submit(_attempt_kept_work, waiting[0].job, waiting[0].name)
        except loky.BrokenProcessPool as error:
            self.answer = concurrent.futures.Future()
            self.answer.set_exception(error)
        else:
            self._attempt = waiting.popleft()

    def report_to(self, dispatcher: Dispatcher[Job]) -> None:
        """Pass on the answer that has arrived. The worker is then idle, or has ended if its process is lost."""
        assert self.answer is not None
        error = self.answer.exception()
        if error is not None:
            logger.warning("A worker was lost.", exc_info=error)
            self.end()
            if self._attempt is None:
                dispatcher.note_failed_start()
            else:
                dispatcher.settle(self._attempt.name, WORKER_DIED, node=None)
        elif self._attempt is not None:
            outcome = self.answer.result()
            if ends_its_worker(outcome):
                self.end()
            dispatcher.settle(self._attempt.name, outcome, THIS_NODE)
        self.answer = None
        self._attempt = None

    def end(self) -> None:
        """Kill the process. It holds nothing worth saving, and an orderly exit would wait for its job."""
        # The pool's own thread would fail on a job that is called off before it has been handed on.
        while self.answer is not None and not (self.answer.running() or self.answer.done()):
            time.sleep(HAND_OVER_SECONDS)
        self._pool.shutdown(kill_workers=True)
        self.has_ended = True


@contextlib.contextmanager
def one_process() -> Iterator[concurrent.futures.Executor]:
    """Give a pool of one new process, which ends with the block, or with this process."""
    pool = loky.ProcessPoolExecutor(1, initializer=end_with_parent, initargs=(os.getpid(),))
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def in_another_process(function: Callable[[], Answer]) -> Answer:
    """Call a function in a process that ends with it."""
    with one_process() as pool:
        return pool.submit(function).result()


def _wait_for_answers(workers: list[_Worker[Job]]) -> list[_Worker[Job]]:
    """Wait until a worker has started, answered or died, and return all that have."""
    awaited = {worker.answer: worker for worker in workers if worker.answer is not None}
    arrived, _ = concurrent.futures.wait(awaited, return_when=concurrent.futures.FIRST_COMPLETED)
    return [worker for answer, worker in awaited.items() if answer in arrived]


# The rest runs in the worker's process.

_kept: dict[str, Any] = {}


def _set_up_process(parent_id: int, gpu: str | None) -> None:
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu or ""
    # loky takes a process that grows by 300 MB after its first call for a leaking one, and replaces it. Ours grow
    # that much by importing numba, shap and torch.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")
    end_with_parent(parent_id)


def _keep_work(work: Work[Job], checkpoints: CheckpointStore) -> None:
    """Keep what all jobs share, so that the data are sent only once."""
    _kept.update(work=work, checkpoints=checkpoints)


def _attempt_kept_work(job: object, name: str) -> Outcome:
    return attempt_job(_kept["work"], job, name, _kept["checkpoints"])
