"""Which batch comes next. All state comes from the folder, so resuming is starting again."""

import math
import pickle
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping

from study.config.spec import USUAL_WINDOW
from study.errors import GO_ON, StudyError
from study.fitting.run_job import failed_files, job_for, stored_fits_for
from study.fitting.stages.base import Shortlist
from study.fitting.stages.registry import STAGES, batches_for, follow_up
from study.search.orders import PIECE, STANDING, Order
from study.search.pieces import Pieces
from study.search.sampler import Sampler
from study.search.stopping import Standing, stopping_for
from study.search.window import Window
from study.storage.batch_writer import BatchWriter
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from study.storage.trial_scores import choose
from study.wording import counted

LAST_PIECES = 6  # of a trial, when one trial is left for each worker
FOLLOWS_THE_WORKERS = (
    "To keep the workers busy, each proposal sees whichever trials have ended, so another run may differ. "
    "--set window={width} makes a search repeatable."
)


class Scheduler:
    """Hands out a study's orders, first those of the search and then those that follow, and stores their files.

    Parameters
    ----------
    folder
        A prepared study, whose lock the caller holds.
    report
        Is told how many batches are done, and of how many.
    say
        Is given any line for the user.

    Attributes
    ----------
    workers
        Tells how many there are now. The window follows it, and idle workers share a batch.
    """

    def __init__(
        self, folder: StudyFolder, report: Callable[[int, int], None], say: Callable[[str], None] = lambda text: None
    ) -> None:
        self._folder = folder
        self._report = report
        self._say = say
        self.workers: Callable[[], int] = lambda: 1
        minutes = folder.spec.time_budget or math.inf
        self._deadline = time.monotonic() + 60 * minutes
        self._writer = BatchWriter(folder)
        self._pieces = Pieces()
        self._n_open = 0  # orders that workers have

        self._sampler = Sampler(folder.spec, folder.manifest.spaces, folder.manifest.shape, folder.trials())
        self._trials = self._sampler.trials
        self._standings: dict[int, Standing] = {}  # of each trial whose search is done
        for trial in self._trials:
            self._read_if_stored(trial.number)
        self._waiting: deque[Batch] = deque()
        self._unfinished: Counter[str] = Counter()  # the batches that are waiting or running, by stage
        self._enqueue(Batch("search", trial.number) for trial in self._trials)
        self._abandoned: dict[str, tuple[Order, str]] = {}  # by the name of the batch, with the reason
        self._search_has_ended = False
        self._has_warned = False
        self._follow_up = self._parts(self._likely_follow_up())
        self._report_progress()

    def ready(self) -> bool:
        """Whether an order can start now."""
        if self._pieces.waiting:
            return True
        if not self._waiting and len(self._trials) < self._n_wanted:
            self._propose()
        if not self._search_has_ended and len(self._standings) == self._n_wanted:
            self._end_search()
        return bool(self._waiting) and self._knows_rivals_of(self._waiting[0])

    def take(self) -> Order | None:
        """An order that can start now, if there is one."""
        if not self.ready():
            if self._n_open == 0:
                self.flush()  # the run is over
            return None
        self._n_open += 1
        if self._pieces.waiting:
            return self._pieces.waiting.popleft()
        n_pieces = self._n_pieces(self._waiting[0])
        order = self._order_for(self._waiting.popleft())
        if n_pieces == 1:
            return order
        self._pieces.cut(order, n_pieces)
        return self._pieces.waiting.popleft()

    def name(self, job: Order) -> str:
        """A name that is the same in every run, and fit for a file."""
        return job.name

    def deliver(self, job: Order, files: Mapping[str, bytes]) -> None:
        """Take an order's files, which may make further orders possible. They are stored by `flush` at the latest."""
        self._n_open -= 1
        if job.piece is not None:
            self._pieces.accept(job, files[PIECE])
            return
        self._store(job.batch, files)
        self._record_failed_trials()

    def give_up(self, job: Order, reason: str) -> None:
        """Accept that every attempt at an order has failed."""
        self._n_open -= 1
        if job.piece is None or self._pieces.drop(job):
            self._abandoned[job.batch.name] = (job, reason)
            self._record_failed_trials()

    def flush(self) -> None:
        """Return once all that was delivered is in the folder."""
        self._writer.flush()

    def check(self) -> None:
        """Once no order is left, refuse a study that lacks a batch."""
        if self._abandoned:
            order, reason = next(iter(self._abandoned.values()))
            raise StudyError(f"the batch {order.batch.name} keeps failing: {reason}. {GO_ON}")

    def left(self) -> Counter[str]:
        """How many batches of each stage are not done."""
        left = self._unfinished.copy()
        if not self._search_has_ended:
            left.update(part.purpose for part in self._follow_up)
        left["search"] += (self._n_wanted - len(self._trials)) * self._jobs_a_trial
        return +left

    @property
    def _n_wanted(self) -> int:
        return self._folder.spec.trials or 0

    @property
    def _jobs_a_trial(self) -> int:
        return len(self._folder.parts(Batch("search", 0)))

    @property
    def _window(self) -> Window:
        return Window.for_workers(self._folder.spec, self.workers(), self._jobs_a_trial)

    def _order_for(self, batch: Batch) -> Order:
        spec = self._folder.spec
        trial = self._trials[batch.trial]
        earlier = [self._standings[number] for number in self._held_against(batch)]
        stopping = stopping_for(trial, earlier, spec, self._folder.data.n_study_rows)
        return Order(batch, trial, stored_fits_for(self._folder, batch), stopping)

    def _n_pieces(self, batch: Batch) -> int:
        """How many workers share a batch. That is one, unless batches are or will soon be too few to go round."""
        if batch.part is not None:
            return 1
        spec = self._folder.spec
        workers = self.workers()
        if self._search_has_ended:
            wanted = workers // len(self._waiting)
        else:
            n_left = len(self._waiting) + self._n_wanted - len(self._trials)
            wanted = workers // min(n_left, self._window.width)
            # Among many workers one gets a long trial last, and all wait for it. So the last trials are cut smaller and
            # smaller. But a trial in pieces runs all its fits, so it loses what stopping it early would have saved.
            if workers > USUAL_WINDOW and not spec.stop_early:
                wanted = max(wanted, LAST_PIECES * workers // n_left)
        return max(1, min(wanted, STAGES[batch.purpose].max_pieces(spec)))

    def _held_against(self, batch: Batch) -> list[int]:
        """The trials that may stop a batch: those that its proposal saw, however many more have ended by now."""
        return self._trials[batch.trial].seen if self._folder.spec.stop_early and batch.purpose == "search" else []

    def _knows_rivals_of(self, batch: Batch) -> bool:
        """A proposal has waited for them. But a batch that is made again may have to wait for an earlier one."""
        return all(number in self._standings for number in self._held_against(batch))

    def _propose(self) -> None:
        """Add a trial, unless it has to wait for scores, or the search should end."""
        if self._trials and time.monotonic() > self._deadline:
            self._say(f"The time budget is spent, so the search ends with {counted(len(self._trials), 'trial')}.")
            self._shorten()
            return
        window = self._window
        seen = window.seen_by(len(self._trials), ended=self._standings)
        if seen is None:
            return
        if not window.is_fixed and not self._has_warned:
            self._say(FOLLOWS_THE_WORKERS.format(width=window.width))
            self._has_warned = True
        trial = self._sampler.propose({number: self._standings[number].gains for number in seen})
        if trial is None:
            self._shorten()  # the space is used up
            return
        self._folder.write_trial(trial)
        self._enqueue([Batch("search", trial.number)])

    def _shorten(self) -> None:
        """Make the study no larger than it is."""
        shorter = self._folder.spec.model_copy(update={"trials": len(self._trials)})
        self._folder.write_manifest(self._folder.manifest.model_copy(update={"spec": shorter}))

    def _end_search(self) -> None:
        self.flush()  # later stages read the search's fits
        spec = self._folder.spec
        rows = [self._standings[number].row for number in range(self._n_wanted)]
        selection = choose(self._folder, rows, spec.epsilon)
        self._search_has_ended = True
        self._follow_up = [] if selection is None else self._parts(follow_up(spec, selection))
        self._enqueue(self._follow_up)
        self._report_progress()

    def _likely_follow_up(self) -> list[Batch]:
        """About as many batches as will follow the search, for the progress bar while it runs."""
        spec = self._folder.spec
        explained = tuple(range(min(spec.explain_trials, self._n_wanted)))
        mapped = (0,) if self._folder.manifest.kind.has_pictures else ()
        return batches_for(spec, Shortlist(recommended=0, explained=explained, judged=(), mapped=mapped))

    def _record_failed_trials(self) -> None:
        """Trials count as failed only once another has run, since a fault of the machines would fail them all."""
        if not self._standings:
            return
        for name, (order, reason) in list(self._abandoned.items()):
            if order.batch.purpose == "search":
                del self._abandoned[name]
                job = job_for(self._folder, order.batch, order.trial, stored={})
                self._store(order.batch, failed_files(self._folder.data, job, f"the fits kept failing: {reason}."))
                self._say(f"! Trial {order.trial.number} keeps failing, and is left out: {reason}.")

    def _store(self, batch: Batch, answer: Mapping[str, bytes]) -> None:
        files = dict(answer)
        standing = files.pop(STANDING, None)
        self._writer.write(batch, files)
        self._unfinished[batch.purpose] -= 1
        if standing is not None:
            self._standings[batch.trial] = pickle.loads(standing)
        elif batch.purpose == "search":  # no worker has seen the whole trial
            self.flush()
            self._read_if_stored(batch.trial)
        self._report_progress()

    def _read_if_stored(self, number: int) -> None:
        if self._folder.has(Batch("search", number)):
            self._standings[number] = Standing.read(self._folder, self._trials[number])

    def _parts(self, batches: Iterable[Batch]) -> list[Batch]:
        return [part for batch in batches for part in self._folder.parts(batch)]

    def _enqueue(self, batches: Iterable[Batch]) -> None:
        missing = [part for part in self._parts(batches) if not self._folder.has(part)]
        self._waiting.extend(missing)
        self._unfinished.update(part.purpose for part in missing)

    def _report_progress(self) -> None:
        total = self._n_wanted * self._jobs_a_trial + len(self._follow_up)
        self._report(total - self.left().total(), total)
