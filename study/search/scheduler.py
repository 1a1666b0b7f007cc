"""Which batch comes next. All state comes from the folder, so resuming is starting again."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from study.errors import StudyError
from study.fitting.jobs import Job
from study.fitting.run_job import failed_files, plan_job
from study.fitting.stages.base import Shortlist
from study.fitting.stages.registry import batches_for, follow_up
from study.search import sampler
from study.search.stopping import Rival, gains_of, stopping_for
from study.storage.folder import GO_ON, StudyFolder
from study.storage.keys import Batch
from study.storage.trial_records import read_trial
from study.storage.trial_scores import as_if_complete, choose
from study.wording import counted


class Scheduler:
    """Hands out a study's jobs, first those of the search and then those that follow, and stores their files.

    Parameters
    ----------
    folder
        A prepared study, whose lock the caller holds.
    report
        Is told how many batches are done, and of how many.
    say
        Is given any line for the user.
    """

    def __init__(
        self, folder: StudyFolder, report: Callable[[int, int], None], say: Callable[[str], None] = lambda text: None
    ) -> None:
        self._folder = folder
        self._report = report
        self._say = say
        minutes = folder.spec.time_budget or math.inf
        self._deadline = time.monotonic() + 60 * minutes

        self._trials = folder.trials()
        self._rows: dict[int, dict[str, Any]] = {}  # the figures of each trial whose search is stored
        self._rivals: dict[int, Rival] = {}  # the complete trials, where later ones are held against them
        for trial in self._trials:
            self._read_if_stored(trial.number)
        self._waiting = self._missing(Batch("search", trial.number) for trial in self._trials)
        self._abandoned: dict[str, tuple[Job, str]] = {}  # by name, with the reason
        self._follow_up: list[Batch] | None = None  # known once the search has ended
        self._report_progress()

    def ready(self) -> bool:
        """Whether a batch can start now."""
        if not self._waiting and len(self._trials) < self._n_wanted:
            self._propose()
        if self._follow_up is None and len(self._rows) == self._n_wanted:
            self._end_search()
        return bool(self._waiting) and self._knows_rivals_of(self._waiting[0])

    def take(self) -> Job | None:
        """A job that can start now, if there is one."""
        if not self.ready():
            return None
        batch = self._waiting.pop(0)
        job = plan_job(self._folder, batch, self._trials[batch.trial])
        spec = self._folder.spec
        earlier = [self._rivals[number] for number in self._held_against(batch) if number in self._rivals]
        return replace(job, stopping=stopping_for(job.trial, earlier, spec, self._folder.data.n_study_rows))

    def name(self, job: Job) -> str:
        """A name that is the same in every run, and fit for a file."""
        return job.batch.name

    def deliver(self, job: Job, files: Mapping[str, bytes]) -> None:
        """Store a job's files, which may make further jobs possible."""
        self._store(job, files)
        self._record_failed_trials()

    def give_up(self, job: Job, reason: str) -> None:
        """Accept that every attempt at a job has failed."""
        self._abandoned[job.batch.name] = (job, reason)
        self._record_failed_trials()

    def check(self) -> None:
        """Once no job is left, refuse a study that lacks a batch."""
        if self._abandoned:
            job, reason = next(iter(self._abandoned.values()))
            raise StudyError(f"the batch {job.batch.name} keeps failing: {reason}. {GO_ON}")

    def left(self) -> Counter[str]:
        """How many jobs of each stage are not done."""
        unfinished = [Batch("search", trial.number) for trial in self._trials if trial.number not in self._rows]
        parts = self._missing(unfinished)
        if self._follow_up is None:
            parts += self._parts(self._likely_follow_up())
        else:
            parts += self._missing(self._follow_up)
        left = Counter(part.purpose for part in parts)
        left["search"] += (self._n_wanted - len(self._trials)) * self._jobs_a_trial
        return left

    @property
    def _n_wanted(self) -> int:
        return self._folder.spec.trials or 0

    @property
    def _jobs_a_trial(self) -> int:
        return len(self._folder.parts(Batch("search", 0)))

    def _held_against(self, batch: Batch) -> range:
        """The trials that may stop a batch: those that its proposal saw, however many more have ended by now."""
        spec = self._folder.spec
        return sampler.visible(spec, batch.trial) if spec.stop_early and batch.purpose == "search" else range(0)

    def _knows_rivals_of(self, batch: Batch) -> bool:
        """A proposal has waited for them. But a batch that is made again may have to wait for an earlier one."""
        return all(number in self._rows for number in self._held_against(batch))

    def _propose(self) -> None:
        """Add a trial, unless it has to wait for scores, or the search should end."""
        spec = self._folder.spec
        manifest = self._folder.manifest
        if self._trials and time.monotonic() > self._deadline:
            self._say(f"The time budget is spent, so the search ends with {counted(len(self._trials), 'trial')}.")
            self._shorten()
            return
        visible = sampler.visible(spec, len(self._trials))
        if any(number not in self._rows for number in visible):
            return
        gains = {number: self._gains(self._rows[number]) for number in visible}
        trial = sampler.propose(spec, manifest.spaces, self._trials, gains, manifest.shape)
        if trial is None:
            self._shorten()  # the space is used up
            return
        self._folder.write_trial(trial)
        self._trials.append(trial)
        self._waiting += self._missing([Batch("search", trial.number)])

    def _gains(self, row: Mapping[str, Any]) -> list[float] | None:
        """A trial's objectives, signed so that more is better: estimates if it was stopped, and None if it failed."""
        if row["status"] == "failed":
            return None
        return gains_of(self._folder.spec, as_if_complete(row))

    def _shorten(self) -> None:
        """Make the study no larger than it is."""
        shorter = self._folder.spec.model_copy(update={"trials": len(self._trials)})
        self._folder.write_manifest(self._folder.manifest.model_copy(update={"spec": shorter}))

    def _end_search(self) -> None:
        spec = self._folder.spec
        selection = choose(self._folder, self._rows.values(), spec.epsilon)
        self._follow_up = [] if selection is None else follow_up(spec, selection)
        self._waiting = self._missing(self._follow_up)
        self._report_progress()

    def _likely_follow_up(self) -> list[Batch]:
        """About as many batches as will follow the search, for the progress bar while it runs."""
        spec = self._folder.spec
        explained = tuple(range(min(spec.explain_trials, self._n_wanted)))
        mapped = (0,) if self._folder.manifest.kind.has_pictures else ()
        return batches_for(spec, Shortlist(recommended=0, explained=explained, judged=(), mapped=mapped))

    def _record_failed_trials(self) -> None:
        """Trials count as failed only once another has run, since a fault of the machines would fail them all."""
        if not self._rows:
            return
        for name, (job, reason) in list(self._abandoned.items()):
            if job.batch.purpose == "search":
                del self._abandoned[name]
                self._store(job, failed_files(self._folder.data, job, f"the fits kept failing: {reason}."))
                self._say(f"! Trial {job.trial.number} keeps failing, and is left out: {reason}.")

    def _store(self, job: Job, files: Mapping[str, bytes]) -> None:
        self._folder.write_batch(job.batch, files)
        if job.trial.number not in self._rows:
            self._read_if_stored(job.trial.number)
        self._report_progress()

    def _read_if_stored(self, number: int) -> None:
        if not self._folder.has(Batch("search", number)):
            return
        trial = self._trials[number]
        row = read_trial(self._folder, trial).row
        self._rows[number] = row
        if self._folder.spec.stop_early and row["status"] == "complete":
            self._rivals[number] = Rival.read(self._folder, trial, row)

    def _parts(self, batches: Iterable[Batch]) -> list[Batch]:
        return [part for batch in batches for part in self._folder.parts(batch)]

    def _missing(self, batches: Iterable[Batch]) -> list[Batch]:
        return [part for part in self._parts(batches) if not self._folder.has(part)]

    def _report_progress(self) -> None:
        later = self._likely_follow_up() if self._follow_up is None else self._follow_up
        total = self._n_wanted * self._jobs_a_trial + len(self._parts(later))
        self._report(total - self.left().total(), total)
