"""Decide which jobs are open, and what follows when one fails. Every executor leaves that to this module."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic

from study.execution.executor import Failure, Job, JobSource, Outcome

MAX_ATTEMPTS = 5
BROKEN_NODE_JOBS = 3  # so many different jobs fail on a broken node before any succeeds there


class BrokenNode(Exception):
    """The fault lies with a machine, not with the jobs that fail there."""


@dataclass(frozen=True)
class Attempt(Generic[Job]):
    """One try at a job, after the `failures` of earlier ones."""

    name: str
    job: Job
    failures: tuple[Failure, ...] = ()


class Dispatcher(Generic[Job]):
    """Opens a source's jobs, one for each worker, and opens a failed one again until its attempts are used up.

    An executor calls `open_attempts`, runs what it gets, and reports each outcome to `settle`. The run is over when
    no attempt is open even after a call of `open_attempts`.

    Parameters
    ----------
    source
        Of the jobs.
    workers
        Tells how many jobs can run at once now.
    n_gpus
        Where GPUs are full, fewer jobs run at once, down to one for each.
    is_lost
        Tells whether a machine has left the cluster. A job whose worker went with it has not used up an attempt.

    Attributes
    ----------
    finished_by_node
        How many jobs each node has finished.
    """

    def __init__(
        self,
        source: JobSource[Job],
        workers: Callable[[], int],
        n_gpus: int = 0,
        is_lost: Callable[[str], bool] = lambda machine: False,
    ) -> None:
        self._source = source
        self._workers = workers
        self._n_gpus = n_gpus
        self._is_lost = is_lost
        self._room_on_gpus = math.inf
        self._open: dict[str, Attempt[Job]] = {}
        self._retries: deque[Attempt[Job]] = deque()
        self._failed_by_node: defaultdict[str, set[str]] = defaultdict(set)
        self._failed_starts = 0
        self.finished_by_node: Counter[str] = Counter()

    @property
    def n_open(self) -> int:
        """The number of attempts that are running or wait for a worker."""
        return len(self._open)

    def open_attempts(self) -> list[Attempt[Job]]:
        """Open as many further attempts as there is room for, and return those."""
        opened = []
        while self.n_open < min(self._workers(), self._room_on_gpus):
            attempt = self._next_attempt()
            if attempt is None:
                break
            self._open[attempt.name] = attempt
            opened.append(attempt)
        return opened

    def settle(self, name: str, outcome: Outcome, node: str | None) -> None:
        """Close an open attempt: deliver its files, plan a retry, or give the job up.

        Parameters
        ----------
        name
            The job's name.
        outcome
            Its files, or why there are none.
        node
            The node whose worker answered, or None if the worker has died.
        """
        attempt = self._open.pop(name)
        self._failed_starts = 0
        if not isinstance(outcome, Failure):
            self._source.deliver(attempt.job, outcome)
            if node is not None:
                self.finished_by_node[node] += 1
            return

        if outcome.of_gpu == "full" and self.n_open >= max(self._n_gpus, 1):
            self._room_on_gpus = self.n_open  # the jobs beside it are to blame
            self._retries.append(attempt)
            return
        if node is not None:
            self._check_node(node, name, outcome)
        self._retry_or_give_up(replace(attempt, failures=(*attempt.failures, outcome)))

    def note_failed_start(self) -> None:
        """Count a worker that died without a job. That costs no job an attempt, but it must not go on for ever."""
        self._failed_starts += 1
        if self._failed_starts > MAX_ATTEMPTS * self._workers():
            raise BrokenNode("workers keep dying before they take a batch")

    def _next_attempt(self) -> Attempt[Job] | None:
        # New jobs come before retries, so that a broken node shows before it has used up one job's attempts.
        job = self._source.take()
        if job is not None:
            return Attempt(self._source.name(job), job)
        if self._retries:
            return self._retries.popleft()
        return None

    def _retry_or_give_up(self, attempt: Attempt[Job]) -> None:
        # Earlier deaths are judged anew, since a machine's loss may be known only after its workers'.
        counted = [failure for failure in attempt.failures if not (failure.died_on and self._is_lost(failure.died_on))]
        if len(counted) < MAX_ATTEMPTS:
            self._retries.append(attempt)
        elif counted[-1].of_gpu == "fault":
            # That says nothing of the job's model, so it must not be stored as its result.
            raise BrokenNode(f"the GPU keeps failing: {counted[-1].reason}. --set device=cpu does without it")
        else:
            self._source.give_up(attempt.job, counted[-1].reason)

    def _check_node(self, node: str, name: str, failure: Failure) -> None:
        """Note a job's failure on a node, and end the run if nothing but failures has come from there."""
        if self.finished_by_node[node] > 0:
            return
        self._failed_by_node[node].add(name)
        if len(self._failed_by_node[node]) == BROKEN_NODE_JOBS:
            raise BrokenNode(f"every batch fails on the node {node}: {failure.reason}")
