"""The driver's own work for a trial, and how busy it keeps many workers.

OMP_NUM_THREADS=1 python -m benchmarks.driver

The scheduler, the dispatcher and the folder are the real ones. The workers are not: one real trial's files stand for
all, with scores that depend on the settings, and time on the workers is only counted.
"""

import heapq
import pickle
import tempfile
import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from study.execution.dispatch import Dispatcher
from study.prepare import prepared
from study.search.orders import PIECE, STANDING, Order, carry_out
from study.search.scheduler import Scheduler
from study.storage.folder import StudyFolder

MEDIAN_OVER = 20  # the trials just before each reported number
MEAN_SECONDS = 60
SPREAD = 0.5  # of the logarithm of a trial's time: a tenth take under 28 s, and a tenth over 100 s
JOIN_SECONDS = 0.2


class Span(NamedTuple):
    """One worker's time on the fits of a trial, or of a piece of it."""

    trial: int
    begins_at: float
    seconds: float


class Answers:
    """Stands in for the work of a search's orders."""

    def __init__(self, folder: StudyFolder) -> None:
        self._folder = folder
        self._rng = np.random.default_rng(0)
        self._files: dict[str, bytes] = {}

    def to(self, order: Order) -> dict[str, bytes]:
        """What a worker would answer. More prototypes give diversity and cost accuracy, so there is a front to find."""
        if order.piece is not None:
            return {PIECE: b""}
        self._files = self._files or dict(carry_out(self._folder, Order(order.batch, order.trial)))
        standing = pickle.loads(self._files[STANDING])
        size = order.trial.params["prototypes_per_class"] + np.log1p(order.trial.params["volume_scale"])
        gains = np.array([1 - size / 100, size / 10]) + self._rng.normal(0, 0.01, 2)
        by_split = gains + self._rng.normal(0, 0.02, (self._folder.spec.fits, 2))
        row = standing.row | {"trial": order.trial.number}
        standing = replace(standing, trial=order.trial, row=row, gains=gains.tolist(), by_split=by_split)
        return self._files | {STANDING: pickle.dumps(standing)}


def cost_a_trial(counts: tuple[int, ...]) -> list[float]:
    """The CPU seconds of proposing, sending and storing a trial, on all threads, at each of those numbers of trials."""
    seconds = []
    # One trial more than is run, so that the search never ends.
    fields = {"data": "wine", "trials": max(counts) + 1}
    with tempfile.TemporaryDirectory() as out, prepared(fields | {"out": out}) as folder:
        scheduler = Scheduler(folder, lambda done, total: None)
        answers = Answers(folder)
        for _ in range(max(counts)):
            start = time.process_time()
            order = scheduler.take()
            pickle.dumps(order)
            taking = time.process_time() - start

            files = answers.to(order)
            start = time.process_time()
            scheduler.deliver(order, files)
            scheduler.flush()
            seconds.append(taking + time.process_time() - start)
    return [float(np.median(seconds[count - MEDIAN_OVER : count])) for count in counts]


def busy_share(workers: int, n_trials: int, **fields: object) -> tuple[float, float]:
    """The share of the workers' time that goes into fits: up to the search's last result, and up to its last proposal.

    The clock moves on by the real time that the driver takes, and else jumps to the next result.
    """
    rng = np.random.default_rng(0)
    lengths = MEAN_SECONDS * rng.lognormal(-(SPREAD**2) / 2, SPREAD, n_trials)
    with (
        tempfile.TemporaryDirectory() as out,
        prepared({"data": "wine", "trials": n_trials, "out": out, **fields}) as folder,
    ):
        scheduler = Scheduler(folder, lambda done, total: None)
        scheduler.workers = lambda: workers
        dispatcher = Dispatcher(scheduler, scheduler.workers)
        answers = Answers(folder)
        running: list[tuple[float, str, Order]] = []
        now = 0.0
        spans: list[Span] = []
        while scheduler.left()["search"]:
            start = time.perf_counter()
            opened = dispatcher.open_attempts()
            now += time.perf_counter() - start
            for attempt in opened:
                seconds = _seconds_of(attempt.job, lengths)
                heapq.heappush(running, (now + seconds, attempt.name, attempt.job))
                if not attempt.job.made_pieces:
                    spans.append(Span(attempt.job.trial.number, now, seconds))

            ends_at, name, order = heapq.heappop(running)
            files = answers.to(order)
            start = time.perf_counter()
            dispatcher.settle(name, files, node=None)
            now = max(now, ends_at) + time.perf_counter() - start
        scheduler.flush()
    last_proposed_at = min(span.begins_at for span in spans if span.trial == n_trials - 1)
    return _share_until(now, spans, workers), _share_until(last_proposed_at, spans, workers)


def _share_until(moment: float, spans: list[Span], workers: int) -> float:
    worked = sum(min(span.seconds, moment - span.begins_at) for span in spans if span.begins_at < moment)
    return float(worked / (workers * moment))


def _seconds_of(order: Order, lengths: np.ndarray, n_splits: int = 15) -> float:
    if order.made_pieces:
        return JOIN_SECONDS
    if order.piece is None:
        return lengths[order.trial.number]
    splits = np.array_split(np.arange(n_splits), order.piece.of)[order.piece.number]
    return lengths[order.trial.number] * len(splits) / n_splits


def main() -> None:
    """Print both measures."""
    counts = (100, 1000)
    for count, seconds in zip(counts, cost_a_trial(counts), strict=True):
        print(f"At {count} trials: {1000 * seconds:.0f} ms of CPU a trial")
    for fields in ({}, {"stop_early": False}, {"search": "sobol"}, {"window": 256}):
        to_the_end, to_last_proposal = busy_share(256, 2000, **fields)
        print(f"256 workers, 2,000 trials, {fields or 'defaults'}: {to_the_end:.1%} busy", end="; ")
        print(f"{to_last_proposal:.1%} up to the last proposal", flush=True)


if __name__ == "__main__":
    main()
