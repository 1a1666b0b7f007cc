"""Run jobs one after another in this process, where a test, a debugger or a profiler can follow them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from study.execution.checkpoints import CheckpointStore
from study.execution.dispatch import Dispatcher
from study.execution.executor import THIS_NODE, Job, JobSource, Work, attempt_job


@dataclass(frozen=True)
class InProcessExecutor:
    """An `Executor` without workers. It can act as if it had several, whose jobs end in any order.

    Attributes
    ----------
    at_once
        How many jobs are open together.
    pick
        Given the number of open jobs, returns the position of the one that runs next. By default that is the oldest.
    """

    at_once: int = 1
    pick: Callable[[int], int] = lambda n_open: 0

    def n_workers(self) -> int:
        return self.at_once

    def run(self, source: JobSource[Job], work: Work[Job], checkpoints: CheckpointStore) -> Counter[str]:
        dispatcher = Dispatcher(source, self.n_workers)
        waiting = dispatcher.open_attempts()
        while waiting:
            attempt = waiting.pop(self.pick(len(waiting)))
            outcome = attempt_job(work, attempt.job, attempt.name, checkpoints)
            dispatcher.settle(attempt.name, outcome, THIS_NODE)
            waiting += dispatcher.open_attempts()
        return dispatcher.finished_by_node
