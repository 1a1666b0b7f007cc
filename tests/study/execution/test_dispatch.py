"""The rules of retrying, without any worker."""

from dataclasses import replace

import pytest

from study.execution.dispatch import BROKEN_NODE_JOBS, MAX_ATTEMPTS, BrokenNode, Dispatcher
from study.execution.executor import WORKER_DIED, Failure
from tests.study.execution.scenarios import ToySource

FILES = {"result": b"done"}
FAILURE = Failure("ValueError()")


def dispatcher_with_open_jobs(n_jobs, **options):
    """Return a dispatcher whose jobs are all open. Their names are "0", "1" and so on."""
    dispatcher = Dispatcher(ToySource([[str(number) for number in range(n_jobs)]]), lambda: n_jobs, **options)
    dispatcher.open_attempts()
    return dispatcher


def open_names(dispatcher):
    return [attempt.name for attempt in dispatcher.open_attempts()]


def test_no_more_jobs_are_open_than_there_are_workers():
    dispatcher = Dispatcher(ToySource([["a", "b", "c", "d"]]), lambda: 2)
    assert open_names(dispatcher) == ["a", "b"]
    assert open_names(dispatcher) == []
    dispatcher.settle("b", FILES, "node")
    assert open_names(dispatcher) == ["c"]


def test_new_jobs_come_before_retries():
    dispatcher = Dispatcher(ToySource([["a", "b"]]), lambda: 1)
    dispatcher.open_attempts()
    dispatcher.settle("a", FAILURE, "node")
    assert open_names(dispatcher) == ["b"]
    dispatcher.settle("b", FILES, "node")
    [retry] = dispatcher.open_attempts()
    assert (retry.name, retry.failures) == ("a", (FAILURE,))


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


def test_workers_that_join_later_get_jobs():
    workers = [1]
    dispatcher = Dispatcher(ToySource([["a", "b", "c"]]), lambda: workers[-1])
    assert open_names(dispatcher) == ["a"]
    workers.append(3)
    assert open_names(dispatcher) == ["b", "c"]


def fail_until_given_up(failure, most=30, **options):
    """Return how many attempts a lone job gets, and its source."""
    source = ToySource([["a"]])
    dispatcher = Dispatcher(source, lambda: 1, **options)
    n_attempts = 0
    while n_attempts < most and dispatcher.open_attempts():
        dispatcher.settle("a", failure, node=None)
        n_attempts += 1
    return n_attempts, source


@pytest.mark.parametrize(("machine", "n_attempts"), [("taken back", 30), ("still there", MAX_ATTEMPTS)])
def test_only_a_death_on_a_machine_that_is_still_there_costs_an_attempt(machine, n_attempts):
    death = replace(WORKER_DIED, died_on=machine)
    assert fail_until_given_up(death, is_lost=lambda name: name == "taken back")[0] == n_attempts


def test_a_gpu_that_keeps_failing_ends_the_run_and_no_job_is_blamed():
    with pytest.raises(BrokenNode, match="device=cpu"):
        fail_until_given_up(Failure("CUDA error", of_gpu="fault"))


def test_a_full_gpu_lowers_the_number_of_jobs_down_to_one_a_gpu_and_costs_no_attempt():
    full = Failure("out of memory", of_gpu="full")
    dispatcher = dispatcher_with_open_jobs(4, n_gpus=2)
    for name, n_open in [("0", 3), ("1", 2), ("2", 2)]:
        dispatcher.settle(name, full, "node")
        retries = dispatcher.open_attempts()
        assert dispatcher.n_open == n_open
    assert [(retry.name, retry.failures) for retry in retries] == [("0", ())]


def test_a_job_that_fills_a_gpu_alone_is_given_up():
    n_attempts, source = fail_until_given_up(Failure("out of memory", of_gpu="full"), n_gpus=1)
    assert (n_attempts, source.given_up) == (MAX_ATTEMPTS, {"a": "out of memory"})
