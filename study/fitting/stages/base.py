"""The interface of a stage: which batches it wants, how to plan their fits, and what to store."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from analysis.arrays import Ints
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.fitting.jobs import FitPlan, Job
from study.fitting.output import BatchOutput, Findings
from study.storage.folder import StudyFolder
from study.storage.keys import Batch, explain_key
from study.storage.manifest import FORMAT_VERSION
from trainables.core.family import Family
from trainables.core.protocols import Checkpointer


@dataclass(frozen=True)
class Shortlist:
    """The trials that deserve more work after the search.

    The `explained` ones get Shapley values and PFI. The `judged` ones get PFI alone: the further close-to-optimum
    trials, and the best of each family. The heat maps of the `mapped` ones are checked.
    """

    recommended: int
    explained: tuple[int, ...]
    judged: tuple[int, ...]
    mapped: tuple[int, ...] = ()


@dataclass(frozen=True)
class Costs:
    """Rough seconds that each step takes on one split, which trains on `training_share` of the rows."""

    fit: float
    shapley: float
    pfi: float
    training_share: float


class Stage(ABC):
    """One kind of work in a study. A stage keeps no state, and its output depends only on the data and the job.

    Attributes
    ----------
    name
        Lower-case letters and `_`. It starts the name of each of its batches, and is their `purpose` in tables.
    explains
        Whether its output depends on the `explain` settings, so that a change of those runs it again.
    needs_features, needs_pictures
        Whether it has nothing to do unless the rows have features, or are images.
    reads_search
        Whether it works on the stored fits of the trial's search, which its jobs then carry.
    since_format, adds
        The folder format that brought it, and in a few words what it gives. A folder of an earlier format is finished
        without it, and says what it lacks, until it is run again.
    until_format
        The last format that has it. Its batches are read in such a folder, and no run makes any.
    summed_tables
        Those of its tables that hold sums over a job's fits, where rows for each fit would take too much room.
    further_tables_in_format_1
        The tables that its batches had then, and have no longer.
    """

    name: str
    explains = False
    needs_features = False
    needs_pictures = False
    reads_search = False
    since_format = 1
    adds = ""
    until_format = FORMAT_VERSION
    summed_tables: frozenset[str] = frozenset()
    further_tables_in_format_1: frozenset[str] = frozenset()

    @abstractmethod
    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        """Those that it wants once the search has ended. Make each with `batch`."""

    @abstractmethod
    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        """Every fit of the batch."""

    @abstractmethod
    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        """Do the job's work, in a worker."""

    @abstractmethod
    def tables(self, family: Family, data: Dataset) -> set[str]:
        """The tables that a batch stores, unless all its fits fail."""

    def labels(self, folder: StudyFolder, batch: Batch) -> Ints:
        """The class number of each row, as the batch's fits see it."""
        return folder.data.labels

    def n_parts(self, spec: Spec) -> int:
        """The number of jobs that a batch makes where fits are long: one for each of its fits, or 1 for all."""
        return spec.fits

    def max_pieces(self, spec: Spec) -> int:
        """How many idle workers can share a batch of short fits: its splits, if each gives rows of its own, or 1."""
        return 1

    def join(self, data: Dataset, job: Job, of_splits: Iterable[Findings]) -> BatchOutput:
        """Give what `run` would, from what it found of each split alone."""
        output = BatchOutput(data)
        for findings in of_splits:
            output.extend(findings)
        return output

    def seconds(self, spec: Spec, costs: Costs) -> float:
        """Roughly how long one of those jobs takes."""
        return costs.fit + costs.shapley + costs.pfi if self.explains else costs.fit

    def search_behind(self, spec: Spec, batch: Batch) -> Batch:
        """The search batch whose fits a batch reads. A part that is one of those fits needs only that one."""
        is_one_fit = self.n_parts(spec) == spec.fits
        return Batch("search", batch.trial, part=batch.part if is_one_fit else None)

    def batch(self, spec: Spec, trial: int, number: int | None = None) -> Batch:
        """This stage's batch for a trial. A `number` tells several apart."""
        key = explain_key(spec) if self.explains else None
        return Batch(self.name, trial, key, number, n_parts=self.n_parts(spec))
