"""Which batch comes next. All state comes from the folder, so resuming is starting again."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from math import inf, isnan

from analysis.performance.selection import sign
from study.errors import StudyError
from study.fitting.jobs import Job, plan_job
from study.fitting.run_job import failed_files
from study.fitting.stages import after_search, follow_up
from study.search import sampler as search
from study.storage.folder import GO_ON, StudyFolder
from study.storage.keys import Batch, Purpose
from study.storage.trial_records import read_trial
from study.storage.trial_scores import choose
from study.wording import counted


class Scheduler:
    """A `trainables.tune.Source` of jobs. It tells `report` how many batches are done, of how many."""

    def __init__(
        self, folder: StudyFolder, report: Callable[[int, int], None], say: Callable[[str], None] = lambda text: None
    ) -> None:
        self._folder, self._report, self._say = folder, report, say
        self._deadline = time.monotonic() + 60 * (folder.spec.time_budget or inf)
        self._abandoned: list[tuple[Job, str]] = []
        self._trials = folder.trials()
        stored = (trial for trial in self._trials if folder.has(Batch("search", trial.number)))
        self._rows = {trial.number: read_trial(folder, trial).row for trial in stored}
        self._waiting = self._missing(Batch("search", t.number) for t in self._trials)
        self._follow_up: list[Batch] | None = None
        self._tell()

    @property
    def _wanted(self) -> int:
        return self._folder.spec.trials or 0

    def ready(self) -> bool:
        """Whether a batch can start now."""
        if not self._waiting and len(self._trials) < self._wanted:
            self._propose()
        if self._follow_up is None and len(self._rows) == self._wanted:
            selection = choose(self._folder, self._rows.values(), self._folder.spec.epsilon)
            self._follow_up = [] if selection is None else follow_up(self._folder.spec, selection)
            self._waiting = self._missing(self._follow_up)
            self._tell()
        return bool(self._waiting)

    def take(self) -> Job | None:
        if not self.ready():
            return None
        batch = self._waiting.pop(0)
        return plan_job(self._folder, batch, self._trials[batch.trial])

    def name(self, job: Job) -> str:
        return job.batch.name

    def deliver(self, job: Job, files: Mapping[str, bytes]) -> None:
        self._store(job, files)
        self._record_failures()

    def give_up(self, job: Job, reason: str) -> None:
        self._abandoned.append((job, reason))
        self._record_failures()

    def check(self) -> None:
        """Once no job is left, refuse a study that lacks a batch."""
        for job, reason in self._abandoned:
            raise StudyError(f"the batch {job.batch.name} keeps failing: {reason}. {GO_ON}")

    def _record_failures(self) -> None:
        """Trials count as failed only once another has run, since a fault of the machines would fail them all."""
        for job, reason in [pair for pair in self._abandoned if self._rows and pair[0].batch.purpose == "search"]:
            self._abandoned = [pair for pair in self._abandoned if pair[0] is not job]
            self._store(job, failed_files(job, len(self._folder.data.classes), f"the fits kept failing: {reason}."))
            self._say(f"! Trial {job.trial.number} keeps failing, and is left out: {reason}.")

    def _store(self, job: Job, files: Mapping[str, bytes]) -> None:
        self._folder.write_batch(job.batch, files)
        if job.batch.purpose == "search" and self._folder.has(Batch("search", job.trial.number)):
            self._rows[job.trial.number] = read_trial(self._folder, job.trial).row
        self._tell()

    def _propose(self) -> None:
        spec = self._folder.spec
        if self._trials and time.monotonic() > self._deadline:
            self._say(f"The time budget is spent, so the search ends with {counted(len(self._trials), 'trial')}.")
            self._shorten()
            return
        visible = search.visible(spec, len(self._trials))
        if any(number not in self._rows for number in visible):
            return
        gains = {number: [sign(name) * row[name] for name in spec.objectives] for number, row in self._rows.items()}
        scores = {number: None if any(map(isnan, values)) else values for number, values in gains.items()}
        trial = search.propose(spec, self._folder.manifest.spaces, self._trials, scores, self._folder.manifest.shape)
        if trial is None:
            self._shorten()  # the space is used up
            return
        self._folder.write_trial(trial)
        self._trials.append(trial)
        self._waiting += self._missing([Batch("search", trial.number)])

    def _shorten(self) -> None:
        """Make the study no larger than it is."""
        shorter = self._folder.spec.model_copy(update={"trials": len(self._trials)})
        self._folder.write_manifest(self._folder.manifest.model_copy(update={"spec": shorter}))

    def _missing(self, batches: Iterable[Batch]) -> list[Batch]:
        return [part for batch in batches for part in self._folder.parts(batch) if not self._folder.has(part)]

    def _tell(self) -> None:
        later = sum(len(self._folder.parts(batch)) for batch in self._later())
        total = self._wanted * len(self._folder.parts(Batch("search", 0))) + later
        self._report(total - self.left().total(), total)

    def left(self) -> Counter[Purpose]:
        """How many batches of each purpose are not done."""
        unfinished = (Batch("search", number) for number in range(len(self._trials)) if number not in self._rows)
        unproposed = (self._wanted - len(self._trials)) * len(self._folder.parts(Batch("search", 0)))
        later = self._later()
        parts = (
            self._missing(later) if self._follow_up is not None else [p for b in later for p in self._folder.parts(b)]
        )
        left = Counter(part.purpose for part in [*self._missing(unfinished), *parts])
        left["search"] += unproposed
        return left

    def _later(self) -> list[Batch]:
        """The batches after the search, or until it ends, about as many as there will be."""
        if self._follow_up is not None:
            return self._follow_up
        spec = self._folder.spec
        return after_search(spec, 0, range(min(spec.explain_trials, self._wanted)), ())
