"""The interface of whatever runs jobs, and the one step that is the same on every worker."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias, TypeVar

from study.execution.checkpoints import CheckpointStore, JobCheckpointer
from trainables.core.devices import is_gpu_fault, is_gpu_full
from trainables.core.protocols import Checkpointer

logger = logging.getLogger(__name__)

Job = TypeVar("Job")
Files: TypeAlias = Mapping[str, bytes]
Work: TypeAlias = Callable[[Job, Checkpointer], Files]

THIS_NODE = "127.0.0.1"  # what a private Ray calls this machine, too
MAX_REASON_LENGTH = 300


@dataclass(frozen=True)
class Failure:
    """Why an attempt at a job gave no files.

    Attributes
    ----------
    reason
        In words.
    of_gpu
        Whether its GPU has failed, or is full. The worker then ends, since only a new process can use that GPU again.
    died_on
        The machine of a worker that has died, where machines can be lost.
    """

    reason: str
    of_gpu: Literal["fault", "full"] | None = None
    died_on: str | None = None


Outcome: TypeAlias = Files | Failure
WORKER_DIED = Failure("its worker died, as when memory runs out")


class JobSource(Protocol[Job]):
    """Where jobs come from, and where their files go. A study's is `study.search.scheduler.Scheduler`."""

    def take(self) -> Job | None:
        """Return a job that can start now, if there is one."""

    def name(self, job: Job) -> str:
        """Return a name that is the same in every run, and fit to name a file."""

    def deliver(self, job: Job, files: Files) -> None:
        """Accept a job's files, which may make further jobs possible."""

    def give_up(self, job: Job, reason: str) -> None:
        """Accept that every attempt at a job has failed."""


class Executor(Protocol):
    """Runs the jobs that a source hands out.

    An executor only moves jobs to workers and outcomes back. It leaves the retries to a `dispatch.Dispatcher`, and
    its workers call `attempt_job`. Each one passes tests/study/execution/test_executors.py.
    """

    def n_workers(self) -> int:
        """Return how many jobs can run at once now."""

    def run(self, source: JobSource[Job], work: Work[Job], checkpoints: CheckpointStore) -> Counter[str]:
        """Run jobs until none is open and the source has no more.

        Parameters
        ----------
        source
            Hands out the jobs and takes their files. It is called in this process only, and its errors end the run.
        work
            Turns a job into files. It may be pickled and called in another process, and so may the jobs.
        checkpoints
            Where long jobs keep their state. It lies on this machine.

        Returns
        -------
        Counter
            How many jobs each node has finished.

        Raises
        ------
        dispatch.BrokenNode
            If the fault lies with a machine, so that no job is to blame.
        """


def attempt_job(work: Work[Job], job: Job, name: str, checkpoints: CheckpointStore) -> Outcome:
    """Try a job once. An error is returned as a `Failure`, because raising it could cost the worker."""
    checkpointer = JobCheckpointer(checkpoints, name)
    try:
        return work(job, checkpointer)
    except Exception as error:
        logger.exception("The batch %s failed.", name)
        reason = repr(error)[:MAX_REASON_LENGTH]
        if is_gpu_full(error):
            return Failure(reason, of_gpu="full")
        if is_gpu_fault(error):
            return Failure(reason, of_gpu="fault")
        checkpointer.discard_if_resumed()
        return Failure(reason)


def ends_its_worker(outcome: Outcome) -> bool:
    """Tell whether a worker must not take another job. It would fail each in a moment, and so take them all."""
    return isinstance(outcome, Failure) and outcome.of_gpu is not None
