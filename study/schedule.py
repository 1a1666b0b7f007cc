"""Which batch comes next. All state comes from the folder, so resuming is starting again."""

from collections.abc import Callable, Mapping

from study import search
from study.batches import Batch, follow_up
from study.jobs import Job, plan_job
from study.scoring import choose, trial_row
from study.store import Folder


class Schedule:
    """A `trainables.tune.Source` of jobs. It tells `report` how many batches are done, of how many."""

    def __init__(self, folder: Folder, report: Callable[[int, int], None]) -> None:
        self._folder, self._report = folder, report
        self._trials = folder.trials()
        self._rows = {t.number: trial_row(folder, t) for t in self._trials if folder.has(Batch("search", t.number))}
        self._waiting = [Batch("search", t.number) for t in self._trials if t.number not in self._rows]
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
            selection = choose(self._folder, self._rows.values())
            self._follow_up = [] if selection is None else follow_up(self._folder.spec, selection)
            self._waiting = [batch for batch in self._follow_up if not self._folder.has(batch)]
            self._tell()
        return bool(self._waiting)

    def take(self) -> Job | None:
        if not self.ready():
            return None
        batch = self._waiting.pop(0)
        return plan_job(self._folder, batch, self._trials[batch.trial])

    def deliver(self, job: Job, files: Mapping[str, bytes]) -> None:
        self._folder.write_batch(job.batch, files)
        if job.batch.purpose == "search":
            self._rows[job.trial.number] = trial_row(self._folder, job.trial)
        self._tell()

    def _propose(self) -> None:
        spec = self._folder.spec
        visible = search.visible(spec, len(self._trials))
        if any(number not in self._rows for number in visible):
            return
        scores = {
            number: [row[name] for name in spec.objectives] if row["status"] == "complete" else None
            for number, row in self._rows.items()
        }
        trial = search.propose(spec, self._folder.manifest.spaces, self._trials, scores)
        if trial is None:
            # The space is used up, so the study is no larger than this.
            shorter = spec.model_copy(update={"trials": len(self._trials)})
            self._folder.write_manifest(self._folder.manifest.model_copy(update={"spec": shorter}))
            return
        self._folder.write_trial(trial)
        self._trials.append(trial)
        self._waiting.append(Batch("search", trial.number))

    def _tell(self) -> None:
        spec = self._folder.spec
        if self._follow_up is None:
            done, later = 0, min(spec.explain_trials, self._wanted) + spec.shuffles + 2
        else:
            done, later = sum(map(self._folder.has, self._follow_up)), len(self._follow_up)
        self._report(len(self._rows) + done, self._wanted + later)
