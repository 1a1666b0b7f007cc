"""The rules of retrying, without any worker."""

import pytest

from study.execution.dispatch import BROKEN_NODE_JOBS, MAX_ATTEMPTS, BrokenNode, Dispatcher
from study.execution.executor import WORKER_DIED, Failure
from tests.study.execution.scenarios import ToySource

FILES = {"result": b"done"}
FAILURE = Failure("ValueError()")


def dispatcher_with_open_jobs(n_jobs):
    """Return a dispatcher whose jobs are all open. Their names are "0", "1" and so on."""
    dispatcher = Dispatcher(ToySource([[str(number) for number in range(n_jobs)]]), workers=n_jobs)
    dispatcher.open_attempts()
    return dispatcher


def open_names(dispatcher):
    return [attempt.name for attempt in dispatcher.open_attempts()]


def test_no_more_jobs_are_open_than_there_are_workers():
    dispatcher = Dispatcher(ToySource([["a", "b", "c", "d"]]), workers=2)
    assert open_names(dispatcher) == ["a", "b"]
    assert open_names(dispatcher) == []
    dispatcher.settle("b", FILES, "node")
    assert open_names(dispatcher) == ["c"]


def test_new_jobs_come_before_retries():
    dispatcher = Dispatcher(ToySource([["a", "b"]]), workers=1)
    dispatcher.open_attempts()
    dispatcher.settle("a", FAILURE, "node")
    assert open_names(dispatcher) == ["b"]
    dispatcher.settle("b", FILES, "node")
    [retry] = dispatcher.open_attempts()
    assert (retry.name, retry.number) == ("a", 2)


def test_a_node_that_only_fails_is_named_even_while_another_works():
    dispatcher = dispatcher_with_open_jobs(BROKEN_NODE_JOBS + 1)
    dispatcher.settle("0", FILES, "10.0.0.1")
    for number in range(1, BROKEN_NODE_JOBS):
        dispatcher.settle(str(number), FAILURE, "10.0.0.2")
    with pytest.raises(BrokenNode, match=r"10\.0\.0\.2"):
        dispatcher.settle(str(BROKEN_NODE_JOBS), FAILURE, "10.0.0.2")


def test_a_node_that_has_finished_a_job_is_not_blamed():
    dispatcher = dispatcher_with_open_jobs(BROKEN_NODE_JOBS + 1)
    dispatcher.settle("0", FILES, "node")
    for number in range(1, BROKEN_NODE_JOBS + 1):
        dispatcher.settle(str(number), FAILURE, "node")
    assert len(dispatcher.open_attempts()) == BROKEN_NODE_JOBS


def test_dead_workers_blame_no_node():
    dispatcher = dispatcher_with_open_jobs(BROKEN_NODE_JOBS)
    for number in range(BROKEN_NODE_JOBS):
        dispatcher.settle(str(number), WORKER_DIED, node=None)
    assert len(dispatcher.open_attempts()) == BROKEN_NODE_JOBS


def test_failed_starts_end_the_run_only_if_they_come_in_a_row():
    dispatcher = dispatcher_with_open_jobs(1)
    for _ in range(MAX_ATTEMPTS):
        dispatcher.note_failed_start()
    dispatcher.settle("0", FILES, "node")
    for _ in range(MAX_ATTEMPTS):
        dispatcher.note_failed_start()
    with pytest.raises(BrokenNode):
        dispatcher.note_failed_start()
